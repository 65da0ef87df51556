"""The first stages of the converter, which training shares: what is said, and at what pitch."""

from functools import cache
from typing import NamedTuple, Protocol

import numpy as np

from hmmabn.fixed_lag import FixedLagViterbi
from pipeline.clock import ANALYSIS_RATE_HZ, HOP, frame_count
from pipeline.features import mfcc, pitch
from pipeline.features.encoder_input import BANDS, MASK_BANDS, band_powers
from pipeline.features.phone_encoder import Encoded, PhoneEncoder
from pipeline.streaming import Backlog, Tape

PITCHES_HZ = pitch.PitchRange(45, 900).steps_hz
WINDOWS_MEET_HZ = (100, 140)  # a long window hears the lower pitches, and a short one the higher
PITCH_LAG_FRAMES = 12
GUESS_COST, GUESS_OCTAVES = 0.35, (0.15, 0.9)  # for straying from the encoder's pitch
MASKED_GUESS_COST = 1.5  # more, where other sound covers the harmonics
CLEARLY_PERIODIC = 0.55
HALVING_COST = ([400, 550], [1, 3])  # by Hz: the encoder has heard few voices so high
VOICING_LOG_ODDS, UNVOICED_SCORES = (-6, -2, 0, 3), (0.95, 0.7, 0.5, 0.2)  # by the encoder's
EARLY_UNVOICED_SCORES = (0.95, 0.6, 0.35, 0.05)  # with no lag, a doubted onset cannot be won back
_OCTAVE, _PITCH_BANDS = pitch.STEPS_PER_OCTAVE, 6
_HALVING = np.interp(PITCHES_HZ[_OCTAVE:], *HALVING_COST).astype(np.float32)
_OCTAVES = np.log2(PITCHES_HZ).astype(np.float32)


class Heard(NamedTuple):
    """All that is known of each frame of the input."""

    power: np.ndarray  # (frames, bins)
    content: np.ndarray  # the next six are the phone encoder's
    mask: np.ndarray
    level_db: np.ndarray
    speech: np.ndarray  # as a probability
    register: np.ndarray
    clarity_db: np.ndarray
    direct_db: np.ndarray  # the A-weighted level of the speech, without noise and reverberation
    f0_hz: np.ndarray  # 0 where unvoiced
    periodicity: np.ndarray  # at the best pitch


class _Spectra(NamedTuple):
    power: np.ndarray
    bands: np.ndarray


class Encoder(Protocol):
    """A stage from band powers to Encoded frames."""

    look_ahead: int

    def __call__(self, bands: np.ndarray, last: bool) -> Encoded | None: ...


class Analyser:
    """A stage that makes Heard frames of the samples, at the analysis rate, on a tape."""

    def __init__(self, tape: Tape, early: bool = False, encoder: Encoder | None = None) -> None:
        self._tape, self._encoder = tape, encoder or PhoneEncoder(early)
        lag = 0 if early else PITCH_LAG_FRAMES
        self._unvoiced_scores = EARLY_UNVOICED_SCORES if early else UNVOICED_SCORES
        self._viterbi = FixedLagViterbi(pitch.contour_graph(len(PITCHES_HZ)), lag)
        self.look_ahead = self._encoder.look_ahead + lag  # frames, beyond half a window
        self._framed = self._encoded = self.done = 0
        self._spectra, self._heard = Backlog[_Spectra](), Backlog[Heard]()

    def __call__(self, last: bool) -> Heard | None:
        ready = frame_count(self._tape.end - (0 if last else mfcc.WINDOW // 2), ANALYSIS_RATE_HZ)
        if ready <= self._framed:
            return None
        windows = self._tape.windows(np.arange(self._framed, ready) * HOP, mfcc.WINDOW // 2)
        power, self._framed = mfcc.window_spectra(windows), ready
        bands = band_powers(power)
        self._spectra.push(_Spectra(power, bands))
        if (encoded := self._encoder(bands, last)) is None:
            return None
        path = self._viterbi(self._weigh_pitches(encoded), last)
        if not len(path):
            return None
        frames, self.done = self.done + np.arange(len(path)), self.done + len(path)
        f0_hz = pitch.refined(self._tape, frames, _PITCHES_OR_NONE_HZ[path])
        return self._heard.take(len(path))._replace(f0_hz=f0_hz)

    def _weigh_pitches(self, encoded: Encoded) -> np.ndarray:
        """The table for the pitch's search. The frames then wait for its result."""
        count = len(encoded.content)
        frames, self._encoded = self._encoded + np.arange(count), self._encoded + count
        table = np.zeros((count, len(PITCHES_HZ) + 1), np.float32)
        for periodicity, steps, shares in _windows():
            table[:, steps] += periodicity(self._tape, frames)[0] * shares
        power, bands = self._spectra.take(count)
        direct = np.sum((bands @ _A_WEIGHTS) * encoded.mask, axis=1)
        speech = _probability(encoded.speech)
        self._heard.push(
            Heard(
                power,
                encoded.content,
                encoded.mask,
                encoded.level_db,
                speech,
                encoded.register,
                encoded.clarity_db,
                10 * np.log10(direct + np.float32(1e-20)),
                np.zeros(count),
                table.max(axis=1),
            )
        )
        # A sound is as periodic an octave lower, so that pitch must not stand where this one does.
        table[:, : -1 - _OCTAVE] -= _HALVING * np.maximum(
            table[:, _OCTAVE:-1] - CLEARLY_PERIODIC, 0
        )
        strayed = np.abs(_OCTAVES - encoded.pitch[:, None]) - GUESS_OCTAVES[0]
        foreign = 1 - encoded.mask[:, :_PITCH_BANDS].mean(axis=1)
        trust = GUESS_COST * _probability(encoded.voicing) + MASKED_GUESS_COST * foreign * speech
        table[:, :-1] -= trust[:, None] * strayed.clip(0, GUESS_OCTAVES[1])
        table[:, -1] = np.interp(encoded.voicing, VOICING_LOG_ODDS, self._unvoiced_scores)
        return table


def hear(low: np.ndarray, early: bool = False) -> Heard:
    """All the frames of some samples at the analysis rate."""
    heard = Analyser(Tape(low), early)(last=True)
    assert heard is not None
    return heard


def _probability(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


@cache
def _windows() -> list[tuple[pitch.Periodicity, slice, np.ndarray]]:
    """Each window's measure, the pitches that it hears, and its share in them."""
    first, stop = np.searchsorted(PITCHES_HZ, WINDOWS_MEET_HZ)
    short = np.interp(PITCHES_HZ, WINDOWS_MEET_HZ, (0, 1)).astype(np.float32)
    parts = (slice(stop), 1 - short), (slice(first, len(PITCHES_HZ)), short)
    return [(pitch.Periodicity(PITCHES_HZ[steps]), steps, share[steps]) for steps, share in parts]


_PITCHES_OR_NONE_HZ = np.append(PITCHES_HZ, 0.0)
# (BANDS, MASK_BANDS) weighs the bands and joins them.
_A_WEIGHTS = (
    np.repeat(np.eye(MASK_BANDS), BANDS // MASK_BANDS, axis=0)
    * mfcc.a_weights(mfcc.corners_hz(BANDS)[1:-1, None])
).astype(np.float32)
