import dataclasses

import pytest
from praatio import textgrid

from pipeline.audio.files import cut
from pipeline.config import Reading
from pipeline.corpus.reading import read_corpus
from pipeline.reports.alignment import alignment_files


@pytest.fixture
def grids(tmp_path):
    def read(speaker):
        found = {}
        for name, content in alignment_files(speaker).items():
            if name.endswith(".TextGrid"):
                (path := tmp_path / "grid").write_bytes(content)
                found[name] = textgrid.openTextgrid(str(path), True, reportingMode="error")
                for tier in found[name].tiers:
                    starts, ends, _ = zip(*tier.entries, strict=True)
                    assert (*starts, found[name].maxTimestamp) == (0, *ends)
        return found

    return read


def labelled(grid, tier):
    return [tuple(entry) for entry in grid.getTier(tier).entries if entry.label]


def test_each_aligned_file_has_words_and_phones(grids, untidy):
    found = grids(untidy)
    assert set(found) == {"fine.TextGrid", "one/wrong.TextGrid", "so-so.TextGrid"}
    grid = found["one/wrong.TextGrid"]
    assert (grid.tierNames, grid.maxTimestamp) == (("words", "phones"), 2)
    assert labelled(grid, "words")[:2] == [(0.195, 0.495, "see"), (0.495, 0.795, "me")]
    assert labelled(grid, "phones")[:2] == [(0.195, 0.295, "s"), (0.295, 0.495, "i")]


@pytest.mark.parametrize(
    ("spans_s", "starts_s"),
    [
        ([(3, 4), (1, 2)], [1.195, 1.495, 3.195, 3.495]),
        ([(0, 1)], [0.195, 0.495]),
        ([(1, 2), (1.5, 2.5)], [1.195, 1.495, 1.795, 1.995]),
    ],
    ids=["apart", "only the start", "overlapping"],
)
def test_spans_merge_into_one_grid_as_long_as_their_file(build, grids, spans_s, starts_s):
    whole = build.recording("talks/long.wav", 5)
    spans = [dataclasses.replace(cut(whole, *span), name=f"talks/long#{span}") for span in spans_s]
    [(name, grid)] = grids(build.speaker([build.aligned(span) for span in spans])).items()
    assert (name, grid.maxTimestamp) == ("talks/long.TextGrid", 5)
    assert [start for start, _, _ in labelled(grid, "words")] == starts_s


def test_files_of_one_name_keep_their_own_grids(build, grids):
    files = ["one/take.wav", "two/take.wav", "two/take.flac"]
    speaker = build.speaker([build.aligned(build.recording(file, name=file)) for file in files])
    names = {"one/take.TextGrid", "two/take.wav.TextGrid", "two/take.flac.TextGrid"}
    assert set(grids(speaker)) == names


def test_labels_stay_text(build, grids):
    words = '"ёж"', "<script>=SUM(A1)"
    [grid] = grids(build.speaker([build.aligned(build.recording("a.wav"), words=words)])).values()
    assert tuple(label for _, _, label in labelled(grid, "words")) == words


def test_a_merged_grid_reads_back_as_the_same_spans(build):
    whole = build.recording("long.wav", 5)
    spans = [dataclasses.replace(cut(whole, k, k + 1), name=f"long#{k}") for k in (1, 3)]
    files = alignment_files(build.speaker([build.aligned(span) for span in spans]))
    (build.root / "long.TextGrid").write_bytes(files["long.TextGrid"])
    again = read_corpus(build.root, Reading()).utterances
    assert [(u.first_sample, u.text, len(u.given_phones)) for u in again] == [
        (16_000, "see me", 4),
        (48_000, "see me", 4),
    ]
