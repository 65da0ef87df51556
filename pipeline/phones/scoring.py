"""Judging alignments: which stretches to distrust, and which files to look at."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from pipeline.corpus.locales import is_english_code
from pipeline.features.records import Features
from pipeline.phones.models import PhoneModels
from pipeline.phones.pieces import LONGEST_PIECE_FRAMES, Result
from pipeline.phones.recording import noise_and_speech_db, recording_flags, snr_db
from pipeline.phones.records import Alignment, Norms, Scores, Usual
from pipeline.text.records import PAUSE

WRONG_TEXT = "transcript does not match the speech"
WRONG_WORDS = "words do not match the speech"
EXTRA_SPEECH = "speech is missing from the transcript"
UNHEARD_WORDS = "part of the transcript was not heard"
TEXT_TOO_LONG = "transcript is too long for the audio"
WORD_TOO_LONG = "a timed word holds a whole passage, so its tier should be named sentences"
NO_SPEECH = "no speech was heard"

# Suspicion is counted in points. A frame of a phone earns one for each spread by which its fit is
# worse than usual, beyond the first; a better fit pays points back.
MOST_POINTS_A_FRAME = 7
IMPLAUSIBLE_POSTERIOR, IMPLAUSIBLE_POINTS = 0.01, 10
OUTLYING_DURATION_Z, POINTS_PER_Z = 2, 20
MINIMUM_LENGTH_POINTS = 2.5
LOUD_RANGE_DB = 18  # a frame of a pause this near the speech's level earns the most
PAUSE_CREDIT_FRAMES = 20
LONGEST_CARRY_POINTS = 150  # keeps two faults from joining across seconds of good speech
EXCLUDING_POINTS = 150
FLAGGING_POINTS = 180
MOSTLY = 0.7  # with this share of its phones excluded, all of a short utterance is
WORST_BADNESS = 1000.0

# The general models have no norms, so they count fit alone, and only a fit that is far worse than
# an accent explains. Such points weigh more, and most in the language that the models have learnt.
GENERAL_SPREAD = 4.0
ENGLISH_WEIGHT, FOREIGN_WEIGHT = 4.8, 1.8
MOST_POINTS_A_PHONE = 35  # before weighing: one odd phone is no wrong word
# The worst stretch of a right transcript grows with its length.
SENTENCE_SEGMENTS, LENIENCY_A_DOUBLING = 40, 0.25

OVERALL_WEIGHT_SEGMENTS = 10  # of all phones together, in the norm of one
# Right transcripts give a median fit and a spread within these, or beyond them by at most
# LEEWAY_NAT_FRAMES over the frames of speech. A corpus whose fit is lower is held to the typical
# figures, or its wrong transcripts would be their own standard.
LOWEST_FIT, TYPICAL_FIT = -0.5, 1.0
WIDEST_SPREAD, TYPICAL_SPREAD = 2.8, 2.0
LEEWAY_NAT_FRAMES = 3000
LEAST_LOG_FRAMES_SPREAD = 0.15
STRANGER_NATS = 0.4  # a median fit so far under the usual is another voice or microphone


def find_norms(results: Sequence[Result]) -> Norms:
    """Medians and quartiles, which a minority of wrong transcripts does not move."""
    phones = np.concatenate([each.alignment.phones for each in results])
    log_frames = np.log(np.concatenate([np.diff(each.alignment.edges) for each in results]))
    fit = np.concatenate([each.evidence.fit for each in results])

    def usual(chosen: np.ndarray) -> np.ndarray:
        spread = max(log_frames[chosen].std(), LEAST_LOG_FRAMES_SPREAD)
        return np.array([np.median(fit[chosen]), np.median(log_frames[chosen]), spread])

    spoken = (phones != PAUSE) | (phones == PAUSE).all()
    leeway = LEEWAY_NAT_FRAMES / np.exp(log_frames[spoken]).sum()
    widest = WIDEST_SPREAD + leeway
    if (median := np.median(fit[spoken])) < LOWEST_FIT - leeway:
        fit, widest = fit + TYPICAL_FIT - median, TYPICAL_SPREAD
    overall, by_phone, deviations = usual(spoken), {}, fit.copy()
    for phone in np.unique(phones).tolist():
        own = phones == phone
        share = own.sum() / (own.sum() + OVERALL_WEIGHT_SEGMENTS)
        by_phone[phone] = Usual(*(overall + share * (usual(own) - overall)).tolist())
        deviations[own] -= by_phone[phone].fit
    spread = np.subtract(*np.percentile(deviations[spoken], [75, 25]))
    spread = np.clip(spread, TYPICAL_SPREAD, widest)
    return Norms(by_phone, Usual(*overall.tolist()), float(spread))


def suits(models: PhoneModels, results: Sequence[Result]) -> bool:
    """Whether these phones fit saved models about as well as those of their own speaker do."""
    norms = models.norms
    assert norms
    shortfalls = [
        norms.by_phone.get(phone, norms.overall).fit - fit
        for each in results
        for phone, fit in zip(each.alignment.phones, each.evidence.fit, strict=True)
        if phone != PAUSE
    ]
    return bool(shortfalls and np.median(shortfalls) <= STRANGER_NATS)


def score(result: Result, features: Features, models: PhoneModels, complete: bool) -> Scores:
    """`complete` is false where some of the transcript's words were not heard."""
    alignment, evidence, norms = result.alignment, result.evidence, models.norms
    assert norms
    frames, pause = np.diff(alignment.edges), np.array(alignment.phones) == PAUSE
    usual = Usual(*np.transpose([norms.by_phone.get(p, norms.overall) for p in alignment.phones]))
    duration_z = np.where(pause, 0.0, (np.log(frames) - usual.log_frames) / usual.log_frames_spread)
    shortest = ~pause & (frames <= models.states)
    pause_points = _pause_points(alignment, features.level_db)
    if result.by_general_models:
        points = _general_points(frames, evidence.fit, pause, pause_points, models.language)
    else:
        phone_points = (
            _fit_points(frames, (usual.fit - evidence.fit) / norms.fit_spread)
            + IMPLAUSIBLE_POINTS * (evidence.posterior_high < IMPLAUSIBLE_POSTERIOR)
            + POINTS_PER_Z * np.maximum(np.abs(duration_z) - OUTLYING_DURATION_Z, 0)
            + MINIMUM_LENGTH_POINTS * shortest
        )
        points = np.where(pause, pause_points, phone_points)
    excluded, flags, worst_points = _verdict(alignment, points, pause)
    badness = min(worst_points / FLAGGING_POINTS, WORST_BADNESS)
    if not complete:
        flags, badness = (*flags, UNHEARD_WORDS), max(badness, 1.0)
    return Scores(
        *evidence,
        duration_z=duration_z,
        at_minimum_length=shortest,
        excluded=excluded,
        snr_db=snr_db(features),
        clipped_share=features.clipped_share,
        badness=badness,
        flags=flags + recording_flags(features),
    )


