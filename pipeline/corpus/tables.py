"""Lists of transcripts: Festvox, LibriSpeech and Kaldi lines, and CSV or TSV manifests."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pipeline import limits

Cells = list[str]
IsRecording = Callable[[str], bool]

_FESTVOX = re.compile(r'^[ \t]*\([ \t]*([^\s"“]+)[ \t]*["“](.*)["”][ \t]*\)[ \t]*$', re.MULTILINE)
_SAMPLE_LINES = 2000
# Headings without case, spaces and underscores; the most telling first.
_NAME_HEADINGS = re.compile(
    "(audio|wav|file|clip|utt|utterance|recording)*(file|name|path|id)*|key|stem"
)
_TEXT_HEADINGS = (
    *("normalizedtext", "normalisedtext", "normalizedtranscription", "normalizedtranscript"),
    *("text", "transcript", "transcription", "sentence", "prompt", "utterance", "words"),
)
_SPEAKER_HEADINGS = ("speaker", "speakerid", "speakername", "clientid", "spk", "spkid", "voice")


class Row(NamedTuple):
    name: str
    text: str
    speaker: str | None = None


def parse_list(content: str, is_recording: IsRecording) -> list[Row]:
    """The rows of a list in any of its forms.

    Separators and columns are told by which reading names the most recordings, so that a title,
    a header in any language or a comma within a sentence cannot mislead.
    """
    if festvox := _FESTVOX.findall(content):
        return [Row(name, re.sub(r"\\(.)", r"\1", text)) for name, text in festvox]
    csv.field_size_limit(limits.MAX_TEXT_FILE_BYTES)
    lines = content.split("\n")
    sample = "\n".join(lines[:: len(lines) // _SAMPLE_LINES + 1])
    for text in dict.fromkeys([sample, content]):  # the sample may miss a few clips of a long list
        scores = {form: _count_named(_split(text, *form), is_recording) for form in _forms(text)}
        if any(scores.values()):
            break
    delimiter, quoting = max(scores, key=lambda form: scores[form])
    return _read_columns(_split(content, delimiter, quoting), delimiter, is_recording)


def _forms(content: str) -> Iterator[tuple[str, bool]]:
    for delimiter in "|\t;,":
        if delimiter in content:
            yield delimiter, True
            if '"' in content:  # LJ Speech and Common Voice have quotes that never close
                yield delimiter, False
    yield " ", False


def _split(content: str, delimiter: str, quoting: bool) -> list[Cells]:
    if delimiter == " ":
        rows = [line.split(maxsplit=1) for line in content.split("\n")]
        rows = [[row[0].rstrip(":"), *row[1:]] for row in rows if row]
    elif quoting:
        # Strict, because an open quote would otherwise swallow the rows after it.
        padded = re.compile(rf'(^|[{delimiter}]) +(?=")|(?<=") +(?=[{delimiter}]|$)', re.MULTILINE)
        lines = io.StringIO(padded.sub(r"\1", content))
        try:
            rows = list(csv.reader(lines, delimiter=delimiter, strict=True))
        except csv.Error:
            return []
    else:
        rows = [line.split(delimiter) for line in content.split("\n")]
    return [row for row in rows if any(map(str.strip, row))]


def _count_named(rows: list[Cells], is_recording: IsRecording) -> int:
    return sum(len(row) > 1 and any(map(is_recording, map(_clean, row))) for row in rows)


def _clean(cell: str) -> str:
    cell = cell.strip()
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "\"'"
    return cell[1:-1] if is_quoted and cell[0] not in cell[1:-1] else cell


def _read_columns(rows: list[Cells], delimiter: str, is_recording: IsRecording) -> list[Row]:
    hits = Counter(i for row in rows for i, cell in enumerate(row) if is_recording(_clean(cell)))
    if not hits:
        return [Row(_clean(row[0]), _clean(row[-1])) for row in rows if len(row) > 1]
    header, rows = _take_header(rows)
    name = max(hits, key=lambda i: (hits[i], _is_name_heading(header[i : i + 1]), -i))
    named = [row for row in rows if name < len(row) and is_recording(_clean(row[name]))]
    is_titled = bool(header) or rows[:1] != named[:1]
    if not header:
        rows = _without_titles(rows, named, name)
    text = _headed(header, _TEXT_HEADINGS, name)
    if text is None:
        text = _text_column(named, name, delimiter)
        if text is None or (is_titled and _are_labels(named, text)):
            return []  # a table of something else, such as durations or emotions
    if delimiter in ",;":
        width = len(header) or _narrowest(named, text)
        rows, named = ([_rejoin(r, text, width, delimiter) for r in part] for part in (rows, named))
    speaker = (
        _headed(header, _SPEAKER_HEADINGS, name) if header else _speaker_column(named, name, text)
    )

    def cell(row: Cells, column: int | None) -> str:
        return "" if column is None or column >= len(row) else _clean(row[column])

    return [
        Row(cell(row, name), cell(row, text), cell(row, speaker) or None)
        for row in rows
        if cell(row, name) and _headings(row) != header and not row[0].startswith("# ")
        if cell(row, text) or is_recording(cell(row, name))
    ]


def _headings(row: Cells) -> Cells:
    return [re.sub(r"[\W_]", "", cell[:40]).lower() for cell in row]


def _is_name_heading(headings: Cells) -> bool:
    return any(heading and _NAME_HEADINGS.fullmatch(heading) for heading in headings)


def _take_header(rows: list[Cells]) -> tuple[Cells, list[Cells]]:
    for number, row in enumerate(rows[:20]):
        headings = _headings(row)
        is_known = set(headings) & {*_TEXT_HEADINGS, *_SPEAKER_HEADINGS}
        if len(row) > 1 and is_known and _is_name_heading(headings):
            return headings, rows[number + 1 :]
    return [], rows


def _headed(header: Cells, headings: tuple[str, ...], name: int) -> int | None:
    columns = (header.index(heading) for heading in headings if heading in header)
    return next((column for column in columns if column != name), None)


def _without_titles(rows: list[Cells], named: list[Cells], name: int) -> list[Cells]:
    """Above the first recording, a row without the digits that all names have is a heading."""
    if not named or not all(re.search(r"\d", row[name]) for row in named):
        return rows
    first = rows.index(named[0])
    above = [
        row for row in rows[:first] if re.fullmatch(r"\S*\d\S*", "".join(row[name : name + 1]))
    ]
    return above + rows[first:]


def _text_column(rows: list[Cells], name: int, delimiter: str) -> int | None:
    """The wordiest column; of LJ Speech's two, the later, which has its numbers spelt out."""
    weights: Counter[int] = Counter()
    for row in rows:
        for column, cell in enumerate(row):
            is_continued = delimiter in ",;" and column - 1 in weights and _continues(row, column)
            if column != name and not is_continued and any(map(str.isalpha, cell)):
                weights[column] += 10 * len(cell.split()) + min(len(cell), 9)
    if not weights:
        return None
    best = max(weights, key=lambda column: weights[column])
    return best + 1 if delimiter == "|" and weights[best + 1] > 0.9 * weights[best] else best


