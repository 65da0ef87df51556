"""What can be heard of a corpus as a whole: how much speech, how many voices, noise and echo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.audio.files import cut
from pipeline.clock import FRAMES_PER_S
from pipeline.corpus.records import Corpus, Utterance
from pipeline.features.extraction import excerpts, extract_features, extract_speech
from pipeline.features.records import Features, Speech
from pipeline.parallel import parallel_map
from pipeline.phones.recording import snr_db

FEWEST_SPEECH_S = 15  # pauses not counted
FEWEST_VOICED_FRAMES = 200
WHOLE_S, SAMPLE_S, EXCERPT_S = 90, 75, 3  # a corpus is heard whole up to the first
NOISY_BELOW_DB = 28
REVERBERANT_BELOW_DB = 17
STRETCH_FRAMES, FEWEST_STRETCH_FRAMES = 1_000, 40  # that are given one pitch; the second, voiced
# Two voices lie so far apart in pitch, and so many times their own spread.
VOICES_APART_OCTAVES, VOICES_APART_SPREADS = 0.45, 4.5
SMALLEST_VOICE_SHARE, FEWEST_VOICE_STRETCHES = 0.05, 2


@dataclass(frozen=True)
class OneVoice:
    median_hz: int
    names: tuple[str, ...]  # of the utterances that it speaks in


@dataclass(frozen=True)
class Survey:
    snr_db: float  # of the median recording
    clarity_db: float | None  # the room's first 20 ms over the rest; only the encoder hears it
    voices: tuple[OneVoice, ...]  # the lower first; none unless there are two
    lack: str = ""  # why no voice can be learnt from it, if none can

    @property
    def noisy(self) -> bool:
        return self.snr_db < NOISY_BELOW_DB

    @property
    def reverberant(self) -> bool:
        return self.clarity_db is not None and self.clarity_db < REVERBERANT_BELOW_DB


def survey(
    utterances: Sequence[Utterance],
    speech: Sequence[Speech],
    features: Sequence[Features],
    share: float = 1.0,
) -> Survey:
    """Of utterances that are this share of a corpus."""
    spoken = np.concatenate([each.probability for each in speech])
    clarity_db = np.average(np.concatenate([each.clarity_db for each in speech]), 0, spoken + 1e-9)
    lack = ""
    if sum(np.count_nonzero(_voiced(each)) for each in speech) / share < FEWEST_VOICED_FRAMES:
        lack = "holds no voiced speech. Give recordings of speaking."
    elif (seconds := np.count_nonzero(spoken > 0.5) / share / FRAMES_PER_S) < FEWEST_SPEECH_S:
        lack = (
            f"holds {seconds:.1f} s of speech without its pauses, and a voice needs at least "
            f"{FEWEST_SPEECH_S} s. Record more: 2 to 5 minutes sound best."
        )
    median_db = float(np.median([snr_db(each) for each in features]))
    room_db = None if np.isnan(clarity_db) else round(float(clarity_db), 1)
    return Survey(round(median_db, 1), room_db, _voices(utterances, speech), lack)


def sample_survey(corpus: Corpus) -> Survey:
    """The same from excerpts, which is quicker. Two voices are then sought in every file."""
    total_s = sum(each.duration_s for each in corpus.utterances)

    def of(sample: Sequence[Utterance]) -> Survey:
        speech = parallel_map(extract_speech, sample, "Listening")
        features = extract_features(replace(corpus, utterances=tuple(sample)))
        return survey(sample, speech, features, sum(each.duration_s for each in sample) / total_s)

    if total_s <= WHOLE_S:
        return of(corpus.utterances)
    every = [cut(each, 0, EXCERPT_S) for each in excerpts(corpus, total_s + 1)]
    found = of(every[:: math.ceil(len(every) * EXCERPT_S / SAMPLE_S)])
    return of(every) if found.voices else found


def _voiced(speech: Speech) -> np.ndarray:
    return (speech.f0_hz > 0) & (speech.probability > 0.5)


def _voices(utterances: Sequence[Utterance], speech: Sequence[Speech]) -> tuple[OneVoice, ...]:
    """The best split of the stretches by their pitch, if it is a clear one."""
    stretches = sorted(
        (float(np.log2(np.median(part[part > 0]))), number)
        for number, each in enumerate(speech)
        for part in np.array_split(
            each.f0_hz * _voiced(each), len(each.f0_hz) // STRETCH_FRAMES + 1
        )
        if np.count_nonzero(part) >= FEWEST_STRETCH_FRAMES
    )
    count = len(stretches)
    fewest = max(FEWEST_VOICE_STRETCHES, round(SMALLEST_VOICE_SHARE * count))
    if count < 2 * fewest:
        return ()
    pitches, numbers = map(np.array, zip(*stretches, strict=True))
    sizes = np.arange(fewest, count - fewest + 1)
    between = np.cumsum(pitches - pitches.mean())[sizes - 1] ** 2 / (sizes * (count - sizes))
    split = [sizes[between.argmax()]]
    low, high = groups = np.split(pitches, split)
    spread = np.concatenate([each - each.mean() for each in groups]).std()
    if high.mean() - low.mean() < max(VOICES_APART_OCTAVES, VOICES_APART_SPREADS * spread):
        return ()
    return tuple(
        OneVoice(
            round(2 ** np.median(group)),
            tuple(dict.fromkeys(utterances[k].name for k in sorted(members))),
        )
        for group, members in zip(groups, np.split(numbers, split), strict=True)
    )
