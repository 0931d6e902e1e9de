#include "work/debug.hpp"

#include "driver/topology.hpp"
#include "work/active_capture.hpp"
#include "work/submit.hpp"

#include <array>
#include <charconv>
#include <cstdio>

namespace cubind::detail {
namespace {

constinit thread_local std::size_t lines_traced = 0;

void trace(std::string_view place, const std::string& description) {
    // One write, so that the lines of two threads do not mix.
    std::fputs(concat("cubind: [", place, "] ", description, "\n").c_str(), stderr);
    ++lines_traced;
}

std::string stream_text(CUstream stream) {
    if (stream == CU_STREAM_LEGACY) {
        return "default stream";
    }
    unsigned long long id = 0;
    return driver().stream_get_id(stream, &id).ok() ? concat("stream ", id) : "stream";
}

/// `culprit` reads on from a semicolon.
void wait_or_blame(CUstream stream, const Describe& describe, std::string_view culprit) {
    if (const Status status = driver().stream_synchronize(stream); !status.ok()) {
        throw driver_error(status, describe(), culprit);
    }
}

/// Until a graph runs, the driver knows no more of the memory that it allocates than of memory that was freed.
bool may_use_graph_memory(const Queue& queue, const Device& device) {
    // A condition's body, and foreign work in it, are recorded apart from the capture that the thread has open.
    if (const Sink* sink = Access::sink(queue)) {
        CUgraph graph = sink->native_graph();
        return graph != nullptr ? owns_memory(graph) : ActiveCapture::owns_memory_on_this_thread();
    }
    CUgraph captured = capture_info(stream_on(device, Access::stream(queue))).graph;
    return captured != nullptr && (owns_memory(captured) || ActiveCapture::owns_memory_on_this_thread());
}

void check_addresses(const Queue& queue, const Work& work) {
    const ContextGuard guard(work.device);
    try {
        work.operation.check_addresses(work);
    } catch (const Error&) {
        if (!may_use_graph_memory(queue, work.device)) {
            throw;
        }
    }
}

} // namespace

GraphNode submit_watched(const Queue& queue, const Work& work) {
    if (syncs_each_work() || driver_in_use().is_fake) {
        check_addresses(queue, work);
    }
    const std::size_t lines_before = lines_traced;
    Sink* sink = Access::sink(queue);
    const GraphNode node = sink != nullptr ? sink->take(work, queue)
                                           : submit_to_stream(stream_on(work.device, Access::stream(queue)), work);
    // Work that reached a stream has had its line.
    if (is_tracing() && lines_traced == lines_before) {
        trace("recorded", work.operation.describe(work));
    }
    return node;
}

void run_watched(Device& device, CUstream stream, const Describe& describe, CallableRef<CUstream> queue_on) {
    // Other code may be capturing the stream, which can then not be waited for.
    const bool is_recorded = is_capturing(stream);
    if (is_tracing()) {
        trace(is_recorded ? "recorded" : stream_text(stream), describe());
    }
    if (!syncs_each_work() || is_recorded) {
        queue_on(stream);
        return;
    }
    wait_or_blame(stream, describe, "an earlier kernel faulted, before this work was queued");
    try {
        queue_on(stream);
    } catch (const Error&) {
        // A quick fault can fail one of the calls that follow the work's own.
        wait_or_blame(stream, describe, "this work faulted");
        throw;
    }
    wait_or_blame(stream, describe, "this work faulted");
    device.reports.throw_any();
}

std::string address_text(std::uintptr_t address) {
    std::array<char, 2 * sizeof address> digits{};
    const char* end = std::to_chars(digits.data(), digits.data() + digits.size(), address, 16).ptr;
    return concat("0x", std::string_view(digits.data(), end));
}

} // namespace cubind::detail
