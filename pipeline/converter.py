"""The one converter: a chain of stages that keep their own state and take blocks of any size.

Files give each stage a long look-ahead. Live sound gives them none but the encoder's.
"""

from typing import NamedTuple

import numpy as np

from pipeline.audio.resampler import Resampler
from pipeline.clock import ANALYSIS_RATE_HZ, FRAMES_PER_S, HOP
from pipeline.config import Controls
from pipeline.conversion.cepstral_keys import CepstralKey
from pipeline.conversion.loudness import Levelled, Loudness
from pipeline.conversion.model import Model
from pipeline.conversion.passing import Passing
from pipeline.conversion.postfilter import Postfiltering
from pipeline.conversion.profile import Profiler
from pipeline.conversion.prosody import Intoning
from pipeline.conversion.residual import Residual
from pipeline.conversion.timing import Retiming
from pipeline.conversion.trajectory import Trajectory
from pipeline.features import cepstra, cheaptrick, excitation, mfcc
from pipeline.features.analyser import Analyser, Heard
from pipeline.features.cepstral_analyser import CepstralAnalyser
from pipeline.features.pitch import REFINING_REACH
from pipeline.features.wav2vec2 import MARGIN_FRAMES, Wav2Vec2Stage
from pipeline.streaming import Tape
from pipeline.synthesis.records import VocoderFrames
from pipeline.synthesis.renderer import Renderer

SILENT_DB = -80  # passing this is not worth reporting
_KEPT_FRAMES = REFINING_REACH // HOP + 2  # of samples, behind the frame that a stage is at


class Analysed(NamedTuple):
    """A block between the converter's two halves, which may run on two cores."""

    samples: np.ndarray
    low: np.ndarray  # at the analysis rate
    heard: Heard | None
    last: bool


class Hearing:
    """The first half: from samples to what is heard in them."""

    def __init__(self, model: Model, rate_hz: int, live: bool) -> None:
        self._resampler, self._low = Resampler(rate_hz, ANALYSIS_RATE_HZ), Tape()
        self._analyser = _analyser(model, self._low, live)
        self._wav2vec2 = model.wav2vec2 and Wav2Vec2Stage(model.wav2vec2, self._low)
        frames = self._analyser.look_ahead + (self._wav2vec2.look_ahead if self._wav2vec2 else 0)
        self.look_ahead_s = (
            self._resampler.look_ahead / rate_hz
            + mfcc.WINDOW / 2 / ANALYSIS_RATE_HZ
            + frames / FRAMES_PER_S
        )

    def __call__(self, samples: np.ndarray, last: bool) -> Analysed:
        self._low.push(low := self._resampler(samples, last))
        heard, oldest = self._analyser(last), self._analyser.done - _KEPT_FRAMES
        if self._wav2vec2:
            heard = heard and self._wav2vec2(heard, last)
            oldest = self._wav2vec2.done - MARGIN_FRAMES
        self._low.forget(oldest * HOP)
        return Analysed(samples, low, heard, last)


def _analyser(model: Model, low: Tape, live: bool) -> Analyser:
    if isinstance(model.key, CepstralKey) and model.source_pitch:
        return CepstralAnalyser(low, live, model.source_pitch.median_hz)
    return Analyser(low, early=live)


