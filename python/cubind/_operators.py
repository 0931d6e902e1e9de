"""The operators that stand for a launch in PyTorch's graphs. This is imported only once the program has PyTorch.

`cubind::launch` serves every kernel. Its plan says which, and the tensors that the kernel writes are the ones that it
mutates. An output is an empty tensor among those, so the compiler plans that memory as it does its own.
"""

import itertools
from collections.abc import Container, Iterable, Sequence
from typing import Any, NoReturn

import torch
from torch._higher_order_ops import effects

from . import _core
from ._errors import ArgumentError, Error, LaunchError
from ._forms import Form
from ._frameworks import dlpack_type_of
from ._plans import constant_slot, read_plan, rehearse, write_plan
from ._torch import Torch

_library = torch.library.Library("cubind", "DEF")
_REAL_TENSORS = torch.Tensor, torch.nn.Parameter


def _run(plan: str, reads: list[Any], writes: list[Any], integers: list[int], reals: list[float] | None = None) -> None:
    launcher, call_from, _ = read_plan(plan)
    arguments, keywords = call_from(reads, writes, integers, reals)
    if not launcher._launch(arguments, keywords, False):
        raise ArgumentError("cannot launch a kernel on tensors that have no memory")


class _NoGradient(torch.autograd.Function):  # type: ignore[misc]
    """Marks a tensor that a graph's launch has computed from some that require gradients."""

    @staticmethod
    def forward(context: Any, written: Any, *inputs: Any) -> Any:
        context.mark_dirty(written)
        return written

    @staticmethod
    def backward(context: Any, gradient: Any) -> NoReturn:
        raise Error("a launch has no gradient, and this graph has lost the autograd.Function that it was traced in")


def _define_launch(name: str, *tags: Any) -> Any:
    # A kernel may be given strides as numbers, so the compiler must not choose other ones.
    _library.define(
        f"{name}(str plan, Tensor[] reads, Tensor(a!)[] writes, SymInt[] integers, Scalar[]? reals=None) -> ()",
        tags=(torch.Tag.pt2_compliant_tag, torch.Tag.needs_exact_strides, *tags),
    )
    operator = getattr(torch.ops.cubind, name).default
    dispatch = operator._op

    def call(plan: str, reads: list[Any], writes: list[Any], integers: list[Any], reals: Any = None) -> None:
        """Compiled code calls this for each launch, and the dispatcher would treble its cost."""
        # A fake token is the only sign of a trace in a launch that has no other tensor.
        if not _core.may_torch_be_traced() and type(writes[-1]) in _REAL_TENSORS and not writes[-1].is_meta:
            try:
                return _run(plan, reads, writes, integers, reals)
            except (ArgumentError, LaunchError):
                pass  # The dispatcher deals with fake tensors and gradients, and raises any other refusal again.
        dispatch(plan, reads, writes, integers, *([] if reals is None else [reals]))

    def with_autograd(plan: str, reads: list[Any], writes: list[Any], *numbers: Any) -> None:
        sources = [tensor for tensor in (*reads, *writes) if tensor.requires_grad and torch.is_grad_enabled()]
        with torch._C._AutoDispatchBelowAutograd(), torch.set_grad_enabled(torch.is_grad_enabled() and not sources):
            dispatch(plan, reads, writes, *numbers)
        for tensor in writes if sources else ():
            if tensor.is_floating_point() or tensor.is_complex():
                _NoGradient.apply(tensor, *[source for source in sources if source is not tensor])

    operator._op = call
    _library.impl(name, _run, "CompositeExplicitAutograd")
    _library.impl(name, lambda *arguments: None, "Meta")
    _library.impl(name, with_autograd, "Autograd")
    return operator


_launch = _define_launch("launch")
# It waits for its kernel and raises what that found, which a replayed CUDA graph could not.
_launch_checked = _define_launch("launch_checked", torch.Tag.cudagraph_unsafe)

# The compiler keeps these in their order, and drops none. A launch that mutates the result of one and the argument of
# the next stays in its place too.
_library.define("keep_order(Tensor token) -> Tensor", tags=(torch.Tag.pt2_compliant_tag,))
_library.impl("keep_order", torch.empty_like, "CompositeExplicitAutograd")
effects._register_effectful_op(torch.ops.cubind.keep_order.default, effects._EffectType.ORDERED)


def _keep_order(token: Any) -> Any:
    # The compiler loses this mark inside an `autograd.Function`, and would then move the operator to the forward graph.
    if torch._C._current_graph_task_id() != -1 and torch.fx.traceback.has_preserved_node_meta():
        torch.fx.traceback.get_current_meta().setdefault("partitioner_tag", "is_backward")
    return torch.ops.cubind.keep_order.default(token)


