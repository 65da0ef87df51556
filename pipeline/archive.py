"""Arrays and JSON in one safetensors file, with a kind, a format version and a checksum."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from pipeline.errors import InputError

MAX_BYTES = 2**30
DAMAGED_KIND = "damaged hmmvc"
_START_BYTES = 1 << 14  # they hold the list of arrays
_HEADER = "hmmvc.header"
_CHECKSUM = "hmmvc.checksum"


def pack(
    kind: str, version: int, meta: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> bytes:
    """Equal contents give equal bytes. Arrays hold numbers or booleans; text belongs in meta."""
    header = json.dumps({"kind": kind, "version": version, "meta": meta}, sort_keys=True)
    tensors = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    tensors[_HEADER] = np.frombuffer(header.encode(), np.uint8)
    tensors[_CHECKSUM] = np.array(_checksum(tensors), np.uint32)
    return safetensors.numpy.save(tensors)


def unpack(
    path: str | os.PathLike[str], kind: str, version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """What `pack` was given."""
    return unpack_any(path, kind, range(version, version + 1))[1:]


def unpack_any(
    path: str | os.PathLike[str], kind: str, versions: range
) -> tuple[int, dict[str, Any], dict[str, np.ndarray]]:
    """The same, after its version. No array can be larger than the file, whatever that declares."""
    path = Path(path)
    content = _read(path, kind)
    try:
        arrays = safetensors.numpy.load(content)
        if arrays.pop(_CHECKSUM).item() != _checksum(arrays):
            raise ValueError("wrong checksum")
        header = json.loads(arrays.pop(_HEADER).tobytes())
        found_kind, found_version = header["kind"], int(header["version"])
        meta = dict(header["meta"])
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError) as error:
        if _HEADER.encode() not in content:
            raise InputError(f"{path} is not a {kind} file of hmmvc. Check the path.") from error
        raise InputError(f"{path} is damaged or cut short. Copy or make it again.") from error
    if found_kind != kind:
        raise InputError(f"{path} is a {found_kind} file, not a {kind} file. Check the path.")
    if found_version not in versions:
        version = versions[-1]
        remedy = "Upgrade hmmvc." if found_version > version else "Make it again."
        raise InputError(
            f"{path} has format version {found_version}, and this hmmvc reads {version}. {remedy}"
        )
    return found_version, meta, arrays


def kind_of(path: Path) -> str | None:
    """What one of our files says that it is, and None for any other file."""
    with path.open("rb") as file:
        start = file.read(_START_BYTES)
    if start[8:10] != b'{"' or _HEADER.encode() not in start:
        return None
    try:
        return str(
            json.loads(safetensors.numpy.load(_read(path, "saved"))[_HEADER].tobytes())["kind"]
        )
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError):
        return DAMAGED_KIND


def _read(path: Path, kind: str) -> bytes:
    if not path.is_file():
        raise InputError(f"There is no {kind} file at {path}. Check the path.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 30} GB, so it is not a {kind} file.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _checksum(arrays: Mapping[str, np.ndarray]) -> int:
    checksum = 0
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name} {array.dtype.name} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.ravel().view(np.uint8).data, checksum)
    return checksum
