"""CUBIND_DEBUG=races and nan, with the frameworks' own streams. Each mode runs in a process of its own."""

import os
import subprocess
import sys

import pytest


def double(values):
    k.strided((4, 64), values, 1000)


def races():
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
            double(x)
        with pytest.raises(cubind.RaceError, match="make the default stream wait for an event"):
            double(x)
        wait()
        double(x)
    with cubind.allow_races(x), torch.cuda.stream(side):
        double(x)

    with torch.cuda.stream(side):
        x.cpu()
    with pytest.raises(cubind.RaceError, match=r"copy 4000 bytes on stream \d+, by other code, which reads them"):
        cubind.synchronize()

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        double(x)
    with torch.cuda.stream(side):
        graph.replay()
    with pytest.raises(cubind.RaceError, match="strided"):
        double(x)

    y, first, second = cupy.ones(1000, "f4"), cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    with first:
        double(y)
    with second:
        with pytest.raises(cubind.RaceError):
            double(y)
        second.wait_event(first.record())
        double(y)


def nan():
    x, out = torch.zeros(1000, device="cuda"), torch.full((1000,), torch.nan, device="cuda")
    x[700] = torch.nan
    k.guarded((4, 256), x, out, 1000)
    out.zero_()
    with pytest.raises(cubind.NotFiniteError, match=r"guarded is the first to leave a NaN in 'out', at out\[700\]"):
        k.guarded((4, 256), x, out, 1000)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        out.zero_()
        k.guarded((4, 256), x, out, 1000)
    graph.replay()
    with pytest.raises(cubind.NotFiniteError, match=r"at out\[700\]"):
        cubind.synchronize()


@pytest.mark.parametrize("mode", ["races", "nan"])
def test_a_mode_raises_its_error(mode):
    subprocess.run([sys.executable, __file__], env=os.environ | {"CUBIND_DEBUG": mode}, check=True)


if __name__ == "__main__":
    import cupy
    import torch
    from case_lengths import kernels as k

    import cubind

    {"races": races, "nan": nan}[os.environ["CUBIND_DEBUG"]]()
