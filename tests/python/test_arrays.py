"""Outputs, strides, views, lists, pinned memory and PyTorch's dtypes, with made-up frameworks."""

import copy
import ctypes
import gc
import struct
import subprocess
import sys
import weakref

import fake_device
import numpy
import pytest
from case_tensors import kernels as k
from fakes import ONE, Array, CuPyArray, Tensor, TorchTensor, launched, pack

import cubind

STREAM = fake_device.create_stream()
MATRIX = numpy.zeros((4, 6), "f4")


class Typed(Array):
    """It has a dtype that NumPy lacks."""

    def __init__(self, code, bits):
        super().__init__(f"u{bits // 8}")
        self.code = code

    def tensor(self):
        described = super().tensor()
        return described[:20] + bytes([self.code]) + described[21:]


def view(values, kind=Array):
    """An array with these strides, in memory for all of `MATRIX`."""
    array = kind(values=MATRIX)
    array.address += values.ctypes.data - MATRIX.ctypes.data
    array.values = values
    return array


def table_at(argument, count):
    return list((ctypes.c_uint64 * count).from_address(struct.unpack("P", argument)[0]))


@pytest.mark.parametrize(
    ("dtype", "name", "code", "bits"),
    [
        ("float16", "c10::Half", 2, 16),
        ("bfloat16", "c10::BFloat16", 4, 16),
        ("float8_e5m2fnuz", "c10::Float8_e5m2fnuz", 13, 8),
        ("complex64", "c10::complex<float>", 5, 64),
    ],
)
def test_a_type_of_pytorch_is_its_dtype(dtype, name, code, bits):
    for kernel in (k.copy_one, k.copy_one[dtype]):
        kernel(ONE, Typed(code, bits), Typed(code, bits))
        assert launched().name == f"copy_one<{name}>"
    with pytest.raises(cubind.ArgumentError, match=f"its dtype is uint16, and {dtype} is needed"):
        k.copy_one[dtype](ONE, Array("u2"), None)


def test_a_type_of_pytorch_takes_a_number():
    k.small_numbers(ONE, 1.5, 2, 3 - 4j)
    assert launched().arguments == [struct.pack("e", 1.5), struct.pack("f", 2)[2:], struct.pack("2f", 3, -4)]


def test_a_strided_array_has_the_range_that_it_spans():
    columns = view(MATRIX[:, 2:4])
    with pytest.raises(cubind.ArgumentError, match=r"not contiguous.*or cubind.strided\(array\)"):
        k.copy_rows((4, 2), columns, 6, Array(count=8), 2)
    k.copy_rows((4, 2), cubind.strided(columns), 6, Array(count=8), 2)
    assert launched().arguments[0] == struct.pack("P", columns.address)
    with pytest.raises(cubind.OutOfBoundsError, match=r"reads from_\[20\], and 'from_' has 20 elements"):
        k.copy_rows((4, 3), cubind.strided(columns), 6, Array(count=12), 3)


def test_a_strided_array_may_repeat_or_run_backwards():
    repeated, backwards = view(numpy.broadcast_to(MATRIX[0], (9, 6))), view(MATRIX[::-1])
    k.copy_rows((9, 6), cubind.strided(repeated), 0, Array(count=54), 6)
    k.copy_rows((4, 6), cubind.strided(backwards), -6, Array(count=24), 6)
    assert [each["arguments"][0] for each in fake_device.take_launches()] == pack(
        "PP", repeated.address, backwards.address
    )


def test_an_array_fills_an_accessor(torch):
    source, target = view(MATRIX[::2, 1:4].T, TorchTensor), TorchTensor(values=numpy.zeros((3, 2), "f4"))
    k.copy_matrix((3, 2), source, target)
    expected = [struct.pack("P4i", source.address, 3, 2, 1, 12), struct.pack("P4i", target.address, 3, 2, 2, 1)]
    assert (launched().arguments, source.version_count, target.version_count) == (expected, 0, 1)
    with pytest.raises(cubind.OutOfBoundsError, match=r"to.stride\(0\) = 2 .* writes to\[7\], and 'to' has 6 elements"):
        k.copy_matrix((4, 2), TorchTensor(values=MATRIX), target)


