import ctypes
import os
import shutil
import struct
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from fakes import ONE, launched

import cubind
from cubind import _cache, _generator, _gpus, _load, _search


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CUBIND_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache" / "python"


@pytest.fixture
def builds(monkeypatch):
    """Each run of the generator."""
    commands = []
    run = subprocess.run

    def noting(command, **rest):
        if command[0] == str(_generator.GENERATOR):
            commands.append(command)
        return run(command, **rest)

    monkeypatch.setattr(subprocess, "run", noting)
    return commands


def test_a_file_is_built_again_only_when_what_it_read_changes(tmp_path, monkeypatch, builds, cache):
    folder = tmp_path / "café #1 $HOME"
    (folder / "deep").mkdir(parents=True)
    (folder / "2 step.cu").write_bytes(b'\xef\xbb\xbf#include "real.cuh"\r\n__global__ void step(Real by = BY) {}\r\n')
    header = folder / "deep" / "real.cuh"
    header.write_text("using Real = float ;")
    monkeypatch.chdir(folder)

    def load():
        return cubind.load("2 step.cu", include_directories="deep", definitions={"BY": 3})

    first = load()
    first.step(ONE)
    assert launched().arguments == [struct.pack("f", 3)]
    header.touch()
    assert load() is first
    assert len(builds) == 1

    # Neither its size nor its time shows this edit.
    before = header.stat()
    header.write_text("using Real = double;")
    os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))
    load().step(ONE)
    assert launched().arguments == [struct.pack("d", 3)]
    assert (len(builds), len(list(cache.iterdir()))) == (2, 1)


def test_a_new_header_gives_fresh_code(tmp_path, builds):
    early, late = tmp_path / "early folder", tmp_path / "late"
    late.mkdir()
    (late / "size.cuh").write_text("constexpr int kSize = 1;")
    source = tmp_path / "k.cu"
    source.write_text("#include <size.cuh>\n__global__ void k() {}")

    def size():
        return cubind.load(source, nvcc_args=[f"-I{early}", f"-I{late}"], constants=["kSize"]).kSize

    assert size() == 1
    early.mkdir()
    (early / "unrelated.cuh").touch()
    (tmp_path / "results.txt").touch()
    assert (size(), len(builds)) == (1, 1)
    (early / "size.cuh").write_text("constexpr int kSize = 2;")
    assert size() == 2


@pytest.mark.parametrize(
    ("text", "options", "new"),
    [
        ('#include "sub/old.h"', {}, "include/sub/old.h"),
        ('#include "sub/old.h"', {}, "source/sub/old.h"),
        ("#if __has_include(<sub/new one.h>)", {}, "include/sub/new one.h"),
        ('#if __has_include("a/b/new.h")', {}, "system/a/b/new.h"),
        ('#if __has_include("../new.h")', {}, "new.h"),
        ('#if __has_include("{root}/new.h")', {}, "new.h"),
        ("#if A < B && HAS(<new.h>)", {}, "missing/new.h"),
        ("#if A /* one\n two */ || \\\r\n HAS(<new.h>)", {}, "missing/new.h"),
        ("#define NEW sub/new.h", {}, "include/sub/new.h"),
        ("#if __has_include(NEW)", {"definitions": ["NEW=<new.h>"]}, "include/new.h"),
        ("", {"nvcc_args": ["-include", "old.h"]}, "old.h"),
        ("", {"nvcc_args": ["-Lfirst,second", "-lold"]}, "first/libold.a"),
        ("", {"nvcc_args": ["--library-path", "first", "-L", "second", "-lold"]}, "first/libold.a"),
    ],
)
def test_whatever_the_compiler_would_find_is_noticed(tmp_path, monkeypatch, text, options, new):
    def create(name, contents=""):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(contents)
        return str(tmp_path / name)

    monkeypatch.chdir(tmp_path)
    create("include/sub/unrelated.h")
    source = create("source/k.cu", text.format(root=tmp_path))
    read = [source, create("system/sub/old.h"), create("second/libold.a")]
    manifest = _load._manifest(source, {"include_directories": "include", **options})
    # Long enough for the clock of the file system to have moved on.
    time.sleep(0.02)
    _, search = _generator._what_to_watch(manifest, read, ["missing", "system"], time.time_ns())
    create("source/notes.txt")
    assert search.is_unchanged()
    create(new)
    assert not search.is_unchanged()


def test_a_link_to_a_system_folder_may_be_pointed_elsewhere(tmp_path):
    for release in ("v1", "v2"):
        (tmp_path / release).mkdir()
        (tmp_path / release / "size.h").touch()
    (link := tmp_path / "current").symlink_to("v1")
    (source := tmp_path / "k.cu").write_text("#include <size.h>")
    time.sleep(0.02)
    # The compiler lists a system header under its real path.
    read = [str(source), str(tmp_path / "v1/size.h")]
    _, search = _generator._what_to_watch(_load._manifest(source, {}), read, [str(link)], time.time_ns())
    assert search.is_unchanged()
    link.unlink()
    link.symlink_to("v2")
    assert not search.is_unchanged()


