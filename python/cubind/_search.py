"""Notices when the compiler would find other files than it did for a cached build.

A new header can hide one from later on the include path, or turn a `__has_include` true, though no file that was read
has changed. So a build also lists every name that its directives mention, and which of those exist in each folder that
the compiler searches. That is more than the compiler looks for, and costs at worst a needless build.
"""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

#: Relative paths as nested dicts: `{"cub": {"cub.cuh": {}}}`.
Tree: TypeAlias = dict[str, Any]

#: Up to the end of its line, which a backslash or a comment can put off.
_DIRECTIVE = re.compile(rb"#(?:[^\n\\/]+|\\\r?\n|/\*(?s:.*?)\*/|[\\/])*")
_IN_QUOTES_OR_BRACKETS = (re.compile(rb'"([^"\n\\]{1,255})"'), re.compile(rb"<([^<>\n]{1,255})>"))
#: As in `#define CONFIG config.h`, which an include then puts in brackets.
_IN_DEFINITION = re.compile(rb"define[ \t]+\w+[ \t]+([\w/+-]+\.[\w./+-]+)")
#: Leaves out messages and template arguments: it has an extension, or else no punctuation.
_LIKE_A_PATH = re.compile(rb"\.\w+$|^[\w/.+\x80-\xff-]+$")


class Search(NamedTuple):
    """What the compiler could find."""

    folders: list[str]
    names: Tree
    #: The paths under `folders` that `names` lead to, and the real path of each. The compiler may report only that.
    found: dict[str, str]
    #: Of each folder that was listed. While none changes, they need not be listed again.
    stamps: dict[str, list[int] | None]

    def is_unchanged(self) -> bool:
        if all(_stamp_of(folder) == stamp for folder, stamp in self.stamps.items()):
            return True
        return _look_for(self.names, self.folders).found == self.found


def _stamp_of(folder: str) -> list[int]:
    try:
        status = os.stat(folder)
    except OSError:
        return [0, 0]
    return [status.st_ino, status.st_ctime_ns]


def _look_for(names: Tree, folders: list[str]) -> Search:
    found: dict[str, str] = {}
    stamps: dict[str, list[int] | None] = {}
    listings: dict[str, set[str]] = {}

    def walk(folder: str, tree: Tree) -> None:
        if folder not in listings:
            stamps[folder] = _stamp_of(folder)
            try:
                listings[folder] = {*os.listdir(folder), ".."}
            except OSError:
                listings[folder] = set()
        for name in tree.keys() & listings[folder]:
            path = os.path.join(folder, name)
            if tree[name]:
                walk(path, tree[name])
            # A folder is no header, and programs make folders such as "data" all the time.
            if not os.path.isdir(path):
                found[path] = os.path.realpath(path)

    for folder in folders:
        walk(folder, names)
    walk("/", names.get("/", {}))
    return Search(folders, names, found, stamps)


def _names_in(texts: Iterable[bytes]) -> set[str]:
    # A device library includes nothing.
    directives = b"\n".join({line for text in texts if b"\0" not in text for line in _DIRECTIVE.findall(text)})
    found = {name for pattern in (*_IN_QUOTES_OR_BRACKETS, _IN_DEFINITION) for name in pattern.findall(directives)}
    return {os.fsdecode(name) for name in found if _LIKE_A_PATH.search(name)}


def search_for(texts: Iterable[bytes], names: Iterable[str], folders: Iterable[str], started_ns: int) -> Search | None:
    """Looks in the folders for the names, and for those in the texts. None if one may have come during the build."""
    tree: Tree = {}
    for name in _names_in(texts).union(names):
        branch = tree.setdefault("/", {}) if name.startswith("/") else tree
        for part in name.split("/"):
            branch = branch.setdefault(part, {}) if part not in ("", ".") else branch
    search = _look_for(tree, sorted(set(folders)))
    # A folder that changed so recently could change again within the same tick of the clock.
    recent = [folder for folder, stamp in search.stamps.items() if stamp and stamp[1] > started_ns]
    search.stamps.update(dict.fromkeys(recent))
    is_settled = all(_stamp_of(path)[1] <= started_ns for path in search.found if os.path.dirname(path) in recent)
    return search if is_settled else None


def include_path(log: str) -> list[str]:
    """The folders that the host compiler's `-v` lists, with those that do not exist yet."""
    listed = re.search(r'(?ms)^#include "\.\.\." search starts here:$.*?^End of search list', log)
    missing = re.findall(r'(?m)^ignoring nonexistent directory "(.*)"$', log)
    return [*re.findall(r"(?m)^ (.*)$", listed[0]), *missing] if listed else []


def values_in(arguments: Sequence[str]) -> set[str]:
    """Whatever may be a path in a compiler's arguments: "a" and "b" for `-La,b`, `-L a,b` or `--library-path=a,b`."""
    values = {re.sub(r"^-[IL]=?|^-[\w-]+=|^@", "", argument) for argument in arguments}
    return {part for value in values for part in (value, *value.split(",")) if part and not part.startswith("-")}
