#pragma once

#include "interface/type.hpp"
#include "support/failure.hpp"

#include <map>
#include <optional>
#include <set>

namespace cubind::generator {

struct Record;

struct Enumerator {
    std::string name;
    /// In decimal. That of a plain `char` or a `wchar_t` is never negative, whichever sign the machine gives the type.
    std::string value;

    friend bool operator==(const Enumerator&, const Enumerator&) = default;
};

struct Field {
    /// Empty for an anonymous member, an unnamed bit-field and padding.
    std::string name{};
    /// A field of a shared struct has none if the host cannot name its type. It may have an `outline` instead.
    Type type{};
    /// From the start of the record that holds it.
    std::size_t bit_offset = 0;
    std::optional<std::size_t> bit_width{};
    /// Of its type.
    std::size_t size = 0;
    std::size_t alignment = 1;
    /// One element for an anonymous struct or union. An initialiser would need `Record` to be complete.
    std::vector<Record> anonymous;
    /// What the host can check of a type that it cannot name: the same pointers and arrays, around a number, an
    /// `Outlined` declaration, or `void` for anything else.
    Type outline{};

    /// What the mirror needs to put the field in its place: an `alignas`, or bytes of padding before it.
    std::size_t aligned_as = 0;
    std::size_t padding_before = 0;

    bool operator==(const Field&) const;
};

struct Record {
    bool is_union = false;
    /// 0 if the type is incomplete.
    std::size_t size = 0;
    std::size_t alignment = 1;
    std::vector<Type> bases{};
    /// In bytes, for each of `bases` that has fields.
    std::vector<std::optional<std::size_t>> base_offsets{};
    std::vector<Field> fields{};

    /// What the mirror needs to get this layout: `#pragma pack`, `alignas(alignment)`, and bytes at its end.
    std::size_t pack = 0;
    bool is_over_aligned = false;
    std::size_t padding_after = 0;

    bool operator==(const Record&) const;
};

/// A default member value, as in `int repeats = 5;`.
struct MemberDefault {
    std::string field;
    /// It is written `{}`, which a mirror can repeat for a field of any type.
    bool is_empty_braces = false;
    /// It reads another field, so no constant can stand for it.
    bool uses_other_fields = false;
    /// The field has no default value of its own, but the type has a default constructor that may set it.
    bool is_from_constructor = false;
    /// The numbers that nvcc gives it, in the order of `spell_initializer`. Not set if the mirror drops it.
    std::optional<std::vector<std::string>> numbers{};
};

/// How the source fills in a new object of a mirrored struct.
struct Construction {
    Place place{};
    bool has_constructor = false;
    /// A constructor takes arguments other than an object to copy, which a mirror would take for its fields.
    bool takes_arguments = false;
    /// It declares a constructor of any kind, or a default value calls a function or reads a variable.
    bool may_run_code = false;
    std::vector<MemberDefault> defaults{};

    /// Architectures that differ only here still share a mirror, which keeps the values that they agree on.
    friend bool operator==(const Construction&, const Construction&) { return true; }
};

/// A struct, union or enum that bindings mention.
struct Declaration {
    enum class Kind : std::uint8_t {
        /// The host includes `header` for it. `record` has what to assert.
        Included,
        /// The type of a shared struct's field, which the host cannot name and so checks by its layout. Compilers
        /// reach it through `decltype`, since its key is not code.
        Outlined,
        /// The rest are mirrored.
        Struct,
        Enum,
        /// Bytes of the right size and alignment, for the reason in `note`.
        Opaque,
        Incomplete,
    };

    Kind kind = Kind::Struct;
    /// "struct", "union" or "enum", for device code to put before the key in case a variable has the same name.
    /// Empty for a typedef or an instance of a template.
    std::string keyword{};
    /// Lines of device code that declare names in the key.
    std::string aliases{};
    /// The namespaces and classes around it, and its own name without template arguments.
    std::vector<std::string> scope{};
    std::string name{};
    /// The key of the class that it is nested in, if any.
    std::string parent{};
    /// Set for an instance of a template.
    std::optional<std::vector<Type>> template_arguments{};
    /// With its brackets or quotes.
    std::string header{};
    std::string note{};

    Record record{};
    Construction construction{};
    /// For a shared struct. Device code can be made to check where these lie, and the host compiler cannot.
    std::vector<Field> private_fields{};
    /// Set if the typedef that names it has an alignment of its own, which is then what `alignof` gives for the name.
    std::size_t typedef_alignment = 0;
    /// For a shared struct: pointers to the shared types that it leads to, other than through a public field.
    std::vector<Type> reached{};
    /// For a `PackedTensorAccessor`, whose template arguments cannot all be read: its pointer and its index type.
    std::vector<Type> accessor_types{};
    /// The toolkit's headers that the types of its outlined fields need, with their angle brackets.
    std::set<std::string> borrowed_headers{};
    /// For an outlined type: only device code seems to define it, so it may differ between architectures.
    bool may_be_for_device = false;

    Type enum_base{};
    bool is_scoped = false;
    std::vector<Enumerator> enumerators{};

    friend bool operator==(const Declaration&, const Declaration&) = default;
};

/// By key, which is how device code spells the type, such as "::image::Pixel".
using Declarations = std::map<std::string, Declaration>;

/// How device code at global scope spells a type.
[[nodiscard]] std::string device_spelling(const Type& type, const Declarations& declarations,
                                          const std::string& declarator = "");

/// The keys of the declarations that `roots` lead to. A type comes after all that it needs to be complete.
[[nodiscard]] std::vector<std::string> reachable(const std::vector<const Type*>& roots,
                                                 const Declarations& declarations);

/// A field that can be named from outside its record, even if it is inside an anonymous member.
struct NamedField {
    const Field* field;
    std::size_t bit_offset;
};

[[nodiscard]] std::vector<NamedField> named_fields(const Record& record);

/// Whether any of its `named_fields` is a bit-field.
[[nodiscard]] bool has_bit_fields(const Record& record);

/// Every type that the declaration is made of or leads to.
[[nodiscard]] std::vector<const Type*> types_in(const Declaration& declaration);

/// What `alignof` gives for the type that the source declared, which a mirror cannot always have.
[[nodiscard]] std::size_t source_alignment(const Declaration& declaration);

/// Whether the host includes it from the user's headers, and not from a library's.
[[nodiscard]] bool is_from_host_headers(const Declaration& declaration);

/// Its size, and its fields or enumerators, for a message.
[[nodiscard]] std::string describe_layout(const Declaration& declaration);

/// Whether it is `cubind::DeviceSpan<T>`.
[[nodiscard]] bool is_device_span(const Declaration& declaration);

} // namespace cubind::generator
