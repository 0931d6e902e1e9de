"""`tune`: finds the fastest of some candidates, with the search and the file of winners that C++ uses."""

import enum
import os
import re
from collections.abc import Callable, Iterable, Mapping, Set
from typing import NamedTuple, TypeVar

from . import _core

T = TypeVar("T")


class TuneRow(NamedTuple):
    candidate: object
    #: The median time of its work. None if it was passed over, or if no search was made.
    microseconds: float | None
    #: Why it was passed over.
    failure: str


class TuneReport(NamedTuple):
    """What a call of `tune` found. As a string it is a table, with the fastest candidate first."""

    #: One for each candidate, in their order.
    rows: list[TuneRow]
    #: The winner's index in `rows`.
    winner: int
    #: The winner was read from a file, and nothing was timed.
    from_file: bool
    #: The file that has the winner. Empty if none could be written.
    file: str
    table: str

    def __str__(self) -> str:
        return self.table


def tune(
    name: str,
    candidates: Iterable[T],
    launch: Callable[[T], object],
    *,
    file: str | os.PathLike[str] | None = None,
    search_again: bool = False,
    tolerance: float | None = None,
    device: int | None = None,
    on_report: Callable[[TuneReport], object] | None = None,
) -> T:
    """Returns the candidate whose launches are fastest on a device, by default the current one.

    `launch(candidate)` is called once for each, and its launches are recorded. A search runs them many times, and then
    puts back the arrays that they wrote. Anything else that it does, such as a framework's own operator or a variable's
    `write`, happens at once and is not timed. The timed runs come after all those calls.

    A candidate is passed over if `launch` raises an exception or launches nothing, or if its output differs from the
    first one's. Arrays that each candidate makes for itself, as `cubind.output` does, are compared in their order
    if candidates share no output. `tolerance` is relative, its default
    suits each dtype, and `math.inf` compares nothing. If no candidate is left, `Error` is raised with the reasons.

    The winner is kept on disk under the name, the candidates, the card, the code and the sizes of the work. A later
    call that finds it runs no kernel. `file` is by default what `CUBIND_TUNING_FILE` names, or else one in the cache.
    `on_report`, if given, is called once with a `TuneReport`.
    """
    listed = list(candidates)

    def try_candidate(place: int) -> bytes | None:
        try:
            launch(listed[place])
        except Exception as error:
            return f"{type(error).__name__}: {error}".encode(errors="replace")
        return None

    texts = [_describe(each) for each in listed]
    path = os.fsencode(file or "")
    winner, found, from_file, path, table = _core.tune(
        name, texts, try_candidate, path, search_again, tolerance, device
    )
    if on_report is not None:
        rows = [
            TuneRow(each, time, why.decode(errors="replace")) for each, (time, why) in zip(listed, found, strict=True)
        ]
        on_report(TuneReport(rows, winner, from_file, os.fsdecode(path), table.decode(errors="replace")))
    return listed[winner]


def _describe(candidate: object) -> str:
    """The same text in every process. For numbers, strings and tuples it is the text that C++ gives."""
    match candidate:
        case None | bool():
            return str(candidate).lower()
        case enum.IntEnum():
            return str(candidate.value)
        case float():
            return f"{candidate:.15g}"
        case str():
            return candidate
        case tuple() | list():
            return f"{{{', '.join(map(_describe, candidate))}}}"
        case Mapping():
            return _describe([f"{_describe(key)}={_describe(value)}" for key, value in candidate.items()])
        case Set():
            return _describe(sorted(map(_describe, candidate)))
    return re.sub(r" at 0x[0-9a-f]+", "", str(candidate))
