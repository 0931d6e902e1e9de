// `CUBIND_DEBUG=nan` and `inf`. Each kernel that writes floats runs between two scans. The first marks the elements
// that are NaN already, and the second reports one that is NaN and has no mark. The scans are work like any other, so
// they go wherever the kernel goes: into a graph, a condition's body or a `Replay`.

#include "debug/float_outputs.hpp"
#include "debug/observer.hpp"
#include "work/active_capture.hpp"

namespace cubind::detail {
namespace {

/// The scans around one piece of work.
class Scans {
public:
    Scans(const FloatOutputs& outputs, const Work& work)
        : scanner_(outputs.scanner), scans_(outputs.scans_of(work, bytes_)) {}
    explicit Scans(Device& device) : scanner_(Scanner::of(device)) {}

    /// With no line, the marks are the work's own. Those of a series have room for two kernels.
    ScanMarks& take_marks(Device& device, const std::optional<Scanner::Line>& line, CUgraph foreign_graph = nullptr) {
        const std::size_t kernels = line && line->kind == Scanner::Line::Kind::Series ? 2 : 1;
        marks_ = line ? scanner_->marks_for(*line, kernels * bytes_, foreign_graph)
                      : make_ref<ScanMarks>(device, std::max<std::size_t>(bytes_, 1));
        move_marks(marks_->address);
        return *marks_;
    }

    /// Has the scan after the sink's last kernel do the one before this work too, which halves the count of scans.
    /// Returns whether it could.
    bool join_last_scan(Sink& sink) {
        const std::optional<Work> last = scans_.size() == 1 ? sink.replaceable_work() : std::nullopt;
        if (!last || !scanner_->is_scan(*last)) {
            return false;
        }
        auto joined = last->argument<Scan>(1);
        const auto count = [](const Scan& scan) {
            return std::ranges::count_if(scan.ranges, [](const ScanRange& range) { return range.bytes != 0; });
        };
        const std::ptrdiff_t earlier = count(joined);
        const std::ptrdiff_t own = count(scans_[0]);
        if (joined.after_bits != all_ranges || earlier + own > std::ssize(joined.ranges)) {
            return false;
        }
        // The two kernels take a half of the marks each.
        if (const std::size_t half = marks_->bytes / 2; joined.ranges[0].marks - marks_->address < half) {
            move_marks(half);
        }
        std::copy_n(scans_[0].ranges.begin(), own, joined.ranges.begin() + earlier);
        joined.after_bits = (std::uint64_t{1} << earlier) - 1;
        scanner_->with_work(joined, marks_.get(), [&](const Work& scan) { sink.replace_last(scan); });
        return true;
    }

    /// Leaves some out, or adds some that scan nothing.
    void resize(std::size_t count) { scans_.resize(count); }

    void give(bool is_after, CallableRef<const Work&> use) {
        for (Scan& scan : scans_) {
            scan.after_bits = is_after ? all_ranges : 0;
            scanner_->with_work(scan, marks_.get(), use);
        }
    }

private:
    static constexpr std::uint64_t all_ranges = ~std::uint64_t{0};

    void move_marks(std::uint64_t distance) {
        for (Scan& scan : scans_) {
            std::ranges::for_each(scan.ranges, [&](ScanRange& range) { range.marks += distance; });
        }
    }

    Ref<Scanner> scanner_;
    std::size_t bytes_ = 0;
    std::vector<Scan> scans_;
    Ref<ScanMarks> marks_;
};

class NanFinder final : public Observer {
    GraphNode submit(const Queue& queue, const Work& work, const Rest& rest) const override {
        Sink* const sink = Access::sink(queue);
        if (sink != nullptr ? sink->is_for_one_launch() : process().captures == 0) {
            return rest.submit(queue, work);
        }
        const ContextGuard guard(work.device);
        if (Access::graph_id(Access::node(queue)) != 0) {
            return update(queue, work, rest);
        }
        const std::shared_ptr<const FloatOutputs> outputs = FloatOutputs::of(work);
        CUstream stream = sink == nullptr ? stream_on(work.device, Access::stream(queue)) : nullptr;
        const ActiveCapture::Found capture =
            outputs && sink == nullptr ? ActiveCapture::of(stream) : ActiveCapture::Found{};
        if (!outputs || (sink == nullptr && !capture)) {
            return rest.submit(queue, work);
        }
        work.check_devices(sink != nullptr ? *sink->context().device : work.device);
        const std::uint64_t series = capture ? capture->series : sink->series();
        Scans scans(*outputs, work);
        scans.take_marks(work.device, series != 0
                                          ? std::optional(Scanner::Line{Scanner::Line::Kind::Series, series, stream})
                                          : std::nullopt);
        const auto add = [&](const Work& scan) { rest.submit(queue, scan); };
        if (sink == nullptr || !scans.join_last_scan(*sink)) {
            scans.give(false, add);
        }
        const GraphNode node = rest.submit(queue, work);
        scans.give(true, add);
        return Access::with_scans(node, outputs->scan_count());
    }

    /// The scans of a node are the nodes that were made just before and just after it.
    static GraphNode update(const Queue& queue, const Work& work, const Rest& rest) {
        const GraphNode node = rest.submit(queue, work);
        const std::size_t count = Access::scans(node);
        if (count == 0) {
            return node;
        }
        const std::shared_ptr<const FloatOutputs> outputs = FloatOutputs::of(work);
        Scans scans = outputs ? Scans(*outputs, work) : Scans(work.device);
        scans.resize(count);
        scans.take_marks(work.device, std::nullopt);
        for (const bool is_after : {false, true}) {
            std::size_t index = is_after ? Access::index(node) + 1 : Access::index(node) - count;
            scans.give(is_after, [&](const Work& scan) { rest.submit(Access::for_other_node(queue, index++), scan); });
        }
        return node;
    }

    void run(const StreamWork& work, const Rest& rest) const override {
        const CaptureInfo capture = capture_info(work.stream);
        if (capture.status == CU_STREAM_CAPTURE_STATUS_NONE) {
            report_earlier_finding(work);
        }
        const std::shared_ptr<const FloatOutputs> outputs =
            work.piece != nullptr ? FloatOutputs::of(*work.piece) : nullptr;
        if (!outputs || capture.status == CU_STREAM_CAPTURE_STATUS_INVALIDATED) {
            rest.run(work);
            return;
        }
        Scanner::Line line{Scanner::Line::Kind::ForeignCapture, capture.id, work.stream};
        if (capture.status == CU_STREAM_CAPTURE_STATUS_NONE) {
            unsigned long long id = 0;
            check(driver().stream_get_id(work.stream, &id), "identify a stream");
            line = {Scanner::Line::Kind::Stream, work.stream == CU_STREAM_PER_THREAD ? this_thread_id() : id,
                    is_implicit(work.stream) ? work.stream : nullptr};
        }
        Scans scans(*outputs, *work.piece);
        const bool is_captured = capture.status == CU_STREAM_CAPTURE_STATUS_ACTIVE;
        const std::lock_guard lock(scans.take_marks(work.device, line, is_captured ? capture.graph : nullptr).in_use);
        const auto launch = [&](const Work& scan) { scan.operation.run_on(work.stream, scan); };
        scans.give(false, launch);
        rest.run(work);
        scans.give(true, launch);
    }
};

} // namespace

const Observer& nan_finder() noexcept {
    static constexpr NanFinder finder;
    return finder;
}

} // namespace cubind::detail
