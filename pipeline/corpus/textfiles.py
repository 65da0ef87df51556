"""The one place where a user's bytes become text."""

import codecs
import re
import unicodedata
from pathlib import Path

import webencodings

from pipeline import limits
from pipeline.errors import InputError


def read_text(path: Path, encoding: str, errors: str = "strict") -> str:
    """A file's text in composed form, so that equal words compare equal."""
    return composed(read_verbatim(path, encoding, errors))


def composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def read_verbatim(path: Path, encoding: str, errors: str = "strict") -> str:
    """A file's text with plain line ends. A byte-order mark sets the encoding."""
    try:
        if path.stat().st_size > limits.MAX_TEXT_FILE_BYTES:
            raise InputError(f"{path}: is over {limits.MAX_TEXT_FILE_BYTES >> 20} MB; split it")
        text, _ = webencodings.decode(path.read_bytes(), find_encoding(encoding), errors)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error
    except UnicodeError as error:
        raise _wrong_encoding(path, encoding) from error
    if "\0" in text and errors == "strict":
        raise _wrong_encoding(path, encoding)
    return re.sub(r"\r\n?", "\n", re.sub("[\0\x1a\ufeff]", "", text))


def find_encoding(name: str) -> webencodings.Encoding:
    try:
        "a".encode(name)  # refuses codecs that are not for text, too
    except (LookupError, ValueError) as error:
        message = f"unknown encoding '{name}'; set --encoding to one such as utf-8 or cp1251"
        raise InputError(message) from error
    return webencodings.Encoding(name, codecs.lookup(name))


def _wrong_encoding(path: Path, encoding: str) -> InputError:
    return InputError(
        f"{path}: is not {encoding} text; save it as UTF-8, or name its encoding with --encoding "
        "(such as cp1251, cp1252 or utf-16-le)"
    )
