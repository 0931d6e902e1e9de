#include "instrument/launcher.hpp"

#include "compile/process.hpp"
#include "instrument/nvcc_steps.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

#include <fmt/core.h>

#include <cstdlib>

namespace cubind::generator {
namespace {

using Command = std::vector<std::string>;

/// What `nvcc --dryrun` shows. It has read the response files and the flags of the environment.
struct NvccPlan {
    explicit NvccPlan(std::string_view output) {
        for (const std::string_view line : split(output, "\n")) {
            const std::string_view text = line.starts_with("#$ ") ? line.substr(3) : "";
            const std::size_t end = text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
            if (end != std::string_view::npos && text[end] == '=') {
                variables[std::string(text.substr(0, end))] = text.substr(end + 1);
            } else if (!text.empty()) {
                steps.emplace_back(text);
            }
        }
    }

    /// Whether a step of this tool has this text.
    [[nodiscard]] bool has(std::string_view tool, std::string_view text = "") const {
        return std::ranges::any_of(steps, [&](const std::string& step) {
            return step.substr(0, step.find(" -")).find(tool) != std::string::npos &&
                   step.find(text) != std::string::npos;
        });
    }

    [[nodiscard]] bool compiles_device_code() const { return has("cicc", " --stub_file_name "); }
    [[nodiscard]] bool links() const { return has("", " -Wl,--start-group ") && !has("", " -r "); }

