"""What the spectrogram viewer, templates/viewer.js, shows of an utterance."""

import base64
import io
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import soundfile

from pipeline.audio.files import read_samples
from pipeline.audio.resampling import resample
from pipeline.clock import ANALYSIS_RATE_HZ, edges_to_seconds
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.reports.faults import Fault, find_faults
from pipeline.text.records import PAUSE

View = dict[str, Any]  # plain values, ready for JSON

# A longer utterance is shown in parts, of which only a fault's may pass the usual length.
SHORTEST_PART_S, USUAL_PART_S, LONGEST_PART_S = 10, 30, 60
VIEWER_BITS = 12  # a third smaller than 16, and their noise lies under what the picture shows
_PEAK = 0.8
_SCORES = ("fit", "posterior", "posterior_low", "posterior_high", "duration_z")


class Viewable:
    """One utterance, in parts that a browser can hold."""

    def __init__(self, speaker: Speaker, index: int, units: Alignment | None = None) -> None:
        self.utterance = speaker.corpus.utterances[index]
        self._alignment, self._scores = speaker.alignments[index], speaker.scores[index]
        self._units, self._faults = units, []
        self._times_s = np.array([0, self.utterance.duration_s])
        if self._alignment and self._scores:
            self._times_s = edges_to_seconds(self._alignment.edges, self.utterance.duration_s)
            self._faults = find_faults(self._alignment, self._scores)
        self.parts = list(pairwise(self._cuts_s()))  # seconds within the utterance

    def view(self, part: int = 0) -> View:
        """Its `start_s` is a time in the file, and all its other times count from that."""
        start_s, end_s = self.parts[part]
        utterance, times_s = self.utterance, self._times_s - start_s
        samples = read_samples(utterance, start_s, end_s)
        sound = flac(resample(samples, utterance.rate_hz, ANALYSIS_RATE_HZ), ANALYSIS_RATE_HZ)
        faults = [
            {"start_s": round(times_s[a].item(), 4), "end_s": round(times_s[b].item(), 4)}
            for a, b, *_ in self._faults
            if times_s[b] > 0 and times_s[a] < end_s - start_s
        ]
        return {
            "start_s": round(start_s + utterance.first_sample / utterance.rate_hz, 4),
            "duration_s": round(end_s - start_s, 4),
            "tiers": self._tiers(start_s, end_s),
            "faults": faults,
            "flac": base64.b64encode(sound).decode(),
        }

    def _cuts_s(self) -> list[float]:
        duration_s, cuts_s = self.utterance.duration_s, [0.0]
        if duration_s > USUAL_PART_S and self._alignment:
            places_s, merits = _cutting_places(self._alignment, self._times_s, self._faults)
        else:
            places_s = merits = np.empty(0)
        while duration_s - cuts_s[-1] > USUAL_PART_S:
            ahead_s = places_s - cuts_s[-1]
            allowed = (ahead_s >= SHORTEST_PART_S) & (ahead_s <= LONGEST_PART_S)
            if (usual := allowed & (ahead_s <= USUAL_PART_S)).any():
                cuts_s.append(places_s[usual][merits[usual].argmax()].item())
            elif allowed.any():
                cuts_s.append(places_s[allowed][0].item())
            elif duration_s - cuts_s[-1] > LONGEST_PART_S:
                cuts_s.append(cuts_s[-1] + USUAL_PART_S)
            else:
                break
        return [*cuts_s, duration_s]

    def _tiers(self, start_s: float, end_s: float) -> list[View]:
        tiers = []
        if (alignment := self._alignment) and self._scores:
            shown, edges_s = _within(self._times_s, start_s, end_s)
            phones = _tier("phones", edges_s, alignment.phones[shown])
            owners = alignment.word_of_phone[shown]
            firsts = np.flatnonzero(np.diff(owners, prepend=-2))
            words = [alignment.words[k] if k >= 0 else PAUSE for k in owners[firsts].tolist()]
            tiers.append(phones | {"scores": _scores(self._scores, shown)})
            tiers.append(_tier("words", edges_s[[*firsts, -1]], words))
        if self._units:
            times_s = edges_to_seconds(self._units.edges, self.utterance.duration_s)
            shown, edges_s = _within(times_s, start_s, end_s)
            tiers.append(_tier("units", edges_s, self._units.phones[shown]))
        return tiers


def utterance_view(speaker: Speaker, index: int, part: int = 0) -> View:
    """For the viewer's `show`. Its `parts` are the times at which each part starts in the file."""
    viewable = Viewable(speaker, index)
    offset_s = viewable.utterance.first_sample / viewable.utterance.rate_hz
    return viewable.view(part) | {"parts": [round(offset_s + s, 4) for s, _ in viewable.parts]}


def flac(samples: np.ndarray, rate_hz: int, title: str = "", bits: int = VIEWER_BITS) -> bytes:
    """At one peak level, so that quiet recordings can be heard."""
    gain = _PEAK * 2 ** (bits - 1) / max(float(np.abs(samples).max(initial=0)), 1e-4)
    encoded = io.BytesIO()
    with soundfile.SoundFile(
        encoded, "w", rate_hz, 1, "PCM_16", format="FLAC", compression_level=0
    ) as sound:
        if title:
            sound.title = title
        sound.write(np.rint(samples * gain).astype(np.int16) << (16 - bits))
    return encoded.getvalue()


def _cutting_places(
    alignment: Alignment, times_s: np.ndarray, faults: list[Fault]
) -> tuple[np.ndarray, np.ndarray]:
    """Times within no word and no fault, each with the length of the pause around it."""
    is_pause, owners = np.array(alignment.phones) == PAUSE, alignment.word_of_phone
    is_free = is_pause | (owners != np.roll(owners, 1)) | (owners < 0)
    for fault in faults:
        is_free[fault.first : fault.stop] = False
    pauses_s = np.diff(times_s) * is_pause
    places_s = times_s[:-1] + pauses_s / 2
    is_free &= places_s < times_s[-1] - SHORTEST_PART_S
    return places_s[is_free], pauses_s[is_free]


def _within(times_s: np.ndarray, start_s: float, end_s: float) -> tuple[slice, np.ndarray]:
    """The segments that reach into a part, and their edges cut to fit it."""
    first = max(int(np.searchsorted(times_s, start_s, "right")) - 1, 0)
    stop = min(int(np.searchsorted(times_s, end_s)), len(times_s) - 1)
    return slice(first, stop), times_s[first : stop + 1].clip(start_s, end_s) - start_s


def _tier(name: str, edges_s: np.ndarray, labels: Sequence[str]) -> View:
    return {"name": name, "edges_s": edges_s.round(4).tolist(), "labels": list(labels)}


def _scores(scores: Scores, shown: slice) -> View:
    columns = {name: getattr(scores, name)[shown].astype(float).round(3) for name in _SCORES}
    return {name: each.tolist() for name, each in columns.items()} | {
        "excluded": list(scores.excluded[shown])
    }
