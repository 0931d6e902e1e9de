// NVRTC has no call that assembles PTX. The driver has one, but it needs a device, and refuses the PTX of a newer
// NVRTC. So the PTX goes back to NVRTC as the inline assembly of one function, which closes that function at its start
// and opens another at its end. ptxas drops those two, and the cubin is the one that the source itself would give.

#include "jit/edited_code.hpp"

#include "core/text.hpp"

namespace cubind::detail {
namespace {

std::string as_inline_assembly(std::string_view ptx) {
    // NVRTC writes its own directives up to this one.
    const std::size_t start = std::min(ptx.find('\n', ptx.find("\n.address_size") + 1), ptx.size());
    std::string source = R"(extern "C" __device__ __attribute__((used)) void cubind_before() { asm volatile("ret; })";
    for (const char letter : ptx.substr(start)) {
        if (letter == '\n') {
            source += "\\n";
        } else {
            source.append(letter == '"' || letter == '\\' || letter == '?' ? "\\" : "").push_back(letter);
        }
    }
    return source + R"(\n.func cubind_after() {"); })";
}

/// Lines and debug information are in the PTX already, so only ptxas is asked for them.
std::string for_ptxas(const std::string& argument) {
    if (argument == "-lineinfo" || argument == "--generate-line-info") {
        return "-Xptxas=-lineinfo";
    }
    return argument == "-G" || argument == "--device-debug" ? "-Xptxas=-g" : argument;
}

} // namespace

jit::Compiled run_nvrtc_and_edit(const Program& program, const EditPtx& edit) {
    Program front_end = program;
    front_end.ptx = true;
    front_end.arguments.front() = common::replace_all(program.arguments.front(), "=sm_", "=compute_");
    jit::Compiled compiled = run_nvrtc(front_end);
    if (compiled.code.empty()) {
        return compiled;
    }
    compiled.code = edit(compiled.code);
    if (program.ptx) {
        return compiled;
    }

    Program assembler{program.name, as_inline_assembly(compiled.code), {}, {}, {}};
    for (const std::string& argument : program.arguments) {
        if (!argument.starts_with("-D")) {
            assembler.arguments.push_back(for_ptxas(argument));
        }
    }
    jit::Compiled assembled = run_nvrtc(assembler);
    compiled.ptx = std::exchange(compiled.code, std::move(assembled.code));
    compiled.log += assembled.log;
    return compiled;
}

} // namespace cubind::detail