class Speaking:
    """The second half: from what is heard to samples in the target's voice."""

    def __init__(self, model: Model, rate_hz: int, controls: Controls, live: bool) -> None:
        self._model, self._rate_hz, self.controls = model, rate_hz, controls
        self._input, self._low = Tape(), Tape()
        self._profiler, self._keys = (
            Profiler(model.source_pitch, live),
            model.key.stage(rate_hz, live),
        )
        self._trajectory = Trajectory(model.step_weight, live)
        self._loudness = Loudness(model.carrying.level_share, live)
        postfilter = (live and model.live_postfilter) or model.postfilter
        attack = 0 if live else model.attack  # the live postfilter, being causal, has its own
        self._refining: list[Residual | Postfiltering] = [Postfiltering(postfilter, live, attack)]
        if model.carrying.share:
            self._refining.insert(0, Residual(model.carrying, model.target_pitch, rate_hz, live))
        self._intoning = Intoning(model.target_pitch, model.intonation, live)
        # Live, the start of a word cannot be told from other sound in time, so nothing passes.
        self._passing, self._passed = None if live else Passing(), np.empty(0, np.float32)
        self._retiming = Retiming() if controls.target_rate else None
        self._renderer = Renderer(self._input, self._low, rate_hz, len(model.high_band.bias), live)
        frames = self._profiler.look_ahead + self._keys.look_ahead + self._trajectory.look_ahead
        frames += sum(
            stage.look_ahead for stage in [*self._refining, self._intoning, self._loudness]
        )
        assert not self._passing or self._passing.look_ahead <= frames
        self.look_ahead_s = frames / FRAMES_PER_S + self._renderer.look_ahead_s
        self._frames = self._made = 0
        self.passed_s = 0.0  # of sound that was left as it is

    def __call__(self, block: Analysed) -> np.ndarray:
        self._input.push(block.samples)
        self._low.push(block.low)
        levelled = block.heard and self._predict(block.heard, block.last)
        frames = levelled and self._vocoder_frames(levelled)
        if levelled and frames and self._retiming:
            paces = self._model.key.paces(levelled.predicted)
            frames = self._retiming(frames, levelled.predicted, paces, block.last)
        if frames is None:
            return np.empty(0, np.float32)
        samples = self._renderer(frames, block.last)
        oldest = int(frames.origins[-1]) - _KEPT_FRAMES
        self._low.forget(oldest * HOP)
        self._input.forget(oldest * self._rate_hz // FRAMES_PER_S)
        if block.last:
            longer_s = self._retiming.lengthening / FRAMES_PER_S if self._retiming else 0
            samples = samples[: self._input.end + round(longer_s * self._rate_hz) - self._made]
        self._made += len(samples)
        return samples

    def _predict(self, heard: Heard, last: bool) -> Levelled | None:
        if self._passing and (passed := self._passing(heard, last)) is not None:
            self._passed = np.concatenate([self._passed, passed])
        source = self._profiler(heard, last)
        keyed = source and self._keys(source, last)
        predicted = keyed and self._trajectory(keyed, self._model.mapping(keyed.query), last)
        for stage in self._refining:
            predicted = predicted and stage(predicted, last)
        predicted = predicted and self._intoning(predicted, self.controls, last)
        return predicted and self._loudness(predicted, last)

    def _vocoder_frames(self, levelled: Levelled) -> VocoderFrames:
        (predicted, gain_db), model, controls = levelled, self._model, self.controls
        heard, count = predicted.source.heard, len(gain_db)
        origins, self._frames = self._frames + np.arange(count), self._frames + count
        envelopes = cepstra.amplified(predicted.cepstra, gain_db)
        breath_db = model.breath(predicted.cepstra)
        if controls.strength < 1 and (voiced := predicted.f0_hz > 0).any():
            own = self._own_timbre(origins[voiced], heard.f0_hz[voiced])
            for converted, theirs in zip((envelopes, breath_db), own, strict=True):
                converted[voiced] += (1 - controls.strength) * (theirs - converted[voiced])
        passed = np.zeros(count, np.float32)
        if self._passing:
            passed, self._passed = self._passed[:count], self._passed[count:]
            audible = mfcc.level_db(heard.power) > SILENT_DB
            self.passed_s += int(np.sum(audible & (passed > 0.5))) / FRAMES_PER_S
        return VocoderFrames(
            predicted.f0_hz,
            envelopes,
            model.high_band(predicted.cepstra) + gain_db[:, None] * cepstra.NEPERS_PER_DB,
            breath_db,
            heard.mask * predicted.source.presence[:, None],
            np.full(count, controls.strength, np.float32),
            passed,
            origins,
        )

    def _own_timbre(self, frames: np.ndarray, f0_hz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The input's envelope and breath."""
        start = frames[0] * HOP - REFINING_REACH
        low = self._low.read(start, frames[-1] * HOP + REFINING_REACH).astype(np.float64)
        where = low, frames * HOP - start, f0_hz
        envelopes = excitation.exact_harmonics(cheaptrick.envelopes(*where), *where)
        return envelopes + excitation.sharpening(*where), excitation.breath_db(*where)
