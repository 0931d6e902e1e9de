"""A launch gives its eager result in each of PyTorch's graphs. Most of this also runs with no GPU."""

import io
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from case_tensors import kernels as k
from checked_source import OVERRUN, SOURCE
from torch._dynamo.testing import CompileCounterWithBackend
from torch._dynamo.utils import counters
from torch._subclasses import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx

import cubind

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
if DEVICE == "cpu":
    import without_gpu  # noqa: F401

needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="it needs a GPU")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(autouse=True)
def nothing_is_compiled_yet():
    torch._dynamo.reset()
    counters.clear()


def cover(x):
    return cubind.LaunchConfig.for_1d_grid(x.numel(), 32)


def matrix(rows, **options):
    return torch.arange(rows * 6.0, device=DEVICE).reshape(rows, 6).requires_grad_(options.get("requires_grad", False))


def scale_add(x, alpha=2.5):
    return k.scale_add(cover(x), x, cubind.output(x), alpha, x.numel())


def writes_its_input(x):
    before = x * 2
    k.increment(cover(x), x, len=x.numel())
    return before, x + 1


def writes_two_outputs(x):
    return k.sum_and_difference(cover(x), x * 3, x, cubind.output(x), cubind.output(x), x.numel())


def takes_structs(x):
    y = k.scale(cover(x), k.Scaling(x, cubind.output(x), x.numel(), sign=k.Sign.Minus))
    z = torch.empty_like(x)
    k.scale(cover(x), {"input": y, "output": z, "len": x.numel(), "gain": 5})
    return y, z


def reads_what_it_writes(x):
    y = x + 1
    return y, k.sum_and_difference(cover(x), y[:], x, y, cubind.output(x), x.numel())


def takes_slices(x):
    y = (x + 1).t().contiguous().t().contiguous()
    source, target = y[:, :2], y[:, 4:]
    k.copy_rows((x.shape[0], 2), cubind.strided(source), source.stride(0), cubind.strided(target), target.stride(0))
    return y


def takes_accessors(x):
    turned = x.t() + 1
    return k.copy_matrix((6, x.shape[0]), turned, cubind.output(turned))


def names_outputs_out_of_order(x):
    job = k.Scaling(output=cubind.output(x), input=cubind.output(x, fill=x), len=x.numel())
    return k.scale(cover(x), job)


def writes_a_complex_tensor(x):
    z = torch.complex(x, x * 2)
    parts = torch.view_as_real(z)
    k.increment(cover(parts), parts, parts.numel())
    return z.real + z.imag


def takes_lists(x):
    return k.copy_each((2, 6), [x[1], x[0] + 1], [cubind.output(x[0]), cubind.output(x[0])])


def chooses_instances(x):
    return k.times[torch.float32, 3]((1, 6), k.times[float, 2]((1, 6), x, cubind.output(x[0])), cubind.output(x[0]))


def starts_from_values(x):
    return k.increment(cover(x), cubind.output(x, fill=x), x.numel()), k.increment((1, 1), cubind.output(x, fill=7), 1)


def uses_a_variable(x):
    before = k.read_ticks((1, 1), cubind.output(x[0, :1]))
    k.tick((1, 1))
    return k.read_ticks((1, 1), cubind.output(x[0, :1])) - before


def turned_plus_one(x):
    return (x.t() + 1).contiguous()


def with_a_start(x, value):
    return torch.cat([torch.tensor([value], device=DEVICE), torch.full_like(x, 7).flatten()[1:]]).view_as(x)


#: Each function, and what it must return.
CASES = {
    (lambda x: scale_add(x + 1, 1 / x.shape[0]) * 2): lambda x: ((x + 1) / x.shape[0] + 1) * 2,
    writes_its_input: lambda x: (x * 2, x + 2),
    writes_two_outputs: lambda x: (x * 4, x * 2),
    takes_structs: lambda x: (x * -2, x * -10),
    reads_what_it_writes: lambda x: (x * 2 + 1, x + 1),
    takes_slices: lambda x: torch.cat([x[:, :4], x[:, :2]], 1) + 1,
    takes_accessors: turned_plus_one,
    names_outputs_out_of_order: lambda x: (x * 2, x),
    writes_a_complex_tensor: lambda x: x * 3 + 2,
    takes_lists: lambda x: (x[1], x[0] + 1),
    chooses_instances: lambda x: x[0] * 6,
    starts_from_values: lambda x: (x + 1, with_a_start(x, 8.0)),
    uses_a_variable: lambda x: torch.full_like(x[0, :1], 1),
}
each_case = pytest.mark.parametrize("function", CASES, ids=lambda function: function.__name__)


