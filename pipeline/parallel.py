"""The one parallel map: on this machine's cores, or on a Dask cluster."""

import contextlib
import functools
import itertools
import operator
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar

import threadpoolctl

from pipeline import __version__
from pipeline.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]  # a step's name, how much of it is done, and its total

CORES_VARIABLE = "LOKY_MAX_CPU_COUNT"  # joblib's, which scikit-learn obeys too
_CONNECTION_TIMEOUT_S = 10
_BATCHES_PER_CLUSTER_CORE = 4  # each batch carries its own copy of the function's data

_client: ContextVar[Any] = ContextVar("client", default=None)
_progress: ContextVar[Progress | None] = ContextVar("progress", default=None)
_inside_job = ContextVar("inside_job", default=False)


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], label: str | None = None
) -> list[Result]:
    """Apply a pure, picklable function to each item, in order. A label asks for progress reports.

    A map inside another's job runs in that job's thread, since the cores are taken.
    """
    if _inside_job.get():
        return [function(item) for item in items]
    with one_blas_thread():
        if len(items) < 2:
            return [function(item) for item in items]
        jobs: list[Callable[[], Result]] = [
            functools.partial(_run_job, function, item) for item in items
        ]
        with contextlib.closing(_dispatch(jobs)) as results:
            return list(with_progress(results, label, len(items)))


def one_ahead(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results in order, each computed on another core while the caller uses the one before."""
    items = iter(items)
    first = list(itertools.islice(items, 2))
    if len(first) < 2 or core_count() < 2:
        yield from map(function, itertools.chain(first, items))
        return
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(function, first[0])
        for item in itertools.chain(first[1:], items):
            result, pending = pending.result(), pool.submit(function, item)
            yield result
        yield pending.result()


def with_progress(items: Iterable[Item], label: str | None, total: int) -> Iterator[Item]:
    """The same items, each counted to the callback that `reporting` has put in force."""
    report = _progress.get() if label else None
    if label and report:
        report(label, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        if label and report:
            report(label, done, total)


def reporting(progress: Progress | None) -> contextlib.AbstractContextManager[None]:
    """Tell `progress` of the block's work. It cancels the work by raising."""
    return _setting(_progress, progress)


def one_blas_thread() -> contextlib.AbstractContextManager[Any]:
    """Hold BLAS to one thread: more would fight our own, and make sums depend on the core count."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@contextlib.contextmanager
def cluster(scheduler: str | None) -> Iterator[None]:
    """Run the block's maps on the Dask scheduler at this address; locally if it is None.

    The workers need this version of hmmvc, and the recordings and outputs under the same paths.
    """
    if scheduler is None:
        yield
        return
    with _connect(scheduler) as client, _setting(_client, client):
        from distributed import KilledWorker

        _check_workers(client)
        try:
            yield
        except KilledWorker as error:
            raise InputError(
                "A job ended every worker that tried it. Give the workers more memory."
            ) from error


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "A scheduler needs the extra 'cluster'. In hmmvc's folder: pip install '.[cluster]'"
        ) from error
    try:
        return Client(scheduler, timeout=_CONNECTION_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler}. Give the address that `dask scheduler` "
            "printed."
        ) from error


def _check_workers(client: Any) -> None:
    import importlib.metadata

    try:
        client.wait_for_workers(1, timeout=_CONNECTION_TIMEOUT_S)
    except TimeoutError as error:
        raise InputError(
            f"The scheduler has no workers. Start some: dask worker {client.scheduler.address}"
        ) from error
    versions = client.run(importlib.metadata.version, "hmmvc", on_error="return")
    if unfit := [address for address, version in versions.items() if version != __version__]:
        raise InputError(f"Install hmmvc {__version__} on these workers: {', '.join(unfit)}")


def _dispatch(jobs: list[Callable[[], Result]]) -> Generator[Result, None, None]:
    if (client := _client.get()) is None:
        pool = ThreadPoolExecutor(core_count())
        try:
            yield from pool.map(operator.call, jobs)
        finally:
            pool.shutdown(cancel_futures=True)
        return
    cores = max(1, sum(client.nthreads().values()))
    size = max(1, len(jobs) // (_BATCHES_PER_CLUSTER_CORE * cores))
    # The jobs travel inside the task: data scattered to a worker would die with it.
    batches = [
        functools.partial(_run_on_worker, jobs[k : k + size]) for k in range(0, len(jobs), size)
    ]
    for future in [client.submit(batch, pure=False) for batch in batches]:
        yield from future.result()


def _run_job(function: Callable[[Item], Result], item: Item) -> Result:
    with _setting(_inside_job, True):
        return function(item)


def _run_on_worker(jobs: list[Callable[[], Result]]) -> list[Result]:
    one_blas_thread()  # never undone, since the worker's other threads run our jobs too
    return [job() for job in jobs]


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    limit = os.environ.get(CORES_VARIABLE, "")
    return min(cores, max(int(limit), 1)) if limit.isdecimal() else cores


@functools.lru_cache(maxsize=1)
def _thread_pools(module_count: int) -> threadpoolctl.ThreadpoolController:
    """Finding the pools is slow, and only an import can add one."""
    return threadpoolctl.ThreadpoolController()


@contextlib.contextmanager
def _setting(variable: ContextVar[Item], value: Item) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
