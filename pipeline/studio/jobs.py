"""Long work, which goes on when its tab is closed."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from typing import Any, Literal

import msgspec

from pipeline.parallel import Progress
from pipeline.studio.failures import explain
from pipeline.studio.project import Project

MOST_RUNNING = 2  # each uses every core, so more would only take memory

Kind = Literal["train", "align", "convert"]
Work = Callable[[Progress], Awaitable[Any]]


class Job(msgspec.Struct):
    number: int
    kind: Kind
    project: str
    state: Literal["running", "done", "failed", "cancelled"] = "running"
    step: tuple[str, int, int] | None = None  # as `parallel.reporting` last gave it
    result: Any = None
    failure: str | None = None


class Jobs:
    """The latest job of each kind, for each project."""

    def __init__(self) -> None:
        self._latest: dict[tuple[Kind, str], Job] = {}
        self._running: dict[tuple[Kind, str], asyncio.Task[None]] = {}
        self._numbers, self._turns = itertools.count(1), asyncio.Semaphore(MOST_RUNNING)

    def start(self, kind: Kind, project: Project, work: Work) -> Job:
        """It takes the place of one of its kind that is running, whose input may be out of date."""
        key, job = (kind, project.name), Job(next(self._numbers), kind, project.name)
        self.cancel(kind, project)
        self._latest[key] = job
        self._running[key] = asyncio.create_task(self._run(job, project, work))
        return job

    def cancel(self, kind: Kind, project: Project) -> None:
        key = kind, project.name
        if (task := self._running.get(key)) and task.cancel():
            self._latest[key].state = "cancelled"

    def forget(self, project: Project) -> None:
        for kind, name in list(self._latest):
            if name == project.name:
                self.cancel(kind, project)
                del self._latest[kind, name], self._running[kind, name]

    def all(self) -> list[Job]:
        return list(self._latest.values())

    async def _run(self, job: Job, project: Project, work: Work) -> None:
        def note(label: str, done: int, total: int) -> None:
            job.step = label, done, total

        try:
            async with self._turns:
                job.result = await work(note)
            job.state = "done"
        except Exception as error:
            job.state, job.failure = "failed", project.folder.shortened(explain(error))
