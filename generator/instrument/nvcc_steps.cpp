#include "instrument/nvcc_steps.hpp"

#include "compile/function_registers.hpp"
#include "compile/logs.hpp"
#include "compile/nvcc.hpp"
#include "compile/process.hpp"
#include "instrument/image.hpp"
#include "instrument/parameter_names.hpp"
#include "instrument/registration.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace cubind::generator {
namespace {

constexpr std::string_view steps_folder = "cubind-steps";
/// The last is cubind's own. It runs apart, since libclang may crash on C++ that was made for another compiler.
constexpr std::array<std::string_view, 3> step_names{"ptxas", "fatbinary", "name-parameters"};

/// What follows `lead` in the first word that starts with it.
std::string value_after(const std::vector<std::string>& words, std::string_view lead) {
    const auto word = std::ranges::find_if(words, [&](const std::string& each) { return each.starts_with(lead); });
    return word != words.end() ? word->substr(lead.size()) : "";
}

/// The options of ptxas that fatbinary stores with the code.
std::vector<std::string> embedded_options(const std::vector<std::string>& fatbinary) {
    return shell_words(value_after(fatbinary, "--cmdline=")).value_or(std::vector<std::string>());
}

/// nvcc passes its profile to its steps as their environment.
std::vector<fs::path> toolkit_includes() {
    return toolkit_folders([](const char* name) {
        const char* value = std::getenv(name);
        return value != nullptr ? value : "";
    });
}

checking::Options options_for(const std::vector<std::string>& assembler, std::map<std::string, Resources> plain) {
    checking::Options options;
    options.is_relocatable = contains(assembler, "--compile-only");
    options.registers = [plain = std::move(plain)](std::string_view kernel) {
        const auto found = plain.find(std::string(kernel));
        return std::optional(found != plain.end() ? found->second.registers : 0);
    };
    std::vector<fs::path> libraries = toolkit_includes();
    libraries.insert(libraries.end(), {"/usr/include", "/usr/lib"});
    options.is_library = [libraries](const std::string& path) {
        std::error_code ignored;
        const fs::path file = fs::weakly_canonical(path, ignored);
        return std::ranges::any_of(libraries,
                                   [&](const fs::path& in) { return relative_inside(file, in).has_value(); });
    };
    return options;
}

bool needs_function_limit(const std::vector<std::string>& assembler) {
    return contains(assembler, "--compile-only") && std::ranges::none_of(assembler, [](const std::string& word) {
               return word.find("-maxrregcount") != std::string::npos;
           });
}

/// The steps are separate processes, so they leave files for each other.
class NvccStep {
public:
    explicit NvccStep(fs::path folder) : folder_(std::move(folder)) {}

    [[nodiscard]] int as_ptxas(const std::vector<std::string>& command) const {
        const auto output = std::ranges::find(command, "-o");
        if (output - command.begin() < 2 || command.end() - output < 2 || !output[-1].ends_with(".ptx")) {
            return run_attached(command);
        }
        std::vector<std::string> assembler(command.begin(), output - 1);
        assembler.insert(assembler.end(), output + 2, command.end());
        const Outcome plain = assemble(assembler, output[-1], output[1]);
        const bool is_verbose = contains(command, "-v") || contains(command, "--verbose");
        for (const std::string_view line : split(plain.output, "\n")) {
            if (is_verbose || !(line.starts_with("ptxas info") || line.ends_with(" bytes spill loads"))) {
                fmt::print(stderr, "{}\n", line);
            }
        }
        if (plain.succeeded) {
            instrument(assembler, output[-1], output[1], plain.output);
        }
        return plain.succeeded ? 0 : 1;
    }

    [[nodiscard]] int as_fatbinary(std::vector<std::string> command) const {
        const fs::path embedded = value_after(command, "--embedded-fatbin=");
        if (embedded.empty() || contains(command, "-link")) {
            return run_attached(command);
        }
        std::vector<fs::path> results;
        for (std::string& word : command) {
            if (const std::size_t at = word.find(",file="); word.starts_with("--image") && at != std::string::npos) {
                const fs::path file = word.substr(at + 6);
                results.push_back(file.extension() == ".ptx" ? result_for_ptx(file, command) : result_for(file));
                if (const fs::path rewritten = fs::path(results.back()) += ".ptx";
                    file.extension() == ".ptx" && fs::exists(rewritten)) {
                    word = word.substr(0, at + 6) + rewritten.string();
                }
            }
        }
        // The driver assembles embedded PTX with these options.
        if (needs_function_limit(embedded_options(command))) {
            *std::ranges::find(command, "--cmdline=" + value_after(command, "--cmdline=")) +=
                concat(" ", function_registers);
        }
        const int status = run_attached(command);
        if (status == 0) {
            add_notes(embedded, results, value_after(command, "--ident="));
        }
        return status;
    }

private:
    /// The stem of the files about this PTX or cubin: `.notes` and `.untraced`, or else `.refusal`, and for PTX `.ptx`.
    [[nodiscard]] fs::path result_for(const fs::path& code) const { return folder_ / sha256(read_file(code)); }

    static Outcome assemble(std::vector<std::string> assembler, const fs::path& ptx, const fs::path& cubin) {
        assembler.insert(assembler.end(), {"--verbose", ptx, "-o", cubin});
        return run(assembler);
    }

