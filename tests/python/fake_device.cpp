// A `FakeDevice` with two GPUs, for as long as Python runs. It serves the extension's copy of the runtime too.

#include "driver/driver.hpp"

#include <cubind/testing.hpp>

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <map>
#include <set>

namespace nb = nanobind;

namespace {

nb::tuple tuple_of(const cubind::Dim3& sizes) {
    return nb::make_tuple(sizes.x, sizes.y, sizes.z);
}

nb::dict describe(const cubind::testing::Launch& launch) {
    const cubind::LaunchConfig& config = launch.config;
    nb::list arguments;
    for (std::size_t i = 0; i < launch.argument_count(); ++i) {
        arguments.append(nb::bytes(launch.argument_bytes(i).data(), launch.argument_bytes(i).size()));
    }
    nb::dict described;
    described["name"] = launch.name.c_str();
    described["arguments"] = arguments;
    described["device"] = launch.device;
    described["stream"] = reinterpret_cast<std::uintptr_t>(launch.stream);
    described["geometry"] = nb::make_tuple(tuple_of(config.grid), tuple_of(config.block), config.shared_bytes);
    described["options"] = nb::make_tuple(tuple_of(config.cluster.value_or(cubind::Dim3{})), config.cooperative,
                                          config.dependent_launch, config.priority.value_or(0));
    return described;
}

using cubind::detail::Driver;

/// What the tests control and see beyond a `FakeDevice`, on which work ends at once and only cubind captures.
struct Streams {
    Driver fake;
    /// Events that are recorded on these are not done until the stream leaves the set.
    std::set<CUstream> busy;
    std::map<CUevent, CUstream> recorded_on;
    std::set<CUstream> captured;
    std::vector<std::pair<CUhostFn, void*>> objects_of_graphs;
    std::vector<std::string> waits;
    std::size_t recordings = 0;
};

Streams& streams() {
    static auto* const all = new Streams;
    return *all;
}

std::string name_of(CUstream stream) {
    return std::to_string(stream == CU_STREAM_LEGACY ? 0 : reinterpret_cast<std::uintptr_t>(stream));
}

/// Host memory that the driver is to take for page-locked.
std::pair<CUdeviceptr, CUdeviceptr>& pinned() {
    static std::pair<CUdeviceptr, CUdeviceptr> range;
    return range;
}

void take_control_of_streams() {
    auto& driver = const_cast<Driver&>(cubind::detail::driver());
    streams().fake = driver;
    driver.event_record.function = [](CUevent event, CUstream stream) {
        streams().recorded_on[event] = stream;
        ++streams().recordings;
        return streams().fake.event_record(event, stream).result;
    };
    driver.event_query.function = [](CUevent event) {
        const bool is_busy = streams().busy.contains(streams().recorded_on[event]);
        return is_busy ? CUDA_ERROR_NOT_READY : streams().fake.event_query(event).result;
    };
    driver.stream_query.function = [](CUstream stream) {
        return streams().busy.contains(stream) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
    };
    driver.stream_wait_event.function = [](CUstream stream, CUevent event, unsigned flags) {
        streams().waits.push_back(name_of(stream) + " for " + name_of(streams().recorded_on[event]));
        return streams().fake.stream_wait_event(stream, event, flags).result;
    };
    driver.stream_synchronize.function = [](CUstream stream) {
        streams().waits.push_back("host for " + name_of(stream));
        return streams().fake.stream_synchronize(stream).result;
    };
    driver.stream_get_capture_info.function = [](CUstream stream, CUstreamCaptureStatus* status, cuuint64_t*,
                                                 CUgraph* graph, const CUgraphNode**, const CUgraphEdgeData**,
                                                 std::size_t*) {
        const bool is_captured = streams().captured.contains(stream);
        *status = is_captured ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
        if (is_captured && graph != nullptr) {
            *graph = reinterpret_cast<CUgraph>(stream);
        }
        return CUDA_SUCCESS;
    };
    driver.pointer_get_attributes.function = [](unsigned count, CUpointer_attribute* which, void** answers,
                                                CUdeviceptr address) {
        const CUresult result = streams().fake.pointer_get_attributes(count, which, answers, address).result;
        if (*which == CU_POINTER_ATTRIBUTE_MEMORY_TYPE && pinned().first <= address && address < pinned().second) {
            auto& type = *static_cast<unsigned*>(*answers);
            type = type != 0 ? type : unsigned{CU_MEMORYTYPE_HOST};
        }
        return result;
    };
    driver.user_object_create.function = [](CUuserObject*, void* object, CUhostFn destroy, unsigned, unsigned) {
        streams().objects_of_graphs.emplace_back(destroy, object);
        return CUDA_SUCCESS;
    };
    driver.graph_retain_user_object.function = [](CUgraph, CUuserObject, unsigned, unsigned) { return CUDA_SUCCESS; };
    driver.user_object_release.function = [](CUuserObject, unsigned) { return CUDA_SUCCESS; };
}

std::set<CUstream> streams_in(const nb::args& handles) {
    std::set<CUstream> found;
    for (const nb::handle handle : handles) {
        found.insert(reinterpret_cast<CUstream>(nb::cast<std::uintptr_t>(handle)));
    }
    return found;
}

} // namespace

NB_MODULE(fake_device, module) {
    static auto* const device = new cubind::testing::FakeDevice({.device_count = 2});
    take_control_of_streams();
    module.def("set_busy", [](const nb::args& handles) { streams().busy = streams_in(handles); });
    module.def("set_captured", [](const nb::args& handles) { streams().captured = streams_in(handles); });
    module.def("destroy_graphs", [] {
        for (const auto& [destroy, object] : std::exchange(streams().objects_of_graphs, {})) {
            destroy(object);
        }
    });
    module.def("take_event_count", [] { return std::exchange(streams().recordings, 0); });
    module.def("take_waits", [] { return std::exchange(streams().waits, {}); });
    module.def("take_launches", [] {
        nb::list launches;
        for (const cubind::testing::Launch& launch : device->launches()) {
            launches.append(describe(launch));
        }
        device->clear_launches();
        return launches;
    });
    module.def(
        "create_stream",
        [](int ordinal) {
            static auto* const made = new std::vector<cubind::Stream>;
            return reinterpret_cast<std::uintptr_t>(
                made->emplace_back(cubind::Context::create(ordinal).create_stream()).native_handle());
        },
        nb::arg() = 0);
    module.def("allocate", [](std::size_t bytes, int ordinal) {
        static auto* const buffers = new std::vector<cubind::DeviceMemory<char>>;
        buffers->push_back(cubind::DeviceMemory<char>::zeroes(cubind::Context::create(ordinal), bytes));
        return reinterpret_cast<std::uintptr_t>(buffers->back().data());
    });
    module.def("pin", [](std::uintptr_t start, std::uintptr_t end) { pinned() = {start, end}; });
    module.def("on", [](const std::string& kernel, nb::handle substitute) {
        device->on(kernel, [function = substitute.inc_ref()](const cubind::testing::Launch& launch) {
            const nb::gil_scoped_acquire acquire;
            function(describe(launch));
        });
    });
    module.def("fail_next_launch", [] { device->fail_next(cubind::testing::Failure::Launch); });
}
