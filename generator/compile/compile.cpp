#include "compile/compile.hpp"

#include "common/ptx/overlap.hpp"
#include "compile/depfile.hpp"
#include "compile/line_info.hpp"
#include "emit/probe_kernels.hpp"
#include "emit/wrapper.hpp"
#include "support/parallel.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <thread>
#include <utility>

namespace cubind::generator {
namespace {

/// The files of one architecture's compilation. Each has a folder, so that their names do not depend on it.
struct Job {
    Job(const Workspace& workspace, const std::string& architecture) : folder(workspace.folder() / architecture) {}

    fs::path folder;
    fs::path unit = folder / "unit.cu";
    /// The unit includes the source, and then these two. Without a head start the gate is an empty file.
    fs::path gate = folder / "cubind_gate";
    fs::path after_source = folder / "cubind_after_source";
    fs::path ptx = folder / "unit.ptx";
    fs::path cubin = folder / "unit.cubin";
    fs::path depfile = folder / "unit.d";
};

void write_unit(const Job& job, const Workspace& workspace, const std::string& architecture) {
    write_file(job.unit, fmt::format("{}#include \"{}\"\n#include \"{}\"\n", workspace.unit_start(architecture),
                                     job.gate.filename().string(), job.after_source.filename().string()));
}

Outcome run_job(const Nvcc& nvcc, const Workspace& workspace, const std::string& architecture,
                HeadStarts& head_starts) {
    const Job job(workspace, architecture);
    if (const auto entry = head_starts.find(architecture); entry != head_starts.end() && entry->second != nullptr) {
        if (std::optional<Outcome> outcome = std::exchange(entry->second, nullptr)->finish()) {
            return std::move(*outcome);
        }
    }
    write_unit(job, workspace, architecture);
    write_file(job.gate, "");
    return nvcc.to_ptx(job.unit, architecture, job.ptx, job.depfile);
}

/// Returns nvcc's warnings.
std::string make_ptx(const Nvcc& nvcc, const Workspace& workspace, const std::string& architecture,
                     const std::string& after_source, const Place& fallback, HeadStarts& head_starts) {
    const Job job(workspace, architecture);
    write_file(job.after_source, after_source);
    const Outcome outcome = run_job(nvcc, workspace, architecture, head_starts);
    std::string messages = tidy_nvcc_log(outcome.output, workspace.folder());
    if (!outcome.succeeded) {
        if (fs::exists(job.depfile)) {
            std::ranges::for_each(files_read(job.depfile, workspace), refuse_wide_text);
        }
        const bool explains = messages.find(": error: ") != std::string::npos;
        throw Failure(messages + diagnostic(fallback, explains ? "note" : "error",
                                            "nvcc failed for architecture " + architecture));
    }
    return messages;
}

Place place_of_ptx_line(const Interface& interface, const Ptx& ptx, std::size_t line, const Place& fallback) {
    std::pair<std::size_t, std::string> enclosing;
    for (const auto& [symbol, entry] : ptx.entries) {
        if (entry.line <= line && entry.line > enclosing.first) {
            enclosing = {entry.line, symbol};
        }
    }
    for (std::size_t i = 0; i < interface.kernels.size() && !enclosing.second.empty(); ++i) {
        if (symbol_of(interface, i, ptx) == enclosing.second) {
            return interface.kernels[i].written_at;
        }
    }
    return fallback;
}

Compiled compile_one(const Nvcc& nvcc, const Workspace& workspace, const Interface& interface,
                     const Architecture& architecture, const Place& fallback, const IsDraft& is_draft,
                     HeadStarts& head_starts) {
    const std::string& name = architecture.name;
    const Job job(workspace, name);
    Compiled compiled;
    compiled.architecture = architecture;
    try {
        compiled.warnings = make_ptx(nvcc, workspace, name,
                                     assertions(interface, name) + markers(interface, name) + probes(interface, name),
                                     fallback, head_starts);
    } catch (const LimitExceeded&) {
        throw;
    } catch (const Failure& failure) {
        // If the source is at fault, its own messages are clearer without those that follow from them.
        make_ptx(nvcc, workspace, name, "", fallback, head_starts);
        throw Failure(failure.what() + diagnostic(fallback, "note",
                                                  "the source compiles, but not with this binding: check the export's "
                                                  "arguments, make the declaration the same for every compiler, or "
                                                  "leave it out with the export '!name'"));
    }
    compiled.ptx = read_ptx(without_scratch_path(read_file(job.ptx), workspace));
    compiled.dependencies = files_read(job.depfile, workspace);

    if (is_draft && is_draft(compiled)) {
        return compiled;
    }
    compiled.ptx.text = ptx::with_overlap(compiled.ptx.text);
    write_file(job.ptx, compiled.ptx.text);
    const Outcome outcome = nvcc.to_cubin(job.ptx, name, job.cubin);
    PtxasLog log = read_ptxas_log(outcome.output, name, [&](std::size_t line) {
        return place_of_ptx_line(interface, compiled.ptx, line, fallback);
    });
    if (!outcome.succeeded) {
        const bool explains = log.messages.find(": error: ") != std::string::npos;
        throw Failure(log.messages +
                      (explains ? "" : diagnostic(fallback, "error", "ptxas failed for architecture " + name)));
    }
    compiled.warnings += log.messages;
    compiled.resources = std::move(log.resources);
    compiled.cubin = read_file(job.cubin);
    return compiled;
}

} // namespace

std::vector<fs::path> files_read(const fs::path& depfile, const Workspace& workspace) {
    std::vector<fs::path> files;
    for (const fs::path& spelled : read_depfile(read_file(depfile))) {
        const fs::path path = fs::absolute(spelled);
        if (!relative_inside(path, workspace.folder())) {
            // Build tools drop a ".." without looking, which is wrong after a symbolic link.
            files.push_back(contains(path, "..") ? fs::weakly_canonical(path) : path);
        }
    }
    return files;
}

std::string without_scratch_path(std::string text, const Workspace& workspace) {
    constexpr std::size_t digits = 8;
    const std::string fixed = fmt::format("{:0{}}", workspace.source_index(), digits);
    for (const std::string_view after_hash : {"_7_unit_cu", "_8_unit_cup"}) {
        if (const std::size_t end = text.find(after_hash); end != std::string::npos && end > digits) {
            const std::string hashed = text.substr(end - digits, digits + after_hash.size());
            text = replace_all(std::move(text), hashed, concat(fixed, after_hash));
        }
        text = with_inlined_names_overwritten(std::move(text), fixed, after_hash);
    }
    return replace_all(std::move(text), workspace.folder().string(), "cubind");
}

HeadStarts start_compiling(const Nvcc& nvcc, const Workspace& workspace,
                           const std::vector<Architecture>& architectures) {
    HeadStarts started;
    for (const Architecture& architecture : architectures) {
        if (started.size() < std::thread::hardware_concurrency()) {
            const Job job(workspace, architecture.name);
            write_unit(job, workspace, architecture.name);
            started[architecture.name] = std::make_unique<HeadStart>(job.gate, [&nvcc, job, name = architecture.name] {
                return nvcc.to_ptx(job.unit, name, job.ptx, job.depfile);
            });
        }
    }
    return started;
}

std::vector<Compiled> compile(const Nvcc& nvcc, const Workspace& workspace, const Interface& interface,
                              const std::vector<Architecture>& architectures, const Place& fallback,
                              const IsDraft& is_draft, HeadStarts head_starts) {
    std::vector<Compiled> results(architectures.size());
    in_parallel(results.size(), [&](std::size_t i) {
        results[i] = compile_one(nvcc, workspace, interface, architectures[i], fallback, is_draft, head_starts);
    });
    return results;
}

std::vector<Ptx> compile_source_alone(const Nvcc& nvcc, const Workspace& workspace,
                                      const std::vector<Architecture>& architectures, const Place& fallback,
                                      HeadStarts head_starts) {
    std::vector<Ptx> results(architectures.size());
    in_parallel(results.size(), [&](std::size_t i) {
        make_ptx(nvcc, workspace, architectures[i].name, "", fallback, head_starts);
        results[i] = read_ptx(read_file(Job(workspace, architectures[i].name).ptx));
    });
    return results;
}

std::string symbol_of(const Interface& interface, std::size_t kernel, const Ptx& ptx) {
    const auto marker = ptx.markers.find(fmt::format("{}{}", kernel_marker, kernel));
    const std::string& symbol = marker != ptx.markers.end() ? marker->second : interface.kernels[kernel].plain_symbol;
    return ptx.entries.contains(symbol) ? symbol : "";
}

} // namespace cubind::generator
