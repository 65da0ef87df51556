"""VocoderFrames become samples at the input's rate, over its whole band, unclipped."""

import numpy as np

from pipeline.audio.resampler import Resampler
from pipeline.clock import ANALYSIS_RATE_HZ, FRAMES_PER_S
from pipeline.features import cepstra, spectra
from pipeline.streaming import Tape, joined, selected
from pipeline.synthesis.limiter import Limiter
from pipeline.synthesis.records import VocoderFrames
from pipeline.synthesis.vocoder import Vocoder

CROSSOVER_HZ = (7_400, 8_100)  # where resampling fades the low band out
SEAM_HZ = np.array([5_000, 7_200])  # the top of the low band, whose gain carries on above it
MOST_HIGH_BAND_GAIN = 3.0  # nepers
MOST_FRAMES = 200  # at once: at high rates, their spectra are large
LIVE_ATTACK_S, ATTACK_S = 0.0015, 0.01  # of the limiter
_SEAM = slice(*np.searchsorted(cepstra.BINS_HZ, SEAM_HZ))


class Renderer:
    """The last stage. `heard` holds the input at its own rate, and `low` at the analysis rate."""

    def __init__(self, heard: Tape, low: Tape, rate_hz: int, high_bands: int, live: bool) -> None:
        self._heard, self._rate_hz = heard, rate_hz
        self._vocoder, self._resampler = Vocoder(low), Resampler(ANALYSIS_RATE_HZ, rate_hz)
        self._overlap_add, self._own = spectra.OverlapAdd(rate_hz), np.empty(0, np.float32)
        self._limiter = Limiter(rate_hz, LIVE_ATTACK_S if live else ATTACK_S)
        self.look_ahead_s = (
            1 / FRAMES_PER_S  # a sample is made of the frames on both sides of it
            + self._resampler.look_ahead / ANALYSIS_RATE_HZ
            + self._limiter.look_ahead / rate_hz
        )
        # Bands that the target's recordings lacked take the gain of the highest one known.
        count, bins_hz = min(high_bands, spectra.high_band_count(rate_hz)), spectra.bins_hz(rate_hz)
        edges_hz = spectra.HIGH_BAND_EDGES_HZ[: count + 1]
        self._edges_hz, self._bands = np.append(SEAM_HZ, edges_hz), np.r_[0, 2 : count + 2]
        centres_hz = np.append(CROSSOVER_HZ[0], (edges_hz[:-1] + edges_hz[1:]) / 2)
        shapes = [np.interp(bins_hz, centres_hz, row) for row in np.eye(count + 1)]
        self._shapes = (shapes * np.interp(bins_hz, CROSSOVER_HZ, [0, 1])).astype(np.float32)

    def __call__(self, frames: VocoderFrames, last: bool) -> np.ndarray:
        """On the last call, the samples run on past the end."""
        if (count := len(frames.origins)) <= MOST_FRAMES:
            return self._render(frames, last)
        parts = [slice(start, start + MOST_FRAMES) for start in range(0, count, MOST_FRAMES)]
        made = [self._render(selected(frames, part), last and part is parts[-1]) for part in parts]
        return np.concatenate(made)

    def _render(self, frames: VocoderFrames, last: bool) -> np.ndarray:
        if last:  # so that they reach past the last frame's centre
            frames = joined(frames, selected(frames, slice(-1, None)))
            frames.origins[-1] += 1
        made = self._resampler(self._vocoder(frames), last)
        own = self._overlap_add(self._own_sound(frames), len(frames.origins))
        own = np.concatenate([self._own, own])
        count = min(len(made), len(own))
        self._own = own[count:]
        return self._limiter(made[:count] + own[:count], last)

    def _own_sound(self, frames: VocoderFrames) -> np.ndarray | None:
        """The spectra of what is heard of the input: its high band, and all of what passes."""
        if self._rate_hz <= ANALYSIS_RATE_HZ and not frames.passed.any():
            return None
        heard = spectra.short_time_spectra(self._heard, self._rate_hz, frames.origins)
        gains = frames.passed[:, None]
        if self._rate_hz > ANALYSIS_RATE_HZ:
            gains = gains + (1 - gains) * self._high_band_gains(frames, heard) @ self._shapes
        return heard * gains

    def _high_band_gains(self, frames: VocoderFrames, heard: np.ndarray) -> np.ndarray:
        """(frames, 1 + bands) that bring the seam and each band to the target's level."""
        seam = np.exp(2 * cepstra.log_amplitudes(frames.cepstra)[:, _SEAM]).mean(axis=1)
        wanted = [
            0.5 * np.log(seam + np.float32(1e-30)),
            frames.high_band[:, : len(self._shapes) - 1],
        ]
        found = spectra.band_amplitudes(heard, self._rate_hz, self._edges_hz)[:, self._bands]
        gains = np.minimum(np.column_stack(wanted) - found, MOST_HIGH_BAND_GAIN)
        return np.exp(gains * frames.strength[:, None])
