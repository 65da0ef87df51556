"""Forced alignment of one speaker's corpus."""

from collections.abc import Sequence

import numpy as np

from hmmabn.inference import viterbi
from hmmabn.mixture import Mixtures, Prior
from pipeline.corpus.records import Corpus
from pipeline.features.records import Features
from pipeline.phones.lattice import build_lattice, densities_of, minimum_frames
from pipeline.phones.models import PhoneModels
from pipeline.phones.observations import audible, observe
from pipeline.phones.records import PAUSE, STATES_PER_PHONE, Speaker, Word

ROUNDS = 14


def align_speaker(
    corpus: Corpus,
    words: Sequence[tuple[Word, ...] | None],
    features: Sequence[Features],
    models: PhoneModels | None = None,
) -> Speaker:
    """Align each transcript, with models trained here from a flat start."""
    nothing = (None,) * len(words)
    texts = {
        i: text
        for i, text in enumerate(words)
        if text and minimum_frames(text) <= len(features[i].mfcc)
    }
    if not texts:
        return Speaker(corpus, tuple(features), tuple(words), nothing, nothing, (), None)
    said = {p for text in texts.values() for w in text for way in w.pronunciations for p in way}
    inventory = (PAUSE, *sorted(said))
    lattices = {i: build_lattice(text, inventory) for i, text in texts.items()}
    observed = {i: observe(features[i]) for i in texts}
    labels = []
    for i, lattice in lattices.items():
        heard = np.flatnonzero(audible(features[i].level_db))
        chain = densities_of(lattice.phones[lattice.usual]).ravel()
        even = np.arange(len(observed[i])) % STATES_PER_PHONE
        even[heard] = chain[np.arange(len(heard)) * len(chain) // len(heard)]
        labels.append(even)
    frames = np.concatenate(list(observed.values()))
    prior = Prior(frames.mean(axis=0), frames.var(axis=0) + 1e-3, 5)
    count = STATES_PER_PHONE * len(inventory)
    mixtures = Mixtures.single(*(np.tile(v, (count, 1)) for v in (prior.means, prior.variances)))
    stay, history = np.full(count, 0.65), []
    for _ in range(ROUNDS):
        moments = mixtures.accumulate_labels(frames, np.concatenate(labels))
        mixtures = mixtures.update(moments, 0.01 * prior.variances, prior)
        paths = {
            i: viterbi(lattice.graph(stay), mixtures.log_likelihoods(observed[i]))
            for i, lattice in lattices.items()
        }
        labels = [lattices[i].topology.densities[path.states] for i, path in paths.items()]
        history.append(sum(path.log_probability for path in paths.values()) / len(frames))
    alignments = tuple(
        lattices[i].alignment(paths[i].states, inventory) if i in paths else None
        for i in range(len(words))
    )
    models = PhoneModels(inventory, mixtures, stay)
    return Speaker(
        corpus, tuple(features), tuple(words), alignments, nothing, tuple(history), models
    )
