import threading

import numpy as np
import pytest
import threadpoolctl

from pipeline.commands.progress import ProgressBars
from pipeline.errors import InputError
from pipeline.parallel import core_count, one_ahead, parallel_map, reporting


@pytest.mark.parametrize("count", [0, 1, 2, 100])
def test_results_keep_their_order(count):
    assert parallel_map(np.square, range(count)) == [item**2 for item in range(count)]


@pytest.mark.skipif(core_count() < 2, reason="needs two cores")
def test_jobs_run_at_the_same_time():
    both = threading.Barrier(2)
    assert sorted(parallel_map(both.wait, [30, 30])) == [0, 1]


@pytest.mark.skipif(core_count() < 2, reason="needs two cores")
def test_the_next_result_is_made_while_this_one_is_used():
    begun = [threading.Event() for _ in range(4)]
    for number in one_ahead(lambda k: begun[k].set() or k, range(4)):
        assert begun[min(number + 1, 3)].wait(30)
        assert not any(event.is_set() for event in begun[number + 2 :])
    assert number == 3


def test_the_cores_can_be_limited(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert len(set(parallel_map(lambda _: threading.get_ident(), range(50)))) == 1
    assert set(one_ahead(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}


def test_a_nested_map_stays_in_its_thread():
    def is_one_thread(_):
        return set(parallel_map(lambda _: threading.get_ident(), range(9))) == {
            threading.get_ident()
        }

    assert all(parallel_map(is_one_thread, range(9)))


def test_an_error_reaches_the_caller_as_itself():
    def refuse_five(item):
        if item == 5:
            raise InputError("five")

    with pytest.raises(InputError, match=r"^five$"):
        parallel_map(refuse_five, range(50))


def test_blas_has_one_thread_for_the_map_alone():
    def blas_threads(_=None):
        pools = threadpoolctl.threadpool_info()
        return {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"}

    if not blas_threads():
        pytest.skip("this BLAS does not tell its thread count")
    with threadpoolctl.threadpool_limits(2):
        assert parallel_map(blas_threads, range(2)) == [{1}, {1}]
        assert blas_threads() == {2}


def test_the_progress_callback_counts_the_work_and_can_cancel_it():
    reports, started, gate = [], [], threading.Event()

    def cancel_at_two(*report):
        reports.append(report)
        if report[1] == 2:
            threading.Timer(0.2, gate.set).start()
            raise InterruptedError

    with reporting(cancel_at_two), pytest.raises(InterruptedError):
        parallel_map(lambda k: started.append(k) or k < 2 or gate.wait(), range(999), "Counting")
    assert reports == [("Counting", done, 999) for done in range(3)]
    assert len(started) < 999


def test_progress_is_shown_only_on_request(capsys):
    parallel_map(abs, range(3), "Counting")
    assert not capsys.readouterr().err
    with reporting(ProgressBars()):
        parallel_map(abs, range(3), "Counting")
    assert "Counting" in capsys.readouterr().err
