"""Finds the instances of a template that the arguments in `k.name[...]` stand for, or spells a new one."""

import enum
import re
from collections.abc import Mapping, Sequence

from ._values import Described, plain_number

#: The names of types in the standard and CUDA headers, and how the generator spells each.
_TYPEDEFS = {
    "int8_t": "signed char",
    "uint8_t": "unsigned char",
    "int16_t": "short",
    "uint16_t": "unsigned short",
    "int32_t": "int",
    "uint32_t": "unsigned",
    **dict.fromkeys(("int64_t", "intptr_t", "ptrdiff_t"), "long"),
    **dict.fromkeys(("uint64_t", "uintptr_t", "size_t"), "unsigned long"),
    **{name: f"__{name}" for name in ("half", "half2", "nv_bfloat16", "nv_bfloat162")},
}

#: The C++ type of each dtype.
_TYPES = {
    **{f"{sign}int{bits}": _TYPEDEFS[f"{sign}int{bits}_t"] for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "bool_": "bool",
    "float32": "float",
    "float64": "double",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "float8_e4m3fn": "__nv_fp8_e4m3",
    "float8_e5m2": "__nv_fp8_e5m2",
    "complex64": "cuda::std::complex<float>",
    "complex128": "cuda::std::complex<double>",
}
#: In their place under `torch=True`, whose flags take the operators from CUDA's types.
_TORCH_TYPES = {
    "float16": "c10::Half",
    "bfloat16": "c10::BFloat16",
    **{f"float8_{kind}": f"c10::Float8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")},
    "complex64": "c10::complex<float>",
    "complex128": "c10::complex<double>",
}
#: By the start of the names that each declares.
_HEADERS = {
    "__half": "cuda_fp16.h",
    "__nv_bfloat16": "cuda_bf16.h",
    "__nv_fp8": "cuda_fp8.h",
    "cuda::std::complex": "cuda/std/complex",
    "c10::complex": "c10/util/complex.h",
    **{name: f"c10/util/{name.removeprefix('c10::')}.h" for name in _TORCH_TYPES.values() if "<" not in name},
}


def without_casts(name: str) -> str:
    """`Tile<4, true>` for the generator's `Tile<static_cast<int>(4), static_cast<bool>(1)>`."""
    name = name.replace("static_cast<bool>(0)", "false").replace("static_cast<bool>(1)", "true")
    return re.sub(r"static_cast<[^()]*?>\((-?\w+)\)", r"\1", name)


def _canonical(text: str) -> str:
    """The same for all the ways to write one argument."""
    text = re.sub(r"^torch\.|\b(cuda::)?std::|(?<![\w>])::", "", without_casts(text))
    text = re.sub(r"\w+", lambda word: _TYPEDEFS.get(word[0], word[0]), text)
    return re.sub(r"\b(unsigned|short|long)\s+int\b", r"\1", text).replace(" ", "")


def _unqualified(text: str) -> str:
    return re.sub(r"\w+::", "", text)


def _split(text: str) -> list[str]:
    """At the commas that no brackets enclose."""
    parts, depth = [""], 0
    for letter in text:
        depth += (letter in "<(") - (letter in ">)")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts]


def read_arguments(given: Sequence[object]) -> list[int | str]:
    """Each becomes a `bool`, an `int`, an enum's member or the name of a type. One string may hold several."""
    arguments: list[int | str] = []
    for each in given:
        number = each if isinstance(each, bool | enum.IntEnum) else plain_number(each)
        if isinstance(number, int):
            arguments.append(number)
            continue
        for text in _split(str(getattr(each, "__name__", each)).removeprefix("torch.")):
            is_number = re.fullmatch(r"-?[0-9]+", text)
            arguments.append(int(text) if is_number else {"true": True, "false": False}.get(text, text))
    return arguments


def spell(argument: int | str) -> str:
    if isinstance(argument, enum.IntEnum):
        return f"{type(argument).__name__}::{argument.name}"
    return str(argument).lower() if isinstance(argument, bool) else str(argument)


def spell_in_cpp(given: Sequence[int | str], classes: Mapping[str, type], for_torch: bool) -> tuple[str, list[str]]:
    """Template arguments as an export has them, and the headers that they need. `classes` are by their C++ names."""
    names = _TYPEDEFS | _TYPES | (_TORCH_TYPES if for_torch else {})
    names |= {python_class.__name__: name for name, python_class in classes.items()}

    def in_cpp(argument: int | str) -> str:
        if type(argument) in classes.values():
            return f"static_cast<{names[type(argument).__name__]}>({int(argument)})"
        return str(int(argument)) if isinstance(argument, enum.IntEnum) else names.get(spell(argument), spell(argument))

    text = ", ".join(map(in_cpp, given))
    return text, [header for name, header in _HEADERS.items() if name in text]


def _distance(argument: int | str, kernel: Described, place: int, types: Sequence[Described]) -> int | None:
    """0 if the argument is exactly the kernel's, more if it only converts to that, and None if it does not."""
    names = kernel["template_arguments"][place]
    # The kernel's name has its arguments as they were exported, perhaps through the user's typedefs and constants.
    exported = re.fullmatch(r"[^<(]*<(.*?)>(\(.*\))?", kernel["name"])
    as_exported = _split(exported[1])[place : place + 1] if exported else []
    if isinstance(argument, str):
        wanted, known = _canonical(argument), {_canonical(name) for name in (*names, *as_exported)}
        if argument.startswith("::"):
            return 0 if wanted in known - {_unqualified(name) for name in known if "::" in name} else None
        return 0 if wanted in known else 1 if wanted in map(_unqualified, known) else None
    if str(int(argument)) not in names:
        return None
    if "template_value_types" not in kernel:  # Release 0.2 did not write them.
        return 0 if spell(argument) in as_exported else 1
    value_type = types[kernel["template_value_types"][place]]
    python_class = bool if value_type["kind"] == "bool" else value_type.get("python_class", int)
    if type(argument) is not int:
        return 0 if type(argument) is python_class else None
    return 0 if value_type["name"] == "int" else 1 if python_class is int else 2


def find_instances(description: Described, function: Described, arguments: Sequence[int | str]) -> list[int]:
    """The indices of the kernels whose template arguments start with these."""
    found: list[tuple[int, int, tuple[int, ...]]] = []
    for member in function["members"]:
        kernel = description["kernels"][member["kernel"]]
        needed = member["needed_arguments"]
        if arguments:
            needed = member.get("needed_in_brackets", needed)
        if needed <= len(arguments) <= len(kernel["template_arguments"]):
            distances = [_distance(each, kernel, place, description["types"]) for place, each in enumerate(arguments)]
            if None not in distances:
                parameters = tuple(parameter["type"] for parameter in kernel["parameters"])
                found.append((member["kernel"], sum(filter(None, distances)), parameters))
    # A call's arguments cannot choose among kernels with the same parameters, so only the nearest of those stay.
    least = {parameters: distance for _, distance, parameters in sorted(found, key=lambda each: -each[1])}
    return [index for index, distance, parameters in found if distance == least[parameters]]
