#include "check/images.hpp"

#include "common/check/rewrite.hpp"
#include "compile/function_registers.hpp"
#include "compile/logs.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

namespace cubind::generator {
namespace {

/// Returns the resources of the image's kernels and their instrumented copies.
std::map<std::string, Resources> assemble(Image& image, const Nvcc& nvcc, const Workspace& workspace) {
    const std::string& architecture = image.architecture.name;
    const fs::path ptx = workspace.folder() / architecture / "checked.ptx";
    const fs::path cubin = fs::path(ptx).replace_extension("cubin");
    write_file(ptx, image.ptx);
    const Outcome outcome = nvcc.to_cubin(ptx, architecture, cubin);
    PtxasLog log = read_ptxas_log(outcome.output, architecture, [](std::size_t) { return Place{}; });
    if (!outcome.succeeded) {
        throw Failure(log.messages + diagnostic({}, "note", "the module compiles, but not with checks: drop CHECKED"));
    }
    image.cubin = nvcc.is_relocatable() ? without_register_limits(read_file(cubin), image.ptx) : read_file(cubin);
    return std::move(log.resources);
}

void check_image(Image& image, const Interface& interface, const Nvcc& nvcc, const Workspace& workspace,
                 const checking::IsLibrary& is_library, bool has_host_code) {
    const std::span<const std::string> kernels = std::span(image.symbols).first(interface.kernels.size());
    checking::Options options{.is_library = is_library, .is_relocatable = nvcc.is_relocatable()};
    options.registers = [&](std::string_view symbol) -> std::optional<std::size_t> {
        // Host code launches kernels that have no bindings too.
        if (!contains(kernels, symbol) && !has_host_code) {
            return std::nullopt;
        }
        return image.resources[std::string(symbol)].registers;
    };
    for (std::size_t index = kernels.size(); const Global& global : interface.globals) {
        options.variables[image.symbols[index++]] = {global.source_name, global.element_size};
    }
    checking::Rewritten rewritten = checking::add_instrumented_kernels(image.ptx, options);
    image.ptx = std::move(rewritten.ptx);
    image.check_plan = std::move(rewritten.plan);
    image.checked_functions = std::move(rewritten.functions);
    const std::map<std::string, Resources> resources = assemble(image, nvcc, workspace);
    for (const std::string& symbol : kernels) {
        if (const auto copy = resources.find(concat(checking::instrumented_prefix, symbol)); copy != resources.end()) {
            image.resources[symbol] = copy->second;
        }
    }
}

} // namespace

void add_checks(std::vector<Image>& images, const Interface& interface, const Nvcc& nvcc, const Workspace& workspace,
                const Preprocessing& preprocessing, bool has_host_code) {
    const auto is_library = [&](const std::string& path) {
        std::error_code ignored;
        const fs::path file = fs::weakly_canonical(path, ignored);
        const auto holds = [&](const fs::path& folder) { return relative_inside(file, folder).has_value(); };
        return std::ranges::any_of(preprocessing.toolkit_directories, holds) ||
               std::ranges::any_of(preprocessing.system_directories, holds);
    };
    in_parallel(images.size(),
                [&](std::size_t i) { check_image(images[i], interface, nvcc, workspace, is_library, has_host_code); });
}

std::string count_accesses(std::span<std::vector<Image>* const> sources, const Interface& interface, bool is_linked,
                           bool has_host_code) {
    checking::Counts worst;
    for (std::size_t architecture = 0; architecture < sources.front()->size(); ++architecture) {
        std::vector<const checking::CallGraph*> linked;
        for (const std::vector<Image>* source : sources.first(is_linked ? sources.size() : 0)) {
            linked.push_back(&(*source)[architecture].checked_functions);
        }
        std::set<const checking::FunctionCounts*> counted;
        checking::Counts total;
        for (std::vector<Image>* source : sources) {
            Image& image = (*source)[architecture];
            for (const std::string& symbol : std::span(image.symbols).first(interface.kernels.size())) {
                if (!symbol.empty()) {
                    image.resources[symbol].accesses = checking::count_from({symbol}, image.checked_functions, linked);
                    total += checking::count_from({symbol}, image.checked_functions, linked, &counted);
                }
            }
            // Host code launches kernels that have no bindings too.
            for (const auto& [symbol, function] : image.checked_functions) {
                if (has_host_code) {
                    total += checking::count_from({symbol}, image.checked_functions, linked, &counted);
                }
            }
        }
        worst = total.untraced > worst.untraced ? total : worst;
    }
    return checking::untraced_text(worst);
}

} // namespace cubind::generator
