"""Checked launches of CUDA kernels on PyTorch, CuPy and JAX arrays.

k = cubind.load("scale.cu")
k.scale_add((4, 128), x, y, 2.5, x.numel())
"""

from . import _core, _errors, _frameworks, _values
from ._config import Config, LaunchConfig
from ._errors import ArgumentError, CompileError, Error, LaunchError, OutOfBoundsError
from ._frameworks import Address, Array, Pointer, synchronize, writable
from ._load import load
from ._module import Kernel, Variable, fill_module
from ._resources import Attributes, Occupancy
from ._values import Bytes, Fields, Struct

__version__ = _core.version
__all__ = [
    "Address",
    "ArgumentError",
    "Array",
    "Attributes",
    "Bytes",
    "CompileError",
    "Config",
    "Error",
    "Fields",
    "Kernel",
    "LaunchConfig",
    "LaunchError",
    "Occupancy",
    "OutOfBoundsError",
    "Pointer",
    "Struct",
    "Variable",
    "fill_module",
    "load",
    "synchronize",
    "writable",
]

_core.set_hooks(
    launch_config=LaunchConfig,
    address=Address,
    plain_number=_values.plain_number,
    describe_framework=_frameworks.describe_framework,
    borrow=_frameworks.borrow,
    export=_frameworks.export,
    current_device=_frameworks.current_device,
    stream_handle=_frameworks.stream_handle,
    error_for=_errors.error_for,
)
