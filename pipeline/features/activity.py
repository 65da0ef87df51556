"""Where a recording holds speech, as against music, breaths and room noise, and how loud."""

import numpy as np
import scipy.fft
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from pipeline.features.pitch import RATE_HZ, STEPS_PER_OCTAVE, SpeakerPitch, periodicity, windows

VOICING_FRAMES = 100
VOICED_SHARE = (0.02, 0.05)  # of those frames: from no speech to speech
TONE_WINDOW_S, TONE_LAG_FRAMES, TONE_SMOOTHING_BINS = 0.128, 15, 9
MUSIC_FRAMES = 150
STEADINESS = (0.5, 0.65)  # from speech to music
VOICE_PERIODICITY = (0.6, 0.75)  # from several notes at once to a held vowel
VOICE_OCTAVES = (-0.5, 1.0)  # about the speaker's median
FADE_FRAMES = 4
PASSAGE_FRAMES = 80
SOFTNESS_DB = ([-30, -14, -7], [-26, -10, 0])  # by how far a passage's peak is under the loudest


def speech_share(low: np.ndarray, f0_hz: np.ndarray, speaker: SpeakerPitch) -> np.ndarray:
    """(frames,) 1 in speech, 0 far from any voicing or in music, and between them at the edges."""
    voicing = uniform_filter1d((f0_hz > 0).astype(np.float32), VOICING_FRAMES)
    share, music = _ramp(voicing, VOICED_SHARE), _ramp(steadiness(low), STEADINESS)
    if music.any():
        pitches_hz = speaker.median_hz * 2 ** np.arange(*VOICE_OCTAVES, 1 / STEPS_PER_OCTAVE)
        periodic, level_db = periodicity(low, pitches_hz)
        weights = 10 ** (level_db / 20)
        one_voice = _local_ratio(weights * periodic.max(axis=1), weights)
        share *= 1 - music * (1 - _ramp(one_voice, VOICE_PERIODICITY))
    return gaussian_filter1d(share, FADE_FRAMES).astype(np.float32)


def softness_db(levels_db: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """(frames,) negative in a passage that is softer than the ordinary rise and fall of speech."""
    frames = np.flatnonzero(voiced)
    if not len(frames):
        return np.zeros_like(levels_db)
    peaks_db = maximum_filter1d(levels_db, PASSAGE_FRAMES)[frames] - levels_db[frames].max()
    softness = np.interp(np.arange(len(levels_db)), frames, np.interp(peaks_db, *SOFTNESS_DB))
    return gaussian_filter1d(softness, FADE_FRAMES).astype(np.float32)


def steadiness(low: np.ndarray) -> np.ndarray:
    """(frames,) how far the spectrum's fine peaks stay in place. In speech they glide."""
    frames = windows(low, round(TONE_WINDOW_S * RATE_HZ / 2))[:, :-1]
    magnitudes = np.abs(scipy.fft.rfft(frames * np.hanning(frames.shape[1]).astype(np.float32)))
    peaks = np.sqrt(magnitudes) - np.sqrt(np.abs(uniform_filter1d(magnitudes, TONE_SMOOTHING_BINS)))
    later = np.pad(peaks, ((0, TONE_LAG_FRAMES), (0, 0)))[TONE_LAG_FRAMES:]
    return _local_ratio(np.sum(peaks * later, axis=1), np.sum(peaks**2, axis=1))


def _local_ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    sums = uniform_filter1d(np.array([above, below], np.float64), MUSIC_FRAMES)
    return sums[0] / (sums[1] + 1e-12)


def _ramp(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return np.interp(values, limits, (0, 1))
