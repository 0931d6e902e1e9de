#pragma once

#include "interface/image.hpp"
#include "interface/interface.hpp"

namespace cubind::generator {

/// What a kernel does through one parameter, taken over all the images that have it.
struct MemoryUse {
    /// Where the code does not tell, a pointer that is not const counts as written.
    bindings::MemoryAccess access = bindings::MemoryAccess::None;
    /// In every image, some access through it follows from a launch's numbers.
    bool is_length_checked = true;

    /// "none", "read" or "write".
    [[nodiscard]] std::string_view access_name() const;
};

/// Nothing unless the parameter is a pointer or a `DeviceSpan`.
[[nodiscard]] std::optional<MemoryUse> memory_use(const Interface& interface, const std::vector<Image>& images,
                                                  std::size_t kernel, std::size_t parameter);

/// The element type of a pointer or span parameter that can be given a buffer; null for any other.
[[nodiscard]] const Type* memory_element(const Type& type, const Declarations& declarations);

/// An integer, a pointer or a `DeviceSpan` inside a struct, outside any union.
struct InnerField {
    /// Such as ".planes[1].texels".
    std::string path;
    std::size_t offset = 0;
    /// Null unless it is one.
    const Type* span = nullptr;
    /// For a pointer, as C++.
    std::string element_size = "0";
    /// What a pointer points to, and null for any other field.
    const Type* pointee = nullptr;
};

/// All of a type's spans, and its first few integers and pointers, which messages name.
[[nodiscard]] std::vector<InnerField> inner_fields(const Type& type, const Declarations& declarations);

/// Whether the kernel's parameters lead beyond their own ranges, but only through spans that `inner_fields` lists.
[[nodiscard]] bool follows_only_spans(const Kernel& kernel, const Declarations& declarations);

} // namespace cubind::generator
