#include "compile/implicit_headers.hpp"

#include "support/text.hpp"

#include <cstdlib>

namespace cubind::generator {
namespace {

constexpr std::string_view plain_headers =
    "assert.h cassert cfloat climits cmath cstddef cstdint cstdio cstdlib cubind/device_span.hpp cuda.h cuda_bf16.h "
    "cuda_fp16.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h float.h limits.h math.h stddef.h "
    "stdint.h stdio.h stdlib.h";

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool line_may_use_std(std::string line) {
    if (has_any(line, {"#"}) && has_any(line, {"include", "import"})) {
        const std::size_t start = line.find('<') + 1;
        return !contains(split(plain_headers, " "), line.substr(start, line.find('>') - start));
    }
    // A comment may have a single quotation mark, so strings are searched too.
    std::ranges::replace(line, '"', ' ');
    return contains(identifiers_in(line), "std") ||
           has_any(line, {"##", "<=>", "__gnu_", "_GLIBCXX", "__cpp_lib", "__STDCPP"});
}

/// Whether nvcc's flags might add a header or a macro that the lines do not show.
bool flags_may_use_std(const std::string& flags) {
    return has_any(flags, {"include", "imacros", "-optf", "options-file", "@"}) ||
           line_may_use_std(replace_all(flags, "-std", ""));
}

} // namespace

bool may_use_std(const Manifest& manifest) {
    std::string flags;
    for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"}) {
        const char* value = std::getenv(variable);
        flags.append(value != nullptr ? value : "").push_back(' ');
    }
    for (const auto* settings : {&manifest.nvcc_args, &manifest.definitions}) {
        for (const Setting& setting : *settings) {
            flags.append(setting.value).push_back(' ');
        }
    }
    const std::string text = manifest.sources.front().contents();
    return flags_may_use_std(flags) || std::ranges::any_of(split(text, "\n"), [](std::string_view line) {
               return line_may_use_std(std::string(line));
           });
}

} // namespace cubind::generator
