import shutil
import sys
import warnings
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import soundfile

import pipeline
from pipeline import Controls, InputError, Reading, Settings, read_corpus, run_training
from pipeline.audio.files import read_samples
from pipeline.audio.resampling import resample
from pipeline.features import wav2vec2, world
from pipeline.features.phone_encoder import CONTENT_ENDS
from pipeline.features.pitch import SEARCHED
from pipeline.text.pronouncing import pronounce
from pipeline.training.workflow import thinned
from tests.sounds import RATE, band_decibels, decibels, distortion, noise, respoken, revoiced


def remaining(voice, held_out):
    """The share of the distortion from the target that conversion leaves."""
    pairs = list(zip(*held_out, strict=True))
    after = sum(distortion(voice.convert(ours, RATE), theirs) for ours, theirs in pairs)
    return after / sum(distortion(*pair) for pair in pairs)


def rewritten(folder, destination, change):
    """A copy of a corpus in which change(samples, number) gives each file's samples and rate."""
    shutil.copytree(folder, destination)
    for number, path in enumerate(sorted(destination.glob("*.flac"))):
        samples, rate = soundfile.read(path)
        path.unlink()
        made = change(resample(samples, rate, RATE), number)
        soundfile.write(path.with_suffix(".wav"), *made, "FLOAT")
    return destination


def with_texts(corpus, texts):
    return replace(
        corpus,
        utterances=tuple(replace(u, text=t) for u, t in zip(corpus.utterances, texts, strict=True)),
    )


def bare(corpus):
    return with_texts(corpus, [None] * len(corpus.utterances))


@pytest.fixture(scope="module")
def corpora(small_pair):
    return [read_corpus(folder, Reading()) for folder in small_pair]


def test_the_seed_decides_the_voice_and_it_nears_the_target(voice, small_pair, held_out):
    assert pipeline.train(*small_pair).to_bytes() == voice.to_bytes()
    assert pipeline.train(*small_pair, Settings(seed=1)).to_bytes() != voice.to_bytes()
    assert remaining(voice, held_out) < 0.85


def test_the_target_alone_needs_no_source_and_no_text(alone, corpora, held_out):
    training = run_training(None, bare(corpora[1]))
    assert training.source is training.matching is training.voice.source_pitch is None
    assert remaining(alone, held_out) < 0.85
    assert remaining(training.voice, held_out) < 0.85
    with pytest.raises(InputError, match="trg="):
        pipeline.train(corpora[1].root)


def test_matching_refines_the_voice_for_its_source(voice, alone, held_out):
    assert remaining(voice, held_out) < remaining(alone, held_out)


