"""Timed labels, one to a line: Audacity's, xlabel's, HTK's and TIMIT's."""

import re
import statistics
from pathlib import Path

from pipeline.corpus.records import Interval, Tier
from pipeline.corpus.textgrids import in_order
from pipeline.corpus.tiers import kind_by_shape, spoken
from pipeline.errors import InputError

TIMIT_KINDS = {".phn": "phones", ".wrd": "words"}

_NUMBER = r"\d+(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?"
_AUDACITY_LABEL = re.compile(rf'("?)({_NUMBER})\1\t\1({_NUMBER})\1(?:\t\1(.*)\1)?')
_AUDACITY_LIKE = re.compile(r'^(?:"?\d+[.,]\d[\dEe+-]*"?[\t,;|]){2}', re.MULTILINE)
_ROW = re.compile(rf"[ \t]*({_NUMBER})[ \t]+({_NUMBER})(?:[ \t]+(.*))?")
_ROW_LIKE = re.compile(rf'^[ \t]*(?:"?{_NUMBER}"?[ \t,;|]+){{2}}[^\s\d]', re.MULTILINE)
_XLABEL_HEADER_END = re.compile(r"^[ \t]*#[ \t]*$", re.MULTILINE)
_FULL_CONTEXT = re.compile(r"[^\s-]+-([^\s+]+)\+\S+")  # HTK's and HTS's left-phone+right
_TIMIT_HZ, _HTK_HZ = 16_000, 10_000_000
_SHORTEST_USUAL_S = 0.001


def parse_label_file(content: str, origin: Path) -> Tier | None:
    """A tier named for what it holds. None where the file is a plain transcript."""
    suffix = origin.suffix.lower()
    if suffix in TIMIT_KINDS or (suffix == ".lab" and _has_rows(content)):
        intervals = _rows(content, origin)
    elif _AUDACITY_LIKE.search(content):
        intervals = _audacity_labels(content, origin)
    else:
        return None
    tier = Tier("", in_order((one for one in intervals if one.start_s != one.end_s), origin))
    said = spoken(tier)
    kind = TIMIT_KINDS.get(suffix) or (kind_by_shape(said, suffix == ".lab") if said else "words")
    return tier._replace(name=kind)


def _has_rows(content: str) -> bool:
    """One row is not enough: a sentence may start with two numbers."""
    return len(_ROW_LIKE.findall(content)) >= (1 if _XLABEL_HEADER_END.search(content) else 2)


def _audacity_labels(content: str, origin: Path) -> list[Interval]:
    labels = []
    for number, line in enumerate(content.split("\n"), 1):
        if match := _AUDACITY_LABEL.fullmatch(line):
            labels.append(Interval(_number(match[2]), _number(match[3]), (match[4] or "").strip()))
        elif line.strip() and not line.startswith("\\"):  # a backslash leads a frequency range
            raise InputError(
                f"{origin}, line {number}: a timed transcript needs a start, an end and a text on "
                "every line, with tabs between them, as Audacity exports its labels"
            )
    return labels


def _rows(content: str, origin: Path) -> list[Interval]:
    """xlabel's rows are an end, a colour and a label. The others' are a start, an end and one."""
    header = _XLABEL_HEADER_END.search(content)
    header_lines = content.count("\n", 0, header.end()) + 1 if header else 0
    rows = []
    for number, line in list(enumerate(content.split("\n"), 1))[header_lines:]:
        if row := _ROW.fullmatch(line):
            rows.append((_number(row[1]), _number(row[2]), (row[3] or "").strip()))
        elif line.strip() and not line.startswith("\\"):
            raise InputError(
                f"{origin}, line {number}: expected two numbers and a label with spaces between "
                f"them, as in '0.25 0.31 k', but found '{line.strip()[:60]}'"
            )
    if not rows:
        return []
    firsts, seconds, labels = zip(*rows, strict=True)
    if header or (len(rows) > 1 and len(set(seconds)) == 1):
        names = [label.partition(" ;")[0].strip() for label in labels]  # further fields follow it
        return list(map(Interval, (0.0, *firsts), firsts, names))
    if all(time.is_integer() for time in firsts + seconds):
        return _from_ticks(rows, origin)
    return [Interval(*row) for row in rows]


def _from_ticks(rows: list[tuple[float, float, str]], origin: Path) -> list[Interval]:
    suffix = origin.suffix.lower()
    rate_hz = _TIMIT_HZ if suffix in TIMIT_KINDS else _HTK_HZ
    if statistics.median(end - start for start, end, _ in rows) < _SHORTEST_USUAL_S * rate_hz:
        raise InputError(
            f"{origin}: its whole-number times are too close together to be in units of "
            f"1/{rate_hz:,} s, as a {suffix} file's are; write them as seconds, such as 0.25"
        )
    intervals: list[Interval] = []
    for start, end, fields in rows:
        start_s, end_s, label = start / rate_hz, end / rate_hz, "".join(fields.split()[:1])
        if suffix == ".wrd" and intervals:  # TIMIT's words overlap where they share a phone
            start_s = min(max(start_s, intervals[-1].end_s), end_s)
        in_context = _FULL_CONTEXT.fullmatch(label)
        intervals.append(Interval(start_s, end_s, in_context[1] if in_context else label))
    return intervals


def _number(text: str) -> float:
    return float(text.replace(",", "."))
