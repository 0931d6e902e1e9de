#pragma once

#include "arrays.hpp"
#include "lengths/length_check.hpp"

#include <cubind/detail/argument.hpp>

namespace cubind::python {

/// Which value is meant, as in "params.weights[2]". It is spelled out only for a refusal.
struct Path {
    const Path* outer = nullptr;
    /// Null for an element.
    const std::string* name = nullptr;
    std::size_t index = 0;

    [[nodiscard]] std::string text() const;
};

/// Checks Python values against their types, and writes the bytes that device code expects.
class Encoder {
public:
    /// Refusals read "cannot <action>: <noun> 'name' ...".
    Encoder(Arrays& arrays, const std::string& action, const char* noun) noexcept
        : arrays_(arrays), action_(action), noun_(noun) {}

    /// Writes `type.size` bytes over zeros, or throws `ArgumentMismatch`.
    void write(const Type& type, nb::handle value, std::byte* bytes, const Path& path);

    /// The same for a kernel's parameter, and says in `use` which memory it stands for. Arrays whose range that cannot
    /// tell, such as those inside a struct, are added to `fields`.
    void write_parameter(const Member& parameter, std::size_t index, nb::handle value, std::byte* bytes,
                         detail::Use& use, std::pmr::vector<detail::FieldUse>& fields);

    /// For choosing among overloads: how far the value is from being exactly of this type, or nothing if it cannot be.
    [[nodiscard]] std::optional<unsigned> distance(const Member& parameter, nb::handle value);

private:
    [[noreturn, gnu::cold]] void refuse(const Type& type, const Path& path, const std::string& rest) const;
    [[noreturn, gnu::cold]] void refuse_class(const Type& type, const Path& path, nb::handle value,
                                              std::string_view wanted) const;

    void write_scalar(const Type& type, std::size_t bits, nb::handle value, std::byte* bytes, const Path& path);
    void write_array(const Type& type, nb::handle value, std::byte* bytes, const Path& path);
    void write_struct(const Type& type, nb::handle value, std::byte* bytes, const Path& path);
    void write_field(const Member& field, nb::handle value, std::byte* bytes, const Path& outer);
    void write_bytes(const Type& type, nb::handle value, std::byte* bytes, const Path& path);

    // Pointers, spans and views, in encoder_memory.cpp.
    /// Null if the value is no array. It looks through `cubind.strided`.
    [[nodiscard]] Array* borrow(const Type& type, nb::handle value, const Path& path);
    /// Whether the kernel writes the memory behind a pointer or a span. `bytes` matters only for a field.
    [[nodiscard]] bool writes_through(const Type& pointer, const std::byte* bytes, const Path& path) const;
    void write_memory(const Type& type, nb::handle value, std::byte* bytes, const Path& path, detail::Use& use);
    void write_view(const Type& type, nb::handle value, std::byte* bytes, const Path& path);
    /// `type` is a pointer, a span or a view.
    void use_array(const Type& type, Array& array, bool any_strides, const Path& path, detail::Use& use);
    [[gnu::noinline]] void use_unusual_array(const Type& pointer, Array& array, bool any_strides, detail::Use& use);
    [[gnu::noinline]] void use_table(const Type& type, nb::handle list, const Path& path, detail::Use& use);
    void add_field(const std::byte* bytes, const detail::Use& use);
    [[nodiscard]] std::optional<unsigned> memory_distance(const Type& type, nb::handle value, const Path& path);

    Arrays& arrays_;
    const std::string& action_;
    const char* noun_;

    /// The parameter that is being written, if any.
    struct {
        const Member* member = nullptr;
        std::size_t index = 0;
        const std::byte* bytes = nullptr;
        std::pmr::vector<detail::FieldUse>* fields = nullptr;
    } parameter_;
    bool is_in_table_ = false;
};

[[nodiscard]] inline bool is_list_or_tuple(nb::handle value) {
    return PyTuple_Check(value.ptr()) || PyList_Check(value.ptr());
}

[[nodiscard]] inline bool is_bytes(nb::handle value) {
    return PyBytes_Check(value.ptr()) || PyByteArray_Check(value.ptr()) || PyMemoryView_Check(value.ptr());
}

/// A value for a message, such as "the float 2.5" or "a torch.Tensor".
[[nodiscard]] std::string describe(nb::handle value);

/// Such as "input, output, count".
[[nodiscard]] std::string names_of(const std::vector<Member>& members);

} // namespace cubind::python
