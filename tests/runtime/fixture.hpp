#pragma once

#include "drivers/drivers.hpp"
#include "support/debugging.hpp"
#include "support/errors.hpp"

#include <cubind/cubind.hpp>
#include <standin_probe.hpp>

#include <cudaTypedefs.h>

#include <filesystem>

/// A driver function, for tests that play the part of other code in the process.
#define DRIVER(name, version) (reinterpret_cast<PFN_##name##_v##version>(cubind::driver_function(#name, version)))

/// Checks that the expression throws an `Error` with this code, whose message has each of the strings that follow.
#define CHECK_ERROR(expression, code, ...) \
    cubind::test::check_refused(#expression, cubind::ErrorCode::code, {__VA_ARGS__}, [&] { (void)(expression); })

namespace cubind::test {

using Ints = std::vector<int>;
using Floats = std::vector<float>;
using Lines = std::vector<std::string>;
using standin::Work;

/// Borrows a callable, so that each use compiles to little.
class Action {
public:
    template <class Callable>
    Action(const Callable& callable)
        : callable_(&callable), call_([](const void* erased) { (*static_cast<const Callable*>(erased))(); }) {}

    void operator()() const { call_(callable_); }

private:
    const void* callable_;
    void (*call_)(const void*);
};

inline void check_refused(const char* text, ErrorCode code, std::initializer_list<std::string> parts, Action action) {
    INFO(text);
    check_error(code, parts, action);
}

inline void check_none(const Lines& lines) {
    CAPTURE(lines);
    CHECK(lines.empty());
}

/// A fresh machine, which the test must leave with no leak and no misuse.
struct Machine {
    explicit Machine(const standin::Machine& machine = {}) { driver::begin(machine); }
    Machine(const Machine&) = delete;
    Machine& operator=(const Machine&) = delete;
    ~Machine() {
        check_none(driver::leaks());
        check_none(driver::misuses());
        driver::end();
    }
};

using Buffer = DeviceMemory<int>;

/// What most tests use of one device.
struct Device {
    explicit Device(int ordinal = 0) : context(Context::create(ordinal)) {}

    [[nodiscard]] Buffer make_buffer() const { return Buffer::zeroes(context, 4); }

    Context context;
    Stream stream = context.create_stream();
    probe::Kernels k = probe::Kernels::create(context);
    /// For tests of the ten methods.
    probe::Module module = k.module();
    Buffer buffer = make_buffer();
    LaunchConfig config = LaunchConfig::for_1d_grid(64, 32);
};

struct OneDevice : Machine, Device {};

/// For tests of what a mode of `CUBIND_DEBUG` changes, such as the count of driver calls, though the suite runs under
/// one.
struct Unobserved : NoDebugModes, OneDevice {};

inline Work last_work() {
    const std::vector<Work> all = driver::work();
    REQUIRE(!all.empty());
    return all.back();
}

/// The argument of each launch of `mark` so far.
inline Ints marks() {
    Ints values;
    for (const Work& launch : driver::launches()) {
        if (launch.kernel == "mark") {
            values.push_back(launch.argument<int>(0));
        }
    }
    return values;
}

/// On the stand-in each piece of work takes a millisecond. A GPU can be held only to some time.
inline void check_time(const Event& start, const Event& end, int pieces) {
    const float milliseconds = end.milliseconds_since(start);
    CAPTURE(milliseconds);
    CHECK((driver::is_real() ? milliseconds > 0 : milliseconds == static_cast<float>(pieces)));
}

/// A file that was built for the suite. The path holds in the build tree and in a staged folder.
inline std::string built_file(const std::string& name) {
    return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path() / "runtime" / name;
}

/// A capture that other code began.
class ForeignCapture {
public:
    explicit ForeignCapture(const StreamRef& stream, CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL)
        : stream_(stream.native_handle()) {
        REQUIRE(DRIVER(cuStreamBeginCapture, 10010)(stream_, mode) == CUDA_SUCCESS);
    }

    [[nodiscard]] CUresult end() const {
        CUgraph graph = nullptr;
        const CUresult result = DRIVER(cuStreamEndCapture, 10000)(stream_, &graph);
        return result == CUDA_SUCCESS ? DRIVER(cuGraphDestroy, 10000)(graph) : result;
    }

private:
    CUstream stream_;
};

/// Makes a context current, as the runtime API does.
class Pushed {
public:
    explicit Pushed(const Context& context) { DRIVER(cuCtxPushCurrent, 4000)(context.native_handle()); }
    Pushed(const Pushed&) = delete;
    Pushed& operator=(const Pushed&) = delete;
    ~Pushed() {
        CUcontext popped = nullptr;
        DRIVER(cuCtxPopCurrent, 4000)(&popped);
    }
};

inline CUcontext current_context() {
    CUcontext context = nullptr;
    DRIVER(cuCtxGetCurrent, 4000)(&context);
    return context;
}

} // namespace cubind::test
