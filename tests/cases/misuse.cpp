// Each line with EITHER must compile with its first argument, and must not with its second. A comment after it
// is text that the message must have.
#include <case_generic.hpp>
#include <case_linkage.hpp>
#include <case_names.hpp>
#include <case_structs.hpp>
#include <case_types.hpp>
#include <cubind/cubind.hpp>

#include <deque>
#include <vector>

// Some values serve only a misuse.
#pragma GCC diagnostic ignored "-Wunused-parameter"

#ifdef MISUSE
#define EITHER(right, wrong) wrong
#else
#define EITHER(right, wrong) right
#endif

using namespace cubind;
struct MoreBox : case_structs::Box {};

void buffers(const case_linkage::Module& module, const LaunchConfig& config, DeviceMemory<float>& floats,
             const DeviceMemory<float>& constant, DeviceMemory<double>& doubles, DeviceMemory<unsigned>& naturals,
             DeviceMemory<int>& ints, TrackedMemory<float>& tracked, const TrackedMemory<float>& tracked_constant,
             std::vector<float>& host, HostSpan<float> host_span, DeviceSpan<float> span, DeviceSpan<const float> view) {
    module.blur_with_memory(config, EITHER(floats, doubles));
    module.blur_with_memory(config, EITHER(floats, constant));
    module.blur_with_memory(config, EITHER(floats, host));
    module.blur_with_memory(config, EITHER(span, host_span));
    module.blur_with_memory(config, EITHER(span, view));
    module.blur_with_memory(config, EITHER(tracked, tracked_constant));
    module.blur_with_memory(config, EITHER(nullptr, floats.data()));
    module.blur_with_memory(config, EITHER(floats.slice(0, 1), constant.slice(0, 1)));
    module.plain_with_memory(config, EITHER(ints, naturals));
    module.pick4_with_memory(config, EITHER(constant, doubles), floats);
    module.blur(config, EITHER(floats.data(), doubles.data()));
    module.blur(config, EITHER(floats.data(), constant.data()));
    module.blur(config, EITHER(floats.data(), floats));
}

// The standard library has a function of this name from C++20 on.
#include <math.h>
float lerp(float from, float to, float part) { return from + (to - from) * part; }

void copies(DeviceMemory<float>& floats, std::vector<float>& host, const std::vector<float>& constant, float (&array)[4],
            std::deque<float>& pieces, const StreamAccess<float>& bare) {
    copy(EITHER(host, constant), floats);
    copy(floats, EITHER(array, pieces));
    copy(floats, EITHER(constant, bare));
    copy(EITHER(floats, host), array);
}

void values(const case_structs::Module& module, const LaunchConfig& config, DeviceMemory<case_structs::Box>& boxes,
            DeviceMemory<MoreBox>& derived, DeviceMemory<double>& any, const DeviceMemory<double>& constant) {
    const auto axis = case_structs::Axis::x;
    module.pointers_with_memory(config, EITHER(boxes, derived), any, nullptr, nullptr, axis);
    module.pointers_with_memory(config, boxes, EITHER(any, constant), nullptr, nullptr, axis);
    module.pointers_with_memory(config, boxes, any, nullptr, nullptr, EITHER(axis, 0));
    module.large(config, EITHER(case_structs::Table{}, case_structs::Box{}), nullptr);
}

void swapped(const case_names::Module& module, const LaunchConfig& config, Graph& graph, int* out) {
    module.awkward(config, EITHER(2, 2.5), 0, 0, 0, 0, 0, out, 0);
    module.awkward_with_memory_node(graph, {}, config, 0, 0, 0, 0, 0, 0, nullptr, EITHER(2L, 2.0f));
    void (case_names::Module::*method)(const LaunchConfig&, int, int, int, int, int, int, int*, int) const = nullptr;
    method = &case_names::Module::EITHER(awkward, awkward_on);
    (module.*method)(config, 0, 0, 0, 0, 0, 0, out, 0);
}

void spans(const case_types::Module& module, const LaunchConfig& config, DeviceMemory<float>& floats,
           const DeviceMemory<float>& constant) {
    module.spans_with_memory(config, constant, EITHER(floats, constant));
    module.spans(config, constant.span(), EITHER(floats.span(), floats.data()));
}

void nodes(const case_linkage::Module& module, const LaunchConfig& config, Graph& graph, GraphExec& exec, int* out) {
    const auto hidden = module.hidden_node(graph, {}, config, out);
    const auto internal = module.internal_node(graph, {hidden}, config, out);
    [[maybe_unused]] const GraphNode untyped = internal;
    module.hidden_set_node_params(exec, EITHER(hidden, internal), config, out);
    module.internal_set_node_params(exec, EITHER(internal, untyped), config, out);
    module.hidden_with_memory_set_node_params(exec, EITHER(hidden, internal), config, nullptr);
}

