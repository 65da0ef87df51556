"""Forced alignment of one speaker's corpus."""

from collections.abc import Sequence

import numpy as np

from pipeline.corpus.records import Corpus
from pipeline.features.records import Features
from pipeline.phones.estimation import train_models
from pipeline.phones.lattice import build_lattice, minimum_frames
from pipeline.phones.models import PhoneModels
from pipeline.phones.observations import observe
from pipeline.phones.pieces import Piece, align_piece, into_chunks
from pipeline.phones.records import PAUSE, Speaker, Word


def align_speaker(
    corpus: Corpus,
    words: Sequence[tuple[Word, ...] | None],
    features: Sequence[Features],
    models: PhoneModels | None = None,
) -> Speaker:
    """Align each transcript, with models trained here from a flat start."""
    nothing = (None,) * len(words)
    texts = {i: t for i, t in enumerate(words) if t and minimum_frames(t) <= len(features[i].mfcc)}
    if not texts:
        return Speaker(corpus, tuple(features), tuple(words), nothing, nothing, (), None)
    said = {p for text in texts.values() for w in text for way in w.pronunciations for p in way}
    phones = (PAUSE, *sorted(said))
    pieces = [
        Piece(i, observe(features[i]), build_lattice(text, phones), np.arange(len(text)))
        for i, text in texts.items()
    ]
    trained = train_models(into_chunks(pieces), phones)
    table = trained.models.mixtures.log_likelihoods
    found = {piece.utterance: align_piece(piece, table(piece.observations)) for piece in pieces}
    alignments = tuple(map(found.get, range(len(words))))
    history = trained.log_likelihood_by_round
    return Speaker(
        corpus, tuple(features), tuple(words), alignments, nothing, history, trained.models
    )
