// What the generator leaves out or starts early to save time, none of which may change a module.

#include "compile/head_start.hpp"
#include "compile/host_bodies.hpp"
#include "compile/implicit_headers.hpp"
#include "compile/instances.hpp"
#include "generator/harness.hpp"

namespace cubind::generator::test {
namespace {

std::string in_system_header(const std::string& text) {
    return "# 1 \"library.h\" 1 3\n" + text + "\n# 2 \"source.cu\" 2\n";
}

bool keeps_body(const std::string& code) {
    return without_host_bodies(in_system_header(code)).find("work") != std::string::npos;
}

/// A Python whose PyTorch has these headers.
std::string python_with_torch(const Project& project, const std::string& header) {
    project.add("torch/library.h", header);
    const std::string folder = (project.scratch.path() / "torch").string();
    const std::string python =
        project.add("python", "#!/bin/sh\necho 'flag -std=c++17'; echo 'folder " + folder + "'\n");
    fs::permissions(python, fs::perms::owner_all);
    return python;
}

} // namespace

TEST_CASE("a head start waits at its gate, though an earlier pass left a file there") {
    const generator::ScratchFolder scratch;
    const std::filesystem::path gate = scratch.path() / "gate";
    generator::write_file(gate, "");
    const generator::HeadStart started(gate, [] { return generator::Outcome(); });
    CHECK(std::filesystem::is_fifo(gate));
}

TEST_CASE("the bodies of plain host functions in system headers are left out") {
    for (const char* code :
         {"inline int f(int a = 1) { work; }", "namespace a { struct B final : C<int> { void f() const& { work; } }; }",
          "struct A { A() : b{1}, c(2) { work; } };", "struct A { A& operator=(A&&) noexcept { work; } };",
          R"x(extern "C" { void f() { g("}", '}', 1'000, R"a(})")a"); work; } })x",
          "template <class T> struct A { T b; }; __attribute__((host)) void f() { work; }"}) {
        INFO(code);
        CHECK_FALSE(keeps_body(code));
    }
    const std::string text = in_system_header("void f() {\n a;\n# 40 \"library.h\" 3\n b; }") + "void g() { work; }";
    const std::string shortened = without_host_bodies(text);
    CHECK(std::ranges::count(shortened, '\n') == std::ranges::count(text, '\n'));
    CHECK_CONTAINS(shortened, "\n# 40 \"library.h\" 3\n}");
    CHECK_CONTAINS(shortened, "void g() { work; }");
}

TEST_CASE("every body that device code or a kernel's instance may depend on is kept") {
    for (const char* code :
         {"constexpr int f() { work; }", "inline auto f() { work; }", "decltype(auto) f() { work; }",
          "void f(auto a) { work; }", "__attribute__((device)) void f() { work; }",
          "inline __attribute__((host)) __attribute__((device)) int f() { work; }",
          "template <class T> void f() { work; }", "template <class T = int> struct A { void f() { work; } };",
          "struct A { constexpr A() : b{1}, c(2) { work; } };", "template <class T> A<T>::A() : b{1}, c(2) { work; }",
          "int (*f)() = []() { work; };", "int a[sizeof(b)]{work};", "enum class A : decltype(1) { work };",
          "struct alignas(8) A { int work; };",
          "template <int N> __attribute__((global)) void k(); void f() { work; }"}) {
        INFO(code);
        CHECK(keeps_body(code));
    }
}

TEST_CASE_METHOD(Project,
                 "TORCH gives PyTorch's flags, and a function that an earlier declaration made device code works") {
    const std::string python = python_with_torch(*this, "struct A { __device__ static int get(); };\n"
                                                        "inline int A::get() { return 31337; }");
    const std::string source =
        add("k.cu", "#include <library.h>\n#if __CUDA_NO_HALF_OPERATORS__ && !__CUDA_NO_HALF_CONVERSIONS__\n"
                    "__global__ void TORCH_EXTENSION_NAME(int* out) { *out = A::get(); }\n#endif");
    CHECK_CONTAINS(header_of(source, {"--torch", "--torch-python", python, "--arch", "90-virtual", "--python",
                                      "--nvcc-arg=-U__CUDA_NO_HALF_CONVERSIONS__"}),
                   "void sample(");
    CHECK_CONTAINS(read_file(out / "sample/kernels.bin"), "31337");
}

