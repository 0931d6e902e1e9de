"""A plan is the text that stands for one launch in a framework's graph.

It names the kernel, and has all of the call except what the graph gives at each run: the arrays, and numbers that
depend on their shapes. Graphs are cached and saved with their plans, so a plan means the same in any process.
"""

import functools
import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from . import _core
from ._errors import ArgumentError, Error, LaunchError
from ._forms import MEMBERS, Form, compile_form, joiner, member, split
from ._values import plain_number

_FORMAT = 1
#: The lists that a graph gives at each run. A slot is the name of one, and a place in it.
_LISTS = ("reads", "writes", "integers", "reals")

_module_keys: set[str] = set()


def new_module_key(name: str, description: bytes) -> str:
    """Two copies of one module have variables of their own, so the second gets another key."""
    key = f"{name}@{hashlib.sha256(description).hexdigest()[:16]}"
    while key in _module_keys:
        key += "+"
    _module_keys.add(key)
    return key


def add_class(module_key: str, python_class: Any) -> None:
    """For a struct or an enum. One that an earlier module has given a key keeps it."""
    if not hasattr(python_class, "__cubind_key__"):
        python_class.__cubind_key__ = f"{module_key}.{python_class.__name__}"
        MEMBERS[python_class.__cubind_key__] = python_class


class Rehearsal(NamedTuple):
    """What a launch would do, as far as that does not depend on its arrays' memory."""

    #: Which of the kernel's overloads or instances would run.
    candidate: int
    is_checked: bool
    #: It may use variables, or memory behind raw addresses, which no graph can see.
    uses_other_memory: bool


def rehearse(kernel: Any, form: Form, leaves: Sequence[object]) -> Rehearsal:
    """Checks a traced call as a launch would. The form is of `(arguments, keywords)`, and its arrays are `Buffer`s."""
    arguments, keywords = joiner(form)(leaves)
    rehearsal = Rehearsal(*kernel._rehearse(arguments, keywords))
    if names_stream(arguments):
        raise LaunchError(
            f"cannot launch {kernel._label} on a named stream in a trace, since the graph chooses its own"
        )
    return rehearsal


def names_stream(arguments: Sequence[object]) -> bool:
    config = arguments[0] if arguments else None
    return isinstance(config, tuple) and len(config) > 3 and config[3] is not None


def constant_slot(kernel: Any, leaf: object) -> list[object]:
    """For a leaf that is no array of the trace's framework."""
    value = leaf if leaf is None or isinstance(leaf, bool | float | str) else plain_number(leaf)
    if value is None and leaf is not None:
        raise ArgumentError(
            f"cannot launch {kernel._label} in a trace with a {type(leaf).__module__}.{type(leaf).__name__}, which the "
            "graph cannot hold; pass arrays of the framework that is tracing"
        )
    return ["constant", value]


def write_plan(kernel: Any, rehearsal: Rehearsal, form: Form, slots: Sequence[Sequence[object]], **more: object) -> str:
    """There is a slot for each leaf."""
    template_leaves: list[object] = []
    template = split(kernel._given, template_leaves), template_leaves
    plan = {"format": _FORMAT, "kernel": kernel._key, "template": template, "candidate": rehearsal.candidate}
    return json.dumps({**plan, "form": form, "slots": slots, **more}, separators=(",", ":"))


class Plan(NamedTuple):
    launcher: _core.Launcher
    #: Gives the arguments and the keywords, from the four lists.
    call_from: Callable[..., tuple[tuple[Any, ...], dict[str, Any] | None]]
    stored: dict[str, Any]


@functools.cache
def read_plan(text: str) -> Plan:
    plan = json.loads(text)
    if plan["format"] > _FORMAT:
        raise Error(f"this graph was traced with a later cubind than {_core.version}")
    template_form, template_leaves = plan["template"]
    given = _compile(template_form, [["constant", leaf] for leaf in template_leaves])([], [], [], [])
    kernel = member(plan["kernel"])[given] if given else member(plan["kernel"])
    kind, detail, arguments, keywords = plan["form"]
    if keywords[1]:
        return Plan(kernel._only(plan["candidate"]), _compile(plan["form"], plan["slots"]), plan)
    # None is quicker to make than an empty dict.
    call_from = _compile((kind, detail, arguments, None), [*plan["slots"], ["constant", None]])
    return Plan(kernel._only(plan["candidate"]), call_from, plan)


def _compile(form: Form, slots: Sequence[Sequence[Any]]) -> Callable[..., Any]:
    constants: list[object] = []

    def spell(source: str, value: Any) -> str:
        if source in _LISTS:
            return f"{source}[{int(value)}]"
        constants.append(value)
        return f"constants[{len(constants) - 1}]"

    return compile_form(form, ", ".join(_LISTS), (spell(*slot) for slot in slots), constants)
