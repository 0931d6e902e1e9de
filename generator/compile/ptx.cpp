#include "compile/ptx.hpp"

#include "common/ptx/program.hpp"
#include "emit/probes.hpp"
#include "emit/wrapper.hpp"

namespace cubind::generator {
namespace {

PtxEntry entry_of(const ptx::DefinedFunction& kernel) {
    const KernelHeader header = kernel.kernel_header();
    const auto widened = [](const std::optional<KernelHeader::Extent>& extent) {
        const auto [x, y, z] = extent.value_or(KernelHeader::Extent{});
        return std::array<std::size_t, 3>{x, y, z};
    };
    const auto [x, y, z] = widened(header.required_block ? header.required_block : header.largest_block);
    return {header.parameter_sizes,
            {x * y * z, header.min_blocks, widened(header.required_cluster), widened(header.required_block)}};
}

/// A piece of the text that is to be replaced, or at whose start an entry's line is to be counted.
struct Edit {
    std::size_t size = 0;
    std::string replacement{};
    PtxEntry* entry = nullptr;
};

} // namespace

Ptx read_ptx(std::string_view text) {
    const ptx::Program program(text);
    Ptx result;
    result.external_symbols = {program.external_symbols.begin(), program.external_symbols.end()};
    std::map<std::size_t, Edit> edits;
    const auto cut = [&](std::size_t start, std::size_t end) -> Edit& {
        // The line break goes only with a whole line, or two lines would become one.
        const bool is_whole_line = (start == 0 || text[start - 1] == '\n') && text.substr(end).starts_with('\n');
        return edits[start] = {end - start + (is_whole_line ? 1 : 0)};
    };

    for (const auto& [name, variable] : program.variables) {
        const ptx::Words words = ptx::words_of(variable.initializer);
        if ((name.starts_with(kernel_marker) || name.starts_with(global_marker)) && !words.empty()) {
            result.markers.emplace(name, words[words.size() > 1 && words[0] == "generic" ? 1 : 0]);
            const std::size_t start = program.offset_of(variable.declaration);
            Edit& edit = cut(start, start + variable.declaration.size());
            if (contains(program.target, "debug")) {
                // Debug information refers to it. It is left private and empty, since other sources have the same
                // markers, and one may name a missing kernel.
                const std::string_view declared = trim(variable.declaration.substr(0, variable.declaration.find('=')));
                edit.replacement = replace_all(std::string(declared), ".visible ", "") + ";\n";
            }
        }
    }
    for (const ptx::DefinedFunction& function : program.functions) {
        const std::string symbol(function.symbol);
        const std::size_t start = program.offset_of(function.header);
        if (function.is_kernel && symbol.starts_with(probe_marker)) {
            // From the text itself, since a probe's label is a comment.
            const std::size_t body = program.offset_of(function.body);
            ProbeReader probe(result.probes, symbol);
            for (const std::string_view line : split(text.substr(body, function.body.size()), "\n")) {
                probe.read(trim(line));
            }
            cut(start, body + function.body.size());
        } else if (function.is_kernel) {
            edits[program.offset_of(function.symbol)].entry = &(result.entries[symbol] = entry_of(function));
        }
    }
    const std::string comment = concat("\t// .globl\t", probe_marker);
    for (std::size_t at = text.find(comment); at != std::string_view::npos; at = text.find(comment, at + 1)) {
        cut(at, std::min(text.find('\n', at), text.size()));
    }

    std::size_t done = 0;
    std::size_t line = 1;
    for (const auto& [start, edit] : edits) {
        const std::string kept = concat(text.substr(done, start - std::min(start, done)), edit.replacement);
        line += static_cast<std::size_t>(std::ranges::count(kept, '\n'));
        result.text += kept;
        done = std::max(done, start + edit.size);
        if (edit.entry != nullptr) {
            edit.entry->line = line;
        }
    }
    result.text += text.substr(done);
    return result;
}

} // namespace cubind::generator
