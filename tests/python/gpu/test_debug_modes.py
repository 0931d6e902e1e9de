"""CUBIND_DEBUG=races and nan, with the frameworks' own streams. Each mode runs in a process of its own."""

import os
import subprocess
import sys

import pytest


def races():
    # Not one of the build's, which may all be checked. A checked launch waits for its kernel, and so cannot race.
    unchecked = cubind.load("__global__ void copy_to(const float* from, float* to) { *to = *from + 1; }")

    def update(values):
        unchecked.copy_to((1, 1), values, values)

    x, side, main = torch.ones(1000, device="cuda"), torch.cuda.Stream(), torch.cuda.current_stream()

    def poll():
        event = side.record_event()
        while not event.query():
            pass

    def copy_back():
        with torch.cuda.stream(side):
            x.cpu()

    for wait in (lambda: main.wait_stream(side), side.synchronize, torch.cuda.synchronize, poll, copy_back):
        side.wait_stream(main)
        with torch.cuda.stream(side):
            update(x)
        with pytest.raises(cubind.RaceError, match="make the default stream wait for an event"):
            update(x)
        wait()
        update(x)
    with cubind.allow_races(x), torch.cuda.stream(side):
        update(x)

    with torch.cuda.stream(side):
        x.cpu()
    with pytest.raises(cubind.RaceError, match=r"copy 4000 bytes on stream \d+, by other code, which reads them"):
        cubind.synchronize()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        update(x)
    with torch.cuda.stream(side):
        graph.replay()
    with pytest.raises(cubind.RaceError, match="copy_to"):
        update(x)

    y, first, second = cupy.ones(1000, "f4"), cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    with first:
        update(y)
    with second:
        with pytest.raises(cubind.RaceError):
            update(y)
        second.wait_event(first.record())
        update(y)


def nan():
    x, out = torch.zeros(1000, device="cuda"), torch.full((1000,), torch.nan, device="cuda")
    x[0] = torch.nan
    k.copy_to((1, 1), x, out, None)
    out.zero_()
    with pytest.raises(cubind.NotFiniteError, match=r"copy_to is the first to leave a NaN in 'out', at out\[0\]"):
        k.copy_to((1, 1), x, out, None)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out.zero_()
        k.copy_to((1, 1), x, out, None)
    graph.replay()
    with pytest.raises(cubind.NotFiniteError, match=r"at out\[0\]"):
        cubind.synchronize()


@pytest.mark.parametrize("mode", ["races", "nan"])
def test_a_mode_raises_its_error(mode):
    subprocess.run([sys.executable, __file__], env=os.environ | {"CUBIND_DEBUG": mode}, check=True)


if __name__ == "__main__":
    import cupy
    import torch
    from case_generic import kernels as k

    import cubind

    {"races": races, "nan": nan}[os.environ["CUBIND_DEBUG"]]()
