"""`load`: compiles a source, and later each instance of its templates that is asked for."""

import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias

from . import _cache, _core, _generator, _gpus
from ._errors import CompileError
from ._generator import Manifest, absolute
from ._module import Origin, create_module, fill
from ._templates import spell_in_cpp
from ._values import Described

Source: TypeAlias = str | os.PathLike[str]

_PATH_LISTS = ("host_headers", "include_directories")
_LISTS = (*_PATH_LISTS, "architectures", "constants", "definitions", "exports", "nvcc_args")

_loaded: dict[tuple[str, bytes], "Loaded"] = {}


def load(source: Source | Sequence[Source], /, *, nvcc: Source | None = None, **options: Any) -> ModuleType:
    """Compiles a CUDA source, and gives a module with its kernels, structs, enums, variables and constants.

    `source` is a path, the text itself, or a list of those. The options are the keys of a manifest, such as `exports`,
    `definitions`, `checked` and `torch`. The default `architectures` are those of this machine's GPUs.

    The result is cached on disk, and loading the same code again gives the same module. Raises `CompileError`.
    """
    manifest = _manifest(source, options)
    compiler = _generator.find_nvcc(nvcc)
    key = _generator.key_of(manifest, compiler)
    return _open(manifest, compiler, key, _generator.build(manifest, compiler, key), {}).module()


def _open(manifest: Manifest, nvcc: str, key: str, build: _cache.Build, instances: dict[str, _cache.Build]) -> "Loaded":
    """Pickles name this function."""
    # The code alone does not tell two builds apart, since it lacks the templates that have no instance yet.
    digests = "".join(each.sha256 for each in build.inputs or ())
    identity = key, hashlib.sha256(build.description + digests.encode()).digest()
    loaded = _loaded.get(identity) or _loaded.setdefault(identity, Loaded(manifest, nvcc, key, build))
    for export, instance in instances.items():
        loaded.add_instance(export, instance)
    return loaded


class Loaded(Origin):
    """A module that `load` made. Each instance that is compiled later is a hidden module, with this one's classes."""

    compiles = True

    def __init__(self, manifest: Manifest, nvcc: str, key: str, build: _cache.Build) -> None:
        self._manifest, self._nvcc, self._key, self._build = manifest, nvcc, key, build
        #: Both by the export that names the instance.
        self._instance_builds: dict[str, _cache.Build] = {}
        self._instances: dict[str, tuple[_core.Module, Described]] = {}
        self._classes: dict[str, type] = {}
        self._module = ModuleType(manifest["name"])
        fill(self._module, *self._create(build), self)

    def __reduce__(self) -> tuple[object, ...]:
        # The search only decides whether the cache may serve a build.
        return _open, (self._manifest, self._nvcc, self._key, self._build._replace(search=None), self._instance_builds)

    def module(self) -> ModuleType:
        return self._module

    def compile_instance(self, template: str, given: Sequence[int | str]) -> tuple[_core.Module, Described]:
        arguments, headers = spell_in_cpp(given, self._classes, bool(self._manifest.get("torch")))
        export = f"{template}<{arguments}>"
        if export not in self._instances:
            self.add_instance(export, self._build_instance(export, headers))
        return self._instances[export]

    def add_instance(self, export: str, build: _cache.Build) -> None:
        if export in self._instances:
            return
        module, description = self._create(build)
        if any(kernel["uses_variables"] for kernels in description["facts"].values() for kernel in kernels):
            raise CompileError(
                f"cannot compile {export} by itself: it uses a __device__ or __constant__ variable that is not "
                "const, and would get a copy of its own. Add it to the exports"
            )
        for python_class in list(self._classes.values()):
            vars(self._module).setdefault(python_class.__name__, python_class)
        self._instance_builds[export] = build._replace(inputs=None, search=None)
        self._instances.setdefault(export, (module, description))

    def _create(self, build: _cache.Build) -> tuple[_core.Module, Described]:
        name = self._manifest["name"]
        return create_module(build.description, build.code, f"module {name}", self._classes, name, self._sources())

    def _sources(self) -> bytes:
        """Stands for the templates that have no instance yet. It is the same wherever the source files lie."""
        text = json.dumps(self._manifest, sort_keys=True)
        for each in self._build.inputs or ():
            text = text.replace(json.dumps(each.path), "file") + each.sha256
        return text.encode()

    def _build_instance(self, export: str, headers: Sequence[str]) -> _cache.Build:
        manifest: Manifest = self._manifest | {"exports": [f"::{export}"]}
        if headers and "source" in manifest:
            manifest["source"] = _followed_by(manifest["source"], headers)
        elif headers:
            manifest["sources"] = [_followed_by(source, headers) for source in manifest["sources"]]
        self._refuse_if_changed(export)
        build = _generator.build(manifest, self._nvcc, _generator.key_of(manifest, self._nvcc))
        self._refuse_if_changed(export)
        return build

    def _refuse_if_changed(self, export: str) -> None:
        """An instance of newer code might not fit the module's other kernels and its classes."""
        inputs = self._build.inputs
        changed = ["a source"] if inputs is None else [each.path for each in inputs if not each.is_unchanged()]
        if not changed and self._build.search is not None and not self._build.search.is_unchanged():
            changed = ["what the include path leads to"]
        if not changed and _generator.key_of(self._manifest, _generator.find_nvcc(self._nvcc)) != self._key:
            changed = ["nvcc, cubind, their environment or the current folder"]
        if changed:
            raise CompileError(f"cannot compile {export}: {changed[0]} has changed since cubind.load; call that again")


