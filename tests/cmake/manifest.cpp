#include "cli/arguments.hpp"
#include "cli/declaration.hpp"
#include "cli/project_flags.hpp"
#include "declared.hpp"
#include "host_headers/host_macros.hpp"
#include "manifest/json_reader.hpp"
#include "support/limits.hpp"

#include <random>

namespace cubind::test {
namespace {

constexpr const char* whole_manifest = R"({
  "$schema": "manifest.schema.json", "format": 1, "name": "blur", "namespace": "a::b",
  "source": "déjà vu/blur.cu",
  "headers": {"sub/a.cuh": "a.cuh", "b.cuh": {"text": "#define B \"1\"\n"}},
  "host_headers": ["t.hpp"], "include_directories": ["inc", "/opt/inc"],
  "exports": ["k<float, 2> as x", "!debug_*"], "definitions": ["N=4"], "architectures": ["80", "90a"],
  "nvcc_args": ["--std=c++20"], "nvrtc_args": ["-G"], "forms": ["on"], "jit": true, "checked": true
})";

struct Json : Declared {
    [[nodiscard]] generator::Manifest read(std::string_view text) const {
        return generator::read_json_manifest(write("m.json", text));
    }
    [[nodiscard]] std::string refusal_of(std::string_view text) const {
        return refusal([&] { return read(text); });
    }
};

TEST_CASE_METHOD(Json, "every key of a manifest is read") {
    const generator::Manifest manifest = read(GENERATE(std::string(whole_manifest), from_windows(whole_manifest)));
    CHECK(manifest.name.value == "blur");
    CHECK(manifest.cpp_namespace.value == "a::b");
    CHECK(manifest.sources.at(0).path == folder / "déjà vu/blur.cu");
    REQUIRE(manifest.headers.size() == 2);
    CHECK(manifest.headers[0].name == "sub/a.cuh");
    CHECK(manifest.headers[0].path == folder / "a.cuh");
    CHECK(manifest.headers[1].text == "#define B \"1\"\n");
    CHECK(manifest.host_headers.at(0).path == folder / "t.hpp");
    CHECK(manifest.include_directories == std::vector<generator::fs::path>{folder / "inc", "/opt/inc"});
    CHECK(values_of(manifest.exports) == Strings{"k<float, 2> as x", "!debug_*"});
    CHECK(values_of(manifest.definitions) == Strings{"N=4"});
    CHECK(values_of(manifest.architectures) == Strings{"80", "90a"});
    CHECK(values_of(manifest.nvcc_args) == Strings{"--std=c++20"});
    CHECK(values_of(manifest.nvrtc_args) == Strings{"-G"});
    CHECK(values_of(manifest.forms) == Strings{"on"});
    CHECK(manifest.jit);
    CHECK(manifest.checked);
    CHECK(manifest.exports[1].place.line == 6);
    CHECK(manifest.exports[1].place.column == 35);
}

TEST_CASE_METHOD(Json, "a manifest may have several sources, and be relocatable") {
    const generator::Manifest manifest =
        read(R"({"sources": ["a.cu", {"text": "b"}], "relocatable": true, "torch": true})");
    REQUIRE(manifest.sources.size() == 2);
    CHECK(manifest.sources[0].path == folder / "a.cu");
    CHECK(manifest.sources[1].text == "b");
    CHECK(manifest.relocatable);
    CHECK(manifest.torch);
    CHECK_CONTAINS(refusal_of(R"({"source": "a.cu", "sources": ["b.cu"]})"), "'source' or 'sources', not both");
}

TEST_CASE_METHOD(Json, "host code is refused where it has no meaning") {
    const auto [keys, reason] = GENERATE(table<std::string, std::string>({
        {R"("source": {"text": ""}, "jit": true)", "is JIT"},
        {R"("source": {"text": ""}, "nvcc_args": ["-rdc=true"])", "is relocatable"},
        {R"("sources": [{"text": ""}, {"text": ""}])", "has several sources"},
        {R"("source": {"text": ""}, "headers": {"m.hpp": {"text": ""}})", "has a header with the name"},
    }));
    generator::Manifest manifest = read(R"({"name": "m", "host_code": true, )" + keys + "}");
    CHECK_THROWS_WITH(generator::complete(manifest), Catch::Contains("cannot have HOST_CODE, since it " + reason));
}

