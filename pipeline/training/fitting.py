"""Fitting a voice to its target, and to a source where there is one."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline.config import Settings
from pipeline.conversion import trajectory
from pipeline.conversion.codebook import Codebook
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.keys import EncoderKey, pace
from pipeline.conversion.model import Model
from pipeline.features import cepstra
from pipeline.features.encoder_input import mask_shapes
from pipeline.features.linear import Affine, regression
from pipeline.features.records import Timbre
from pipeline.features.wav2vec2 import Wav2Vec2Features
from pipeline.parallel import parallel_map
from pipeline.training import key
from pipeline.training.calibration import Trial, fit_postfilter
from pipeline.training.clustering import cluster, group_means, spread
from pipeline.training.gmm import fit_gmm
from pipeline.training.matching import match
from pipeline.training.records import Matching
from pipeline.training.speaker_frames import SpeakerFrames

FEWEST_MEMBERS = 4  # of an entry, so that no frame of the target can be read back
FRAMES_PER_SEED, MOST_ENTRIES, ROUNDS = 4, 12_000, 2
# Of the source's residual. More keeps more words, and less sounds more like the target.
ALONE_SHARE, MATCHED_SHARE, NEURAL_SHARE, FOREIGN_SHARE = 0.34, 0.26, 0.18, 0.4
DENOISING, DEEPEST_DENOISING_DB = 1.0, -20
TRIAL_FRAMES, TRIALS = 200, 60  # the stretches that calibrate the postfilter
FEWEST_HIGH_BAND_FRAMES = 1_500


def fit_model(
    source: SpeakerFrames | None,
    target: SpeakerFrames,
    timbres: Sequence[Timbre],
    wav2vec2: Wav2Vec2Features | None,
    settings: Settings,
) -> tuple[Model, Matching | None]:
    random, content = np.random.default_rng(settings.seed), target.speech.content
    envelopes, high_band = _spectra(target, timbres)
    usable = target.trusted & target.widest_band
    projection = key.fit_projection(*(x[usable & target.audible] for x in (content, envelopes)))
    keys = projection(content)
    values = trajectory.values_of(envelopes, target.speech.f0_hz > 0, pace(keys))

    matching = refined = None
    joint = keys[usable], values[usable]
    if source:
        ours = source.speech.content
        own = Affine.about(ours[source.audible].mean(axis=0), projection.weights)
        matching = match([source, target], [own(ours), keys], settings.same_names_same_text, random)
        refined = key.refine(own, ours, keys, matching.pairs)

    mapping: Codebook | JointGmm
    entries = np.full(len(keys), -1)
    if settings.method == "gmm":
        if source and matching and refined:
            kept = spread(np.flatnonzero(usable[matching.pairs.target]), key.MOST_FRAMES)
            i, j = matching.pairs.source[kept], matching.pairs.target[kept]
            joint = refined(source.speech.content[i]), values[j]
        mapping = fit_gmm(*joint, random)
    else:
        mapping, entries[usable] = fit_codebook(*joint, random)

    stretches = _stretches(np.flatnonzero(usable))
    jobs = [(keys[frames], entries[frames]) for frames in stretches]
    trajectories = zip(*parallel_map(partial(_predict_unseen, mapping), jobs), strict=True)
    known = envelopes, target.speech.level_db, target.audible, target.voiced
    truth = [each[np.concatenate(stretches)] for each in known]
    postfilter, live_postfilter = (
        fit_postfilter(Trial(np.concatenate(parts), *truth), live)
        for parts, live in zip(trajectories, (False, True), strict=True)
    )
    breathiness_db = np.concatenate([each.breathiness_db for each in timbres])
    measured = np.isfinite(breathiness_db)
    model = Model(
        target.pitch,
        source.pitch if source else None,
        wav2vec2,
        EncoderKey(projection, refined),
        mapping,
        _residual_share(source, target, settings),
        postfilter,
        live_postfilter,
        _fit_high_band(envelopes[usable], high_band[usable]),
        regression(envelopes[measured], breathiness_db[measured, None]),
    )
    return model, matching


def fit_codebook(
    keys: np.ndarray, values: np.ndarray, random: np.random.Generator
) -> tuple[Codebook, np.ndarray]:
    """With each frame's entry."""
    seeds = min(len(keys) // FRAMES_PER_SEED, MOST_ENTRIES)
    groups = cluster(keys, seeds, ROUNDS, random, FEWEST_MEMBERS)
    # Sorted by key, since anyone could undo a shuffle whose seed they can guess.
    entries = np.argsort(np.argsort(group_means(keys, groups)[:, 0]))[groups]
    return Codebook(group_means(keys, entries), group_means(values, entries)), entries


def _spectra(target: SpeakerFrames, timbres: Sequence[Timbre]) -> tuple[np.ndarray, np.ndarray]:
    """The envelopes and high bands with the speech at 0 dB, less the noise under it."""
    gain_db = -target.by_frame(target.speech_levels_db).astype(np.float32)
    envelopes = cepstra.amplified(np.concatenate([each.cepstra for each in timbres]), gain_db)
    nepers = (
        DENOISING * 0.5 * np.log(np.maximum(target.speech.mask, 10 ** (DEEPEST_DENOISING_DB / 10)))
    )
    envelopes += nepers @ cepstra.from_power(np.exp(2 * mask_shapes(cepstra.BINS_HZ)))
    high_band = np.concatenate([each.high_band for each in timbres])
    return envelopes, high_band + gain_db[:, None] * cepstra.NEPERS_PER_DB + nepers[:, -1:]


def _residual_share(
    source: SpeakerFrames | None, target: SpeakerFrames, settings: Settings
) -> float:
    """Without a source, the input may be in any language, and is taken to be in the encoder's."""
    languages = (source.speaker.corpus.language if source else "en", target.speaker.corpus.language)
    if settings.method == "gmm":
        return 0.0
    if len({each.partition("-")[0] for each in languages}) > 1:
        return FOREIGN_SHARE
    if settings.encoder:
        return NEURAL_SHARE
    return MATCHED_SHARE if source else ALONE_SHARE


def _stretches(frames: np.ndarray) -> list[np.ndarray]:
    """Runs of the frames, from all over them."""
    starts = spread(np.arange(0, len(frames), TRIAL_FRAMES), TRIALS)
    return [frames[start : start + TRIAL_FRAMES] for start in starts]


def _predict_unseen(
    mapping: Codebook | JointGmm, job: tuple[np.ndarray, np.ndarray]
) -> list[np.ndarray]:
    """A stretch of the target, for files and live, without the entries that hold its frames."""
    keys, entries = job
    if isinstance(mapping, Codebook):
        mapping = Codebook(*(np.delete(x, entries, axis=0) for x in (mapping.keys, mapping.values)))
    values, reach = mapping(keys), trajectory.REACH
    return [
        trajectory.generate(np.pad(values, ((reach, ahead), (0, 0)), "edge"), ahead)
        for ahead in (reach, 0)
    ]


def _fit_high_band(envelopes: np.ndarray, high_band: np.ndarray) -> Affine:
    """For as many bands as enough of the recordings reach."""
    count = np.count_nonzero(np.isfinite(high_band).sum(axis=0) >= FEWEST_HIGH_BAND_FRAMES)
    complete = np.isfinite(high_band[:, :count]).all(axis=1)
    return regression(envelopes[complete], high_band[complete, :count])
