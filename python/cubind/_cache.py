"""Keeps what `load` built on disk, a file for each build, beside the cache of run-time compilation.

A file's name is a digest of all that is known before compiling. Inside, it lists every file that the compiler read or
could have found, and it serves only while those are unchanged. No failure of the cache is an error: the source is then
compiled again.
"""

import contextlib
import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ._errors import Error
from ._search import Search

_FIRST_LINE = b"cubind cache for Python, format 2"
_SUFFIX = ".kernels"
_DEFAULT_MAX_BYTES = 256 << 20


class Input(NamedTuple):
    """A file that the compiler read."""

    path: str
    stamp: list[int]
    sha256: str

    def is_unchanged(self) -> bool:
        try:
            return stamp_of(self.path) == self.stamp or _digest_of(self.path) == self.sha256
        except OSError:
            return False


class Build(NamedTuple):
    description: bytes
    code: bytes
    #: Either is None if a file changed or appeared during the build, which is then not stored.
    inputs: list[Input] | None
    search: Search | None


def stamp_of(path: str | Path) -> list[int]:
    """It changes with the file, even if the time of the last change is set back."""
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def read(path: str) -> bytes:
    """Twice as fast as through `Path`, and a build reads hundreds of files."""
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _digest_of(path: str) -> str:
    return hashlib.sha256(read(path)).hexdigest()


def inputs_of(paths: Iterable[str], started_ns: int) -> list[Input] | None:
    try:
        # The digest comes first, so that a change after it shows in the stamp.
        inputs = [Input(path, sha256=_digest_of(path), stamp=stamp_of(path)) for path in paths]
    except OSError:
        return None
    return inputs if all(each.stamp[2] <= started_ns for each in inputs) else None


def _max_bytes() -> int:
    limit = os.environ.get("CUBIND_CACHE_MAX_BYTES") or str(_DEFAULT_MAX_BYTES)
    if not limit.isdecimal():
        raise Error(f"CUBIND_CACHE_MAX_BYTES is '{limit}'; make it a whole number of bytes, or 0 to turn the cache off")
    return int(limit)


def _path_of(key: str) -> Path | None:
    """None if there is to be no cache."""
    if _max_bytes() == 0:
        return None
    if named := os.environ.get("CUBIND_CACHE_DIR"):
        return Path(named, "python", key + _SUFFIX)
    for variable, below in (("XDG_CACHE_HOME", "cubind"), ("HOME", ".cache/cubind")):
        if os.path.isabs(base := os.environ.get(variable, "")):
            return Path(base, below, "python", key + _SUFFIX)
    return None


def find(key: str) -> Build | None:
    path = _path_of(key)
    if path is None:
        return None
    try:
        first_line, digest, body = path.read_bytes().split(b"\n", 2)
    except (OSError, ValueError):
        return None
    if first_line != _FIRST_LINE or digest != hashlib.sha256(body).hexdigest().encode():
        return None
    header, contents = body.split(b"\n", 1)
    size, listed, searched = json.loads(header)
    inputs = [Input(*each) for each in listed]
    search = Search(*searched)
    if not all(each.is_unchanged() for each in inputs) or not search.is_unchanged():
        return None
    with contextlib.suppress(OSError):
        path.touch()
    return Build(contents[:size], contents[size:], inputs, search)


def store(key: str, build: Build) -> None:
    path = _path_of(key)
    if path is None or build.inputs is None or build.search is None:
        return
    header = json.dumps([len(build.description), build.inputs, build.search], separators=(",", ":"))
    body = header.encode() + b"\n" + build.description + build.code
    # It has the suffix too, so that one which a killed process left is evicted in its turn.
    draft = path.with_name(f"draft-{os.urandom(8).hex()}{_SUFFIX}")
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            draft.write_bytes(b"\n".join([_FIRST_LINE, hashlib.sha256(body).hexdigest().encode(), body]))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _evict(path.parent)


def _evict(folder: Path) -> None:
    """Keeps the most recently used files that fit the limit, which the cache of run-time compilation shares."""
    room = _max_bytes()
    entries = [(entry.stat(), entry) for entry in (*folder.glob("*" + _SUFFIX), *folder.parent.glob("*.cubind-jit"))]
    for status, entry in sorted(entries, key=lambda each: -each[0].st_mtime_ns):
        room -= status.st_size
        if room < 0:
            entry.unlink(missing_ok=True)
