"""Settings: their defaults, their limits, and the TOML files that change them."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta

from pipeline.errors import InputError

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries the checkout's configs/ within the package.
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class Reading(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to read one speaker's corpus."""

    language: str = "en-us"
    speaker: str | None = None
    lexicon: str | None = None
    encoding: str = "utf-8"
    channel: Annotated[int, Meta(ge=1)] | None = None


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to train a voice."""

    source: Reading = Reading()
    target: Reading = Reading()
    method: Literal["retrieval", "gmm"] = "retrieval"
    encoder: str | None = None
    same_names_same_text: bool = False
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0


class Controls(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to apply a voice."""

    pitch_shift_semitones: Annotated[float, Meta(ge=-24, le=24)] = 0.0
    strength: Annotated[float, Meta(ge=0, le=1)] = 1.0
    target_rate: bool = False


Record = TypeVar("Record", Reading, Settings, Controls)


def validated(record: Record) -> Record:
    """The record in plain types, or an InputError that names its impossible setting."""
    return _build(type(record), msgspec.to_builtins(record, enc_hook=_plain))


def changed(record: Record, **values: Any) -> Record:
    """The record with each value that is not None put in."""
    given = {name: value for name, value in values.items() if value is not None}
    return validated(msgspec.structs.replace(record, **given))


def load_settings(preset_or_file: str | os.PathLike[str] = "default") -> Settings:
    """Settings from a preset's name or a TOML file. Paths in a file are relative to that file."""
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    path = presets.get(os.fspath(preset_or_file).lower(), Path(preset_or_file))
    if not path.is_file():
        raise InputError(f"{path} is neither a settings file nor a preset ({', '.join(presets)}).")
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
        _anchor_paths(values, path.absolute().parent)
        return _build(Settings, values)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        example = 'Write lines such as method = "gmm", with text in straight quotes.'
        raise InputError(f"{path} is not valid TOML: {error}. {example}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _anchor_paths(values: dict[str, Any], folder: Path) -> None:
    for side in (values.get("source"), values.get("target")):
        if isinstance(side, dict) and isinstance(side.get("lexicon"), str):
            side["lexicon"] = str(folder / Path(side["lexicon"]).expanduser())
    encoder = values.get("encoder")
    if encoder and isinstance(encoder, str) and (folder / encoder).is_dir():
        values["encoder"] = str(folder / encoder)


def _build(kind: type[Record], values: dict[str, Any]) -> Record:
    try:
        record: Record = msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise InputError(_explain(str(error), kind)) from error
    for part in (record, *msgspec.structs.astuple(record)):
        if isinstance(part, Reading):
            _check_reading(part)
    return record


def _check_reading(reading: Reading) -> None:
    try:
        "".encode(reading.encoding)
    except LookupError as error:
        raise InputError(
            f"Unknown encoding {reading.encoding!r}. Give one such as utf-8, cp1251 or latin-1."
        ) from error
    if reading.lexicon is not None and not Path(reading.lexicon).is_file():
        raise InputError(f"There is no lexicon file at {reading.lexicon}. Check the path.")


def _explain(complaint: str, kind: type[msgspec.Struct]) -> str:
    """msgspec's complaint, in the terms of a settings file."""
    problem, _, place = complaint.removesuffix("`").partition(" - at `$.")
    if unknown := re.match(r"Object contains unknown field `([^`]*)", problem):
        known = ", ".join((Reading if place else kind).__struct_fields__)
        if place:
            return f"Unknown setting {unknown[1]!r} under [{place}], which takes: {known}."
        if unknown[1] in Reading.__struct_fields__:
            return f"The setting {unknown[1]!r} belongs under [source] or [target]."
        return f"Unknown setting {unknown[1]!r}. The settings are: {known}."
    if problem.startswith("Invalid enum value"):
        problem = "Expected one of " + ", ".join(get_args(kind.__annotations__[place]))
    return f"Impossible setting {place}. {problem}."


def _plain(value: Any) -> Any:
    """Paths and NumPy's scalars are welcome from Python."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
