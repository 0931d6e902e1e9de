// A `FakeDevice` is the stand-in driver, put in the real one's place, and an observer of it. The stand-in's lock guards
// the observer too.

#include "context/device.hpp"
#include "standin/entry.hpp"
#include "standin/memory.hpp"
#include "testing/launch.hpp"

#include <algorithm>
#include <cstdio>

namespace cubind::testing {
namespace {

struct FailingCall {
    Failure failure;
    /// How the names of the driver's functions begin.
    std::string_view prefix;
    CUresult result;
};

constexpr std::array failing_calls{
    FailingCall{Failure::Allocation, "cuMemAlloc", CUDA_ERROR_OUT_OF_MEMORY},
    FailingCall{Failure::Allocation, "cuMemHostAlloc", CUDA_ERROR_OUT_OF_MEMORY},
    FailingCall{Failure::Allocation, "cuArray3DCreate", CUDA_ERROR_OUT_OF_MEMORY},
    FailingCall{Failure::Load, "cuModuleLoad", CUDA_ERROR_NO_BINARY_FOR_GPU},
    FailingCall{Failure::Launch, "cuLaunchKernel", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
    FailingCall{Failure::Launch, "cuGraphLaunch", CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES},
};

void check_can_start(const FakeOptions& options) {
    using detail::fail;
    if (detail::driver_in_use().is_fake) {
        fail(ErrorCode::Unsupported,
             "cannot make a second FakeDevice while one lives; for several devices, set device_count");
    }
    if (detail::Device::any_open(false)) {
        fail(ErrorCode::Unsupported, "cannot make a FakeDevice while a Context of a real device lives, or anything "
                                     "that was made from one; drop those first");
    }
    if (options.device_count < 1 || options.device_count > 64) {
        fail(ErrorCode::InvalidArgument, "a FakeDevice's device_count is ", options.device_count,
             ", and must be from 1 to 64");
    }
    if (options.capability < 50) {
        fail(ErrorCode::InvalidArgument, "a FakeDevice's capability is ", options.capability,
             ", and must be at least 50: it is 86 for sm_86");
    }
}

} // namespace

class FakeDevice::State final : public standin::Observer {
public:
    using Substitute = std::function<void(const Launch&)>;

    CUresult on_call(std::string_view function) override {
        const auto* call = std::ranges::find_if(
            failing_calls, [&](const FailingCall& each) { return function.starts_with(each.prefix); });
        return call != failing_calls.end() && is_due(call->failure) ? call->result : CUDA_SUCCESS;
    }

    void on_kernel(const standin::Work& work, CUfunction function) override {
        const std::optional<Launch> launch = LaunchReader::read(work, function);
        if (!launch) {
            return;
        }
        launches.push_back(*launch);
        if (is_due(Failure::Fault)) {
            throw std::runtime_error("the test made " + launch->name + " fault");
        }
        const auto found = std::find_if(substitutes.rbegin(), substitutes.rend(),
                                        [&](const auto& each) { return launch->is(each.first); });
        if (found == substitutes.rend()) {
            return;
        }
        // Its own reference, since it may call `on`.
        const std::shared_ptr<Substitute> substitute = found->second;
        try {
            (*substitute)(*launch);
        } catch (const std::exception& error) {
            throw std::runtime_error("the substitute for " + launch->name + " threw: " + error.what());
        }
    }

    std::vector<Launch> launches;
    /// The last that fits a kernel is its substitute.
    std::vector<std::pair<std::string, std::shared_ptr<Substitute>>> substitutes;
    /// Each with the number of calls that are still to succeed before it.
    std::vector<std::pair<Failure, std::size_t>> planned;

private:
    bool is_due(Failure failure) {
        const bool due = std::erase(planned, std::pair(failure, std::size_t{0})) != 0;
        for (auto& [kind, after] : planned) {
            after -= kind == failure ? 1 : 0;
        }
        return due;
    }
};

FakeDevice::FakeDevice(const FakeOptions& options) : state_(std::make_unique<State>()) {
    check_can_start(options);
    standin::reset({.devices = std::vector<int>(static_cast<std::size_t>(options.device_count), options.capability),
                    .memory_bytes = options.memory_bytes,
                    .finishes_at_once = true});
    detail::substitute_driver(standin::cubind_standin_get_proc_address);
    detail::process().watching |= detail::Watch::Fake;
    detail::watch_for_races(true);
    const standin::Exclusive exclusive;
    standin::world().observer = state_.get();
}

FakeDevice::~FakeDevice() {
    // A substitute may have captured a buffer or a context.
    state_->substitutes.clear();
    try {
        if (const std::vector<std::string> alive = leaks(); !alive.empty()) {
            std::fprintf(stderr, "cubind: these outlive their FakeDevice: %s\n", detail::join(alive).c_str());
        }
        detail::substitute_driver(nullptr);
        detail::process().watching &= ~unsigned{detail::Watch::Races};
        standin::reset();
        // The quick path of a launch would not notice that an object's driver is gone.
        if (!detail::Device::any_open(true)) {
            detail::process().watching &= ~unsigned{detail::Watch::Fake};
        }
    } catch (...) {
        std::terminate(); // The host is out of memory, and the observer cannot be left dangling.
    }
}

void FakeDevice::on(std::string_view kernel, std::function<void(const Launch&)> substitute) {
    auto shared = std::make_shared<State::Substitute>(std::move(substitute));
    if (!*shared) {
        detail::fail(ErrorCode::InvalidArgument, "the substitute for ", kernel, " is an empty function");
    }
    const standin::Exclusive exclusive;
    state_->substitutes.emplace_back(kernel, std::move(shared));
}

std::vector<Launch> FakeDevice::launches() const {
    const standin::Exclusive exclusive;
    return state_->launches;
}

void FakeDevice::clear_launches() {
    const standin::Exclusive exclusive;
    state_->launches.clear();
}

void FakeDevice::fail_next(Failure failure, std::size_t after) {
    const standin::Exclusive exclusive;
    state_->planned.emplace_back(failure, after);
}

std::vector<std::string> FakeDevice::leaks() const {
    const standin::Exclusive exclusive;
    std::vector<std::string> lines;
    for (const auto& [address, memory] : standin::world().allocations) {
        if (!memory->freed && !memory->is_variable) {
            lines.push_back(
                detail::concat(memory->size, " bytes of ", memory->is_pinned ? "pinned" : "device", " memory"));
        }
    }
    for (const std::string& kind : standin::leaks()) {
        if (kind != "memory") {
            lines.push_back((kind.starts_with('e') || kind.starts_with('a') ? "an " : "a ") + kind);
        }
    }
    return lines;
}

} // namespace cubind::testing
