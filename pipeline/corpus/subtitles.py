"""Timed transcripts from SubRip and WebVTT."""

import html
import re
from pathlib import Path

from pipeline.corpus.labels import split_label
from pipeline.corpus.marks import Marks
from pipeline.corpus.records import Interval
from pipeline.errors import InputError

_TIME = r"(?:(\d+):)?(\d\d?):(\d\d?)(?:[.,](\d+))?"
_TIMING = re.compile(
    rf"(?:^[ \t]*\d+[ \t]*\n)?^[ \t]*{_TIME}[ \t]*-->[ \t]*{_TIME}.*$", re.MULTILINE
)
_VOICE = re.compile(r"<v(?:\.\S+)? +([^>]+)>")
_MARKUP = re.compile(r"</?[^\s<>][^<>]{0,200}>|\{\\[^{}]{0,200}\}")
_TOUCHING_S = 0.05


def parse_subtitles(content: str, origin: Path) -> dict[str | None, Marks]:
    """Each speaker's cues as sentences. A speaker holds until the next is named."""
    timings = list(_TIMING.finditer(content))
    if content.count("-->") > len(timings) or (
        not timings and content.strip() not in ("", "WEBVTT")
    ):
        raise InputError(
            f"{origin}: has a cue without times such as 00:01:02,500 --> 00:01:04,000; mend it"
        )
    cues: dict[str | None, list[Interval]] = {}
    speaker, shown, shown_until_s = None, [""], 0.0
    for timing, end in zip(timings, [each.start() for each in timings[1:]] + [None], strict=False):
        start_s, end_s = _seconds(*timing.group(1, 2, 3, 4)), _seconds(*timing.group(5, 6, 7, 8))
        if end_s < start_s:
            raise InputError(f"{origin}: the cue at {start_s:g} s ends before it starts; mend it")
        body = content[timing.end() : end].lstrip("\n").partition("\n\n")[0]
        lines = [
            " ".join(html.unescape(_MARKUP.sub("", line)).split()) for line in body.split("\n")
        ]
        lines = list(filter(None, lines))
        # Automatic captions scroll: a cue first repeats the last line of the one before.
        scrolls = "<c>" in content and abs(start_s - shown_until_s) < _TOUCHING_S
        said = lines[1:] if scrolls and lines[:1] == shown[-1:] else lines
        shown, shown_until_s = lines or shown, end_s
        labelled = [split_label(line.lstrip("- ")) for line in said]
        names = _VOICE.findall(body) + [name for name, _ in labelled if name]
        speaker = names[0].strip() if names else speaker
        if text := " ".join(text for _, text in labelled).strip():
            cues.setdefault(speaker, []).append(Interval(start_s, end_s, text))
    if len(cues.keys() - {None}) < 2:
        cues = {None: [cue for own in cues.values() for cue in own]}
    return {
        (name or "unnamed" if len(cues) > 1 else None): Marks(origin, _apart(own), loose_end=True)
        for name, own in cues.items()
    }


def _seconds(hours: str | None, minutes: str, seconds: str, fraction: str | None) -> float:
    return 3600 * int(hours or 0) + 60 * int(minutes) + float(f"{seconds}.{fraction or 0}")


def _apart(cues: list[Interval]) -> tuple[Interval, ...]:
    """A cue often stays on the screen after the next has begun."""
    apart: list[Interval] = []
    for cue in sorted(cues, key=lambda cue: cue.start_s):
        if apart and cue.start_s - apart[-1].start_s < _TOUCHING_S:
            last = apart.pop()
            cue = Interval(last.start_s, max(last.end_s, cue.end_s), f"{last.label} {cue.label}")
        elif apart:
            apart[-1] = apart[-1]._replace(end_s=min(apart[-1].end_s, cue.start_s))
        apart.append(cue)
    return tuple(apart)
