#pragma once

#include "debug/scan_layout.hpp"
#include "launch/call.hpp"

namespace cubind::detail {

/// Device memory for the marks of one kernel at a time.
struct ScanMarks : Object {
    ScanMarks(Device& its_device, std::size_t its_bytes);
    ~ScanMarks() override;

    Ref<Device> device;
    std::size_t bytes;
    CUdeviceptr address = 0;
    /// Held from the scan before a kernel until the one after it is queued, since threads may share a stream.
    std::mutex in_use;
};

/// One device's scan kernel for `CUBIND_DEBUG=nan`, with its memory and its reports. The kernels that it has scanned
/// keep it alive. The context must be current for every call.
class Scanner final : public Object, public Reporter {
public:
    /// A line of work whose parts run one after another, and so can share marks.
    struct Line {
        enum class Kind : std::uint8_t { Stream, Series, ForeignCapture };

        Kind kind;
        std::uint64_t id;
        /// Streams that are forked into a capture become parallel branches of its graph.
        CUstream branch = nullptr;

        friend auto operator<=>(const Line&, const Line&) = default;
    };

    /// What a report says of the range that it is about.
    struct Label {
        std::string work;
        std::string buffer;
        std::size_t element_size;
        bool is_infinity;

        friend auto operator<=>(const Label&, const Label&) = default;
    };

    [[nodiscard]] static Ref<Scanner> of(Device& device);
    ~Scanner() override;

    /// The number for `ScanRange::label`.
    [[nodiscard]] std::uint64_t number_of(Label label);

    /// `foreign_graph` is for a line of that kind. The marks then last as long as it does.
    [[nodiscard]] Ref<ScanMarks> marks_for(const Line& line, std::size_t bytes, CUgraph foreign_graph = nullptr);

    /// Calls `use` with the work of a scan, which keeps `kept` alive.
    void with_work(const Scan& scan, Object* kept, CallableRef<const Work&> use) const;

    [[nodiscard]] bool is_scan(const Work& work) const noexcept { return &work.operation == &module_->bound_kernel(0); }

    [[nodiscard]] bool has_finding() const noexcept override { return report_->written != report_->taken; }
    [[nodiscard]] std::optional<Error> take_finding() override;

    Device& device;

private:
    explicit Scanner(Device& its_device);

    Ref<ModuleState> module_;
    ScanReport* report_ = nullptr;

    std::mutex mutex_;
    std::map<Label, std::uint64_t> numbers_;
    std::vector<const Label*> labels_;
    std::map<Line, Ref<ScanMarks>> marks_;
    std::vector<std::pair<std::weak_ptr<void>, Ref<ScanMarks>>> in_foreign_graphs_;
};

} // namespace cubind::detail
