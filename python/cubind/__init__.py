"""Checked launches of CUDA kernels on PyTorch, CuPy and JAX arrays.

k = cubind.load("scale.cu")
k.scale_add((4, 128), x, y, 2.5, x.numel())
"""

from . import _arguments, _calls, _core, _errors, _frameworks, _values
from ._arguments import Memory, Pointer, output, strided
from ._config import Config, LaunchConfig
from ._errors import ArgumentError, CompileError, Error, LaunchError, NotFiniteError, OutOfBoundsError, RaceError
from ._frameworks import Address, Array, synchronize, writable
from ._load import load
from ._module import Kernel, Variable, fill_module
from ._races import allow_races
from ._resources import KernelAttributes, Occupancy
from ._tune import TuneReport, TuneRow, tune
from ._values import Bytes, Fields, Struct

__version__ = _core.version
__all__ = [
    "Address",
    "ArgumentError",
    "Array",
    "Bytes",
    "CompileError",
    "Config",
    "Error",
    "Fields",
    "Kernel",
    "KernelAttributes",
    "LaunchConfig",
    "LaunchError",
    "Memory",
    "NotFiniteError",
    "Occupancy",
    "OutOfBoundsError",
    "Pointer",
    "RaceError",
    "Struct",
    "TuneReport",
    "TuneRow",
    "Variable",
    "allow_races",
    "fill_module",
    "load",
    "output",
    "strided",
    "synchronize",
    "tune",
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
    describe_stream=_frameworks.describe_stream,
    error_for=_errors.error_for,
    output=_arguments.Output,
    strided=_arguments.Strided,
    needs_python=_calls.needs_python,
    is_jax_tracing=_frameworks.is_jax_tracing,
    call_indirectly=_calls.call_indirectly,
    run_for_xla=_calls.run_for_xla,
)
