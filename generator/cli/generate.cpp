#include "cli/generate.hpp"

#include "cli/drift.hpp"
#include "cli/host_object.hpp"
#include "cli/outputs.hpp"
#include "cli/pipeline.hpp"
#include "compile/depfile.hpp"
#include "emit/emit.hpp"
#include "emit/host_flags.hpp"
#include "emit/python_package.hpp"
#include "jit/trial.hpp"
#include "parse/parse.hpp"
#include "support/text.hpp"
#include "verify/verify.hpp"

namespace cubind::generator {
namespace {

std::set<fs::path> prerequisites(const Manifest& manifest, const BuiltModule& module, const GenerateOptions& options) {
    std::set<fs::path> read(options.declaring_files.begin(), options.declaring_files.end());
    read.insert(module.dependencies.begin(), module.dependencies.end());
    if (manifest.host_code) {
        // The source may have found the last run's header, which only passes it on to the new one.
        std::erase_if(read, [&](const fs::path& file) {
            return file.filename() == manifest.name.value + ".hpp" && is_generated_code(read_file(file));
        });
    }
    // A header is embedded or shared even if no architecture's branch includes it.
    for (const auto* headers : {&manifest.headers, &manifest.host_headers}) {
        for (const Input& header : *headers) {
            if (!header.text) {
                read.insert(fs::weakly_canonical(header.path));
            }
        }
    }
    return read;
}

void add_files_for_build_tools(std::vector<OutputFile>& files, const Manifest& manifest, const BuiltModule& module,
                               const GenerateOptions& options, std::set<fs::path> read) {
    if (!options.host_flags.empty()) {
        std::ranges::move(host_flags(options.host_flags, manifest, module.interface.host_definitions),
                          std::back_inserter(files));
    }
    if (!options.depfile.empty()) {
        read.insert(options.watched.begin(), options.watched.end());
        const fs::path target = options.depfile_target.empty() ? files.front().path : options.depfile_target;
        const auto reader = options.depfile_is_for_cmake ? DepfileReader::CMake : DepfileReader::MakeOrNinja;
        files.push_back({options.depfile, write_depfile(target, read, reader), is_written_depfile});
    }
}

} // namespace

void generate(const Manifest& manifest, Tools tools, const GenerateOptions& options) {
    const auto path = [&](const char* ending) { return options.out / (manifest.name.value + ending); };
    // With one source, any edit would leave nothing to recall.
    std::optional<StepStore> steps;
    if (manifest.sources.size() > 1) {
        tools.steps.store = &steps.emplace(path(".steps"));
    }
    tools.links = !options.bindings_only && !options.check;
    const BuiltModule module = build_module(manifest, tools);
    if (!manifest.defers_instances || module.interface.templates.empty()) {
        check_has_kernels(module.interface, source_place(manifest));
    }
    Bindings bindings = emit_bindings(module.interface, module.images);

    std::vector<OutputFile> files;
    if (tools.links) {
        files.push_back({path(".images.cpp"), emit_code(module, bindings.code_variable), is_generated_code});
        if (module.host_object) {
            files.push_back({path(".host.o"), *module.host_object, is_host_object});
        }
        if (steps) {
            files.push_back({path(".steps"), steps->contents(), StepStore::is_store});
        }
        if (module.jit_source) {
            std::fputs(try_with_nvrtc(module.interface, *module.jit_source, tools, source_place(manifest)).c_str(),
                       stderr);
        }
        if (manifest.python) {
            const fs::path folder = options.out / identifier_from(manifest.name.value);
            std::ranges::move(emit_python_package(module.interface, module.images, folder), std::back_inserter(files));
        }
    }
    files.push_back({path(".hpp"), std::move(bindings.header), is_generated_code});
    files.push_back({path(".cpp"), std::move(bindings.source), is_generated_code});
    files.push_back({path(".json"), std::move(bindings.json), is_generated_description});

    const std::set<fs::path> read = prerequisites(manifest, module, options);
    if (!options.check) {
        add_files_for_build_tools(files, manifest, module, options, read);
    }
    check_nothing_is_lost(files, read);
    if (options.check) {
        check_for_drift(files, options.cure);
    } else {
        replace_changed(files);
    }
}

} // namespace cubind::generator
