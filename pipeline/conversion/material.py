"""Each speaker's utterances laid end to end, in the form that matching works on."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pipeline.clock import FRAMES_PER_S
from pipeline.conversion.front import Frames, Front, relative_bands
from pipeline.conversion.neighbours import nearest, spread
from pipeline.corpus.records import Utterance
from pipeline.errors import InputError
from pipeline.features import mfcc, world
from pipeline.features.encoder import Encoder
from pipeline.features.extraction import analysed, excerpts
from pipeline.features.linear import Affine, principal_axes
from pipeline.parallel import parallel_map
from pipeline.phones.records import Speaker

FEWEST_SPEECH_S = 15  # pauses not counted
MOST_EXCLUDED_SHARE = 0.5
WARPS = np.linspace(-0.24, 0.24, 13)
WARP_FRAMES, WARP_CEPSTRA = 3_000, 13
ENCODED_WIDTH = 160
ENCODER_SAMPLE_S = 100


@dataclass(frozen=True)
class Material:
    speaker: Speaker
    starts: np.ndarray  # (utterances + 1,) each one's first frame
    speech_levels_db: np.ndarray  # (utterances,)
    level_db: np.ndarray  # (frames,) relative to its utterance's speech level
    excluded: np.ndarray  # (frames,) in a stretch that does not fit its transcript
    front: Front
    reduction: Affine | None  # of the encoder's features
    frames: Frames

    @property
    def audible(self) -> np.ndarray:
        return self.level_db > -mfcc.AUDIBLE_RANGE_DB

    @property
    def trusted(self) -> np.ndarray:
        """Where most of the text does not fit, the text is at fault and all the sound is used."""
        return ~self.excluded | (self.excluded[self.audible].mean() > MOST_EXCLUDED_SHARE)

    def by_frame(self, by_utterance: np.ndarray) -> np.ndarray:
        return np.repeat(by_utterance, np.diff(self.starts), axis=0)

    def by_utterance(self, by_frame: np.ndarray) -> list[np.ndarray]:
        return np.split(by_frame, self.starts[1:-1])


def prepare(source: Speaker, target: Speaker, encoder: Encoder | None) -> tuple[Material, Material]:
    """Both speakers' frames, with the source's formants moved to where the target's lie."""
    speech = _speech_bands(source), _speech_bands(target)
    reductions = _reductions(encoder, source, target) if encoder else (None, None)
    return (
        _material(source, Front.fit(*speech[0], _best_warp(*speech)), encoder, reductions[0]),
        _material(target, Front.fit(*speech[1]), encoder, reductions[1]),
    )


def widest_band(speaker: Speaker) -> np.ndarray:
    """(utterances,) which have at least the bandwidth that half of the speech has."""
    utterances = speaker.corpus.utterances
    counts = np.array([mfcc.bands_heard(each.rate_hz) for each in utterances])
    seconds = np.array([each.duration_s for each in utterances])
    return counts >= -np.quantile(-counts, 0.5, weights=seconds, method="inverted_cdf")


def _speech_bands(speaker: Speaker) -> tuple[np.ndarray, int]:
    """The relative bands of the audible frames, and how many bands the speech fills."""
    bands, rates_hz = [], []
    for number in np.flatnonzero(widest_band(speaker)):
        features = speaker.features[number]
        level_db = mfcc.speech_level_db(features.level_db)
        audible = features.level_db > level_db - mfcc.AUDIBLE_RANGE_DB
        bands.append(relative_bands(features.mfcc[audible], level_db))
        rates_hz.append(speaker.corpus.utterances[number].rate_hz)
    if (seconds := sum(map(len, bands)) / FRAMES_PER_S) < FEWEST_SPEECH_S:
        raise InputError(
            f"{speaker.corpus.root} holds {seconds:.1f} s of speech without its pauses, and a "
            f"voice needs at least {FEWEST_SPEECH_S} s. Record more: 2 to 5 minutes sound best."
        )
    return np.concatenate(bands), mfcc.bands_heard(min(rates_hz))


def _best_warp(source: tuple[np.ndarray, int], target: tuple[np.ndarray, int]) -> float:
    """The warp under which each speaker's frames lie nearest to the other's."""

    def sample(bands: np.ndarray, band_count: int, warp: float = 0.0) -> np.ndarray:
        bands = bands[spread(np.arange(len(bands)), WARP_FRAMES)]
        return Front.fit(bands, band_count, warp).to_cepstra(bands)[:, :WARP_CEPSTRA]

    theirs = sample(*target)

    def misfit(warp: float) -> float:
        ours = sample(*source, warp)
        return sum(
            np.mean((a - b[nearest(a, b)]) ** 2) for a, b in [(ours, theirs), (theirs, ours)]
        )

    return min(WARPS, key=misfit)


def _material(
    speaker: Speaker, front: Front, encoder: Encoder | None, reduction: Affine | None
) -> Material:
    utterances, features = speaker.corpus.utterances, speaker.features
    levels_db = np.array([mfcc.speech_level_db(each.level_db) for each in features])
    cepstra = np.concatenate(
        [
            front(relative_bands(each.mfcc, level_db), utterance.rate_hz)
            for each, level_db, utterance in zip(features, levels_db, utterances, strict=True)
        ]
    )
    encoded = np.empty((len(cepstra), 0), np.float32)
    if encoder:
        job = partial(_encode, encoder, reduction)
        encoded = np.concatenate(parallel_map(job, utterances, "Encoding"))
    counts = [len(each.mfcc) for each in features]
    return Material(
        speaker,
        np.cumsum([0, *counts]),
        levels_db,
        np.concatenate([each.level_db for each in features]) - np.repeat(levels_db, counts),
        np.concatenate([_excluded(speaker, number) for number in range(len(utterances))]),
        front,
        reduction,
        Frames(cepstra, encoded),
    )


def _excluded(speaker: Speaker, number: int) -> np.ndarray:
    alignment, scores = speaker.alignments[number], speaker.scores[number]
    if alignment is None or scores is None:  # a transcript that cannot fit casts doubt on its audio
        return np.full(len(speaker.features[number].mfcc), scores is not None)
    return np.repeat([bool(reason) for reason in scores.excluded], np.diff(alignment.edges))


def _reductions(encoder: Encoder, *speakers: Speaker) -> tuple[Affine, ...]:
    """Each speaker's features are standardised, and then both keep the same main directions."""
    job = partial(_encode, encoder, None)
    samples = [
        np.concatenate(parallel_map(job, excerpts(each.corpus, ENCODER_SAMPLE_S), "Encoding"))[::2]
        for each in speakers
    ]
    scales = [1 / (sample.std(axis=0) + 1e-6) for sample in samples]
    pooled = np.concatenate(
        [(x - x.mean(axis=0)) * s for x, s in zip(samples, scales, strict=True)]
    )
    axes = principal_axes(pooled, ENCODED_WIDTH)
    axes /= (pooled @ axes).std()
    return tuple(
        Affine.about(sample.mean(axis=0), scale[:, None] * axes)
        for sample, scale in zip(samples, scales, strict=True)
    )


def _encode(encoder: Encoder, reduction: Affine | None, utterance: Utterance) -> np.ndarray:
    def analyse(samples: np.ndarray) -> dict[str, np.ndarray]:
        encoded = encoder(world.low_band(samples, utterance.rate_hz))
        return {"encoded": (reduction(encoded) if reduction else encoded).astype(np.float16)}

    recipe = "encoded", encoder.fingerprint, reduction
    return analysed(utterance, recipe, analyse)["encoded"].astype(np.float32)
