"""PyTorch's rules for code that uses a tensor's memory behind its back.

An ordinary launch never gets here: the extension first asks PyTorch's C++ library whether any rule could apply.
"""

import os
from typing import Any

JIT_TRACE = "torch.jit.trace"


def can_trace_launches(torch: Any) -> bool:
    """Before release 2.8, the compiler could not be told to keep an operator's strides."""
    return hasattr(torch.Tag, "needs_exact_strides")


class Torch:
    """What the extension needs from the module `torch`, which the program has imported."""

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self.array_class = torch.Tensor
        #: Its `_current_level` is -1 unless forward-mode differentiation is under way.
        self.forward_ad = torch.autograd.forward_ad
        #: The shared library that leads to PyTorch's C++ functions.
        self.library = os.fsencode(torch._C.__file__)
        #: A thread that is being traced has one of these dispatch keys on.
        self.tracing_keys = [int(torch._C._dispatch_key_parse(key)) for key in ("Tracer", "Python", "PreDispatch")]

    def current_stream(self, device: int) -> int | None:
        """None until PyTorch has used a GPU."""
        return self._torch._C._cuda_getCurrentRawStream(device) if self._torch.cuda.is_initialized() else None

    def tracer(self) -> str:
        """What is recording this thread's operators, and would leave a plain launch out. Empty if nothing is."""
        torch = self._torch
        # A trace calls `autograd.Function.forward` again. Only that and inference mode turn forward gradients off.
        if torch._C._is_tracing() and (torch._C._is_fwd_grad_enabled() or torch.is_inference_mode_enabled()):
            return JIT_TRACE
        modes = torch._C._TorchDispatchModeKey
        if torch._C._get_dispatch_mode(modes.PROXY) or torch._ops._get_dispatch_mode_pre_dispatch(modes.PROXY):
            return "make_fx, torch.export or torch.compile"
        return "FakeTensorMode" if torch._C._get_dispatch_mode(modes.FAKE) else ""

    def refusal(self, tensor: Any) -> str | None:
        """Why a kernel cannot be given this tensor."""
        # PyTorch only flags these two views, and their memory holds the original's values.
        if tensor.is_conj():
            return "it is a conjugate view; pass its resolve_conj()"
        if tensor.is_neg():
            return "it is a negated view; pass its resolve_neg()"
        if (tensor.requires_grad and self._torch.is_grad_enabled()) or self._has_tangent(tensor):
            return (
                "it requires a gradient, which a launch would lose; launch inside a torch.autograd.Function, or pass "
                "its detach()"
            )
        return None

    def _has_tangent(self, tensor: Any) -> bool:
        return self.forward_ad._current_level >= 0 and self.forward_ad.unpack_dual(tensor).tangent is not None

    def export(self, tensor: Any) -> object:
        """For PyTorch before 2.10. Unlike `__dlpack__`, it takes a tensor of any device, and orders no stream."""
        return self._torch.utils.dlpack.to_dlpack(tensor)

    def note_write(self, tensor: Any) -> None:
        """Autograd then refuses to use the values that it saved from this tensor."""
        if not tensor.is_inference():
            self._torch.autograd.graph.increment_version(tensor)
