"""Runs the generator on a manifest, unless the cache has the result."""

import hashlib
import importlib.util
import json
import os
import re
import shutil
import sys
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

from . import _cache, _search
from ._errors import CompileError

GENERATOR = Path(__file__).parent / "bin" / "cubind"

Manifest: TypeAlias = dict[str, Any]

_FLAG_VARIABLES = ("NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS")
#: What changes nvcc's output without being among its arguments.
_ENVIRONMENT = (*_FLAG_VARIABLES, "CPATH", "CPLUS_INCLUDE_PATH", "NVCC_CCBIN")


def absolute(path: str | os.PathLike[str]) -> str:
    return str(Path(path).absolute())


def build(manifest: Manifest, nvcc: str, key: str) -> _cache.Build:
    """`key` is what `key_of` gives. Raises `CompileError`."""
    found = _cache.find(key)
    if found is None:
        found = _generate(manifest, nvcc)
        _cache.store(key, found)
    return found


def find_nvcc(named: str | os.PathLike[str] | None) -> str:
    named = named or os.environ.get("CUDACXX")
    homes = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    choices = [os.fspath(named)] if named else ["nvcc", *(f"{home}/bin/nvcc" for home in homes if home)]
    for choice in choices:
        if found := shutil.which(choice):
            return absolute(found)
    raise CompileError(
        f"cubind.load needs nvcc, and found none at {', '.join(choices)}. Install a CUDA toolkit, and put its nvcc on "
        "the PATH or name it with nvcc=..."
    )


def key_of(manifest: Manifest, nvcc: str) -> str:
    tools = [(os.path.realpath(tool), _cache.stamp_of(tool)[:2]) for tool in (str(GENERATOR), nvcc)]
    environment = [os.environ.get(name) for name in _ENVIRONMENT]
    # Those may have relative paths.
    folder = os.getcwd() if manifest.get("nvcc_args") or any(environment) else None
    torch = importlib.util.find_spec("torch") if manifest.get("torch") else None
    known = [manifest, tools, _version_behind(nvcc), environment, folder, torch and torch.origin]
    return hashlib.sha256(json.dumps(known, sort_keys=True).encode()).hexdigest()


def _version_behind(nvcc: str) -> str | None:
    """A script that stands in for nvcc stays the same when its toolkit changes. nvcc itself has a profile beside it."""
    if Path(nvcc).resolve().with_name("nvcc.profile").exists():
        return None
    import subprocess

    return subprocess.run([nvcc, "--version"], capture_output=True, text=True, errors="replace", check=False).stdout


def _prerequisites(rule: str) -> list[str]:
    """The files that a Make rule lists."""
    words = re.findall(r"(?:\\[^\n]|[^\s\\]+)+", rule.partition(":")[2], flags=re.ASCII)
    return [re.sub(r"\\(.)|\$(\$)", r"\1\2", word) for word in words]


def _generate(manifest: Manifest, nvcc: str) -> _cache.Build:
    # A cached load needs neither, and they are slow to import.
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory(prefix="cubind-") as scratch:
        declared, depfile, out = (Path(scratch, name) for name in ("manifest", "inputs", "out"))
        declared.write_text(json.dumps(manifest))
        started_ns = time.time_ns()
        options = {"manifest": declared, "out": out, "nvcc": nvcc, "depfile": depfile, "depfile-target": "kernels"}
        command = [str(GENERATOR), "generate", *(f"--{name}={value}" for name, value in options.items())]
        command += ["--defer-instances", f"--torch-python={sys.executable}"]
        # So that it finds the PyTorch that this process would.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(absolute, sys.path))}
        # Meanwhile the host compiler tells where it looks for headers.
        question = [nvcc, *manifest.get("nvcc_args", ()), "-E", "-x", "c++", os.devnull, "-Xcompiler=-v"]
        with open(Path(scratch, "include path"), "w+b") as answer:
            with subprocess.Popen(question, stdout=subprocess.DEVNULL, stderr=answer, env=os.environ | {"LC_ALL": "C"}):
                outcome = subprocess.run(
                    command, env=environment, capture_output=True, text=True, errors="replace", check=False
                )
            include_path = _search.include_path(os.fsdecode(Path(answer.name).read_bytes()))
        # Places in the manifest mean nothing to the caller, who never saw it.
        messages = re.sub(re.escape(str(declared)) + r"(:\d+)*(?=:)", "cubind.load", outcome.stderr).strip()
        messages = re.sub(re.escape(str(declared)) + r"#([^:(\s]+)", r"<\1>", messages)
        if outcome.returncode != 0:
            raise CompileError(messages or f"{GENERATOR} ended with status {outcome.returncode}")
        if messages:
            warnings.warn(messages, stacklevel=4)
        (description,) = out.glob("*/kernels.json")
        read = _prerequisites(os.fsdecode(depfile.read_bytes()))
        read = [path for path in read if not (path.endswith(declared.name) and declared.samefile(path))]
        code = description.read_bytes(), description.with_suffix(".bin").read_bytes()
    return _cache.Build(*code, *_what_to_watch(manifest, read, include_path, started_ns))


def _what_to_watch(
    manifest: Manifest, read: list[str], include_path: list[str], started_ns: int
) -> tuple[list[_cache.Input] | None, _search.Search | None]:
    flags = [word for name in _FLAG_VARIABLES for word in os.environ.get(name, "").split()]
    values = _search.values_in([*manifest.get("nvcc_args", ()), *flags])
    # An argument may name a file that the compiler does not report, such as one with more options.
    read = [*read, *(absolute(value) for value in values if os.path.isfile(value))]
    inputs = _cache.inputs_of(read, started_ns)
    if inputs is None or not include_path:
        return inputs, None
    given = [*manifest.get("sources", [manifest.get("source")]), *manifest.get("headers", {}).values()]
    definitions = manifest.get("definitions", [])
    texts = [each["text"] for each in given if isinstance(each, Mapping) and "text" in each]
    texts += [f"#define {each}" for each in (*definitions, *values)]
    # A file's neighbours come first for its quoted includes, and the current folder for `-include`. Any argument may be
    # a folder of device libraries.
    folders = [*include_path, *manifest.get("include_directories", ()), *map(os.path.dirname, read), *values]
    return inputs, _search.search_for(
        texts=[*(text.encode(errors="replace") for text in texts), *map(_cache.read, read)],
        names=[*map(os.path.basename, read), *values, *(each.partition("=")[2] for each in definitions)],
        folders=map(absolute, {*folders, "."} if values else {*folders}),
        started_ns=started_ns,
    )
