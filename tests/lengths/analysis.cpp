#include "common/analysis/facts.hpp"
#include "support/catch.hpp"

namespace cubind::test {
namespace {

/// A kernel whose pointers p and q are in %p and %q. %i is the thread's offset.
analysis::Facts facts_of(const std::string& body) {
    const ptx::Program program(R"(.func helper(.param .b64 in) { ret; }
.visible .entry k(.param .u64 p, .param .u64 q) {
    .reg .b64 %p, %q, %i, %a; .reg .b32 %r; .reg .pred %is;
    ld.param.u64 %p, [p]; ld.param.u64 %q, [q]; mov.u32 %r, %tid.x; cvt.u64.u32 %i, %r;
)" + body + "\nret; }");
    return analysis::facts_of(program, "k", {});
}

TEST_CASE("a stack has no bound if a call can come back to its caller, or if it grows") {
    const auto [first, second, is_unbounded] = GENERATE(table<std::string, std::string, bool>({
        {"", "call second;", false},
        {"call second; call second;", "", false},
        {"call first;", "", true},
        {"call second;", "call first;", true},
        {"call second;", "alloca.u64 %a, %b;", true},
        {"call second;", "p: .callprototype _ (); call %a, p;", true},
    }));
    CAPTURE(first, second);
    const ptx::Program program(".func first() {" + first + "}\n.func second() {" + second +
                               "}\n.entry k() { call first; }");
    CHECK(analysis::facts_of(program, "k", {}).has_unbounded_stack == is_unbounded);
}

TEST_CASE("the code says whether each pointer is read or written, unless it is lost from sight") {
    // A letter for each pointer: None, Read, Write or Unknown.
    const auto [body, expected] = GENERATE(table<std::string, std::string>({
        {"", "NN"},
        {"add.s64 %a, %p, %i; ld.global.u32 %r, [%a]; st.u32 [%q+4], %r;", "RW"},
        {"atom.add.u32 %r, [%p], 1; red.global.add.u32 [%q], 1;", "WW"},
        {"selp.b64 %a, %p, %q, %is; st.u32 [%a], 0;", "WW"},
        {"bra b; a: st.u32 [%a], 0; ret; b: mov.u64 %a, %q; bra a;", "NW"},
        {"cp.async.cg.shared.global [%r], [%p], 16; prefetch.global.L2 [%q];", "RR"},
        {"setp.eq.u64 %is, %p, 0; selp.b64 %a, 0, 4, %is; add.s64 %a, %q, %a; st.u32 [%a], 0;", "NW"},
        {"st.u64 [%q], %p;", "UW"},
        {"shr.u64 %a, %p, 2; shl.b64 %a, %a, 2; st.u32 [%a], 0;", "UN"},
        {"{ .param .b64 in; st.param.b64 [in], %p; call helper, (in); }", "UN"},
        {"ld.u64 %a, [%p]; st.u32 [%a], 0;", "UU"},
        {"mov.b64 %a, q; cvta.param.u64 %a, %a; ld.u64 %a, [%a]; st.u32 [%a], 0;", "NW"},
        {"tomorrow.b64 [%p];", ""},
    }));
    CAPTURE(body);
    std::string found;
    for (const bindings::ParameterFacts& parameter : facts_of(body).parameters) {
        found += "NRWU"[static_cast<int>(parameter.access)];
    }
    CHECK(found == expected);
}

TEST_CASE("a kernel is not checked past its budget, or with code that is not known") {
    const std::string store = "add.s64 %a, %p, %i; st.u8 [%a], 0;";
    REQUIRE(facts_of(store).reaches.size() == 1);
    std::string long_run;
    for (int i = 0; i < 100'000; ++i) {
        long_run += "add.s32 %r, %r, 3;";
    }
    for (const char* more :
         {long_run.c_str(), "tomorrow.b32 %r;", "clusterlaunchcontrol.try_cancel [%r];", ".loc 1 2 3 exit;\n",
          "targets: .branchtargets a; brx.idx %r, targets; a:", "@%is bra b; a: mov.u32 %r, 0; b: @%is bra a;"}) {
        INFO(std::string_view(more).substr(0, 40));
        CHECK(facts_of(store + more).reaches.empty());
    }
}

TEST_CASE("steps that point outside their list or a parameter are not sound") {
    analysis::Facts facts = facts_of("ld.param.u64 %a, [q]; shl.b64 %a, %a, 2; add.s64 %a, %a, %p; st.u32 [%a], 0;");
    REQUIRE(analysis::are_sound(facts.view(), std::array<std::size_t, 2>{8, 8}));
    CHECK_FALSE(analysis::are_sound(facts.view(), std::array<std::size_t, 2>{8, 4}));
    facts.steps.front().op = bindings::Op::Multiply;
    CHECK_FALSE(analysis::are_sound(facts.view(), std::array<std::size_t, 2>{8, 8}));
}

} // namespace
} // namespace cubind::test
