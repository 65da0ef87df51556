import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline import InputError, Reading, Settings, Voice, __version__, archive, train
from pipeline.voice_file import FORMAT_VERSION, KIND
from tests.sounds import RATE


def test_a_voice_survives_its_file_and_holds_no_path_or_text(voice, small_voice, small_pair):
    content = small_voice.read_bytes()
    assert voice.to_bytes() == content
    for folder in small_pair:
        sentence = next(folder.glob("*.txt")).read_text().strip()
        assert folder.name.encode() not in content
        assert sentence[:15].encode() not in content


def test_the_format_keeps_its_arrays(small_voice):
    """Changing these changes the format: raise its version, and migrate the saved voices."""
    names = """
        key.projection source_key.projection codebook.keys codebook.values postfilter.scales
        postfilter.offsets postfilter.levels_db postfilter.target_levels_db vocoder.high_band
        vocoder.breath live_postfilter.scales live_postfilter.offsets
        live_postfilter.levels_db live_postfilter.target_levels_db intonation.bend
        style.ranges style.percentiles style.edges
        source_style.ranges source_style.percentiles source_style.edges
        codebook.handicaps postfilter.change live_postfilter.change key.cue_weights
        postfilter.ripple live_postfilter.ripple postfilter.withheld live_postfilter.withheld
    """
    assert set(archive.unpack(small_voice, KIND, 7)[1]) == set(names.split())


def test_a_voice_records_its_settings_without_a_folder(small_pair, tmp_path):
    lexicon = tmp_path / "private" / "names.txt"
    lexicon.parent.mkdir()
    lexicon.write_text("zorblax z ɔ ɹ\n")
    settings = Settings(target=Reading("en-gb", lexicon=str(lexicon)), seed=7)
    train(trg=small_pair[1], settings=settings).save(tmp_path / "a.voice")
    origin = Voice.load(tmp_path / "a.voice").origin
    assert origin.settings == Settings(target=Reading("en-gb", lexicon="names.txt"), seed=7)
    assert (origin.version, origin.source_s) == (__version__, 0)
    assert 40 < origin.target_s < 90


def test_a_voice_of_another_encoder_is_refused(small_voice, tmp_path):
    meta, arrays = archive.unpack(small_voice, KIND, FORMAT_VERSION)
    other = archive.pack(KIND, FORMAT_VERSION, meta | {"phone_encoder": "0123abcd"}, arrays)
    (tmp_path / "old.voice").write_bytes(other)
    with pytest.raises(InputError, match=r"old\.voice needs the phone encoder 0123abcd"):
        Voice.load(tmp_path / "old.voice")


def test_saving_keeps_another_file(voice, tmp_path):
    path = tmp_path / "my.voice"
    path.write_text("mine")
    with pytest.raises(InputError, match="overwrite"):
        voice.save(path)
    assert path.read_text() == "mine"
    voice.save(path, overwrite=True)
    voice.save(path)
    assert path.read_bytes() == voice.to_bytes()


@pytest.mark.parametrize("change", [{"floor_hz": 1e-9}, {"ceiling_hz": 1e9}, {"median_hz": np.nan}])
def test_a_pitch_range_that_needs_an_impossible_fft_is_refused(voice, tmp_path, change):
    pitch = dataclasses.replace(voice.source_pitch, **change)
    Voice(dataclasses.replace(voice.model, source_pitch=pitch), voice.origin).save(
        tmp_path / "odd.voice"
    )
    with pytest.raises(InputError, match=r"odd\.voice"):
        Voice.load(tmp_path / "odd.voice")


DAMAGE = [
    lambda array: array[:-1],
    lambda array: array[..., :-1],
    lambda array: array[None],
    lambda array: array * np.nan,
    lambda array: array * np.float32(1e30),
    lambda array: array.astype(np.int8),
]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data())
def test_a_tampered_voice_is_refused_or_gives_finite_audio(small_voice, speech, data):
    meta, arrays = archive.unpack(small_voice, KIND, FORMAT_VERSION)
    name = data.draw(st.sampled_from(sorted(arrays)))
    arrays[name] = data.draw(st.sampled_from(DAMAGE))(arrays[name])
    path = small_voice.with_name("tampered.voice")
    path.write_bytes(archive.pack(KIND, FORMAT_VERSION, meta, arrays))
    try:
        tampered = Voice.load(path)
    except InputError as error:
        assert "tampered.voice" in str(error)
    else:
        assert np.isfinite(tampered.convert(speech[:RATE], RATE)).all()
