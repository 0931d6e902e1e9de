#include "generator/harness.hpp"

namespace cubind::generator::test {
namespace {

TEST_CASE("generated code and its right use compile as C++17 without a warning") {
    const std::string compiler = GENERATE(from_range(words_of(CUBIND_COMPILERS)));
    Words arguments{"-std=c++17", "-fsyntax-only", case_path("misuse.cpp")};
    for (const std::string module : {"exports", "generic", "globals", "hopper", "hostile", "libraries", "linkage",
                                     "names", "random", "records", "shared", "stamped", "structs", "types"}) {
        arguments = arguments + Words{"-include", built("case_" + module + ".cpp")};
    }
    const Outcome outcome = run_compiler(arguments, compiler);
    INFO(compiler << '\n' << outcome.output);
    CHECK(outcome.succeeded);
}

TEST_CASE("an older standard gets one error that asks for C++17") {
    const std::string compiler = GENERATE(from_range(words_of(CUBIND_COMPILERS)));
    const Outcome outcome =
        run_compiler({"-std=c++14", "-fsyntax-only", "-include", "cubind/cubind.hpp", "-include", "cubind/replay.hpp",
                      "-include", "cubind/testing.hpp", "-include", "case_structs.hpp", "-x", "c++", "/dev/null"},
                     compiler);
    INFO(compiler << '\n' << outcome.output);
    CHECK(split(outcome.output, "error: ").size() == 2);
    CHECK_CONTAINS(outcome.output, "cubind needs C++17");
}

TEST_CASE("each misuse of a binding fails to compile with a short message that names the cause") {
    const std::string compiler = GENERATE(from_range(words_of(CUBIND_COMPILERS)));
    const bool is_clang = run({compiler, "--version"}).output.find("clang") != std::string::npos;
    // With no warnings, only a real error counts. Each is reported on the line that uses the macro.
    const Outcome outcome = run_compiler({"-std=c++17", "-fsyntax-only", "-w", "-DMISUSE", case_path("misuse.cpp"),
                                          is_clang ? "-ferror-limit=0" : "-ftrack-macro-expansion=0",
                                          is_clang ? "-fno-caret-diagnostics" : "-fno-diagnostics-show-caret"},
                                         compiler);
    std::map<std::size_t, std::string> messages;
    std::size_t number = 0;
    for (const std::string_view line : split(outcome.output, "\n")) {
        if (line.starts_with(case_path("misuse.cpp:")) && line.find(": error: ") != std::string_view::npos) {
            number = std::stoul(std::string(line.substr(case_path("misuse.cpp:").size())));
        }
        if (number != 0) {
            messages[number].append(line).push_back('\n');
        }
    }
    const std::string text = read_file(case_path("misuse.cpp"));
    const std::vector<std::string_view> lines = split(text, "\n");
    CHECK(messages.size() > 50);
    for (std::size_t i = 0; i < lines.size(); ++i) {
        const std::string& message = messages[i + 1];
        INFO(compiler << '\n' << lines[i] << '\n' << message);
        CHECK(message.empty() != (lines[i].starts_with("    ") && lines[i].find("EITHER(") != std::string_view::npos));
        if (const std::size_t comment = lines[i].find("; // "); comment != std::string_view::npos) {
            CHECK_CONTAINS(message, std::string(lines[i].substr(comment + 5)));
            CHECK(std::ranges::count(message, '\n') <= 20);
        }
    }
}

TEST_CASE_METHOD(Project, "a module of many kernels has all its methods") {
    std::string source;
    for (int i = 0; i < 120; ++i) {
        source += "__global__ void step_" + std::to_string(i) + "(float* out, int count) {}\n";
    }
    static_cast<void>(header_of(add("a.cu", source), {"--form", "on"}));
    const std::string uses = add("uses.cpp", R"(#include "out/sample.cpp"
        using sample::Module;
        void (Module::*method)(const cubind::LaunchConfig&, cubind::StreamRef, float*, int) const = &Module::step_0_on;
        void use(const Module& module) {
            module.step_0_on({}, nullptr, nullptr, 1);
            module.step_60_on({}, nullptr, nullptr, 1);
            module.step_119_on({}, nullptr, nullptr, 1);
            sample::Kernels(module).step_1(nullptr, {}, nullptr, 1);
        })");
    for (const std::string& compiler : words_of(CUBIND_COMPILERS)) {
        const Outcome outcome = run_compiler({"-fsyntax-only", uses}, compiler);
        INFO(compiler << '\n' << outcome.output);
        CHECK(outcome.succeeded);
    }
}

TEST_CASE("the images of other bindings fail to link") {
    const Project project;
    const Project other;
    static_cast<void>(project.header_of(project.add("a.cu", "extern \"C\" __global__ void fill(int* out) {}")));
    static_cast<void>(other.header_of(other.add("a.cu", "extern \"C\" __global__ void fill(float* out) {}")));
    const std::string object = project.out / "sample.o";
    REQUIRE(run_compiler({"-c", project.out / "sample.cpp", "-o", object}).succeeded);

    const auto link_with = [&](const Project& images) {
        return run_compiler({project.add("main.cpp", "int main() {}"), object, images.out / "sample.images.cpp",
                             CUBIND_RUNTIME, "-ldl", "-pthread", "-o", project.out / "program"});
    };
    const Outcome own = link_with(project);
    INFO(own.output);
    CHECK(own.succeeded);
    const Outcome foreign = link_with(other);
    CHECK_FALSE(foreign.succeeded);
    CHECK_CONTAINS(foreign.output, "images_for_bindings_");
}

} // namespace
} // namespace cubind::generator::test
