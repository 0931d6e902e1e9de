#pragma once

// A device for tests on machines that have no GPU. Link `cubind::testing`.

#include <cubind/detail/standard.hpp>

#if __cplusplus >= 201703L // An older standard gets one error, from the header above.

#include <cubind/bindings/kernels.hpp>

#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace cubind::testing {

/// One run of a kernel on a `FakeDevice`. It is a copy, and outlives the device and the module.
class Launch {
public:
    /// As in `KernelInfo`: "scale_add", or "attend<__half, 64>".
    std::string name;
    std::string module;
    LaunchConfig config;
    int device = 0;
    /// Null for the default stream.
    CUstream_st* stream = nullptr;
    /// Whether a graph or a `Replay` ran it.
    bool from_graph = false;

    /// The argument for a parameter, by its name or its place. Throws `ArgumentMismatch` if the kernel has no such
    /// parameter, or it is not a `T`. A pointer may also be read as a `const void*`, and with or without its const.
    template <class T>
    [[nodiscard]] T argument(std::string_view parameter) const {
        return argument<T>(place_of(parameter));
    }
    template <class T>
    [[nodiscard]] T argument(std::size_t index) const {
        // Not `bit_cast`, which refuses the user-written copy constructors of such as `__half2`.
        alignas(T) std::byte storage[sizeof(T)];
        return *static_cast<const T*>(std::memcpy(storage, bytes_of(index, detail::type_id<T>, sizeof(T)), sizeof(T)));
    }

    [[nodiscard]] std::size_t argument_count() const noexcept { return values_.size(); }
    /// An argument as the driver was given it. Throws `ArgumentMismatch` if there is none at that place.
    [[nodiscard]] HostSpan<const std::byte> argument_bytes(std::size_t index) const;

    /// Whether this is the kernel with that tag, as in `launch.is<ops::kernels::scale_add>()`.
    /// A kernel that is exported under two names matches either that has been used, and `name` is the first of those.
    template <class Tag, detail::If<Exported<Tag>> = 0>
    [[nodiscard]] bool is() const {
        return is(label_of<Tag>);
    }
    /// Takes "scale_add" or "ops::scale_add".
    [[nodiscard]] bool is(std::string_view kernel) const;

    /// "ops::scale_add<<<4, 128>>>(input = 0x7f3a00000000, ..., len = 5)".
    [[nodiscard]] std::string to_string() const;

private:
    friend struct LaunchReader;

    struct Value {
        std::string name;
        std::string type;
        /// The parts of a `TypeId`, whose own view ends with the module's code.
        std::string id_name;
        bool is_pointer = false;
        std::vector<std::byte> bytes;
    };

    [[nodiscard]] std::size_t place_of(std::string_view parameter) const;
    [[nodiscard]] const std::byte* bytes_of(std::size_t index, const detail::TypeId& type, std::size_t size) const;

    std::vector<Value> values_;
    /// Every name that the kernel answers to.
    std::vector<std::string> names_;
};

/// What `FakeDevice::fail_next` can make go wrong.
enum class Failure {
    /// An allocation of any kind throws `OutOfMemory`.
    /// cubind's own count too, such as the one for each executable under `CUBIND_DEBUG=sync`.
    Allocation,
    /// Loading a module throws `LoadFailed`, or takes its next image if it has one.
    Load,
    /// The launch of a kernel or of a graph on a stream throws `Driver`, and the context lives on.
    Launch,
    /// A kernel faults in place of running. Later calls throw `ContextLost`.
    Fault,
};

/// The machine that a `FakeDevice` plays.
struct FakeOptions {
    /// 86 for sm_86. Modules need an image that fits it, as on a GPU.
    int capability = 90;
    int device_count = 1;
    /// Of each device. Only the pages that are touched take up the host's memory.
    std::size_t memory_bytes = std::size_t{16} << 30U;
};

/// While it lives, cubind uses it in place of the driver, on every thread. Device memory is host memory, all work is
/// done by the time its call returns, and a kernel does nothing unless it has a substitute. Any thread may call it.
class FakeDevice {
public:
    /// Throws `Unsupported` if another one lives, or anything that was made on a real device.
    explicit FakeDevice(const FakeOptions& options = {});
    FakeDevice(const FakeDevice&) = delete;
    FakeDevice& operator=(const FakeDevice&) = delete;
    /// Prints `leaks()` to stderr. What outlives the device may still be destroyed, and throws `ContextLost` if used.
    ~FakeDevice();

    /// Runs `substitute(config, arguments...)` once for each later launch of the kernel, in place of any earlier
    /// substitute. It must not call cubind. If it throws, the kernel has faulted, and the `ContextLost` has its
    /// message.
    template <class Tag, class Substitute>
    void on(Substitute substitute) {
        static_assert(Exported<Tag>, "this instance is not bound; add it to the module's EXPORTS");
        on(label_of<Tag>, typed(std::move(substitute), static_cast<SignatureOf<Tag>*>(nullptr)));
    }
    /// The same for a kernel without a tag, named as for `Launch::is`.
    /// If no kernel has that name, the substitute is never called.
    void on(std::string_view kernel, std::function<void(const Launch&)> substitute);

    /// The kernels that have run, in order. A recorded kernel is listed each time that its graph runs it.
    [[nodiscard]] std::vector<Launch> launches() const;
    template <class Tag, detail::If<Exported<Tag>> = 0>
    [[nodiscard]] std::vector<Launch> launches() const {
        std::vector<Launch> matching;
        for (Launch& launch : launches()) {
            if (launch.is<Tag>()) {
                matching.push_back(std::move(launch));
            }
        }
        return matching;
    }
    void clear_launches();

    /// Lets `after` calls of this kind succeed, and fails the one that follows.
    void fail_next(Failure failure, std::size_t after = 0);

    /// What is alive on the device now, a line each, such as "4096 bytes of device memory" or "a stream".
    [[nodiscard]] std::vector<std::string> leaks() const;

private:
    template <class Substitute, class... Parameters>
    static std::function<void(const Launch&)> typed(Substitute substitute, void (*)(Parameters...)) {
        static_assert(std::is_invocable_v<Substitute&, const LaunchConfig&, Parameters...>,
                      "a substitute takes a const cubind::LaunchConfig&, and then the kernel's parameters");
        return [shared = std::make_shared<Substitute>(std::move(substitute))](const Launch& launch) {
            call<Parameters...>(*shared, launch, std::index_sequence_for<Parameters...>());
        };
    }

    template <class... Parameters, class Substitute, std::size_t... index>
    static void call(Substitute& substitute, const Launch& launch, std::index_sequence<index...>) {
        substitute(launch.config, launch.argument<Parameters>(index)...);
    }

    class State;
    std::unique_ptr<State> state_;
};

} // namespace cubind::testing

#endif
