"""Structs and enums as classes, and values from the bytes that device code has for them."""

import enum
import itertools
import numbers
import struct
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from ._errors import ArgumentError
from ._frameworks import Address

#: One entry of `kernels.json`.
Described: TypeAlias = dict[str, Any]
#: What a parameter takes whose type has no fields that cubind can see, such as a `CUtensorMap`.
Bytes: TypeAlias = bytes | bytearray | memoryview
#: What a struct parameter takes besides its class.
Fields: TypeAlias = dict[str, Any] | tuple[Any, ...]

_GIVEN = "__cubind_given__"


class Struct:
    """The base of the classes that stand for structs. Fields go by position or by name, and each launch checks them.

    The other fields get their default values, or zero. Those of a union stay unset, as do any whose default is unknown.
    """

    __slots__ = ("__cubind_given__", "__dict__", "__weakref__")
    #: The fields that have values, in the order in which they got them. `torch.compile` can follow this tuple, but
    #: neither the order of `__dict__` nor what is added to it.
    __cubind_given__: tuple[str, ...]
    __cubind_key__: ClassVar[str]
    __cubind_types__: ClassVar[Sequence[Described]]
    __cubind_fields__: ClassVar[dict[str, Described]]
    __cubind_field_names__: ClassVar[tuple[str, ...]]

    def __init__(self, /, *values: object, **named: object) -> None:
        # `torch.compile` traces this, so it keeps to plain Python.
        names = self.__cubind_field_names__
        if len(values) > len(names) or any(name not in names[len(values) :] for name in named):
            arguments = ", ".join([f"{len(values)} by position", *named])
            raise ArgumentError(f"{type(self).__name__} has the fields {', '.join(names)}, and was given {arguments}")
        object.__setattr__(self, _GIVEN, (*names[: len(values)], *named))
        for name, value in (*zip(names, values, strict=False), *named.items()):
            object.__setattr__(self, name, value)

    if not TYPE_CHECKING:  # A type checker would take any name for a field.

        def __setattr__(self, name: str, value: object) -> None:
            if name not in self.__cubind_field_names__ and name != _GIVEN:  # `copy` sets that one too.
                known = ", ".join(self.__cubind_field_names__)
                raise ArgumentError(f"{type(self).__name__} has no field '{name}'; it has {known}")
            object.__setattr__(self, name, value)
            if name != _GIVEN and name not in self.__cubind_given__:
                object.__setattr__(self, _GIVEN, (*self.__cubind_given__, name))

        def __delattr__(self, name: str) -> None:
            object.__delattr__(self, name)
            object.__setattr__(self, _GIVEN, tuple(each for each in self.__cubind_given__ if each != name))

        def __getattr__(self, name: str) -> object:
            """A field that was left out gets its default value when it is first read."""
            field = self.__cubind_fields__.get(name, {})
            if "default_value" not in field or field["overlaps"]:
                raise AttributeError(f"this {type(self).__name__} has no value for '{name}'")
            setattr(self, name, _initial(self.__cubind_types__, field["type"], iter(field["default"])))
            return getattr(self, name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Struct) and type(other) is type(self) and _values_of(other) == _values_of(self)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in _values_of(self).items())})"


def _values_of(struct: Struct) -> dict[str, object]:
    return {name: getattr(struct, name) for name in struct.__cubind_field_names__ if hasattr(struct, name)}


class _Enum(enum.IntEnum):
    @classmethod
    def _missing_(cls, value: object) -> "_Enum | None":
        """As with a cast in C++, an enum may have a value that has no name, such as two flags together."""
        if not isinstance(value, int):
            return None
        member = int.__new__(cls, value)
        member._name_, member._value_ = str(value), value
        return member


