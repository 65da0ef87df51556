import numpy as np
import pytest
import scipy.signal
import soundfile

import pipeline
from benchmarks.phonetics import agreement
from pipeline.phonetics import measuring

VOWELS_HZ = {"i": (300, 2300, 3000), "ɑ": (750, 1150, 2600), "u": (350, 900, 2400)}


def vowel(formants_hz, pitch_hz, rate_hz, seconds):
    """Pulses through the resonances of a known vocal tract."""
    cycles = np.arange(round(seconds * rate_hz)) * pitch_hz / rate_hz
    harmonics = np.arange(1, min(rate_hz // 2, 8000) // pitch_hz)
    samples = np.cos(2 * np.pi * np.outer(cycles, harmonics)) @ (1 / harmonics)
    for hz in (hz for hz in (*formants_hz, 3600, 4600) if hz < rate_hz / 2):
        pole = np.exp((-np.pi * 90 + 2j * np.pi * hz) / rate_hz)
        samples = scipy.signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, samples)
    return 0.3 * samples / np.abs(samples).max()


@pytest.mark.parametrize(("rate_hz", "pitch_hz"), [(16_000, 100), (8_000, 100), (44_100, 160)])
def test_built_vowels_have_their_own_pitch_and_formants(take, monkeypatch, rate_hz, pitch_hz):
    monkeypatch.setattr(measuring, "_PIECE_S", 0.35)  # as a long recording is read
    hiss = np.random.default_rng(0).normal(0, 0.05, round(0.2 * rate_hz))
    sounds = [hiss, *(vowel(hz, pitch_hz, rate_hz, 0.2) for hz in VOWELS_HZ.values())]
    soundfile.write(take.audio, np.concatenate(sounds), rate_hz)
    take.duration_s = 0.8
    take.textgrid([("phones", [(k / 5, (k + 1) / 5, p) for k, p in enumerate(["s", *VOWELS_HZ])])])
    take.align()
    unvoiced, *voiced = (row["pitch_hz"] for row in take.table("phones.csv"))
    assert (unvoiced, list(map(float, voiced))) == ("", pytest.approx([pitch_hz] * 3, rel=0.01))
    for row, formants_hz in zip(take.table("vowels.csv"), VOWELS_HZ.values(), strict=True):
        assert row["ceiling_hz"] == ("5000" if pitch_hz == 100 else "5500")
        for point in (25, 50, 75):
            found_hz = [float(row[f"f{number}_{point}_hz"]) for number in (1, 2, 3)]
            assert found_hz == pytest.approx(formants_hz, rel=0.1)


@pytest.mark.usefixtures("praat")
@pytest.mark.parametrize(("side", "ceiling_hz"), [(0, 5000), (1, 5500)], ids=["man", "woman"])
def test_formants_and_pitch_agree_with_praats(small_pair, side, ceiling_hz):
    found = agreement(pipeline.load_speaker(small_pair[side], pipeline.Reading()), ceiling_hz)
    assert found.vowels > 200 and found.ceiling_hz == ceiling_hz
    assert min(found.f1_and_f2, found.f3, found.vowel_pitch) >= 0.9
    assert found.voicing >= 0.85


def test_the_ceiling_can_be_set(take, aligned):
    take.file("take.txt", take.text)
    take.align("--formant-ceiling", 4000)
    ours, usual = take.table("vowels.csv"), aligned.table("vowels.csv")
    assert {row["ceiling_hz"] for row in ours} == {"4000"}
    assert (
        np.mean([int(a["f3_50_hz"]) < int(b["f3_50_hz"]) for a, b in zip(ours, usual, strict=True)])
        > 0.8
    )


def test_each_phone_has_its_context(aligned):
    rows = aligned.table("phones.csv")
    columns = "phone", "stress", "previous_phone", "next_phone", "word", "word_number"
    assert [tuple(row[column] for column in columns) for row in rows[:3]] == [
        ("m", "", "", "aɪ", "My", "1"),
        ("aɪ", "1", "m", "ʌ", "My", "1"),
        ("ʌ", "1", "aɪ", "ŋ", "uncle", "2"),
    ]
    durations_s = [end_s - start_s for start_s, end_s, _ in aligned.tier("phones")]
    assert [float(row["duration_s"]) for row in rows] == pytest.approx(durations_s, abs=2e-6)


@pytest.mark.parametrize("tier", ["words", "phones"])
def test_ctm_is_timed_within_the_recording(take, tier):
    take.audio.rename(take.folder / "my take.flac")
    halves = [(0.1, 2.0, "My uncle keeps a jar of"), (2.0, 3.5, "foreign coins on the shelf")]
    take.textgrid([("sentences", halves)], "my take.TextGrid")
    take.align()
    (take.out / "my take.TextGrid").rename(take.out / "take.TextGrid")
    lines = [line.split(" ") for line in (take.out / f"{tier}.ctm").read_text().splitlines()]
    for line, (start_s, end_s, label) in zip(lines, take.tier(tier), strict=True):
        assert (line[:2], line[4]) == (["my_take", "1"], label)
        assert list(map(float, line[2:4])) == pytest.approx([start_s, end_s - start_s], abs=2e-6)
        assert 0 <= float(line[5]) <= 1
