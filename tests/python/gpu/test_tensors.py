"""Outputs, strides, views, lists and pinned memory, and PyTorch's own types."""

import cupy
import pytest
import torch
from case_tensors import kernels as k
from checked_source import SOURCE
from torch.utils.cpp_extension import include_paths

import cubind

WITH_PYTORCHS_TYPES = """
#include <ATen/core/TensorAccessor.h>
#include <c10/util/BFloat16.h>
#include <c10/util/Float8_e4m3fn.h>
#include <c10/util/Half.h>
#include <c10/util/complex.h>
template <class T> __global__ void twice(T* x) { x[threadIdx.x] = T(2 * float(x[threadIdx.x])); }
__global__ void multiply(c10::complex<float>* x, c10::complex<float> by) { x[threadIdx.x] *= by; }
__global__ void add(float* x, c10::Half a, c10::BFloat16 b) { *x = float(a) + float(b); }
__global__ void mark(at::PackedTensorAccessor32<float, 2, at::RestrictPtrTraits> a,
                     at::PackedTensorAccessor64<c10::Half, 1> b) {
    a[blockIdx.x][threadIdx.x] = a.size(0) * 10 + a.size(1) + float(b[b.size(0) - 1]);
}
"""


def matrix(rows=4, columns=6):
    return torch.arange(rows * columns * 1.0, device="cuda").reshape(rows, columns)


@pytest.mark.filterwarnings("error")
def test_pytorchs_types_take_its_tensors():
    ops = cubind.load(
        WITH_PYTORCHS_TYPES,
        exports=["*", "twice<{c10::Half, c10::BFloat16, c10::Float8_e4m3fn}>"],
        include_directories=include_paths()[:1],
        nvcc_args=["--expt-relaxed-constexpr"],
    )
    for dtype in (torch.float16, torch.bfloat16, torch.float8_e4m3fn):
        x = torch.tensor([3.0], device="cuda").to(dtype)
        ops.twice((1, 1), x)
        ops.twice[dtype]((1, 1), x)
        assert x.float().item() == 12
    with pytest.raises(cubind.ArgumentError, match="dtype is uint16, and bfloat16 is needed"):
        ops.twice[torch.bfloat16]((1, 1), torch.zeros(1, dtype=torch.uint16, device="cuda"))
    z = torch.tensor([1 + 2j], device="cuda")
    ops.multiply((1, 1), z, 2j)
    assert (z.item(), ops.add((1, 1), cubind.output(1, torch.float32), 1.5, 2).item()) == (-4 + 2j, 3.5)

    wide = torch.zeros(4, 6, device="cuda")
    ops.mark((3, 2), wide[::2, 1:4].t(), matrix().half()[:, 1])
    expected = torch.zeros_like(wide)
    expected[::2, 1:4] = 32 + 19
    assert torch.equal(wide, expected)
    with pytest.raises(cubind.OutOfBoundsError, match=r"'a' has 24 elements"):
        ops.mark((5, 6), wide, matrix().half()[0])


@pytest.mark.parametrize("convert", [lambda x: x, cupy.from_dlpack], ids=["torch", "cupy"])
def test_arrays_fill_mdspans(convert):
    source, columns = matrix()[:, ::2], torch.zeros(3, 4, device="cuda").t()
    for _ in range(2):
        rows = k.copy_spans((4, 3), convert(source), cubind.output(convert(source)), convert(columns))
        assert rows.tolist() == columns.tolist() == source.tolist()


def test_a_slice_is_given_with_its_stride():
    qkv = matrix()
    q, _, v = qkv.chunk(3, dim=1)
    assert torch.equal(k.copy_rows((4, 2), cubind.strided(v), v.stride(0), cubind.output(v), 2), v)
    with pytest.raises(cubind.OutOfBoundsError, match=r"reads from_\[25\], and 'from_' has 20 elements"):
        k.copy_rows((5, 2), cubind.strided(q), q.stride(0), qkv.new_empty(10), 2)
    backwards = cupy.from_dlpack(qkv)[::-1]
    copied = k.copy_rows((4, 6), cubind.strided(backwards), -6, cubind.output(backwards), 6)
    assert copied.tolist() == qkv.flip(0).tolist()


def test_each_launch_has_its_own_table():
    sources = list(matrix(600))
    targets = [k.copy_each((1, 6), [source], [cubind.output(source)]) for source in sources]
    assert torch.equal(torch.stack(targets), matrix(600))
    assert torch.equal(torch.stack(k.copy_each((600, 6), sources, [cubind.output(x) for x in sources])), matrix(600))


def test_a_checked_kernel_keeps_to_each_tensor_of_a_list():
    checked, pool = cubind.load(SOURCE, checked=True), torch.zeros(16, device="cuda")
    place = torch.tensor([4], dtype=torch.int32, device="cuda")
    with pytest.raises(cubind.OutOfBoundsError, match=r"outs\[1\].* has 4 elements"):
        checked.put_in_each((2, 1), place, [pool[:6], pool[8:12]])
    assert pool.nonzero().tolist() == [[4]]


def test_a_graph_keeps_its_table():
    x, y = matrix(), torch.zeros(4, 6, device="cuda")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        k.copy_each((4, 6), list(x)[::-1], list(y))
    for _ in range(3):
        k.copy_each((1, 6), [x[0]], [cubind.output(x[0])])
        cubind.synchronize()
    graph.replay()
    assert torch.equal(y, x.flip(0))


def test_pinned_tensors_are_ready_when_the_call_returns():
    x, y = matrix().cpu().pin_memory(), torch.zeros(24).pin_memory()
    torch.cuda._sleep(50_000_000)
    k.scale_add((1, 24), x, y.numpy(), 2, 24)
    assert y.tolist() == list(range(1, 48, 2))
    assert torch.equal(k.scale_add((1, 24), x, cubind.output(24, torch.float32), 2, 24).cpu(), y)


def test_an_output_on_a_named_stream_comes_after_its_fill():
    x, stream = matrix(), torch.cuda.Stream()
    torch.cuda._sleep(50_000_000)
    y = k.increment((1, 24, 0, stream), cubind.output(x, fill=5), 24)
    torch.cuda.synchronize()
    assert y.unique().tolist() == [6]