def unaligned_scores(features: Features, reason: str) -> Scores:
    none = np.empty(0)
    recording = snr_db(features), features.clipped_share
    return Scores(
        none, none, none, none, none, none.astype(bool), (), *recording, WORST_BADNESS, (reason,)
    )


def _fit_points(frames: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return frames * np.minimum(spreads - 1, MOST_POINTS_A_FRAME)


def _general_points(
    frames: np.ndarray, fit: np.ndarray, pause: np.ndarray, pause_points: np.ndarray, language: str
) -> np.ndarray:
    """These models have heard many noises, so a loud pause earns no more than its misfit."""
    points = np.where(
        pause,
        pause_points.clip(max=frames * np.maximum(-fit, 0)),
        _fit_points(frames, (TYPICAL_FIT - fit) / GENERAL_SPREAD).clip(max=MOST_POINTS_A_PHONE),
    )
    weight = ENGLISH_WEIGHT if is_english_code(language) else FOREIGN_WEIGHT
    doublings = np.log2(max(len(points) / SENTENCE_SEGMENTS, 1))
    return points * weight / (1 + LENIENCY_A_DOUBLING * doublings)


def _pause_points(alignment: Alignment, level_db: np.ndarray) -> np.ndarray:
    """A pause is judged by its level, since breaths and fades fit badly and do no harm."""
    noise_db, speech_db = noise_and_speech_db(level_db)
    loud = level_db > max(speech_db - LOUD_RANGE_DB, (noise_db + speech_db) / 2)
    loud_frames = np.add.reduceat(loud, alignment.edges[:-1], dtype=int)
    credit = np.minimum(np.diff(alignment.edges) - loud_frames, PAUSE_CREDIT_FRAMES)
    return MOST_POINTS_A_FRAME * loud_frames - credit


def _verdict(
    alignment: Alignment, points: np.ndarray, pause: np.ndarray
) -> tuple[tuple[str, ...], tuple[str, ...], float]:
    """Why each segment is excluded, the flags, and the points of the worst stretch."""
    reasons, flags, worst = np.full(len(points), "", object), {}, 0.0
    for stretch in _suspect_stretches(points):
        total = float(points[stretch].sum())
        worst = max(worst, total)
        if total >= EXCLUDING_POINTS:
            in_pauses = points[stretch][pause[stretch]].sum()
            reason = EXTRA_SPEECH if in_pauses > total / 2 else WRONG_WORDS
            reasons[_with_neighbours(alignment, stretch)] = reason
            if total >= FLAGGING_POINTS:
                flags[reason] = True
    short = alignment.edges[-1] <= LONGEST_PIECE_FRAMES
    mostly_wrong = (reasons[~pause] != "").sum() > MOSTLY * (~pause).sum()
    if flags and short and mostly_wrong:
        return (WRONG_TEXT,) * len(points), (WRONG_TEXT,), worst
    return tuple(reasons), tuple(flags), worst


def _suspect_stretches(points: np.ndarray) -> list[slice]:
    """Runs of segments whose points add up to more than nothing from either end."""

    def running(values: np.ndarray) -> np.ndarray:
        totals = accumulate(values.tolist(), lambda a, b: min(max(a, 0), LONGEST_CARRY_POINTS) + b)
        return np.fromiter(totals, float)

    suspect = (running(points) > 0) & (running(points[::-1])[::-1] > 0)
    changes = np.flatnonzero(np.diff(suspect, prepend=False, append=False))
    return [slice(first, stop) for first, stop in changes.reshape(-1, 2)]


def _with_neighbours(alignment: Alignment, stretch: slice) -> slice:
    """One more segment on either side, and the rest of its word: a fault displaces them too."""
    owners = alignment.word_of_phone
    first, last = max(stretch.start - 1, 0), min(stretch.stop, len(owners) - 1)
    while first > 0 and owners[first - 1] == owners[first] >= 0:
        first -= 1
    while last + 1 < len(owners) and owners[last + 1] == owners[last] >= 0:
        last += 1
    return slice(first, last + 1)
