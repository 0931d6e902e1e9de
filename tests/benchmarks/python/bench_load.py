#!/usr/bin/env python3
"""Times the first `load` of a file beside nvcc alone. Name "small", "torch" or "load_inline" to run only that part.

CUBIND_BASELINE may name a folder with another release of the package, which is then timed on the small file too.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SMALL = """
extern "C" __global__ void scale_add(const float* input, float* output, float alpha, int len) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) output[i] = input[i] * alpha + 1;
}
"""
# As extensions are written: a template that the host code instantiates, which takes cubind a second pass of nvcc.
EXTENSION = """
#include <torch/extension.h>
template <class T> __global__ void twice(T* values, int count) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) values[i] = T(2 * float(values[i]));
}
void run(torch::Tensor x) {
    AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "twice", [&] {
        twice<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<scalar_t>(), x.numel());
    });
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("run", &run); }
"""
ELEMENT_TYPES = """
#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
template <class T> __global__ void twice(T* values) { values[threadIdx.x] = T(2 * float(values[threadIdx.x])); }
template __global__ void twice<c10::Half>(c10::Half*);
template __global__ void twice<c10::BFloat16>(c10::BFloat16*);
"""
LAUNCHER = """
void run(torch::Tensor x, torch::Tensor y) {
    scale_add<<<4, 128>>>(x.data_ptr<float>(), y.data_ptr<float>(), 2.5, 512);
}
"""
# A program that has PyTorch running has imported these.
TIMED = """
import ctypes, dataclasses, hashlib, json, pathlib, re, shutil, subprocess, tempfile, time, typing
{prepare}
start = time.perf_counter()
{work}
print(time.perf_counter() - start)
"""
ARCHITECTURE = 90


def in_python(work: str, prepare: str = "", **environment: str) -> float:
    """In a new process, with empty caches unless the environment names one."""
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"CUBIND_CACHE_DIR": cache, "TORCH_EXTENSIONS_DIR": cache} | environment
        script = TIMED.format(prepare=prepare, work=work)
        return float(subprocess.check_output([sys.executable, "-c", script], env=variables).split()[-1])


def load(source: Path, kernel: str, torch: bool | None = None, **environment: str) -> float:
    work = f"import cubind; cubind.load({str(source)!r}, architectures='{ARCHITECTURE}-real', torch={torch}).{kernel}"
    return in_python(work, **environment)


def nvcc(source: Path, *flags: str) -> float:
    start = time.perf_counter()
    subprocess.check_call(["nvcc", "-cubin", f"-arch=sm_{ARCHITECTURE}", *flags, source, "-o", f"{source}.cubin"])
    return time.perf_counter() - start


def report(title: str, figures: dict[str, float]) -> None:
    """The first figure is the baseline."""
    print(f"{title:<56}{'Seconds':>10}{'Ratio':>10}")
    for name, figure in figures.items():
        print(f"  {name:<54}{figure:>10.3f}{figure / next(iter(figures.values())):>10.3f}", flush=True)


def time_small(folder: Path) -> None:
    (source := folder / "small.cu").write_text(SMALL)
    ways: dict[str, Callable[[], float]] = {}
    if baseline := os.environ.get("CUBIND_BASELINE"):
        ways["cubind.load of the other release"] = lambda: load(source, "scale_add", PYTHONPATH=baseline)
    ways["nvcc alone"] = lambda: nvcc(source)
    ways["cubind.load"] = lambda: load(source, "scale_add")
    ways["cubind.load, cached"] = lambda: load(source, "scale_add", CUBIND_CACHE_DIR=str(folder))
    rounds = [[way() for way in ways.values()] for _ in range(5)]
    report(
        "A small file, as medians of 5", dict(zip(ways, map(statistics.median, zip(*rounds, strict=True)), strict=True))
    )


def time_torch(folder: Path) -> None:
    import sysconfig

    from torch.utils import cpp_extension

    flags = [f"-isystem={each}" for each in (*cpp_extension.include_paths(), sysconfig.get_path("include"))]
    flags += [*cpp_extension.COMMON_NVCC_FLAGS, "-DTORCH_EXTENSION_NAME=ops"]
    files = {"An extension that includes torch/extension.h": EXTENSION, "A file with only c10's types": ELEMENT_TYPES}
    # Side by side, since each takes long and keeps about one core busy.
    with ThreadPoolExecutor(2 * len(files)) as pool:
        runs = {}
        for number, (title, text) in enumerate(files.items()):
            (source := folder / f"ops{number}.cu").write_text(text)
            runs[title] = pool.submit(nvcc, source, *flags), pool.submit(load, source, "twice", torch=True)
        for title, (alone, loaded) in runs.items():
            report(title, {"nvcc alone": alone.result(), "cubind.load": loaded.result()})


def time_load_inline(folder: Path) -> None:
    (source := folder / "small.cu").write_text(SMALL)
    work = f"load_inline('ops', 'void run(torch::Tensor, torch::Tensor);', {SMALL + LAUNCHER!r}, functions=['run'])"
    figures = {"PyTorch's load_inline": in_python(work, "from torch.utils.cpp_extension import load_inline")}
    report("The small file, as single runs", figures | {"cubind.load": load(source, "scale_add")})


if __name__ == "__main__":
    parts = {"small": time_small, "torch": time_torch, "load_inline": time_load_inline}
    for part in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
