"""Distances from the target's recordings: frame by frame for one sentence, or of distributions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipeline.clock import FRAMES_PER_S
from pipeline.features.cepstra import level_db
from pipeline.features.mfcc import audible
from pipeline.features.world import Parameters
from pipeline.reports.records import Measures
from pipeline.training.dtw import warp

ORDER = 24  # mel-cepstra compared, without c0
NEPER_DB = 20 / math.log(10)
CEPSTRAL_DB = NEPER_DB / math.sqrt(2)  # the usual 10 / ln 10 * sqrt(2)
MIN_VOICED_FRAMES = 10


class Track(NamedTuple):
    """The audible frames of a recording."""

    f0_hz: np.ndarray  # (frames,) 0 where unvoiced
    cepstra: np.ndarray  # (frames, ORDER)
    high_band: np.ndarray  # (frames, bands) log amplitudes, less the recording's mean c0
    duration_s: float  # from the first audible frame to the last


def audible_track(pieces: Sequence[Parameters]) -> Track:
    f0_hz = np.concatenate([piece.f0_hz for piece in pieces])
    cepstra = np.concatenate([piece.cepstra[:, : ORDER + 1] for piece in pieces])
    high_band = np.concatenate([piece.high_band for piece in pieces])
    levels_db = np.concatenate([level_db(piece.cepstra) for piece in pieces])
    heard = np.flatnonzero(audible(levels_db))
    return Track(
        f0_hz[heard],
        cepstra[heard, 1 : ORDER + 1].astype(np.float32),
        (high_band[heard] - cepstra[heard, 0].mean()).astype(np.float32),
        float(heard[-1] - heard[0] + 1) / FRAMES_PER_S,
    )


def compare_readings(ours: Track, target: Track) -> Measures:
    """Two readings of one text, along the path that warps one to the other."""
    i, j = warp(ours.cepstra, target.cepstra).T
    # Weighting a step by the frames that it consumes gives every path the same total weight.
    weights = np.diff(i, prepend=-1) + np.diff(j, prepend=-1)
    distances = np.linalg.norm(ours.cepstra[i] - target.cepstra[j], axis=1)
    voiced = (ours.f0_hz[i] > 0) & (target.f0_hz[j] > 0)
    cents, target_cents = _cents(ours.f0_hz[i][voiced]), _cents(target.f0_hz[j][voiced])
    has_pitch = len(cents) >= MIN_VOICED_FRAMES
    has_contours = has_pitch and np.ptp(cents) > 0 and np.ptp(target_cents) > 0
    return {
        "mcd_db": CEPSTRAL_DB * float(np.average(distances, weights=weights)),
        "pitch_error_cents": float(_rms(cents - target_cents)) if has_pitch else None,
        "pitch_correlation": float(np.corrcoef(cents, target_cents)[0, 1])
        if has_contours
        else None,
        "high_band_db": _high_band_db(ours.high_band[i], target.high_band[j]),
        "duration_error_percent": 100 * abs(ours.duration_s / target.duration_s - 1),
    }


def compare_distributions(ours: Sequence[Track], target: Sequence[Track]) -> Measures:
    """Two sets of recordings, whatever they say."""
    cepstra = [np.concatenate([track.cepstra for track in side]) for side in (ours, target)]
    cents, target_cents = _cents(voiced_f0_hz(ours)), _cents(voiced_f0_hz(target))
    has_spectra = all(len(side) > ORDER and side.var(axis=0).min() > 1e-9 for side in cepstra)
    has_pitch = min(len(cents), len(target_cents)) >= MIN_VOICED_FRAMES
    return {
        "frechet_db": CEPSTRAL_DB * frechet_distance(*cepstra) if has_spectra else None,
        "variance_ratio": _variance_ratio(*cepstra) if has_spectra else None,
        "pitch_distance_cents": _wasserstein(cents, target_cents) if has_pitch else None,
        "mean_high_band_db": _high_band_db(_mean_high_band(ours), _mean_high_band(target)),
    }


def voiced_f0_hz(tracks: Sequence[Track]) -> np.ndarray:
    return np.concatenate([track.f0_hz[track.f0_hz > 0] for track in tracks])


def frechet_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Between the Gaussians fitted to two sets of frames."""
    a, b = np.cov(first.T), np.cov(second.T)
    overlap = np.sqrt(np.linalg.eigvals(a @ b).real.clip(0)).sum()
    offset = first.mean(axis=0, dtype=float) - second.mean(axis=0, dtype=float)
    return float(np.sqrt(max(offset @ offset + np.trace(a + b) - 2 * overlap, 0)))


def _variance_ratio(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.exp(np.log(first.var(axis=0) / second.var(axis=0)).mean()))


def _wasserstein(first: np.ndarray, second: np.ndarray) -> float:
    shares = (np.arange(200) + 0.5) / 200
    return float(np.abs(np.quantile(first, shares) - np.quantile(second, shares)).mean())


def _mean_high_band(tracks: Sequence[Track]) -> np.ndarray:
    bands = min(track.high_band.shape[1] for track in tracks)
    return np.concatenate([track.high_band[:, :bands] for track in tracks]).mean(0, keepdims=True)


def _high_band_db(first: np.ndarray, second: np.ndarray) -> float | None:
    """Log-spectral distance over the bands that both sampling rates reach."""
    bands = min(first.shape[1], second.shape[1])
    return float(NEPER_DB * _rms(first[:, :bands] - second[:, :bands]).mean()) if bands else None


def _cents(f0_hz: np.ndarray) -> np.ndarray:
    return 1200 * np.log2(f0_hz)


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(values**2, axis=-1))
