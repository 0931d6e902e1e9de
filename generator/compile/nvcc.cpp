#include "compile/nvcc.hpp"

#include "common/check/layout.hpp"
#include "compile/function_registers.hpp"
#include "compile/host_bodies.hpp"
#include "compile/line_info.hpp"
#include "support/text.hpp"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include <cstdlib>
#include <future>

namespace cubind::generator {
namespace {

std::vector<std::string> words_of_step(std::string_view line) {
    std::optional<std::vector<std::string>> words = shell_words(line);
    if (!words) {
        throw Failure({}, fmt::format("cannot follow this step of nvcc's: {}", line),
                      {"give macros as DEFINITIONS, which need no quoting"});
    }
    return std::move(*words);
}

/// The rest of the line on which `nvcc --dryrun` sets a variable.
std::string_view dry_run_variable(std::string_view steps, std::string_view name) {
    const std::string prefix = fmt::format("#$ {}=", name);
    for (const std::string_view line : split(steps, "\n")) {
        if (line.starts_with(prefix)) {
            return line.substr(prefix.size());
        }
    }
    return {};
}

/// Takes what matters to a parse from the host compiler's preprocessing command.
void take_flags(const std::vector<std::string>& words, Preprocessing& preprocessing) {
    for (std::size_t i = 1; i + 1 < words.size(); ++i) {
        const std::string& word = words[i];
        if (word == "-include") {
            if (words[++i] != "cuda_runtime.h") {
                preprocessing.includes.push_back(words[i]);
            }
        } else if (word == "-isystem" || word.starts_with("-I")) {
            const std::string folder = word == "-isystem" || word == "-I" ? words[++i] : word.substr(2);
            if (!contains(preprocessing.toolkit_directories, fs::weakly_canonical(folder))) {
                preprocessing.flags.push_back("-I" + folder);
            }
        } else if (word == "-D" || word == "-U") {
            preprocessing.flags.push_back(word + words[++i]);
        } else if (word.starts_with("-D") || word.starts_with("-U") || word == "-funsigned-char" ||
                   word == "-fsigned-char") {
            preprocessing.flags.push_back(word);
        } else if (word.starts_with("-std=") && word.find("++2") != std::string::npos) {
            preprocessing.flags.emplace_back("-std=gnu++20"); // The parser's own questions need at least 17.
        }
    }
}

/// The libraries and objects that one of nvlink's commands reads.
std::vector<fs::path> files_of_link(const std::vector<std::string>& words) {
    std::vector<fs::path> files;
    std::vector<std::string_view> folders;
    std::vector<std::string_view> names;
    for (std::size_t i = 1; i < words.size(); ++i) {
        const std::string_view word = words[i];
        if (word.starts_with("-L") || word.starts_with("-l")) {
            const std::string_view list =
                word.size() == 2 && i + 1 < words.size() ? std::string_view(words[++i]) : word.substr(2);
            std::ranges::copy(split(list, ","), std::back_inserter(word[1] == 'L' ? folders : names));
        } else if (!word.starts_with('-') && (word.ends_with(".a") || word.ends_with(".o"))) {
            files.push_back(fs::absolute(word));
        }
    }
    if (const char* search_path = std::getenv("LIBRARY_PATH")) {
        std::ranges::copy(split(search_path, ":"), std::back_inserter(folders));
    }
    for (const std::string_view name : names) {
        for (const std::string_view folder : folders) {
            if (const fs::path file = fs::path(folder) / fmt::format("lib{}.a", name); fs::exists(file)) {
                files.push_back(fs::canonical(fs::absolute(file).parent_path()) / file.filename());
                break;
            }
        }
    }
    return files;
}

} // namespace

std::vector<fs::path> toolkit_folders(const std::function<std::string_view(const char*)>& value_of) {
    std::vector<fs::path> folders;
    for (const char* variable : {"INCLUDES", "SYSTEM_INCLUDES"}) {
        for (const std::string& word : words_of_step(value_of(variable))) {
            if (word != "-isystem") {
                folders.push_back(fs::weakly_canonical(word.starts_with("-I") ? word.substr(2) : word));
            }
        }
    }
    return folders;
}

Nvcc::Nvcc(Tools tools, const Manifest& manifest, const Workspace& workspace)
    : tools_(std::move(tools)), manifest_(manifest), workspace_(workspace) {
    Outcome list;
    try {
        auto help = std::async(std::launch::async, [this] { return run({tools_.nvcc, "--help"}); });
        list = run({tools_.nvcc, "--list-gpu-code"});
        takes_seed_ = help.get().output.find("-frandom-seed") != std::string::npos;
    } catch (const Failure& failure) {
        throw Failure(
            failure.what() +
            diagnostic({}, "note", "install the CUDA toolkit, and put nvcc on the PATH or name it with --nvcc"));
    }
    for (const std::string_view line : split(list.output, "\n")) {
        if (line.starts_with("sm_") && line.size() > 3 &&
            line.find_first_not_of("0123456789", 3) == std::string_view::npos) {
            supported_.push_back(std::stoi(std::string(line.substr(3))));
        }
    }
    if (!list.succeeded || supported_.empty()) {
        throw Failure({}, fmt::format("'{}' is not a working nvcc: it lists no architectures", tools_.nvcc),
                      {std::string(trim(list.output))});
    }
}

std::vector<std::string> Nvcc::command(const std::vector<std::string>& arguments) const {
    std::vector<std::string> words{tools_.nvcc};
    if (!tools_.host_compiler.empty()) {
        words.insert(words.end(), {"-ccbin", tools_.host_compiler});
    }
    if (manifest_.relocatable) {
        words.emplace_back("-rdc=true");
    }
    for (const Setting& argument : manifest_.nvcc_args) {
        words.push_back(argument.value);
    }
    words.insert(words.end(), arguments.begin(), arguments.end());
    return words;
}

Outcome Nvcc::unless_disk_is_full(Outcome outcome) const {
    // nvcc has deleted its files by now, and some of its steps fail without a reason. Any module needs this much.
    constexpr std::uintmax_t least_bytes = 4 << 20U;
    constexpr std::uintmax_t least_files = 16;
    const fs::path folder = workspace_.folder().parent_path();
    struct statvfs disk{};
    if (!outcome.succeeded && statvfs(folder.c_str(), &disk) == 0 &&
        (outcome.output.find(std::generic_category().message(ENOSPC)) != std::string::npos ||
         (disk.f_blocks != 0 && disk.f_bavail * disk.f_frsize < least_bytes) ||
         (disk.f_files != 0 && disk.f_favail < least_files))) {
        throw LimitExceeded({}, fmt::format("nvcc has no room for its temporary files in '{}'", folder.string()),
                            {"free some space there, or set TMPDIR to another folder"});
    }
    return outcome;
}

std::string Nvcc::describe(std::vector<std::string> arguments) const {
    // The steps that it would run show what its environment, its profile and any file of options add.
    arguments.insert(arguments.end(), {"--dryrun", "--threads=1"});
    const std::string steps = run(command(arguments)).output;
    std::string description = run({tools_.nvcc, "--version"}).output;
    for (const std::string_view line : split(steps, "\n")) {
        const bool is_search_path = line.starts_with("#$ PATH=") || line.starts_with("#$ LD_LIBRARY_PATH=");
        for (const std::string_view word : split(is_search_path ? "" : line, " ")) {
            // Its temporary files are named after its process.
            description.append(word.find("tmpxft_") == std::string_view::npos ? word : "").push_back(' ');
        }
    }
    return description;
}

std::string Nvcc::dry_run(const std::string& architecture) const {
    const fs::path unit = workspace_.folder() / "unit.cu";
    // With threads, the dry run of CUDA 12 fails.
    Outcome outcome = unless_disk_is_full(
        run(command({"--dryrun", "--threads=1", "-ptx", "-arch=compute_" + architecture, unit.string()})));
    if (!outcome.succeeded) {
        const std::vector<std::string_view> lines = split(outcome.output, "\n");
        std::vector<std::string> complaints;
        for (const std::string_view line : lines) {
            if (!line.starts_with("#$")) {
                complaints.emplace_back(line);
            }
        }
        if (!complaints.empty() && complaints.back().find("host compiler properties") != std::string::npos) {
            throw Failure({}, fmt::format("nvcc cannot run its host compiler: {}", complaints.front()),
                          {"install g++, or name a compiler with --host-compiler or CMAKE_CUDA_HOST_COMPILER"});
        }
        throw Failure({}, fmt::format("nvcc refuses its arguments for architecture {}: {}", architecture,
                                      join(complaints, "\n")));
    }
    return std::move(outcome.output);
}

std::vector<int> Nvcc::native_architectures() const {
    const fs::path query =
        fs::path(dry_run_variable(dry_run(std::to_string(supported_.front())), "_HERE_")) / "__nvcc_device_query";
    const Outcome outcome = run({query.string()});
    std::vector<int> found;
    for (const std::string_view number : split(trim(outcome.output), ",")) {
        if (!number.empty() && number.find_first_not_of("0123456789") == std::string_view::npos) {
            found.push_back(std::stoi(std::string(number)));
        }
    }
    if (!outcome.succeeded || found.empty()) {
        throw Failure({}, "the architecture 'native' needs a GPU, and this machine shows none",
                      {"name the architectures, as in 80 90"});
    }
    return found;
}

Preprocessing Nvcc::preprocessing(const std::string& architecture) const {
    const std::string steps = dry_run(architecture);
    Preprocessing result{architecture,
                         workspace_.flags(),
                         toolkit_folders([&](const char* name) { return dry_run_variable(steps, name); }),
                         {fs::weakly_canonical(tools_.cubind_include)},
                         {}};
    for (const std::string_view line : split(steps, "\n")) {
        if (line.starts_with("#$ ") && line.find(" -E ") != std::string_view::npos) {
            // After the output's name come redirections, if NVCC_APPEND_FLAGS asks for threads.
            const std::vector<std::string> words = words_of_step(line.substr(0, line.rfind(" -o \"")).substr(3));
            take_flags(words, result);
            ask_host_compiler(words.front(), result);
            result.includes.push_back(workspace_.source().string());
            return result;
        }
    }
    throw Failure({}, "nvcc --dryrun shows no preprocessing step", {steps});
}

void Nvcc::ask_host_compiler(const std::string& program, Preprocessing& preprocessing) const {
    auto target = std::async(std::launch::async, [&] { return run({program, "-dumpmachine"}); });
    const Outcome search = run({program, "-E", "-v", "-x", "c++", "/dev/null"});
    // The headings of the list are translated; its entries are the lines that hold just a space and a folder.
    for (const std::string_view line : split(search.output, "\n")) {
        if (std::error_code ignored; line.starts_with(" /") && fs::is_directory(line.substr(1), ignored)) {
            preprocessing.system_directories.push_back(fs::weakly_canonical(line.substr(1)));
        }
    }
    preprocessing.flags.push_back(fmt::format("--target={}", trim(target.get().output)));
}

std::vector<std::string> Nvcc::unit_arguments(const fs::path& response, const std::vector<std::string>& flags) const {
    // nvcc passes its own flags through a shell and splits them at commas, so nothing of the user's goes that way.
    write_file(response, response_file(flags));
    std::vector<std::string> arguments{fmt::format(R"(-Xcompiler=\"@{}\")", replace_all(response, ",", "\\,"))};
    if (takes_seed_) {
        // Names in anonymous namespaces would otherwise change from run to run.
        arguments.push_back("-frandom-seed=" + manifest_.name.value);
    }
    return arguments;
}

Outcome Nvcc::to_ptx(const fs::path& unit, const std::string& architecture, const fs::path& ptx,
                     const fs::path& depfile, const std::vector<std::string>& overrides) const {
    std::vector<std::string> flags = workspace_.flags();
    flags.insert(flags.end(),
                 {"-isystem", tools_.cubind_include.string(), "-MD", "-MT", "unit", "-MF", depfile.string()});
    std::vector<std::string> common = unit_arguments(fs::path(ptx).replace_extension("rsp"), flags);
    common.push_back("-arch=compute_" + architecture);
    common.insert(common.end(), overrides.begin(), overrides.end());
    const auto arguments = [&](const fs::path& input, const char* phase, const fs::path& output) {
        std::vector<std::string> words = common;
        words.insert(words.end(), {input, phase, "-o", output});
        return words;
    };
    // nvcc takes a file with this ending for CUDA code that is already preprocessed.
    const fs::path text = fs::path(ptx).replace_extension("cup");
    // This also writes the depfile, which a result that is recalled would lack.
    const auto preprocess = [&] { return run(command(arguments(unit, "-E", text))); };

    // With host code, the symbols must be those that the whole source gives.
    const bool may_shorten = manifest_.torch && !manifest_.host_code;
    if (const Outcome preprocessed = may_shorten ? preprocess() : Outcome(); preprocessed.succeeded) {
        const std::string shortened = without_host_bodies(read_file(text));
        write_file(text, shortened);
        Outcome outcome = tools_.steps.run({command(arguments(text, "-ptx", ptx)), ptx, workspace_.folder()},
                                           [&] { return describe(arguments(text, "-ptx", ptx)) + shortened; });
        if (outcome.succeeded ? !uses_left_out_body(read_file(ptx)) : is_users_error(outcome.output, shortened)) {
            outcome.output.insert(0, preprocessed.output);
            return unless_disk_is_full(std::move(outcome));
        }
    }
    return unless_disk_is_full(tools_.steps.run({command(arguments(unit, "-ptx", ptx)), ptx, workspace_.folder()}, [&] {
        const Outcome preprocessed = preprocess();
        return preprocessed.succeeded
                   ? std::optional(describe(arguments(unit, "-ptx", ptx)) + preprocessed.output + read_file(text))
                   : std::nullopt;
    }));
}

Outcome Nvcc::to_cubin(const fs::path& ptx, const std::string& architecture, const fs::path& cubin) const {
    std::vector<std::string> arguments{"-cubin", fmt::format("-gencode=arch=compute_{0},code=sm_{0}", architecture),
                                       ptx.string(), "-o", cubin.string()};
    if (tools_.reports_resources || manifest_.checked) {
        arguments.emplace_back("-Xptxas=-v");
    }
    const std::string text = without_source_folders(read_file(ptx));
    const auto sets_registers = [](const Setting& each) {
        return each.value.find("-maxrregcount") != std::string::npos;
    };
    if (is_relocatable() && text.find(checking::instrumented_prefix) != std::string::npos &&
        std::ranges::none_of(manifest_.nvcc_args, sets_registers)) {
        arguments.push_back(concat("-Xptxas=", function_registers));
    }
    write_file(ptx, text);
    return unless_disk_is_full(
        tools_.steps.run({command(arguments), cubin, workspace_.folder()}, [&] { return describe(arguments) + text; }));
}

std::vector<std::string> Nvcc::host_command(const fs::path& folder, const std::string& architecture,
                                            const std::vector<std::string>& flags) const {
    std::vector<std::string> arguments = unit_arguments(folder / "unit.rsp", flags);
    arguments.insert(arguments.end(),
                     {fmt::format("-gencode=arch=compute_{0},code=compute_{0}", architecture), "-Xcompiler=-fPIC",
                      "--threads=1", "--keep", "--keep-dir", folder, folder / "unit.cu"});
    return command(arguments);
}

Outcome Nvcc::to_host_source(const fs::path& folder, const std::string& architecture) const {
    std::vector<std::string> flags = workspace_.flags();
    flags.insert(flags.end(), {"-isystem", tools_.cubind_include.string(), "-MD", "-MT", "unit"});
    std::vector<std::string> words = host_command(folder, architecture, flags);
    words.insert(words.end(), {"-cuda", "-o", folder / "unit.ii"});
    return unless_disk_is_full(run(words));
}

Outcome Nvcc::to_fatbin(const fs::path& folder, const std::vector<Image>& images) const {
    const fs::path tools(dry_run_variable(dry_run(images.front().architecture.name), "_HERE_"));
    std::vector<std::string> words{tools / "fatbinary", "-64",
                                   "--embedded-fatbin=" + (folder / "unit.fatbin.c").string()};
    for (const Image& image : images) {
        const auto add = [&](const std::string& kind, const std::string& code) {
            const fs::path file = folder / (image.architecture.name + "." + kind);
            write_file(file, code);
            words.push_back(
                fmt::format("--image3=kind={},sm={},file={}", kind, image.architecture.name, file.string()));
        };
        if (image.architecture.cubin) {
            add("elf", image.cubin);
        }
        if (image.architecture.ptx) {
            add("ptx", image.ptx);
        }
    }
    return unless_disk_is_full(run(words));
}

Outcome Nvcc::to_host_object(const fs::path& folder, const std::string& architecture) const {
    std::vector<std::string> words =
        host_command(folder, architecture, {fmt::format("-ffile-prefix-map={}=cubind", workspace_.folder().string())});
    words.insert(words.end(), {"-c", "-o", folder / "unit.o", "--dryrun"});
    const std::string steps = run(words).output;
    for (const std::string_view line : split(steps, "\n")) {
        if (line.starts_with("#$ ") && line.find(" -c -x c++ ") != std::string_view::npos) {
            return unless_disk_is_full(run(words_of_step(line.substr(3))));
        }
    }
    throw Failure({}, "nvcc --dryrun shows no step that compiles host code", {steps});
}

std::string Nvcc::without_source_folders(std::string ptx) const {
    const Input& source = manifest_.sources.front();
    std::vector<fs::path> folders = manifest_.include_directories;
    folders.push_back(tools_.cubind_include);
    folders.push_back(source.text ? fs::path(source.place.file).parent_path() : source.path.parent_path());
    for (const auto* headers : {&manifest_.headers, &manifest_.host_headers}) {
        for (const Input& header : *headers) {
            folders.push_back(header.path.parent_path());
        }
    }
    for (const Setting& argument : manifest_.nvcc_args) {
        folders.emplace_back(argument.value.starts_with("-I") ? argument.value.substr(2) : "");
    }
    return with_portable_line_info(std::move(ptx), folders);
}

std::vector<std::string> Nvcc::link_command(std::vector<fs::path> objects, const std::string& architecture,
                                            const fs::path& cubin) const {
    // A build names every library that it links. Two that link each other may not both exist yet.
    std::ranges::copy_if(manifest_.link_libraries, std::back_inserter(objects), [](const fs::path& library) {
        return (library.extension() == ".a" || library.extension() == ".o") && fs::exists(library);
    });
    std::vector<std::string> arguments{"-dlink", "-cubin", "-o", cubin,
                                       fmt::format("-gencode=arch=compute_{0},code=sm_{0}", architecture)};
    arguments.insert(arguments.end(), objects.begin(), objects.end());
    if (tools_.reports_resources) {
        arguments.emplace_back("-Xnvlink=-v");
    }
    return command(arguments);
}

Outcome Nvcc::link(const std::vector<fs::path>& objects, const std::string& architecture, const fs::path& cubin) const {
    return unless_disk_is_full(run(link_command(objects, architecture, cubin)));
}

std::vector<fs::path> Nvcc::device_libraries(const std::string& architecture) const {
    const fs::path object = workspace_.folder() / "unit.o";
    std::vector<std::string> dry_link = link_command({object}, architecture, workspace_.folder() / "unit.cubin");
    dry_link.insert(dry_link.end(), {"--dryrun", "--threads=1"});
    const std::string steps = run(dry_link).output;
    for (const std::string_view line : split(steps, "\n")) {
        if (line.starts_with("#$ nvlink ")) {
            std::vector<fs::path> files = files_of_link(words_of_step(line.substr(3)));
            std::erase(files, object);
            return files;
        }
    }
    throw Failure({}, "nvcc --dryrun shows no linking step", {steps});
}

} // namespace cubind::generator
