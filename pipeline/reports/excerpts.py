"""The few seconds of speech that a page shows and plays. Their number and length are bounded."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.fft
import soundfile
from PIL import Image

from pipeline.audio.files import read_samples
from pipeline.audio.resampling import resample
from pipeline.clock import ANALYSIS_RATE_HZ, FRAMES_PER_S, edges_to_seconds
from pipeline.corpus.records import Utterance
from pipeline.phones.records import Alignment, Scores, Speaker
from pipeline.reports.rows import PhoneRow, segment_rows, word_spans
from pipeline.reports.summary import UtteranceRow

WORST = 5
TYPICAL = 3
LONGEST_S = 6
# A wide-band picture, as phoneticians read it: formants show, harmonics do not.
WINDOW = 128
HOP = 48
FFT_SIZE = 256
RANGE_DB = 55


class Span(NamedTuple):
    """A label on a tier, timed from the start of its excerpt and cut to fit it."""

    start_s: float
    end_s: float
    label: str
    scores: PhoneRow | None = None


@dataclass(frozen=True)
class Excerpt:
    row: UtteranceRow
    typical: bool
    start_s: float  # in the file
    duration_s: float
    flac: bytes
    jpeg: bytes
    tiers: dict[str, list[Span]]


class Window(NamedTuple):
    utterance: int
    start_s: float  # in the utterance
    end_s: float


def make_excerpts(
    speaker: Speaker, rows: Sequence[UtteranceRow], units: Sequence[Alignment] = ()
) -> list[Excerpt]:
    """The worst utterances and some typical ones, given the rows worst first."""
    utterances = speaker.corpus.utterances
    index_of = {utterance.name: index for index, utterance in enumerate(utterances)}
    row_of = {index_of[row.name]: row for row in rows if row.status != "dropped"}
    ranked = [k for k, row in row_of.items() if row.status != "untranscribed" or row.flagged]
    others = [k for k, row in row_of.items() if row.status == "untranscribed" and not row.flagged]

    windows = {
        k: _windows(k, utterances[k], speaker.alignments[k], speaker.scores[k]) for k in ranked
    }
    each = math.ceil(WORST / max(len(ranked), 1))  # more than one only for a few long files
    worst = [window for k in ranked for window in windows[k][:each]][:WORST]
    rest = [window for k in ranked for window in windows[k] if window not in worst]
    untranscribed = [window for k in others for window in _windows(k, utterances[k], None, None)]
    typical = _middle(rest, TYPICAL) + _middle(untranscribed, 1 if ranked else TYPICAL)
    return [
        _excerpt(speaker, units, window, row_of[window.utterance], window in typical)
        for window in worst + typical
    ]


def flac(samples: np.ndarray, rate_hz: int, title: str = "Excerpt") -> bytes:
    """At one peak level, so that quiet recordings can be heard."""
    encoded = io.BytesIO()
    level = 0.8 / max(float(np.abs(samples).max(initial=0)), 1e-4)
    with soundfile.SoundFile(encoded, "w", rate_hz, 1, "PCM_16", format="FLAC") as sound:
        sound.title = title
        sound.write(samples * level)
    return encoded.getvalue()


def spectrogram_jpeg(samples: np.ndarray) -> bytes:
    """From samples at the analysis rate. Darker is louder, and the top edge is 8 kHz."""
    padded = np.pad(samples.astype(np.float32), WINDOW // 2 + 1)
    emphasised = padded[1:] - 0.95 * padded[:-1]
    frames = np.lib.stride_tricks.sliding_window_view(emphasised, WINDOW)[HOP // 2 :: HOP]
    spectra = scipy.fft.rfft(frames * np.blackman(WINDOW).astype(np.float32), FFT_SIZE)
    level_db = 20 * np.log10(np.abs(spectra) + 1e-7)
    loudest_db = level_db.max(initial=RANGE_DB - 140)
    lightness = np.clip((loudest_db - level_db) / RANGE_DB, 0, 1)
    encoded = io.BytesIO()
    Image.fromarray((255 * lightness.T[::-1]).astype(np.uint8)).save(encoded, "JPEG", quality=70)
    return encoded.getvalue()


def _windows(
    index: int, utterance: Utterance, alignment: Alignment | None, scores: Scores | None
) -> list[Window]:
    """Equal windows that tile the utterance, those with most kept out or the worst fit first."""
    count = math.ceil(utterance.duration_s / LONGEST_S)
    edges_s = np.linspace(0, utterance.duration_s, count + 1)
    order = np.arange(count)
    if count > 1 and alignment and scores:
        frames, firsts = np.diff(alignment.edges), (edges_s[:-1] * FRAMES_PER_S).astype(int)
        excluded = np.array([bool(reason) for reason in scores.excluded], int)
        sums = [
            np.add.reduceat(np.repeat(each, frames), firsts) for each in (scores.fit, -excluded)
        ]
        order = np.lexsort(sums)
    return [Window(index, float(edges_s[k]), float(edges_s[k + 1])) for k in order]


def _middle(windows: list[Window], count: int) -> list[Window]:
    first = max(len(windows) - count, 0) // 2
    return windows[first : first + count]


def _excerpt(
    speaker: Speaker, units: Sequence[Alignment], window: Window, row: UtteranceRow, typical: bool
) -> Excerpt:
    index, start_s, end_s = window
    utterance = speaker.corpus.utterances[index]
    alignment, scores = speaker.alignments[index], speaker.scores[index]
    tiers = {}
    if alignment and scores:
        segments = segment_rows(utterance, alignment, scores)
        phones = _spans(utterance, alignment, segments)
        words = [
            Span(phones[a].start_s, phones[b - 1].end_s, w) for w, a, b in word_spans(alignment)
        ]
        tiers = {"phones": phones, "words": words}
    if units:
        tiers["units"] = _spans(utterance, units[index], [None] * len(units[index].phones))
    samples = resample(read_samples(utterance, start_s, end_s), utterance.rate_hz, ANALYSIS_RATE_HZ)
    return Excerpt(
        row,
        typical,
        start_s=start_s + utterance.first_sample / utterance.rate_hz,
        duration_s=end_s - start_s,
        flac=flac(samples, ANALYSIS_RATE_HZ),
        jpeg=spectrogram_jpeg(samples),
        tiers={name: _within(spans, start_s, end_s) for name, spans in tiers.items()},
    )


def _spans(
    utterance: Utterance, alignment: Alignment, segments: Sequence[PhoneRow | None]
) -> list[Span]:
    times_s = edges_to_seconds(alignment.edges, utterance.duration_s).tolist()
    return list(map(Span, times_s[:-1], times_s[1:], alignment.phones, segments))


def _within(spans: list[Span], start_s: float, end_s: float) -> list[Span]:
    return [
        span._replace(
            start_s=max(span.start_s, start_s) - start_s, end_s=min(span.end_s, end_s) - start_s
        )
        for span in spans
        if span.end_s > start_s and span.start_s < end_s
    ]
