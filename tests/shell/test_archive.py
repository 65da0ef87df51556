import json
import pickle
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

from pipeline import archive
from pipeline.errors import InputError

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
META, ARRAYS = {"phones": ["ʒ", "a"]}, {"means": np.arange(12.0).reshape(3, 4)}
CONTENT = archive.pack("voice", 2, META, ARRAYS)

any_array = npst.arrays(
    st.sampled_from(["?", "u1", "i2", "i8", "f2", "f4", "f8"]),
    npst.array_shapes(min_dims=0, min_side=0),
)


@pytest.fixture(scope="module")
def unpack(tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "my.voice"

    def unpack(content, kind="voice", version=2):
        path.write_bytes(content)
        return archive.unpack(path, kind, version)

    return unpack


@seeded
@given(
    meta=st.dictionaries(st.text(), st.integers() | st.text(), max_size=3),
    arrays=st.dictionaries(st.text("abc", min_size=1), any_array.map(np.transpose), max_size=3),
)
def test_contents_come_back_and_their_order_does_not_change_the_bytes(unpack, meta, arrays):
    content = archive.pack("voice", 2, meta, arrays)
    found_meta, found_arrays = unpack(content)
    assert found_meta == meta
    assert found_arrays.keys() == arrays.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(found_arrays[name], array, strict=True)
    backwards = [dict(reversed(part.items())) for part in (meta, arrays)]
    assert archive.pack("voice", 2, *backwards) == content


def test_a_file_cut_anywhere_is_refused(unpack):
    for length in range(len(CONTENT)):
        with pytest.raises(InputError, match=r"my\.voice"):
            unpack(CONTENT[:length])


@settings(seeded, max_examples=300)
@given(place=st.integers(0, len(CONTENT) - 1), flip=st.integers(1, 255))
def test_a_changed_byte_never_gives_other_contents(unpack, place, flip):
    damaged = bytearray(CONTENT)
    damaged[place] ^= flip
    try:
        meta, arrays = unpack(damaged)
    except InputError:
        return
    assert meta == META  # the byte was padding
    np.testing.assert_equal(arrays, ARRAYS)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (pickle.dumps(ARRAYS), "not a voice file"),
        (CONTENT[:-9], "damaged or cut short"),
        (archive.pack("phone model", 2, {}, {}), "is a phone model file"),
        (archive.pack("voice", 3, {}, {}), "Upgrade hmmvc"),
        (archive.pack("voice", 1, {}, {}), "Make it again"),
    ],
    ids=["foreign", "truncated", "other kind", "newer", "older"],
)
def test_the_error_says_what_is_wrong(unpack, content, complaint):
    with pytest.raises(InputError, match=complaint):
        unpack(content)


def test_a_huge_declared_array_is_not_allocated(unpack):
    array = {"dtype": "U8", "shape": [2**33], "data_offsets": [0, 2**33]}
    header = json.dumps({"hmmvc.header": array}).encode()
    tracemalloc.start()
    with pytest.raises(InputError, match="damaged"):
        unpack(struct.pack("<Q", len(header)) + header)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 2**20
