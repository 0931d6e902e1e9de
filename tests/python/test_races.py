"""The fake device looks for races, as CUBIND_DEBUG=races does."""

import fake_device
import pytest
from case_lengths import kernels as k
from fakes import Tensor

import cubind


def test_a_race_is_raised_unless_it_is_allowed(monkeypatch):
    first, second = fake_device.create_stream(), fake_device.create_stream()
    shared, other = Tensor(), Tensor()

    def double(stream, values):
        monkeypatch.setattr(Tensor, "current_stream", stream)
        k.strided((1, 4), values, 4)

    double(first, shared)
    with pytest.raises(cubind.RaceError, match=r"second: launch case_lengths::strided<<<1, 4>>>\(values = 0x"):
        double(second, shared)
    with cubind.allow_races(other, shared):
        double(second, shared)
    with pytest.raises(cubind.RaceError, match="writes them through 'values'"):
        double(second, shared)
    with pytest.raises(cubind.ArgumentError, match="allow_races takes arrays, and was given None"):
        cubind.allow_races(None).__enter__()
    cubind.synchronize()
    double(second, shared)
    assert len(fake_device.take_launches()) == 3
