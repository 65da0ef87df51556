"""Fitting the conversion function to matched speakers."""

from collections.abc import Sequence

import numpy as np

from pipeline.conversion.codebook import Codebook
from pipeline.conversion.function import ConversionFunction
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.matching import Match
from pipeline.conversion.material import Material, widest_band
from pipeline.conversion.neighbours import spread
from pipeline.conversion.prosody import log_stretches
from pipeline.conversion.restoration import Restoration, Sample
from pipeline.conversion.space import MOST_PAIRS
from pipeline.conversion.trajectory import trajectory_of, values_of
from pipeline.features import cepstra, mfcc
from pipeline.features.encoder import Encoder
from pipeline.features.linear import Affine, regression
from pipeline.features.records import Timbre
from pipeline.parallel import parallel_map

# Of the source's unusual articulation. More keeps more words, and less sounds more like the target.
USUAL_SHARE, ENCODER_SHARE, FOREIGN_SHARE = 0.34, 0.2, 0.5
TRIAL_FRAMES, TRIALS = 1_000, 30  # the stretches that calibrate the restoration
FEWEST_HIGH_BAND_FRAMES = 1_500


def fit_function(
    source: Material,
    target: Material,
    timbres: Sequence[Timbre],
    match: Match,
    method: str,
    encoder: Encoder | None,
    random: np.random.Generator,
) -> ConversionFunction:
    gain_db = -target.by_frame(target.speech_levels_db)
    envelopes = cepstra.amplified(np.concatenate([each.cepstra for each in timbres]), gain_db)
    voiced = np.concatenate([each.f0_hz > 0 for each in timbres])
    log_stretch = log_stretches(source, target, match.phone_states)
    usable = target.trusted & target.by_frame(widest_band(target.speaker))
    pairs = match.matching.pairs
    kept = spread(np.flatnonzero(usable[pairs.target]), MOST_PAIRS)
    ours, theirs = pairs.source[kept], pairs.target[kept]

    mapping: Codebook | JointGmm
    if method == "gmm":
        articulation = np.zeros((mfcc.COEFFICIENTS, cepstra.COEFFICIENTS), np.float32)
        values = values_of(envelopes, voiced, log_stretch)
        mapping = JointGmm.fit(match.keys[0][ours], values[theirs], random)
    else:
        # An entry holds its frames less what the source usually carries over to them. What is
        # unusual in the source, such as a sound that the target lacks, then survives retrieval.
        share = _articulation_share(source, target)
        articulation = share * regression(target.frames.cepstra[theirs], envelopes[theirs]).weights
        usual = regression(match.keys[1][theirs], source.frames.cepstra[ours])(match.keys[1])
        values = values_of(envelopes - usual @ articulation, voiced, log_stretch)
        mapping = Codebook.fit(match.keys[1][usable], values[usable], random)

    high_band = np.concatenate([each.high_band for each in timbres])
    high_band += gain_db[:, None] * cepstra.NEPERS_PER_DB
    breathiness_db = np.concatenate([each.breathiness_db for each in timbres])
    measured = np.isfinite(breathiness_db)
    frames = np.flatnonzero(usable)[_stretches(int(usable.sum()))]
    sample = Sample(envelopes[frames], target.audible[frames], (target.audible & voiced)[frames])
    return ConversionFunction(
        source.front,
        encoder,
        source.reduction,
        match.projection,
        mapping,
        articulation,
        _fit_restoration(mapping, articulation, source, match.keys[0], sample),
        _fit_high_band(envelopes[usable], high_band[usable]),
        regression(envelopes[measured], breathiness_db[measured, None]),
    )


def _articulation_share(source: Material, target: Material) -> float:
    languages = {each.speaker.corpus.language.partition("-")[0] for each in (source, target)}
    if len(languages) > 1:
        return FOREIGN_SHARE
    return ENCODER_SHARE if source.reduction else USUAL_SHARE


def _fit_restoration(
    mapping: Codebook | JointGmm,
    articulation: np.ndarray,
    source: Material,
    keys: np.ndarray,
    target: Sample,
) -> Restoration:
    frames = _stretches(len(keys))
    blocks = np.array_split(keys[frames], len(frames) // TRIAL_FRAMES + 1)
    values = np.concatenate(parallel_map(mapping, blocks))
    predicted = trajectory_of(values, source.frames.cepstra[frames] @ articulation)
    audible = source.audible[frames]
    sample = Sample(predicted.cepstra, audible, audible & (predicted.voicing > 0.5))
    return Restoration.fit(sample, source.level_db[frames], target)


def _stretches(frame_count: int) -> np.ndarray:
    """Runs of frames from all over a speaker's material."""
    starts = spread(np.arange(0, frame_count, TRIAL_FRAMES), TRIALS)
    frames = (starts[:, None] + np.arange(TRIAL_FRAMES)).ravel()
    return frames[frames < frame_count]


def _fit_high_band(envelopes: np.ndarray, high_band: np.ndarray) -> Affine:
    """For as many bands as enough of the recordings reach."""
    count = np.count_nonzero(np.isfinite(high_band).sum(axis=0) >= FEWEST_HIGH_BAND_FRAMES)
    complete = np.isfinite(high_band[:, :count]).all(axis=1)
    return regression(envelopes[complete], high_band[complete, :count])
