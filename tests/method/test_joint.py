"""The preset `joint`: the published method, with no encoder."""

import json
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from pipeline import Controls, InputError, Reading, Voice, cli, load_settings, read_corpus
from pipeline.audio.files import read_samples
from pipeline.audio.resampling import resample
from pipeline.config import assigned
from pipeline.conversion.cepstral_keys import CepstralKeys, keys_and_pace
from pipeline.conversion.records import Profile, Source
from pipeline.features.cepstral_analyser import CepstralAnalyser, hear_cepstra
from pipeline.features.phone_encoder import PhoneEncoder
from pipeline.info import facts_of
from pipeline.parallel import reporting
from pipeline.streaming import Tape, joined, selected
from pipeline.training import run_training
from tests.sounds import RATE, decibels, distortion, median_hz, noise, semitones, vowel

JOINT = load_settings("joint")


@pytest.fixture(scope="module")
def training(corpora):
    return run_training(*corpora, JOINT)


@pytest.fixture(scope="module")
def held_out(demo):
    """Pairs of the source's and the target's readings."""
    sides = (read_corpus(demo / who / "test", Reading()).utterances for who in ("john", "ljspeech"))
    readings = ([resample(read_samples(u), u.rate_hz, RATE) for u in side[:2]] for side in sides)
    return list(zip(*readings, strict=True))


@pytest.fixture(scope="module")
def speech(held_out):
    return held_out[0][0][: 2 * RATE]


def remaining(voice, held_out):
    """The share of the distortion from the target that conversion leaves."""
    after = sum(distortion(voice.convert(ours, RATE), theirs) for ours, theirs in held_out)
    return after / sum(distortion(*pair) for pair in held_out)


def streamed(voice, sound, blocks):
    stream = voice.stream(RATE)
    made = [*map(stream.process, np.array_split(sound, blocks)), stream.flush()]
    return np.concatenate(made)[stream.delay_samples :]


def test_it_nears_the_targets_timbre_and_pitch(training, held_out):
    voice = training.voice
    assert remaining(voice, held_out) < 0.85
    made_hz = median_hz(voice.convert(held_out[0][0], RATE))
    assert abs(semitones(made_hz, voice.target_pitch.median_hz)) < 2


def test_the_encoder_never_runs(small_pair, training, speech, invoke, tmp_path, monkeypatch):
    def refuse(*arguments):
        raise AssertionError("the encoder ran")

    monkeypatch.setenv("HMMVC_CACHE", str(tmp_path / "cache"))  # which could hide it
    monkeypatch.setattr(PhoneEncoder, "__init__", refuse)
    path = tmp_path / "joint.voice"
    invoke(cli.hmmvc, "train", *small_pair, "-o", path, "--config", "joint")
    voice = Voice.load(path)
    made = voice.convert(speech, RATE)
    np.testing.assert_array_equal(made, training.voice.convert(speech, RATE))
    assert abs(decibels(streamed(voice, speech, 5)) - decibels(made)) < 3

    facts = facts_of(path)
    assert (facts["method"], facts["phone_encoder"]) == ("joint", None)
    summary = json.loads((tmp_path / "joint.report/summary.json").read_text())
    assert "by the phones" in summary["matching"]["route"]
    with pytest.raises(AssertionError, match="the encoder ran"):
        invoke(cli.hmmvc, "train", *small_pair, "-o", tmp_path / "default.voice")


def test_the_joint_vectors_are_both_speakers_own_cepstra_in_one_state(training):
    joint, source, target = training.function.joint, *map(training.frames.get, ("source", "target"))
    ours = source.speech.content[joint.source_frames]
    np.testing.assert_array_equal(joint.keys[:, : ours.shape[1]], ours)
    theirs = target.speech.content[joint.target_frames]  # another analysis of the same frames
    for k in range(1, 10):
        assert np.corrcoef(joint.values[:, k], theirs[:, k])[0, 1] > 0.9

    def phones(frames, chosen):
        each = (np.repeat(a.phones, np.diff(a.edges)) for a in frames.speaker.alignments)
        return np.concatenate(list(each))[chosen]

    assert np.mean(phones(source, joint.source_frames) == phones(target, joint.target_frames)) > 0.9


