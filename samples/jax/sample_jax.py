#!/usr/bin/env python3
"""Use a kernel under jax.jit, with a custom_vjp, and check it against JAX's own function."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

import jax
import numpy

import cubind

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
if jax.default_backend() != "gpu":
    print("This sample needs a GPU, and this machine has none.")
    sys.exit(77)

k = cubind.load(Path(__file__).with_name("swish.cu"))


def run_swish(x: jax.Array) -> jax.Array:
    return k.swish(cubind.LaunchConfig.for_1d_grid(x.size), x, cubind.output(x), x.size)


def run_gradient(x: jax.Array, y_gradient: jax.Array) -> tuple[jax.Array]:
    return (k.swish_gradient(cubind.LaunchConfig.for_1d_grid(x.size), x, y_gradient, cubind.output(x), x.size),)


swish = jax.custom_vjp(run_swish)
swish.defvjp(lambda x: (run_swish(x), x), run_gradient)


def loss(activation: Callable[[jax.Array], jax.Array], weights: jax.Array, x: jax.Array) -> jax.Array:
    return (activation(x * weights) ** 2).mean()


weights = jax.random.normal(jax.random.key(0), (300,))
x = jax.random.normal(jax.random.key(1), (64, 300))
step = jax.jit(jax.value_and_grad(loss, argnums=1), static_argnums=0)
for result, expected in zip(step(swish, weights, x), step(jax.nn.swish, weights, x), strict=True):
    numpy.testing.assert_allclose(result, expected, rtol=1e-4, atol=1e-7)
print("The loss and its gradient under jax.jit are those of jax.nn.swish.")
