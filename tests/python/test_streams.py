"""Which stream a launch takes, and what it does about the arrays of other streams."""

import gc
import sys
import weakref
from types import SimpleNamespace

import fake_device
import pytest
from case_generic import kernels as k
from case_globals import kernels as variables
from fakes import ONE, Array, CuPyArray, JaxArray, OldTorchTensor, Tensor, TorchTensor, launched

import cubind

FIRST, SECOND = fake_device.create_stream(), fake_device.create_stream()


@pytest.fixture(autouse=True)
def idle_streams(torch, cupy, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", SimpleNamespace(Array=JaxArray))
    monkeypatch.setattr(Tensor, "current_stream", 0)
    yield
    fake_device.set_busy()
    fake_device.set_captured()
    fake_device.destroy_graphs()
    cubind.synchronize()


def launch(x=None, y=None, stream=None):
    fake_device.take_waits()
    k.copy_to((1, 1, 0, stream), x, y, None)
    return launched().stream


def launch_and_drop(kind, stream=None):
    """Gives a weak reference to what owns the array's memory."""
    array = kind()
    launch(array, stream=stream)
    return weakref.ref(getattr(array, "storage", array))


def test_a_launch_with_no_array_follows_pytorch_and_then_cupy(torch, cupy):
    Tensor.current_stream, cupy.stream = FIRST, SECOND
    torch.cuda.is_initialized = lambda: False
    assert launch() == SECOND
    torch.cuda.is_initialized = lambda: True
    assert [launch(), launch()] == [FIRST, FIRST]


@pytest.mark.parametrize("tensor", [TorchTensor, OldTorchTensor])
def test_frameworks_mix_on_a_device_that_is_not_current(cupy, tensor):
    Tensor.current_stream, cupy.stream = streams = fake_device.create_stream(1), fake_device.create_stream(1)
    arrays = CuPyArray(device=(2, 1)), tensor(device=(2, 1))
    # The first launch on a device loads the module, which may wait too.
    k.copy_to(ONE, *arrays, None)
    launched(), fake_device.take_waits()
    k.copy_to(ONE, *arrays, None)
    done = launched()
    assert (done.device, done.stream) == (1, streams[0])
    assert fake_device.take_waits() == ["{} for {}".format(*streams), f"host for {streams[0]}"]


@pytest.mark.parametrize("kind", [TorchTensor, OldTorchTensor, CuPyArray, Tensor, Array])
@pytest.mark.parametrize("release", [launch, cubind.synchronize, gc.collect])
def test_an_array_lives_until_its_kernel_on_a_named_stream_is_done(kind, release):
    fake_device.set_busy(FIRST)
    memory = launch_and_drop(kind, FIRST)
    assert fake_device.take_waits() == []
    release()
    assert memory() is not None
    fake_device.set_busy()
    release()
    assert memory() is None


def test_a_slow_stream_does_not_keep_the_arrays_of_a_fast_one():
    fake_device.set_busy(FIRST)
    slow = [launch_and_drop(TorchTensor, FIRST) for _ in range(3)]
    fast = [launch_and_drop(TorchTensor, SECOND) for _ in range(100)]
    assert all(memory() for memory in slow)
    assert not any(memory() for memory in fast[:-32])


def test_a_large_array_is_not_kept_for_long():
    large = [launch_and_drop(lambda: TorchTensor(count=1 << 18), FIRST) for _ in range(2)]
    assert large[0]() is None


def test_an_array_lives_until_the_last_of_its_kernels_is_done():
    tensor = TorchTensor()
    for busy in ([], [FIRST]):
        fake_device.set_busy(*busy)
        launch(tensor, stream=FIRST)
    memory = weakref.ref(tensor.storage)
    del tensor
    gc.collect()
    assert memory() is not None


def test_launches_share_an_event_on_a_stream_that_cannot_be_destroyed():
    stream = type("Stream", (), {"__module__": "cupy.cuda", "ptr": FIRST})()
    fake_device.set_busy(FIRST)
    tensors = [TorchTensor() for _ in range(40)]
    launch()
    fake_device.take_event_count()
    kept = [launch_and_drop(tensors.pop, stream) for _ in range(40)]
    assert fake_device.take_event_count() == 1
    # An event would become part of the capture.
    fake_device.set_captured(FIRST)
    gc.collect()
    assert (fake_device.take_event_count(), all(memory() for memory in kept)) == (0, True)
    fake_device.set_captured()
    fake_device.set_busy()
    gc.collect()
    assert not any(memory() for memory in kept)


def test_nothing_is_kept_on_the_stream_of_its_own_framework():
    Tensor.current_stream = FIRST
    fake_device.set_busy(FIRST)
    assert [launch_and_drop(TorchTensor, stream)() for stream in (None, FIRST)] == [None, None]
    assert fake_device.take_waits() == []


@pytest.mark.parametrize("wrap", [lambda array: array, cubind.writable])
def test_a_call_with_a_jax_array_waits_on_a_named_stream_too(wrap):
    array = JaxArray()
    launch(wrap(array), stream=FIRST)
    assert (array.streams, fake_device.take_waits()) == ([None, FIRST], [f"host for {FIRST}"])


@pytest.mark.parametrize("kind", [CuPyArray, JaxArray])
def test_a_capture_of_pytorch_takes_other_arrays_and_keeps_them(kind):
    Tensor.current_stream = FIRST
    fake_device.set_captured(FIRST)
    assert launch(kind()) == FIRST
    memory = launch_and_drop(kind)
    gc.collect()
    assert memory() is not None
    assert fake_device.take_waits() == []
    fake_device.destroy_graphs()
    gc.collect()
    assert memory() is None


@pytest.mark.parametrize("launches_before", [0, 1])
def test_a_capture_of_cupy_takes_tensors_and_launches_with_no_array(cupy, launches_before):
    cupy.stream = SECOND
    for _ in range(launches_before):
        assert launch(TorchTensor()) == 0
    cupy.cuda.get_current_stream().begin_capture()
    assert [launch(TorchTensor()), launch(CuPyArray(), TorchTensor()), launch()] == [SECOND] * 3
    assert launch(TorchTensor(), stream=FIRST) == FIRST
    with pytest.raises(cubind.Error, match="being captured"):
        variables.total.read()


def test_a_cupy_that_cannot_use_the_driver_stops_no_other_launch(cupy):
    def fail(device=-1):
        raise RuntimeError("cudaErrorInsufficientDriver")

    cupy.cuda.get_current_stream = fail
    assert launch(TorchTensor()) == 0
