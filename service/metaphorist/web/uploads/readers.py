"""The few processes that read files, for which requests wait their turn."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from metaphorist.formats.sandbox import Sandbox

_MAX_MEMORY_BYTES = 2**30
_MAX_IDLE_S = 60
_GRACE_S = 1  # a file whose client left is often read sooner than a new process starts

_Result = TypeVar("_Result")


class Readers:
    """A process starts when it is needed, and ends when idle. For the event loop alone."""

    def __init__(self, n_readers: int, *, timeout_s: float) -> None:
        self._all = [
            Sandbox(max_memory_bytes=_MAX_MEMORY_BYTES, timeout_s=timeout_s)
            for _ in range(n_readers)
        ]
        self._free: asyncio.LifoQueue[Sandbox] = asyncio.LifoQueue()  # a warm one first
        for sandbox in self._all:
            self._free.put_nowait(sandbox)
        self._idle_timers: dict[Sandbox, asyncio.TimerHandle] = {}
        self._threads = ThreadPoolExecutor(n_readers, "reader")

    @property
    def n_busy(self) -> int:
        return len(self._all) - self._free.qsize()

    async def run(self, work: Callable[[Sandbox], _Result]) -> _Result:
        """Call `work` on a thread, with a sandbox to itself. Cancelling ends its process."""
        sandbox = await self._free.get()
        if timer := self._idle_timers.pop(sandbox, None):
            timer.cancel()
        result = asyncio.get_running_loop().run_in_executor(self._threads, work, sandbox)
        result.add_done_callback(lambda done: self._give_back(sandbox, done))
        try:
            return await asyncio.shield(result)
        except asyncio.CancelledError:
            result.get_loop().call_later(_GRACE_S, _keep_closing, sandbox, result)
            raise

    def close(self) -> None:
        for sandbox in self._all:
            sandbox.close()

    def _give_back(self, sandbox: Sandbox, done: asyncio.Future[_Result]) -> None:
        done.exception()  # or asyncio would report it, if the client has left
        self._idle_timers[sandbox] = done.get_loop().call_later(_MAX_IDLE_S, sandbox.close)
        self._free.put_nowait(sandbox)


def _keep_closing(sandbox: Sandbox, result: asyncio.Future[_Result]) -> None:
    """The work may be just about to start a process."""
    if not result.done():
        sandbox.close()
        result.get_loop().call_later(0.1, _keep_closing, sandbox, result)
