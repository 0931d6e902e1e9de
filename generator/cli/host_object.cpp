#include "cli/host_object.hpp"

#include "emit/emit.hpp"
#include "emit/host_code.hpp"
#include "instrument/image.hpp"
#include "instrument/parameter_names.hpp"
#include "instrument/registration.hpp"
#include "parse/parse.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <elf.h>
#include <fmt/core.h>

namespace cubind::generator {
namespace {

/// What the runtime knows of the kernels that have no bindings, such as those over lambdas.
std::string notes_on_other_kernels(const BuiltModule& module, const std::vector<Compiled>& compiled, const Nvcc& nvcc,
                                   const fs::path& fatbin) {
    std::vector<ImageNotes> images(compiled.size());
    in_parallel(images.size(), [&](std::size_t i) {
        const std::string& architecture = compiled[i].architecture.name;
        images[i].signature = signature_symbol(module.interface.module, architecture);
        images[i].recurses = checking::has_recursion(module.images[i].checked_functions);
        images[i].tier = std::stoi(architecture);
        const ptx::Program program(compiled[i].ptx.text);
        for (const ptx::DefinedFunction& function : program.functions) {
            if (function.is_kernel && !function.symbol.starts_with(host_code_prefix) &&
                !contains(module.images[i].symbols, function.symbol)) {
                images[i].kernels.push_back(notes_on(program, function));
            }
        }
    });
    if (!images.back().kernels.empty()) {
        const Preprocessing preprocessing = nvcc.preprocessing(compiled.back().architecture.name);
        try {
            add_parameter_names(images, fatbin, preprocessing.toolkit_directories);
        } catch (const Failure&) { // NOLINT(bugprone-empty-catch): reports then give those parameters' numbers
        }
    }
    return write_notes(std::move(images));
}

} // namespace

std::string add_host_object(BuiltModule& module, const std::vector<Compiled>& compiled, const Nvcc& nvcc,
                            const Workspace& workspace, const Place& source) {
    const auto messages_of = [&](const Outcome& outcome) {
        std::string messages = tidy_nvcc_log(outcome.output, workspace.folder());
        if (!outcome.succeeded) {
            const bool explains = messages.find(": error: ") != std::string::npos;
            throw Failure(explains ? messages + diagnostic(source, "note", "its host code does not compile")
                                   : outcome.output + diagnostic(source, "error", "its host code does not compile"));
        }
        return messages;
    };
    // As in nvcc, the newest architecture says which kernels and variables the host registers.
    const std::string& architecture = module.images.back().architecture.name;
    const fs::path folder = workspace.folder() / "host";
    workspace.set_header_for_nvcc(emit_own_header(module.interface, Reader::OwnSource));
    write_file(folder / "unit.cu", workspace.unit_start("") + emit_own_types(module.interface));
    // Its warnings were shown for the device code.
    messages_of(nvcc.to_host_source(folder, architecture));
    std::ranges::copy(files_read(folder / "unit.cpp4.d", workspace),
                      std::inserter(module.dependencies, module.dependencies.end()));

    for (const char* name : {"unit.cudafe1.cpp", "unit.cudafe1.stub.c"}) {
        write_file(folder / name, without_scratch_path(read_file(folder / name), workspace));
    }
    messages_of(nvcc.to_fatbin(folder, module.images));
    const fs::path fatbin = folder / "unit.fatbin.c";
    const std::string notes = notes_on_other_kernels(module, compiled, nvcc, fatbin);
    write_file(fatbin, read_file(fatbin) + registration_text(notes, loader_symbol(module.interface.module)));
    std::string warnings = messages_of(nvcc.to_host_object(folder, architecture));
    module.host_object = read_file(folder / "unit.o");
    return warnings;
}

bool is_host_object(std::string_view stored) {
    return stored.starts_with(ELFMAG) && stored.find(host_code_prefix) != std::string_view::npos;
}

std::string note_on_own_bindings(std::string_view messages, const Manifest& manifest) {
    const auto says = [&](const std::string& text) { return messages.find(text) != std::string_view::npos; };
    const std::string header = manifest.name.value + ".hpp";
    if (!manifest.host_code && (says(" " + header + ": No such file") || says("'" + header + "' file not found"))) {
        return diagnostic(source_place(manifest), "note", "a source can include its own bindings only with HOST_CODE");
    }
    const std::string scope(split(manifest.cpp_namespace.value, "::").front());
    if (manifest.host_code && says(fmt::format(R"("{}" has already been declared)", scope))) {
        return diagnostic(source_place(manifest), "note",
                          fmt::format("the bindings are in the namespace '{}', and the source has that name too; "
                                      "choose another with NAMESPACE",
                                      scope));
    }
    return {};
}

} // namespace cubind::generator
