from dataclasses import replace

import numpy as np
import pytest

from benchmarks.alignment import flagged
from hmmabn.mixture import Moments
from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.errors import InputError
from pipeline.features.extraction import extract_features
from pipeline.phones.aligner import align_speaker
from pipeline.phones.models import PhoneModels
from pipeline.text.pronouncing import pronounce


def saved(models, folder):
    (folder / "phones.model").write_bytes(models.to_bytes())
    return PhoneModels.load(folder / "phones.model")


def test_saved_models_align_and_judge_one_new_file(john, demo, tmp_path):
    models = saved(john.models, tmp_path)
    assert models.to_bytes() == john.models.to_bytes()
    corpus = read_corpus(demo / "john" / "test", Reading())
    words, features = pronounce(corpus, Reading()), extract_features(corpus)
    one = replace(corpus, utterances=corpus.utterances[:1])

    right = align_speaker(one, words[:1], features[:1], models)
    assert right.log_likelihood_by_round == ()
    assert not flagged(right)
    assert np.median(right.scores[0].posterior) > 0.9
    assert flagged(align_speaker(one, words[1:2], features[:1], models))


def test_an_unseen_phone_is_made_of_similar_ones(built, tmp_path):
    models = saved(built.align(built.several(20)).models, tmp_path)
    assert "ʒ" not in models.phones
    clip = built.of(["maʒa", "ʒu"], np.random.default_rng(0))
    alignment = built.align([clip], models).alignments[0]
    assert list(alignment.phones) == clip.phones
    assert np.abs(alignment.edges / 100 - clip.edges_s).max() < 0.04

    covering = models.covering(["ʒ"])
    centres = np.einsum("dc,dcf->df", covering.mixtures.weights, covering.mixtures.means)[1::3]
    nearest = np.linalg.norm(centres[:-1] - centres[-1], axis=1).argmin()
    assert models.phones[nearest] == "ʃ"


def test_models_of_another_language_are_refused(john, built):
    with pytest.raises(InputError, match="--language en-us"):
        built.align(built.several(1), john.models, language="ru")


@pytest.mark.parametrize(
    "damage",
    [
        lambda models: replace(models, phones=models.phones[:-1]),
        lambda models: replace(models, phones=models.phones[::-1]),
        lambda models: replace(models, norms=None),
        lambda models: replace(models, norms=replace(models.norms, fit_spread=0.0)),
        lambda models: replace(models, moments=Moments(*[np.ones(3)] * 3)),
        lambda models: replace(
            models, moments=replace(models.moments, sums=models.moments.sums * np.nan)
        ),
    ],
)
def test_impossible_models_are_refused(john, tmp_path, damage):
    with pytest.raises(InputError, match=r"phones\.model holds impossible"):
        saved(damage(john.models), tmp_path)
