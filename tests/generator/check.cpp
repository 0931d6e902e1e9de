#include "common/check/rewrite.hpp"
#include "generator/harness.hpp"

#include <fmt/core.h>

#include <sstream>

namespace cubind::generator::test {
namespace {

/// Rewrites a kernel whose pointers p and q are in %p and %q, and whose 64-bit number is in %n. %i is an index.
checking::Rewritten rewritten(std::string_view body, std::size_t registers = 0, std::string_view more = "") {
    const std::string ptx = fmt::format(R"(.version 9.0
.target sm_90
.global .align 4 .b8 table[32] = {{1, 2}};
.extern .global .b8 unsized[];
.shared .align 16 .b8 tile[64];
.extern .func elsewhere(.param .b64 in);
.extern .func free(.param .b64 in);
.func helper(.param .b64 in) {{ .reg .b64 %a; ld.param.u64 %a, [in]; st.global.u64 [%a], %a; ret; }}
.func if_same(.param .b64 in, .param .b64 out) {{
    .reg .b64 %a, %b; .reg .pred %is;
    ld.param.u64 %a, [in]; ld.param.u64 %b, [out]; setp.eq.u64 %is, %a, %b; @%is st.global.u64 [%a], %a; ret;
}}
.func if_before(.param .b64 in, .param .b64 end) {{
    .reg .b64 %a, %b; .reg .pred %is;
    ld.param.u64 %a, [in]; ld.param.u64 %b, [end]; setp.lt.u64 %is, %a, %b; @%is st.global.u64 [%a], %a; ret;
}}
.visible .entry k(.param .u64 p, .param .align 8 .b8 q[16], .param .u64 n{}) {{
    .reg .b64 %p, %q, %n, %i, %a<4>; .reg .b32 %r, %s; .reg .pred %is;
    ld.param.u64 %p, [p]; ld.param.u64 %q, [q+0]; ld.param.u64 %n, [n];
    mul.wide.u32 %i, %r, 4;
    cvta.to.global.u64 %p, %p; cvta.to.global.u64 %q, %q;
    {}
    ret;
}}
.file 1 "/home/some one/k.cu"
.file 2 "/toolkit/intrinsics.h"
)",
                                        more, body);
    return checking::add_instrumented_kernels(
        ptx, {.registers = [&](std::string_view) { return registers; },
              .is_library = [](const std::string& path) { return path.starts_with("/toolkit"); }});
}

checking::Plan plan_of(const checking::Rewritten& code) {
    checking::Plan plan;
    std::istringstream lines(code.plan);
    for (std::string line; std::getline(lines, line);) {
        REQUIRE(plan.read_line(line));
    }
    return plan;
}

/// What each bound is of and how wide it is, the variables, a star if a pointer is looked up, and then a question mark
/// for each access that is not traced.
std::string traced(std::string_view body) {
    const checking::Rewritten code = rewritten(body);
    const checking::Plan plan = plan_of(code);
    std::string text;
    for (const checking::KernelPlan& kernel : plan.kernels) {
        for (const checking::Bound& bound : kernel.bounds) {
            text += fmt::format("{}{}{}{} ", "pqn"[bound.parameter], bound.offset != 0 ? "8" : "",
                                bound.writes ? "=" : ":", bound.width);
        }
        text += kernel.uses_table ? "* " : "";
    }
    for (const auto& [id, variable] : plan.variables) {
        text += variable.name + " ";
    }
    return std::string(trim(text + std::string(code.kernels.at("k").untraced, '?')));
}

TEST_CASE("an address is traced to where it came from, unless it may have left that object") {
    const auto [steps, expected] = GENERATE(table<std::string, std::string>({
        {"cvta.to.global.u64 %a1, %p; add.s64 %a0, %i, %a1;", "p=4"},
        {"mad.wide.s32 %a0, %r, 4, %q;", "q=4"},
        {"mad.lo.s64 %a1, %n, %n, %q; sub.s64 %a0, %a1, %i;", "q=4"},
        {"add.s64 %a0, %p, %n;", "p=4"},
        {"mov.u64 %a1, table; cvta.global.u64 %a0, %a1;", "table"},
        {"mov.b64 %a1, q; ld.param.v2.u64 {%a0, %a2}, [%a1];", "q=4"},
        {"selp.b64 %a0, %p, %q, %is;", "q:1 p:1"},
        {"bra b; a: add.s64 %a0, %a1, 4; bra c; b: mov.u64 %a1, %q; bra a; c:", "q=4"},
        {"add.s64 %a1, %p, %i; sub.s64 %a2, %a1, %p; add.s64 %a0, %q, %a2;", "q=4"},
        {"sub.s64 %a1, %i, %n; shl.b64 %a2, %a1, 2; add.s64 %a0, %q, %a2;", "q=4"},
        {"mov.u64 %a0, %p; { .reg .b64 %a0; mov.u64 %a0, %q; } /* mov.u64 %a0, %q; */", "p=4"},
        {"cvta.local.u64 %a0, %i;", ""},
        {"sub.s64 %a0, %p, %n;", "p=4"},
        {"neg.s64 %a1, %n; add.s64 %a0, %p, %a1;", "p=4"},
        {"ld.global.f64 %a1, [%p]; rcp.rn.f64 %a1, %a1; cvt.rzi.s64.f64 %a2, %a1; add.s64 %a0, %q, %a2;", "p:8 q=4"},
        {"ld.param.u64 %a0, [q+8];", "q8=4"},
        {"mov.b64 %a1, q; cvta.param.u64 %a2, %a1; add.s64 %a3, %a2, 4; ld.u64 %a0, [%a3+4];", "q8=4"},
        {"ld.param.u64 %a1, [q+8]; mul.lo.s64 %a2, %n, 3; add.s64 %a0, %n, %a1;", "q8=4"},
        {"ld.param.u64 %a1, [q+8]; add.s64 %a0, %n, %a1;", "q8:1 n:1"},
        {"mov.u32 %s, tile; xor.b32 %s, %s, 16; cvt.u64.u32 %a1, %s; cvta.shared.u64 %a0, %a1;", "tile"},
        {"ld.global.u64 %a0, [%p];", "p:8 *"},
        {"mov.b64 %a1, q; add.s64 %a2, %a1, %i; ld.param.u64 %a0, [%a2];", "*"},
        {"cvta.shared.u64 %a0, %i;", "*"},

        {"mov.u64 %a0, unsized;", "?"},
        {"and.b64 %a0, %p, -4;", "?"},
        {"and.b64 %a1, %p, 3; sub.s64 %a0, %p, %a1;", "?"},
        {"sub.s64 %a1, %q, %p; add.s64 %a0, %p, %a1;", "?"},
        {"sub.s64 %a1, %q, %p; mad.lo.s64 %a0, %a1, %n, %p;", "?"},
        {"sub.s64 %a1, %q, %p; cvt.u32.u64 %r, %a1; mad.wide.s32 %a0, %r, 4, %p;", "?"},
        {"cvt.u32.u64 %r, %q; sub.s32 %r, %r, 1; mul.wide.s32 %a1, %r, 4; add.s64 %a0, %p, %a1;", "?"},
        {"sub.s64 %a1, %p, %n; add.s64 %a0, %n, %a1;", "?"},
        {"mov.u64 %a1, 0; a: add.s64 %a0, %p, %a1; sub.s64 %a1, %q, %p; @%is bra a;", "?"},
    }));
    CAPTURE(steps);
    CHECK(traced(steps + " st.u32 [%a0+4], %r;") == expected);
}

TEST_CASE("a distance that is made from a pointer's own low bits says nothing of alignment") {
    const auto alignment_after = [](const std::string& steps) {
        const std::string store = " cvt.u64.u32 %a1, %r; add.s64 %a0, %p, %a1; st.v2.u64 [%a0], {%n, %n};";
        return plan_of(rewritten(steps + store)).kernels.at(0).bounds.at(0).alignment;
    };
    CHECK(alignment_after("shl.b32 %r, %s, 4;") == 16);
    CHECK(alignment_after(".reg .b32 %low; cvt.u32.u64 %s, %p; neg.s32 %low, %s; and.b32 %r, %low, 15;") == 1);
}

TEST_CASE("pointers that a called function compares count as compared in the kernel") {
    const auto compared_by = [](std::string_view callee) {
        const std::string call =
            fmt::format("{{ .param .b64 a; .param .b64 b; st.param.b64 [a], %p; st.param.b64 [b], %q;"
                        "call.uni {}, (a, b); }}",
                        callee);
        return plan_of(rewritten(call)).kernels.at(0).bounds.at(0).compared;
    };
    CHECK(compared_by("if_same") == checking::Compared::ForEquality);
    CHECK(compared_by("if_before") == checking::Compared::Somehow);
    CHECK(compared_by("helper") == checking::Compared::Never);
}

TEST_CASE("each kind of access has its width, or counts as untraced") {
    const auto [access, expected] = GENERATE(table<std::string, std::string>({
        {"@!%is ld.global.nc.L2::128B.v4.f32 {%r, %r, %r, %r}, [%p + 16];", "p:16"},
        {"ld.global.u8 %r, [table+3];", "table"},
        {"atom.add.noftz.bf16x2 %r, [%q], %r;", "q=4"},
        {"red.relaxed.gpu.global.add.v2.f32 [%q], {%r, %r};", "q=8"},
        {"cp.async.cg.shared.global.L2::cache_hint [%r], [%p], 16, %n;", "p:16"},
        {"cp.async.cg.shared.global [%r], [%p], 16, %is;", "p:16"},
        {"cp.async.cg.shared.global [%r], [%p], 16, %r;", "p:1"},
        {"cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%q], [%r], 64;", "q=64"},
        {"st.shared::cta.u32 [tile+4], %r; ld.shared.u32 %r, [%r];", "tile"},
        {"{ .shared .b32 own[4]; st.shared.u32 [own+4], %r; }", ""},
        {"ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r}, [tile];", "tile"},
        {"wmma.store.d.sync.aligned.row.m16n16k16.global.f32 [%p], {%r};", "p=1024"},
        {"st.shared::cluster.u32 [%r], %r;", "?"},
        {"prefetch.global.L2 [%p]; cp.async.commit_group;", ""},
        {"cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%p, {%r}], [%r];", "?"},
        {"tex.1d.v4.s32.s32 {%r, %r, %r, %r}, [%n, {%r}];", "?"},
        {"{ .param .b64 in; st.param.b64 [in], %q; call.uni\n helper,\n (in); }", "q:1"},
        {"mov.u64 %a0, helper; call %a0, (%q), shape;", "*"},
        {"call elsewhere, (%q); call free, (%q);", "* ?"},
    }));
    CAPTURE(access);
    CHECK(traced(access) == expected);
}

TEST_CASE("an access in a library's code has the line that it was inlined into") {
    const std::string plan = rewritten(R"(
        .loc 1 7 3
        .loc 2 90 1, function_name $a, inlined_at 1 7 3
        .loc 2 40 1, function_name $b, inlined_at 2 90 1
        st.u32 [%p], %r;
        .loc 1 3 1, function_name $c, inlined_at 1 8 3
        .loc 1 0 1
        ld.u32 %r, [%p];)")
                                 .plan;
    CHECK_CONTAINS(plan, " wrote 4 k.cu:7\n");
    CHECK_CONTAINS(plan, " read 4 k.cu:3\n");
}

TEST_CASE("the accesses of a function count wherever it may be called from, and once in all") {
    CHECK(rewritten("mov.u64 %a0, helper; call %a0, (%q), shape;").kernels.at("k").traced == 1);
    const checking::Rewritten caller = rewritten("call helper, (%p); call helper, (%q); call elsewhere, (%q);");
    CHECK(checking::untraced_text(caller.total) ==
          "1 of 2 accesses is not checked (1 for calls to code that is not instrumented)");
    const checking::Rewritten callee = checking::add_instrumented_kernels(
        ".visible .func elsewhere(.param .b64 in) { .reg .b64 %a; ld.param.u64 %a, [in]; st.u64 [%a], %a; "
        "and.b64 %a, %a, 4; tex.1d.v4.s32.s32 {%a}, [%a, {%a}]; }",
        {.is_relocatable = true});
    const std::array linked{&caller.functions, &callee.functions};
    CHECK(checking::untraced_text(checking::count_from({"k"}, caller.functions, linked)) ==
          "1 of 3 accesses is not checked (1 through textures or tensor maps)");
}

TEST_CASE("an instrumented copy waits for the kernel ahead of it before it touches memory") {
    const std::string ptx = checking::add_instrumented_kernels(
                                ".entry k() { .reg .b64 %a; griddepcontrol.wait; call %a, (), shape; ret; }", {})
                                .ptx;
    const std::string copy = ptx.substr(ptx.find(".entry cubind_checked_k"));
    CHECK(copy.find("griddepcontrol.wait") < copy.find("ld."));
    CHECK_CONTAINS(copy, "st.global");
}

TEST_CASE("an instrumented copy has its own names for the labels that debug information refers to") {
    const std::string ptx = rewritten("$L__tmp1: st.u32 [%p], %r; @%is bra $L__tmp1;").ptx;
    const std::size_t start = ptx.find(".entry cubind_checked_k");
    CHECK(ptx.find("$L__tmp1", start) == std::string::npos);
    CHECK_CONTAINS(ptx.substr(start), "$cubind_tmp1:");
    CHECK_CONTAINS(ptx.substr(start), "bra $cubind_tmp1;");
}

TEST_CASE("an instrumented copy runs blocks as large as its kernel does, and needs room for its parameter") {
    const std::string body = "st.u32 [%p], %r;";
    CHECK_CONTAINS(rewritten(body, 12).ptx, ".maxnreg 64\n");
    CHECK_CONTAINS(rewritten(body, 97).ptx, ".maxnreg 128\n");
    CHECK_CONTAINS(rewritten(body, 170).ptx, ".maxnreg 255\n");
    // With no room for its ranges it looks its pointers up.
    CHECK(plan_of(rewritten(body, 0, ", .param .b8 large[32700]")).kernels.at(0).uses_table);
    const checking::Rewritten crowded = rewritten(body, 0, ", .param .b8 large[32720]");
    CHECK(crowded.ptx.find(checking::instrumented_prefix) == std::string::npos);
    CHECK(crowded.kernels.at("k").untraced == 1);
}

TEST_CASE("instrumenting gives no register limit to a kernel that sets its own, and keeps out of a call") {
    const std::string ptx = rewritten(R"(setmaxnreg.dec.sync.aligned.u32 24; st.u32 [%p], %r;
        { .param .b64 in; st.param.b64 [in], %n; shape: .callprototype ()_ (.param .b64 _); call %n, (in), shape; })",
                                      12)
                                .ptx;
    const std::string copy = ptx.substr(ptx.find(".entry cubind_checked_k"));
    CHECK(copy.find(".maxnreg") == std::string::npos);
    CHECK(copy.find("cubind", copy.find(".param .b64 in")) > copy.find("call %n"));
}

TEST_CASE_METHOD(Project, "checks leave the bindings as they are, and inspect counts the accesses") {
    const std::string source = add("rows.cu", "__global__ void first(float** rows, float* out) { "
                                              "for (int i = 0; i < 3 && out; ++i) out[i] = rows[threadIdx.x][0] + "
                                              "tex1Dfetch<float>(i, 0); }");
    const std::string header = header_of(source);
    auto plain = outputs();
    CHECK(header_of(source, {"--default-checked"}) == header);
    auto checked = outputs();
    CHECK(plain.extract("sample.images.cpp").mapped().find(checking::instrumented_prefix) == std::string::npos);
    CHECK_CONTAINS(checked.extract("sample.images.cpp").mapped(), " wrote 4 rows.cu:1");
    CHECK(plain == checked);

    // Debug information names the kernel's labels, which its instrumented copy must not define again.
    const Result inspected = cubind({"inspect", "--source", source, "--checked", "--nvcc-arg=-G"});
    CHECK_CONTAINS(inspected.output, "accesses on 90: 4 checked, 1 untraced");
    CHECK_CONTAINS(inspected.errors, "rows.cu:1:1: note: in module 'rows', 1 of 5 accesses is not checked");
}

} // namespace
} // namespace cubind::generator::test