void pointers(const case_generic::Kernels& k, Stream& stream, DeviceMemory<float>& floats, const DeviceMemory<float>& constant,
              DeviceMemory<double>& doubles, PinnedMemory<float>& pinned, const PinnedMemory<float>& pinned_constant,
              std::vector<float>& host, float (&array)[4]) {
    k.copy_to(stream, {}, constant, EITHER(floats, constant), nullptr); // Pointer<float>
    k.copy_to(stream, {}, EITHER(floats, doubles), floats, doubles); // Pointer<const float>
    k.copy_to(stream, {}, floats, EITHER(floats.data(), constant.data()), constant); // Pointer<float>
    k.copy_to(stream, {}, floats, EITHER(floats.data(), doubles.data()), doubles.data()); // Pointer<float>
    k.copy_to(stream, {}, pinned_constant, EITHER(pinned, pinned_constant), pinned); // PinnedMemory<float>
    k.copy_to(stream, {}, EITHER(pinned, host), floats, nullptr); // std::vector<float>
    k.copy_to(stream, {}, EITHER(pinned, array), floats, nullptr); // Pointer<const float>
    k.copy_to(EITHER(stream, floats), {}, floats, floats, nullptr); // Queue
    k.EITHER(copy_to, clear)(stream, {}, floats, floats, nullptr); // arguments
    k.copy_to(stream, {}, EITHER(nullptr, 0), floats, nullptr); // Pointer<const float>
}

void numbers(const case_generic::Kernels& k, Stream& stream, __half small, int* pointer, cudaTextureObject_t texture) {
    enum { Plain = 3 };
    k.numbers(stream, {}, EITHER(2, 2.0), 0, 0, 0, 0, true, small); // Number<int>
    k.numbers(stream, {}, 0, 0, EITHER(Plain, 2.0f), 0, 0, true, 0); // Number<
    k.numbers(stream, {}, EITHER('a', small), 0, 0, small, small, true, 0.5);
    k.numbers(stream, {}, 0, EITHER(true, case_generic::Mode::Fast), 0, 0, 0, true, 0); // Number<unsigned char>
    k.numbers(stream, {}, 0, 0, EITHER(0, pointer), 0, 0, true, 0); // Number<
    k.numbers(stream, {}, 0, 0, 0, 0, 0, EITHER(true, 1), 0); // Number<bool>
    k.numbers(stream, {}, 0, 0, 0, 0, 0, EITHER(false, pointer), 0); // Number<bool>
    k.sample(stream, {}, EITHER(texture, 2.5)); // HandleKind::Texture>
}

void instances(const case_generic::Kernels& k, Stream& stream, DeviceMemory<float>& floats, const DeviceMemory<float>& constant,
               DeviceMemory<int>& ints, DeviceMemory<double>& doubles, DeviceMemory<__half>& halves) {
    k.sweep<float, EITHER(4, 8)>(stream, {}, floats); // AddToExports = case_generic::kernels::sweep<float, 8>
    k.sweep<EITHER(float, int), 4>(stream, {}, floats); // Pointer<int>
    k.sweep<float, 4>(stream, {}, EITHER(floats, constant)); // Pointer<float>
    k.fill<int>(stream, {}, ints, EITHER(2, 2.5)); // Number<int>
    k.fill(stream, {}, EITHER(floats, doubles), 2.5); // kernels::fill<double>
    k.fill(stream, {}, EITHER(floats, constant), 2.5); // const cubind::DeviceMemory<float>
    k.fill(stream, {}, EITHER(floats, ints), 2.5); // Number<int>
    k.EITHER(relu, unused)<int>(stream, {}, ints); // AddToExports = case_generic::kernels::unused<int>
    k.lanes(stream, {}, EITHER(doubles, halves), ints);
    k.total(stream, {}, doubles, 1, EITHER(2.5f, 2.5));
    k.counted<10>(stream, {}, EITHER(ints, ints.data()));
    k.which(stream, {}, ints, EITHER(2, 2U)); // ambiguous
    static_cast<void>(one_of<64, 128>(EITHER(64UL, 64.0)));
}

void resources(const case_generic::Kernels& k, const Stream& stream, const Texture<float>& texture,
               Surface<float>& surface, DeviceMemory<float>& floats, const DeviceMemory<float>& constant,
               DeviceMemory<int>& ints) {
    k.sample(stream, {}, EITHER(texture, surface), surface);
    k.sample(stream, {}, texture, EITHER(surface, texture));
    copy(pitched(EITHER(floats, constant), {2, 2}), surface);
    copy(surface, EITHER(floats, ints));
    static_cast<void>(Texture<float>::over(EITHER(floats, ints)));
}
