#include "common/text.hpp"

#include <set>

namespace cubind::common {
namespace {

/// How many letters have to be added, dropped or changed.
std::size_t distance(std::string_view left, std::string_view right) {
    std::vector<std::size_t> above(right.size() + 1);
    std::vector<std::size_t> row(right.size() + 1);
    for (std::size_t i = 0; i <= left.size(); ++i) {
        for (std::size_t j = 0; j <= right.size(); ++j) {
            row[j] =
                i == 0 || j == 0
                    ? i + j
                    : std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
        }
        above.swap(row);
    }
    return above.back();
}

} // namespace

std::string_view trim(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xef\xbb\xbf";
    return text.substr(text.starts_with(mark) ? mark.size() : 0);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        pieces.push_back(text.substr(0, text.find(separator)));
        text.remove_prefix(std::min(text.size(), pieces.back().size() + separator.size()));
    }
    return pieces;
}

std::string join(const std::vector<std::string>& items, std::string_view separator) {
    std::string text;
    for (const std::string& item : items) {
        text.append(&item == items.data() ? "" : separator).append(item);
    }
    return text;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
        result.append(text, done, at - done).append(to);
        done = at + from.size();
    }
    return done == 0 ? std::move(text) : std::move(result.append(text, done));
}

std::vector<std::string> nearest(std::string_view wanted, const std::vector<std::string>& names) {
    std::set<std::pair<std::size_t, std::string>> best;
    for (const std::string& name : names) {
        // An abbreviation is as near as a slip of one letter.
        const bool is_abbreviated = wanted.size() > 2 && name.size() > wanted.size() && name.starts_with(wanted);
        best.emplace(is_abbreviated ? 1 : distance(wanted, name), name);
        if (best.size() > 3) {
            best.erase(std::prev(best.end()));
        }
    }
    std::vector<std::string> found;
    found.reserve(best.size());
    for (const auto& [score, name] : best) {
        found.push_back(name);
    }
    return found;
}

} // namespace cubind::common
