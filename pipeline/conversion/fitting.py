"""Fitting the conversion function to matched speakers."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline.conversion.codebook import Codebook
from pipeline.conversion.function import ConversionFunction, trajectory_of, values_of
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.matching import Match
from pipeline.conversion.material import Material, widest_band
from pipeline.conversion.neighbours import spread
from pipeline.conversion.prosody import log_stretches
from pipeline.conversion.space import MOST_PAIRS
from pipeline.conversion.trajectory import Restoration
from pipeline.features import cepstra
from pipeline.features.encoder import Encoder
from pipeline.features.linear import Affine, regression
from pipeline.features.records import Timbre
from pipeline.parallel import parallel_map

TRIAL_FRAMES, TRIALS = 1_000, 20  # stretches of the source that calibrate the restoration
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
    values = values_of(envelopes, log_stretches(source, target, match.phone_states))
    usable = target.trusted & target.by_frame(widest_band(target.speaker))

    mapping: Codebook | JointGmm
    if method == "gmm":
        pairs = match.matching.pairs
        kept = spread(np.flatnonzero(usable[pairs.target]), MOST_PAIRS)
        mapping = JointGmm.fit(
            match.keys[0][pairs.source[kept]], values[pairs.target[kept]], random
        )
    else:
        mapping = Codebook.fit(match.keys[1][usable], values[usable], random)

    high_band = np.concatenate([each.high_band for each in timbres])
    high_band += gain_db[:, None] * cepstra.NEPERS_PER_DB
    breathiness_db = np.concatenate([each.breathiness_db for each in timbres])
    measured = np.isfinite(breathiness_db)
    return ConversionFunction(
        float(np.median(source.speech_levels_db)),
        source.front,
        encoder.anonymous() if encoder else None,
        source.reduction,
        match.projection,
        mapping,
        _fit_restoration(mapping, source, match.keys[0], envelopes[usable & target.audible]),
        _fit_high_band(envelopes[usable], high_band[usable]),
        regression(envelopes[measured], breathiness_db[measured, None]),
    )


def _fit_restoration(
    mapping: Codebook | JointGmm, source: Material, keys: np.ndarray, target: np.ndarray
) -> Restoration:
    starts = spread(np.arange(0, len(keys), TRIAL_FRAMES), TRIALS)
    trials = [np.arange(start, min(start + TRIAL_FRAMES, len(keys))) for start in starts]
    predicted = np.concatenate(parallel_map(partial(_try, mapping), [keys[t] for t in trials]))
    frames = np.concatenate(trials)
    audible = source.audible[frames]
    return Restoration.fit(predicted[audible], source.level_db[frames][audible], target)


def _try(mapping: Codebook | JointGmm, keys: np.ndarray) -> np.ndarray:
    return trajectory_of(mapping(keys))


def _fit_high_band(envelopes: np.ndarray, high_band: np.ndarray) -> Affine:
    """For as many bands as enough of the recordings reach."""
    count = np.count_nonzero(np.isfinite(high_band).sum(axis=0) >= FEWEST_HIGH_BAND_FRAMES)
    complete = np.isfinite(high_band[:, :count]).all(axis=1)
    return regression(envelopes[complete], high_band[complete, :count])
