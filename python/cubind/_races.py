"""Saying that kernels share an array on purpose."""

import contextlib
from collections.abc import Iterator

from . import _core
from ._frameworks import Array


@contextlib.contextmanager
def allow_races(*arrays: Array) -> Iterator[None]:
    """In this block, `CUBIND_DEBUG=races` reports no race on the arrays, in any thread.

    What is launched or captured in it stays exempt afterwards. Kernels that use only atomics do not need it.
    """
    with contextlib.ExitStack() as stack:
        for array in arrays:
            stack.callback(_core.AllowRaces(array).end)
        yield
