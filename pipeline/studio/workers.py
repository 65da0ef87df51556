"""The server's hold on its worker processes. One always stands ready, with its imports done."""

import asyncio
import contextlib
import multiprocessing
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pipeline.errors import InputError
from pipeline.parallel import Progress
from pipeline.studio.worker import CANCEL, work

MOST_BUSY, MOST_IDLE = 6, 3
PATIENCE_S = 1  # for a cancelled task to reach its next report of progress


class Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=work, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self._thread, self._stopped = ThreadPoolExecutor(1), False

    @property
    def usable(self) -> bool:
        return not self._stopped and self._process.is_alive()

    async def call(self, task: str, *arguments: object, progress: Progress | None = None) -> Any:
        """The result of a function in `tasks`, such as "making.train". Cancelling this stops it."""
        with contextlib.suppress(ConnectionError):  # the answer will say so
            self._connection.send((task, arguments))
        answer = asyncio.wrap_future(self._thread.submit(self._answer, progress))
        try:
            kind, value = await asyncio.shield(answer)
        except asyncio.CancelledError:
            await self._cancel(answer)
            raise
        if kind == "failed":
            raise InputError(value)
        return value

    def stop(self) -> None:
        self._stopped = True
        self._process.terminate()
        self._thread.shutdown(wait=False)

    def _answer(self, progress: Progress | None) -> tuple[str, Any]:
        try:
            while (message := self._connection.recv())[0] == "progress":
                if progress:
                    progress(*message[1])
        except (EOFError, OSError):
            self._stopped = True
            return "failed", "The work was ended from outside, perhaps for memory. Try again."
        return message

    async def _cancel(self, answer: asyncio.Future[Any]) -> None:
        with contextlib.suppress(ConnectionError):
            self._connection.send(CANCEL)
        try:
            await asyncio.wait([answer], timeout=PATIENCE_S)
        finally:
            if not answer.done():
                self.stop()


class Workers:
    def __init__(self) -> None:
        self._idle, self._turns = [Worker()], asyncio.Semaphore(MOST_BUSY)

    async def call(self, task: str, *arguments: object, progress: Progress | None = None) -> Any:
        async with self.lease() as worker:
            return await worker.call(task, *arguments, progress=progress)

    @contextlib.asynccontextmanager
    async def lease(self) -> AsyncIterator[Worker]:
        """A worker for the block alone: the one last used, which has most code loaded."""
        async with self._turns:
            self._idle = [each for each in self._idle if each.usable]
            worker = self._idle.pop() if self._idle else Worker()
            self._idle = self._idle or [Worker()]
            try:
                yield worker
            finally:
                self._idle.append(worker)
                if len(self._idle) > MOST_IDLE:
                    self._idle.pop(0).stop()
