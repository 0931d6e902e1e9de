#include "cli/arguments.hpp"
#include "cli/declaration.hpp"
#include "cli/generate.hpp"
#include "cli/pipeline.hpp"
#include "cli/project_flags.hpp"
#include "emit/inspection.hpp"
#include "instrument/launcher.hpp"
#include "instrument/nvcc_steps.hpp"
#include "support/interrupt.hpp"
#include "support/text.hpp"

#include <CLI/CLI.hpp>

#include <cerrno>
#include <cstdlib>

namespace cubind::generator {
namespace {

/// The group of the options that only cubind's own CMake and Python code pass. `--help` leaves them out.
constexpr const char* hidden = "";

/// An option that may be repeated, and takes one value each time.
CLI::Option* add_list(CLI::App& command, const std::string& flag, const std::string& help,
                      const std::function<void(const std::string&)>& add) {
    const auto add_all = [add](const CLI::results_t& values) {
        std::for_each(values.begin(), values.end(), add);
        return true;
    };
    return command.add_option(flag, add_all, help)
        ->type_name("TEXT")
        ->expected(1)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_settings(CLI::App& command, const std::string& flag, std::vector<Setting>& settings, const std::string& help) {
    add_list(command, flag, help, [&settings](const std::string& value) { settings.push_back({value}); });
}

void add_inputs(CLI::App& command, const std::string& flag, std::vector<Input>& inputs, const std::string& help) {
    add_list(command, flag, help,
             [&inputs](const std::string& path) { inputs.push_back({.path = fs::absolute(path)}); });
}

void add_module_options(CLI::App& command, ModuleOptions& options, Tools& tools) {
    Manifest& manifest = options.manifest;
    CLI::Option* json = command.add_option("--manifest", options.manifest_file, "A JSON file that declares the module");
    command.add_option("--dsl", options.dsl_file, "A C++ file that declares it with CUDA_MODULE")->excludes(json);
    command.add_option("--name", manifest.name.value, "The module's name, which its files and namespace get");
    add_inputs(command, "--source", manifest.sources, "A kernel file");
    command.add_flag("--relocatable", manifest.relocatable, "Link device code across the sources");
    command.add_option("--namespace", manifest.cpp_namespace.value, "The namespace, in place of the name");
    add_inputs(command, "--header", manifest.headers, "A header of the source");
    add_inputs(command, "--host-header", manifest.host_headers, "A header whose types the host and the kernels share");
    add_settings(command, "--export", manifest.exports,
                 "A kernel to bind: name, pattern*, !excluded, 'name<{a, b}>' or 'name<arguments> as alias'");
    add_settings(command, "--constant", manifest.constants,
                 "A constexpr number, enumerator or macro for the host: name, pattern* or !excluded");
    add_list(command, "-I", "An include directory",
             [&](const std::string& path) { manifest.include_directories.push_back(fs::absolute(path)); });
    add_settings(command, "-D", manifest.definitions, "A macro: NAME or NAME=value");
    add_settings(command, "--arch", manifest.architectures,
                 "An architecture as CMake spells it (default: 75-real, 80, 90)");
    add_settings(command, "--default-arch", options.default_architectures,
                 "An architecture for a module that names none");
    command.add_option("--default-std", options.default_standard,
                       "A C++ standard, such as c++20, for a module that gives nvcc none");
    command.add_flag("--fixed-arch", options.fixed_architectures,
                     "Refuse default architectures, all, all-major and native");
    add_settings(command, "--nvcc-arg", manifest.nvcc_args, "An argument for nvcc, written --nvcc-arg=VALUE");
    add_settings(command, "--nvrtc-arg", manifest.nvrtc_args, "An argument for NVRTC, written --nvrtc-arg=VALUE");
    add_settings(command, "--form", manifest.forms,
                 "One of the ten methods to generate, such as with_memory_on, or none (default: all)");
    command.add_flag("--jit", manifest.jit, "Embed the source, and compile it with NVRTC when it is loaded");
    command.add_flag("--checked,--default-checked", manifest.checked,
                     "Check the kernels' accesses against the ranges of their arguments");
    command.add_flag("--host-code", manifest.host_code, "Also compile the source's own host code, into <name>.host.o");
    command.add_flag("--python", manifest.python, "Also write a folder that Python imports");
    command.add_flag("--torch", manifest.torch, "Compile with PyTorch's headers and flags");
    command.add_option("--torch-python", options.torch_python, "The Python that has that PyTorch (default: python3)")
        ->envname("CUBIND_TORCH_PYTHON");
    command
        .add_flag("--defer-instances", manifest.defers_instances,
                  "Accept a module whose templates have no instance yet, as Python's load does")
        ->group(hidden);

    add_list(command, "--cuda-flags", "Flags of the whole project for nvcc, in one string, which the module's override",
             [&](const std::string& flags) { options.cuda_flags.push_back(flags); });
    add_list(command, "--target-flag",
             "An option of the build's target, of which -D, -U, -I, -isystem and -include count",
             [&](const std::string& flag) { options.target_flags.push_back(flag); })
        ->group(hidden);
    add_list(command, "--target-cuda-flag", "An option that the target has only for CUDA, which nvcc gets as it is",
             [&](const std::string& flag) { options.target_cuda_flags.push_back(flag); })
        ->group(hidden);
    add_list(command, "--link-library", "A static library or an object file whose device code relocatable code may use",
             [&](const std::string& path) { manifest.link_libraries.push_back(fs::absolute(path)); })
        ->group(hidden);

    command.add_option("--nvcc", tools.nvcc, "The CUDA compiler (default: CUDACXX, or nvcc on the PATH)");
    command.add_option("--host-compiler", tools.host_compiler, "The compiler that nvcc preprocesses with");
    command.add_option("--boost", options.boost, "The folder that holds boost/, for --dsl (default: the system's)");
    add_list(command, "--launcher", "A word of the command to run nvcc through, such as ccache",
             [&](const std::string& word) { tools.steps.launcher.push_back(word); });
}

void add_output_options(CLI::App& command, GenerateOptions& options) {
    command.add_option("--out", options.out, "The folder to write to (default: this one)");
    command.add_flag("--bindings-only", options.bindings_only, "Leave out the images, and do not link device code");
    command.add_flag("--check", options.check, "Write nothing, and fail with a diff if the bindings are out of date");
    command.add_option("--cure", options.cure, "The command that --check recommends (default: this one without it)");
    command.add_option(
        "--host-flags", options.host_flags,
        "Write the -I and -D that the host headers need, for c++ @FILE, and a FILE.hpp that changes with them");
    command.add_option("--depfile", options.depfile, "Write a Make rule that lists every file read");
    command.add_option("--depfile-target", options.depfile_target, "That rule's target (default: the images)");
    command.add_flag("--depfile-for-cmake", options.depfile_is_for_cmake,
                     "Spell that rule as CMake's DEPFILE reads it");
    add_list(command, "--depend", "Another file for that rule to list",
             [&](const std::string& path) { options.watched.emplace_back(path); });
}

void inspect(Manifest manifest, const ModuleOptions& options, Tools tools, bool as_json) {
    if (manifest.name.value.empty() && !manifest.sources.empty()) {
        // Nothing is written, so any file's name will do.
        const fs::path file = options.manifest_file.empty() ? manifest.sources.front().path : options.manifest_file;
        manifest.name.value = identifier_from(file.stem().string());
        if (manifest.cpp_namespace.value.empty() && !manifest.host_code) {
            manifest.cpp_namespace.value = "inspected";
        }
    }
    complete(manifest);
    tools.reports_resources = true;
    tools.makes_host_object = false;
    const BuiltModule module = build_module(manifest, tools);
    const std::string text =
        as_json ? inspection_json(module.interface, module.images) : inspection_table(module.interface, module.images);
    std::fputs(text.c_str(), stdout);
}

int run_command_line(const std::vector<std::string>& typed) {
    ModuleOptions module_options;
    Tools tools;
    tools.steps.program = fs::canonical("/proc/self/exe");
    const fs::path bin = tools.steps.program.parent_path();
    tools.cubind_include = (bin / CUBIND_INCLUDE_FROM_BIN).lexically_normal();
    tools.jit_check = (bin / CUBIND_JIT_CHECK_FROM_BIN).lexically_normal();
    // What follows is the compiler's command, which CLI11 must not read.
    if (typed.size() > 1 && typed[1] == "instrument" &&
        (typed.size() != 3 || (typed[2] != "--help" && typed[2] != "-h"))) {
        return run_instrumenting({typed.begin() + 2, typed.end()},
                                 {tools.steps.program, (bin / CUBIND_LIBRARIES_FROM_BIN).lexically_normal()});
    }

    CLI::App app("Generates typed C++ bindings for CUDA kernels.", "cubind");
    app.set_version_flag("--version", "cubind " CUBIND_VERSION);
    app.require_subcommand(1);
    app.footer("An @file right after generate or inspect stands for its lines, one argument each.");

    GenerateOptions options;
    CLI::App& generate_command = *app.add_subcommand("generate", "Write a module's bindings and images");
    add_module_options(generate_command, module_options, tools);
    add_output_options(generate_command, options);

    bool as_json = false;
    CLI::App& inspect_command =
        *app.add_subcommand("inspect", "Show a module's kernels and their resources, and write nothing");
    add_module_options(inspect_command, module_options, tools);
    inspect_command.add_flag("--json", as_json, "Print JSON in place of a table");

    app.add_subcommand("instrument", "Run a compiler's command, and add checks to the CUDA program that it builds")
        ->footer("As in: make NVCC=\"cubind instrument nvcc\". If g++ links, run that through cubind too.");

    std::vector<std::string> words = expand_arguments(typed);
    try {
        // CLI11 takes them last first, without the program's name.
        app.parse(std::vector<std::string>(words.rbegin(), words.rend() - 1));
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ExtrasError& error) {
        throw Failure({}, error.what(),
                      {"a kernel file goes after --source; see cubind --help, and each command's own"});
    } catch (const CLI::ParseError& error) {
        throw Failure({}, error.what(), {"see cubind --help"});
    }

    const char* compiler = std::getenv("CUDACXX");
    if (compiler != nullptr && app.get_subcommands().front()->count("--nvcc") == 0) {
        module_options.cuda_flags.insert(module_options.cuda_flags.begin(), adopt_compiler_command(compiler, tools));
    }

    DeclaredModule module = declare_module(module_options, tools.cubind_include);
    if (inspect_command.parsed()) {
        inspect(std::move(module.manifest), module_options, tools, as_json);
        return 0;
    }
    options.declaring_files = std::move(module.files);
    complete(module.manifest);
    if (options.depfile_is_for_cmake && module.manifest.host_code && !module_options.manifest.host_code) {
        throw Failure(module.manifest.name.place, "this module has host_code, which CMake did not see when it last ran",
                      {"run CMake again, or add HOST_CODE to add_cuda_module()"});
    }
    if (options.cure.empty()) {
        std::erase(words, "--check");
        if (!options.bindings_only && !fs::exists(options.out / (module.manifest.name.value + ".images.cpp"))) {
            words.emplace_back("--bindings-only");
        }
        options.cure = shell_command(words);
    }
    generate(module.manifest, tools, options);
    return 0;
}

} // namespace
} // namespace cubind::generator

int main(int argc, char** argv) {
    using namespace cubind::generator;
    try {
        clean_up_on_interrupt();
        if (const std::optional<int> status = run_step_for_ccache()) {
            return *status;
        }
        if (const std::optional<int> status = run_nvcc_step({argv, argv + argc})) {
            return *status;
        }
        const int status = run_command_line({argv, argv + argc});
        // A full disk may show only when the buffer is written.
        if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
            throw Failure({}, "cannot write to standard output: " + std::generic_category().message(errno));
        }
        return status;
    } catch (const Failure& failure) {
        std::fputs(failure.what(), stderr);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "cubind: error: %s\n", error.what());
    }
    return 1;
}