def test_no_source_and_too_many_clusters_are_named_before_any_work(corpora):
    steps = []
    with reporting(lambda *step: steps.append(step)):
        with pytest.raises(InputError, match="needs a source"):
            run_training(None, corpora[1], JOINT)
        with pytest.raises(InputError, match="clusters is 513"):
            run_training(*corpora, assigned(JOINT, ["clusters=513"]))
    assert not steps


def test_a_source_without_a_voice_is_named(corpora, tmp_path):
    soundfile.write(tmp_path / "hiss.wav", noise(3), RATE)
    with pytest.raises(InputError, match=f"{tmp_path.name} holds no voiced speech"):
        run_training(read_corpus(tmp_path, Reading()), corpora[1], JOINT)


def test_the_settings_reach_the_clusters_and_the_phone_models(corpora, training, held_out):
    settings = assigned(JOINT, ["clusters=5", "phones.training=baum-welch"])
    other = run_training(*corpora, settings)
    assert len(other.voice.model.mapping.key_means) == 5 < len(training.function.mapping.key_means)
    for who, frames in other.frames.items():  # all paths are likelier than the best one
        usual = training.frames[who].speaker.log_likelihood_by_round
        assert frames.speaker.log_likelihood_by_round[-1] > usual[-1]
    assert remaining(other.voice, held_out) < 0.85
    with pytest.raises(InputError, match="neighbours does nothing"):
        assigned(JOINT, ["neighbours=2"])


def test_it_needs_no_transcripts(corpora, held_out):
    bare = [
        replace(corpus, utterances=tuple(replace(u, text=None) for u in corpus.utterances))
        for corpus in corpora
    ]
    assert remaining(run_training(*bare, JOINT).voice, held_out) < 0.9
    with pytest.raises(InputError, match="phones would do nothing"):
        run_training(*bare, assigned(JOINT, ["phones.states=2"]))


@pytest.mark.parametrize("size", [160, 1_777])
def test_the_analysis_and_the_keys_do_not_depend_on_the_blocks(speech, size):
    sound = np.concatenate([speech, np.zeros(RATE // 2, "f"), speech])
    tape, parts = Tape(), []
    analyser = CepstralAnalyser(tape, False, 100)
    for start in range(0, len(sound), size):
        tape.push(sound[start : start + size])
        parts.append(analyser(last=start + size >= len(sound)))
    heard, whole = joined(*filter(None, parts)), hear_cepstra(sound, 100)
    np.testing.assert_allclose(heard.f0_hz, whole.f0_hz, rtol=1e-5)
    np.testing.assert_allclose(heard.content, whole.content, atol=1e-3)

    stage, count = CepstralKeys(), len(whole.content)
    source, step = Source(whole, Profile(*[whole.speech] * len(Profile._fields))), size // 160
    keyed = [
        stage(selected(source, slice(t, t + step)), t + step >= count)
        for t in range(0, count, step)
    ]
    keys = np.concatenate([each.keys for each in keyed if each])
    np.testing.assert_array_equal(keys, keys_and_pace(whole.content)[0])


def test_live_blocks_of_any_size_give_the_same_sound(training, speech):
    whole, ours = (streamed(training.voice, speech, blocks) for blocks in (1, 203))
    assert decibels(ours - whole) < decibels(whole) - 50


@pytest.mark.parametrize("f0_hz", [70, 110, 240, 320])
def test_the_guide_does_not_overrule_the_pitch(f0_hz):
    assert np.median(hear_cepstra(vowel(f0_hz), 130).f0_hz) == pytest.approx(f0_hz, rel=0.01)


def test_the_level_is_kept_and_changes_nothing_else(training, speech):
    usual, quiet = (training.voice.convert(gain * speech, RATE) / gain for gain in (0.5, 0.02))
    assert decibels(quiet - usual) < decibels(usual) - 25
    assert abs(decibels(usual) - decibels(speech)) < 6


@pytest.mark.parametrize("sound", [np.zeros(RATE), np.ones(1), noise(0.03), np.ones(RATE)])
def test_odd_input_comes_out_finite_and_no_louder(training, sound):
    made = training.voice.convert(sound, RATE)
    assert made.shape == sound.shape
    assert np.abs(made).max() <= 2 * np.abs(sound).max() + 1e-4


def test_the_targets_rate_gives_about_the_targets_length(training, held_out):
    controls = Controls(target_rate=True)
    made = sum(len(training.voice.convert(ours, RATE, controls)) for ours, _ in held_out)
    assert made == pytest.approx(sum(len(theirs) for _, theirs in held_out), rel=0.15)
