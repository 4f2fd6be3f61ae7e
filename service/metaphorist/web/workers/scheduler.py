"""Threads that fill slices from all waiting requests in turn, and have the pool score them.

There is no wait timer: a free worker takes what is there, so batches grow with the load.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from metaphorist.detector import Detector
from metaphorist.pool import Pool, TaskError, WorkersLostError
from metaphorist.web.logs import Log, describe
from metaphorist.web.metrics import Metrics
from metaphorist.web.refusals import Refusal
from metaphorist.web.workers.job import Job, Part, ReplyChunk, warm_up, write_slice


class Scheduler:
    """Each model has a lane for short jobs and one for long ones, and the lanes take turns.

    So a tweet waits for one slice of a book, however many books there are.
    """

    def __init__(
        self, detector: Detector, *, workers: int | None, metrics: Metrics, log: Log
    ) -> None:
        pool = Pool(detector, workers=workers, prepare=warm_up, on_death=self._note_death)
        self.pool = pool
        self._has_died = False
        self._detector = detector
        self._metrics = metrics
        self._log = log
        self._jobs: set[Job] = set()
        self._lanes: dict[tuple[str, bool], deque[Job]] = {
            (model, is_short): deque() for is_short in (True, False) for model in detector.models
        }
        # One job may keep every worker busy, but not run further ahead of a slow reader.
        self._max_unread_tokens = 4 * pool.threads * detector.slice_tokens
        self._changed = threading.Condition(threading.Lock())
        self._is_stopping = False
        self._threads = [
            threading.Thread(target=self._work, name=f"worker-{number}", daemon=True)
            for number in range(pool.threads)
        ]
        metrics.workers.set_function(
            lambda: min(pool.living_threads, sum(thread.is_alive() for thread in self._threads))
        )
        metrics.processes.workers = lambda: pool.pids

    @property
    def has_died(self) -> bool:
        """A thread is lost, or a process that could not be replaced."""
        return self._has_died or self.pool.failure is not None

    @contextmanager
    def running(self) -> Iterator[None]:
        with self.pool:
            for thread in self._threads:
                thread.start()
            try:
                yield
            finally:
                with self._changed:
                    self._is_stopping = True
                    self._changed.notify_all()
                for thread in self._threads:  # one inside ONNX Runtime must not outlive Python
                    thread.join()

    def submit(self, job: Job) -> None:
        with self._changed:
            if self.has_died:
                raise Refusal("worker_died")
            self._jobs.add(job)
            self._line_up(job)

    def acknowledge(self, job: Job, chunk: ReplyChunk) -> None:
        """The chunk is on its way to the client, which makes room for more."""
        with self._changed:
            job.unread_tokens -= chunk.n_tokens
            if job.is_paused:
                self._line_up(job)

    def drop(self, job: Job) -> None:
        """Forget a job, finished or not. Only its parts already in a slice are still scored."""
        with self._changed:
            self._jobs.discard(job)
            lane = self._lanes[job.model, job.is_short]
            if job in lane:
                lane.remove(job)

    def fail_all(self, code: str) -> None:
        with self._changed:
            for job in self._jobs:
                job.deliver(Refusal(code))

    def _line_up(self, job: Job) -> None:
        job.is_paused = job.unread_tokens >= self._max_unread_tokens
        if job in self._jobs and not job.is_paused:
            self._lanes[job.model, job.is_short].append(job)
            self._changed.notify()

    def _work(self) -> None:
        try:
            while self._take_turn():
                pass
        except BaseException as error:
            self._log.write("error", "worker_died", **describe(error))
            self._has_died = True
            self.fail_all("worker_died")

    def _note_death(self, exit_code: int | None) -> None:
        self._metrics.worker_deaths.inc()
        self._log.write("warning", "worker_replaced", exit_code=exit_code)

    def _take_turn(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._is_stopping or any(self._lanes.values()))
            if self._is_stopping:
                return False
            key = next(key for key, lane in self._lanes.items() if lane)
            lane = self._lanes[key] = self._lanes.pop(key)  # to the back
            job = lane.popleft()
        started = time.perf_counter()
        parts = self._gather(job, lane)
        self._score(parts, job.model, cutting_s=time.perf_counter() - started)
        return True

    def _gather(self, job: Job, lane: deque[Job]) -> list[Part]:
        """Fill a slice. A job is out of its lane while it is split, so one thread splits it."""
        parts: list[Part] = []
        room = self._room_for(job)
        while True:
            wait_s = time.perf_counter() - job.created_at
            try:
                part = job.take(self._detector.slice_tokens if job.is_short else room)
            except Exception as error:
                self._fail(job, error)
                return parts
            parts.append(part)
            room -= part.n_tokens
            if part.number == 0:
                self._metrics.count_wait(job.model, wait_s)
            with self._changed:
                job.unread_tokens += part.n_tokens
                if not part.is_last:
                    self._line_up(job)
                if room <= 0 or not lane:
                    return parts
                job = lane.popleft()

    def _room_for(self, job: Job) -> int:
        """A job that is alone gets larger slices, which sort into fuller batches, and smaller ones
        towards its end, so that all threads finish together.
        """
        usual = self._detector.slice_tokens
        if len(self._jobs) > 1:
            return usual
        return min(max(job.tokens_left // (self.pool.threads + 1), usual // 4), 2 * usual)

    def _score(self, parts: list[Part], model: str, *, cutting_s: float = 0) -> None:
        excerpts = [excerpt for part in parts for excerpt in part.excerpts]
        is_alone = len(self._jobs) == 1 and all(part.number == 0 and part.is_last for part in parts)
        try:
            written, usage = self.pool.run(write_slice, excerpts, model, is_alone=is_alone)
        except (SystemExit, WorkersLostError):
            raise
        except BaseException as error:  # a panic in the Rust tokenizer is not an Exception
            if len(parts) == 1:
                self._fail(parts[0].job, error)
            else:
                for part in parts:  # alone, so that only the request at fault fails
                    self._score([part], model)
            return
        usage.segment_s += cutting_s
        results = iter(written)
        for part in parts:
            own = list(islice(results, len(part.excerpts)))
            try:
                part.job.finish(part, own)
            except Exception as error:
                self._fail(part.job, error)
        self._metrics.count_slice(model, usage)

    def _fail(self, job: Job, cause: BaseException) -> None:
        self.drop(job)
        if isinstance(cause, TaskError):
            self._log.write("error", "task_failed", cause=str(cause))
        failure = Refusal("internal_error")
        failure.__cause__ = cause
        job.deliver(failure)
