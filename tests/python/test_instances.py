"""Instances that `load` compiles at first use, their constants, and what a kernel tells of itself."""

import copy
import enum
import os
import pickle
import struct
import subprocess
import sys
import time

import numpy
import pytest
from case_generic import kernels as shipped
from fakes import ONE, Array, launched

import cubind

SOURCE = """
namespace ops {
enum class Mode { Slow, Fast };
struct Gain { float value = 2; };
template <class T, int N> struct Tile { static constexpr int kBytes = N * sizeof(T); };
struct Base { static constexpr int kThreads = 96; };
template <int N> class Traits : public Base {
    static constexpr int kHidden = 1;
public:
    static constexpr float kScale = N / 2.f;
};
__constant__ float bias;
__global__ void plain(Gain gain, Mode mode) {}
template <class T, int N, Mode M = Mode::Slow> __global__ void scale(T* values, Gain gain) {}
template <class Config> __global__ void tiled() {}
template <class T> __global__ void biased(T* out) { *out = bias; }
}
"""
OPTIONS = {
    "exports": ["plain", "tiled<Traits<3>>"],
    "constants": ["ops::Tile<T, N>::kBytes", "ops::Tile<short, 3>::kBytes", "kThreads", "Traits::k*"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("instances")
    (made / "ops.cu").write_text(SOURCE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUBIND_CACHE_DIR", str(made / "cache"))
        yield made


@pytest.fixture(scope="module")
def k(folder):
    return cubind.load(folder / "ops.cu", **OPTIONS)


def test_an_instance_is_compiled_at_first_use_and_takes_the_modules_classes(k):
    values = Array("f2")
    kernel = k.scale[numpy.float16, 64, k.Mode.Fast]
    kernel(ONE, values, k.Gain(3))
    launch = launched()
    assert launch.arguments == [struct.pack("P", values.address), struct.pack("f", 3)]
    assert kernel is k.scale[numpy.float16, 64, k.Mode.Fast]
    with pytest.raises(cubind.ArgumentError, match="float16"):
        kernel(ONE, Array("f4"), {})
    with pytest.raises(cubind.ArgumentError, match="give its template arguments in brackets"):
        k.scale(ONE, values, {})


def test_constants_reach_the_traits_of_instances(k):
    assert vars(k.scale[numpy.float16, 64, k.Mode.Fast].constants) == {"kBytes": 128}
    assert vars(k.tiled["Traits<3>"].constants) == {"kThreads": 96, "kScale": 1.5}
    assert (k.ops_Tile_short_3_kBytes, k.ops_tiled_Traits_3_kScale) == (6, 1.5)


def test_an_instance_that_would_have_its_own_variables_is_refused(k):
    with pytest.raises(cubind.CompileError, match=r"ops::biased<float>.*copy of its own.*exports"):
        k.biased[numpy.float32]


def test_a_shipped_folder_compiles_nothing():
    with pytest.raises(cubind.ArgumentError, match="is not bound; add it to the exports"):
        shipped.fill["Unheard"]


def test_a_source_may_have_only_templates_and_must_stay_as_it_was_loaded(folder):
    (source := folder / "only.cu").write_text('#include "stddef.h"\ntemplate <int N> __global__ void step() {}')
    time.sleep(0.02)
    k = cubind.load(source)
    with pytest.raises(cubind.CompileError, match="is not an export"):
        k.step["1>; int x<2"]
    (folder / "stddef.h").touch()
    with pytest.raises(cubind.CompileError, match="what the include path leads to has changed"):
        k.step[1]
    (folder / "stddef.h").unlink()
    source.write_text("template <int N> __global__ void step(int) {}")
    with pytest.raises(cubind.CompileError, match=r"only.cu has changed since cubind.load"):
        k.step[1]


IN_ANOTHER_PROCESS = """
import pickle, sys, fakes, cubind
cubind._generator.GENERATOR = None
kernel, shipped = pickle.load(sys.stdin.buffer)
kernel(fakes.ONE, fakes.Array("f2"), {})
print(fakes.launched().name, shipped)
"""


def test_a_kernel_can_be_pickled(k, folder):
    kernel = k.scale[numpy.float16, 64, k.Mode.Fast]
    for same in (k.plain, k.scale, shipped.fill):
        assert pickle.loads(pickle.dumps(same)) is same
        assert copy.deepcopy(same) is same
    by_own_enum = k.scale[numpy.float16, enum.IntEnum("Size", {"Large": 64}).Large, k.Mode.Fast]
    assert repr(pickle.loads(pickle.dumps(by_own_enum))) == repr(kernel)
    outcome = subprocess.run(
        [sys.executable, "-c", IN_ANOTHER_PROCESS],
        input=pickle.dumps([kernel, shipped.fill[numpy.float32]]),
        env=os.environ | {"CUBIND_CACHE_MAX_BYTES": "0"},
        cwd=os.path.dirname(__file__),
        capture_output=True,
    )
    assert outcome.stdout.decode().strip() == "scale <cubind kernel case_generic::fill<float32>>", outcome.stderr


def test_a_kernel_tells_its_registers_and_occupancy(k):
    assert k.plain.attributes().registers > 0
    assert k.plain.attributes(device=1).max_threads_per_block == 1024
    full, odd = k.plain.occupancy((16, 16)), k.plain.occupancy(33, shared_bytes=100_000)
    assert (full.blocks_per_multiprocessor, full.fraction) == (8, 1)
    assert (odd.blocks_per_multiprocessor, odd.fraction, odd.blocks * 4) == (2, 2 * 64 / 2048, full.blocks)
    with pytest.raises(cubind.LaunchError, match="a block of 0 threads"):
        k.plain.occupancy(0)
    with pytest.raises(cubind.ArgumentError, match="is not one kernel"):
        shipped.fill.attributes()


def test_a_saved_graph_tells_apart_builds_that_differ_only_in_a_template():
    source = "enum Sign { Plus }; __global__ void plain(Sign) {} template <class T> __global__ void f(T* x) { *x = S; }"
    keys = [cubind.load(source, definitions={"S": value}, architectures=["90"]).Sign.__cubind_key__ for value in (2, 3)]
    assert keys[0] != keys[1].replace("+", "")
