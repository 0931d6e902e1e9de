#include "check/checks.hpp"
#include "common/ptx/program.hpp"
#include "common/symbols.hpp"
#include "context/library.hpp"
#include "jit/cache.hpp"
#include "jit/checked.hpp"
#include "jit/compile.hpp"
#include "jit/includes.hpp"
#include "jit/reload.hpp"
#include "jit/standard_headers.hpp"
#include "jit/variants.hpp"
#include "module/module_state.hpp"

#include <array>
#include <sstream>

namespace cubind {
namespace detail {
namespace {

std::vector<std::string> listed(const char* const* items) {
    std::vector<std::string> list;
    for (; *items != nullptr; ++items) {
        list.emplace_back(*items);
    }
    return list;
}

void add_source(CompileRequest& request, const bindings::Source& source) {
    for (const bindings::SourceFile& file : std::span(source.files, source.file_count)) {
        request.tree.files.emplace(file.path, std::string_view(file.text, file.size));
    }
    for (const std::string& folder : listed(source.include_directories)) {
        request.tree.include_directories.emplace_back(folder);
    }
    request.includes = listed(source.includes);
    request.includes.emplace(request.includes.begin(), implicit_header);
}

bool is_name_expression(const std::string& symbol) {
    return !symbol.empty() && !is_identifier(symbol);
}

std::string list_sizes(const std::vector<std::size_t>& sizes) {
    std::vector<std::string> numbers;
    numbers.reserve(sizes.size());
    for (const std::size_t size : sizes) {
        numbers.push_back(std::to_string(size));
    }
    return concat("(", join(numbers), ")");
}

/// A source's macros could disable the checks that NVRTC compiles, so the driver is asked for the sizes as well.
void check_parameter_sizes(const CompileRequest& request, Kernel& kernel) {
    std::vector<std::size_t> passed;
    for (const ParameterInfo& parameter : kernel.info().parameters) {
        passed.push_back(parameter.size);
    }
    if (const std::vector<std::size_t> taken = kernel.loaded_parameter_sizes(); taken != passed) {
        fail(ErrorCode::SignatureMismatch, "cannot load ", describe(request), ": ", kernel.info().name,
             " takes parameters of ", list_sizes(taken), " bytes, and its bindings pass ", list_sizes(passed));
    }
}

/// A probe's instructions, without the labels and names that differ between two probes that do the same.
std::string instructions_of(std::string_view body) {
    std::string text(body);
    for (const std::string_view word : ptx::words_of(body)) {
        if (word.starts_with('$') || word.find("cubind_") != std::string_view::npos ||
            word.starts_with("__local_depot")) {
            text.replace(static_cast<std::size_t>(word.data() - body.data()), word.size(), word.size(), ' ');
        }
    }
    std::erase(text, ' ');
    return text;
}

/// The bindings pass default arguments themselves, so the source must still have the same. Only a launch in relocatable
/// code shows them, which takes a compilation of its own. For each such kernel the checks have one probe that leaves
/// the arguments out and one that gives the bindings' values, and both must come to the same code.
void check_default_arguments(const CompileRequest& request) {
    constexpr std::string_view macro = "CUBIND_PROBE_DEFAULTS";
    if (request.checks.find(macro) == std::string_view::npos) {
        return;
    }
    CompileRequest probe = request;
    std::erase_if(probe.arguments.others, [](const std::string& argument) {
        return contains(std::array{"-G", "--device-debug", "-lineinfo", "--generate-line-info"}, argument) ||
               argument.starts_with("-Ofc") || argument.starts_with("--Ofast-compile");
    });
    probe.arguments.others.insert(probe.arguments.others.end(), {"-rdc=true", concat("-D", macro)});
    probe.name_expressions.clear();
    probe.target.ptx = true;
    probe.adds_overlap = false;
    const ptx::Program program(compile(probe).code);
    std::map<std::string, std::string_view> bodies;
    for (const ptx::DefinedFunction& function : program.functions) {
        const std::string qualified = common::demangle(function.symbol).qualified;
        bodies.emplace(qualified.substr(qualified.rfind(':') + 1), function.body);
    }
    constexpr std::string_view prefix = "cubind_defaults_";
    for (const auto& [probe_name, body] : bodies) {
        const std::string name = probe_name.starts_with(prefix) ? probe_name.substr(prefix.size()) : "";
        if (!name.empty() && instructions_of(body) != instructions_of(bodies.at("cubind_bound_" + name))) {
            fail(ErrorCode::SignatureMismatch, "cannot load ", describe(request), ": ", name.substr(name.find('_') + 1),
                 " no longer has the default arguments that its bindings pass; ",
                 request.source_file.empty() ? "keep what a definition changes out of default arguments"
                                             : "undo that change, or build the program again");
        }
    }
}

Ref<ModuleState> build_module(const ContextState& context, const bindings::Interface& interface,
                              const bindings::Source& source, const bindings::SourceChecks& checks,
                              CompileRequest& request) {
    request.checks = checks.text;
    request.adds_overlap = true;
    std::vector<std::string> lines;
    std::istringstream list(checks.symbols);
    for (std::string line; std::getline(list, line); lines.push_back(line)) {
        if (is_name_expression(line)) {
            request.name_expressions.push_back(line);
        }
    }
    const jit::Compiled compiled = compile(request);
    check_default_arguments(request);

    std::string symbols;
    for (std::size_t found = 0; const std::string& line : lines) {
        symbols += (is_name_expression(line) ? compiled.symbols.at(found++) : line) + "\n";
    }
    Ref<ModuleState> module = load_compiled(context, request, compiled);
    module->bind(interface, symbols);
    for (std::size_t i = 0; i < interface.kernels.size(); ++i) {
        if (Kernel& kernel = module->bound_kernel(i); !kernel.symbol().empty()) {
            check_parameter_sizes(request, kernel);
        }
    }
    // The code is built twice, since an instrumented copy is held to what the plain kernel's registers allow.
    if (source.checked != nullptr) {
        source.checked(request, *module);
        const jit::Compiled checked = compile(request);
        const std::string& text = checked.ptx.empty() ? checked.code : checked.ptx;
        module = load_compiled(context, request, checked);
        module->bind(interface, symbols);
        attach_checks(*module, interface.kernels,
                      replace_all(text.substr(text.find(plan_comment) + plan_comment.size()), plan_comment, "\n"));
    }
    return module;
}

RawModule load_source(const Context& context, const bindings::Interface& interface, const bindings::Source& source,
                      const LoadOptions& options) {
    check_allowed(context.profile(), Library::Nvrtc);
    ContextState& state = Access::state(context);
    const std::span verified(source.checks, source.check_count);
    CompileRequest request{.name = std::string(interface.name)};
    request.target =
        choose_target(interface.name, context.device().capability, state.profile, options.architecture, verified);
    request.arguments.add(listed(source.arguments));
    request.arguments.define(options.definitions);

    const bindings::SourceChecks& checks = checks_for(request.target, verified);
    if (!options.source_file.empty()) {
        add_source(request, source);
        const std::deque<std::string> borrowed = take_source_from_disk(request, options.source_file);
        return Access::make<RawModule>(context, build_module(state, interface, source, checks, request));
    }

    // The address alone is not enough: a plugin may be unloaded, and another loaded in its place.
    std::string key = concat("jit ", reinterpret_cast<std::uintptr_t>(&interface), " ", source.sha256, " ",
                             request.target.architecture, " ");
    for (const auto& [name, definition] : request.arguments.definitions) {
        append_field(key, definition);
    }
    Ref<ModuleState> module = state.cached<ModuleState>(key, [&] {
        add_source(request, source);
        Ref<ModuleState> built = build_module(state, interface, source, checks, request);
        built->source_sha256 = source.sha256;
        built->variant_key = options.definitions.empty() ? "" : key;
        return built;
    });
    if (!module->variant_key.empty()) {
        VariantWatch::note(key);
    }
    return Access::make<RawModule>(context, std::move(module));
}

} // namespace
} // namespace detail

RawModule bindings::compile_and_load(const Context& context, const Interface& interface, const Source& source,
                                     const LoadOptions& options) {
    return detail::load_source(context, interface, source, options);
}

} // namespace cubind
