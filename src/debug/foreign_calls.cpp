// The driver calls of other code: the CUDA runtime, PyTorch, cuBLAS. CUPTI, the toolkit's interface for profilers,
// reports each one. It is loaded at run time, and the little that is used of it is declared here.

#include "core/registry.hpp"
#include "debug/races.hpp"
#include "driver/pointers.hpp"
#include "driver/shared_library.hpp"

namespace cubind::detail {
namespace {

/// The start of `CUpti_CallbackData`.
struct CallbackData {
    int is_exit;
    const char* function;
    const void* parameters;
    const CUresult* result;
    const char* kernel;
    CUcontext context;
};

constexpr int driver_calls = 1;
/// CUPTI numbers the driver's functions from 1, and has about 800.
constexpr std::uint32_t most_functions = 2048;

/// One call that other code has made.
class ForeignCall {
public:
    ForeignCall(const CallbackData& data, bool is_per_thread) noexcept : data_(data), is_per_thread_(is_per_thread) {}

    /// The parameters are a struct, and those that matter here each start a word of it.
    template <class T>
    [[nodiscard]] T word(std::size_t index) const noexcept {
        T value;
        std::memcpy(static_cast<void*>(&value), static_cast<const std::uint64_t*>(data_.parameters) + index, sizeof(T));
        return value;
    }

    [[nodiscard]] CUstream or_default(CUstream stream = nullptr) const noexcept {
        return stream != nullptr ? stream : (is_per_thread_ ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY);
    }
    [[nodiscard]] CUstream stream(std::size_t index) const noexcept { return or_default(word<CUstream>(index)); }

    /// The call has been made and no exception can pass the driver, so cubind's next launch or wait throws the race.
    void report(const std::optional<Error>& race) const {
        if (!race) {
            return;
        }
        process().devices.get().for_each([&](Device& device) {
            if (device.context() == data_.context) {
                device.reports.add_finding(*race);
            }
        });
    }

    /// For parameters that are the destination, the source and the count of bytes.
    void add_copy(CUstream stream) const {
        const auto bytes = word<std::size_t>(2);
        add_transfer(stream, concat("copy ", bytes, " bytes"),
                     {touch(0, bytes, Touch::Kind::Write), touch(1, bytes, Touch::Kind::Read)});
    }

    /// For the destination, a value of this width, and their count.
    void add_fill(CUstream stream, std::size_t width) const {
        const std::size_t bytes = word<std::size_t>(2) * width;
        add_transfer(stream, concat("fill ", bytes, " bytes"), {touch(0, bytes, Touch::Kind::Write)});
    }

private:
    [[nodiscard]] Touch touch(std::size_t index, std::size_t bytes, Touch::Kind kind) const noexcept {
        return {{word<std::uintptr_t>(index), word<std::uintptr_t>(index) + bytes}, kind};
    }

    void add_transfer(CUstream stream, std::string action, std::vector<Touch> touches) const {
        // The call is done with pageable memory when it returns.
        std::erase_if(touches, [](const Touch& each) {
            return each.bytes.empty() || residence_of(each.bytes.first) == Residence::Pageable;
        });
        const auto footprint = std::make_shared<const Footprint>(std::move(action), std::move(touches));
        report(race_watch().streams.add(stream, {&footprint, 1}));
    }

