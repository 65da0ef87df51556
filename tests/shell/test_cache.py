import errno
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from pipeline import archive, cache, outputs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HMMVC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def fetch(key, value):
    return cache.cached(key, lambda: {"value": np.array(value)})["value"]


def test_an_entry_is_reused_for_its_own_key_alone():
    long = np.zeros(5000)
    keys = [("a", "bc"), ("ab", "c"), (1,), ("1",), (long,), (long + (np.arange(5000) == 2500),)]
    assert [fetch(key, index) for index, key in enumerate(keys)] == list(range(6))
    assert [fetch(key, -1) for key in keys] == list(range(6))


def test_another_version_computes_again(monkeypatch):
    fetch(("a",), 1)
    monkeypatch.setattr(outputs, "__version__", "99")
    assert fetch(("a",), 2) == 2


def test_a_damaged_entry_is_replaced(folder):
    fetch(("a",), 1)
    (entry,) = folder.glob("*.cache")
    entry.write_bytes(entry.read_bytes()[:-1] + b"x")
    assert [fetch(("a",), 2), fetch(("a",), 3)] == [2, 2]


def test_a_folder_that_cannot_be_made_costs_only_time(folder):
    folder.write_text("a file")
    assert [fetch(("a",), 1), fetch(("a",), 2)] == [1, 2]


def test_a_full_disk_costs_only_time(folder, monkeypatch):
    def fill(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill)
    assert fetch(("a",), 1) == 1
    assert not list(folder.iterdir())


def test_runs_that_write_one_entry_at_once_leave_it_whole(folder):
    together, values = threading.Barrier(4), np.arange(200_000)

    def compute():
        together.wait(timeout=30)
        return {"value": values}

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(cache.cached, [("a",)] * 4, [compute] * 4))
    assert len(list(folder.glob("*.cache"))) == 1 and not list(folder.glob("*.part"))
    np.testing.assert_array_equal(fetch(("a",), 0), values)


@pytest.fixture
def small(monkeypatch):
    """A cache with room for fifty entries of this value."""
    monkeypatch.setattr(cache, "MOST_BYTES", 1_000_000)
    return np.zeros(2_450)


def stored_bytes(folder):
    return sum(entry.stat().st_size for entry in folder.glob("*.cache"))


def test_the_cache_stays_within_its_size_and_keeps_what_was_used_last(folder, small):
    for key in range(150):
        fetch((key,), small + key)
        assert fetch((0,), -1).max() == 0
        assert stored_bytes(folder) <= cache.MOST_BYTES
    assert stored_bytes(folder) > 0.8 * cache.MOST_BYTES
    assert [fetch((key,), -1).max() for key in (149, 120, 60, 1)] == [149, 120, -1, -1]


def test_the_folder_is_listed_only_now_and_then(small, monkeypatch):
    prunings = []
    monkeypatch.setattr(cache, "_prune", prunings.append)
    for key in range(50):
        fetch((key,), small)
    assert 5 <= len(prunings) <= 11


def test_a_cache_that_grew_without_a_bound_is_pruned_at_the_first_write(folder, small):
    folder.mkdir()
    for key in range(80):
        (folder / f"{key:064x}.cache").write_bytes(archive.pack("cache", 1, {}, {"value": small}))
    fetch(("a",), 1)
    assert stored_bytes(folder) <= cache.MOST_BYTES


def test_pruning_deletes_no_file_but_its_own(folder, small, tmp_path):
    entry = archive.pack("cache", 1, {}, {"value": small})
    others = {
        folder / "notes.cache": entry,
        folder / f"{1:064x}.cache": b"another program's",
        folder / f"{2:064x}.cache": archive.pack("voice", 1, {}, {}),
        folder / "below" / f"{3:064x}.cache": entry,
        tmp_path / "linked": entry,
    }
    for path, content in others.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        os.utime(path, (0, 0))
    link = folder / f"{4:064x}.cache"
    link.symlink_to(tmp_path / "linked")
    for key in range(80):
        fetch((key,), small)
    assert fetch((0,), -1) == -1
    assert {path: path.read_bytes() for path in others} == others
    assert link.is_symlink()


def test_a_huge_entry_does_not_push_out_the_rest(small):
    fetch(("a",), 1)
    assert fetch(("huge",), np.ones(200_000)).all()
    assert fetch(("a",), 2) == 1


def test_runs_that_prune_at_once_get_the_right_values(folder, small):
    keys = np.random.default_rng(0).integers(120, size=600).tolist()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda key: fetch((key,), small + key).max(), keys)) == keys
    assert stored_bytes(folder) <= 1.1 * cache.MOST_BYTES  # each run may have had one in hand
