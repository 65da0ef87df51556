"""The same work on a real Dask scheduler and two worker processes, on loopback."""

import os
import signal
import subprocess
import sys
import threading

import pytest

import pipeline
from pipeline.batch import convert_files
from pipeline.errors import InputError
from pipeline.parallel import cluster, parallel_map

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Only the scheduler runs in this process. Workers are separate, with a cache of their own."""
    folder = tmp_path_factory.mktemp("workers")
    with (
        distributed.LocalCluster(
            n_workers=0, host="127.0.0.1", dashboard_address=None, processes=True
        ) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address]
        command += ["--host=127.0.0.1", "--nthreads=2", "--no-nanny", "--no-dashboard"]
        environment = os.environ | {"HMMVC_CACHE": str(folder)}
        workers = [subprocess.Popen(command, cwd=folder, env=environment) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def task_count(client):
    return client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.n_tasks)


def test_jobs_run_on_the_workers(client):
    with cluster(client.scheduler.address):
        process_ids = parallel_map(lambda _: os.getpid(), range(20))
    assert set(process_ids) <= set(client.run(os.getpid).values())


def test_bad_input_on_a_worker_is_still_bad_input(client):
    with cluster(client.scheduler.address), pytest.raises(InputError, match="absent"):
        parallel_map(pipeline.load_settings, ["gmm", "absent"])


def test_a_batch_equals_the_local_one(client, small_voice, demo, tmp_path):
    speech, before = [demo / "john" / "test"], task_count(client)
    outcomes = convert_files(small_voice, speech, tmp_path / "local")
    with cluster(client.scheduler.address):
        remote = convert_files(small_voice, speech, tmp_path / "remote")
    assert task_count(client) > before
    for ours, theirs in zip(outcomes, remote, strict=True):
        assert theirs.path.read_bytes() == ours.path.read_bytes()


def test_training_equals_the_local_one_though_a_worker_is_killed(client, small_pair, small_voice):
    address, process_id = next(iter(client.run(os.getpid).items()))
    finished, start = threading.Event(), task_count(client)

    def kill_at_work():
        while not finished.wait(0.01):
            if task_count(client) > start + 20 and client.processing()[address]:
                return os.kill(process_id, signal.SIGKILL)
        return None

    killer = threading.Thread(target=kill_at_work)
    killer.start()
    try:
        with cluster(client.scheduler.address):
            voice = pipeline.train(*small_pair)
    finally:
        finished.set()
        killer.join()
    assert len(client.nthreads()) == 1
    assert voice.to_bytes() == small_voice.read_bytes()


def test_an_address_that_makes_no_sense_is_named():
    with pytest.raises(InputError, match="No Dask scheduler"), cluster("nonsense://127.0.0.1"):
        pass
