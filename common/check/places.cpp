#include "common/check/places.hpp"

#include <algorithm>

namespace cubind::checking {

Places::Places(const ptx::Program& program, const IsLibrary& is_library) {
    for (const auto& [number, path] : program.files) {
        if (!is_library(std::string(path))) {
            names_[number] = path.substr(path.rfind('/') + 1);
        }
    }
}

// .loc file line column {, function_name label, inlined_at file line column}
void Places::read(const ptx::Statement& statement) {
    const ptx::Words words = ptx::words_of(statement.text.starts_with(".loc") ? statement.text : "");
    if (words.size() < 4 || words.front() != ".loc") {
        return;
    }
    const auto place_at = [&](auto position) {
        const auto name = names_.find(position[0]);
        // Line 0 is for code that the optimiser merged from several lines.
        return name != names_.end() && position[1] != "0" ? name->second + ":" + std::string(position[1]) : "";
    };
    const auto own = words.begin() + 1;
    std::string place = place_at(own);
    if (const auto marker = std::ranges::find(words, "inlined_at"); place.empty() && words.end() - marker > 3) {
        const auto caller = seen_.find({marker + 1, marker + 4});
        place = caller != seen_.end() ? caller->second : place_at(marker + 1);
    }
    if (!place.empty()) {
        current_ = std::move(place);
    }
    seen_[{own, own + 3}] = current_;
}

} // namespace cubind::checking
