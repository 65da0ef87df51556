"""Records to CSV, JSON and HTML. This is the one place where users' text is escaped."""

import base64
import csv
import hashlib
import io
import json
from collections.abc import Iterable, Sequence
from functools import cache
from importlib import resources

import jinja2
import msgspec
from markupsafe import Markup

FORMULA_MARKS = ("=", "+", "-", "@")


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table)
    writer.writerow(header)
    writer.writerows(map(_never_a_formula, row) for row in rows)
    return text_bytes("\ufeff" + table.getvalue())  # without the mark, Excel garbles IPA


def json_bytes(value: object) -> bytes:
    plain = msgspec.to_builtins(value)
    return text_bytes(json.dumps(plain, ensure_ascii=False, indent=2, allow_nan=False) + "\n")


def html_bytes(template: str, **context: object) -> bytes:
    return text_bytes(_environment().get_template(template).render(context))


def text_bytes(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # a file's name need not be valid Unicode


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 60 else f"{seconds / 60:.1f} min"


def some_of(names: Sequence[str], limit: int = 5) -> str:
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest


def _never_a_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_MARKS):
        return "'" + cell
    return cell


def _base64(data: bytes) -> Markup:
    return Markup(base64.b64encode(data).decode())


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(base64=_base64, counted=counted, duration=duration, some_of=some_of)
    folder = resources.files(__package__) / "templates"
    script = (folder / "page.js").read_text(encoding="utf-8")
    environment.globals.update(
        style=Markup((folder / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_digest=hashlib.sha256(script.encode()).digest(),
    )
    return environment
