"""`load` with PyTorch's headers, instances that are compiled at first use, and `tune`."""

import pickle

import cupy
import pytest
import torch

import cubind

SOURCE = """
struct Halves { const float* from; float* to; };
template <int N> struct Tile { static constexpr int kBytes = N * 1024; };
template <class T, int N> __global__ void scale(T* values) { values[threadIdx.x] = T(N * float(values[threadIdx.x])); }
__global__ void bump(int* values, int count, int idle) {
    for (const long long start = clock64(); clock64() - start < idle;) {}
    if (threadIdx.x < count) values[threadIdx.x] += 1000000;
}
__global__ void nudge(int* values, int by) { values[threadIdx.x] += by; }
__global__ void add(Halves halves) { halves.to[threadIdx.x] += halves.from[threadIdx.x]; }
__global__ void add_to_each(float* const* rows) { rows[blockIdx.x][threadIdx.x] += 1; }
"""
WITH_TORCH = """
#include <c10/util/Half.h>
#ifndef __CUDA_NO_HALF_OPERATORS__
#error The flags of PyTorch are missing
#endif
template <class T> __global__ void twice(T* values) { values[threadIdx.x] = values[threadIdx.x] * T(2); }
template <class A, class B, class C> __global__ void total(const A* a, const B* b, const C* c, float* sum) {
    *sum = float(*a) + float(*b) + float(*c);
}
"""


@pytest.fixture(scope="module")
def k():
    return cubind.load(SOURCE, constants=["Tile<N>::kBytes"])


@pytest.fixture(autouse=True)
def winners(tmp_path, monkeypatch):
    monkeypatch.setenv("CUBIND_TUNING_FILE", str(tmp_path / "winners.txt"))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.int64])
def test_an_instance_is_compiled_at_first_use(k, dtype):
    values = torch.arange(8, device="cuda").to(dtype)
    kernel = pickle.loads(pickle.dumps(k.scale[dtype, 3]))
    kernel((1, 8, kernel.constants.kBytes), values)
    assert (values.tolist(), kernel.constants.kBytes) == ([3 * i for i in range(8)], 3072)


def test_an_instance_may_be_first_used_inside_a_compiled_function(k):
    @torch.compile(fullgraph=True, backend="aot_eager")
    def scaled(values):
        values = values + 1
        k.scale[torch.float64, 9]((1, 4), values)
        return values

    assert scaled(torch.ones(4, dtype=torch.float64, device="cuda")).tolist() == [18] * 4


def test_pytorchs_own_types_are_used_with_its_headers():
    values = torch.full((4,), 3, dtype=torch.bfloat16, device="cuda")
    twice = cubind.load(WITH_TORCH, torch=True).twice[torch.bfloat16]
    twice((1, 4), values)
    assert (values.tolist(), "c10::BFloat16*" in twice.__doc__) == ([6] * 4, True)


def test_the_float8_types_that_only_pytorch_has_name_an_instance():
    dtypes = torch.float8_e4m3fnuz, torch.float8_e5m2fnuz, torch.float8_e8m0fnu
    parts = [torch.tensor([value]).to(dtype).cuda() for value, dtype in zip((1.0, 2.0, 4.0), dtypes, strict=True)]
    total = torch.zeros(1, device="cuda")
    cubind.load(WITH_TORCH, torch=True).total[dtypes]((1, 1), *parts, total)
    assert total.item() == 7


def test_registers_and_occupancy_are_the_drivers(k):
    text = """extern "C" __global__ void k(float* p) {
        __shared__ float s[2048]; s[threadIdx.x] = *p; __syncthreads(); *p = s[7];
    }"""
    ours, theirs = cubind.load(text).k, cupy.RawKernel(text, "k")
    assert ours.attributes() == (theirs.num_regs, theirs.max_threads_per_block, 8192, 0)
    blocks = cupy.cuda.driver.occupancyMaxActiveBlocksPerMultiprocessor(theirs.kernel.ptr, 128, 20_000)
    device = torch.cuda.get_device_properties(0)
    expected = blocks, blocks * device.multi_processor_count, blocks * 128 / device.max_threads_per_multi_processor
    assert ours.occupancy(128, 20_000) == expected


def test_the_fastest_right_candidate_wins_and_the_data_is_put_back(k):
    values, reports = torch.arange(32, dtype=torch.int32, device="cuda"), []
    candidates = [(32, 200_000), (32, 20_000), (31, 0)]

    def tune():
        return cubind.tune("bump", candidates, lambda each: k.bump((1, 32), values, *each), on_report=reports.append)

    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.current_stream().wait_stream(torch.cuda.default_stream())
        assert tune() == (32, 20_000)
    assert "its output differs" in reports[0].rows[2].failure
    assert (tune(), reports[1].from_file) == ((32, 20_000), True)
    assert (values.tolist(), values._version) == (list(range(32)), 0)


def test_integers_are_compared_exactly(k):
    values, reports = cupy.full(4, 1 << 30, "int32"), []
    cubind.tune("nudge", [1, 2], lambda by: k.nudge((1, 4), values, by), on_report=reports.append)
    assert "its output differs" in reports[0].rows[1].failure


def test_arrays_in_structs_and_lists_are_put_back_and_their_neighbours_left_alone(k):
    first, second, neighbours, reports = torch.ones(8, device="cuda"), torch.ones(8, device="cuda"), [], []

    def launch(mark):
        neighbours.append(torch.full((8,), mark, device="cuda"))
        k.add((1, 8), {"from_": second, "to": first})
        k.add_to_each((2, 8), [first, second])

    cubind.tune("inner", [1.0, 2.0, 3.0], launch, on_report=reports.append)
    assert [row.failure for row in reports[0].rows] == [""] * 3
    assert [each.tolist() for each in (first, second, *neighbours)] == [[mark] * 8 for mark in (1, 1, 1, 2, 3)]


def test_instances_that_are_not_yet_compiled_can_be_tuned(k):
    values = torch.zeros(8, device="cuda")
    assert cubind.tune("scale", [5, 7], lambda n: k.scale[torch.float32, n]((1, 8), values)) in (5, 7)