TEST_CASE("a project's flags give architectures, and yield to a module's own") {
    const generator::ProjectFlags flags =
        generator::read_project_flags({"-DA=1 -D B='x y' -gencode arch=compute_80,code=[sm_80,compute_80] -arch sm_90",
                                       "-UA -Xptxas -DA -rdc true", "-lineinfo -std c++17"});
    CHECK(values_of(flags.architectures) == Strings{"80-real", "80-virtual", "90"});
    CHECK(flags.others == Strings{"-DB=x y", "-UA", "-Xptxas=-DA", "-rdc=true", "-lineinfo", "-std=c++17"});

    generator::Manifest manifest;
    manifest.jit = true;
    manifest.definitions = {{"B=2"}};
    manifest.nvcc_args = {{"-G"}, {"--std"}, {"c++20"}};
    generator::add_project_flags(manifest, flags.others);
    CHECK(values_of(manifest.nvcc_args) == Strings{"-UA", "-Xptxas=-DA", "-G", "--std", "c++20"});
    CHECK_THROWS_AS(generator::read_project_flags({"-DA=$(date)"}), generator::Failure);
}

TEST_CASE_METHOD(Declared, "a target's options give macros and folders, and yield to a module's own") {
    write("toolkit/cuda_runtime.h", "");
    generator::Manifest manifest;
    manifest.definitions = {{"OWN=2"}};
    generator::add_target_flags(manifest,
                                {"-DOWN=1", "-DA=1", "-D-DB=$(x) y", "-DGONE", "SHELL:-U GONE -isystem '/a b'",
                                 "-DNDEBUG", "-Wall", "-Xclang", "-DCLANGS", "-I/c", "-DA=3", "-include", "/d.h",
                                 "-I" + (folder / "toolkit").string(), "-I" + (folder / "toolkit/cccl").string()});
    CHECK(values_of(manifest.definitions) == Strings{"B=$(x) y", "A=3", "OWN=2"});
    CHECK(manifest.target_directories == std::vector<generator::fs::path>{"/a b", "/c"});
    CHECK(values_of(manifest.nvcc_args) == Strings{"-include", "/d.h"});
}

TEST_CASE_METHOD(Json, "a manifest's format is a number however it is spelled") {
    CHECK(read(R"({"format": 1.0, "name": "m"})").name.value == "m");
}

TEST_CASE_METHOD(Json, "a wrong manifest gives the place and the cause") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"{\n  \"sorce\": \"a.cu\"}", "m.json:2:3: error: unknown key 'sorce'; did you mean 'source'?"},
        {R"({"arch": []})", "m.json:1:2: error: unknown key 'arch'; did you mean 'architectures'?"},
        {R"({"format": 1,"exprots": []})", "m.json:1:14: error: unknown key 'exprots'; did you mean 'exports'?"},
        {R"({"source": {"txt": ""}})", "m.json:1:13: error: unknown key 'txt'; did you mean 'text'?"},
        {R"({"source": {}})", "m.json:1:12: error: 'source' lacks the key 'text'"},
        {R"({"source": 3})", "m.json:1:12: error: 'source' must be a path or"},
        {R"({"jit": "yes"})", "m.json:1:9: error: 'jit' must be true or false, and this is a string"},
        {R"({"exports": "k"})", "m.json:1:13: error: 'exports' must be an array of strings"},
        {R"({"architectures": ["80", 90]})", "m.json:1:26: error: each item of 'architectures' must be a string"},
        {R"({"headers": ["a.cuh"]})", "m.json:1:13: error: 'headers' must be an object"},
        {R"({"name": null})", "m.json:1:10: error: 'name' must be a string, and this is null"},
        {R"({"name": "a", "name": "b"})", "m.json:1:15: error: the key 'name' is repeated"},
        {R"({"name": "a\u0000b"})", "m.json:1:10: error: this string has a null character"},
        {R"({"later": 1, "format": 2})", "m.json:1:24: error: this manifest has format 2"},
        {"[]", "m.json:1:1: error: a manifest must be an object"},
        {"", "m.json:1:1: error: this is not valid JSON: unexpected end of input"},
        {"{\n\"jit\": true,\n}", "m.json:3:1: error: this is not valid JSON: unexpected '}'"},
        {"{} x", "m.json:1:4: error: this is not valid JSON"},
        {std::string(100'000, '['), "m.json:1:17: error: values nest more than 16 deep"},
    }));
    CHECK_CONTAINS(refusal_of(text), message);
    CHECK(refusal_of(from_windows(text)) == refusal_of(text));
}