def spans(**changed):
    rows, columns = numpy.zeros((2, 3), "f4"), numpy.zeros((3, 2), "f4").T
    return {"from_": view(MATRIX[:2, ::2]), "rows": Array(values=rows), "columns": Array(values=columns)} | changed


def test_arrays_fill_mdspans():
    given = spans()
    k.copy_spans((2, 3), **given)
    source, rows, columns = (array.address for array in given.values())
    expected = [struct.pack("P4N", source, 2, 3, 6, 2), struct.pack("Ph6x", rows, 2), struct.pack("P2i", columns, 2, 3)]
    assert launched().arguments == expected


@pytest.mark.parametrize(
    ("parameter", "values", "words"),
    [
        ("rows", numpy.zeros(6, "f4"), "which has 2 axes, and this array has 1"),
        ("rows", numpy.zeros((2, 3)), "its dtype is float64, and float32"),
        ("rows", numpy.zeros((2, 4), "f4"), "does not have 3 elements along axis 1"),
        ("rows", MATRIX[:2, :3], "is not contiguous in row-major order"),
        ("rows", numpy.zeros((11000, 3), "f4"), "cannot be indexed with short"),
        ("columns", numpy.zeros((2, 3), "f4"), "is not contiguous in column-major order"),
        ("from_", MATRIX[::-1], "cannot be indexed with unsigned long"),
    ],
)
def test_an_array_that_does_not_fit_its_mdspan_is_refused(parameter, values, words):
    with pytest.raises(cubind.ArgumentError, match=f"'{parameter}' is cuda::std::mdspan.*{words}"):
        k.copy_spans(ONE, **spans(**{parameter: Array(values=values)}))


def test_a_list_becomes_a_table(torch):
    source, targets = TorchTensor("i4"), [TorchTensor("i4"), TorchTensor("i4")]
    k.copy_each(ONE, (None, source, cubind.Address(64)), targets)
    done = launched()
    assert done.name == "copy_each<int>"
    assert table_at(done.arguments[0], 3) == [0, source.address, 64]
    assert table_at(done.arguments[1], 2) == [each.address for each in targets]
    assert [each.version_count for each in (source, *targets)] == [0, 1, 1]
    with pytest.raises(cubind.ArgumentError, match=r"'to\[1\]' is float\*, .*its dtype is int32"):
        k.copy_each[float](ONE, [], [Array(), Array("i4")])
    with pytest.raises(cubind.OutOfBoundsError, match=r"reads to\[2\], and 'to' has 2 elements"):
        k.copy_each((3, 1), [source] * 3, targets)


def test_a_table_is_not_reused_until_its_kernel_is_done(monkeypatch):
    monkeypatch.setattr(Tensor, "current_stream", STREAM)
    x = Tensor()

    def tables_of(count):
        for _ in range(count):
            k.copy_each(ONE, [x], [x])
        return {table for launch in fake_device.take_launches() for table in launch["arguments"]}

    fake_device.set_busy(STREAM)
    busy = tables_of(200)
    fake_device.set_busy()
    cubind.synchronize()
    assert len(busy) == 400
    assert tables_of(200) <= busy


@pytest.fixture
def pinned():
    values = numpy.zeros(8, "f4")
    fake_device.pin(values.ctypes.data, values[6:].ctypes.data)
    yield values
    fake_device.pin(0, 0)


def test_the_host_waits_for_a_kernel_on_pinned_memory(pinned):
    on_second_device = Array(device=(2, 1))
    k.scale_add(ONE, pinned[:6], on_second_device, 1, 1)
    done = launched()
    assert (done.arguments[0], done.device) == (struct.pack("P", pinned.ctypes.data), 1)
    assert fake_device.take_waits()[-1] == "host for 0"
    with pytest.raises(cubind.ArgumentError, match="in host memory that is not pinned"):
        k.increment(ONE, pinned[:7], 1)


