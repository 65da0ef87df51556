"""How to apply a voice."""

from typing import Annotated

import msgspec
from msgspec import Meta


class Controls(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to apply a voice."""

    pitch_shift_semitones: Annotated[float, Meta(ge=-24, le=24)] = 0.0
    strength: Annotated[float, Meta(ge=0, le=1)] = 1.0
    target_rate: bool = False
    intonation: Annotated[float, Meta(ge=0, le=1)] = 1.0  # from the source's to the target's
    keep_pitch: bool = False