    const CallbackData& data_;
    bool is_per_thread_;
};

StreamHistory& streams() {
    return race_watch().streams;
}

ForeignGraphs& graphs() {
    return race_watch().foreign_graphs;
}

void finish_all(const ForeignCall& /*call*/) {
    streams().finish_all();
}

template <class Handle>
void forget_in_graphs(const ForeignCall& call) {
    graphs().forget(call.word<Handle>(0));
}

void launch_graph(const ForeignCall& call) {
    if (const auto exec = graphs().find(call.word<CUgraphExec>(0))) {
        call.report(streams().add(call.stream(1), exec->work, &exec->last_launch));
    } else {
        streams().finish_all();
    }
}

void copy_on_stream(const ForeignCall& call) {
    call.add_copy(call.stream(3));
    if (residence_of(call.word<std::uintptr_t>(0)) == Residence::Pageable) {
        streams().finish(call.stream(3));
    }
}

void copy_and_wait(const ForeignCall& call) {
    call.add_copy(call.or_default());
    streams().finish(call.or_default());
}

template <std::size_t width>
void fill_on_stream(const ForeignCall& call) {
    call.add_fill(call.stream(3), width);
}

template <std::size_t width>
void fill_on_default(const ForeignCall& call) {
    call.add_fill(call.or_default(), width);
    if (residence_of(call.word<std::uintptr_t>(0)) != Residence::Device) {
        streams().finish(call.or_default());
    }
}

template <std::size_t stream>
void allocate_from_pool(const ForeignCall& call) {
    const CUdeviceptr address = *call.word<const CUdeviceptr*>(0);
    streams().forget(ByteSpan{address, address + call.word<std::size_t>(1)});
    streams().add_unknown_work(call.stream(stream));
}

struct Rule {
    /// Functions, without a version or a suffix for the per-thread stream. One that ends in '*' is a prefix.
    std::string_view names;
    void (*note)(const ForeignCall&);
    bool is_noted_first = false;
};

/// The first that fits a function is its rule.
constexpr auto rules = std::to_array<Rule>({
    {"cuEventRecord*", [](const ForeignCall& call) { streams().record(call.word<CUevent>(0), call.stream(1)); }},
    {"cuStreamWaitEvent", [](const ForeignCall& call) { streams().wait(call.stream(0), call.word<CUevent>(1)); }},
    {"cuEventDestroy", [](const ForeignCall& call) { streams().forget(call.word<CUevent>(0)); }, true},
    {"cuStreamSynchronize cuStreamQuery", [](const ForeignCall& call) { streams().finish(call.stream(0)); }},
    {"cuEventSynchronize cuEventQuery", [](const ForeignCall& call) { streams().finish(call.word<CUevent>(0)); }},
    {"cuEventElapsedTime",
     [](const ForeignCall& call) {
         streams().finish(call.word<CUevent>(1));
         streams().finish(call.word<CUevent>(2));
     }},
    // A host function can tell any thread that the work before it is done, even before this call returns.
    {"cuLaunchHostFunc cuStreamAddCallback", [](const ForeignCall& call) { streams().finish(call.stream(0)); }, true},

    {"cuLaunchKernel cuLaunchCooperativeKernel",
     [](const ForeignCall& call) { streams().add_unknown_work(call.stream(5)); }},
    {"cuLaunchKernelEx",
     [](const ForeignCall& call) {
         streams().add_unknown_work(call.or_default(call.word<const CUlaunchConfig*>(0)->hStream));
     }},
    {"cuMemFreeAsync", [](const ForeignCall& call) { streams().add_unknown_work(call.stream(1)); }},
    {"cuMemPrefetch* cuMemDiscard* cuStreamAttachMemAsync",
     [](const ForeignCall& /*call*/) { streams().add_unknown_work(CU_STREAM_LEGACY); }},
    {"cuMemAllocAsync", allocate_from_pool<2>},
    {"cuMemAllocFromPoolAsync", allocate_from_pool<3>},

    {"cuMemcpyAsync cuMemcpyHtoDAsync cuMemcpyDtoHAsync cuMemcpyDtoDAsync", copy_on_stream},
    {"cuMemcpy cuMemcpyHtoD cuMemcpyDtoH", copy_and_wait},
    {"cuMemcpyDtoD", [](const ForeignCall& call) { call.add_copy(call.or_default()); }},
    {"cuMemcpy2DAsync cuMemcpy3DAsync", [](const ForeignCall& call) { streams().finish(call.stream(1)); }},
    {"cuMemsetD8Async", fill_on_stream<1>},
    {"cuMemsetD16Async", fill_on_stream<2>},
    {"cuMemsetD32Async", fill_on_stream<4>},
    {"cuMemsetD8", fill_on_default<1>},
    {"cuMemsetD16", fill_on_default<2>},
    {"cuMemsetD32", fill_on_default<4>},

    {"cuGraphInstantiate*",
     [](const ForeignCall& call) {
         call.report(graphs().instantiate(*call.word<const CUgraphExec*>(0), call.word<CUgraph>(1)));
     }},
    {"cuGraphLaunch", launch_graph},
    {"cuGraphDestroy", forget_in_graphs<CUgraph>, true},
    {"cuGraphDestroyNode cuGraphKernelNodeSetParams cuGraphNodeSetParams", forget_in_graphs<CUgraphNode>, true},
    {"cuGraphExec* cuGraphNodeSetEnabled", forget_in_graphs<CUgraphExec>, true},

    // These wait for the device, or order work in ways that are not followed here.
    {"cuCtxSynchronize cuCtxDestroy cuDevicePrimaryCtxReset cuMemFree cuMemFreeHost cuMemHostUnregister cuMemUnmap "
     "cuArrayDestroy cuModuleUnload cuLibraryUnload cuMemcpy* cuMemset* cuStreamWaitValue* cuStreamWriteValue* "
     "cuStreamBatchMemOp cuSignalExternal* cuWaitExternal* cuCtxRecordEvent cuCtxWaitEvent cuGreenCtxRecordEvent "
     "cuGreenCtxWaitEvent",
     finish_all},
});

/// Indexed by CUPTI's number for a function.
struct Functions {
    std::array<const Rule*, most_functions> rule{};
    std::array<bool, most_functions> is_per_thread{};
};

const Rule* rule_for(std::string_view function) {
    const std::string_view name = function.substr(0, function.find('_'));
    const auto fits = [&](std::string_view pattern) {
        return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
    };
    const auto* found = std::ranges::find_if(
        rules, [&](const Rule& rule) { return std::ranges::any_of(split(rule.names, " "), fits); });
    return found != rules.end() ? found : nullptr;
}

void on_call(void* erased, int domain, std::uint32_t function, const void* details) noexcept {
    if (domain != driver_calls || function >= most_functions || this_thread().makes_own_calls ||
        !is_observed(Watch::Races) || driver_in_use().is_fake) {
        return;
    }
    const auto& functions = *static_cast<const Functions*>(erased);
    const auto& data = *static_cast<const CallbackData*>(details);
    const Rule* rule = functions.rule[function];
    if (rule != nullptr && (rule->is_noted_first ? data.is_exit == 0 : data.is_exit != 0 && *data.result == 0)) {
        try {
            const OwnCalls own;
            rule->note({data, functions.is_per_thread[function]});
        } catch (const Error&) {
            streams().finish_all();
        }
    }
}

std::vector<std::string> cupti_files() {
    if (const std::string named = environment("CUBIND_CUPTI"); !named.empty()) {
        return {named};
    }
    // PyTorch and JAX bring a copy, which the bare name finds once they have loaded it.
    std::vector<std::string> files;
    for (int major = driver().version / 1000; major >= 12; --major) {
        const std::string file = concat("libcupti.so.", major);
        files.insert(files.end(),
                     {file, toolkit_root() / "lib64" / file, toolkit_root() / "extras/CUPTI/lib64" / file});
    }
    return files;
}

} // namespace

void watch_foreign_calls() {
    constexpr std::string_view remedy = "install the toolkit's CUPTI, or name its file in CUBIND_CUPTI";
    void* tables = nullptr;
    if (driver().get_proc_address("cuGetExportTable", &tables, 3000, 0, nullptr) != CUDA_SUCCESS || tables == nullptr) {
        fail(ErrorCode::LibraryUnavailable, "this driver does not support CUPTI");
    }
    const SharedLibrary cupti("CUPTI", cupti_files(), remedy);
    const auto subscribe = cupti.get<int (*)(void**, decltype(&on_call), void*)>("cuptiSubscribe");
    const auto name_of = cupti.get<int (*)(int, std::uint32_t, const char**)>("cuptiGetCallbackName");
    const auto enable = cupti.get<int (*)(std::uint32_t, void*, int, std::uint32_t)>("cuptiEnableCallback");

    auto functions = std::make_unique<Functions>();
    void* subscriber = nullptr;
    if (const int result = subscribe(&subscriber, on_call, functions.get()); result != 0) {
        fail(ErrorCode::LibraryUnavailable, "CUPTI gave error ", result, "; it serves one tool at a time, so run ",
             "without a profiler");
    }
    // CUPTI may call until the process ends.
    Functions& kept = *functions.release();
    keep_loaded(reinterpret_cast<const void*>(&on_call));
    for (std::uint32_t function = 1; function < most_functions; ++function) {
        const char* name = nullptr;
        kept.rule[function] = name_of(driver_calls, function, &name) == 0 && name != nullptr ? rule_for(name) : nullptr;
        if (kept.rule[function] == nullptr) {
            continue;
        }
        kept.is_per_thread[function] = std::string_view(name).find("_pt") != std::string_view::npos;
        if (const int result = enable(1, subscriber, driver_calls, function); result != 0) {
            fail(ErrorCode::LibraryUnavailable, "CUPTI gave error ", result, " for ", name);
        }
    }
}

} // namespace cubind::detail
