"""A launch in JAX's traces. Tracing needs no GPU."""

import jax
import jax.numpy as jnp
import numpy
import pytest
from case_tensors import kernels as k
from checked_source import OVERRUN, SOURCE

import cubind

needs_gpu = pytest.mark.skipif(jax.default_backend() != "gpu", reason="it needs a GPU")
X = numpy.arange(24, dtype="f4").reshape(4, 6)


def scale_add(x):
    return k.scale_add((1, 32), x, cubind.output(x), 2.5, x.size)


#: Each function, and what it must return.
CASES = {
    "between others": (lambda x: scale_add(x.T + 1) * 2, ((X.T + 1) * 2.5 + 1) * 2),
    "two outputs": (
        lambda x: k.sum_and_difference((1, 32), x * 3, x, cubind.output(x), cubind.output(24, jnp.float32), 24),
        (X * 4, X.ravel() * 2),
    ),
    "a struct": (lambda x: k.scale((1, 32), job=k.Scaling(x, cubind.output(x), 24, sign=k.Sign.Minus)), X * -2),
    "a fill": (lambda x: (k.increment((1, 32), cubind.output(x, fill=x), 24), x), (X + 1, X)),
    "lists": (
        lambda x: k.copy_each((2, 6), [x[1], x[0]], [cubind.output(x[0]), cubind.output(x[0])]),
        (X[1], X[0]),
    ),
    "accessors": (lambda x: k.copy_matrix((4, 6), x, cubind.output(x)), X),
    "an instance": (lambda x: k.times[jnp.float32, 3]((1, 24), x, cubind.output(x)), X * 3),
    "no input": (lambda x: k.increment((1, 3), cubind.output(3, jnp.float32, fill=4), 3), numpy.full(3, 5, "f4")),
    "vmap": (jax.vmap(scale_add), X * 2.5 + 1),
    "a loop": (lambda x: jax.lax.fori_loop(0, 2, lambda _, y: scale_add(y), x), X * 6.25 + 3.5),
}


@pytest.mark.parametrize("case", CASES)
def test_a_trace_has_the_launch(case):
    function, expected = CASES[case]
    traced, shapes = jax.make_jaxpr(function, return_shape=True)(X)
    assert str(traced).count("target_name=cubind_launch") == 1
    assert jax.tree.map(lambda each: each.shape, shapes) == jax.tree.map(numpy.shape, expected)


@needs_gpu
@pytest.mark.parametrize("wrap", [jax.jit, lambda function: function], ids=["jit", "eager"])
@pytest.mark.parametrize("case", CASES)
def test_a_launch_gives_its_result(case, wrap):
    function, expected = CASES[case]
    run = wrap(function)
    for _ in range(2):
        jax.tree.map(numpy.testing.assert_array_equal, run(jnp.asarray(X)), expected)


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: k.increment((1, 1), x, 1), "'values' is float.*read-only; pass a cubind.output"),
        (lambda x: k.increment((1, 1), cubind.writable(x), 1), r"pass cubind.output\(array, fill=array\)"),
        (lambda x: scale_add(x.astype("i4")), "'input' is const float.*dtype is int32"),
        (lambda x: k.scale_add((1, 1), x, cubind.output(x), x[0, 0], 1), "'alpha' is float, and was given an array"),
        (lambda x: k.tick((1, 1)), "without a cubind.output"),
        (lambda x: k.ticks.write(1), "under jax.jit: the trace would leave it out"),
    ],
)
def test_what_a_trace_cannot_hold_is_refused(function, words):
    with pytest.raises(cubind.Error, match=words):
        jax.make_jaxpr(function)(X)


def ticket():
    return k.take_ticket((1, 1), cubind.output(1, jnp.float32))


@jax.custom_vjp
def times_ticket(x):
    return x * ticket()


times_ticket.defvjp(lambda x: (times_ticket(x), None), lambda _, gradient: (gradient * ticket(),))


def test_only_a_launch_that_uses_a_variable_has_an_effect():
    assert jax.make_jaxpr(jax.grad(lambda x: times_ticket(x).sum()))(X).effects
    assert not jax.make_jaxpr(scale_add)(X).effects


@needs_gpu
def test_launches_that_change_a_variable_are_neither_merged_nor_lifted_out_of_a_loop():
    first = k.ticks.read()
    tickets = jax.jit(lambda: (ticket(), ticket(), jax.lax.scan(lambda *_: (None, ticket()), None, length=4)[1]))()
    assert sorted(numpy.concatenate(tickets, axis=None)) == list(range(first, first + 6))


@needs_gpu
def test_lengths_are_checked_under_jit():
    overrun = jax.jit(lambda x: k.scale((1, 32), k.Scaling(x, cubind.output(20, jnp.float32), 24)))
    with pytest.raises(RuntimeError, match=r"OutOfBoundsError: .*job.output\[23\], and 'job.output' has 20 elements"):
        overrun(X).block_until_ready()


@needs_gpu
def test_a_checked_kernel_reports_under_jit():
    checked = cubind.load(SOURCE, checked=True)
    put = jax.jit(lambda places: checked.put((1, 1), (places, cubind.output(4, jnp.float32, fill=0))))
    assert put(jnp.array([3])).tolist() == [0, 0, 0, 5]
    with pytest.raises(RuntimeError, match=OVERRUN):
        put(jnp.array([4])).block_until_ready()
