"""Settings and their defaults."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta


class Reading(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to read one speaker's corpus."""

    language: str = "en-us"
    speaker: str | None = None
    lexicon: str | None = None
    encoding: str = "utf-8"


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to train a voice."""

    source: Reading = Reading()
    target: Reading = Reading()
    method: Literal["retrieval", "gmm"] = "retrieval"
    encoder: str | None = None
    same_names_same_text: bool = False
    seed: Annotated[int, Meta(ge=0)] = 0


class Controls(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to apply a voice."""

    pitch_shift_semitones: Annotated[float, Meta(ge=-24, le=24)] = 0.0
    strength: Annotated[float, Meta(ge=0, le=1)] = 1.0
    target_rate: bool = False