def test_a_header_that_appeared_during_the_build_is_not_trusted(tmp_path):
    (header := tmp_path / "new.h").touch()
    created = header.stat().st_ctime_ns
    assert _search.search_for([b"#include <new.h>"], [], [str(tmp_path)], started_ns=created - 10**8) is None
    search = _search.search_for([b"#include <new.h>"], [], [str(tmp_path)], started_ns=created + 1)
    assert list(search.found) == [str(header)]
    header.unlink()
    assert not search._replace(stamps={str(tmp_path): None}).is_unchanged()


def test_a_file_that_an_argument_names_is_watched(tmp_path):
    (options := tmp_path / "options").write_text("-DA=1")
    manifest = _load._manifest("{}", {"nvcc_args": [f"--options-file={options}"]})
    (watched,), _ = _generator._what_to_watch(manifest, [], ["/usr/include"], time.time_ns())
    options.write_text("-DA=22")
    assert not watched.is_unchanged()


FORK_AFTER_LOAD = """
import os, cubind
cubind._gpus._ask_nvml = list
k = cubind.load("__global__ void idle() {}")
if os.fork() == 0:
    k.idle((1, 1))
    print("launched", flush=True)
    os._exit(0)
os.wait()
"""


def test_a_child_that_is_forked_after_a_load_can_launch():
    driver = os.path.dirname(os.environ["STANDIN_DRIVER"])
    environment = os.environ | {"LD_LIBRARY_PATH": driver}
    outcome = subprocess.run([sys.executable, "-c", FORK_AFTER_LOAD], env=environment, capture_output=True, text=True)
    assert outcome.stdout == "launched\n", outcome.stderr


@pytest.mark.parametrize(
    ("on_machine", "expected"), [([86, 86], [86]), ([86, 61], [90]), ([86, None], [90]), ([], [90])]
)
def test_nvml_is_believed_only_if_all_gpus_are_alike(monkeypatch, on_machine, expected):
    def give(place, value):
        place[0] = value
        return 0

    def describe(device, major, minor):
        capability = on_machine[device.value - 1]
        return give(major, capability // 10) + give(minor, capability % 10) if capability else 4

    nvml = SimpleNamespace(
        nvmlInit_v2=int,
        nvmlShutdown=int,
        nvmlDeviceGetCount_v2=lambda count: give(count, len(on_machine)),
        nvmlDeviceGetHandleByIndex_v2=lambda index, device: give(device, index + 1),
        nvmlDeviceGetCudaComputeCapability=describe,
    )
    monkeypatch.setattr(ctypes, "CDLL", lambda name: nvml)
    monkeypatch.setattr(cubind._core, "has_driver_started", bool)
    monkeypatch.setattr(_gpus, "_ask_nvml", _gpus._ask_nvml.__wrapped__)
    monkeypatch.setattr(_gpus, "_ask_another_process", lambda visible_devices: [90])
    assert _gpus.capabilities() == expected


def test_a_text_takes_headers_and_gives_warnings():
    source = '#include "fill.cuh"\n__global__ void other() { int idle; }'
    header = """
        struct Range { short low = -1, high = 2; };
        struct Options { Range ranges[2] = {{3, 4}, {5, 6}}; Range other; short last; float2 at = {0.5f, 8}; };
        template <class T> __global__ void fill(T value, Options options) {}"""
    headers = {"fill.cuh": header}
    with pytest.warns(UserWarning, match="<source>:2.*idle"):
        k = cubind.load(source, headers=headers, exports=["fill<short> as fill16"], architectures=[80], checked=True)
    for options in (k.Options(last=7), {"last": 7}):
        k.fill16(ONE, -2, options)
        assert launched().arguments == [struct.pack("h", -2), struct.pack("7h2f", 3, 4, 5, 6, -1, 2, 7, 0.5, 8)]
    assert not hasattr(k, "other")


@pytest.mark.parametrize(
    ("source", "options", "words"),
    [
        ("\n__global__ void k() { oops; }", {}, '<source>:2.*"oops" is undefined'),
        ("missing.cu", {}, "missing.cu"),
        (["{}", "second.cu"], {}, "second.cu"),
        ([], {}, "source"),
        ("{}", {"export": ["k"]}, "cubind.load: error: unknown key 'export'; did you mean 'exports'"),
        ("{}", {"host_code": True}, "cannot link a source's host code"),
        ("{}", {"nvcc": "/no/nvcc"}, "needs nvcc, and found none at /no/nvcc"),
    ],
)
def test_a_failure_is_explained_and_not_cached(source, options, words, cache):
    with pytest.raises(cubind.CompileError, match=words):
        cubind.load(source, **options)
    assert not cache.exists()


def test_the_key_covers_the_options_and_the_compiler(tmp_path, monkeypatch):
    nvcc = shutil.copy("/bin/true", tmp_path / "nvcc")
    (tmp_path / "nvcc.profile").touch()

    def key(source="{}", **options):
        return _generator.key_of(_load._manifest(source, options), str(nvcc))

    keys = [key(), key("{ }"), key(definitions=["A"]), key(architectures=80), key(checked=True)]
    assert key() == keys[0]
    nvcc.write_text("another")
    keys.append(key())
    monkeypatch.setenv("NVCC_APPEND_FLAGS", "-G")
    keys.append(key())
    assert len(set(keys)) == len(keys)


def test_the_key_covers_the_toolkit_behind_a_script(tmp_path, monkeypatch):
    (nvcc := tmp_path / "nvcc").write_text('#!/bin/sh\necho "release $RELEASE"\n')
    nvcc.chmod(0o755)

    def key(release):
        monkeypatch.setenv("RELEASE", release)
        return _generator.key_of(_load._manifest("{}", {}), str(nvcc))

    assert key("13.0.48") == key("13.0.48") != key("13.0.88")


BUILD = _cache.Build(b"{\n}", b"\n\0code" * 100, [], _search.Search([], {}, [], {}))


def test_a_damaged_or_later_entry_is_a_miss(cache):
    _cache.store("key", BUILD)
    assert _cache.find("key") == BUILD
    (entry,) = cache.iterdir()
    whole = entry.read_bytes()
    for damaged in (b"", whole[:-1], whole[:-1] + b"?", whole.replace(b"format 2", b"format 3")):
        entry.write_bytes(damaged)
        assert _cache.find("key") is None


def test_a_file_that_changed_during_the_build_is_not_trusted(tmp_path):
    (source := tmp_path / "k.cu").touch()
    changed = source.stat().st_ctime_ns
    assert _cache.inputs_of([str(source)], started_ns=changed - 1) is None
    assert _cache.inputs_of([str(source)], started_ns=changed + 1) is not None


def test_writers_at_once_leave_one_whole_entry(cache):
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda _: _cache.store("key", BUILD) or _cache.find("key"), range(64)))
    assert (found, len(list(cache.iterdir()))) == ([BUILD] * 64, 1)


