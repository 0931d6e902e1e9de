"""What a kernel's code needs of the device, and how much of it therefore runs at once."""

import math
import operator
from typing import NamedTuple

from . import _core
from ._config import Sizes
from ._errors import LaunchError

_WARP = 32


class KernelAttributes(NamedTuple):
    """What a kernel's loaded code needs. Registers and local bytes are for each thread."""

    registers: int
    max_threads_per_block: int
    static_shared_bytes: int
    local_bytes: int


class Occupancy(NamedTuple):
    """How many blocks of one size run at once."""

    blocks_per_multiprocessor: int
    #: On the whole device, which is the largest grid of a cooperative launch.
    blocks: int
    #: The share of the device's warps that those blocks use, from 0 to 1.
    fraction: float


def occupancy_of(device: int, module: _core.Module, kernel: int, block: Sizes, shared_bytes: int) -> Occupancy:
    sizes = [operator.index(size) for size in (block if isinstance(block, tuple | list) else [block])]
    threads = math.prod(sizes)
    if min(sizes, default=0) <= 0 or threads >= 2**31 or not 0 <= shared_bytes < 2**31:
        raise LaunchError(f"cannot find the occupancy of a block of {block} threads with {shared_bytes} shared bytes")
    blocks, multiprocessors, most_threads = _core.occupancy(device, module, kernel, threads, shared_bytes)
    return Occupancy(blocks, blocks * multiprocessors, blocks * math.ceil(threads / _WARP) * _WARP / most_threads)
