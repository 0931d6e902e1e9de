#pragma once

#include "common/analysis/facts.hpp"
#include "types.hpp"

#include <cubind/kernel_info.hpp>

#include <deque>

namespace cubind::python {

/// The runtime's name for the numbers behind a pointer or a span, such as "__half". It is "void" if there is none.
[[nodiscard]] std::string_view element_name_of(const Type& pointer);

/// What `kernels.json` says of the kernels' code. The folders of 0.2 say nothing.
class CodeFacts {
public:
    explicit CodeFacts(const nb::dict& description);

    /// One for each kernel, or null.
    [[nodiscard]] const bindings::KernelFacts* of_image(const std::string& architecture) const;
    /// The most that a kernel does through a parameter in any of these images.
    [[nodiscard]] bindings::MemoryAccess access(std::size_t kernel, std::size_t parameter,
                                                nb::handle architectures) const;
    /// The same for each word of a struct. Nothing if an image does not tell.
    [[nodiscard]] std::optional<std::vector<std::size_t>> written_words(std::size_t kernel, std::size_t parameter,
                                                                        nb::handle architectures) const;
    /// Whether it may use a variable that can change, in any of these images.
    [[nodiscard]] bool uses_variables(std::size_t kernel, nb::handle architectures) const;
    /// What the runtime needs to check and to name a struct's fields. It lasts as long as this object.
    [[nodiscard]] std::span<const FieldInfo> fields_of(const Type& type);

private:
    void add_fields(const Type& type, const std::string& path, std::size_t offset, std::vector<FieldInfo>& fields);

    std::map<std::string, std::deque<analysis::Facts>> owned_;
    std::map<std::string, std::vector<bindings::KernelFacts>> by_architecture_;
    std::map<const Type*, std::vector<FieldInfo>> fields_;
    std::deque<std::string> paths_;
};

} // namespace cubind::python
