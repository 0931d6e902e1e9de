#!/usr/bin/env python3
"""Times a launch from Python, beside the alternatives. Name "launch" or "compiled" to run only that part."""

import functools
import statistics
import sys
import time
from collections.abc import Callable, Mapping

KERNEL = """
extern "C" __global__ void scale_add(const float* input, float* output, float alpha, int len) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) output[i] = input[i] * alpha + 1;
}
"""


def report(title: str, figures: dict[str, float], baseline: str) -> None:
    print(f"{title:<56}{'':>10}{'Ratio':>10}")
    for name, figure in figures.items():
        print(f"  {name:<54}{figure:>10.3f}{figure / figures[baseline]:>10.4f}", flush=True)


def time_each(
    calls: Mapping[str, Callable[[], object]], batch: int, stream_for: Callable[[str], object]
) -> dict[str, float]:
    """The host's microseconds for each call, as the median of interleaved batches."""
    import torch

    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(100):
        for name, call in calls.items():
            torch.cuda.set_stream(stream_for(name))
            start = time.perf_counter()
            for _ in range(batch):
                call()
            samples[name].append((time.perf_counter() - start) / batch * 1e6)
            torch.cuda.synchronize()
    return {name: statistics.median(each) for name, each in samples.items()}


def time_launches() -> None:
    import cupy
    import numpy
    import torch
    from cuda import core

    import cubind

    x, y = torch.ones(512, device="cuda"), torch.ones(512, device="cuda")
    cupy_x, cupy_y = cupy.from_dlpack(x), cupy.from_dlpack(y)
    shared, other = torch.cuda.Stream(), torch.cuda.Stream()
    k = cubind.load(KERNEL)
    raw = cupy.RawKernel(KERNEL, "scale_add")

    device = core.Device()
    device.set_current()
    # The cost of a launch differs a little from one stream to another, so all use the same.
    stream, default_stream = core.Stream.from_handle(shared.cuda_stream), device.default_stream
    options = core.ProgramOptions(arch=f"sm_{device.arch}")
    kernel = core.Program(KERNEL, "c++", options).compile("cubin").get_kernel("scale_add")
    handle = shared.cuda_stream
    config = core.LaunchConfig(grid=4, block=128)
    x_address, y_address, alpha, count = x.data_ptr(), y.data_ptr(), numpy.float32(2.5), numpy.int32(512)

    baseline = "cuda.core, addresses and scalars made beforehand"
    launches: dict[str, Callable[[], object]] = {
        baseline: lambda: core.launch(stream, config, kernel, x_address, y_address, alpha, count),
        "cuda.core, with data_ptr()": lambda: core.launch(
            stream, config, kernel, x.data_ptr(), y.data_ptr(), alpha, count
        ),
        "cuda.core, on the default stream": lambda: core.launch(
            default_stream, config, kernel, x_address, y_address, alpha, count
        ),
        "cubind, PyTorch tensors": lambda: k.scale_add((4, 128), x, y, 2.5, 512),
        "cubind, PyTorch tensors by name": lambda: k.scale_add((4, 128), input=x, output=y, alpha=2.5, len=512),
        "cubind, PyTorch tensors on the default stream": lambda: k.scale_add((4, 128), x, y, 2.5, 512),
        "cubind, PyTorch tensors on a named stream": lambda: k.scale_add((4, 128, 0, shared), x, y, 2.5, 512),
        "cubind, PyTorch tensors on a named handle": lambda: k.scale_add((4, 128, 0, handle), x, y, 2.5, 512),
        "cubind, CuPy arrays": lambda: k.scale_add((4, 128), cupy_x, cupy_y, 2.5, 512),
        "CuPy's RawKernel": lambda: raw((4,), (128,), (cupy_x, cupy_y, alpha, count)),
    }
    for name, launch in launches.items():
        y.zero_()
        torch.cuda.synchronize()
        launch()
        torch.cuda.synchronize()
        if not (y == 3.5).all():
            sys.exit(f"{name} gave a wrong result")

    launches["cubind, with cubind.output"] = lambda: k.scale_add((4, 128), x, cubind.output(x), 2.5, 512)
    launches["cubind, with torch.empty_like"] = lambda: k.scale_add((4, 128), x, torch.empty_like(x), 2.5, 512)

    def current_for(name: str) -> object:
        return torch.cuda.default_stream() if "default" in name else other if "named" in name else shared

    with cupy.cuda.Stream.from_external(shared):
        figures = time_each(launches, 200, current_for)
    report("One launch, in microseconds", figures, baseline)


def time_compiled() -> None:
    import torch
    import triton
    import triton.language as tl

    import cubind

    k = cubind.load(KERNEL)

    @triton.jit  # type: ignore[untyped-decorator]
    def scale_add(source, target, alpha, count, block: tl.constexpr):  # type: ignore[no-untyped-def]
        i = tl.program_id(0) * block + tl.arange(0, block)
        tl.store(target + i, tl.load(source + i, i < count) * alpha + 1, i < count)

    def with_triton(x: torch.Tensor) -> torch.Tensor:
        y = torch.empty_like(x)
        scale_add[(4,)](x, y, 2.5, 512, block=128)
        return y

    def with_cubind(x: torch.Tensor) -> torch.Tensor:
        return k.scale_add((4, 128), x, cubind.output(x), 2.5, 512)

    def chain(launch: Callable[[torch.Tensor], torch.Tensor], x: torch.Tensor, count: int) -> torch.Tensor:
        for _ in range(count):
            x = launch(x)
        return x

    x, compiled = torch.ones(512, device="cuda"), torch.compile(chain, fullgraph=True, dynamic=False)
    for count in (1, 10):
        calls = {
            name: functools.partial(compiled, launch, x, count)
            for name, launch in {"Triton": with_triton, "cubind": with_cubind}.items()
        }
        for call in calls.values():
            torch.testing.assert_close(call(), chain(lambda x: x * 2.5 + 1, x, count))
        figures = time_each(calls, 200 // count, lambda name: torch.cuda.default_stream())
        report(f"A compiled function of {count} launches, in microseconds", figures, "Triton")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["launch", "compiled"]:
        {"launch": time_launches, "compiled": time_compiled}[part]()
