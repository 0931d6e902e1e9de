#pragma once

// The smallest pieces of PTX: words, types, numbers and declarations. Every view points into the text that was given.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace cubind::ptx {

using Words = std::vector<std::string_view>;

[[nodiscard]] constexpr bool is_in_name(char letter) noexcept {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
           letter == '_' || letter == '$' || letter == '%';
}

/// The runs of characters that make up names, numbers and directives.
[[nodiscard]] Words words_of(std::string_view text);

/// Splits at the commas that no bracket encloses.
[[nodiscard]] Words operands_in(std::string_view text);

/// The bits of a type such as "f32" or "bf16x2", and 0 for any other word.
[[nodiscard]] std::size_t type_bits(std::string_view word);

/// The bits of a literal such as "-4", "0x1fU" or "0f3F800000". Nothing for any other text.
[[nodiscard]] std::optional<std::uint64_t> number_in(std::string_view text);

/// "[%rd4+8]" or "table+8", taken apart.
struct Address {
    std::string_view base;
    /// As it is written, since it may be any constant expression.
    std::string_view offset = "0";
};
[[nodiscard]] Address address_in(std::string_view operand);

/// A variable, a parameter or a register.
struct Variable {
    std::string_view name;
    /// "global", "const", "shared", "local", "param" or "reg".
    std::string_view space;
    /// 1 for a predicate.
    std::size_t element_bits = 0;
    /// 0 for an array whose size is left open.
    std::size_t bytes = 0;
    std::size_t alignment = 1;
    /// It stands for numbered registers, as `%r<8>` does.
    bool is_family = false;
    bool is_extern = false;
    /// What follows the equals sign.
    std::string_view initializer{};
    /// The whole statement, which may declare others too.
    std::string_view declaration{};
};

/// What a statement such as ".global .align 4 .b8 table[32] = {1, 2};" declares. Empty for any other statement.
[[nodiscard]] std::vector<Variable> variables_in(std::string_view declaration);

/// A place in PTX that has no comments.
class Cursor {
public:
    explicit Cursor(std::string_view text) noexcept : rest_(text) {}

    /// Returns whether there is more.
    bool skip_blanks() noexcept;
    [[nodiscard]] bool is_at(std::string_view word) const noexcept;
    /// Up to the next of `ends` that is in no string, with that character. It is all the rest if there is none.
    std::string_view take_through(std::string_view ends) noexcept;
    std::string_view take(std::size_t count) noexcept;
    [[nodiscard]] std::string_view rest() const noexcept { return rest_; }

private:
    std::string_view rest_;
};

} // namespace cubind::ptx
