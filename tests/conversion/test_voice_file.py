import dataclasses

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline import InputError, Voice, archive
from pipeline.voice import FORMAT_VERSION, KIND
from tests.sounds import RATE


def test_a_voice_survives_its_file_and_holds_no_path_or_text(voice, small_voice, small_pair):
    content = small_voice.read_bytes()
    assert voice.to_bytes() == content
    for folder in small_pair:
        sentence = next(folder.glob("*.txt")).read_text().strip()
        assert folder.name.encode() not in content
        assert sentence[:15].encode() not in content


def test_the_format_keeps_its_arrays(small_voice):
    """Renaming a field changes the format: raise its version, and migrate the saved voices."""
    names = """
        articulation breathiness/bias breathiness/weights front/band_covariance front/band_means
        front/to_cepstra/bias front/to_cepstra/weights high_band/bias high_band/weights
        mapping/keys mapping/values projection/hidden/bias projection/hidden/weights
        projection/to_key/bias projection/to_key/weights restoration/levels_db
        restoration/offsets restoration/scales restoration/target_levels_db
    """
    assert set(archive.unpack(small_voice, KIND, 1)[1]) == {f"/function/{n}" for n in names.split()}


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
    dataclasses.replace(voice, source_pitch=pitch).save(tmp_path / "odd.voice")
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
