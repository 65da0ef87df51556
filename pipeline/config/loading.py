"""Settings from files, options and Python, checked and explained in the user's terms."""

import os
import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec

from pipeline.config.controls import Controls
from pipeline.config.reading import Reading, check_reading
from pipeline.config.settings import PhoneSettings, Settings, check_settings
from pipeline.errors import InputError

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the checkout's configs/ within the package.
PRESETS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"

Record = TypeVar("Record", Reading, Settings, PhoneSettings, Controls)


def validated(record: Record) -> Record:
    """The record in plain types, or an InputError that names its impossible setting."""
    return _build(type(record), msgspec.to_builtins(record, enc_hook=_plain))


def changed(record: Record, **values: Any) -> Record:
    """The record with each value that is not None put in."""
    given = {name: value for name, value in values.items() if value is not None}
    return validated(msgspec.structs.replace(record, **given))


def assigned(settings: Settings, assignments: Iterable[str]) -> Settings:
    """The settings after each of these, written as `phones.rounds=12`."""
    values = msgspec.to_builtins(settings)
    for assignment in assignments:
        name, equals, value = (part.strip() for part in assignment.partition("="))
        if not (name and equals and value):
            raise InputError(f"Write --set {assignment} as name=value, such as phones.rounds=12.")
        section, _, field = name.lower().rpartition(".")
        table = values.setdefault(section, {}) if section else values
        if not isinstance(table, dict):
            raise InputError(f"Unknown setting {name!r}: {section} has no parts.")
        table[field] = value.strip("\"'")
    return _build(Settings, values, from_text=True)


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


def _build(kind: type[Record], values: dict[str, Any], from_text: bool = False) -> Record:
    try:
        record: Record = msgspec.convert(values, kind, strict=not from_text)
    except msgspec.ValidationError as error:
        raise InputError(_explain(str(error), kind)) from error
    for part in (record, *msgspec.structs.astuple(record)):
        if isinstance(part, Reading):
            check_reading(part)
        elif isinstance(part, Settings):
            check_settings(part)
    return record


def _explain(complaint: str, kind: type[msgspec.Struct]) -> str:
    """msgspec's complaint, in the terms of a settings file."""
    problem, _, place = complaint.removesuffix("`").partition(" - at `$.")
    there: Any = kind
    for field in filter(None, place.split(".")):
        there = get_type_hints(there)[field]
    if unknown := re.match(r"Object contains unknown field `([^`]*)", problem):
        name, known = unknown[1], ", ".join(there.__struct_fields__)
        if place:
            return f"Unknown setting {name!r} under [{place}], which takes: {known}."
        if name in Reading.__struct_fields__:
            return f"The setting {name!r} belongs under [source] or [target], as target.{name}."
        if name in PhoneSettings.__struct_fields__:
            return f"The setting {name!r} belongs under [phones], as phones.{name}."
        return f"Unknown setting {name!r}. The settings are: {known}."
    if problem.startswith("Invalid enum value"):
        problem = "Expected one of " + ", ".join(_choices(there))
    return f"Impossible setting {place}. {problem}."


def _choices(hint: Any) -> list[str]:
    """Those of a Literal, which may be optional."""
    if isinstance(hint, str):
        return [hint]
    return [choice for part in get_args(hint) for choice in _choices(part)]


def _plain(value: Any) -> Any:
    """Paths and NumPy's scalars are welcome from Python."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
