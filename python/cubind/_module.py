"""Makes kernels, variables, classes and constants from what the generator wrote for Python."""

import enum
import functools
import hashlib
import importlib
import json
import sys
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Generic, TypeVar

from . import _calls, _core, _plans
from ._config import Sizes
from ._errors import ArgumentError, Error
from ._forms import MEMBERS
from ._frameworks import DLPACK_TYPES, current_device, is_dynamo_tracing
from ._resources import KernelAttributes, Occupancy, occupancy_of
from ._templates import find_instances, read_arguments, spell, without_casts
from ._values import Described, add_class, decode_each, parse_number

FORMAT = 1

T = TypeVar("T")


def _nearest(names: Collection[str], wanted: str) -> str:
    """A few of the names, for a message."""
    import difflib

    most = 8
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(difflib.get_close_matches(wanted, names, most, cutoff=0))} and {len(names) - most} more"


class Origin:
    """Where a module came from, by which another process finds it too. This one is an imported folder."""

    #: Whether `compile_instance` works, so that a template is of use before it has an instance.
    compiles = False

    def __init__(self, name: str) -> None:
        self._name = name

    def module(self) -> ModuleType:
        return importlib.import_module(self._name)

    def compile_instance(self, template: str, given: Sequence[int | str]) -> tuple[_core.Module, Described]:
        """Gives a module of its own, whose only kernel is this instance."""
        raise NotImplementedError


class Kernel(_core.Launcher):
    """A kernel, or all the overloads and instances of one name. Call it with a config and the kernel's arguments.

    Template arguments go in brackets, as in `k.attend[torch.float16, 64]`. Types that the arguments show are optional.
    Under `load`, an instance that is not bound is compiled when its arguments are first given, and then needs them all.

    A pickle of it holds the code that `load` made, or the name by which a shipped folder is imported.
    """

    def __init__(
        self,
        module: _core.Module,
        description: Described,
        function: Described,
        meant: Sequence[int],
        given: Sequence[int | str] = (),
        root: "Kernel | None" = None,
    ):
        self._module, self._description, self._function, self._meant = module, description, function, meant
        #: `kernel._root[kernel._given]` is the same kernel.
        self._root: Kernel = self if root is None else root
        self._given = tuple(given)
        # Typed, since 1, 1.0, True and an enum's member are equal as keys.
        self._instance: Callable[..., Kernel] = functools.lru_cache(maxsize=None, typed=True)(
            lambda *arguments: self._root._find_instance(read_arguments(arguments))
        )
        #: With `_given`, it finds the kernel again in any process that has its module.
        self._key: str = f"{description['key']}.{function['name']}" if root is None else root._key
        self.__name__ = self._root._function["name"] + (f"<{', '.join(map(spell, given))}>" if given else "")
        self._label = f"{description['module']}::{self.__name__}"
        kernels = [description["kernels"][member["kernel"]] for member in function["members"]]
        self.__doc__ = "\n".join(_documentation(kernel, description["types"]) for kernel in kernels)
        super().__init__(module, self._label, meant)

    def __getitem__(self, arguments: object, /) -> "Kernel":
        if is_dynamo_tracing():
            from . import _dynamo

            return _dynamo.Instance(self._key, arguments)  # type: ignore[return-value]
        return self._instance(*arguments) if isinstance(arguments, tuple) else self._instance(arguments)

    def __repr__(self) -> str:
        return f"<cubind kernel {self._label}>"

    def __reduce__(self) -> tuple[object, ...]:
        given = [_pickled(each) for each in self._given]
        return _find_kernel, (self._root._description["origin"], self._root._function["name"], given)

    @property
    def constants(self) -> SimpleNamespace:
        """The members of this instance's traits that the option `constants` names."""
        places = self._description["kernels"][self._only_kernel()].get("constants", {})
        return SimpleNamespace(**{name: self._description["constants"][at]["number"] for name, at in places.items()})

    def attributes(self, device: int | None = None) -> KernelAttributes:
        """Its registers and memory on a device, by default the current one."""
        device = current_device() if device is None else device
        return KernelAttributes(*_core.attributes(device, self._module, self._only_kernel()))

    def occupancy(self, block: Sizes, shared_bytes: int = 0, device: int | None = None) -> Occupancy:
        """How many blocks of this size, with so much dynamic shared memory, run at once."""
        device = current_device() if device is None else device
        return occupancy_of(device, self._module, self._only_kernel(), block, shared_bytes)

    def _only_kernel(self) -> int:
        if len(self._meant) != 1:
            raise ArgumentError(
                f"{self._label} is not one kernel; give all its template arguments, or export it with an alias"
            )
        return self._meant[0]

    def _find_instance(self, given: Sequence[int | str]) -> "Kernel":
        module, description, function = self._module, self._description, self._function
        meant = find_instances(description, function, given)
        if given and not meant:
            template = description.get("templates", {}).get(function["name"])
            if template is None and not function["is_template"]:
                raise ArgumentError(
                    f"{self._label} is not a template; its grid and block go in its first argument, as in "
                    f"{function['name']}((4, 128), ...)"
                )
            if template is None or not description["origin"].compiles:
                label = f"{function['name']}<{', '.join(map(spell, given))}>"
                bound = [description["kernels"][member["kernel"]]["name"] for member in function["members"]]
                raise ArgumentError(
                    f"{description['module']}::{label} is not bound; add it to the exports. "
                    f"The module has {_nearest(bound, label)}"
                )
            module, description = description["origin"].compile_instance(template, given)
            function, meant = description["functions"][0], [0]
        return Kernel(module, description, function, meant, given, self)


