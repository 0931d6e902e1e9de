"""A launch in a trace of JAX's: a call through XLA's foreign function interface, whose results are the outputs.

This is imported only once the program has JAX.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import jax

from . import _core
from ._arguments import Output, shape_and_dtype
from ._config import LaunchConfig
from ._errors import ArgumentError
from ._forms import Form
from ._frameworks import dlpack_type_of
from ._plans import constant_slot, read_plan, rehearse, write_plan

_TARGET = "cubind_launch"
jax.ffi.register_ffi_target(_TARGET, _core.xla_handler(), platform="CUDA")

#: An address and a shape.
Memory: TypeAlias = tuple[int, list[int]]


def _result_for(wanted: Output) -> Any:
    shape, dtype = shape_and_dtype(wanted)
    return jax.ShapeDtypeStruct(shape, jax.dtypes.canonicalize_dtype(dtype))


def _buffer_for(array: Any, is_read_only: bool) -> _core.Buffer:
    buffer = _core.Buffer(*dlpack_type_of(array), [0] * array.ndim, 0, 0)
    buffer.is_read_only = is_read_only
    return buffer


def trace(kernel: Any, form: Form, leaves: Sequence[Any]) -> Sequence[Any]:
    """Gives the outputs. The form is of `(arguments, keywords)`."""
    operands: list[Any] = []
    results: list[Any] = []
    aliases: dict[int, int] = {}
    examples: list[object] = []
    slots: list[list[object]] = []
    for leaf in leaves:
        if isinstance(leaf, Output):
            result = _result_for(leaf)
            if leaf.fill is not None:
                aliases[len(operands)] = len(results)
                operands.append(jax.numpy.full(result.shape, leaf.fill, result.dtype))
            slots.append(["writes", len(results)])
            results.append(result)
            examples.append(_buffer_for(result, is_read_only=False))
        elif isinstance(leaf, jax.Array):
            slots.append(["reads", len(operands)])
            operands.append(leaf)
            examples.append(_buffer_for(leaf, is_read_only=True))
        else:
            slots.append(constant_slot(kernel, leaf))
            examples.append(leaf)
    rehearsal = rehearse(kernel, form, examples)
    if not results:
        raise ArgumentError(
            f"cannot launch {kernel._label} in a trace of JAX's without a cubind.output, since JAX orders and keeps "
            "work only by its results"
        )
    dtypes = [[dlpack_type_of(array) for array in arrays] for arrays in (operands, results)]
    # XLA would otherwise merge equal launches, and lift one out of a loop, though each may change a variable.
    launch = jax.ffi.ffi_call(
        _TARGET,
        results,
        has_side_effect=rehearsal.uses_other_memory,
        input_output_aliases=aliases,
        vmap_method="sequential",
    )
    outputs: Sequence[Any] = launch(*operands, plan=write_plan(kernel, rehearsal, form, slots, dtypes=dtypes))
    return outputs


def run(plan: str, stream: int, device: int, operands: Sequence[Memory], results: Sequence[Memory]) -> None:
    """XLA calls this each time that its program reaches the launch."""
    launcher, call_from, stored = read_plan(plan)
    reads, writes = (
        [
            _core.Buffer(code, bits, shape, address, device)
            for (code, bits), (address, shape) in zip(dtypes, arrays, strict=True)
        ]
        for dtypes, arrays in zip(stored["dtypes"], (operands, results), strict=True)
    )
    (config, *arguments), keywords = call_from(reads, writes, [], [])
    launcher._launch((LaunchConfig(*config)._replace(stream=stream, device=device), *arguments), keywords, False)
