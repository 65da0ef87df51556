"""The few calls that we need from the espeak-ng library."""

import atexit
import ctypes
import functools
import os
import re
import shutil
import tempfile
import threading
from pathlib import Path
from typing import NamedTuple

import espeakng_loader

from pipeline.errors import InputError

_NO_PLAYBACK, _DO_NOT_EXIT, _UTF8 = 2, 0x8000, 1
_IPA_WITH_UNDERSCORES = 2 | ord("_") << 8
_MAX_PATH_BYTES = 140
_lock = threading.Lock()  # the library keeps its voice and its buffers in globals
_selected_voice = b""


class _Voice(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("languages", ctypes.c_void_p),  # (priority byte, name, NUL) each, and then a NUL
        ("identifier", ctypes.c_char_p),
    )


class Transcription(NamedTuple):
    words: list[list[str]]  # espeak-ng's phonemes in IPA, with stress marks
    switched: bool  # some of it was read by the rules of another language


def transcribe(text: str, language: str) -> Transcription:
    global _selected_voice
    voice = _voice_of(language)
    encoded = ctypes.c_char_p(text.encode())
    position = ctypes.c_char_p(encoded.value)
    clauses = []
    with _lock:
        library = _library()
        if voice != _selected_voice:
            if library.espeak_SetVoiceByName(voice):
                raise InputError(f"espeak-ng cannot load '{language}'; choose another language")
            _selected_voice = voice
        while position.value:
            clauses.append(
                library.espeak_TextToPhonemes(ctypes.byref(position), _UTF8, _IPA_WITH_UNDERSCORES)
            )
    ipa, flags = re.subn(
        r"\([\w-]+\)", "", b" ".join(filter(None, clauses)).decode(errors="ignore")
    )
    words = [word.replace("_", " ").split() for word in ipa.split()]
    return Transcription([word for word in words if word], flags > 0)


def knows(language: str) -> bool:
    with _lock:
        return language in _voices()


def languages() -> list[str]:
    with _lock:
        return sorted(_voices())


def check_language(language: str) -> None:
    if not transcribe("1 a", language).words:
        raise InputError(f"espeak-ng has no dictionary for '{language}'; choose a related language")


def _voice_of(language: str) -> bytes:
    with _lock:
        voices = _voices()
    if language not in voices:
        raise InputError(
            f"unknown language '{language}'; set --language to an espeak-ng code, "
            "such as en-us, en-gb, de, es, fr or ru"
        )
    return voices[language]


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(espeakng_loader.get_library_path())
    library.espeak_TextToPhonemes.restype = ctypes.c_char_p
    library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
    data = os.fsencode(_short_path(espeakng_loader.get_data_path()))
    if library.espeak_Initialize(_NO_PLAYBACK, 0, data, _DO_NOT_EXIT) <= 0:
        raise InputError("espeak-ng cannot read its data; reinstall espeakng-loader")
    return library


def _short_path(folder: str) -> Path:
    """The library cuts its data path at 160 bytes, which a deep virtual environment exceeds."""
    if len(os.fsencode(folder)) <= _MAX_PATH_BYTES:
        return Path(folder)
    link = Path(tempfile.mkdtemp(prefix="hmmvc-"), "espeak-ng-data")
    atexit.register(shutil.rmtree, link.parent, ignore_errors=True)
    link.symlink_to(folder)
    return link


@functools.cache
def _voices() -> dict[str, bytes]:
    """Each language code, with the voice that espeak-ng prefers for it."""
    offers = []
    for pointer in _library().espeak_ListVoices(None):
        if not pointer:
            break
        address = pointer.contents.languages
        while entry := ctypes.string_at(address):
            offers.append((entry[0], entry[1:].decode().lower(), pointer.contents.identifier))
            address += len(entry) + 1
    return {code: voice for _, code, voice in sorted(offers, reverse=True)}