TEST_CASE_METHOD(Json, "a damaged manifest is read or refused with a place") {
    std::mt19937 random(3); // NOLINT(bugprone-random-generator-seed)
    for (int round = 0; round < 500; ++round) {
        std::string text = whole_manifest;
        text.replace(random() % text.size(), random() % 4, random() % 3, "{}[],:\"\\1n \xff"[random() % 12]);
        const std::string message = refusal_of(text);
        INFO(text << message);
        REQUIRE((message == "(it was accepted)" || message.starts_with("m.json:")));
    }
}

TEST_CASE_METHOD(Json, "a manifest may be as large as the limit and no larger") {
    std::string text = R"({"name": "large"})";
    text.resize(generator::limits::manifest_bytes, ' ');
    CHECK(read(text).name.value == "large");
    CHECK_CONTAINS(refusal_of(text + ' '), "has 16777217 bytes, and cubind's limit");
    CHECK_CONTAINS(refusal([&] { return generator::read_json_manifest(folder); }), "it is not a file");
    CHECK_CONTAINS(refusal([&] { return generator::read_json_manifest(folder / "no.json"); }), "cannot read 'no.json'");
}

TEST_CASE_METHOD(Json, "the command line adds to a manifest") {
    generator::ModuleOptions options;
    const auto declared = [&] { return generator::declare_module(options, {}).manifest; };
    options.manifest_file = write("m.json", whole_manifest);
    options.manifest.name.value = "other";
    options.manifest.definitions = {{"M=2"}};
    options.default_architectures = {{"75"}};
    CHECK(declared().name.value == "other");
    CHECK(values_of(declared().definitions) == Strings{"N=4", "M=2"});
    CHECK(values_of(declared().architectures) == Strings{"80", "90a"});

    options.manifest.sources = {{.path = "/b.cu"}};
    CHECK_CONTAINS(refusal(declared), "m.json:3:13: error: this module has a source, and is given another");

    write("m.json", "{}");
    CHECK(values_of(declared().architectures) == Strings{"75"});
    options.fixed_architectures = true;
    CHECK_CONTAINS(refusal(declared), "need explicit ARCHITECTURES");
    options.manifest.architectures = {{"native"}};
    CHECK_CONTAINS(refusal(declared), "'native' differs between machines");
}

TEST_CASE_METHOD(Declared, "a file of arguments has one on each line") {
    const std::string file = "@" + write("arguments", from_windows("--export=a as b\n\n-DX='$(y)'\n")).string();
    CHECK(generator::expand_arguments({"cubind", "generate", file, "--source", "@a.cu"}) ==
          Strings{"cubind", "generate", "--export=a as b", "-DX='$(y)'", "--source", "@a.cu"});
    CHECK(generator::shell_command({"cubind", "-DX=1", "it's $x", ""}) == R"(cubind -DX=1 'it'\''s $x' '')");
}

TEST_CASE_METHOD(Declared, "the host gets only the definitions that its headers use") {
    write("inc/width.hpp", "#ifdef WIDE\n#endif\nconstexpr int width = WIDTH;");
    generator::Manifest manifest;
    manifest.host_headers = {
        {.path = write("t.hpp", "// T is for kernels.\n#include <vector>\n#include <width.hpp>\n")}};
    manifest.include_directories = {folder / "inc"};
    manifest.definitions = {{"T=float"}, {"WIDTH=1"}, {"WIDTH=2*HALF"}, {"HALF=2"}, {"ALF"}, {"WIDE"}, {"_Tp=int"}};
    CHECK(generator::host_definitions(manifest) == Strings{"WIDE", "WIDTH=2*HALF", "HALF=2"});
}

} // namespace
} // namespace cubind::test
