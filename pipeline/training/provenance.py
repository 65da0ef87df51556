"""What a training's outputs are made from, for the overwrite rule."""

from pathlib import Path

import msgspec

from pipeline.config import Reading, Settings
from pipeline.corpus.provenance import corpus_digest, corpus_inputs
from pipeline.corpus.records import Corpus
from pipeline.outputs import digest


def training_recipe(source: Corpus | None, target: Corpus, settings: Settings) -> str:
    """Equal for the same speech, text and settings, wherever they lie."""
    return digest(
        source and corpus_digest(source, settings.source),
        corpus_digest(target, settings.target),
        msgspec.structs.replace(settings, source=Reading(), target=Reading()),
    )


def training_inputs(src: Path | None, trg: Path, settings: Settings) -> list[Path]:
    ours = corpus_inputs(src, settings.source) if src else []
    return ours + corpus_inputs(trg, settings.target)
