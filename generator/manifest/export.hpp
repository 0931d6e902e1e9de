#pragma once

#include "manifest/manifest.hpp"

namespace cubind::generator {

/// One entry of `EXPORTS` or `CONSTANTS`, or one of the combinations that an export's braces stand for.
struct Export {
    Setting written;
    bool excludes = false;
    /// A name, perhaps qualified, or a pattern.
    std::string name{};
    /// With their brackets; empty if there are none.
    std::string template_arguments{};
    std::string parameters{};
    std::string alias{};
    bool has_braces = false;
    /// For a constant such as "Tile<float, 4>::kBytes": all that comes before its `name` and the colons.
    std::string instance_of_class{};

    [[nodiscard]] bool is_pattern() const { return name.find_first_of("*?") != std::string::npos; }
    [[nodiscard]] bool picks_instance() const { return !template_arguments.empty() || !parameters.empty(); }

    /// Whether the name or pattern fits a qualified name, whole or after some of its namespaces.
    [[nodiscard]] bool matches(const std::string& qualified_name) const;
};

/// Both throw `Failure`. What they accept is safe to write into code as part of an expression.
[[nodiscard]] std::vector<Export> parse_exports(const std::vector<Setting>& written);
[[nodiscard]] std::vector<Export> parse_constants(const std::vector<Setting>& written);

/// Whether an entry such as "!debug_*" fits the name.
[[nodiscard]] bool is_excluded(const std::string& qualified_name, const std::vector<Export>& exports);

/// The items of a list with its brackets, such as "<float, Pair<int, 2>>".
[[nodiscard]] std::vector<std::string> split_arguments(std::string_view list);

} // namespace cubind::generator
