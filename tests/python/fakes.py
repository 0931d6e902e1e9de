"""Arrays of made-up frameworks, and the launches that reached the fake device."""

import ctypes
import struct
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int32, c_void_p, py_object
from types import SimpleNamespace

import fake_device
import numpy

ONE = (1, 1)
new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
NAMES = [b"dltensor", b"dltensor_versioned", b"dlpack_exchange_api"]
CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}


def launched():
    """The one launch since the last call."""
    (launch,) = fake_device.take_launches()
    return SimpleNamespace(**launch)


def pack(layout, *values):
    """The bytes of each argument, from a letter of `struct` for each."""
    return [struct.pack(letter, value) for letter, value in zip(layout, values, strict=True)]


class Array:
    """Device memory with the dtype, strides and alignment of a NumPy array. It has no current stream, as in JAX."""

    def __init__(self, dtype="f4", count=4, *, values=None, device=(2, 0), flags=0, version=1):
        self.values = numpy.zeros(count, dtype) if values is None else values
        self.address = fake_device.allocate(self.values.nbytes + 16, device[1]) + self.values.ctypes.data % 16
        self.device, self.flags, self.version = device, flags, version
        self.streams = []

    def tensor(self):
        values = self.values
        self.extents = numpy.array(values.shape, "i8")
        self.strides = numpy.array(values.strides, "i8") // values.itemsize
        dtype = CODES[values.dtype.kind], values.itemsize * 8, 1
        extents = self.extents.ctypes.data, self.strides.ctypes.data
        return struct.pack("PiiiBBHPPQ", self.address, *self.device, values.ndim, *dtype, *extents, 0)

    def __dlpack__(self, *, stream=None, max_version=None):
        self.streams.append(stream)
        header = struct.pack("IIPPQ", self.version, 0, 0, 0, self.flags)
        self.exported = ctypes.create_string_buffer(header + self.tensor())
        return new_capsule(self.exported, NAMES[1], None)


class OldArray(Array):
    """From before DLPack 1."""

    def __dlpack__(self, stream=None):
        self.exported = ctypes.create_string_buffer(self.tensor() + bytes(16))
        return new_capsule(self.exported, NAMES[0], None)


@CFUNCTYPE(c_int, py_object, c_void_p)
def view(array, out):
    tensor = array.tensor()
    ctypes.memmove(out, tensor, len(tensor))
    return 0


@CFUNCTYPE(c_int, c_int, c_int32, POINTER(c_void_p))
def current_stream(device_type, device, out):
    out[0] = Tensor.current_stream
    return 0


FUNCTIONS = [ctypes.cast(function, c_void_p).value for function in (view, current_stream)]
TABLE = ctypes.create_string_buffer(struct.pack("II6P", 1, 3, 0, 0, 0, 0, *FUNCTIONS))


class Tensor(Array):
    """It has DLPack's exchange table and a current stream, as in PyTorch."""

    __dlpack_c_exchange_api__ = new_capsule(TABLE, NAMES[2], None)
    current_stream = 0


class TorchTensor(Tensor):
    """A tensor of `fake_torch`. That has no C++ library, so every launch goes through the rules in Python."""

    def __init__(self, *arguments, requires_grad=False, view="", tangent=None, inference=False, **keywords):
        super().__init__(*arguments, **keywords)
        self.requires_grad, self.tangent, self.version_count = requires_grad, tangent, 0
        self.is_conj, self.is_neg = lambda: view == "conj", lambda: view == "neg"
        self.is_inference = lambda: inference
        self.storage = Storage()

    def untyped_storage(self):
        return self.storage

    def __dlpack__(self, **keywords):
        raise BufferError("Can't export tensors on a different CUDA device index")


class Storage:
    pass


class OldTorchTensor(TorchTensor):
    """From before PyTorch had an exchange table."""

    __dlpack_c_exchange_api__ = None


def fake_torch():
    """The parts of PyTorch that cubind uses. Its attributes `grad_enabled`, `tracing` and `modes` are its state."""
    torch = SimpleNamespace(Tensor=TorchTensor, Tag=None, grad_enabled=True, tracing=False, modes={})

    def increment_version(tensor):
        tensor.version_count += 1

    torch.is_grad_enabled = lambda: torch.grad_enabled
    torch.is_inference_mode_enabled = lambda: False
    torch.autograd = SimpleNamespace(
        forward_ad=SimpleNamespace(_current_level=-1, unpack_dual=lambda tensor: tensor),
        graph=SimpleNamespace(increment_version=increment_version),
    )
    torch.cuda = SimpleNamespace(is_initialized=lambda: True, current_device=lambda: 0)
    torch.utils = SimpleNamespace(dlpack=SimpleNamespace(to_dlpack=Array.__dlpack__))
    torch._ops = SimpleNamespace(_get_dispatch_mode_pre_dispatch=lambda key: torch.modes.get(f"early {key}"))
    torch._C = SimpleNamespace(
        __file__="/no/libtorch.so",
        _cuda_getCurrentRawStream=lambda device: Tensor.current_stream,
        _dispatch_key_parse=len,
        _get_dispatch_mode=lambda key: torch.modes.get(key),
        _is_fwd_grad_enabled=lambda: True,
        _is_tracing=lambda: torch.tracing,
        _TorchDispatchModeKey=SimpleNamespace(PROXY="proxy", FAKE="fake"),
    )
    return torch


class CuPyDevice(tuple):
    """DLPack's type and number for a device."""

    current = 0

    def __new__(cls, ordinal=None):
        return super().__new__(cls, (2, ordinal or 0))

    def __enter__(self):
        CuPyDevice.current = self[1]

    def __exit__(self, *_):
        CuPyDevice.current = 0


class CuPyArray(Array):
    def __init__(self, *arguments, device=(2, 0), **keywords):
        super().__init__(*arguments, device=CuPyDevice(device[1]), **keywords)

    shape = property(lambda self: self.values.shape)
    dtype = property(lambda self: self.values.dtype)
    size = property(lambda self: self.values.size)
    data = property(lambda self: SimpleNamespace(ptr=self.address, device_id=self.device[1]))
    _c_contiguous = property(lambda self: self.values.flags.c_contiguous)

    def __setitem__(self, index, value):
        self.values[index] = value


def fake_cupy():
    """Its attribute `stream` is the handle of the current stream."""
    cupy = SimpleNamespace(ndarray=CuPyArray, stream=0, captured=None)
    cupy.empty = lambda shape, dtype: CuPyArray(values=numpy.zeros(shape, dtype), device=(2, CuPyDevice.current))

    class Stream:
        def __init__(self, ptr):
            self.ptr = ptr

        def begin_capture(self):
            cupy.captured = self.ptr
            fake_device.set_captured(self.ptr)

        def is_capturing(self):
            return cupy.captured == self.ptr

    Stream.null = Stream(0)
    cupy.cuda = SimpleNamespace(
        Device=CuPyDevice,
        Stream=Stream,
        ExternalStream=type("ExternalStream", (Stream,), {}),
        get_current_stream=lambda device=-1: Stream(cupy.stream),
        get_device_id=lambda: 0,
    )
    return cupy


class JaxArray(Array):
    pass
