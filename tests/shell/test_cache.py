import errno
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from pipeline import cache, outputs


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
    (entry,) = folder.iterdir()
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
    assert len(list(folder.iterdir())) == 1
    np.testing.assert_array_equal(fetch(("a",), 0), values)
