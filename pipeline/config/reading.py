"""How to read a corpus."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pipeline.errors import InputError


class Reading(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to read one speaker's corpus."""

    language: str = "en-us"
    speaker: str | None = None
    lexicon: str | None = None
    encoding: str = "utf-8"
    channel: Annotated[int, Meta(ge=1)] | None = None
    phones: Literal["ipa", "arpabet", "x-sampa"] | None = None  # None: as the user writes them
    sentence_tier: str | None = None
    word_tier: str | None = None
    phone_tier: str | None = None


def check_reading(reading: Reading) -> None:
    try:
        "".encode(reading.encoding)
    except LookupError as error:
        raise InputError(
            f"Unknown encoding {reading.encoding!r}. Give one such as utf-8, cp1251 or latin-1."
        ) from error
    if reading.lexicon is not None and not Path(reading.lexicon).is_file():
        raise InputError(f"There is no lexicon file at {reading.lexicon}. Check the path.")
