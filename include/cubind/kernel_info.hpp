#pragma once

#include <cubind/detail/type_id.hpp>
#include <cubind/host_span.hpp>

namespace cubind {

/// An integer, a pointer or a `DeviceSpan` inside a struct.
struct FieldInfo {
    /// What follows the parameter's name, such as ".rows" or ".planes[1].texels".
    std::string_view path{};
    std::size_t offset = 0;
    /// 0 for an integer.
    std::size_t element_size = 0;
    bool is_span = false;
    /// Of what a pointer or a span refers to: whether it is const, and the name of its type if that is known.
    bool is_const = false;
    std::string_view element{};
};

/// `name` and `type` are empty for a kernel without bindings, where only the driver's sizes are known.
struct ParameterInfo {
    std::string_view name{};
    std::string_view type{};
    std::size_t size = 0;
    detail::TypeId id{};
    /// Of what a pointer or a `DeviceSpan` refers to, and 0 if that is not known.
    std::size_t element_size = 0;
    HostSpan<const FieldInfo> fields{};
};

/// Its views last as long as the module.
struct KernelInfo {
    std::string_view name{};
    HostSpan<const ParameterInfo> parameters{};
    /// The architectures whose images have the kernel, such as "80, 90". Empty for a kernel without bindings.
    std::string_view architectures{};
    /// False only if the bindings show that no argument, and no element behind one, holds a pointer or a handle.
    bool may_follow_pointers = true;
    /// Whether every pointer that it may follow is in a span that a parameter's `fields` list.
    bool follows_only_spans = false;
};

} // namespace cubind
