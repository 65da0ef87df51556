"""What made a result. Results are passed around, so this tells no folder of the user's."""

from pathlib import Path
from typing import Any

import msgspec

from pipeline import __version__
from pipeline.corpus.records import Corpus

_SPLITS = {"train", "test", "dev", "valid", "extra", "wav", "wavs"}


def provenance(settings: object, version: str = __version__) -> dict[str, Any]:
    """The seed is None where the work draws nothing at random."""
    plain = _without_folders(msgspec.to_builtins(settings))
    return {"version": version, "seed": (plain or {}).get("seed"), "settings": plain}


def corpus_title(corpus: Corpus) -> str:
    """Its own name, after its parent's where that alone says whose speech it is."""
    root = corpus.root
    if root.name.lower() in _SPLITS and root.parent != Path.home():
        return f"{root.parent.name}/{root.name}"
    return root.name


def _without_folders(value: Any, name: str = "") -> Any:
    if isinstance(value, dict):
        return {key: _without_folders(each, key) for key, each in value.items()}
    is_path = value and (name == "lexicon" or (name == "encoder" and Path(value).is_dir()))
    return Path(value).name if is_path else value
