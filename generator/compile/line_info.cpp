#include "compile/line_info.hpp"

#include "common/ptx/program.hpp"
#include "support/text.hpp"

#include <map>

namespace cubind::generator {
namespace {

/// The length of the longest folder that the path starts with, as nvcc spells both: not normalised, and with escapes.
std::size_t folder_length(std::string_view path, const std::vector<fs::path>& folders) {
    std::size_t longest = 0;
    for (const fs::path& folder : folders) {
        const std::string literal = replace_all(string_literal((folder / "").string()), "\\?", "?");
        const std::string_view start = std::string_view(literal).substr(1, literal.size() - 2);
        longest = path.starts_with(start) ? std::max(longest, start.size()) : longest;
    }
    return longest;
}

} // namespace

std::string with_portable_line_info(std::string text, const std::vector<fs::path>& folders) {
    if (text.find(".file") == std::string::npos) {
        return text;
    }
    const ptx::Program program(text);
    if (contains(program.target, "debug")) {
        return text;
    }
    // Last first, so that an edit does not move the paths that are still to come.
    std::map<std::size_t, std::string_view, std::greater<>> paths;
    for (const auto& [number, path] : program.files) {
        paths[program.offset_of(path)] = path;
    }
    for (const auto& [start, path] : paths) {
        const std::size_t end = start + path.size();
        text.replace(end, text.find('\n', end) - end, "\", 1, 1");
        text.erase(start, folder_length(path, folders));
    }
    return text;
}

std::string with_inlined_names_overwritten(std::string text, std::string_view replacement, std::string_view mark) {
    const std::size_t start = text.find(".section\t.debug_str");
    if (start == std::string::npos) {
        return text;
    }
    std::vector<std::string_view> numbers;
    std::string names;
    for (const std::string_view line :
         split(std::string_view(text).substr(start, text.find('}', start) - start), "\n")) {
        if (line.starts_with(".b8 ")) {
            for (const std::string_view number : split(line.substr(4), ",")) {
                numbers.push_back(number);
                names += static_cast<char>(ptx::number_in(number).value_or(0));
            }
        }
    }
    std::string result;
    std::size_t done = 0;
    for (std::size_t at = names.find(mark, replacement.size()); at != std::string::npos;
         at = names.find(mark, at + mark.size() + replacement.size())) {
        for (std::size_t i = 0; i < replacement.size(); ++i) {
            const std::string_view number = numbers[at - replacement.size() + i];
            const auto offset = static_cast<std::size_t>(number.data() - text.data());
            result.append(text, done, offset - done).append(std::to_string(int{replacement[i]}));
            done = offset + number.size();
        }
    }
    return result.append(text, done);
}

} // namespace cubind::generator
