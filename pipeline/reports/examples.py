"""The converted speech that a training report plays."""

from pathlib import Path
from typing import NamedTuple

from pipeline.audio.files import open_recording, read_samples
from pipeline.audio.records import Recording
from pipeline.audio.resampling import resample
from pipeline.clock import ANALYSIS_RATE_HZ
from pipeline.corpus.records import Corpus, Utterance
from pipeline.reports.formats import flac_text
from pipeline.reports.summary import Summary
from pipeline.voice import Voice

# Two synthetic sentences from the demo corpus, for voices that were trained without a source.
STRANGERS = {
    "A man who is new to the voice": Path(__file__).with_name("strangers") / "man.flac",
    "A woman who is new to the voice": Path(__file__).with_name("strangers") / "woman.flac",
}
USUAL_S, LONGEST_S = 3, 6


class Example(NamedTuple):
    label: str
    original: str  # FLAC in base 64
    converted: str


def converted_examples(voice: Voice, source: tuple[Corpus, Summary] | None) -> list[Example]:
    recordings: dict[str, Recording]
    if source:
        recordings = {f"The source, in {each.name}": each for each in _typical(*source)[:2]}
    else:
        recordings = {label: open_recording(path) for label, path in STRANGERS.items()}
    return [_example(voice, label, recording) for label, recording in recordings.items()]


def typical_clip(corpus: Corpus, summary: Summary) -> str:
    utterance = _typical(corpus, summary)[0]
    samples = resample(read_samples(utterance, 0, LONGEST_S), utterance.rate_hz, ANALYSIS_RATE_HZ)
    return flac_text(samples, ANALYSIS_RATE_HZ)


def _typical(corpus: Corpus, summary: Summary) -> list[Utterance]:
    """Those without a fault first, and among them those nearest to the usual length."""
    faulty = {row.name for row in summary.rows if row.problems or row.excluded_s}
    return sorted(corpus.utterances, key=lambda u: (u.name in faulty, abs(u.duration_s - USUAL_S)))


def _example(voice: Voice, label: str, recording: Recording) -> Example:
    samples = resample(read_samples(recording, 0, LONGEST_S), recording.rate_hz, ANALYSIS_RATE_HZ)
    converted = voice.convert(samples, ANALYSIS_RATE_HZ)
    return Example(
        label,
        flac_text(samples, ANALYSIS_RATE_HZ),
        flac_text(converted, ANALYSIS_RATE_HZ, "Converted speech"),
    )
