#include "emit/emit.hpp"
#include "emit/facts.hpp"
#include "emit/host_code.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

namespace cubind::generator {
namespace {

constexpr std::string_view images_layout = R"({banner}
#include <cubind/bindings/code.hpp>
{glue}
#pragma GCC diagnostic ignored "-Woverlength-strings"

namespace {{

{data}{facts}
const cubind::bindings::Image cubind_images[] = {{
{rows}}};

}} // namespace

namespace {scope} {{
extern const cubind::bindings::Code {code};
const cubind::bindings::Code {code}{{::cubind_images, {count}{ending}}};
}} // namespace {scope}
)";

/// A string literal, which compiles many times faster than a list of numbers.
std::string byte_array(const std::string& name, std::string_view bytes) {
    constexpr std::size_t bytes_per_line = 4096;
    std::string text = fmt::format("alignas(16) const char {}[] =", name);
    for (std::size_t at = 0; at < bytes.size(); at += bytes_per_line) {
        text += "\n    " + string_literal(bytes.substr(at, bytes_per_line));
    }
    return text + ";\n\n";
}

} // namespace

std::string emit_images(const Interface& interface, const std::vector<Image>& images, const std::string& code_variable,
                        bool has_host_code) {
    std::string data;
    std::string rows;
    FactTables facts;
    std::size_t count = 0;
    for (const Image& image : images) {
        const std::string& architecture = image.architecture.name;
        const std::string table = facts.add(image.facts);
        const auto add = [&](std::string_view kind, const std::string& name, const std::string& code) {
            data += byte_array(name, code);
            rows +=
                fmt::format("    {{cubind::bindings::ImageKind::{}, \"{}\", {}, {},\n     \"{}\", symbols_{}, {}}},\n",
                            kind, architecture, name, code.size(), sha256(code), architecture, table);
            ++count;
        };
        data += byte_array("symbols_" + architecture, join(image.symbols, "\n") + "\n" + image.check_plan);
        if (image.architecture.cubin) {
            add("Cubin", "cubin_" + architecture, image.cubin);
        }
        if (image.architecture.ptx) {
            add("Ptx", "ptx_" + architecture, image.ptx);
        }
    }
    return fmt::format(fmt::runtime(images_layout), fmt::arg("banner", banner()), fmt::arg("data", data),
                       fmt::arg("facts", facts.text()), fmt::arg("rows", rows),
                       fmt::arg("scope", interface.cpp_namespace), fmt::arg("code", code_variable),
                       fmt::arg("count", count),
                       fmt::arg("glue", has_host_code ? "\n" + emit_host_code_glue(interface) : ""),
                       fmt::arg("ending", has_host_code ? ", nullptr, nullptr, &::cubind_host_code" : ""));
}

} // namespace cubind::generator
