"""The fake device looks for races, as CUBIND_DEBUG=races does."""

import fake_device
import pytest
from case_generic import kernels as k
from fakes import ONE, Tensor

import cubind


def test_a_race_is_raised_unless_it_is_allowed(monkeypatch):
    first, second = fake_device.create_stream(), fake_device.create_stream()
    shared, other = Tensor(), Tensor()

    def update(stream, values):
        monkeypatch.setattr(Tensor, "current_stream", stream)
        k.copy_to(ONE, values, values, None)

    update(first, shared)
    with pytest.raises(cubind.RaceError, match=r"second: launch case_generic::copy_to<<<1, 1>>>\(in"):
        update(second, shared)
    with cubind.allow_races(other, shared):
        update(second, shared)
    with pytest.raises(cubind.RaceError, match="writes them through 'out'"):
        update(second, shared)
    with pytest.raises(cubind.ArgumentError, match="allow_races takes arrays, and was given None"):
        cubind.allow_races(None).__enter__()
    cubind.synchronize()
    update(second, shared)
    assert len(fake_device.take_launches()) == 3
