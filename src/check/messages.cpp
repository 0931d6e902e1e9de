#include "check/messages.hpp"

#include "check/known_memory.hpp"
#include "lengths/parameter_names.hpp"

namespace cubind::detail {
namespace {

/// "3" along one axis, and otherwise "(3, 1)" or "(3, 1, 2)".
std::string position_text(const std::array<std::uint32_t, 3>& at) {
    if (at[2] != 0) {
        return concat("(", at[0], ", ", at[1], ", ", at[2], ")");
    }
    return at[1] != 0 ? concat("(", at[0], ", ", at[1], ")") : concat(at[0]);
}

class AccessText {
public:
    AccessText(const checking::Site& site, const checking::BadAccess& access)
        : access_(access), alignment_(site.alignment),
          is_forbidden_(access.holder < checking::Holder::most_bounds &&
                        (access.flags & checking::Limits::read_only) != 0 && site.verb != "read"),
          is_misaligned_((access.start + static_cast<std::uint64_t>(access.offset)) % alignment_ != 0 &&
                         static_cast<std::uint64_t>(access.offset) < access.extent),
          is_null_(access.start == checking::above_null),
          // A wide access may start inside, and the byte to name is the first that is not.
          address_(access.start + (is_forbidden_ || is_misaligned_ || access.offset < 0
                                       ? static_cast<std::uint64_t>(access.offset)
                                       : std::max(static_cast<std::uint64_t>(access.offset), access.extent))) {}

    [[nodiscard]] std::string of_parameter(const checking::VariableName& parameter) const {
        const auto& [name, element_size, is_shared] = parameter;
        const std::string what = element_text(name, distance_from(access_.pointer), element_size);
        if (is_forbidden_ || is_misaligned_) {
            return what + (is_forbidden_ ? concat(", and '", name, "' is const") : misalignment());
        }
        if ((access_.flags & checking::Limits::raw) == 0 || is_null_) {
            // The range may start in an argument ahead that the kernel compares this one with.
            const std::uint64_t bytes = is_null_ ? 0 : access_.start + access_.extent - access_.pointer;
            return concat(what, ", and '", name, "' has ", length_text(bytes, element_size));
        }
        const MemoryObject object = object_at_fault();
        const std::string length = length_text(object.size, element_size);
        const std::int64_t place = static_cast<std::int64_t>(access_.pointer - object.start);
        if (place == 0 && !object.is_part()) {
            return concat(what, ", and '", name, "' has ", length);
        }
        const std::string position = element_size == 0 || place % static_cast<std::int64_t>(element_size) != 0
                                         ? concat("byte ", place)
                                         : concat("element ", place / static_cast<std::int64_t>(element_size));
        return concat(what, ", and '", name, "' points to ", place == 0 ? "" : position + " of ", name_of(object),
                      ", which has ", length);
    }

    [[nodiscard]] std::string of_variable(const checking::VariableName& variable) const {
        const auto& [name, element_size, is_shared] = variable;
        const std::string what = element_text(is_shared ? concat("the shared array '", name, "'") : name,
                                              distance_from(access_.start), element_size);
        return what + (is_misaligned_ ? misalignment()
                                      : concat(is_shared ? ", which has " : concat(", and '", name, "' has "),
                                               length_text(access_.extent, element_size)));
    }

    [[nodiscard]] std::string of_block() const {
        // The size that it was held to is only an upper limit.
        const bool is_misaligned = static_cast<std::uint64_t>(access_.offset) % alignment_ != 0;
        return concat("byte ", access_.offset, " of shared memory",
                      is_misaligned ? misalignment() : ", which is more than the block has");
    }

    [[nodiscard]] std::string of_looked_up() const {
        if (is_null_) {
            return concat("address ", address_, ", through a null pointer");
        }
        if (access_.extent == checking::any_size) {
            return "memory" + misalignment();
        }
        const MemoryObject object = object_at_fault();
        const bool is_named = !object.name.empty();
        const std::size_t element_size = is_named ? object.element_size : 0;
        const std::string what =
            element_text(is_named ? object.name : name_of(object), distance_from(object.start), element_size);
        return what + (is_misaligned_ ? misalignment()
                                      : concat(is_named ? concat(", and '", object.name, "' has ") : ", which has ",
                                               length_text(object.size, element_size)));
    }

private:
    [[nodiscard]] std::int64_t distance_from(std::uint64_t start) const {
        return static_cast<std::int64_t>(address_ - start);
    }

    [[nodiscard]] std::string misalignment() const {
        return concat(", at an address that is not a multiple of ", alignment_);
    }

    [[nodiscard]] MemoryObject object_at_fault() const {
        return known_memory().object_behind({access_.start, access_.extent}, access_.offset < 0);
    }

    static std::string name_of(const MemoryObject& object) {
        return object.name.empty() ? (object.is_part() ? "a Bounds" : "an allocation") : concat("'", object.name, "'");
    }

    const checking::BadAccess& access_;
    std::size_t alignment_;
    bool is_forbidden_;
    bool is_misaligned_;
    bool is_null_;
    std::uint64_t address_;
};

} // namespace

std::string describe_bad_access(const std::string& kernel, const checking::Site& site,
                                const checking::VariableName* holder, const checking::BadAccess& access) {
    const AccessText text(site, access);
    std::string what;
    if (holder != nullptr) {
        what = access.holder < checking::Holder::most_bounds ? text.of_parameter(*holder) : text.of_variable(*holder);
    } else {
        what = access.holder == checking::Holder::block_memory ? text.of_block() : text.of_looked_up();
    }
    return concat(site.place, site.place.empty() ? "" : ": ", kernel, " ", site.verb, " ", what, " (block ",
                  position_text(access.block), ", thread ", position_text(access.thread), ")");
}

} // namespace cubind::detail
