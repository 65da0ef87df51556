"""The source's profile, learnt from the input as it arrives.

The speaker's median pitch is the hidden state of an HMM. It drifts slowly, and jumps when the
speaker changes, which is likeliest in a pause. A jump also makes the other statistics start afresh.
"""

import numpy as np

from hmmabn.arithmetic import fast_kernel
from pipeline.conversion.records import Profile, Source
from pipeline.conversion.running import RunningMean
from pipeline.features.analyser import Heard
from pipeline.features.pitch import SpeakerPitch
from pipeline.streaming import Backlog, Context

LOOK_AHEAD = 300  # frames, of each statistic
MEDIANS = np.arange(np.log2(48), np.log2(800), 1 / 24)
# A frame's evidence, in nats an octave. It is slight, as a syllable's frames all say the same.
PITCH_NATS, FURTHEST_OCTAVES = 0.4, 0.7
# Live, at the start of a phrase, the encoder's guess says more than the pitch so far.
REGISTER_NATS, PHRASE_START_FRAMES, PAUSE_FRAMES = 1.0, 25, 30
CHANGE_IN_PAUSE = 0.02  # in all of a long one
CHANGE_IN_SPEECH = 1e-7  # in each frame without voicing
DRIFT = 2e-3  # to each neighbouring median, in each voiced frame
FAMILIAR_PRIOR = 0.7
SHARPNESS = 4  # the power of the posterior whose mean is read: near its mode, yet it never jumps
FORGETTING = 10  # live: what the other statistics lose, by the square of how far belief moves
MEMORY_FRAMES = 1_500  # of speech
USUAL_DEVIATION_OCTAVES, USUAL_DEVIATION_FRAMES = 0.155, 150
SPREAD_PER_DEVIATION = 2.55


class Profiler:
    """A stage that gives each Heard frame its Profile."""

    def __init__(self, known: SpeakerPitch | None, live: bool) -> None:
        lag = 0 if live else LOOK_AHEAD
        self.look_ahead, self._context, self._waiting = (
            2 * lag,
            Context(0, lag, 0),
            Backlog[Heard](),
        )
        self._deviation = RunningMean[Source](lag, USUAL_DEVIATION_OCTAVES, USUAL_DEVIATION_FRAMES)
        # The last state is the known source, whose median does not drift.
        self._known, familiar = known, FAMILIAR_PRIOR if known else 0
        self._medians = np.append(MEDIANS, np.log2(known.median_hz) if known else 0)
        self._prior = np.append(np.full(len(MEDIANS), (1 - familiar) / len(MEDIANS)), familiar)
        self._belief, self._rested = self._prior.copy(), np.ones(1)
        self._register_nats = REGISTER_NATS if live else 0.0

    def __call__(self, heard: Heard, last: bool) -> Source | None:
        self._waiting.push(heard)
        rows = _evidence(
            heard.f0_hz,
            heard.speech,
            heard.register,
            self._register_nats,
            self._medians,
            self._rested,
        )
        if (window := self._context(rows, last)) is None:
            return None
        heard = self._waiting.take(len(window) - self._context.after)
        median, change, familiar = _smooth(
            window, heard.register, self._medians, self._prior, self._belief
        )
        retention = (1 - change) * (1 - heard.speech / MEMORY_FRAMES)
        source = Source(heard, Profile(median, median, retention, familiar))
        deviations = np.abs(source.octaves).clip(max=FURTHEST_OCTAVES)
        weights = (heard.f0_hz > 0) * heard.speech
        if not (ready := self._deviation(source, deviations[:, None], weights, retention, last)):
            return None
        (heard, profile), spread = ready[0], SPREAD_PER_DEVIATION * ready[1][:, 0]
        if self._known:
            spread = spread + profile.familiar * (self._known.spread_octaves - spread)
        return Source(heard, profile._replace(spread_octaves=spread))


@fast_kernel
def _evidence(
    f0_hz: np.ndarray,
    speech: np.ndarray,
    register: np.ndarray,
    register_nats: float,
    medians: np.ndarray,
    rested: np.ndarray,
) -> np.ndarray:
    """Each frame's likelihood in each state; then its chance of a change, and its drift.

    `rested` rises to 1 in a pause, and falls again as a phrase goes on.
    """
    rows = np.ones((len(f0_hz), len(medians) + 2))
    for t in range(len(f0_hz)):
        spoken = min(max(2 * speech[t] - 0.5, 0), 1) ** 2
        rest = (1 - rested[0]) * (1 - speech[t]) ** 2 / PAUSE_FRAMES
        rested[0] += rest
        rows[t, -2], rows[t, -1] = CHANGE_IN_PAUSE * rest + CHANGE_IN_SPEECH * spoken, 0
        if f0_hz[t] and spoken:
            rows[t, -2], rows[t, -1], pitch = 0, DRIFT * spoken, np.log2(f0_hz[t])
            for k in range(len(medians)):
                nats = PITCH_NATS * min(abs(pitch - medians[k]), FURTHEST_OCTAVES)
                guess = min(abs(register[t] - medians[k]), FURTHEST_OCTAVES / 2)
                rows[t, k] = np.exp(-spoken * (nats + register_nats * rested[0] * guess))
            rested[0] *= 1 - spoken / PHRASE_START_FRAMES
    return rows


@fast_kernel
def _smooth(
    window: np.ndarray,
    register: np.ndarray,
    medians: np.ndarray,
    prior: np.ndarray,
    belief: np.ndarray,
) -> np.ndarray:
    """Each frame's expected median, chance of a change and chance of being the known source.

    The forward pass goes on in `belief`. Drift is left out of the short backward pass.
    """
    found, states, lag = np.empty((3, len(register))), len(medians), len(window) - len(register)
    ahead, kept = np.empty(states), np.empty(states)
    for t in range(len(window) - lag):
        ahead[:] = 1
        for later in range(t + lag, t, -1):
            change = window[later, -2]
            if change:
                fresh = 0.0
                for k in range(states):
                    fresh += prior[k] * ahead[k]
                for k in range(states):
                    ahead[k] = (1 - change) * ahead[k] / fresh + change
            elif window[later, -1]:
                for k in range(states):
                    ahead[k] *= window[later, k]
        change, drift = window[t, -2], window[t, -1]
        for k in range(states - 1):
            around = belief[max(k - 1, 0)] + belief[min(k + 1, states - 2)]
            kept[k] = belief[k] + drift * (around - 2 * belief[k])
        kept[-1] = belief[-1]
        total = weight = changed = 0.0
        for k in range(states):
            # The floor lets any median be reached in the end, as when a singer leaps.
            belief[k] = ((1 - change) * kept[k] + (change + 1e-30) * prior[k]) * window[t, k]
            total += belief[k]
            weight += belief[k] * ahead[k]
            changed += change * prior[k] * ahead[k]
        familiar, median, sharp = belief[-1] * ahead[-1] / weight, 0.0, 1e-300
        for k in range(states - 1):
            share = (belief[k] * ahead[k] / weight) ** SHARPNESS
            share /= 1 + (8 * (register[t] - medians[k])) ** 4 * (
                not lag
            )  # tells before any evidence
            median, sharp = median + share * medians[k], sharp + share
        found[0, t] = familiar * medians[-1] + (1 - familiar) * median / sharp
        found[1, t], found[2, t] = changed / weight, familiar
        if not lag:  # a change is seen only afterwards, by how much belief has had to move
            moved = 0.0
            for k in range(states):
                moved += abs(belief[k] / total - kept[k]) / 2
            found[1, t] = min(FORGETTING * moved * moved, 1)
        for k in range(states):
            belief[k] /= total
    return found