def _followed_by(source: str | Mapping[str, str], headers: Sequence[str]) -> dict[str, str]:
    """A template need not include the header of each type that it can take."""
    text = f'#include "{source}"' if isinstance(source, str) else source["text"]
    return {"text": "\n".join([text, "", *(f"#include <{header}>" for header in headers)])}


def _input(given: Source | Mapping[str, str]) -> str | Mapping[str, str]:
    """A source or a header as a manifest has it. Any code that is of use has a brace, a semicolon or a directive."""
    if isinstance(given, Mapping):
        return given
    if isinstance(given, str) and re.search(r"[{;\n]|^\s*#", given) and not os.path.isfile(given):
        return {"text": given}
    return absolute(given)


def _manifest(source: Source | Sequence[Source], options: dict[str, Any]) -> Manifest:
    sources = [_input(each) for each in ([source] if isinstance(source, str | os.PathLike) else source)]
    manifest: Manifest = {"source": sources[0]} if len(sources) == 1 else {"sources": sources}
    manifest |= {key: value for key, value in options.items() if value is not None}
    if manifest.get("host_code"):
        raise CompileError(
            "cubind.load cannot link a source's host code; without host_code its kernels are still bound"
        )
    if isinstance(definitions := manifest.get("definitions"), Mapping):
        manifest["definitions"] = [_definition(name, value) for name, value in definitions.items()]
    for key in manifest.keys() & _LISTS:
        items = [manifest[key]] if isinstance(manifest[key], str | int | os.PathLike) else manifest[key]
        manifest[key] = [absolute(item) if key in _PATH_LISTS else str(item) for item in items]
    if isinstance(headers := manifest.get("headers"), Mapping):
        manifest["headers"] = {name: _input(header) for name, header in headers.items()}
    if "architectures" not in manifest:
        manifest["architectures"] = [f"{capability}-real" for capability in sorted(set(_gpus.capabilities()))]
    stem = Path(sources[0]).stem if sources and isinstance(sources[0], str) else "kernels"
    # No C++ is compiled, so the namespace is one that suits any name.
    defaults = {"name": re.sub(r"\W|^(?=\d)", "_", stem, flags=re.ASCII), "namespace": "loaded", "forms": ["none"]}
    return defaults | manifest | {"python": True}


def _definition(name: str, value: object) -> str:
    return name if value is None else f"{name}={str(value).lower() if isinstance(value, bool) else value}"
