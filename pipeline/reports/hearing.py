"""Each system's reading of an utterance, analysed for the measures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pipeline.audio.files import read_blocks
from pipeline.config import Controls
from pipeline.corpus.records import Utterance
from pipeline.features import world
from pipeline.features.long_recordings import pieces
from pipeline.features.pitch import WIDEST, PitchRange
from pipeline.parallel import parallel_map
from pipeline.reports.formats import flac_text
from pipeline.reports.measures import Track, audible_track
from pipeline.reports.records import RESYNTHESIS, SOURCE, TARGET
from pipeline.voice import Voice

CLIP_S = 15


class Heard(NamedTuple):
    track: Track
    flac: str  # the opening in base 64, where it was asked for


Hearing = dict[str, Heard]  # of one utterance, by system


@dataclass(frozen=True)
class Listener:
    voices: dict[str, Voice]  # by system
    controls: Controls
    source_pitch: PitchRange
    target_pitch: PitchRange

    def hear(
        self, sources: Sequence[Utterance], targets: Sequence[Utterance], with_clips: bool
    ) -> tuple[list[Hearing], list[Hearing]]:
        return (
            parallel_map(partial(self._source, with_clips), sources, "Converting the source"),
            parallel_map(partial(self._target, with_clips), targets, "Analysing the target"),
        )

    def _source(self, with_clip: bool, utterance: Utterance) -> Hearing:
        hear = partial(_hear, utterance.rate_hz, with_clip)
        hearing = {SOURCE: hear(read_blocks(utterance), self.source_pitch, "Source speech")}
        for system, voice in self.voices.items():
            blocks = voice.convert_blocks(read_blocks(utterance), utterance.rate_hz, self.controls)
            hearing[system] = hear(blocks, self._converted_range(voice), "Converted speech")
        return hearing

    def _target(self, with_clip: bool, utterance: Utterance) -> Hearing:
        hear, pitch = partial(_hear, utterance.rate_hz, with_clip), self.target_pitch
        resynthesised = (
            world.resynthesise(piece, utterance.rate_hz, pitch)
            for piece in pieces(read_blocks(utterance), utterance.rate_hz)
        )
        return {
            TARGET: hear(read_blocks(utterance), pitch, "Target speech"),
            RESYNTHESIS: hear(resynthesised, pitch, "Resynthesised speech"),
        }

    def _converted_range(self, voice: Voice) -> PitchRange:
        """Wide enough for what the controls do to the pitch."""
        controls = self.controls
        ranges: list[PitchRange] = [voice.target_pitch]
        if controls.strength < 1 or controls.keep_pitch:
            ranges.append(self.source_pitch)
        shift = 2 ** (controls.pitch_shift_semitones / 12)
        return PitchRange(
            max(shift * min(each.floor_hz for each in ranges), WIDEST.floor_hz),
            min(shift * max(each.ceiling_hz for each in ranges), WIDEST.ceiling_hz),
        )


def _hear(
    rate_hz: int, with_clip: bool, blocks: Iterable[np.ndarray], pitch: PitchRange, title: str
) -> Heard:
    analysed, clip = [], ""
    for samples in pieces(blocks, rate_hz):
        if with_clip and not clip:
            clip = flac_text(samples[: CLIP_S * rate_hz], rate_hz, title)
        analysed.append(world.analyse(samples, rate_hz, pitch))
    return Heard(audible_track(analysed), clip)