def add_class(types: Sequence[Described], described: Described, module: str) -> None:
    """Gives a struct or an enum its "python_class"."""
    name = described["class"]
    if "enumerators" in described:
        values = [(enumerator, int(value)) for enumerator, value in described["enumerators"].items()]
        made: type = _Enum(name, values, module=module)  # type: ignore[assignment, call-arg]
    else:
        fields = described["fields"]
        bits = [(each["bit_offset"], each["bit_offset"] + _width(types, each)) for each in fields]
        for field, (start, end) in zip(fields, bits, strict=True):
            field["overlaps"] = sum(start < other_end and other < end for other, other_end in bits) > 1
            field["is_required"] = field["default"] is None and not field["overlaps"]
            if field["default"] or not (field["is_required"] or field["overlaps"]):
                field["default_value"] = _initial(types, field["type"], iter(field["default"]))
        by_name = {field["name"]: field for field in fields}
        members = {"__cubind_types__": types, "__cubind_fields__": by_name, "__cubind_field_names__": tuple(by_name)}
        made = type(name, (Struct,), {"__module__": module, **members})
    described["python_class"] = made


def _initial(types: Sequence[Described], place: int, texts: Iterator[str]) -> object:
    """A value made of these numbers. With none, it is what `T{}` gives."""
    described = types[place]
    if described["kind"] == "array":
        return [_initial(types, described["element"], texts) for _ in range(described["count"])]
    text = next(texts, None)
    if described["kind"] == "struct":
        texts = itertools.chain([text], texts) if text else texts
        return described["python_class"](
            *(_initial(types, each["type"], texts) for each in described["fields"] if text)
        )
    return parse_number(described, text) if text else decode(types, place, bytes(described["size"]))


def _width(types: Sequence[Described], field: Described) -> int:
    return int(field["bit_width"] or types[field["type"]]["size"] * 8)


def _integer(described: Described, value: int, bits: int) -> object:
    value &= (1 << bits) - 1
    if described["kind"] == "int" and value >> (bits - 1):
        value -= 1 << bits
    return bool(value) if described["kind"] == "bool" else described.get("python_class", int)(value)


def _field(types: Sequence[Described], field: Described, data: bytes) -> object:
    start, shift = divmod(field["bit_offset"], 8)
    described = types[field["type"]]
    if field["bit_width"]:
        unit = int.from_bytes(data[start : start + described["size"] + 1], "little")
        return _integer(described, unit >> shift, field["bit_width"])
    return decode(types, field["type"], data[start : start + described["size"]])


def decode_each(types: Sequence[Described], place: int, data: bytes) -> list[Any]:
    size = types[place]["size"]
    return [decode(types, place, data[start : start + size]) for start in range(0, len(data), size)]


def decode(types: Sequence[Described], place: int, data: bytes) -> Any:
    described = types[place]
    match described["kind"]:
        case "bool" | "int" | "uint":
            return _integer(described, int.from_bytes(data, "little"), len(data) * 8)
        case "float":
            return struct.unpack({2: "<e", 4: "<f", 8: "<d"}[len(data)], data)[0]
        case "bfloat":
            return struct.unpack("<f", bytes(2) + data)[0]
        case "pointer" | "span":
            return Address(int.from_bytes(data[:8], "little")) if any(data[:8]) else None
        case "array":
            return decode_each(types, described["element"], data)
        case "struct":
            values = {field["name"]: _field(types, field, data) for field in described["fields"]}
            return described["python_class"](**values)
    return data


def parse_number(described: Described, text: str) -> object:
    """A constant or a default argument, as C++ spells it."""
    if described["kind"] in ("pointer", "span"):
        return None
    if "__builtin" in text:
        return float(text.replace("__builtin_", "")[: 4 if text[0] == "-" else 3])
    if text.endswith("f"):
        return struct.unpack("f", struct.pack("f", float(text[:-1])))[0]
    if described["kind"] in ("float", "bfloat"):
        return float(text)
    return _integer(described, int(text), described["size"] * 8)


def plain_number(value: object) -> bool | int | float | None:
    """What a NumPy scalar or the like stands for. An array is no number, even if it has just one element."""
    if isinstance(value, getattr(sys.modules.get("numpy"), "bool_", ())):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else None
