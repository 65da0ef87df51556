"""Fitting a voice to its target, and to a source where there is one."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pipeline.config import Settings
from pipeline.conversion import trajectory
from pipeline.conversion.codebook import Codebook
from pipeline.conversion.gmm import JointGmm
from pipeline.conversion.keys import LENGTH_REACH, EncoderKey, log_lengths, pace
from pipeline.conversion.model import Model
from pipeline.conversion.postfilter import Postfilter
from pipeline.conversion.residual import Carrying
from pipeline.corpus.locales import base_language, is_english_code
from pipeline.features import cepstra
from pipeline.features.encoder_input import mask_shapes
from pipeline.features.linear import Affine, regression
from pipeline.features.records import Timbre
from pipeline.features.wav2vec2 import Wav2Vec2Features
from pipeline.parallel import parallel_map
from pipeline.training import key
from pipeline.training.calibration import Trial, fit_postfilter
from pipeline.training.clustering import spread
from pipeline.training.codebook import fit_codebook
from pipeline.training.gmm import fit_gmm
from pipeline.training.intonation import fit_intonation
from pipeline.training.joint import fit_joint
from pipeline.training.matching import match
from pipeline.training.pairing import joint_vectors
from pipeline.training.records import Function, Vectors
from pipeline.training.speaker_frames import SpeakerFrames

ALONE, MATCHED = Carrying(0.7, 8_000, 0.5), Carrying(0.4, 5_400, 0.3)
NEURAL, MIXTURE = Carrying(0.35, 5_400, 0.3), Carrying(0.0, 8_000, 0.0)
# The target lacks some of the input's sounds, or the encoder confuses them.
FOREIGN = Carrying(0.9, 8_000, 0.0)
FOREIGN_REFINING = 0.7  # in full, it would turn the source's own sounds into their substitutes
DENOISING, DEEPEST_DENOISING_DB = 1.0, -20
TRIAL_FRAMES, TRIALS = 200, 60  # the stretches that calibrate the postfilter
MIXTURE_CHANGE_SHARE = 1.3  # a regression sounds flatter than real frames of the same variance
ATTACK = 0.3  # analysis and synthesis each blur a step in level, which no postfilter's trial sees
FEWEST_HIGH_BAND_FRAMES = 1_500
LOUDEST_PERCENTILE = 99  # of the high band: a click counts no more than a sibilant


def fit_model(
    source: SpeakerFrames | None,
    target: SpeakerFrames,
    timbres: Sequence[Timbre],
    wav2vec2: Wav2Vec2Features | None,
    settings: Settings,
) -> tuple[Model, Function]:
    random, usable = np.random.default_rng(settings.seed), target.usable
    envelopes, high_band = _spectra(target, timbres)
    carrying, sparing = _carrying(source, target, settings)
    if source and settings.method == "joint":
        function = fit_joint(source, target, envelopes, settings, random)
        postfilters = _fit_postfilters(function, source, target, envelopes, sparing)
    else:
        function = _fit_by_encoder(source, target, envelopes, settings, random)
        postfilters = _fit_postfilters(function, target, target, envelopes, sparing)
    model = Model(
        target.pitch,
        source.pitch if source else None,
        wav2vec2,
        function.key,
        function.mapping,
        trajectory.STEP_WEIGHT,
        carrying,
        ATTACK if settings.method == "retrieval" else 0.0,
        *postfilters,
        _fit_high_band(envelopes[usable], high_band[usable]),
        _fit_breath(target, envelopes, timbres),
        fit_intonation(source, target, function),
    )
    return model, function


def _fit_by_encoder(
    source: SpeakerFrames | None,
    target: SpeakerFrames,
    envelopes: np.ndarray,
    settings: Settings,
    random: np.random.Generator,
) -> Function:
    content, usable = target.speech.content, target.usable
    heard, english = usable & target.audible, _all_english(source, target)
    projection = key.fit_projection(content[heard], envelopes[heard], english)
    keys = projection(content)
    timing = pace(keys), log_lengths(np.pad(keys, ((LENGTH_REACH, LENGTH_REACH), (0, 0))))
    values = trajectory.values_of(envelopes, target.speech.f0_hz > 0, *timing, target.contour)

    matching = refined = joint = None
    if source:
        ours = source.speech.content
        own = Affine.about(ours[source.audible].mean(axis=0), projection.weights)
        matching = match([source, target], [own(ours), keys], settings.same_names_same_text, random)
        joint = joint_vectors(matching.pairs, ours, keys, target.trusted)
        share = 1 if _language(source) == _language(target) else FOREIGN_REFINING
        refined = key.refine(own, joint, share)
    found = EncoderKey(projection, refined, key.cue_weights(keys[target.audible]))
    if settings.method != "gmm":  # a mixture reads no cues
        keys = found.query(keys, target.cue_rows)

    mapping: Codebook | JointGmm
    entries = np.full(len(keys), -1)
    clustered = Vectors(keys[usable], values[usable], np.flatnonzero(usable))
    if settings.method == "gmm":
        if matching and refined:
            joint = clustered = joint_vectors(matching.pairs, refined(ours), values, usable)
        mapping = fit_gmm(clustered.keys, clustered.values, random, settings.clusters)
    else:
        mapping, entries[usable] = fit_codebook(clustered.keys, clustered.values, random, settings)
    return Function(found, mapping, matching, joint, clustered, keys, entries)


def _fit_postfilters(
    function: Function,
    speaker: SpeakerFrames,
    target: SpeakerFrames,
    envelopes: np.ndarray,
    sparing: bool,
) -> tuple[Postfilter, Postfilter]:
    """For files and for live sound. The function's keys are those of `speaker`."""
    ours, theirs = (_stretches(np.flatnonzero(each.usable)) for each in (speaker, target))
    jobs = [(function.keys[frames], function.entries[frames]) for frames in ours]
    predicted = parallel_map(partial(_predict_unseen, function.mapping), jobs)
    whole, live = (_trial(np.concatenate(x), speaker, ours) for x in zip(*predicted, strict=True))
    true = _trial(envelopes[np.concatenate(theirs)], target, theirs)
    share = MIXTURE_CHANGE_SHARE if isinstance(function.mapping, JointGmm) else 1
    for_files = fit_postfilter(whole, true, False, share, sparing)
    return for_files, fit_postfilter(live, true, True, share)


