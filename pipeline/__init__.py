"""Voice conversion from a few minutes of each speaker."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.config import Controls, PhoneSettings, Reading, Settings, load_settings
    from pipeline.corpus.reading import read_corpus
    from pipeline.errors import InputError
    from pipeline.parallel import cluster
    from pipeline.training import load_speaker, run_training, train
    from pipeline.voice import Voice

__version__ = "0.2.0"
__all__ = [
    "Controls",
    "InputError",
    "PhoneSettings",
    "Reading",
    "Settings",
    "Voice",
    "cluster",
    "load_settings",
    "load_speaker",
    "read_corpus",
    "run_training",
    "train",
]

# Imported on first use, so that the command starts at once and converting never loads training.
_MODULES = {
    "Controls": "config",
    "InputError": "errors",
    "PhoneSettings": "config",
    "Reading": "config",
    "Settings": "config",
    "Voice": "voice",
    "cluster": "parallel",
    "load_settings": "config",
    "load_speaker": "training",
    "read_corpus": "corpus.reading",
    "run_training": "training",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
