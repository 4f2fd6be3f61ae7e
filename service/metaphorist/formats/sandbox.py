"""A child process for readers, so that one that hangs, swells or crashes costs only its file."""

import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, ParamSpec, Self, TypeVar, cast

from metaphorist.errors import InputError, SetupError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_POLL_S = 0.02
_START_TIMEOUT_S = 120
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; import {0}; {0}.serve()"


class Sandbox:
    """One process, started when first needed, and again after a failure. It takes calls in turn.

    `max_memory_bytes` bounds the child's resident memory, which is looked at every 20 ms.
    """

    def __init__(self, *, max_memory_bytes: int = 2 * 2**30, timeout_s: float = 300) -> None:
        self.max_memory_bytes = max_memory_bytes
        self.timeout_s = timeout_s
        self._lock = threading.Lock()
        self._child: _Child | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(
        self,
        function: Callable[Arguments, Result],
        *arguments: Arguments.args,
        **options: Arguments.kwargs,
    ) -> Result:
        """Run a module's function in the child. Whatever goes wrong there is an `InputError`."""
        with self._lock:
            if self._child is None or self._child.process.poll() is not None:
                self._child = _Child()
            child = self._child
            try:
                child.wait_until_ready()
                child.send((function, arguments, options, self.timeout_s, os.getcwd()))  # noqa: PTH109
                result = self._await(child)
                if child.resident_bytes() > self.max_memory_bytes // 2:  # the next file's room
                    child.stop()
            except BaseException:
                child.stop()
                raise
        if isinstance(result, InputError):
            raise result
        return cast(Result, result)

    def close(self) -> None:
        """End the child. From another thread, that cancels the call in progress."""
        if child := self._child:
            child.stop()

    def _await(self, child: "_Child") -> object:
        deadline = time.monotonic() + self.timeout_s
        while time.monotonic() < deadline:
            with suppress(queue.Empty):
                if (result := child.results.get(timeout=_POLL_S)) is MemoryError:
                    break
                if result is EOFError:
                    raise InputError(
                        "The reader stopped on it. It may be damaged: save it again.",
                        code="unreadable_file",
                    )
                return result
            if child.resident_bytes() > self.max_memory_bytes:
                break
        else:
            raise InputError(
                f"Reading it took more than {self.timeout_s:g} s, the limit. Split it, or save it "
                "as plain text.",
                code="reading_timed_out",
            )
        raise InputError(
            f"Reading it needs more memory than the limit of {self.max_memory_bytes // 2**20:,} "
            "MiB, or than is free. Split it, or save it as plain text.",
            code="document_too_large",
        )


class _Child:
    def __init__(self) -> None:
        import psutil

        # Not `multiprocessing`: it would run the caller's main module again.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD.format(__name__), *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # a library's complaints may quote the user's text
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        self.results: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._watched = [psutil.Process(self.process.pid)]
        self._is_ready = False
        threading.Thread(target=self._listen, args=[self.process.stdout], daemon=True).start()

    def wait_until_ready(self) -> None:
        if self._is_ready:
            return
        with suppress(queue.Empty):
            self._is_ready = self.results.get(timeout=_START_TIMEOUT_S) is True
        if not self._is_ready:
            raise SetupError(f"{sys.executable} could not be started to read a file.")
        if os.name == "nt":  # a virtual environment's python.exe only launches the real one
            self._watched += self._watched[0].children()

    def send(self, call: object) -> None:
        pipe = cast(IO[bytes], self.process.stdin)
        with suppress(OSError, ValueError):  # it has ended, as `_listen` will tell
            pickle.dump(call, pipe)
            pipe.flush()

    def resident_bytes(self) -> int:
        import psutil

        with suppress(psutil.Error):
            return sum(process.memory_info().rss for process in self._watched)
        return 0

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            cast(IO[bytes], self.process.stdin).close()

    def _listen(self, pipe: IO[bytes]) -> None:
        try:
            with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
                while True:
                    self.results.put(pickle.load(pipe))
        finally:
            self.results.put(EOFError)


def serve() -> None:
    """The child's loop. It ends when its parent closes the pipe, or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's prints stay out of the results
    result: Any = True
    while True:
        pickle.dump(result, results)
        results.flush()
        result = arguments = None
        try:
            function, arguments, options, timeout_s, folder = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        # Should the parent be killed during a hang, this timer needs neither it nor the GIL.
        faulthandler.dump_traceback_later(timeout_s + 5, exit=True)
        try:
            os.chdir(folder)
            result = function(*arguments, **options)
        except InputError as error:
            result = error
        except MemoryError:
            result = MemoryError
        faulthandler.cancel_dump_traceback_later()
