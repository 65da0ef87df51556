"""How to train a voice."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from pipeline.config.reading import Reading
from pipeline.errors import InputError


class PhoneSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The shape of the phone HMMs, and how they are trained."""

    states: Annotated[int, Meta(ge=1, le=8)] = 3  # of a phone
    gaussians: Annotated[int, Meta(ge=1, le=64)] = 4  # of a state, at the most
    rounds: Annotated[int, Meta(ge=1, le=200)] = 9
    training: Literal["viterbi", "baum-welch"] = "viterbi"


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to train a voice."""

    source: Reading = Reading()
    target: Reading = Reading()
    method: Literal["retrieval", "gmm", "joint"] = "retrieval"
    encoder: str | None = None
    same_names_same_text: bool = False
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    phones: PhoneSettings = PhoneSettings()
    clusters: Annotated[int, Meta(ge=1, le=50_000)] | None = None  # None: as the speech allows
    neighbours: Annotated[int, Meta(ge=1, le=64)] = 8  # the clusters that retrieval averages


def check_settings(settings: Settings) -> None:
    """Refuse what the method would ignore."""
    if settings.method != "retrieval" and settings.neighbours != Settings().neighbours:
        raise InputError(
            f"The setting neighbours does nothing for the method {settings.method}, which weighs "
            "all its clusters. Leave it out."
        )
    if settings.method == "joint" and settings.encoder:
        raise InputError("The method joint uses no encoder. Leave the setting encoder out.")
