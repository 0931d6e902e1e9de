"""What `torch.compile` traces in place of a launch. It imports this file when it first meets one.

Its tracer reads bytecode, and cannot follow the extension. So this only takes the arguments apart, and gives them to a
function that the tracer puts in its graph unread. That function makes the ordinary call, which finds that it is traced.
"""

import enum
import operator
from typing import Any

import torch

from ._arguments import Output
from ._calls import call_indirectly, make_outputs, result_of
from ._forms import MEMBERS, Form, joiner, split
from ._plans import names_stream

call_uncompiled = torch.compiler.disable(call_indirectly)


def _is_traceable(leaf: object) -> bool:
    if isinstance(leaf, Output):
        return isinstance(leaf.like, torch.Tensor) or isinstance(leaf.dtype, torch.dtype)
    return leaf is None or isinstance(leaf, (torch.Tensor, int, float, str))


def can_trace(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
    """If not, the graph ends before the launch, which then runs eagerly."""
    leaves: list[object] = []
    split((arguments, keywords), leaves)
    if names_stream(arguments) or not all(_is_traceable(leaf) for leaf in leaves):
        torch._dynamo.graph_break(
            msg="a graph cannot hold a launch on a named stream, on arrays that are no tensors, or on NumPy's scalars"
        )
        return False
    return True


def trace(kernel: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> object:
    leaves: list[Any] = []
    given = tuple(_template_argument(each) for each in kernel._given)
    form = split((given, arguments, keywords), leaves)
    made = make_outputs(arguments[0] if arguments else None, leaves)
    _call(kernel._key, form, leaves)
    return result_of(made)


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _call(key: str, form: Form, leaves: list[Any]) -> None:
    given, arguments, keywords = joiner(form)(leaves)
    (MEMBERS[key][given] if given else MEMBERS[key])(*arguments, **keywords)


class Instance:
    """What `kernel[...]` gives while it is traced. The real instance is found, or compiled, when it is needed."""

    def __init__(self, key: str, arguments: object) -> None:
        given = arguments if isinstance(arguments, tuple) else (arguments,)
        self._key, self._given = key, tuple(_template_argument(each) for each in given)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        if torch.compiler.is_dynamo_compiling() and can_trace(arguments, keywords):
            return trace(self, arguments, keywords)
        return _find(self._key, self._given)(*arguments, **keywords)

    @property
    def constants(self) -> object:
        return _Constants(self._key, self._given)

    def __getattr__(self, name: str) -> object:
        return getattr(_find(self._key, self._given), name)


class _Constants:
    def __init__(self, key: str, given: tuple[object, ...]) -> None:
        self._key, self._given = key, given

    def __getattr__(self, name: str) -> object:
        return _constant(self._key, name, *self._given)


def _template_argument(given: Any) -> object:
    """A graph is for one instance, even if that was chosen by a dynamic size."""
    if isinstance(given, (bool, enum.IntEnum, str)):
        return given
    return operator.index(given) if isinstance(given, int) else _name_of(given)


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _name_of(given: object) -> str:
    return str(getattr(given, "__name__", given))


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _find(key: str, given: tuple[object, ...]) -> Any:
    return MEMBERS[key][given]


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _constant(key: str, name: str, *given: object) -> object:
    return getattr(MEMBERS[key][given].constants, name)