    /// Replaces the cubin with one that has the instrumented copies too.
    void instrument(std::vector<std::string> assembler, const fs::path& ptx, const fs::path& cubin,
                    const std::string& log) const {
        const auto nowhere = [](std::size_t) { return Place{}; };
        const InstrumentedImage image =
            instrument_image(read_file(ptx), options_for(assembler, read_ptxas_log(log, "", nowhere).resources));
        std::map<std::string, std::string> files;
        if (!image.notes.kernels.empty() || image.counts.traced + image.counts.untraced != 0) {
            const ScratchFolder scratch;
            write_file(scratch.path() / "checked.ptx", image.ptx);
            // A copy may spill registers where its kernel does not.
            std::erase_if(assembler,
                          [](const auto& word) { return word == "-Werror" || word == "--warning-as-error"; });
            if (needs_function_limit(assembler)) {
                assembler.emplace_back(function_registers);
            }
            const Outcome checked = assemble(assembler, scratch.path() / "checked.ptx", scratch.path() / "cubin");
            if (checked.succeeded) {
                const std::string code = read_file(scratch.path() / "cubin");
                write_file(cubin,
                           contains(assembler, "--compile-only") ? without_register_limits(code, image.ptx) : code);
                files = {{".notes", write_notes({image.notes})},
                         {".untraced", checking::untraced_text(image.counts)},
                         {".ptx", image.ptx}};
            } else {
                const std::string errors =
                    read_ptxas_log(checked.output, value_after(assembler, "-arch="), nowhere).messages;
                const std::string first = errors.substr(0, errors.find('\n'));
                files = {{".refusal", first.substr(std::min(first.find("ptxas"), first.size()))}};
            }
        }
        // One file of PTX may be assembled for several architectures at once.
        std::vector<OutputFile> outputs;
        for (const fs::path& stem : {result_for(ptx), result_for(cubin)}) {
            for (const auto& [ending, text] : files) {
                outputs.push_back({fs::path(stem) += ending, text, [](std::string_view) { return true; }});
            }
        }
        replace_changed(outputs);
    }

    /// nvcc does not assemble PTX that it only embeds, so that is done here.
    [[nodiscard]] fs::path result_for_ptx(const fs::path& ptx, const std::vector<std::string>& command) const {
        fs::path stem = result_for(ptx);
        const std::string text = read_file(ptx);
        const ptx::Program program(text);
        if (!fs::exists(stem.string() + ".notes") && !program.target.empty()) {
            std::vector<std::string> assembler = embedded_options(command);
            assembler.insert(assembler.begin(), {"ptxas", fmt::format("-arch={}", program.target.front())});
            const ScratchFolder scratch;
            const Outcome plain = assemble(assembler, ptx, scratch.path() / "cubin");
            instrument(assembler, ptx, scratch.path() / "cubin", plain.output);
        }
        return stem;
    }

    [[nodiscard]] std::string with_names(const std::string& notes, const fs::path& embedded) const {
        const ScratchFolder scratch;
        const fs::path file = scratch.path() / "notes";
        write_file(file, notes);
        return run({folder_ / step_names[2], file, embedded}).succeeded ? read_file(file) : notes;
    }

    void add_notes(const fs::path& embedded, const std::vector<fs::path>& results, const std::string& source) const {
        std::vector<ImageNotes> images;
        std::string refusal;
        std::string untraced;
        for (const fs::path& stem : results) {
            const auto text = [&](const char* ending) {
                std::error_code ignored;
                return common::read_file(fs::path(stem) += ending, ignored).value_or("");
            };
            refusal = std::max(refusal, text(".refusal"));
            if (std::string own = text(".untraced"); !own.empty()) {
                untraced = std::move(own);
            }
            for (ImageNotes& image : read_notes(text(".notes")).value_or(std::vector<ImageNotes>())) {
                if (std::ranges::count(images, image.signature, &ImageNotes::signature) == 0) {
                    images.push_back(std::move(image));
                }
            }
        }
        if (!refusal.empty()) {
            fmt::print(stderr, "cubind: {} was compiled unchanged, with no checks: they were refused by {}\n", source,
                       refusal);
        } else if (!untraced.empty()) {
            fmt::print(stderr, "cubind: {}: {}\n", source, untraced);
        }
        if (!images.empty()) {
            const std::string notes = with_names(write_notes(std::move(images)), embedded);
            write_file(embedded, read_file(embedded) + registration_text(notes));
        }
    }

    fs::path folder_;
};

} // namespace

fs::path prepare_nvcc_steps(const fs::path& scratch, const fs::path& program) {
    fs::path folder = scratch / steps_folder;
    fs::create_directory(folder);
    for (const std::string_view tool : step_names) {
        fs::create_symlink(program, folder / tool);
    }
    return folder;
}

std::optional<int> run_nvcc_step(std::vector<std::string> command) {
    if (command.size() == 3 && fs::path(command[0]).filename() == step_names[2]) {
        std::vector<ImageNotes> images = read_notes(read_file(command[1])).value_or(std::vector<ImageNotes>());
        add_parameter_names(images, command[2], toolkit_includes());
        write_file(command[1], write_notes(std::move(images)));
        return 0;
    }
    const char* variable = std::getenv("PATH");
    const std::string path = variable != nullptr ? variable : "";
    const fs::path folder = path.substr(0, path.find(':'));
    const std::string tool = command.empty() ? "" : fs::path(command.front()).filename();
    if (folder.filename() != steps_folder || !contains(step_names, tool)) {
        return std::nullopt;
    }
    // From here on, the tools' names find the real ones.
    setenv("PATH", path.substr(path.find(':') + 1).c_str(), 1);
    command.front() = tool;
    const NvccStep step(folder);
    return tool == "ptxas" ? step.as_ptxas(command) : step.as_fatbinary(std::move(command));
}

} // namespace cubind::generator
