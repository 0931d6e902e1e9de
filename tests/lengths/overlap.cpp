#include "common/ptx/overlap.hpp"

#include "common/analysis/facts.hpp"
#include "support/catch.hpp"

namespace cubind::test {
namespace {

std::string kernel_with(const std::string& body, const std::string& target = "sm_90") {
    return ".version 8.4\n.target " + target + R"(
.address_size 64
.const .u32 table;
.func waits() { griddepcontrol.wait; ret; }
.visible .entry k(.param .u64 p) // {
{
    .reg .b64 %p; .reg .b32 %r; .reg .pred %is;
    ld.param.u64 %p, [p];
)" + body + "\nret; }\n";
}

std::size_t count_in(const std::string& text, const std::string& word) {
    std::size_t count = 0;
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
        ++count;
    }
    return count;
}

TEST_CASE("kernels get the prologue from sm_90 on, and no line moves") {
    const auto [target, is_added] = GENERATE(table<std::string, bool>(
        {{"sm_75", false}, {"sm_89", false}, {"sm_90", true}, {"sm_90a, debug", true}, {"sm_120f", true}}));
    CAPTURE(target);
    const std::string plain = kernel_with("ld.global.nc.u32 %r, [%p];", target);
    const std::string edited = ptx::with_overlap(plain);
    CHECK((edited != plain) == is_added);
    CHECK(count_in(edited, "\n") == count_in(plain, "\n"));
    CHECK(ptx::with_overlap(edited) == edited);

    const analysis::Facts facts = analysis::facts_of(ptx::Program(edited), "k", {});
    CHECK(facts.waits == is_added);
    CHECK(facts.waits_first == is_added);
    CHECK(facts.reaches.size() == 1);
}

TEST_CASE("a kernel keeps its own wait, and is overlapped only if nothing can come before that") {
    const auto [body, waits_first] = GENERATE(table<std::string, bool>({
        {"griddepcontrol.launch_dependents; griddepcontrol.wait; st.u32 [%p], 1;", true},
        {"ld.global.u32 %r, [%p]; griddepcontrol.wait;", false},
        {"griddepcontrol.wait; ld.global.nc.u32 %r, [%p];", false},
        {"griddepcontrol.wait; ld.const.u32 %r, [table];", false},
        {"@%is griddepcontrol.wait; st.u32 [%p], 1;", false},
        {"@%is ret; griddepcontrol.wait;", false},
        {"@%is bra past; griddepcontrol.wait; past: st.u32 [%p], 1;", false},
        {"call waits;", false},
    }));
    CAPTURE(body);
    const std::string text = kernel_with(body);
    CHECK(ptx::with_overlap(text) == text);
    CHECK(analysis::facts_of(ptx::Program(text), "k", {}).waits_first == waits_first);
}

TEST_CASE("a kernel that only admits the next one gets the wait alone") {
    const std::string edited = ptx::with_overlap(kernel_with("st.u32 [%p], 1; griddepcontrol.launch_dependents;"));
    CHECK(count_in(edited, "launch_dependents") == 1);
    CHECK(analysis::facts_of(ptx::Program(edited), "k", {}).waits_first);
}

} // namespace
} // namespace cubind::test
