// Plays a profiler, which NVTX finds through the variable at the end. A real tool, such as compute-sanitizer, wins.

#include "fixture.hpp"

#ifdef CUBIND_HAS_NVTX
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

namespace cubind::test {
namespace {

/// Null while no test looks.
Lines* seen_ranges = nullptr;

int note_range(const char* name) {
    if (seen_ranges != nullptr) {
        seen_ranges->emplace_back(name);
    }
    return 0;
}

int attach_profiler(NvtxGetExportTableFunc_t export_table) {
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS))
        ->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    const auto install = [&](NvtxCallbackIdCore id, auto* function) {
        std::memcpy(static_cast<void*>(table[id]), static_cast<const void*>(&function), sizeof function);
    };
    install(NVTX_CBID_CORE_RangePushA, &note_range);
    install(NVTX_CBID_CORE_RangePop, +[] { return note_range("end"); });
    return 1;
}

template <class Marked>
Lines ranges_of(const Marked& marked) {
    Lines seen;
    seen_ranges = &seen;
    marked();
    seen_ranges = nullptr;
    return seen;
}

} // namespace

TEST_CASE("a profiler sees ranges begin and end", "[no-memcheck]") {
    CHECK(ranges_of([] {
              const Range outer("step");
              const Range inner("layer " + std::to_string(3));
          }) == Lines{"step", "layer 3", "end", "end"});
}

TEST_CASE_METHOD(OneDevice, "each run of a replay is a range", "[no-memcheck]") {
    Replay replay(stream);
    CHECK(ranges_of([&] { replay.run([](CaptureScope&) { const Range inner("layer"); }); }) ==
          Lines{"cubind::Replay::run", "layer", "end", "end"});
}

} // namespace cubind::test

extern "C" {
// NOLINTNEXTLINE(readability-identifier-naming): NVTX's own name
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = cubind::test::attach_profiler;
}
#endif
