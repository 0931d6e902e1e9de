#include "cli/pipeline.hpp"

#include "check/images.hpp"
#include "cli/host_object.hpp"
#include "cli/second_copy.hpp"
#include "compile/defaults.hpp"
#include "compile/facts.hpp"
#include "compile/instances.hpp"
#include "compile/separate_probes.hpp"
#include "compile/symbols.hpp"
#include "emit/emit.hpp"
#include "emit/jit_source.hpp"
#include "emit/member_names.hpp"
#include "jit/arguments.hpp"
#include "jit/embed.hpp"
#include "link/images.hpp"
#include "link/join.hpp"
#include "manifest/export.hpp"
#include "parse/parse.hpp"
#include "support/parallel.hpp"
#include "verify/verify.hpp"

#include <fmt/core.h>

#include <atomic>
#include <future>
#include <memory>
#include <set>
#include <utility>

namespace cubind::generator {
namespace {

/// Builds one of a module's sources by itself, and keeps the folder that it was compiled in.
struct SourceBuild {
    SourceBuild(const Manifest& whole, std::size_t index, const Tools& given_tools)
        : tools(given_tools), manifest(with_one_source(whole, index)), workspace(manifest),
          nvcc(tools, manifest, workspace),
          architectures(
              expand_architectures(manifest.architectures.empty()
                                       ? default_architectures(nvcc.supported_architectures(), manifest.relocatable)
                                       : manifest.architectures,
                                   nvcc.supported_architectures(), [&] { return nvcc.native_architectures(); })) {
        if (manifest.host_code) {
            workspace.list_architectures(architectures);
            Interface no_kernels;
            no_kernels.module = manifest.name.value;
            no_kernels.cpp_namespace = manifest.cpp_namespace.value;
            workspace.set_header_for_parser(emit_own_header(no_kernels, Reader::Anyone));
        } else if (!expects_instances()) {
            head_starts = start_compiling(nvcc, workspace, architectures);
        }
        preprocessing.resize(architectures.size());
        in_parallel(architectures.size(),
                    [&](std::size_t i) { preprocessing[i] = nvcc.preprocessing(architectures[i].name); });
    }

    Unit build() {
        if (!manifest.host_code && expects_instances()) {
            source_alone = std::async(std::launch::async, [this] {
                return compile_source_alone(nvcc, workspace, architectures, source_place(manifest), {});
            });
        }
        Parser parser(manifest, preprocessing);
        for (;;) {
            try {
                if (std::optional<Unit> unit = attempt(parser)) {
                    return std::move(*unit);
                }
            } catch (const Failure& failure) {
                if (!extras.give_up(failure.what())) {
                    const std::string note = note_on_own_bindings(failure.what(), manifest);
                    if (note.empty()) {
                        throw;
                    }
                    throw Failure(failure.what() + note);
                }
            }
        }
    }

    const Tools& tools;
    const Manifest manifest;
    Workspace workspace;
    const Nvcc nvcc;
    const std::vector<Architecture> architectures;
    std::vector<Preprocessing> preprocessing;
    HeadStarts head_starts;
    Extras extras;
    std::string lost_defaults;
    /// A pass that finds the source's instances while libclang reads it.
    std::future<std::vector<Ptx>> source_alone;

private:
    static Manifest with_one_source(Manifest manifest, std::size_t index) {
        if (manifest.sources.size() > 1) {
            manifest.sources = {manifest.sources[index]};
            manifest.source_index = index;
        }
        return manifest;
    }

    /// Whether a first pass of nvcc would most likely only show which instances to bind. It then needs no interface.
    [[nodiscard]] bool expects_instances() const {
        const std::vector<Export> exports = parse_exports(manifest.exports);
        const auto is_pattern = [](const Export& entry) { return entry.is_pattern() && !entry.excludes; };
        // The source alone would not tell an exported instance from the others.
        return std::ranges::none_of(exports, &Export::picks_instance) &&
               (std::ranges::all_of(exports, &Export::excludes) || std::ranges::any_of(exports, is_pattern)) &&
               seems_to_have_instances(manifest.sources.front().contents());
    }

    /// Waits for that pass, and returns whether it showed instances to bind.
    bool adopt_instances(const std::vector<Template>& templates) {
        std::vector<Ptx> passes;
        try {
            passes = source_alone.get();
        } catch (const Failure&) { // NOLINT(bugprone-empty-catch)
            // The next pass decides, since its assertions use the static kernels that -Werror refuses as unused.
        }
        bool has_any = false;
        for (std::size_t i = 0; const Ptx& ptx : passes) {
            has_any = extras.set_found(architectures[i++].name, find_instances(templates, ptx)) || has_any;
        }
        head_starts = start_compiling(nvcc, workspace, architectures);
        return has_any;
    }

