#pragma once

// What generated bindings of format 1 are written against. Users keep those in their repositories, so nothing here
// may change in a way that stops them compiling.

#include <cubind/bindings/code.hpp>
#include <cubind/bindings/number.hpp>
#include <cubind/capture.hpp>
#include <cubind/context.hpp>
#include <cubind/detail/argument.hpp>
#include <cubind/device_memory.hpp>
#include <cubind/error.hpp>
#include <cubind/function.hpp>
#include <cubind/graph.hpp>
#include <cubind/launch_config.hpp>
#include <cubind/queue.hpp>
#include <cubind/raw_module.hpp>
#include <cubind/stream.hpp>

#include <initializer_list>

namespace cubind::bindings {

/// Of what a pointer or a `DeviceSpan` refers to. It is 0 for any other type, and for an element that has no size.
template <class T>
inline constexpr std::size_t element_size = 0;
template <class T>
inline constexpr std::size_t element_size<T*> = detail::size_if_known<T>;
template <class T>
inline constexpr std::size_t element_size<DeviceSpan<T>> = element_size<T*>;

template <class T>
constexpr ParameterInfo parameter(std::string_view name, std::string_view type, HostSpan<const FieldInfo> fields = {}) {
    return {name, type, sizeof(T), detail::type_id<T>, element_size<std::remove_cv_t<T>>, fields};
}

struct GlobalInfo {
    std::string_view name;
    std::string_view architectures;
    bool is_const = false;
    bool may_hold_pointers = true;
};

struct Interface {
    std::string_view name;
    HostSpan<const KernelInfo> kernels;
    HostSpan<const GlobalInfo> globals;
};

using Arguments = std::initializer_list<detail::Argument>;

/// Memory for a `DeviceSpan` parameter. A `MemoryRef` starts with the same pointer and count.
template <class T>
detail::Argument as_span(const MemoryRef<T>& memory) noexcept {
    detail::Argument argument = memory;
    argument.size = sizeof(DeviceSpan<T>);
    return argument;
}

/// The untyped half of a generated class. Kernels and globals are named by their place in the `Interface`.
class Module {
public:
    Module(const Context& context, const Interface& interface, const Code& code, const LoadOptions& options);

    [[nodiscard]] const RawModule& raw() const noexcept { return raw_; }

    /// Throws `GraphNodeMismatch` if the queue names a node of another kernel.
    NewNode submit(std::size_t kernel, const Queue& queue, const LaunchConfig& config, Arguments arguments) const;

    void launch(std::size_t kernel, const LaunchConfig& config, Arguments arguments) const {
        submit(kernel, nullptr, config, arguments);
    }
    void launch_on(std::size_t kernel, const LaunchConfig& config, const StreamRef& stream, Arguments arguments) const {
        submit(kernel, stream, config, arguments);
    }
    NewNode record(std::size_t kernel, CaptureScope& scope, const LaunchConfig& config, Arguments arguments) const {
        return submit(kernel, scope, config, arguments);
    }
    NewNode add_node(std::size_t kernel, Graph& graph, const Dependencies& dependencies, const LaunchConfig& config,
                     Arguments arguments) const {
        return submit(kernel, {graph, dependencies}, config, arguments);
    }
    void set_node_params(std::size_t kernel, GraphExec& exec, const GraphNode& node, const LaunchConfig& config,
                         Arguments arguments) const;

    /// The value for one of a kernel's parameters. Throws `ArgumentMismatch` if that parameter cannot hold it.
    template <class T>
    [[nodiscard]] T number(const Number<T>& given, std::size_t kernel, std::size_t parameter) const {
        if (!given.fits()) {
            refuse_number(kernel, parameter, given.refused(), given.was_integer());
        }
        return given.value();
    }

    template <class T>
    [[nodiscard]] DeviceSpan<T> global(std::size_t index) const {
        return raw_.global<T>(global_symbol(index));
    }

private:
    [[noreturn]] void refuse_number(std::size_t kernel, std::size_t parameter, long double value,
                                    bool is_integer) const;
    [[nodiscard]] std::string_view global_symbol(std::size_t index) const;

    RawModule raw_;
};

} // namespace cubind::bindings
