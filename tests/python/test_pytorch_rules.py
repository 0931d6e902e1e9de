"""Autograd, lazy views and tracing, with a made-up PyTorch. gpu/test_autograd.py has the real one."""

import pytest
from case_generic import kernels as k
from case_globals import kernels as variables
from case_records import kernels as records
from case_types import kernels as types
from fakes import ONE, OldTorchTensor, TorchTensor, launched, pack

import cubind

pytestmark = pytest.mark.usefixtures("torch")
either_release = pytest.mark.parametrize("tensor", [TorchTensor, OldTorchTensor])


@either_release
def test_only_a_written_tensor_gets_a_new_version(tensor):
    x, y = tensor(), tensor()
    k.copy_to(ONE, x, y, None)
    assert launched().arguments == pack("PPP", x.address, y.address, 0)
    assert (x.version_count, y.version_count) == (0, 1)
    k.copy_to(ONE, x, x, x)
    launched()
    types.spans(ONE, x, y)
    launched()
    assert (x.version_count, y.version_count) == (1, 2)


def test_a_tensor_inside_a_struct_that_is_only_read_keeps_its_version():
    link = TorchTensor("u1", 24)
    records.linked(ONE, records.Chain(records.Link(next=link)), None)
    launched()
    assert link.version_count == 0


def test_no_version_changes_without_a_launch_or_in_inference_mode():
    y, inference = TorchTensor(), TorchTensor(inference=True)
    with pytest.raises(cubind.LaunchError):
        k.copy_to(((1, 70000), 1), None, y, None)
    k.copy_to(ONE, None, inference, None)
    launched()
    assert (y.version_count, inference.version_count) == (0, 0)


@either_release
def test_a_gradient_is_not_lost(torch, tensor):
    x = tensor(requires_grad=True)
    for name, arguments in (("in_", [x, None]), ("out", [None, x])):
        with pytest.raises(cubind.ArgumentError, match=rf"'{name}' .*gradient.*autograd\.Function.*detach\(\)"):
            k.copy_to(ONE, *arguments, None)
    torch.grad_enabled = False
    k.copy_to(ONE, x, x, None)
    launched()


def test_a_tangent_is_not_lost(torch):
    torch.autograd.forward_ad._current_level = 0
    with pytest.raises(cubind.ArgumentError, match="'out' .*gradient"):
        k.copy_to(ONE, TorchTensor(), TorchTensor(tangent=1), None)


@either_release
@pytest.mark.parametrize("view", ["conj", "neg"])
def test_a_view_whose_memory_has_other_values_is_refused(tensor, view):
    with pytest.raises(cubind.ArgumentError, match=rf"'in_' .* view; pass its resolve_{view}\(\)"):
        k.copy_to(ONE, tensor(view=view), None, None)


@pytest.mark.parametrize(
    ("state", "tracer"),
    [
        ({"tracing": True}, "torch.jit.trace"),
        ({"modes": {"proxy": True}}, "make_fx"),
        ({"modes": {"early proxy": True}}, "make_fx"),
        ({"modes": {"fake": True}}, "FakeTensorMode"),
    ],
)
def test_nothing_is_left_out_of_a_trace(torch, state, tracer):
    """This PyTorch is too old for cubind's operators. gpu/test_compiled.py has one that traces a launch."""
    vars(torch).update(state)
    for call in (lambda: k.copy_to(ONE, None, None, None), variables.total.read, lambda: variables.shift.write(1)):
        with pytest.raises(cubind.Error, match=f"under {tracer}.*: the trace would leave it out"):
            call()
