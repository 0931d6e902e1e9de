// libFuzzer targets for the parsers that cubind has of its own. CUBIND_FUZZ_TARGET picks one. Each must survive any
// bytes under ASan and UBSan, and keep the promise that it checks.

#include "common/analysis/facts.hpp"
#include "common/check/rewrite.hpp"
#include "compile/depfile.hpp"
#include "compile/logs.hpp"
#include "compile/ptx.hpp"
#include "jit/cache.hpp"
#include "jit/includes.hpp"
#include "lengths/length_check.hpp"
#include "manifest/export.hpp"
#include "support/text.hpp"

#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>

namespace {

using namespace cubind::generator;
namespace detail = cubind::detail;

void require(bool holds, const char* promise) {
    if (!holds) {
        std::fprintf(stderr, "broken promise: %s\n", promise);
        std::abort();
    }
}

void fuzz_exports(std::string_view text) {
    for (const Export& parsed : parse_exports({{std::string(text)}})) {
        const std::string code = parsed.name + parsed.template_arguments + parsed.parameters;
        require(code.find_first_of("{};#\"\\\n") == std::string::npos,
                "an export cannot end the code that it is put in");
        for (const char* pair : {"//", "/*", "<%", "%>", "%:"}) {
            for (const std::string& part : {parsed.name, parsed.template_arguments, parsed.parameters}) {
                require(part.find(pair) == std::string::npos, "an export has no comment or digraph");
            }
        }
        require(std::ranges::count(code, '(') == std::ranges::count(code, ')'), "an export's parentheses balance");
        require(parsed.is_pattern() || parsed.name.starts_with("::") || parsed.matches("outer::" + parsed.name),
                "a name matches itself in any namespace");
    }
}

/// With the other things that nvcc prints.
void fuzz_ptx(std::string_view text) {
    const Ptx ptx = read_ptx(text);
    const std::vector<std::string_view> lines = split(ptx.text, "\n");
    for (const auto& [symbol, entry] : ptx.entries) {
        require(lines.at(entry.line - 1).find(symbol) != std::string_view::npos, "an entry's line has its symbol");
        require(!demangle(symbol).qualified.empty(), "every symbol has a name");
    }
    // Of a marker that is declared twice, which no valid PTX has, only one declaration is cut.
    const Ptx again = read_ptx(ptx.text);
    const bool has_repeat =
        std::ranges::any_of(again.markers, [&](const auto& marker) { return ptx.markers.contains(marker.first); });
    require(ptx.markers.empty() || ptx.text != text, "a marker that was read is cut out");
    require(has_repeat || again.text == ptx.text, "the markers are all gone after one reading");
    static_cast<void>(tidy_nvcc_log(text, "/scratch"));
    static_cast<void>(read_ptxas_log(text, "90", [](std::size_t) { return Place{}; }));
}

void fuzz_checks(std::string_view text) {
    const cubind::checking::Rewritten rewritten = cubind::checking::add_instrumented_kernels(text, {});
    cubind::checking::Plan plan;
    std::istringstream lines(rewritten.plan);
    for (std::string line; std::getline(lines, line);) {
        require(plan.read_line(line), "a plan can be read again");
    }
    require(rewritten.total.traced != 0 || plan.sites.empty() || rewritten.total.untraced != 0, "a site is counted");
    for (const cubind::checking::KernelPlan& kernel : plan.kernels) {
        require(rewritten.ptx.find(std::string(cubind::checking::instrumented_prefix) + kernel.symbol) !=
                    std::string::npos,
                "a kernel of the plan has an instrumented copy");
    }
}

/// The steps that are read from any PTX can be computed, and a refusal is never for memory without end.
void fuzz_lengths(std::string_view text) {
    const cubind::ptx::Program program(text);
    const cubind::analysis::Facts facts = cubind::analysis::facts_of(program, "k", {});
    if (facts.reaches.empty()) {
        return;
    }
    const std::vector<std::size_t> sizes = program.find_function("k")->kernel_header().parameter_sizes;
    require(cubind::analysis::are_sound(facts.view(), sizes), "the steps are sound");
    if (std::ranges::any_of(sizes, [&](std::size_t size) { return size > text.size(); })) {
        return;
    }
    std::vector<cubind::ParameterInfo> parameters;
    std::vector<detail::Argument> arguments;
    const std::size_t extent = text.size() % 2 == 0 ? text.size() : detail::Use::unbounded;
    for (const std::size_t size : sizes) {
        parameters.push_back({.size = size});
        arguments.emplace_back(text.data() + text.size() - size, size,
                               detail::Use{nullptr, 4096 * parameters.size(), extent});
    }
    const detail::LengthCheck check(facts.view(), parameters);
    const auto overrun = check.check({{3, 2, 1}, {40, 2, 1}, 64, arguments}, {}).overrun;
    require(!overrun || overrun->extent != detail::Use::unbounded, "a raw pointer is not refused");
}

void fuzz_depfiles(std::string_view text) {
    const std::vector<fs::path> read = read_depfile(text);
    const std::set<fs::path> paths(read.begin(), read.end());
    const std::string written = write_depfile("target", paths);
    const std::vector<fs::path> again = read_depfile(written);
    require(std::set(again.begin(), again.end()) == paths, "a depfile gives back the paths that were written");
    require(paths.empty() || is_written_depfile(written), "cubind knows its own depfile");
}

void fuzz_includes(std::string_view text) {
    const detail::Includes found = detail::find_includes(text);
    const char* previous_end = text.data();
    for (const std::string_view name : found.names) {
        require(name.size() >= 2 && name.data() >= previous_end, "names are whole and in order, for rewriting");
        previous_end = name.data() + name.size();
    }
    require(previous_end <= text.data() + text.size(), "names are views into the text");

    // Next to a backslash or a carriage return, a new join could undo one that is there.
    const std::size_t at = text.size() / 2;
    if (at > 0 && text[at - 1] != '\\' && text[at - 1] != '\r') {
        const std::string continued = std::string(text).insert(at, "\\\n");
        const detail::Includes same = detail::find_includes(continued);
        require(same.may_have_more || same.names == found.names, "continuing a line hides no include");
    }
}

void fuzz_cache_entries(std::string_view text) {
    static_cast<void>(detail::decode_entry("key", text));
    // The fuzzer cannot guess a checksum, so the bytes are also tried behind a right one.
    std::string entry = "cubind jit cache 2\n";
    detail::append_field(entry, std::to_string(std::hash<std::string_view>()(text)));
    if (const auto compiled = detail::decode_entry("key", entry.append(text))) {
        const auto again = detail::decode_entry("key", detail::encode_entry("key", *compiled));
        require(again && again->code == compiled->code && again->log == compiled->log &&
                    again->symbols == compiled->symbols,
                "an entry gives back what was stored");
        require(!detail::decode_entry("other", entry), "an entry answers only to its own key");
    }
}

using Target = void (*)(std::string_view);

Target chosen_target() {
    const std::map<std::string, Target> targets{{"cache_entries", fuzz_cache_entries},
                                                {"checks", fuzz_checks},
                                                {"depfiles", fuzz_depfiles},
                                                {"exports", fuzz_exports},
                                                {"includes", fuzz_includes},
                                                {"lengths", fuzz_lengths},
                                                {"ptx", fuzz_ptx}};
    const char* name = std::getenv("CUBIND_FUZZ_TARGET");
    require(name != nullptr && targets.contains(name), "CUBIND_FUZZ_TARGET names a folder of tests/fuzz/cases");
    return targets.at(name);
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    static const Target target = chosen_target();
    try {
        target({data, size});
    } catch (const Failure& refusal) {
        require(std::string_view(refusal.what()).find("error: ") != std::string_view::npos, "a refusal is a message");
    }
    return 0;
}