def test_a_cache_that_cannot_be_written_is_no_error(cache):
    cache.parent.write_text("a file")
    _cache.store("key", BUILD)
    assert _cache.find("key") is None


def test_the_least_recently_used_entry_is_evicted(cache, monkeypatch):
    monkeypatch.setenv("CUBIND_CACHE_MAX_BYTES", "1500")
    for age, key in enumerate("ab"):
        _cache.store(key, BUILD)
        os.utime(cache / f"{key}.kernels", (age, age))
    _cache.find("a")
    _cache.store("c", BUILD)
    assert sorted(entry.stem for entry in cache.iterdir()) == ["a", "c"]
    monkeypatch.setenv("CUBIND_CACHE_MAX_BYTES", "0")
    assert _cache.find("a") is None
    monkeypatch.setenv("CUBIND_CACHE_MAX_BYTES", "1G")
    with pytest.raises(cubind.Error, match="CUBIND_CACHE_MAX_BYTES is '1G'"):
        _cache.find("a")


def test_both_caches_share_one_limit(cache, monkeypatch):
    monkeypatch.setenv("CUBIND_CACHE_MAX_BYTES", "1500")
    cache.mkdir(parents=True)
    for age, name in enumerate(["notes.txt", "old.cubind-jit", "new.cubind-jit"]):
        (cache.parent / name).write_bytes(bytes(600))
        os.utime(cache.parent / name, (age, age))
    _cache.store("key", BUILD)
    assert sorted(entry.name for entry in cache.parent.rglob("*.*")) == ["key.kernels", "new.cubind-jit", "notes.txt"]


def test_a_device_library_that_is_rebuilt_gives_fresh_code(tmp_path, builds):
    def build_library(value):
        (tmp_path / "value.cu").write_text(f"__device__ int value() {{ return {value}; }}")
        options = ["-lib", "-rdc=true", "-arch=sm_90", "value.cu", "-o", "libvalue.a"]
        subprocess.check_call([_generator.find_nvcc(None), *options], cwd=tmp_path)

    def load():
        source = "__device__ int value(); __global__ void get(int* out) { *out = value(); }"
        return cubind.load(source, relocatable=True, nvcc_args=[f"-L{tmp_path}", "-lvalue"])

    build_library(1)
    first = load()
    assert (load(), len(builds)) == (first, 1)
    build_library(2)
    assert load() is not first
