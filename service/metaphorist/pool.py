"""Worker processes, each with a copy of a detector, for more cores than one interpreter can use.

A thread here calls a thread there, through a pipe of their own.
"""

import multiprocessing
import pickle
import signal
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from queue import SimpleQueue
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from metaphorist.detector import Detector
from metaphorist.errors import MetaphoristError, SetupError
from metaphorist.runtime.host import memory_limit_bytes, tune_interpreter

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_SPAWN = multiprocessing.get_context("spawn")  # macOS and Windows cannot fork safely
# While one of MrBERT's threads holds the GIL, another computes. The BiLSTM-CRF's would wait for it.
_THREADS_PER_WORKER = {"mrbert": 2, "bilstm-crf": 1}
_PROCESS_BYTES = 300 * 2**20
_ATTEMPTS = 3  # of a task, and of a start: either may be what kills a worker


class TaskError(MetaphoristError):
    """A task raised an exception in a worker, or the workers that took it died."""


class WorkersLostError(SetupError):
    """A worker could not be started."""


def default_workers(detector: Detector) -> int:
    """As many as the threads can keep busy, and as fit in the container's memory."""
    kinds = (model.manifest.kind for model in detector.models.values())
    wanted = detector.threads // max(_THREADS_PER_WORKER[kind] for kind in kinds)
    if (limit := memory_limit_bytes()) is not None:
        wanted = min(wanted, limit // _PROCESS_BYTES - 2)  # two shares for this process
    return max(wanted, 1)


@dataclass
class _Worker:
    process: BaseProcess
    pipes: list[Connection]
    is_dead: bool = False


class Pool:
    """Runs tasks for up to `threads` callers at once. With one worker, that is this process.

    A worker that dies is replaced, its tasks are run again, and `on_death` gets its exit code.
    Each runs the task `prepare` before any other.
    """

    def __init__(
        self,
        detector: Detector,
        *,
        workers: int | None = None,
        prepare: Callable[[Detector], None] | None = None,
        on_death: Callable[[int | None], None] = lambda _: None,
    ) -> None:
        if workers is not None and workers < 1:
            raise SetupError(f"workers is {workers}, and must be at least 1.")
        self.detector = detector
        self.workers = workers or default_workers(detector)
        self.threads = max(detector.threads, self.workers)
        self.failure: WorkersLostError | None = None
        self._prepare = prepare
        self._on_death = on_death
        self._living: dict[int, _Worker] = {}
        self._idle: SimpleQueue[tuple[_Worker, Connection] | None] = SimpleQueue()
        self._changed = threading.Condition()
        self._is_closed = False

    @property
    def pids(self) -> list[int]:
        return [worker.process.pid or 0 for worker in list(self._living.values())]

    @property
    def living_threads(self) -> int:
        shares = (len(worker.pipes) for worker in list(self._living.values()))
        return self.threads if self.workers == 1 else sum(shares)

    def __enter__(self) -> Self:
        """Start the workers, and wait until all have loaded their models."""
        if self.workers == 1:
            if self._prepare:
                self._prepare(self.detector)
            return self
        recipe = pickle.dumps((self.detector, self._prepare))
        for number in range(self.workers):
            share = len(range(number, self.threads, self.workers))
            threading.Thread(target=self._keep, args=(number, share, recipe), daemon=True).start()
        with self._changed:
            self._changed.wait_for(lambda: self.failure or len(self._living) == self.workers)
        if self.failure:
            self.__exit__()
            raise self.failure
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._is_closed = True
            for worker in self._living.values():
                worker.process.kill()
            self._changed.wait_for(lambda: not self._living)
        self._idle.put(None)

    def run(
        self,
        task: Callable[Concatenate[Detector, Arguments], Outcome],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Outcome:
        """`task(detector, ...)`. The task, its arguments and its outcome must pickle."""
        if self.workers == 1:
            return task(self.detector, *args, **kwargs)
        message = pickle.dumps((task, args, kwargs))
        for _ in range(_ATTEMPTS):
            worker, pipe = self._take()
            try:
                pipe.send_bytes(message)
                outcome: Outcome | TaskError = pipe.recv()
            except (EOFError, OSError):
                pipe.close()
                self._await_death(worker)
                continue
            self._idle.put((worker, pipe))
            if isinstance(outcome, TaskError):
                raise outcome
            return outcome
        raise TaskError(f"{_ATTEMPTS} workers died on the same text. Is memory short?")

    def _take(self) -> tuple[_Worker, Connection]:
        while (idle := self._idle.get()) is not None:
            if not idle[0].is_dead:
                return idle
            idle[1].close()
        self._idle.put(None)  # for the other callers
        raise self.failure or WorkersLostError("The workers have stopped.")

    def _await_death(self, worker: _Worker) -> None:
        """So that its other pipes are not taken for further attempts."""
        worker.process.kill()
        with self._changed:
            self._changed.wait_for(lambda: worker.is_dead)

    def _keep(self, number: int, threads: int, recipe: bytes) -> None:
        """Keep one worker alive, until the pool closes."""
        while not self._is_closed:
            try:
                worker = _start(threads, recipe)
            except WorkersLostError as error:
                with self._changed:
                    self.failure = error
                    self._changed.notify_all()
                self._idle.put(None)
                return
            with self._changed:
                self._living[number] = worker
                self._changed.notify_all()
                if self._is_closed:
                    worker.process.kill()
            for pipe in worker.pipes:
                self._idle.put((worker, pipe))
            worker.process.join()
            with self._changed:
                del self._living[number]
                worker.is_dead = True
                self._changed.notify_all()
            if not self._is_closed:
                self._on_death(worker.process.exitcode)


def _start(threads: int, recipe: bytes) -> _Worker:
    for _ in range(_ATTEMPTS):
        try:
            ours, theirs = zip(*(_SPAWN.Pipe() for _ in range(threads)), strict=True)
            process = _SPAWN.Process(target=_work, args=(recipe, theirs), daemon=True)
            process.start()
            for pipe in theirs:
                pipe.close()
            cause = ours[0].recv()
        except (EOFError, OSError) as error:
            cause = str(error) or "It died. Is memory short?"
            continue
        if cause is None:
            return _Worker(process, list(ours))
        break
    raise WorkersLostError(f"A worker could not start. {cause}")


def _work(recipe: bytes, pipes: tuple[Connection, ...]) -> None:
    """A worker's life. It ends when its pipes close, and so cannot outlive its parent."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which decides
    try:
        detector, prepare = pickle.loads(recipe)
    except MetaphoristError as error:
        pipes[0].send(str(error))
        return
    if prepare:
        prepare(detector)
    tune_interpreter()
    with suppress(OSError):
        pipes[0].send(None)
    with ThreadPoolExecutor(len(pipes)) as threads:
        list(threads.map(partial(_answer, detector), pipes))


def _answer(detector: Detector, pipe: Connection) -> None:
    with pipe, suppress(EOFError, OSError):
        while True:
            task, args, kwargs = pipe.recv()
            outcome: Any
            try:
                outcome = task(detector, *args, **kwargs)
            except BaseException as error:  # a panic in the Rust tokenizer is not an Exception
                frames = traceback.extract_tb(error.__traceback__)
                places = ", ".join(
                    f"{Path(frame.filename).name}:{frame.lineno}" for frame in frames
                )
                outcome = TaskError(f"A worker raised {type(error).__name__} at {places}.")
            pipe.send(outcome)
