"""What DLPack does not tell about PyTorch, CuPy and JAX. None of them is imported here."""

import functools
import operator
import sys
from typing import Any, Protocol

from . import _core
from ._errors import ArgumentError
from ._torch import Torch, can_trace_launches


class Array(Protocol):
    """Device memory of any library that speaks DLPack."""

    def __dlpack__(self, /, *arguments: Any, **keywords: Any) -> Any: ...


class Address:
    """A raw device address, for a pointer parameter. Nothing about the memory behind it is checked."""

    __slots__ = ("value",)

    def __init__(self, value: int) -> None:
        self.value = operator.index(value)
        if not 0 <= self.value < 2**64:
            raise ValueError(f"{value} is not an address")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Address) and other.value == self.value

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return f"cubind.Address({self.value:#x})"


DLPACK_TYPES = {
    **{f"int{bits}": (0, bits) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (1, bits) for bits in (8, 16, 32, 64)},
    **{f"float{bits}": (2, bits) for bits in (16, 32, 64)},
    **{f"complex{bits}": (5, bits) for bits in (32, 64, 128)},
    "bfloat16": (4, 16),
    "bool": (6, 8),
    "float8_e4m3fn": (10, 8),
    "float8_e4m3fnuz": (11, 8),
    "float8_e5m2": (12, 8),
    "float8_e5m2fnuz": (13, 8),
    "float8_e8m0fnu": (14, 8),
}


def dlpack_type_of(array: Any) -> tuple[int, int]:
    """The code and the bits of a traced array's dtype. One that no kernel names is opaque, and suits only `void*`."""
    opaque = 3
    return DLPACK_TYPES.get(str(array.dtype).removeprefix("torch."), (opaque, array.dtype.itemsize * 8))


class _Writable:
    def __init__(self, array: Array) -> None:
        self.array = array

    def __dlpack__(self, /, *, stream: int | None = None, **_: Any) -> Any:
        # Without `max_version` it has no read-only flag.
        return self.array.__dlpack__(stream=stream)


def writable(array: Array) -> Array:
    """Lets a kernel write to a JAX array. JAX takes its arrays for constant, so give only a new and unshared one."""
    if is_traced_type(type(array)) and _is_from_jax(array):
        raise ArgumentError("a traced JAX array cannot be written; pass cubind.output(array, fill=array)")
    return _Writable(array) if _is_from_jax(array) else array


def synchronize(device: int | None = None) -> None:
    """Waits for all work on a device, by default the current one. Raises what checked kernels in graphs have found."""
    _core.synchronize(current_device() if device is None else device)


def _is_from_jax(array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get("jax"), "Array", ()))


def framework_of(array: object) -> str | None:
    """The name of its module, if that is "torch", "cupy" or "jax"."""
    for name, array_class in (("torch", "Tensor"), ("cupy", "ndarray"), ("jax", "Array")):
        if isinstance(array, getattr(sys.modules.get(name), array_class, ())):
            return name
    return None


def is_traced_type(array_type: type) -> bool:
    """Whether its objects stand for arrays in a trace, and have no memory."""
    names = {("jax.core", "Tracer"), ("torch._subclasses.fake_tensor", "FakeTensor")}
    return any(issubclass(array_type, getattr(sys.modules.get(module), name, ())) for module, name in names)


def is_jax_tracing() -> bool:
    is_clean = getattr(sys.modules.get("jax._src.core"), "trace_state_clean", None)
    return is_clean is not None and not is_clean()


def is_dynamo_tracing() -> bool:
    """True only while `torch.compile` reads the caller's bytecode, in place of running it."""
    try:
        return bool(sys.modules["torch"].compiler.is_dynamo_compiling()) and can_trace_launches(sys.modules["torch"])
    except (KeyError, AttributeError):
        return False


def imported(name: str) -> Any:
    """None unless the program has finished importing the module."""
    module = sys.modules.get(name)
    return None if getattr(getattr(module, "__spec__", None), "_initializing", False) else module


class CuPy:
    """What the extension needs from the module `cupy`, which the program has imported."""

    def __init__(self, cupy: Any) -> None:
        self.array_class = cupy.ndarray
        self.current_stream = cupy.cuda.get_current_stream
        #: Empty until CuPy first captures a graph. Until then a launch on tensors alone does not ask for CuPy's stream,
        #: which would add 8% to its cost.
        self.has_captured: set[bool] = set()
        try:
            stream = self.current_stream()
        except RuntimeError:
            # Other packages import CuPy even where it does not fit the driver. That must not stop other launches.
            self.current_stream = lambda device: cupy.cuda.Stream.null
            return
        if stream.ptr != 0 and stream.is_capturing():
            self.has_captured.add(True)
        for stream_class in (cupy.cuda.Stream, cupy.cuda.ExternalStream):
            self._watch_captures(stream_class)

    def _watch_captures(self, stream_class: Any) -> None:
        """Neither CuPy nor the driver tells that a capture has begun, so this wraps the method that begins one."""
        begin = stream_class.begin_capture

        @functools.wraps(begin)
        def begin_capture(*arguments: Any, **keywords: Any) -> Any:
            self.has_captured.add(True)
            return begin(*arguments, **keywords)

        try:
            stream_class.begin_capture = begin_capture
        except TypeError:  # The class cannot be changed, so every launch has to ask.
            self.has_captured.add(True)


def describe_framework(name: str) -> Torch | CuPy | None:
    """None while the module is still being imported."""
    module = imported(name)
    if module is None:
        return None
    return Torch(module) if name == "torch" else CuPy(module)


def export(array: Array, stream: int | None) -> object:
    """Gives the array's capsule, and makes the stream wait for the work that produces the array."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def borrow(array: Array) -> tuple[object, bool, bool]:
    """For arrays of neither PyTorch nor CuPy: the capsule, whether it is JAX's, and whether JAX forbids writing."""
    is_constant = _is_from_jax(array)
    return export(array, None), is_constant or isinstance(array, _Writable), is_constant


def current_device() -> int:
    """PyTorch's if it has used a GPU, or else CuPy's."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch is not None and torch.cuda.is_initialized():
        return int(torch.cuda.current_device())
    return int(cupy.cuda.get_device_id()) if cupy is not None else 0


def describe_stream(stream: Any) -> tuple[int, bool] | None:
    """Its handle, and whether that stays valid for as long as the object lives. None if it is no stream."""
    if hasattr(stream, "__cuda_stream__"):
        handle = stream.__cuda_stream__()[1]
    else:
        handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(handle) is not int or not 0 <= handle < 2**64:
        return None
    kind = type(stream).__module__.partition(".")[0], type(stream).__name__
    if kind == ("cupy", "Stream"):
        return handle, getattr(stream, "_foreign_stream_ref", None) is None
    # PyTorch never destroys a stream of its own, and identifies any other by the handle.
    return handle, kind == ("torch", "Stream") and stream.stream_id != handle
