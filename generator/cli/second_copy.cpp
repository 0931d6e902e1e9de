#include "cli/second_copy.hpp"

#include "common/ptx/program.hpp"
#include "common/symbols.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <span>

namespace cubind::generator {
namespace {

// nvcc's object defines a host function under each kernel's symbol, and a weak symbol that nothing defines is zero.
constexpr std::string_view guard_layout = R"(
// Each number overflows, and so fails the link, if nvcc's own object of the source is linked too. The linker's message
// shows the section's name.
asm(".pushsection \"cubind: the source of module {module} is also compiled into this program, which gives it two copies "
    "of the variable {variable}. Compile the source only as a module with HOST_CODE, or keep both copies with the "
    "export !{variable}\", \"\", %progbits\n"
{numbers}    ".popsection");
)";

const Global* first_writable(const Interface& interface) {
    const auto found = std::ranges::find_if(interface.globals, [](const Global& each) { return !each.type.is_const; });
    return found != interface.globals.end() ? &*found : nullptr;
}

bool is_users_file(const fs::path& file, const Preprocessing& preprocessing) {
    const fs::path real = fs::weakly_canonical(file);
    const auto holds = [&](const fs::path& folder) { return relative_inside(real, folder).has_value(); };
    return std::ranges::none_of(preprocessing.toolkit_directories, holds) &&
           std::ranges::none_of(preprocessing.system_directories, holds);
}

/// Whether nvcc's object is sure to trip the guard: the source has a kernel that is not static, a template or extern
/// "C".
bool link_can_tell(const BuiltModule& module) {
    const Image& image = module.images.back();
    const ptx::Program program(image.ptx);
    return std::ranges::any_of(
        std::span(image.symbols).first(module.interface.kernels.size()), [&](const std::string& symbol) {
            const ptx::DefinedFunction* kernel = program.find_function(symbol);
            return symbol.starts_with("_Z") && !demangle(symbol).is_template_instance &&
                   (kernel == nullptr || kernel->header.find(".visible") != std::string_view::npos);
        });
}

struct Mention {
    std::string_view text;
    Place place;
};

/// The first of these texts that the user's files have outside a line's comment.
std::optional<Mention> find_mention(const BuiltModule& module, const Preprocessing& preprocessing,
                                    const std::vector<std::string_view>& texts) {
    for (const fs::path& file : module.dependencies) {
        const std::string contents = is_users_file(file, preprocessing) ? read_file(file) : "";
        for (unsigned number = 1; const std::string_view line : split(contents, "\n")) {
            for (const std::string_view text : texts) {
                if (const std::size_t at = line.find(text); at < line.find("//")) {
                    return Mention{text, {file.string(), number, static_cast<unsigned>(at) + 1}};
                }
            }
            ++number;
        }
    }
    return std::nullopt;
}

} // namespace

std::string emit_second_copy_guard(const BuiltModule& module) {
    const Global* variable = first_writable(module.interface);
    std::set<std::string> symbols;
    for (const Image& image : variable != nullptr ? std::span(module.images) : std::span<const Image>()) {
        symbols.insert(image.symbols.begin(), image.symbols.begin() + std::ssize(module.interface.kernels));
    }
    std::string numbers;
    for (const std::string& symbol : symbols) {
        // The plain name of an extern "C" kernel could be that of any library's function.
        if (symbol.starts_with("_Z") && is_identifier(symbol)) {
            numbers += fmt::format("    \".weak {0}; .4byte {0} + 0xffffffff\\n\"\n", symbol);
        }
    }
    return numbers.empty() ? ""
                           : fmt::format(fmt::runtime(guard_layout), fmt::arg("module", module.interface.module),
                                         fmt::arg("variable", variable->source_name), fmt::arg("numbers", numbers));
}

std::string warn_of_second_copy(const BuiltModule& module, const Preprocessing& preprocessing) {
    const Global* variable = first_writable(module.interface);
    if (variable == nullptr) {
        return {};
    }
    std::optional<Mention> mention =
        find_mention(module, preprocessing, {"cudaMemcpyToSymbol", "cudaMemcpyFromSymbol", "cudaGetSymbolAddress"});
    if (!mention && !link_can_tell(module)) {
        mention = find_mention(module, preprocessing, {"<<<", "cudaLaunchKernel", "cudaLaunchCooperativeKernel"});
    }
    if (!mention) {
        return {};
    }
    return diagnostic(mention->place, "warning",
                      fmt::format("{} never reaches the variables of module '{}', which has its own copy of each",
                                  mention->text == "<<<" ? "a launch with <<<>>>" : mention->text,
                                  module.interface.module)) +
           diagnostic(mention->place, "note",
                      fmt::format("if the program runs this code, add HOST_CODE to the module and stop compiling the "
                                  "file yourself; or use k.globals().{}() and launch every kernel through the module",
                                  variable->name));
}

} // namespace cubind::generator
