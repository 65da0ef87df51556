"""Praat's TextGrids, read exactly as they were written.

praatio writes ours, but its reader would change the user's: it drops minus signs and the spaces
around labels, refuses times such as 5e-05, and takes a truncated file for a whole one.
"""

import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from pipeline.corpus.records import Grid, Interval, Point, Tier
from pipeline.corpus.textfiles import read_verbatim
from pipeline.errors import InputError

# Praat's rule: only free-standing numbers and quoted strings count, in the long and short form.
_VALUE = re.compile(r'"((?:[^"]|"")*+)"|!.*|(?<![^\s=])([-+]?[\d.]++(?:[eE][-+]?\d+)?)(?!\S)')
_REMEDY = "in Praat, use 'Save as text file'"
_OVERLAP_S = 1e-3  # other programs round their times


def read_textgrid(path: Path, encoding: str) -> Grid:
    try:
        content = read_verbatim(path, encoding)
    except InputError:
        if read_verbatim(path, "latin-1", "replace").startswith("ooBinaryFile"):
            raise InputError(f"{path}: is in Praat's binary form; {_REMEDY}") from None
        raise
    return parse_textgrid(content, path)


def parse_textgrid(content: str, origin: Path) -> Grid:
    """Every declared count is held to, so that a truncated file is refused."""
    values = (
        match[2] or match[1].replace('""', '"')
        for match in _VALUE.finditer(content)
        if match.lastindex
    )
    try:
        _, kind = next(values), next(values)
        if kind != "TextGrid":
            raise ValueError(kind)
        domain_s = _time(values), _time(values)
        tiers = [_tier(values, origin) for _ in range(int(next(values)))]
    except InputError:
        raise
    except (StopIteration, ValueError) as error:
        raise InputError(f"{origin}: is damaged or not a TextGrid; {_REMEDY}") from error
    return Grid(origin, tuple(tiers), domain_s)


def in_order(intervals: Iterable[Interval], origin: Path) -> tuple[Interval, ...]:
    ordered, previous_end_s = tuple(sorted(intervals)), -math.inf
    for start_s, end_s, _ in ordered:
        if not previous_end_s - _OVERLAP_S <= start_s <= end_s < math.inf:
            raise InputError(
                f"{origin}: intervals overlap or run backwards at {start_s:g} s; mend it"
            )
        previous_end_s = end_s
    return ordered


def _tier(values: Iterator[str], origin: Path) -> Tier:
    kind, name, domain_s = next(values), next(values), (_time(values), _time(values))
    entries = range(int(next(values)))
    if kind == "TextTier":
        points = [Point(_time(values), next(values)) for _ in entries]
        return Tier(name, points=tuple(points), domain_s=domain_s)
    if kind != "IntervalTier":
        raise ValueError(kind)
    intervals = [Interval(_time(values), _time(values), next(values)) for _ in entries]
    return Tier(name, in_order(intervals, origin), domain_s=domain_s)


def _time(values: Iterator[str]) -> float:
    time_s = float(next(values))
    if not math.isfinite(time_s):
        raise ValueError(time_s)
    return time_s
