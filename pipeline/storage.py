"""Nested records of arrays and numbers, to and from an archive."""

import dataclasses
import os
from collections.abc import Callable
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

from pipeline import archive
from pipeline.errors import InputError

Record = TypeVar("Record")
_LARGEST = 1e6


def pack(kind: str, version: int, record: Any) -> bytes:
    """The names of the classes and their fields are part of the format."""
    arrays: dict[str, np.ndarray] = {}
    return archive.pack(kind, version, _flatten(record, "", arrays), arrays)


def unpack(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    shape: type[Record],
    check: Callable[[Record], None],
) -> Record:
    """Only the classes that `shape` declares are built, whatever the file names."""
    meta, arrays = archive.unpack(path, kind, version)
    try:
        record: Record = _build(shape, meta, arrays)
        check(record)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a usable {kind}. Copy or make it again.") from error
    return record


def _flatten(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return name
    if not dataclasses.is_dataclass(value):
        return value
    fields = {key: _flatten(part, f"{name}/{key}", arrays) for key, part in vars(value).items()}
    return {"type": type(value).__name__, **fields}


def _build(hint: Any, stored: Any, arrays: dict[str, np.ndarray]) -> Any:
    if hint is np.ndarray:
        if arrays[stored].dtype.kind != "f" or not (np.abs(arrays[stored]) < _LARGEST).all():
            raise ValueError(f"{stored} does not hold plausible numbers")
        return arrays[stored]
    if hint in (int, float, str):
        if hint is float and not np.isfinite(stored):
            raise ValueError("a number is not finite")
        return hint(stored)
    choices = {each.__name__: each for each in get_args(hint) or [hint]}
    chosen = choices["NoneType" if stored is None else stored["type"]]
    fields = get_type_hints(chosen)
    return chosen(**{key: _build(part, stored[key], arrays) for key, part in fields.items()})