def _pickled(argument: int | str) -> int | str | tuple[str, int]:
    if not isinstance(argument, enum.IntEnum):
        return argument
    # An enum of the program's own counts as its number.
    return (type(argument).__name__, int(argument)) if hasattr(argument, "__cubind_key__") else int(argument)


def _find_kernel(origin: Origin, name: str, given: Sequence[int | str | tuple[str, int]]) -> Kernel:
    """Pickles name this function. An enum's member is the name of its class and its value."""
    module = origin.module()
    root: Kernel = getattr(module, name)
    arguments = tuple(getattr(module, each[0])(each[1]) if isinstance(each, tuple) else each for each in given)
    return root[arguments] if arguments else root


_core.show_call(Kernel, _calls.call)


def _documentation(kernel: Described, types: Sequence[Described]) -> str:
    parameters = [f"{each['name']}: {types[each['type']]['name']}" for each in kernel["parameters"]]
    return f"{kernel['name'].partition('(')[0]}({', '.join(['config', *parameters])})\n{kernel['doc']}".strip()


class Variable(Generic[T]):
    """A `__constant__` or `__device__` variable. An array of several elements is a list, however many axes it has.

    Each device has its own, and the default is the current one. Both methods keep the order of the current stream, and
    have finished when they return.
    """

    def __init__(self, module: _core.Module, description: Described, index: int) -> None:
        self._module, self._description, self._index = module, description, index

    def read(self, device: int | None = None) -> T | Any:
        place = self._description["variables"][self._index]["type"]
        values = decode_each(self._description["types"], place, self._module.read(self._index, device))
        return values[0] if len(values) == 1 else values

    def write(self, value: T | Sequence[T], device: int | None = None) -> None:
        """The value is checked as an argument is."""
        if self._description["variables"][self._index]["is_const"]:
            raise ArgumentError(f"cannot write {self!r}: it is const, so kernels may have its value compiled in")
        self._module.write(self._index, value, device)

    def __repr__(self) -> str:
        return f"<cubind variable {self._description['module']}::{self._description['variables'][self._index]['name']}>"


def _read_description(text: bytes, code: bytes, origin: str) -> Described:
    try:
        description: Described = json.loads(text)
        if description["format"] > FORMAT:
            raise Error(
                f"{origin} has format {description['format']}, and cubind {_core.version} reads format {FORMAT}; "
                "install a later cubind"
            )
        for image in description["images"]:
            image["code"] = code[image["offset"] : image["offset"] + image["size"]]
            if hashlib.sha256(image["code"]).hexdigest() != image["sha256"]:
                raise ValueError("the code does not match the description")
    except (ValueError, KeyError, TypeError) as error:
        raise Error(f"{origin} is damaged ({error}); generate it again") from error
    return description


def create_module(
    text: bytes, code: bytes, label: str, classes: dict[str, type], module_name: str, sources: bytes = b""
) -> tuple[_core.Module, Described]:
    """Reads what `kernels.json` and `kernels.bin` hold. It takes the classes that `classes` has, and adds the rest.

    A saved graph finds the module by a key, which covers `text` and `sources`.
    """
    description = _read_description(text, code, label)
    description["key"] = _plans.new_module_key(description["module"], text + sources)
    types = description["types"]
    earlier = dict(classes)
    for described in types:
        described["name"] = without_casts(described["name"])
        described["dlpack_types"] = [DLPACK_TYPES[dtype] for dtype in described.get("dtypes", ())]
        if "class" in described:
            add_class(types, described, module_name)
            described["python_class"] = earlier.get(described["name"], described["python_class"])
            classes.setdefault(described["name"], described["python_class"])
            _plans.add_class(description["key"], described["python_class"])
    for kernel in description["kernels"]:
        for parameter in kernel["parameters"]:
            if parameter["default"]:
                parameter["default_value"] = parse_number(types[parameter["type"]], parameter["default"])
    for constant in description["constants"]:
        constant["number"] = parse_number(types[constant["type"]], constant["value"])
    return _core.Module.create(description), description


def fill(target: ModuleType, module: _core.Module, description: Described, origin: Origin) -> None:
    """Gives a Python module the kernels, variables, classes and constants. It needs no GPU."""
    description["origin"] = origin
    members: dict[str, object] = {
        each["class"]: each["python_class"] for each in description["types"] if "class" in each
    }
    unbound = [{"name": name, "members": []} for name in description["templates"]] if origin.compiles else []
    for function in {each["name"]: each for each in (*unbound, *description["functions"])}.values():
        kernel = Kernel(module, description, function, find_instances(description, function, ()))
        members[function["name"]] = MEMBERS[kernel._key] = kernel
    for index, variable in enumerate(description["variables"]):
        members[variable["name"]] = Variable(module, description, index)
    for constant in description["constants"]:
        members[constant["name"]] = constant["number"]

    def explain_missing(name: str) -> None:
        skipped = [f"{full} was skipped: {why}" for full, why in description["skipped"].items() if name in full]
        rest = "; ".join(skipped[:3]) or f"it has {_nearest(members, name)}"
        raise AttributeError(f"module {description['module']} has no '{name}'; {rest}")

    _calls.prepare_frameworks()
    vars(target).update(members, __all__=list(members), __getattr__=explain_missing)


def fill_module(name: str) -> None:
    """What the `kernels.py` of a generated folder calls, with its own name."""
    target = sys.modules[name]
    source = Path(str(target.__file__))
    try:
        text, code = (source.with_suffix(suffix).read_bytes() for suffix in (".json", ".bin"))
    except OSError as error:
        raise Error(f"cannot read {error.filename}: {error.strerror}; ship the whole generated folder") from error
    fill(target, *create_module(text, code, str(source.parent), {}, name), Origin(name))