def _trial(spectra: np.ndarray, speaker: SpeakerFrames, stretches: list[np.ndarray]) -> Trial:
    known = speaker.speech.level_db, speaker.audible, speaker.voiced
    return Trial(spectra, *(each[np.concatenate(stretches)] for each in known))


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


def _carrying(
    source: SpeakerFrames | None, target: SpeakerFrames, settings: Settings
) -> tuple[Carrying, bool]:
    """And whether the postfilter can be sparing, without the voice sounding too flat."""
    if settings.method != "retrieval":
        return MIXTURE, False
    if not _all_english(source, target):
        return FOREIGN, False
    if settings.encoder:
        return NEURAL, True
    return (MATCHED, True) if source else (ALONE, False)


def _all_english(source: SpeakerFrames | None, target: SpeakerFrames) -> bool:
    """Without a source, the input is taken to be in the target's language."""
    return all(is_english_code(_language(each)) for each in (source or target, target))


def _language(frames: SpeakerFrames) -> str:
    return base_language(frames.speaker.corpus.language)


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
        others = np.delete(np.arange(len(mapping.keys)), entries)
        if len(others) > len(mapping.keys) / 2:  # a few large clusters hardly know one stretch
            mapping = mapping.only(others)
    values, reach = mapping(keys), trajectory.REACH
    return [
        trajectory.generate(np.pad(values, ((reach, ahead), (0, 0)), "edge"), ahead)[
            :, : cepstra.COEFFICIENTS
        ]
        for ahead in (reach, 0)
    ]


def _fit_breath(target: SpeakerFrames, envelopes: np.ndarray, timbres: Sequence[Timbre]) -> Affine:
    breath_db = np.concatenate([each.breath_db for each in timbres])
    measured = np.isfinite(breath_db[:, 0])
    return regression(envelopes[measured], breath_db[measured])


def _fit_high_band(envelopes: np.ndarray, high_band: np.ndarray) -> Affine:
    """For as many bands as enough of the recordings reach.

    Frames count by their amplitude there, or the many faint ones would dull every "s".
    """
    count = np.count_nonzero(np.isfinite(high_band).sum(axis=0) >= FEWEST_HIGH_BAND_FRAMES)
    complete = np.isfinite(high_band[:, :count]).all(axis=1)
    bands = high_band[complete, :count]
    amplitudes = np.exp(bands).sum(axis=1) + 1e-12
    counts = np.minimum(amplitudes, np.percentile(amplitudes, LOUDEST_PERCENTILE))
    return regression(envelopes[complete], bands, counts=counts)