def test_a_noisy_target_gives_a_voice_no_noisier_than_its_recordings(short_pair, speech, tmp_path):
    def floor_db(samples):
        frames = samples[: len(samples) // 320 * 320].reshape(-1, 320)
        return np.percentile(list(map(decibels, frames)), 15) - decibels(samples)

    hissing = lambda x, _: (x + noise(len(x) / RATE, 0.15 * x.std()), RATE)  # noqa: E731
    target = rewritten(short_pair[1], tmp_path / "noisy", hissing)
    theirs = np.concatenate([soundfile.read(path)[0] for path in target.glob("*.wav")])
    voice = pipeline.train(trg=target)
    for heard in (speech, hissing(speech, 0)[0]):
        assert floor_db(voice.convert(heard, RATE)) < floor_db(theirs) - 3


@pytest.mark.parametrize("with_source", [True, False])
def test_the_joint_gmm_converts_after_saving(small_pair, held_out, tmp_path, with_source):
    source = small_pair[0] if with_source else None
    pipeline.train(source, small_pair[1], Settings(method="gmm")).save(tmp_path / "gmm.voice")
    assert remaining(pipeline.Voice.load(tmp_path / "gmm.voice"), held_out) < 0.85


def test_without_a_transcript_both_speakers_share_units(corpora, held_out):
    training = run_training(corpora[0], bare(corpora[1]))
    assert "units, as the target has" in training.matching.route
    ours, theirs = (
        {unit for alignment in units for unit in alignment.phones}
        for units in (training.matching.source_units, training.matching.target_units)
    )
    assert len(ours & theirs) > 0.8 * len(ours | theirs)
    assert remaining(training.voice, held_out) < 0.85


def test_files_without_text_are_used_and_those_with_wrong_text_are_not(corpora):
    texts = [each.text for each in corpora[0].utterances]
    training = run_training(
        with_texts(corpora[0], [None, texts[2], texts[1], *texts[3:]]), corpora[1]
    )
    starts = np.cumsum([0, *(len(each.mfcc) for each in training.source.features)])
    pairs_a_frame = np.histogram(training.matching.pairs.source, starts)[0] / np.diff(starts)
    assert pairs_a_frame[0] >= 1
    assert pairs_a_frame[1:3].max() < 0.1
    assert "1 recording(s) without" in training.matching.route


def test_transcripts_that_are_all_wrong_are_set_aside(corpora, held_out):
    texts = [each.text for each in corpora[1].utterances]
    training = run_training(corpora[0], with_texts(corpora[1], texts[1:] + texts[:1]))
    assert "units" in training.matching.route
    assert remaining(training.voice, held_out) < 0.85


def test_a_sound_that_the_target_lacks_gets_a_near_one(corpora):
    def says_sh(utterance):
        words = pronounce(replace(corpora[1], utterances=(utterance,)), Reading())
        return any("ʃ" in word.pronunciations[0] for word in words[0])

    target = replace(
        corpora[1], utterances=tuple(u for u in corpora[1].utterances if not says_sh(u))
    )
    matches = {
        each.source: each.target for each in run_training(corpora[0], target).matching.phones
    }
    assert matches["ʃ"] in {"s", "ʒ", "tʃ"}
    assert matches["n"] == "n"


def test_sentences_are_the_same_by_text_and_by_name_only_when_declared(corpora):
    def count(corpus, **settings):
        return run_training(corpus, corpus, Settings(**settings)).matching.parallel_sentences

    assert count(corpora[0]) == count(bare(corpora[0]), same_names_same_text=True) == 16
    assert count(bare(corpora[0])) == 0


def test_too_little_speech_is_refused_with_the_amount_needed(corpora):
    with pytest.raises(InputError, match="at least 15 s"):
        run_training(corpora[0], replace(corpora[1], utterances=corpora[1].utterances[:3]))


def test_a_large_corpus_is_thinned_evenly_and_every_second_is_counted(corpora):
    whole, thin = corpora[0], thinned(corpora[0], hours=20 / 3600)
    kept_s, dropped_s, whole_s = (
        sum(each.duration_s for each in part)
        for part in (thin.utterances, thin.dropped, whole.utterances)
    )
    assert kept_s == pytest.approx(20, abs=5)
    assert kept_s + dropped_s == pytest.approx(whole_s)
    assert thin.utterances[-1] in whole.utterances[-5:]
    assert thinned(whole) == whole


def test_one_long_file_without_text_is_a_target(corpora, held_out, tmp_path):
    whole = np.concatenate([read_samples(each) for each in corpora[1].utterances])
    soundfile.write(tmp_path / "long.flac", whole, corpora[1].utterances[0].rate_hz)
    assert remaining(pipeline.train(corpora[0].root, tmp_path / "long.flac"), held_out) < 0.85


def test_noise_is_no_speaker(short_pair, tmp_path):
    soundfile.write(tmp_path / "hiss.wav", noise(30), RATE)
    with pytest.raises(InputError, match="no voiced speech"):
        pipeline.train(short_pair[0], tmp_path)


def test_a_60_hz_voice_becomes_a_300_hz_one(short_pair, speech, tmp_path):
    low = rewritten(short_pair[0], tmp_path / "low", lambda x, _: (revoiced(x, 60), RATE))
    high = rewritten(short_pair[1], tmp_path / "high", lambda x, _: (revoiced(x, 300), RATE))
    with warnings.catch_warnings(action="error"):
        voice = pipeline.train(low, high)
        made = voice.convert(revoiced(speech, 60), RATE)
    f0_hz = world.analyse(made, RATE, SEARCHED).f0_hz
    assert voice.source_pitch.median_hz == pytest.approx(60, rel=0.05)
    assert np.median(f0_hz[f0_hz > 0]) == pytest.approx(300, rel=0.07)


@pytest.fixture(scope="module")
def paced(short_pair, tmp_path_factory):
    """The target respoken at its own pace, and a quarter slower."""

    def corpus(slower):
        folder = tmp_path_factory.mktemp("paced") / "her"
        rewritten(short_pair[1], folder, lambda x, _: (respoken(x, slower=slower), RATE))
        return read_corpus(folder, Reading())

    return corpus(1), corpus(1.25)


@pytest.mark.parametrize("with_source", [True, False])
def test_a_slower_target_gives_longer_output_on_request(corpora, paced, speech, with_source):
    lengths = []
    for target in paced:
        voice = run_training(corpora[0] if with_source else None, target).voice
        lengths.append(len(voice.convert(speech, RATE, Controls(target_rate=True))))
    assert 1.13 < lengths[1] / lengths[0] < 1.32  # the keys show about two thirds of a change
    assert len(voice.convert(speech, RATE)) == len(speech)


def test_clusters_and_neighbours_shape_the_codebook(corpora):
    codebook = run_training(
        None, corpora[1], Settings(clusters=50, neighbours=9)
    ).voice.model.mapping
    assert 45 <= len(codebook.keys) <= 50
    shares = replace(codebook, values=np.eye(len(codebook.keys), dtype="f"))(codebook.keys)
    assert (np.count_nonzero(shares, axis=1) == 9).all()
    with pytest.raises(InputError, match=r"setting clusters.*give 9 to \d+"):
        run_training(None, corpora[1], Settings(clusters=50_000))


@pytest.fixture(scope="module")
def speaking(corpora):
    """The model for a source, or none, and a target of these languages."""

    @cache
    def model(*languages):
        sides = zip(corpora, languages, strict=True)
        read = [code and replace(bare(each), language=code) for each, code in sides]
        return run_training(*read).voice.model

    return model


FOREIGN = {  # each with the English pair that it is held against
    ("en-us", "de"): ("en-us", "en-gb"),
    ("de", "en-us"): ("en-us", "en-gb"),
    (None, "de"): (None, "en-us"),
}


@pytest.mark.parametrize(("foreign", "english"), FOREIGN.items())
def test_speech_that_is_not_english_keeps_more_of_its_own_detail(speaking, foreign, english):
    assert speaking(*foreign).carrying.share > speaking(*english).carrying.share


@pytest.mark.parametrize(("foreign", "english"), FOREIGN.items())
def test_the_key_for_speech_that_is_not_english_leans_less_on_its_phones(
    speaking, foreign, english
):
    def phonetic_share(languages):
        weights = speaking(*languages).key.projection.weights
        return np.linalg.norm(weights[: CONTENT_ENDS[0]]) / np.linalg.norm(weights)

    assert phonetic_share(foreign) < 0.9 * phonetic_share(english)


def test_the_high_band_takes_the_targets_level(short_pair, speech, tmp_path):
    def airy(samples, level):
        full = resample(samples, RATE, 48_000)
        return full + noise(len(full) / 48_000, level, 48_000) * np.abs(full), 48_000

    target = rewritten(short_pair[1], tmp_path / "airy", lambda x, _: airy(x, 0.05))
    made = pipeline.train(short_pair[0], target).convert(*airy(speech, 0.01))
    theirs = np.concatenate([soundfile.read(path)[0] for path in target.glob("*.wav")])
    ours_db, theirs_db = (
        band_decibels(x, 48_000, 10e3, 20e3) - band_decibels(x, 48_000, 0, 8e3)
        for x in (made, theirs)
    )
    assert ours_db == pytest.approx(theirs_db, abs=4)


def test_mixed_rates_and_levels_train_as_well_as_one(small_pair, voice, held_out, tmp_path):
    def untidy(samples, number):
        rate = (8_000, 16_000, 44_100)[number % 3]
        return resample(samples, RATE, rate) * (0.05 if number % 2 else 1), rate

    folders = [rewritten(each, tmp_path / each.name, untidy) for each in small_pair]
    assert remaining(pipeline.train(*folders), held_out) < remaining(voice, held_out) + 0.05


def test_an_encoder_from_a_folder_is_needed_again(small_pair, speech, tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers", reason="needs the extra 'neural'")
    shape = transformers.Wav2Vec2Config(
        hidden_size=32, num_hidden_layers=4, num_attention_heads=2, intermediate_size=32,
        conv_dim=[8] * 7,
    )  # fmt: skip
    for name in ("tiny", "other"):
        transformers.Wav2Vec2Model(shape).save_pretrained(tmp_path / name)
    voice = pipeline.train(*small_pair, Settings(encoder=str(tmp_path / "tiny")))
    made = voice.convert(speech, RATE)
    long = np.tile(speech, 25 * RATE // len(speech) + 1)
    assert len(voice.convert(long, RATE)) == len(long)
    with pytest.raises(InputError, match="cannot convert live"):
        voice.stream(RATE)
    assert str(tmp_path).encode() not in voice.to_bytes()
    voice.save(tmp_path / "neural.voice")
    voice = pipeline.Voice.load(tmp_path / "neural.voice")

    with pytest.raises(InputError, match=wav2vec2.LOCATION_VARIABLE):
        voice.convert(speech, RATE)
    monkeypatch.setenv(wav2vec2.LOCATION_VARIABLE, str(tmp_path / "other"))
    with pytest.raises(InputError, match="not the encoder"):
        voice.convert(speech, RATE)
    monkeypatch.setenv(wav2vec2.LOCATION_VARIABLE, str(tmp_path / "tiny"))
    np.testing.assert_array_equal(voice.convert(speech, RATE), made)


def test_a_missing_extra_is_named(small_pair, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"\.\[neural\]"):
        pipeline.train(*small_pair, Settings(encoder="some/encoder"))