    /// Gives nothing if nvcc's output showed instances to bind, which the next attempt then knows of.
    std::optional<Unit> attempt(Parser& parser) {
        const bool has_other_sources = manifest.source_index.has_value();
        const Place source = source_place(manifest);
        Interface interface;
        // Settling the names drops some templates that have no bound instance yet.
        std::vector<Template> templates;
        try {
            interface = parser.parse(extras);
            templates = interface.templates;
            if (!has_other_sources) {
                check_names_are_found(manifest, interface);
                settle_names(interface);
            }
        } catch (const LimitExceeded&) {
            throw;
        } catch (const Failure&) {
            // What libclang makes of a broken file means little, so nvcc's verdict comes first. But a source that
            // uses its own bindings cannot be compiled without them.
            if (source_alone.valid()) {
                source_alone.get();
            } else if (!manifest.host_code) {
                compile_source_alone(nvcc, workspace, architectures, source, std::exchange(head_starts, {}));
            }
            throw;
        }
        if (manifest.host_code) {
            workspace.set_header_for_nvcc(emit_own_header(interface, Reader::OwnSourceDraft));
        }
        if (source_alone.valid() && adopt_instances(templates)) {
            return std::nullopt;
        }
        std::atomic<bool> found_instances = false;
        const auto is_draft = [&](const Compiled& code) {
            if (extras.set_found(code.architecture.name, find_instances(templates, code.ptx))) {
                found_instances = true;
            }
            return found_instances.load();
        };
        std::vector<Compiled> compiled =
            compile(nvcc, workspace, interface, architectures, source, is_draft, std::exchange(head_starts, {}));
        if (found_instances) {
            return std::nullopt;
        }
        std::vector<Image> images = resolve_symbols(interface, compiled, has_other_sources);
        run_separate_probes(tools, manifest, workspace, interface, compiled);
        lost_defaults = adopt_defaults(interface, compiled);
        verify(interface, compiled, images, source);
        for (Kernel& kernel : interface.kernels) {
            kernel.place = kernel.written_at;
        }
        return Unit{source, std::move(interface), std::move(compiled), std::move(images)};
    }
};

} // namespace

BuiltModule build_module(const Manifest& manifest, const Tools& tools) {
    std::vector<std::unique_ptr<SourceBuild>> builds(manifest.sources.size());
    std::vector<Unit> units(builds.size());
    in_parallel(builds.size(), [&](std::size_t i) {
        builds[i] = std::make_unique<SourceBuild>(manifest, i, tools);
        units[i] = builds[i]->build();
        check_variables_are_defined(units[i].interface, units[i].images);
    });
    const SourceBuild& first = *builds.front();

    BuiltModule module;
    if (units.size() > 1) {
        module.interface = join_units(units, manifest.relocatable);
        check_names_are_found(manifest, module.interface);
    } else {
        module.interface = units.front().interface;
    }
    for (Unit& unit : units) {
        add_facts(unit.images, module.interface);
    }
    std::string unchecked;
    if (manifest.checked) {
        in_parallel(units.size(), [&](std::size_t i) {
            const SourceBuild& build = *builds[i];
            add_checks(units[i].images, module.interface, build.nvcc, build.workspace, build.preprocessing.front(),
                       manifest.host_code);
        });
        std::vector<std::vector<Image>*> sources(units.size());
        std::ranges::transform(units, sources.begin(), [](Unit& unit) { return &unit.images; });
        unchecked = count_accesses(sources, module.interface, manifest.relocatable, manifest.host_code);
    }
    for (std::size_t i = 0; i < units.size(); ++i) {
        for (Image& image : units[i].images) {
            image.ptx = builds[i]->nvcc.without_source_folders(std::move(image.ptx));
        }
    }
    std::vector<std::string> warnings(1);
    // Where nothing is linked, the images are kept only for what they tell of each kernel.
    if (manifest.relocatable && tools.links) {
        module.images = link_images(units, first.nvcc, first.workspace.folder(), warnings.front());
    } else {
        module.images = units.size() > 1 ? bundle_images(units) : std::move(units.front().images);
    }
    if (manifest.jit) {
        const Preprocessing& preprocessing = first.preprocessing.front();
        module.jit_source = {embed_files(manifest, tools, first.workspace, preprocessing, units.front().compiled),
                             nvrtc_arguments(manifest), preprocessing.toolkit_directories, manifest.checked};
    }

    const auto silences = [](const Setting& flag) { return flag.value == "-w" || flag.value == "--disable-warnings"; };
    for (std::size_t i = 0; i < units.size(); ++i) {
        for (const Compiled& code : units[i].compiled) {
            module.dependencies.insert(code.dependencies.begin(), code.dependencies.end());
            warnings.push_back(code.warnings);
        }
        warnings.push_back(std::ranges::any_of(manifest.nvcc_args, silences) ? "" : builds[i]->lost_defaults);
    }
    if (manifest.host_code && tools.links && tools.makes_host_object) {
        warnings.push_back(
            add_host_object(module, units.front().compiled, first.nvcc, first.workspace, source_place(manifest)));
    }
    if (!manifest.host_code && std::ranges::none_of(manifest.nvcc_args, silences)) {
        warnings.push_back(warn_of_second_copy(module, first.preprocessing.front()));
    }
    if (!unchecked.empty()) {
        warnings.push_back(
            diagnostic(units.front().place, "note",
                       fmt::format("in module '{}', {}; 'cubind inspect --checked' counts them by kernel",
                                   manifest.name.value, unchecked)));
    }
    if (manifest.relocatable && tools.links) {
        const std::vector<fs::path> libraries = first.nvcc.device_libraries(first.architectures.front().name);
        module.dependencies.insert(libraries.begin(), libraries.end());
    }
    warnings.insert(warnings.end(), module.interface.warnings.begin(), module.interface.warnings.end());
    for (std::set<std::string_view> printed; const std::string& text : warnings) {
        fmt::print(stderr, "{}", printed.insert(text).second ? text : "");
    }
    return module;
}

std::string emit_code(const BuiltModule& module, const std::string& code_variable) {
    if (module.host_object) {
        return emit_images(module.interface, module.images, code_variable, true);
    }
    return (module.jit_source ? emit_jit_source(module.interface, *module.jit_source, code_variable)
                              : emit_images(module.interface, module.images, code_variable)) +
           emit_second_copy_guard(module);
}

} // namespace cubind::generator