def test_pinned_memory_is_kept_for_a_named_stream(pinned):
    k.tick(ONE)
    fake_device.take_waits()
    fake_device.set_busy(STREAM)
    given = pinned[:6]
    k.increment((1, 1, 0, STREAM), given, 1)
    kept = weakref.ref(given)
    del given
    gc.collect()
    assert (kept() is not None, fake_device.take_waits(), len(fake_device.take_launches())) == (True, [], 2)
    fake_device.set_busy()
    gc.collect()
    assert kept() is None


def test_a_call_returns_its_outputs(cupy):
    x = CuPyArray(values=MATRIX)
    total, difference = k.sum_and_difference(
        ONE, x, x, cubind.output(x), len=1, difference=cubind.output(5, "f4", fill=3)
    )
    assert launched().arguments[2:4] == pack("PP", total.address, difference.address)
    assert (total.shape, difference.values.tolist()) == ((4, 6), [3] * 5)
    inside = k.scale(ONE, k.Scaling(x, cubind.output([2, 3], "f4"), 1))
    assert (launched().arguments[0][8:16], inside.shape) == (struct.pack("P", inside.address), (2, 3))
    job = k.Scaling(output=cubind.output(1, "f4"), len=1)
    job.input = cubind.output(x)
    for each in (job, copy.copy(job)):
        assert [made.shape for made in k.scale(ONE, each)] == [(1,), (4, 6)]
    del job.output
    assert k.scale(ONE, job).shape == (4, 6)
    assert len(fake_device.take_launches()) == 3
    beside = k.copy_each(ONE, [CuPyArray(device=(2, 1))], cubind.output(1, "u8"))
    assert (beside.device[1], launched().device) == (1, 1)
    with pytest.raises(cubind.ArgumentError, match="'output' is float.*dtype is int32"):
        k.scale_add(ONE, x, cubind.output(x, "i4"), 1, 1)
    with pytest.raises(cubind.ArgumentError, match="or else a shape and a dtype"):
        cubind.output(5)


def test_a_named_stream_waits_for_the_allocation_of_an_output(cupy):
    k.increment((1, 1, 0, STREAM), cubind.output(1, "f4"), 1)
    assert (fake_device.take_waits()[-1], launched().stream) == (f"{STREAM} for 0", STREAM)


def test_a_contiguous_array_of_cupy_needs_no_capsule(cupy):
    first, second, columns = CuPyArray(), CuPyArray(values=MATRIX), view(MATRIX[:, :2], CuPyArray)
    k.scale_add((1, 32), first, second, 1, 4)
    assert (launched().arguments[1], first.streams, second.streams) == (struct.pack("P", second.address), [-1], [])
    with pytest.raises(cubind.OutOfBoundsError, match="'values' has 24 elements"):
        k.increment((1, 32), second, 25)
    with pytest.raises(cubind.ArgumentError, match="not contiguous"):
        k.increment(ONE, columns, 1)
    k.copy_matrix(ONE, second, second)
    assert launched().arguments[0] == struct.pack("P4i", second.address, 4, 6, 6, 1)


def test_only_the_fields_that_may_be_written_get_new_versions(torch):
    def versions_after(launch):
        tensors = [TorchTensor() for _ in range(3)]
        launch(*tensors)
        launched()
        return [tensor.version_count for tensor in tensors]

    assert versions_after(lambda x, y, _: k.scale(ONE, k.Scaling(x, y, 1))) == [0, 1, 0]
    assert versions_after(lambda x, y, z: k.store_pointer(ONE, ([x, y], z))) == [0, 1, 1]
    assert versions_after(lambda x, y, z: k.write_either(ONE, ([x, y], z), 1))[:2] == [1, 1]


def test_a_struct_has_only_its_own_fields():
    job = k.Scaling(len=3)
    assert (job.gain, job, job.input) == (2, k.Scaling(len=3, sign=k.Sign.Plus), None)
    with pytest.raises(cubind.ArgumentError, match="Scaling has no field 'gian'"):
        job.gian = 1


def test_importing_imports_no_framework():
    script = """
import sys
sys.modules.update(torch=None, jax=None, cupy=None)
from case_tensors import kernels
print(*[name for name in ("_operators", "_dynamo", "_jax") if f"cubind.{name}" in sys.modules])
"""
    assert subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout == b"\n"
