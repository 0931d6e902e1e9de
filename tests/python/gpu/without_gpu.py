"""Lets test_compiled.py run on PyTorch's CPU build. All host memory counts as pinned, and NumPy plays the kernels."""

import ctypes
import struct

import fake_device
import numpy

ticks = [0]


def floats(address, count):
    return numpy.ctypeslib.as_array((ctypes.c_float * count).from_address(address))


def substitute(name, layout):
    """The function gets the grid's size, the block's, and the numbers in the arguments' bytes."""

    def register(function):
        def run(launch):
            (grid, *_), (block, *_), _ = launch["geometry"]
            function(grid, block, *struct.unpack_from(f"<{layout}", b"".join(launch["arguments"])))

        fake_device.on(name, run)

    return register


@substitute("scale_add", "QQfi")
def _(grid, block, source, target, alpha, count):
    floats(target, count)[:] = floats(source, count) * numpy.float32(alpha) + 1


@substitute("increment", "Qi")
def _(grid, block, values, count):
    floats(values, count)[:] += 1


@substitute("sum_and_difference", "QQQQi")
def _(grid, block, a, b, total, difference, count):
    floats(total, count)[:] = floats(a, count) + floats(b, count)
    floats(difference, count)[:] = floats(a, count) - floats(b, count)


@substitute("scale", "QQifi")
def _(grid, block, source, target, count, gain, sign):
    floats(target, count)[:] = floats(source, count) * gain * sign


for factor in (2, 3):

    @substitute(f"times<float, {factor}>", "QQ")
    def _(grid, block, source, target, factor=factor):
        floats(target, block)[:] = floats(source, block) * factor


@substitute("copy_rows", "QqQq")
def _(grid, block, source, source_stride, target, target_stride):
    for row in range(grid):
        floats(target + 4 * row * target_stride, block)[:] = floats(source + 4 * row * source_stride, block)


@substitute("copy_matrix", "Q8x2iQ8x2i")
def _(grid, block, source, source_row, source_column, target, target_row, target_column):
    for row, column in numpy.ndindex(grid, block):
        value = floats(source + 4 * (row * source_row + column * source_column), 1)
        floats(target + 4 * (row * target_row + column * target_column), 1)[:] = value


@substitute("copy_each<float>", "QQ")
def _(grid, block, sources, targets):
    for source, target in zip(
        *((ctypes.c_uint64 * grid).from_address(each) for each in (sources, targets)), strict=True
    ):
        floats(target, block)[:] = floats(source, block)


@substitute("tick", "")
def _(grid, block):
    ticks[0] += 1


@substitute("read_ticks", "Q")
def _(grid, block, out):
    floats(out, 1)[:] = ticks[0]


fake_device.pin(0, 2**64 - 1)
