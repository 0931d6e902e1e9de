"""Takes a call's arguments apart into leaves and the form that holds them, and puts them together again.

A leaf is an array, a number or anything else that has no parts. A form is None for a leaf, and otherwise a tuple of a
kind, a detail and the forms of the parts. It has only strings, numbers and tuples, so JSON can hold it.
"""

import enum
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from ._arguments import Strided
from ._config import LaunchConfig
from ._errors import Error
from ._frameworks import Address
from ._values import Struct

Form: TypeAlias = tuple[Any, ...] | None

#: The kernels, structs and enums of every module, by keys that are the same in any process.
MEMBERS: dict[str, Any] = {}

_HAS_FORM = (tuple, list, dict, Struct, Strided, enum.IntEnum, Address, complex, bytes, bytearray, memoryview)


def member(key: str) -> Any:
    if key not in MEMBERS:
        module, _, rest = key.partition("@")
        raise Error(
            f"this graph uses {module}::{rest.partition('.')[2]}; first load or import the same build of that module"
        )
    return MEMBERS[key]


def split(value: Any, leaves: list[Any]) -> Form:
    """Adds the value's leaves to the list. `torch.compile` traces this."""
    if not isinstance(value, _HAS_FORM):
        leaves.append(value)
        return None
    kind, detail, parts = _open(value)
    return (kind, detail, *[split(part, leaves) for part in parts])


def _open(value: Any) -> tuple[str, object, Sequence[object]]:
    if isinstance(value, tuple):
        return "config" if type(value) is LaunchConfig else "tuple", None, value
    if isinstance(value, list):
        return "list", None, value
    if isinstance(value, dict):
        return "dict", tuple(value.keys()), list(value.values())
    if isinstance(value, Strided):
        return "strided", None, [value.array]
    if isinstance(value, Struct):
        fields = {name: getattr(value, name) for name in value.__cubind_given__}
        return "struct", value.__cubind_key__, [fields]
    if isinstance(value, enum.IntEnum):
        # An enum of the program's own counts as its number.
        return "enum", getattr(type(value), "__cubind_key__", None), [int(value)]
    if isinstance(value, Address):
        return "address", None, [value.value]
    if isinstance(value, complex):
        return "complex", None, [value.real, value.imag]
    return "bytes", None, [value.hex()]


def _maker(kind: str, detail: Any) -> Callable[..., object]:
    """Makes a value from its parts."""
    makers: dict[str, Callable[..., object]] = {
        "config": LaunchConfig,
        "dict": lambda *values: dict(zip(detail, values, strict=True)),
        "strided": Strided,
        "struct": lambda fields: member(detail)(**fields),
        "enum": int if detail is None else lambda number: member(detail)(number),
        "address": Address,
        "complex": complex,
        "bytes": bytes.fromhex,
    }
    return makers[kind]


def compile_form(form: Form, parameters: str, leaves: Iterator[str], constants: list[object]) -> Callable[..., Any]:
    """A function of `parameters` that puts the value together. Each leaf is an expression, which may use `constants`.

    A compiled graph calls it for each launch, where walking the form would add half to the cost. No text of the form
    goes into the code.
    """

    def spell(form: Form) -> str:
        if form is None:
            return next(leaves)
        kind, detail, *parts = form
        items = "".join(f"{spell(part)}, " for part in parts)
        if kind in ("tuple", "list"):
            return f"({items})" if kind == "tuple" else f"[{items}]"
        constants.append(_maker(kind, detail))
        return f"constants[{len(constants) - 1}]({items})"

    function: Callable[..., Any] = eval(f"lambda {parameters}: {spell(form)}", {"constants": constants})
    return function


@functools.lru_cache(maxsize=1024)
def joiner(form: Form) -> Callable[[Sequence[object]], Any]:
    """The inverse of `split`."""
    return compile_form(form, "leaves", (f"leaves[{index}]" for index in itertools.count()), [])