class Wrapped(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def exported(function, strict=False):
    rows = {0: torch.export.Dim.DYNAMIC}
    return torch.export.export(Wrapped(function), (matrix(4),), dynamic_shapes=[rows], strict=strict)


def saved_and_loaded(function):
    torch.export.save(exported(function).run_decompositions(), file := io.BytesIO())
    return torch.export.load(io.BytesIO(file.getvalue())).module()


def check(function, traced, rows):
    x = matrix(rows)
    torch.testing.assert_close(traced(x), CASES[function](matrix(rows)))
    torch.testing.assert_close(x, matrix(rows) + (function is writes_its_input))


TRACERS = {
    "eager": lambda function: function,
    "make_fx": lambda function: make_fx(function, tracing_mode="symbolic")(matrix(4)),
    "export": saved_and_loaded,
    "strict export": lambda function: exported(function, strict=True).module(),
}


@each_case
@pytest.mark.parametrize("tracer", TRACERS)
def test_a_trace_gives_the_eager_result_for_any_shape(function, tracer):
    traced = TRACERS[tracer](function)
    for rows in (4, 9):
        check(function, traced, rows)


@each_case
def test_one_compiled_graph_serves_every_shape(function):
    backend = CompileCounterWithBackend("inductor")
    compiled = torch.compile(function, backend=backend, fullgraph=True, dynamic=True)
    for rows in (4, 9, 70):
        check(function, compiled, rows)
    assert backend.frame_count == 1


@needs_gpu
@each_case
def test_a_cuda_graph_gives_the_eager_result(function):
    compiled, x = torch.compile(function, fullgraph=True, mode="reduce-overhead"), matrix(4)
    torch._dynamo.mark_static_address(x)
    for step in range(4):
        x.copy_(matrix(4) + step)
        torch.testing.assert_close(compiled(x), CASES[function](matrix(4) + step))
    assert counters["inductor"]["cudagraph_skips"] == 0
    assert torch._inductor.cudagraph_trees.get_manager(0).new_graph_id().id > 0


def launches_in(function, *inputs):
    """Each of cubind's operators in the function's trace, with real arguments."""
    found = []

    class Recorder(torch.fx.Interpreter):
        def call_function(self, target, arguments, keywords):
            if getattr(target, "namespace", "") == "cubind":
                found.append((target, arguments))
            return super().call_function(target, arguments, keywords)

    Recorder(make_fx(function)(*inputs)).run(*inputs)
    return found


@pytest.mark.parametrize(
    "function", [writes_its_input, writes_two_outputs, takes_structs, takes_lists, uses_a_variable]
)
def test_the_operators_pass_opcheck(function):
    operators = launches_in(function, matrix(4))
    assert operators
    for operator, arguments in operators[:2]:
        torch.library.opcheck(operator, arguments)


def test_an_operator_mutates_what_the_code_writes():
    x = matrix(4)
    ((_, (_, reads, writes, _)),) = launches_in(writes_two_outputs, x)
    assert (len(reads), reads[1] is x, len(writes)) == (2, True, 2)


@pytest.mark.filterwarnings("ignore:.*Profiler clears events")
def test_only_a_trace_goes_through_the_dispatcher():
    x, compiled = matrix(4), torch.compile(lambda x: scale_add(x), fullgraph=True)
    compiled(x)
    for call, is_dispatched in ((scale_add, False), (compiled, False), (make_fx(lambda x: scale_add(x)), True)):
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
            call(x)
        names = {event.name for event in profile.events()}
        # Where every module is built checked, a trace has the other operator.
        assert bool(names & {"cubind::launch", "cubind::launch_checked"}) == is_dispatched


@needs_gpu
def test_an_instance_is_compiled_for_the_graph_that_first_uses_it():
    source = """
    template <int n> struct Tile { static constexpr int threads = n; };
    template <class T, class Traits> __global__ void fill(T* out) { out[threadIdx.x] = Traits::threads; }
    """
    ops = cubind.load(source, constants=["Tile::threads"])

    @torch.compile(fullgraph=True, backend="aot_eager")
    def filled(x):
        fill = ops.fill[x.dtype, "Tile<6>"]
        return fill((1, fill.constants.threads), cubind.output(x))

    assert filled(matrix(1)).tolist() == [[6] * 6]


def test_fake_tensors_give_fake_outputs():
    with FakeTensorMode():
        x = torch.empty(3, 5, device="cuda")
        y = k.scale_add((1, 1), x, cubind.output((2, 7), torch.float32), 1, 1)
    assert (y.shape, y.device.type, scale_add(x).fake_mode) == ((2, 7), "cuda", x.fake_mode)


class ScaleAdd(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        return scale_add(x)

    @staticmethod
    def backward(context, gradient):
        return scale_add(gradient.contiguous()) - 1


@pytest.mark.parametrize("mode", [None, pytest.param("reduce-overhead", marks=needs_gpu)])
def test_an_autograd_function_is_compiled_both_ways(mode):
    compiled = torch.compile(lambda x: ScaleAdd.apply(x * 2).sum(), fullgraph=True, mode=mode)
    for _ in range(3):
        x = matrix(4, requires_grad=True)
        compiled(x).backward()
        assert x.grad.unique().tolist() == [5]


class TimesTicks(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        k.tick((1, 1))
        return x * k.read_ticks((1, 1), cubind.output(x[0, :1]))

    @staticmethod
    def backward(context, gradient):
        return TimesTicks.forward(context, gradient)


def test_launches_that_use_a_variable_keep_their_order_both_ways():
    x = torch.ones(1, 1, device=DEVICE, requires_grad=True)
    before = TimesTicks.apply(x).item()
    y = torch.compile(lambda x: TimesTicks.apply(x), fullgraph=True)(x)
    y.backward()
    assert (y.item(), x.grad.item()) == (before + 1, before + 2)


def test_a_gradient_is_never_lost():
    x = matrix(4, requires_grad=True)
    for traced in (torch.compile(scale_add, fullgraph=True), lambda x: make_fx(lambda x: scale_add(x))(x)):
        with pytest.raises(RuntimeError, match=r"'input' .*requires a gradient"):
            traced(x)
    y = exported(ScaleAdd.apply).module()(x)
    torch.testing.assert_close(y, x * 2.5 + 1)
    with pytest.raises(cubind.Error, match="has no gradient"):
        (y + x).sum().backward()


def test_arguments_are_checked_while_tracing():
    with pytest.raises(cubind.ArgumentError, match="'input' is const float.*dtype is float64"):
        make_fx(lambda x: scale_add(x), tracing_mode="fake")(matrix(4).double())
    with pytest.raises(cubind.ArgumentError, match="'alpha' is float, and was given an array"):
        make_fx(lambda x: scale_add(x, x))(matrix(4))
    with pytest.raises(cubind.LaunchError, match="on a named stream in a trace"):
        make_fx(lambda x: k.increment((1, 1, 0, 0), x, 1))(matrix(4))


@pytest.mark.parametrize("mode", [None, pytest.param("reduce-overhead", marks=needs_gpu)])
def test_lengths_are_checked_in_a_compiled_graph(mode):
    def fill_24(x):
        return k.scale((1, 32), k.Scaling(matrix(4), cubind.output(x), 24))

    compiled = torch.compile(fill_24, fullgraph=True, dynamic=True, mode=mode)
    torch.testing.assert_close(compiled(matrix(4)), matrix(4) * 2)
    with pytest.raises(cubind.OutOfBoundsError, match=r"writes job.output\[23\], and 'job.output' has 18 elements"):
        compiled(matrix(3))


@needs_gpu
@pytest.mark.parametrize("mode", [None, "reduce-overhead"])
def test_a_checked_kernel_reports_from_a_compiled_graph(mode):
    checked = cubind.load(SOURCE, checked=True)
    compiled = torch.compile(
        lambda places: checked.put((1, 1), (places + 1, cubind.output(4, torch.float32, fill=0))) * 2,
        fullgraph=True,
        mode=mode,
    )
    places = torch.tensor([2], dtype=torch.int32, device="cuda")
    for _ in range(4):
        assert compiled(places).tolist() == [0, 0, 0, 10]
    with pytest.raises(cubind.OutOfBoundsError, match=OVERRUN):
        compiled(places + 1)
    if mode is None:
        ((operator, arguments),) = launches_in(lambda x: checked.put((1, 1), (x, matrix(1) + 1)), places)
        torch.library.opcheck(operator, arguments)


def test_a_launch_that_no_graph_can_hold_runs_between_graphs():
    def on_a_named_stream(x):
        return k.scale_add((1, 32, 0, 0), x + 1, cubind.output(x), 2, 24) * 2

    torch.testing.assert_close(torch.compile(on_a_named_stream, backend="aot_eager")(matrix(4)), matrix(4) * 4 + 6)
    torch._dynamo.reset()
    with pytest.raises(RuntimeError, match="cannot hold a launch on a named stream"):
        torch.compile(on_a_named_stream, backend="aot_eager", fullgraph=True)(matrix(4))


def test_a_struct_may_come_from_outside_the_compiled_function():
    job = k.Scaling(matrix(4), matrix(4), 24)
    compiled = torch.compile(lambda job: k.scale((1, 32), job), backend="aot_eager", fullgraph=True)
    compiled(job)
    torch.testing.assert_close(job.output, matrix(4) * 2)
    for job.gain in (3, 4):
        compiled(job)
        torch.testing.assert_close(job.output, matrix(4) * job.gain)


def test_an_instance_may_come_from_outside_the_compiled_function():
    compiled = torch.compile(lambda kernel, x: kernel((1, 6), x, cubind.output(x)), backend="aot_eager", fullgraph=True)
    for factor in (2, 3):
        torch.testing.assert_close(compiled(k.times[float, factor], matrix(1)), matrix(1) * factor)


@pytest.mark.parametrize("alias", [torch.Tensor.detach, lambda w: w.data, lambda w: w.view(torch.float32)])
def test_a_write_that_the_compiler_would_lose_is_refused(alias):
    def write(first, second, x):
        k.sum_and_difference((1, 6), x[2], x[3], first[:6], second[6:], 6)

    def alias_once(w, x):
        write(whole := alias(w), whole, x)

    w, x = torch.zeros(12, device=DEVICE), matrix(4)
    torch.compile(alias_once, backend="aot_eager", fullgraph=True)(w, x)
    torch.testing.assert_close(w, torch.cat([x[2] + x[3], x[2] - x[3]]))
    with pytest.raises(RuntimeError, match="PyTorch could lose the write"):
        torch.compile(lambda w, x: write(alias(w), alias(w), x), backend="aot_eager", fullgraph=True)(w, x)


def test_views_are_right_or_refused_in_inference_mode():
    def halves(x):
        y = torch.empty_like(x[:2])
        k.sum_and_difference((1, 6), x[2], x[3], y[0], y[1], 6)
        return y

    with torch.inference_mode():
        x = matrix(4)
        torch.testing.assert_close(saved_and_loaded(halves)(x), torch.stack([x[2] + x[3], x[2] - x[3]]))
        check(reads_what_it_writes, torch.compile(reads_what_it_writes, backend="aot_eager", fullgraph=True), 4)
        with pytest.raises(cubind.ArgumentError, match="PyTorch could lose the write; inference_mode hides"):
            exported(reads_what_it_writes)


def test_another_process_runs_a_saved_graph(tmp_path):
    torch.export.save(exported(takes_structs), tmp_path / "graph.pt2")
    script = f"""
import torch, test_compiled
print(torch.export.load({str(tmp_path / "graph.pt2")!r}).module()(test_compiled.matrix(5))[1][0, 1].item())
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parent, stdout=subprocess.PIPE, check=True)
    assert done.stdout == b"-10.0\n"
