"""What released versions saved still opens, and does what it did."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from benchmarks.alignment import word_starts_s
from pipeline import Controls, Voice, archive, load_speaker
from pipeline.features.wav2vec2 import LOCATION_VARIABLE
from pipeline.phones.aligner import align_speaker
from pipeline.phones.models import PhoneModels
from tests.sounds import RATE, decibels, distortion, median_hz, semitones

SAVED = Path(__file__).parent / "released" / "0.1.0"
PRESETS = ["default", "gmm", "neural"]


@pytest.fixture
def heard(demo):
    return soundfile.read(demo / "john/test/both_01.flac")[0]


@pytest.mark.parametrize(
    "path", sorted(SAVED.parent.glob("*/*.voice")), ids=lambda p: f"{p.parent.name}-{p.stem}"
)
def test_an_old_voice_opens_whole_and_saves_as_the_present_format(path, tmp_path):
    Voice.load(path).save(tmp_path / "new.voice")
    assert Voice.load(tmp_path / "new.voice").to_bytes() == (tmp_path / "new.voice").read_bytes()
    assert (Voice.load(path).model.attack > 0) == (path.parent.name in {"format-5", "format-6"})
    assert Voice.load(path).model.carrying.level_share == 0
    old, new = (archive.unpack_any(p, "voice", range(9))[2] for p in (path, tmp_path / "new.voice"))
    if path.parent.name in {"0.1.0", "format-2"}:
        # One reading of breath has become a level for each band, and that at 3 kHz is the reading.
        names = [name for name in sorted(old)[::-1] if "breath" in name]
        reading = np.concatenate([old.pop(name).ravel() for name in names])
        np.testing.assert_allclose(new.pop("vocoder.breath")[:-1, 4], reading[:-1], rtol=1e-6)
    old, new = (np.sort(np.concatenate([a[a != 0] for a in x.values()])) for x in (old, new))
    np.testing.assert_allclose(new, old, rtol=1e-6)


@pytest.mark.parametrize("name", ["format-2/gmm", *(f"format-{n}/default" for n in range(2, 7))])
def test_a_later_voice_sounds_as_it_did(name, heard):
    made = Voice.load(SAVED.parent / f"{name}.voice").convert(heard, RATE)
    then = {path: soundfile.read(path)[0] for path in SAVED.parent.glob("format-*/*.flac")}
    own = then.pop(SAVED.parent / f"{name}.flac")
    assert distortion(made, own) < 0.6 * min(distortion(made, other) for other in then.values())
    assert abs(semitones(median_hz(made), median_hz(own))) < 0.3
    assert decibels(made) == pytest.approx(decibels(own), abs=1)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_format_1_voice_sounds_as_it_did(preset, heard, monkeypatch):
    if preset == "neural":
        pytest.importorskip("transformers", reason="needs the extra 'neural'")
        monkeypatch.setenv(LOCATION_VARIABLE, str(SAVED / "tiny-wav2vec2"))
    made = Voice.load(SAVED / f"{preset}.voice").convert(heard, RATE)
    then = {name: soundfile.read(SAVED / f"{name}.flac")[0] for name in PRESETS}
    own = then.pop(preset)  # by another synthesiser, so it is near and not the same
    assert distortion(made, own) < 0.7 * min(distortion(made, other) for other in then.values())
    assert abs(semitones(median_hz(made), median_hz(own))) < 0.3
    assert decibels(made) == pytest.approx(decibels(own), abs=1.5)


def test_a_format_1_voice_keeps_the_targets_rate(heard):
    made = Voice.load(SAVED / "default.voice").convert(heard, RATE, Controls(target_rate=True))
    then = soundfile.info(SAVED / "default-target-rate.flac").frames
    assert len(heard) != len(made) == pytest.approx(then, rel=0.01)


def test_a_format_1_voice_streams(heard):
    stream = Voice.load(SAVED / "default.voice").stream(RATE)
    made = np.append(stream.process(heard), stream.flush())[stream.delay_samples :]
    then = soundfile.read(SAVED / "default.flac")[0]
    assert distortion(made, then) < 0.6 * distortion(heard, then)


def test_format_1_phone_models_align_as_they_did(demo):
    models = PhoneModels.load(SAVED / "phones.model")
    helped = load_speaker(demo / "john/test", models=models)
    speaker = align_speaker(helped.corpus, helped.words, helped.features, models)  # by them alone
    then = json.loads((SAVED / "alignments.json").read_text("utf-8"))
    for utterance, alignment in zip(speaker.corpus.utterances, speaker.alignments, strict=True):
        assert list(alignment.phones) == then[utterance.name]["phones"]
        assert np.abs(alignment.edges - then[utterance.name]["edges"]).max() <= 1
    starts_s = [
        np.concatenate(list(map(word_starts_s, each.alignments))) for each in (speaker, helped)
    ]
    assert np.mean(np.abs(np.subtract(*starts_s)) < 0.025) > 0.85
