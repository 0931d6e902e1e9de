#!/usr/bin/env python3
"""Train a small model through a fused RMSNorm, eagerly and compiled, and check it against PyTorch's own.

Name some of float32, float16 and bfloat16 to train only in those.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import cubind

if not torch.cuda.is_available():
    print("This sample needs a GPU, and this machine has none.")
    sys.exit(77)

TYPES = "<{float, __half, __nv_bfloat16}>"
EPSILON = 1e-5
k = cubind.load(
    Path(__file__).with_name("rms_norm.cu"), exports=[f"forward{TYPES}", f"backward{TYPES}"], constants=["kThreads"]
)


class FusedNorm(torch.autograd.Function):  # type: ignore[misc]
    """The tensors' dtype chooses the instance of each kernel. `x` may be some columns of a wider matrix."""

    @staticmethod
    def forward(context: Any, x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        rows, width = x.shape
        outputs = cubind.output(x), cubind.output(rows, torch.float32)
        y, scales = k.forward((rows, k.kThreads), cubind.strided(x), x.stride(0), weight, *outputs, width, EPSILON)
        context.save_for_backward(x, weight, scales)
        return y

    @staticmethod
    def backward(context: Any, y_gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x, weight, scales = context.saved_tensors
        rows, width = x.shape
        x_gradient, weight_gradient = k.backward(
            (rows, k.kThreads),
            y_gradient=y_gradient.contiguous(),
            x=cubind.strided(x),
            stride=x.stride(0),
            weight=weight,
            scales=scales,
            x_gradient=cubind.output(x),
            weight_gradient=cubind.output(weight, torch.float32, fill=0),
            width=width,
        )
        return x_gradient, weight_gradient.to(weight.dtype)


def fused_norm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return FusedNorm.apply(x, weight)


def pytorchs_norm(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.rms_norm(x, weight.shape, weight, EPSILON)


class Model(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, norm: Callable[[torch.Tensor, torch.Tensor], torch.Tensor]) -> None:
        super().__init__()
        self.norm = norm
        self.widen, self.narrow = torch.nn.Linear(32, 400), torch.nn.Linear(200, 8)
        self.weight = torch.nn.Parameter(torch.rand(200) + 0.5)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        values, gates = self.widen(x).chunk(2, dim=1)
        return self.narrow(self.norm(values, self.weight) * gates.sigmoid())


def train(dtype: torch.dtype, fused: bool, compiled: bool) -> tuple[list[torch.Tensor], torch.Tensor]:
    """Gives the gradients of the first step, and the loss of each."""
    torch.manual_seed(0)
    model = Model(fused_norm if fused else pytorchs_norm).to("cuda", dtype)
    run = torch.compile(model, fullgraph=True) if compiled else model
    optimizer = torch.optim.SGD(model.parameters(), lr=0.2)
    x = torch.randn(256, 32, device="cuda", dtype=dtype)
    losses = []
    for step in range(40):
        optimizer.zero_grad()
        loss = torch.nn.functional.mse_loss(run(x).float(), x[:, :8].float())
        loss.backward()
        if step == 0:
            gradients = [parameter.grad.float() for parameter in model.parameters()]
        optimizer.step()
        losses.append(loss.detach())
    return gradients, torch.stack(losses)


TOLERANCES = {"float32": 1e-4, "float16": 5e-3, "bfloat16": 4e-2}
for name in sys.argv[1:] or TOLERANCES:
    dtype, tolerance = getattr(torch, name), TOLERANCES[name]
    expected_gradients, expected_losses = train(dtype, fused=False, compiled=False)
    for compiled in (False, True):
        gradients, losses = train(dtype, fused=True, compiled=compiled)
        for gradient, expected in zip(gradients, expected_gradients, strict=True):
            torch.testing.assert_close(gradient, expected, rtol=0, atol=tolerance * expected.abs().max().item())
        torch.testing.assert_close(losses, expected_losses, rtol=tolerance, atol=0)
        if losses[-1] > losses[0] / 4:
            sys.exit("The model did not learn.")
        how = "compiled" if compiled else "eager"
        print(f"{name}, {how}: the loss fell from {losses[0]:.3f} to {losses[-1]:.3f}, as with PyTorch's RMSNorm.")
