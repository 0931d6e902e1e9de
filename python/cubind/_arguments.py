"""`output` and `strided`, which say how a kernel is to be given an array. `torch.compile` traces all of this file."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

from ._errors import ArgumentError
from ._frameworks import Address, Array, framework_of


class Strided:
    def __init__(self, array: Array) -> None:
        self.array = array


def strided(array: Array) -> Strided:
    """Passes an array whatever its strides are, for a kernel that is told them in other arguments.

    The kernel gets the address of the first element, and may reach all the memory that the array spans. With a negative
    stride, lengths are not checked before the launch.
    """
    return Strided(array)


class Output:
    """It has an array to be `like` and that array's framework, or else a shape."""

    def __init__(self, like: Any, framework: str | None, shape: Any, dtype: Any, fill: Any) -> None:
        self.like, self.framework = like, framework
        self.shape, self.dtype, self.fill = shape, dtype, fill


def output(like: Array | int | Sequence[int], /, dtype: object = None, *, fill: object = None) -> Output:
    """An argument that the launch allocates: `output(x)`, `output(x, dtype)` or `output(shape, dtype)`.

    The call returns the array, or a tuple of several in the order in which they were written. Each is contiguous, and
    has the framework and the device of `x`, or else of the call's other arrays. Its values are undefined until the
    kernel writes them, unless `fill` gives a number or an array to start from.
    """
    framework = framework_of(like)
    if framework is not None:
        return Output(like, framework, None, dtype, fill)
    if dtype is None or hasattr(like, "__dlpack__"):
        raise ArgumentError("cubind.output takes an array of PyTorch, CuPy or JAX, or else a shape and a dtype")
    return Output(None, None, tuple(like) if isinstance(like, (tuple, list)) else (like,), dtype, fill)


Memory: TypeAlias = Array | Strided | Output
Pointer: TypeAlias = Memory | Address | None


def framework_for(wanted: Output, leaves: Sequence[object]) -> tuple[str, Any]:
    """The framework that makes an output, and an array on the device for it, or None."""
    if wanted.framework is not None:
        return wanted.framework, wanted.like
    # CuPy and JAX both take NumPy's dtypes.
    is_for_torch = isinstance(wanted.dtype, getattr(sys.modules.get("torch"), "dtype", ()))
    for leaf in leaves:
        array = leaf.like if isinstance(leaf, Output) else leaf
        framework = framework_of(array)
        if framework is not None and (framework == "torch") == is_for_torch and not getattr(array, "is_cpu", False):
            return framework, array
    if is_for_torch:
        return "torch", None
    is_for_jax = getattr(wanted.dtype, "__module__", "").startswith("jax") or "cupy" not in sys.modules
    if is_for_jax and "jax" not in sys.modules:
        raise ArgumentError(f"cannot tell which framework is to make an output of {wanted.dtype}; use its own dtype")
    return "jax" if is_for_jax else "cupy", None


def make_tensor(wanted: Output, beside: Any, device: int | None) -> Any:
    torch = sys.modules["torch"]
    if wanted.like is not None:
        tensor = torch.empty_like(wanted.like, dtype=wanted.dtype, memory_format=torch.contiguous_format)
    else:
        place = beside.device if beside is not None else "cuda" if device is None else f"cuda:{device}"
        tensor = torch.empty(wanted.shape, dtype=wanted.dtype, device=place)
    if wanted.fill is not None:
        tensor = tensor.copy_(wanted.fill) if isinstance(wanted.fill, torch.Tensor) else tensor.fill_(wanted.fill)
    return tensor


def shape_and_dtype(wanted: Output) -> tuple[Any, Any]:
    shape = wanted.shape if wanted.like is None else wanted.like.shape
    return shape, wanted.like.dtype if wanted.dtype is None else wanted.dtype


def make_array(wanted: Output, framework: str, beside: Any, device: int | None) -> Any:
    """For CuPy and JAX."""
    shape, dtype = shape_and_dtype(wanted)
    module = sys.modules[framework]
    if framework == "cupy":
        with beside.device if beside is not None else module.cuda.Device(device):
            array = module.empty(shape, dtype)
            if wanted.fill is not None:
                array[...] = wanted.fill
            return array
    place = beside.device if beside is not None else None if device is None else module.local_devices()[device]
    array = module.numpy.zeros(shape, dtype, device=place)
    # Without the copy, the result could share the memory of `fill`.
    return array if wanted.fill is None else array.at[...].set(wanted.fill).copy()