    /// Those of nvcc's profile.
    std::map<std::string, std::string> variables;
    std::vector<std::string> steps;
};

/// A cache would not know that the tools differ. The include folder is for `<cubind/bounds.hpp>`, and has only cubind's
/// headers, since the installation's own may have others that would hide the system's.
std::vector<std::string> compiler_variables(const Installation& own) {
    const char* earlier = std::getenv("CPLUS_INCLUDE_PATH");
    const bool has_earlier = earlier != nullptr && *earlier != '\0';
    return {"CCACHE_DISABLE=1", fmt::format("CPLUS_INCLUDE_PATH={}{}{}", has_earlier ? earlier : "",
                                            has_earlier ? ":" : "", (own.libraries / "cubind" / "include").string())};
}

int hand_over(const Command& command, const Installation& own, std::string_view reason) {
    const int status = run_attached(command, compiler_variables(own));
    if (status == 0) {
        fmt::print(stderr, "cubind: {} ran unchanged, with no checks: {}\n",
                   fs::path(command.front()).filename().string(), reason);
    }
    return status;
}

/// The linker's options. The program must stay loaded, since the runtime keeps pointers into it.
std::string linker_options(const Installation& own) {
    const fs::path file = own.libraries / "cubind" / "instrument.options";
    if (!fs::exists(file) || !fs::exists(own.libraries / "libcubind_instrument.a")) {
        throw Failure({},
                      fmt::format("cannot link with checks: '{}' lacks libcubind_instrument.a and its options",
                                  own.libraries.string()),
                      {"use a cubind that CMake or a package has installed whole"});
    }
    return std::string(trim(read_file(file)));
}

/// Why the device code cannot be instrumented, or nothing.
std::string_view obstacle_in(const NvccPlan& plan) {
    if (plan.has("cicc", " -olto ") || plan.has("cicc", " -lto ")) {
        return "link-time optimisation (-dlto) leaves no PTX to instrument";
    }
    if (plan.has("cicc") && !plan.has("fatbinary", "--embedded-fatbin")) {
        return "it makes device code with no host object, which cubind would not launch";
    }
    return "";
}

/// Has nvcc take from the environment what its profile would set, with cubind's steps first on the PATH.
void put_steps_first(NvccPlan plan, const fs::path& scratch, const Installation& own, Command& command,
                     std::vector<std::string>& variables) {
    if (plan.variables.contains("PATH")) {
        command.insert(command.end(), {"--dont-use-profile", "-ldir", plan.variables["NVVMIR_LIBRARY_DIR"]});
    } else if (const char* path = std::getenv("PATH")) {
        plan.variables["PATH"] = path;
    }
    plan.variables["PATH"].insert(0, prepare_nvcc_steps(scratch, own.program).string() + ":");
    for (const auto& [name, value] : plan.variables) {
        variables.push_back(fmt::format("{}={}", name, value));
    }
    if (!plan.has("cicc", " -g ") && !plan.has("cicc", " -generate-line-info ")) {
        command.emplace_back("-lineinfo");
    }
}

int run_nvcc(Command command, const Installation& own) {
    if (contains(command, "-")) {
        return hand_over(command, own, "its source is the standard input");
    }
    std::vector<std::string> variables = compiler_variables(own);
    Command dry = command;
    // With threads, the dry run of CUDA 12 fails.
    dry.insert(dry.end(), {"--dryrun", "--threads=1"});
    const Outcome outcome = run(dry, variables);
    if (!outcome.succeeded) {
        return hand_over(command, own, "it does not show its steps with --dryrun");
    }
    const NvccPlan plan(outcome.output);
    if (const std::string_view obstacle = obstacle_in(plan); !obstacle.empty()) {
        return hand_over(command, own, obstacle);
    }
    const ScratchFolder scratch;
    if (plan.compiles_device_code()) {
        put_steps_first(plan, scratch.path(), own, command, variables);
    }
    if (plan.links()) {
        command.insert(command.end(), {"-Xlinker", linker_options(own)});
        // nvcc splits its arguments at commas and gives them to a shell, so it is shown a plain path.
        fs::create_directory_symlink(own.libraries, scratch.path() / "lib");
        for (const char* library : {"libcubind_instrument.a", "libcubind.a"}) {
            command.insert(command.end(), {"-Xlinker", (scratch.path() / "lib" / library).string()});
        }
        if (!plan.has("", "-static-libstdc++")) {
            command.emplace_back("-lstdc++");
        }
    }
    return run_attached(command, variables);
}

bool names_cuda_runtime(const std::string& word) {
    if (word.starts_with('@')) {
        return fs::is_regular_file(word.substr(1)) && read_file(word.substr(1)).find("cudart") != std::string::npos;
    }
    return word == "cudart" || word == "cudart_static" || word.starts_with("-lcudart") ||
           word.starts_with("-l:libcudart") || fs::path(word).filename().string().starts_with("libcudart");
}

/// Many builds link with the host compiler.
int run_host_compiler(Command command, const Installation& own) {
    if (std::ranges::any_of(command, [](const std::string& word) { return word.ends_with(".cu"); })) {
        return hand_over(command, own, "only nvcc's device code can be instrumented");
    }
    const bool stops_early = std::ranges::any_of(std::array{"-c", "-S", "-E", "-M", "-MM", "-r", "-fsyntax-only"},
                                                 [&](const char* flag) { return contains(command, flag); });
    const auto runtime = std::find_if(command.begin() + 1, command.end(), names_cuda_runtime);
    if (!stops_early && runtime != command.end()) {
        // Before the CUDA runtime, which it calls, and also after any object that follows that. A response file may
        // have both, so the first copy is taken whether or not anything has called it yet.
        const std::string library = own.libraries / "libcubind_instrument.a";
        command.insert(runtime - (runtime[-1] == "-l" ? 1 : 0), {"-Wl,-u,__wrap_cudaMalloc", library});
        command.insert(command.end(), {library, own.libraries / "libcubind.a", "-Wl," + linker_options(own)});
        if (!contains(command, "-static-libstdc++")) {
            command.emplace_back("-lstdc++");
        }
        command.insert(command.end(), {"-lm", "-ldl", "-pthread"});
    }
    return run_attached(command, compiler_variables(own));
}

} // namespace

int run_instrumenting(const std::vector<std::string>& command, const Installation& own) {
    const auto name_of = [](const std::string& word) { return fs::path(word).filename().string(); };
    const auto compiler = std::ranges::find_if(
        command, [&](const std::string& word) { return name_of(word) != "ccache" && name_of(word) != "sccache"; });
    if (compiler == command.end() || compiler->starts_with('-')) {
        throw Failure({}, "instrument needs a compiler's command", {"as in: cubind instrument nvcc main.cu -o app"});
    }
    const Command own_command(compiler, command.end());
    return name_of(*compiler).find("nvcc") != std::string::npos ? run_nvcc(own_command, own)
                                                                : run_host_compiler(own_command, own);
}

} // namespace cubind::generator
