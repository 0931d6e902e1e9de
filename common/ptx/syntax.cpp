#include "common/ptx/syntax.hpp"

#include "common/text.hpp"

#include <array>
#include <charconv>

namespace cubind::ptx {

using common::contains;
using common::trim;

Words words_of(std::string_view text) {
    Words words;
    for (std::size_t start = 0, at = 0; at <= text.size(); ++at) {
        if (at == text.size() || !(is_in_name(text[at]) || text[at] == '.')) {
            if (at > start) {
                words.push_back(text.substr(start, at - start));
            }
            start = at + 1;
        }
    }
    return words;
}

Words operands_in(std::string_view text) {
    Words operands;
    operands.reserve(4);
    int depth = 0;
    std::size_t start = 0;
    for (std::size_t at = 0; at <= text.size() && !text.empty(); ++at) {
        if (at == text.size() || (text[at] == ',' && depth == 0)) {
            operands.push_back(trim(text.substr(start, at - start)));
            start = at + 1;
        } else {
            depth += text[at] == '(' || text[at] == '[' || text[at] == '{' ? 1 : 0;
            depth -= text[at] == ')' || text[at] == ']' || text[at] == '}' ? 1 : 0;
        }
    }
    return operands;
}

std::size_t type_bits(std::string_view word) {
    const std::size_t letters = word.starts_with("bf") ? 2 : 1;
    std::uint8_t bits = 0;
    if (word.size() > letters && contains(std::string_view("busf"), word.front())) {
        std::from_chars(word.data() + letters, word.data() + word.size(), bits);
    }
    return word.ends_with("x2") ? 2U * bits : bits;
}

std::optional<std::uint64_t> number_in(std::string_view text) {
    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative ? 1 : 0);
    text.remove_suffix(text.ends_with('U') ? 1 : 0);
    int base = text.starts_with('0') ? 8 : 10;
    if (base == 8 && text.size() > 2 && contains(std::string_view("xXfFdDbB"), text[1])) {
        base = text[1] == 'b' || text[1] == 'B' ? 2 : 16;
        text.remove_prefix(2);
    }
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc() || end != text.data() + text.size()) {
        return std::nullopt;
    }
    return is_negative ? 0 - value : value;
}

Address address_in(std::string_view operand) {
    if (operand.starts_with('[')) {
        operand = operand.substr(1, operand.find(']') - 1);
    }
    const std::size_t plus = operand.find('+');
    Address address{trim(operand.substr(0, plus))};
    if (plus != std::string_view::npos) {
        address.offset = trim(operand.substr(plus + 1));
    }
    return address;
}

std::vector<Variable> variables_in(std::string_view declaration) {
    constexpr std::array<std::string_view, 6> spaces{"global", "const", "shared", "local", "param", "reg"};
    Variable type{.name = "", .space = "", .declaration = declaration};
    std::size_t lanes = 1;
    Cursor cursor(declaration.substr(0, declaration.size() - (declaration.ends_with(';') ? 1 : 0)));
    // Dots need no spaces between them. The only word without a dot is the number of ".align 4".
    while (cursor.skip_blanks() && contains(std::string_view(".0123456789"), cursor.rest().front())) {
        const std::string_view rest = cursor.rest();
        const auto end = std::find_if_not(rest.begin() + 1, rest.end(), is_in_name);
        const std::string_view word = cursor.take(static_cast<std::size_t>(end - rest.begin())).substr(1);
        if (word == "attribute") {
            cursor.take_through(")");
        } else if (word == "entry" || word == "func") {
            return {};
        } else if (word == "align" && type.element_bits == 0) { // After the type, it is of what a pointer refers to.
            const Words after = words_of(cursor.rest().substr(0, cursor.rest().find('.')));
            type.alignment = std::clamp<std::uint64_t>(after.empty() ? 1 : number_in(after[0]).value_or(1), 1, 1 << 20);
        } else if (word == "v2" || word == "v4") {
            lanes = word == "v2" ? 2 : 4;
        }
        // In ".param .u64 .ptr .global", the first is the parameter's own.
        type.space = type.space.empty() && contains(spaces, word) ? word : type.space;
        type.is_extern = type.is_extern || word == "extern";
        type.element_bits = std::max(type.element_bits, word == "pred" ? 1 : type_bits(word));
    }
    std::vector<Variable> variables;
    for (const std::string_view item : operands_in(type.space.empty() ? "" : cursor.rest())) {
        const std::size_t equals = item.find('=');
        const std::vector<std::string_view> pieces = common::split(item.substr(0, equals), "[");
        Variable& variable = variables.emplace_back(type);
        variable.name =
            item.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(item, is_in_name) - item.begin()));
        variable.is_family = trim(item.substr(variable.name.size())).starts_with('<');
        variable.initializer = equals == std::string_view::npos ? "" : trim(item.substr(equals + 1));
        variable.bytes = type.element_bits / 8 * lanes;
        variable.alignment = std::max(type.alignment, variable.bytes);
        for (std::size_t i = 1; i < pieces.size(); ++i) {
            variable.bytes *= number_in(trim(pieces[i].substr(0, pieces[i].find(']')))).value_or(0);
        }
    }
    return variables;
}

bool Cursor::skip_blanks() noexcept {
    while (!rest_.empty() && static_cast<unsigned char>(rest_.front()) <= ' ') {
        rest_.remove_prefix(1);
    }
    return !rest_.empty();
}

bool Cursor::is_at(std::string_view word) const noexcept {
    return rest_.starts_with(word) && (rest_.size() == word.size() || !is_in_name(rest_[word.size()]));
}

std::string_view Cursor::take_through(std::string_view ends) noexcept {
    std::array<bool, 256> is_end{};
    for (const char end : ends) {
        is_end[static_cast<unsigned char>(end)] = true;
    }
    std::size_t at = 0;
    for (bool is_quoted = false; at < rest_.size(); ++at) {
        const char letter = rest_[at];
        is_quoted = letter != '\n' && is_quoted != (letter == '"');
        if (!is_quoted && is_end[static_cast<unsigned char>(letter)]) {
            break;
        }
        at += is_quoted && letter == '\\' ? 1 : 0;
    }
    return take(at + 1);
}

std::string_view Cursor::take(std::size_t count) noexcept {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
}

} // namespace cubind::ptx