def _buffer_for(tensor: Any, rules: Torch) -> _core.Buffer:
    buffer = _core.Buffer(*dlpack_type_of(tensor), [0] * tensor.dim(), 0, 0)
    buffer.refusal = rules.refusal(tensor) or ""
    return buffer


def _example(leaf: Any) -> object:
    """A value that a symbolic number may have. Asking for it does not tie the graph to it."""
    if not isinstance(leaf, torch.SymInt | torch.SymFloat):
        return leaf
    hint = leaf.node.hint
    return (int if isinstance(leaf, torch.SymInt) else float)(1 if hint is None else hint)


def _base_of(tensor: Any) -> Any:
    return tensor if tensor._base is None else tensor._base


def _bytes_of(tensor: Any) -> tuple[Any, Any]:
    """The first byte that it spans in its storage, and the one after the last."""
    span = 1 + sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    first = tensor.storage_offset() * tensor.element_size()
    return first, first + span * tensor.element_size()


def _refuse_hidden_sharing(bases: Iterable[Any], written: Container[int]) -> None:
    """The compiler copies each written base and writes it back whole, so one that overlaps another would undo it."""
    for one, other in itertools.combinations(bases, 2):
        if (id(one) in written or id(other) in written) and _storage_of(one) == _storage_of(other):
            (first, end), (other_first, other_end) = _bytes_of(one), _bytes_of(other)
            if first < other_end and other_first < end:
                cure = (
                    "inference_mode hides views, so trace under no_grad"
                    if torch.is_inference_mode_enabled()
                    else "take a detach(), .data or view of another dtype once, and then slice that"
                )
                raise ArgumentError(
                    "cannot trace a launch that writes memory which two of its tensors share with no common base, "
                    f"since PyTorch could lose the write; {cure}"
                )


def _storage_of(tensor: Any) -> int:
    return int(tensor.untyped_storage()._cdata)


def _without_complex_base(tensor: Any) -> Any:
    """PyTorch cannot make a real view of a complex base again, so such a view has to be a base itself."""
    return tensor.detach() if _base_of(tensor).is_complex() != tensor.is_complex() else tensor


def trace(kernel: Any, form: Form, leaves: Sequence[Any]) -> None:
    """Calls the operator for a launch. The form is of `(arguments, keywords)`."""
    rules = Torch(torch)
    leaves = [bool(leaf) if isinstance(leaf, torch.SymBool) else leaf for leaf in leaves]
    tensors = {id(leaf): leaf for leaf in leaves if isinstance(leaf, torch.Tensor)}
    buffers = {key: _buffer_for(tensor, rules) for key, tensor in tensors.items()}
    rehearsal = rehearse(kernel, form, [buffers.get(id(leaf), _example(leaf)) for leaf in leaves])

    lists: dict[str, list[Any]] = {"reads": [], "writes": [], "integers": [], "reals": []}

    def add(name: str, value: object) -> list[object]:
        lists[name].append(value)
        return [name, len(lists[name]) - 1]

    tensors = {key: _without_complex_base(tensor) for key, tensor in tensors.items()}
    # The compiler may give a mutated tensor new memory. What shares that memory has to move with it.
    written = {id(_base_of(tensor)) for key, tensor in tensors.items() if buffers[key].is_written}
    _refuse_hidden_sharing({id(base): base for base in map(_base_of, tensors.values())}.values(), written)
    of_tensors = {
        key: add("writes" if id(_base_of(each)) in written else "reads", each) for key, each in tensors.items()
    }
    slots = [
        add("integers" if isinstance(leaf, torch.SymInt) else "reals", leaf)
        if isinstance(leaf, torch.SymInt | torch.SymFloat)
        else of_tensors.get(id(leaf)) or constant_slot(kernel, leaf)
        for leaf in leaves
    ]

    needs_order = rehearsal.uses_other_memory or not written
    if needs_order:
        device = next(iter(tensors.values())).device if tensors else "cuda" if torch.cuda.is_available() else "cpu"
        add("writes", _keep_order(torch.empty(0, device=device)))
    plan = write_plan(kernel, rehearsal, form, slots)
    numbers = [lists["integers"], lists["reals"]] if lists["reals"] else [lists["integers"]]
    (_launch_checked if rehearsal.is_checked else _launch)(plan, lists["reads"], lists["writes"], *numbers)
    if needs_order:
        _keep_order(lists["writes"][-1])
