"""Records to CSV, JSON and HTML. This is the one place where users' text is escaped."""

import base64
import csv
import hashlib
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib import resources
from typing import Any

import jinja2
import msgspec
import numpy as np
import soundfile
from markupsafe import Markup

FORMULA_MARKS = ("=", "+", "-", "@")
# Phones such as "@" and "@U v @" must reach R as written. Without ( | or ! nothing can be called.
_SAMPA_SCHWA_FIRST = re.compile(r"@[\\`:~UIr]{0,2}(?: [^(|!]*)?")
FLAC_PEAK = 0.8
BUNDLE_FOLDER = "listen"
_COMPACT: dict[str, Any] = {"separators": (",", ":")}


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(header)
    writer.writerows(map(_never_a_formula, row) for row in rows)
    return text_bytes("\ufeff" + table.getvalue())  # without the mark, Excel garbles IPA


def json_bytes(value: object) -> bytes:
    plain = msgspec.to_builtins(value)
    return text_bytes(json.dumps(plain, ensure_ascii=False, indent=2, allow_nan=False) + "\n")


def bundle_name(number: int) -> str:
    return f"{BUNDLE_FOLDER}/{number:04}.js"


def bundle_bytes(contents: Mapping[str, object]) -> bytes:
    """A script that hands values to its page. One opened from disk may load no other file."""
    return f"receive({json.dumps(contents, **_COMPACT)});\n".encode()


def html_bytes(template: str, **context: object) -> bytes:
    return text_bytes(_environment().get_template(template).render(context))


def text_bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a file's name need not be valid Unicode


def flac_text(samples: np.ndarray, rate_hz: int, title: str = "", bits: int = 16) -> str:
    """FLAC in base 64, at one peak level so that quiet recordings can be heard."""
    gain = FLAC_PEAK * 2 ** (bits - 1) / max(float(np.abs(samples).max(initial=0)), 1e-4)
    encoded = io.BytesIO()
    with soundfile.SoundFile(
        encoded, "w", rate_hz, 1, "PCM_16", format="FLAC", compression_level=0
    ) as sound:
        if title:
            sound.title = title
        sound.write(np.rint(samples * gain).astype(np.int16) << (16 - bits))
    return base64.b64encode(encoded.getvalue()).decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds / 60:.1f} min"


def some_of(names: Sequence[str], limit: int = 5) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def _never_a_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_MARKS):
        return cell if _SAMPA_SCHWA_FIRST.fullmatch(cell) else "'" + cell
    return cell


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = _COMPACT
    environment.filters.update(counted=counted, duration=duration, some_of=some_of)
    environment.globals.update(joined=_joined, sha256=_sha256)
    return environment


def _joined(*names: str) -> Markup:
    """Our own scripts or style sheets, as they are."""
    folder = resources.files(__package__) / "templates"
    return Markup("".join((folder / name).read_text(encoding="utf-8") for name in names))


def _sha256(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
