"""The band below 8 kHz: new harmonics and breath where voiced, the input's own sound elsewhere."""

from functools import cache

import numpy as np

from pipeline.clock import ANALYSIS_RATE_HZ, HOP
from pipeline.features import cepstra
from pipeline.features.encoder_input import mask_shapes
from pipeline.features.excitation import BREATH_SHAPES
from pipeline.features.linear import ramp
from pipeline.features.spectra import OverlapAdd, short_time_spectra
from pipeline.streaming import Tape, selected
from pipeline.synthesis.harmonics import Harmonics
from pipeline.synthesis.records import VocoderFrames

WHITENING_BINS = 15
OWN_SHARE = 0.4  # of a band's power, from which it counts as the speaker's alone
BREATH_LIMITS_DB = (-50, -1)
BREATH_FROM_HARMONIC = (0.4, 0.9)  # the envelope runs on under the first, but a voice does not
NOISE_FRAMES = 307  # after which the noise repeats
_BINS_HZ = cepstra.BINS_HZ.astype(np.float32)
_MASK_SHAPES = mask_shapes(cepstra.BINS_HZ)


class Vocoder:
    """A stage from VocoderFrames to samples at the analysis rate, up to the last frame's centre."""

    def __init__(self, heard: Tape) -> None:
        """`heard` holds the input at that rate."""
        self._heard, self._frames = heard, 0
        self._harmonics, self._overlap_add = Harmonics(), OverlapAdd(ANALYSIS_RATE_HZ)

    def __call__(self, frames: VocoderFrames) -> np.ndarray:
        voiced, count = frames.f0_hz > 0, len(frames.f0_hz)
        spectra = _noise()[np.arange(self._frames, self._frames + count) % NOISE_FRAMES]
        amplitudes = cepstra.log_amplitudes(frames.cepstra[voiced])
        phases = cepstra.minimum_phases(frames.cepstra[voiced])
        if len(phases):
            breath_db = frames.breath_db[voiced].clip(*BREATH_LIMITS_DB) @ BREATH_SHAPES
            log_breath = breath_db * cepstra.NEPERS_PER_DB
            harmonic = _BINS_HZ / frames.f0_hz[voiced, None].astype(np.float32)
            above_rumble = ramp(harmonic, BREATH_FROM_HARMONIC)
            spectra[voiced] *= _response(amplitudes + log_breath, phases) * above_rumble
            amplitudes += 0.5 * np.log(1 - np.exp(2 * log_breath))
        if len(phases) < count:
            unvoiced = selected(frames, ~voiced) if len(phases) else frames
            spectra[~voiced] = self._refiltered(unvoiced, spectra[~voiced])
        if frames.passed.any():
            spectra *= 1 - frames.passed[:, None]
            amplitudes += np.log(1 - frames.passed[voiced, None] + np.float32(1e-30))
        samples = self._overlap_add(spectra, count)
        self._frames += count
        periodic = self._harmonics(frames.f0_hz, amplitudes, phases)
        return samples + periodic[len(periodic) - len(samples) :]

    def _refiltered(self, frames: VocoderFrames, noise: np.ndarray) -> np.ndarray:
        """The input's spectra with their envelopes replaced, which keeps bursts and friction real.

        Each is flattened by its own short window: a longer one would let an onset through too loud.
        Plain noise stands in for what is not the speaker's, such as music or a room's echo.
        """
        spectra = short_time_spectra(self._heard, ANALYSIS_RATE_HZ, frames.origins, centred=True)
        own = cepstra.from_power(_smoothed(np.abs(spectra) ** 2))
        strength = frames.strength[:, None]
        foreign = strength * np.maximum(1 - frames.mask / OWN_SHARE, 0) @ _MASK_SHAPES
        flat = spectra * _filter(-own) * np.sqrt(np.abs(1 - foreign)) + noise * np.sqrt(foreign)
        return flat * _filter(own + strength * (frames.cepstra - own))


@cache
def _noise() -> np.ndarray:
    """Spectra of white noise that join up in a ring. The same input gives the same output."""
    samples = np.random.default_rng(0).standard_normal(NOISE_FRAMES * HOP, np.float32)
    ring = Tape(np.append(samples, samples[:HOP]))
    return short_time_spectra(ring, ANALYSIS_RATE_HZ, np.arange(1, NOISE_FRAMES + 1))


def _smoothed(power: np.ndarray) -> np.ndarray:
    reach = WHITENING_BINS // 2
    mirrored = np.concatenate([power[:, reach:0:-1], power, power[:, -2 : -reach - 2 : -1]], axis=1)
    total = mirrored[:, : power.shape[1]].copy()
    for shift in range(1, WHITENING_BINS):
        total += mirrored[:, shift : shift + power.shape[1]]
    return total / WHITENING_BINS


def _filter(envelopes: np.ndarray) -> np.ndarray:
    return _response(cepstra.log_amplitudes(envelopes), cepstra.minimum_phases(envelopes))


def _response(log_amplitudes: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """NumPy's complex exp is several times slower than its three real functions."""
    response, amplitudes = np.empty(phases.shape, np.complex64), np.exp(log_amplitudes)
    response.real, response.imag = amplitudes * np.cos(phases), amplitudes * np.sin(phases)
    return response
