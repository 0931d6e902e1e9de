"""What Python adds to the runtime's search, whose own rules `tests/runtime` holds."""

import ctypes
import gc
import threading
import weakref

import fake_device
import numpy
import pytest
from case_generic import kernels as k
from case_tensors import kernels as tensors
from fakes import ONE, Array

import cubind


@pytest.fixture(autouse=True)
def winners(tmp_path, monkeypatch):
    monkeypatch.setenv("CUBIND_TUNING_FILE", str(tmp_path / "winners.txt"))
    yield tmp_path / "winners.txt"
    fake_device.take_launches()


def test_a_winner_is_found_once_and_then_read_from_the_file(winners):
    out, reports = Array("f4", 64), []

    def launch(block):
        if block == 0:
            raise KeyError("no such tile")
        k.fill((1, block), out, 7, 4)

    def tune(**options):
        return cubind.tune("fill", (0, 4096, 32), launch, on_report=reports.append, **options)

    assert tune() == 32
    assert {each["geometry"][1] for each in fake_device.take_launches()} == {(32, 1, 1)}
    assert [row.failure.partition(":")[0] for row in reports[0].rows] == ["KeyError", "LaunchError", ""]
    assert "passed over" in str(reports[0])
    assert winners.read_text().startswith("cubind-tuning 1 ")
    assert (tune(), fake_device.take_launches()) == (32, [])
    assert (tune(search_again=True), [each.from_file for each in reports]) == (32, [False, True, False])


def test_arrays_that_a_candidate_makes_last_until_the_search_ends():
    made, alive = [], []

    def launch(_):
        gc.collect()
        alive.append([each() is not None for each in made])
        made.append(weakref.ref(scratch := Array("f4")))
        k.fill(ONE, scratch, 7, 1)

    cubind.tune("scratch", "abc", launch)
    gc.collect()
    assert (alive[-1], [each() for each in made]) == ([True, True], [None] * 3)


def test_arrays_inside_a_struct_count_by_their_dtype_and_their_size():
    def scale(launch):
        # Read as doubles, the two results would agree.
        out = numpy.ctypeslib.as_array((ctypes.c_float * 24).from_address(output.address))
        out[:] = numpy.arange(24) + 1.5
        out[::2] *= 100 if launch["geometry"][1][0] == 5 else 1

    def report_for(job):
        reports = []
        cubind.tune("struct", [6, 5], lambda block: tensors.scale((1, block), job), on_report=reports.append)
        return reports[0]

    fake_device.on("scale", scale)
    output = Array("f4", 24)
    assert "element 0 is 150, and not 1.5" in report_for(tensors.Scaling(Array("f4", 24), output, 1)).rows[1].failure
    assert report_for(tensors.Scaling(Array("f4", 24), output, 1)).from_file
    assert not report_for(tensors.Scaling(Array("f4", 2400), output, 1)).from_file
    fake_device.on("scale", lambda launch: None)


def test_an_interrupt_ends_the_search_and_later_launches_run(winners):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cubind.tune("stop", [1, 2], interrupt)
    k.fill(ONE, Array("f4"), 7, 1)
    assert (len(fake_device.take_launches()), winners.exists()) == (1, False)


def test_another_threads_launches_are_not_the_candidates():
    def launch(_):
        other = threading.Thread(target=k.fill, args=(ONE, Array("f4"), 7, 1))
        other.start()
        other.join()

    with pytest.raises(cubind.Error, match="gave no work"):
        cubind.tune("thread", [1], launch)
    assert len(fake_device.take_launches()) == 1


def test_arrays_of_another_device_are_explained():
    out = Array("f4", device=(2, 1))
    with pytest.raises(cubind.Error, match="give tune device=1"):
        cubind.tune("far", [1], lambda _: k.fill(ONE, out, 7, 1))
    assert cubind.tune("far", [1], lambda _: k.fill(ONE, out, 7, 1), device=1) == 1


def test_a_candidates_text_is_the_same_in_every_process():
    candidate = (64, True, None, 0.5, "a", {"tile": [1, 2]}, {"y", "x"}, object())
    assert cubind._tune._describe(candidate) == "{64, true, none, 0.5, a, {tile={1, 2}}, {x, y}, <object object>}"
