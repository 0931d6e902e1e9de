#include "declared.hpp"
#include "dsl/dsl_reader.hpp"

namespace cubind::test {
namespace {

struct Dsl : Declared {
    /// `text` starts on line 2.
    [[nodiscard]] static std::string program(const std::string& text) { return "#include <cubind/dsl.hpp>\n" + text; }

    [[nodiscard]] generator::DslModule read(const std::string& text, const std::string& name = "") const {
        return generator::read_dsl(write("m.cpp", text), name, {"-I" CUBIND_INCLUDE, "-idirafter", CUBIND_BOOST});
    }
};

TEST_CASE_METHOD(Dsl, "every clause is read") {
    const std::string text = program(R"dsl(CUDA_MODULE(blur, // A comment, with a comma.
        source(
            R"(first, (é "\n"
second)"),
        header("a.cuh", "tab\t\1" "1\\"), header("b.cuh", ""),
        host_headers("t.hpp"), include_directories("inc"), definitions("N=4", "S=\"a,b\"",),
        exports(k<float, (1 > 2)> as x, blur(float*, int) as y, fill_*, !debug_*, "unix", "m<1, 2> as z",),
        architectures("80", "90a"), nvcc_args("--std=c++20"), nvrtc_args("-G"), forms(on, "launch"),
        jit(), checked(), host_code(), in_namespace(a :: b),
    ))dsl");
    const generator::Manifest manifest = read(GENERATE(false, true) ? from_windows(text) : text).manifest;
    const generator::Input source = manifest.sources.at(0);
    CHECK(manifest.name.value == "blur");
    CHECK(source.text == "first, (é \"\\n\"\nsecond");
    CHECK(source.place.line == 4);
    REQUIRE(manifest.headers.size() == 2);
    CHECK(manifest.headers[0].name == "a.cuh");
    CHECK(manifest.headers[0].text == "tab\t\0011\\");
    CHECK(manifest.headers[1].text == std::string());
    CHECK(manifest.host_headers.at(0).path == folder / "t.hpp");
    CHECK(manifest.include_directories.at(0) == folder / "inc");
    CHECK(values_of(manifest.definitions) == Strings{"N=4", "S=\"a,b\""});
    CHECK(values_of(manifest.exports) ==
          Strings{"k<float, (1 > 2)> as x", "blur(float*, int) as y", "fill_*", "!debug_*", "unix", "m<1, 2> as z"});
    CHECK(manifest.exports[0].place.line == 8);
    CHECK(values_of(manifest.architectures) == Strings{"80", "90a"});
    CHECK(values_of(manifest.nvcc_args) == Strings{"--std=c++20"});
    CHECK(values_of(manifest.nvrtc_args) == Strings{"-G"});
    CHECK(values_of(manifest.forms) == Strings{"on", "launch"});
    CHECK(manifest.jit);
    CHECK(manifest.checked);
    CHECK(manifest.host_code);
    CHECK(manifest.cpp_namespace.value == "a::b");
}

TEST_CASE_METHOD(Dsl, "a module may have several sources, and be relocatable") {
    const generator::Manifest manifest =
        read(program(R"(CUDA_MODULE(m, source_files("a.cu", "b.cu"), relocatable(), torch()))")).manifest;
    REQUIRE(manifest.sources.size() == 2);
    CHECK(manifest.sources[1].path == folder / "b.cu");
    CHECK(manifest.relocatable);
    CHECK(manifest.torch);
}

TEST_CASE_METHOD(Dsl, "a file may have several modules among code that cannot be read") {
    write("before.hpp", "\n#define WIDTH \"8\"\nconstexpr char shared[] = \"text\";");
    write("after.hpp", "");
    const std::string text = program(R"dsl(#include "before.hpp"
        #include <some/library.hpp>
        SOME_TEST("of a framework that is not here") { some::thing(); }
        CUDA_MODULE(one, source_file("one.cu"));
        namespace app { CUDA_MODULE(two, source(shared), definitions("W=" WIDTH)) }
        #include <two.hpp>
        #include "after.hpp"
        two::Module load(); )dsl");
    CHECK(read(text, "one").manifest.sources.at(0).path == folder / "one.cu");

    const auto [manifest, headers] = read(text, "two");
    const generator::Input source = manifest.sources.at(0);
    CHECK(source.text == "text");
    CHECK(source.place.file == folder / "before.hpp");
    CHECK(source.place.line == 3);
    CHECK(values_of(manifest.definitions) == Strings{"W=8"});
    CHECK(generator::contains(headers, generator::fs::canonical(folder / "before.hpp")));
    CHECK_FALSE(generator::contains(headers, generator::fs::canonical(folder / "after.hpp")));

    CHECK_CONTAINS(refusal([&] { return read(text); }), "declares several modules: one, two");
    CHECK_CONTAINS(refusal([&] { return read(text, "tree"); }), "has no CUDA_MODULE(tree, ...)");
}

TEST_CASE_METHOD(Dsl, "a wrong clause is refused by name") {
    const auto [clauses, message] = GENERATE(table<std::string, std::string>({
        {R"(sorce("a"))", "m.cpp:3:1: error: unknown clause 'sorce'; did you mean 'source'?"},
        {"exports(a),\n  exports(b)", "m.cpp:4:3: error: the clause 'exports' is repeated"},
        {"jit", "the clause 'jit' needs its parentheses"},
        {R"(jit("yes"))", "the clause 'jit' takes no argument"},
        {R"(header("a.cuh"))", "the clause 'header' takes two strings"},
        {R"(source("a"), source_file("b"))", "'source', 'source_file' or 'source_files', not two"},
        {R"(source("a\0b"))", "has a null character"},
        {R"(source(true ? "a" : "b"))", "neither a string literal nor a constant"},
        {"definitions(UNKNOWN)", "undeclared identifier 'UNKNOWN'"},
        {"architectures(90)", "cannot read this CUDA_MODULE"},
        {R"(source("a") jit())", "separated by commas"},
        {"jit())\nCUDA_MODULE(m, jit()", "m.cpp:4:1: error: the module 'm' is declared twice"},
    }));
    const std::string text = program("CUDA_MODULE(m,\n" + clauses + ")");
    CHECK_CONTAINS(refusal([&] { return read(text); }), message);
}

TEST_CASE_METHOD(Dsl, "a module takes 64 clauses and no more") {
    std::string text = program(R"(CUDA_MODULE(m, source(""))");
    for (int i = 1; i < 64; ++i) {
        text += R"(, header("a", ""))";
    }
    CHECK(read(text + ")").manifest.headers.size() == 63);
    CHECK_CONTAINS(refusal([&] { return read(text + ", jit())"); }), "64 clauses");
}

} // namespace
} // namespace cubind::test
