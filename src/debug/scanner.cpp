#include "debug/scanner.hpp"

#include "core/registry.hpp"
#include "driver/graph_lifetime.hpp"
#include "launch/describe.hpp"
#include "lengths/parameter_names.hpp"

namespace cubind::detail {
namespace {

constexpr std::string_view scan_ptx =
#include <scan_ptx.inc>
    ;

/// Nothing tells when a line has ended. So past either of these, each line starts afresh. Graphs hold their own marks.
constexpr std::size_t most_lines = 64;
constexpr std::size_t most_bytes = std::size_t{1} << 30U;

Ref<ModuleState> load_scan_kernel(Device& device) {
    static_assert(sizeof(ScanRange) == 64 && sizeof(Scan) == 264 && scan_threads == 256, "scan.ptx spells these out");
    static constexpr std::array parameters{ParameterInfo{.name = "report", .size = sizeof(void*), .id = type_id<void*>},
                                           ParameterInfo{.name = "scan", .size = sizeof(Scan)}};
    static constexpr std::array kernels{
        KernelInfo{.name = "scan", .parameters = parameters, .may_follow_pointers = false}};
    static constexpr std::array<bindings::KernelFacts, 2> facts{
        {{.waits = false, .uses_variables = false}, {.waits = true, .uses_variables = false, .waits_first = true}}};

    const bool waits = device.info().capability >= 90;
    const std::string code = waits ? std::string(scan_ptx)
                                   : replace_all(replace_all(std::string(scan_ptx), "    griddepcontrol", "// "),
                                                 ".target sm_90", ".target sm_50");
    const int tier = waits ? 90 : 50;
    auto module = make_ref<ModuleState>(device, "cubind", Artifact{ArtifactKind::PtxJit, concat(tier), tier, {}}, code);
    module->bind({"cubind", kernels, {}}, "cubind_scan", &facts.at(waits ? 1 : 0));
    static_cast<void>(module->bound_kernel(0).facts());
    return module;
}

} // namespace

ScanMarks::ScanMarks(Device& its_device, std::size_t its_bytes) : device(&its_device), bytes(its_bytes) {
    check(driver().mem_alloc(&address, bytes), "allocate ", bytes, " bytes for CUBIND_DEBUG to mark NaNs in");
}

ScanMarks::~ScanMarks() {
    if (const ContextGuard guard{*device, std::nothrow}) {
        const IncidentalWaits incidental;
        wait_until_idle(*device);
        driver_in_use().mem_free(address).ignore();
    }
}

Ref<Scanner> Scanner::of(Device& device) {
    return process().scanners.get().find_or_add([&](const Scanner& each) { return &each.device == &device; },
                                                [&] { return Ref<Scanner>(new Scanner(device)); });
}

Scanner::Scanner(Device& its_device) : device(its_device), module_(load_scan_kernel(device)) {
    void* memory = nullptr;
    check(driver().mem_host_alloc(&memory, sizeof(ScanReport), CU_MEMHOSTALLOC_PORTABLE),
          "pin memory for CUBIND_DEBUG to report NaNs in");
    report_ = new (memory) ScanReport;
    device.reports.add(*this);
}

// The modules of the kernels that kept it have waited for their running work.
Scanner::~Scanner() {
    process().scanners.get().remove(this);
    const ContextGuard guard(device, std::nothrow);
    CUcontext current = nullptr;
    device.reports.remove(*this, guard && driver_in_use().ctx_get_current(&current).ok());
    if (guard) {
        driver_in_use().mem_free_host(report_).ignore();
    }
}

std::uint64_t Scanner::number_of(Label label) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = numbers_.try_emplace(std::move(label), labels_.size());
    if (is_new) {
        labels_.push_back(&entry->first);
    }
    return entry->second;
}

Ref<ScanMarks> Scanner::marks_for(const Line& line, std::size_t bytes, CUgraph foreign_graph) {
    constexpr std::size_t step = std::size_t{1} << 16U;
    // These are destroyed after the lock is released, since that waits for the device.
    std::map<Line, Ref<ScanMarks>> dropped;
    std::vector<Ref<ScanMarks>> replaced;
    const std::lock_guard lock(mutex_);
    const auto known = marks_.find(line);
    if (known != marks_.end() && known->second->bytes >= bytes) {
        return known->second;
    }
    // A line that keeps growing does so in few steps.
    const std::size_t wanted = known != marks_.end() ? std::max(bytes, known->second->bytes / 4 * 5) : bytes;
    std::size_t held = 0;
    std::ranges::for_each(marks_, [&](const auto& each) { held += each.second->bytes; });
    if (marks_.size() == most_lines || held > most_bytes) {
        dropped.swap(marks_);
    }
    const auto made = make_ref<ScanMarks>(device, (wanted / step + 1) * step);
    if (foreign_graph != nullptr) {
        std::ranges::for_each(in_foreign_graphs_, [&](const auto& each) { replaced.push_back(each.second); });
        std::erase_if(in_foreign_graphs_, [](const auto& each) { return each.first.expired(); });
        in_foreign_graphs_.emplace_back(lifetime_of(foreign_graph, "tie the marks of NaNs to a captured graph"), made);
    }
    replaced.push_back(std::exchange(marks_[line], made));
    return made;
}

void Scanner::with_work(const Scan& scan, Object* kept, CallableRef<const Work&> use) const {
    constexpr std::uint64_t bytes_of_block = std::uint64_t{scan_threads} * 16;
    std::uint64_t blocks = 1;
    unsigned rows = 1;
    for (unsigned row = 0; const ScanRange& range : scan.ranges) {
        ++row;
        rows = range.bytes != 0 ? row : rows;
        blocks = std::max(blocks, (range.bytes + bytes_of_block - 1) / bytes_of_block);
    }
    Kernel& kernel = module_->bound_kernel(0);
    // Enough to use the memory's whole speed, and few enough to leave room for the next kernel to start.
    const auto most_blocks = 2 * static_cast<std::uint64_t>(device.info().multiprocessors);
    const LaunchConfig config{
        .grid = {std::min(blocks, most_blocks), rows}, .block = scan_threads, .dependent_launch = kernel.facts().waits};
    // As a raw pointer, the report keeps the scan in its place under `Order::ByData`.
    void* const report = report_;
    const std::array<Argument, 2> arguments{report, scan};
    use({kernel, device, arguments, kept, config});
}

std::optional<Error> Scanner::take_finding() {
    if (!has_finding()) {
        return std::nullopt;
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    const std::lock_guard lock(mutex_);
    const Label& label = *labels_.at(report_->label);
    const auto offset = static_cast<std::int64_t>(report_->address - report_->pointer);
    Error finding(ErrorCode::NotFinite,
                  concat(label.work, " is the first to leave ", label.is_infinity ? "an infinity" : "a NaN", " in '",
                         label.buffer, "', at ", element_text(label.buffer, offset, label.element_size), " (",
                         label.buffer, " = ", address_text(report_->pointer), ")"));
    report_->taken = report_->written;
    return finding;
}

} // namespace cubind::detail
