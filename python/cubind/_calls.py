"""The calls that the extension hands back to Python: those with a `cubind.output`, and those that are being traced."""

import sys
from collections.abc import Sequence
from typing import Any

from . import _core
from ._arguments import Output, framework_for, make_array, make_tensor
from ._config import LaunchConfig
from ._errors import Error
from ._forms import Form, joiner, split
from ._frameworks import framework_of, imported, is_dynamo_tracing, is_jax_tracing, is_traced_type, writable
from ._torch import JIT_TRACE, Torch, can_trace_launches


def call(kernel: Any, /, *arguments: Any, **keywords: Any) -> Any:
    """What `torch.compile` reads as `Kernel.__call__`. An eager call does not come through here."""
    if is_dynamo_tracing():
        from . import _dynamo

        if _dynamo.can_trace(arguments, keywords):
            return _dynamo.trace(kernel, arguments, keywords)
    return _core.Launcher.__call__(kernel, *arguments, **keywords)


def needs_python(argument_type: type) -> bool:
    return argument_type is Output or is_traced_type(argument_type)


def prepare_frameworks() -> None:
    """Lets PyTorch read a saved graph that launches kernels, before this process has traced any."""
    torch = imported("torch")
    if hasattr(torch, "library") and can_trace_launches(torch):
        from . import _operators  # noqa: F401


def result_of(outputs: Sequence[object]) -> object:
    return None if len(outputs) == 0 else outputs[0] if len(outputs) == 1 else tuple(outputs)


def make_outputs(config: object, leaves: list[Any], has_all_leaves: bool = True) -> list[Any]:
    """Puts a new array in the place of each output among the leaves, and returns those. `torch.compile` traces this.

    It returns none if an array that was left out might have shown an output's framework or device.
    """
    device = config.device if isinstance(config, LaunchConfig) else None
    made = []
    for index, leaf in enumerate(leaves):
        if isinstance(leaf, Output):
            framework, beside = framework_for(leaf, leaves)
            if beside is None and not has_all_leaves:
                return []
            is_tensor = framework == "torch"
            array = make_tensor(leaf, beside, device) if is_tensor else make_array(leaf, framework, beside, device)
            leaves[index] = writable(array) if framework == "jax" else array
            made.append(array)
    return made


def call_indirectly(
    kernel: Any, arguments: tuple[Any, ...], keywords: dict[str, Any] | None, is_torch_tracing: bool
) -> Any:
    if is_dynamo_tracing():  # It has ended a graph before this launch, and now tries to compile this function.
        from . import _dynamo

        return _dynamo.call_uncompiled(kernel, arguments, keywords, is_torch_tracing)
    leaves: list[Any] = []
    config = arguments[0] if arguments else None
    is_traced = is_torch_tracing or ("jax" in sys.modules and is_jax_tracing())
    if not is_traced:
        # Outputs are seldom inside a struct or a list, and this is much quicker than looking there.
        leaves = [*arguments, *keywords.values()] if keywords else [*arguments]
        made = make_outputs(config, leaves, has_all_leaves=False)
        named = dict(zip(keywords, leaves[len(arguments) :], strict=True)) if keywords else None
        if made and kernel._launch(tuple(leaves[: len(arguments)]), named, True):
            return result_of(made)
        leaves = []

    form = split((arguments, keywords or {}), leaves)
    frameworks = {framework_for(leaf, leaves)[0] if isinstance(leaf, Output) else framework_of(leaf) for leaf in leaves}
    has_tracers = "torch" not in frameworks and any(is_traced_type(type(leaf)) for leaf in leaves)
    if not is_torch_tracing and (has_tracers or (is_traced and ("jax" in frameworks or frameworks == {None}))):
        from . import _jax

        return result_of(_jax.trace(kernel, form, leaves))

    made = make_outputs(config, leaves)
    if is_torch_tracing or not kernel._launch(*joiner(form)(leaves), True):
        _trace_for_torch(kernel, form, leaves)
    return result_of(made)


def _trace_for_torch(kernel: Any, form: Form, leaves: Sequence[object]) -> None:
    torch = sys.modules["torch"]
    tracer = Torch(torch).tracer()
    if tracer == JIT_TRACE or not can_trace_launches(torch):
        cure = "use torch.export" if tracer == JIT_TRACE else "use PyTorch 2.8 or later"
        raise Error(f"cannot launch {kernel._label} under {tracer}: the trace would leave it out; {cure}")
    from . import _operators

    _operators.trace(kernel, form, leaves)


def run_for_xla(*arguments: Any) -> None:
    from . import _jax

    _jax.run(*arguments)