def _continues(row: Cells, column: int) -> bool:
    """Whether a cell looks like the rest of a sentence, cut off at an unquoted comma."""
    return row[column].startswith(" ") and bool(row[column].strip())


def _narrowest(rows: list[Cells], text: int) -> int:
    widths = [len(row) - sum(_continues(row, i) for i in range(text + 1, len(row))) for row in rows]
    return max(min(widths, default=0), text + 1)


def _rejoin(row: Cells, text: int, width: int, delimiter: str) -> Cells:
    """A row wider than the table has unquoted separators in its sentence."""
    if len(row) <= width:
        return row
    end = text + 1 + len(row) - width
    return [*row[:text], delimiter.join(row[text:end]).rstrip(delimiter), *row[end:]]


def _speaker_column(rows: list[Cells], name: int, text: int) -> int | None:
    """In the headless name|speaker|text and name|text|speaker, the label that repeats."""
    if {name, text} - {0, 1, 2} or any(len(row) != 3 for row in rows):
        return None
    column = 3 - name - text
    return column if _are_labels(rows, column) else None


def _are_labels(rows: list[Cells], column: int) -> bool:
    labels = [_clean(row[column]) for row in rows if column < len(row)]
    are_short = all(re.fullmatch(r"[\w-]+(?: [\w-]+)?", label) for label in labels)
    return are_short and len(set(labels)) < len(labels)
