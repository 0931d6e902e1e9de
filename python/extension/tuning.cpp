#include "tuning.hpp"

#include "core/text.hpp"

#include <cubind/tune.hpp>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <utility>

namespace cubind::python {
namespace {

/// Carries Ctrl-C through a search, which would take a `std::exception` for one candidate's failure.
struct Interruption {
    std::exception_ptr error;
};

nb::tuple describe_report(const TuneReport& report) {
    nb::list rows;
    for (const TuneReport::Row& row : report.rows) {
        rows.append(nb::make_tuple(row.microseconds, nb::bytes(row.failure.data(), row.failure.size())));
    }
    const std::string table = report.table();
    return nb::make_tuple(report.winner, rows, report.from_file, nb::bytes(report.file.data(), report.file.size()),
                          nb::bytes(table.data(), table.size()));
}

/// `try_candidate` takes a candidate's place, and returns why it failed or `None`.
nb::tuple search(const std::string& name, const std::vector<std::string>& candidates, const nb::callable& try_candidate,
                 const nb::bytes& file, bool search_again, std::optional<double> tolerance, std::optional<int> device) {
    Arrays arrays(*std::pmr::get_default_resource());
    arrays.device = device;
    const StreamRef stream = arrays.prepare_stream();
    const int ordinal = arrays.context().device().ordinal;
    std::vector<nb::object> keepers;
    const auto launch = [&](std::size_t place, const Queue& queue) {
        const nb::gil_scoped_acquire acquire;
        const Candidate candidate(queue, stream, ordinal, keepers);
        nb::object failure;
        try {
            failure = try_candidate(place);
        } catch (const nb::python_error&) {
            throw Interruption{std::current_exception()}; // NOLINT(bugprone-std-exception-baseclass)
        }
        if (!failure.is_none()) {
            throw std::runtime_error(nb::bytes(failure).c_str());
        }
    };
    std::vector<TuneReport::Row> rows(candidates.size());
    std::ranges::transform(candidates, rows.begin(), [](const std::string& text) { return TuneReport::Row{text}; });
    TuneReport report;
    const TuneOptions options{
        .file = file.c_str(), .search_again = search_again, .report = &report, .tolerance = tolerance};
    try {
        const nb::gil_scoped_release release;
        static_cast<void>(detail::tune(stream, name, std::move(rows), launch, options));
    } catch (const Interruption& interruption) {
        std::rethrow_exception(interruption.error);
    }
    return describe_report(report);
}

} // namespace

Candidate::Candidate(const Queue& queue, const StreamRef& stream, int device, std::vector<nb::object>& keepers) noexcept
    : queue_(queue), stream_(stream), device_(device), keepers_(keepers), outer_(std::exchange(of_this_thread, this)) {
    ++running;
}

Candidate::~Candidate() {
    --running;
    of_this_thread = outer_;
}

const Queue& Candidate::queue_for(Arrays& arrays, const StreamRef& ready_on) {
    if (const int device = arrays.context().device().ordinal; device != device_) {
        detail::fail(ErrorCode::ContextMismatch, "it launches on device ", device, ", and the search is on device ",
                     device_, "; give tune device=", device);
    }
    if (ready_on.native_handle() != stream_.native_handle()) {
        stream_.wait(ready_on.record_event());
    }
    arrays.add_keepers(keepers_);
    return queue_;
}

void define_tuning(nb::module_& core) {
    core.def("tune", search, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none());
}

} // namespace cubind::python
