"""A launch gives PyTorch's autograd and tracers the right result, or is refused."""

import sys

import pytest
import torch
from case_generic import kernels as k
from torch.autograd import forward_ad
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils.flop_counter import FlopCounterMode

import cubind

ONE = (1, 1)


def tensor(value, **options):
    return torch.tensor([value], device="cuda", **options)


def copied(x):
    y = torch.zeros_like(x)
    k.copy_to(ONE, x, y, None)
    return y


class Copy(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return copied(x)

    @staticmethod
    def backward(context, gradient):
        return copied(gradient.contiguous())

    @staticmethod
    def jvp(context, tangent):
        return copied(tangent)


copy_operator = torch.library.custom_op("cubind_tests::copy", copied, mutates_args=(), schema="(Tensor x) -> Tensor")
copy_operator.register_fake(torch.empty_like)


@pytest.mark.parametrize("view", [lambda saved: saved, lambda saved: saved[:], torch.Tensor.detach])
def test_autograd_notices_that_a_saved_tensor_was_overwritten(view):
    weight, saved = tensor(1.0, requires_grad=True), tensor(3.0)
    first, second = weight * saved, weight * saved
    copied(saved)
    first.backward()
    assert weight.grad.item() == 3
    k.copy_to(ONE, tensor(50.0), view(saved), None)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        second.backward()


def test_a_gradient_is_kept_or_refused():
    x = torch.nn.Parameter(tensor(2.0))
    for given in (x, x * 2, x[:]):
        with pytest.raises(cubind.ArgumentError, match=r"'in_' .*autograd\.Function.*detach\(\)"):
            copied(given)
    (Copy.apply(x) * 3).backward()
    assert (x.grad.item(), copied(x.detach()).item()) == (3, 2)
    with torch.no_grad():
        k.copy_to(ONE, tensor(5.0), x, None)
    with torch.inference_mode():
        assert copied(x).item() == 5


def test_a_tangent_is_kept_or_refused():
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(tensor(2.0), tensor(7.0))
        with pytest.raises(cubind.ArgumentError, match="gradient"):
            copied(dual)
        assert forward_ad.unpack_dual(Copy.apply(dual)).tangent.item() == 7
        assert copied(dual.detach()).item() == 2


def test_a_negated_view_is_refused():
    negated = tensor(1 + 2j).conj().imag
    with pytest.raises(cubind.ArgumentError, match=r"resolve_neg\(\)"):
        copied(negated)
    assert copied(negated.resolve_neg()).item() == -2


TRACERS = {
    "make_fx": lambda function, x: make_fx(function)(x),
    "make_fx before dispatch": lambda function, x: make_fx(function, pre_dispatch=True)(x),
    "make_fx with fake tensors": lambda function, x: make_fx(function, tracing_mode="fake")(x),
    "jit.trace": lambda function, x: torch.jit.trace(function, x),
}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("tracer", TRACERS)
def test_a_trace_has_the_launch_or_is_refused(tracer):
    if tracer == "jit.trace":
        with pytest.raises(cubind.Error, match="the trace would leave it out"):
            TRACERS[tracer](copied, tensor(1.0))
    else:
        assert TRACERS[tracer](copied, tensor(1.0))(tensor(4.0)).item() == 4
    assert TRACERS[tracer](lambda x: copy_operator(x), tensor(1.0))(tensor(4.0)).item() == 4


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_jit_trace_calls_an_autograd_function_again():
    assert torch.jit.trace(lambda x: Copy.apply(x), tensor(1.0))(tensor(4.0)).item() == 4


def test_modes_that_record_no_trace_are_no_obstacle():
    with FlopCounterMode(display=False), torch.device("cuda"):
        assert copied(tensor(4.0)).item() == 4
    assert torch.compile(lambda x: copied(x + 1) * 2, backend="aot_eager")(tensor(4.0)).item() == 10


@pytest.mark.parametrize("transform", [torch.vmap, torch.func.grad, torch.func.functionalize])
def test_a_transform_is_refused_in_one_line(transform):
    with pytest.raises(cubind.ArgumentError, match=r"^[^\n]*$"):
        transform(copied)(tensor(1.0))


def test_an_ordinary_launch_runs_no_python():
    x, y, calls = tensor(1.0), tensor(0.0), []
    k.copy_to(ONE, x, y, None)
    sys.setprofile(lambda frame, event, _: event == "call" and calls.append(frame.f_code.co_name))
    try:
        k.copy_to(ONE, x, y, None)
    finally:
        sys.setprofile(None)
    assert (calls, y._version) == ([], 2)