TEST_CASE_METHOD(Project, "TORCH is refused without PyTorch, and for a JIT module") {
    const std::string source = add("k.cu", "__global__ void k() {}");
    check_refused(source, {"--torch", "--torch-python", "/no/python"},
                  {"cannot find PyTorch's headers with '/no/python'"});
    check_refused(source, {"--torch", "--jit"}, {"a JIT module cannot have TORCH"});
}

TEST_CASE("only a source that cannot see namespace std is compiled without its special functions") {
    const auto may_use = [](const std::string& text, const std::string& flag = "-std=c++17") {
        Manifest manifest;
        manifest.sources.push_back({.text = text});
        manifest.nvcc_args.push_back({flag});
        return may_use_std(manifest);
    };
    CHECK_FALSE(may_use("#include <stdint.h>\r\n# include <cuda_fp16.h>\n// The results include a stddev."));
    for (const char* text : {"// 5\" wide\nstd::numeric_limits<int> a;", "using namespace std;", "#include \"own.h\"",
                             "#include <vector>", "#include HEADER", "#define NAME(a) a##d", "#if __cpp_lib_byte"}) {
        INFO(text);
        CHECK(may_use(text));
    }
    for (const char* flag : {"-include", "--pre-include=a.h", "-DLIMITS=std::numeric_limits", "-Xcompiler=@flags"}) {
        INFO(flag);
        CHECK(may_use("", flag));
    }
}

TEST_CASE("a source seems to have instances if it launches or instantiates a kernel template") {
    CHECK(seems_to_have_instances("template <class T> __global__ void k(T); void f() { k<<<1, 1>>>(0); }"));
    CHECK(seems_to_have_instances("#include \"k.cuh\"\nvoid f() { k<int><<<1, 1>>>(0); }"));
    CHECK(seems_to_have_instances("#include \"k.cuh\"\ntemplate __global__ void k<int>(int);"));
    CHECK_FALSE(seems_to_have_instances("template <class T> __global__ void k(T) {}"));
    CHECK_FALSE(seems_to_have_instances("template <class T> T g(); __global__ void k(); void f() { k<<<1, 1>>>(); }"));
}

TEST_CASE_METHOD(Project, "a source with instances binds even if nvcc refuses it without the assertions") {
    const std::string source =
        add("k.cu", "static __global__ void unused() {}\n"
                    "template <int N> __global__ void step() {} template __global__ void step<7>();");
    CHECK_CONTAINS(header_of(source, {"--nvcc-arg=--Werror=all-warnings"}), "step<7>");
}

TEST_CASE_METHOD(Project, "a compiler that cannot wait at the gate is run again, and gives the same module") {
    const std::string source =
        add("k.cu", "static __device__ int hidden; __global__ void k(int* p) { *p = ++hidden; }");
    REQUIRE(generate(source, {"--nvcc-arg=-lineinfo"}).status == 0);
    const auto with_head_start = outputs();
    const std::string launcher = add("launcher", R"sh(#!/bin/sh
for output; do :; done
find "$(dirname "$output")" -type l -name cubind_gate -delete -print >>"$0.log"
exec "$@"
)sh");
    fs::permissions(launcher, fs::perms::owner_all);
    REQUIRE(generate(source, {"--nvcc-arg=-lineinfo", "--launcher", launcher}).status == 0);
    CHECK_CONTAINS(read_file(launcher + ".log"), "cubind_gate");
    CHECK(outputs() == with_head_start);
}

} // namespace cubind::generator::test
