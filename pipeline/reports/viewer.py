"""What the spectrogram viewer, templates/viewer.js, shows of an utterance."""

import base64
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pipeline.audio.files import cut, read_samples
from pipeline.audio.records import Recording
from pipeline.audio.resampling import resample
from pipeline.clock import ANALYSIS_RATE_HZ, edges_to_seconds
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.reports.faults import find_faults
from pipeline.reports.formats import flac_text
from pipeline.reports.parts import cuts_in_pauses_s, even_cuts_s
from pipeline.reports.rows import segment_labels
from pipeline.text.records import PAUSE

# Plain values, ready for JSON. `start_s` is a time in the file, and all others count from that.
View = dict[str, Any]

BITS = 12  # a third smaller than 16, and their noise lies under what the picture shows
_LAST_BLOCK = 0x80
_SCORES = ("fit", "posterior", "posterior_low", "posterior_high", "duration_z")


class _Tier(NamedTuple):
    name: str
    times_s: np.ndarray  # (labels + 1,)
    labels: Sequence[str]
    scores: Scores | None = None


def utterance_view(speaker: Speaker, index: int, part: int = 0) -> View:
    """For the viewer's `show`. Its `parts` are the times at which each part starts in the file."""
    views = silent_views(speaker, index)
    view = with_sound(views[part], speaker.corpus.utterances[index])
    return view | {"parts": [each["start_s"] for each in views]}


def silent_views(speaker: Speaker, index: int, units: Alignment | None = None) -> list[View]:
    """The labels and scores of each part of an utterance. No audio is read."""
    utterance = speaker.corpus.utterances[index]
    alignment, scores = speaker.alignments[index], speaker.scores[index]
    tiers, faults_s, cuts_s = [], [], even_cuts_s(utterance.duration_s)
    if alignment and scores:
        times_s, faults = alignment.times_s, find_faults(alignment, scores)
        faults_s = [(float(times_s[each.first]), float(times_s[each.stop])) for each in faults]
        cuts_s = cuts_in_pauses_s(alignment, times_s, faults)
        labels = [each.text for each in segment_labels(utterance, speaker.words[index], alignment)]
        tiers = [_Tier("phones", times_s, labels, scores), _words(alignment, times_s)]
    if units:
        times_s = edges_to_seconds(units.edges, utterance.duration_s)
        tiers.append(_Tier("units", times_s, units.phones))
    return [
        {
            "start_s": round(start_s + utterance.first_sample / utterance.rate_hz, 4),
            "duration_s": round(end_s - start_s, 4),
            "tiers": [_within(tier, start_s, end_s) for tier in tiers],
            "faults": [
                {"start_s": round(from_s - start_s, 4), "end_s": round(to_s - start_s, 4)}
                for from_s, to_s in faults_s
                if to_s > start_s and from_s < end_s
            ],
        }
        for start_s, end_s in pairwise(cuts_s)
    ]


def with_sound(view: View, recording: Recording) -> View:
    """As hmmvc hears it, so that a browser needs to know nothing of the file's format."""
    start_s = view["start_s"] - recording.first_sample / recording.rate_hz
    shown = cut(recording, start_s, start_s + view["duration_s"])
    if ready := _ready_flac(shown):
        return view | {"flac": base64.b64encode(ready).decode()}
    heard = resample(read_samples(shown), recording.rate_hz, ANALYSIS_RATE_HZ)
    return view | {"flac": flac_text(heard, ANALYSIS_RATE_HZ, bits=BITS)}


def _ready_flac(shown: Recording) -> bytes | None:
    """A whole file that is already what the viewer takes, less its tags, which may be private.

    Speech corpora often come so, and coding them anew would double the time that a report takes.
    """
    form = shown.is_pcm, shown.subtype, shown.rate_hz, shown.channel_gains
    is_whole = shown.file_sample_count - shown.sample_count <= 1  # a view's times are rounded
    if form != (True, "PCM_16", ANALYSIS_RATE_HZ, (1.0,)) or not is_whole:
        return None
    content = shown.path.read_bytes()
    if not content.startswith(b"fLaC"):
        return None
    # Each block of metadata starts with a byte that marks the last, and three of its length.
    ends = [4]
    while len(ends) < 2 or not content[ends[-2]] & _LAST_BLOCK:
        ends.append(ends[-1] + 4 + int.from_bytes(content[ends[-1] + 1 : ends[-1] + 4]))
    return b"fLaC" + bytes([_LAST_BLOCK]) + content[5 : ends[1]] + content[ends[-1] :]


def _words(alignment: Alignment, times_s: np.ndarray) -> _Tier:
    owners = alignment.word_of_phone
    firsts = np.flatnonzero(np.diff(owners, prepend=-2))
    words = [alignment.words[k] if k >= 0 else PAUSE for k in owners[firsts].tolist()]
    return _Tier("words", times_s[[*firsts, -1]], words)


def _within(tier: _Tier, start_s: float, end_s: float) -> View:
    """The labels that reach into a part, with their edges cut to fit it."""
    first = max(int(np.searchsorted(tier.times_s, start_s, "right")) - 1, 0)
    stop = min(int(np.searchsorted(tier.times_s, end_s)), len(tier.labels))
    edges_s = tier.times_s[first : stop + 1].clip(start_s, end_s) - start_s
    shown: View = {
        "name": tier.name,
        "edges_s": edges_s.round(4).tolist(),
        "labels": list(tier.labels[first:stop]),
    }
    if tier.scores:
        columns = {name: getattr(tier.scores, name)[first:stop].astype(float) for name in _SCORES}
        shown["scores"] = {name: values.round(3).tolist() for name, values in columns.items()}
        shown["scores"]["excluded"] = list(tier.scores.excluded[first:stop])
    return shown
