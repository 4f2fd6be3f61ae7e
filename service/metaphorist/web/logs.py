"""JSON lines on standard error. A thread writes them, so a slow reader never stalls a request."""

import logging
import os
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson
from prometheus_client import Counter

from metaphorist.web.settings import LogLevel

_RANKS = logging.getLevelNamesMapping()
_MAX_WAITING_LINES = 10_000
_FLUSH_INTERVAL_S = 0.1


class Log(logging.Handler):
    """Takes our own events, and the records of libraries. Callers pass no text of a user's."""

    def __init__(self, level: LogLevel, *, dropped: Counter) -> None:
        super().__init__(max(_RANKS[level.upper()], logging.WARNING))
        self._least_rank = _RANKS[level.upper()]
        self._dropped = dropped
        self._waiting: deque[tuple[float, str, str, dict[str, Any]]] = deque()
        self._stopped = threading.Event()

    def write(self, level: str, event: str, **fields: Any) -> None:
        if _RANKS[level.upper()] < self._least_rank:
            return
        if len(self._waiting) < _MAX_WAITING_LINES:
            self._waiting.append((time.time(), level, event, fields))
        else:
            self._dropped.inc()

    def emit(self, record: logging.LogRecord) -> None:
        cause = record.exc_info[1] if record.exc_info else None
        level = "error" if record.levelno >= logging.ERROR else "warning"
        # The template alone: its arguments, and asyncio's further lines, may hold a user's text.
        message = str(record.msg).partition("\n")[0]
        details = describe(cause) if cause else {}
        self.write(level, "library", logger=record.name, message=message, **details)

    @contextmanager
    def running(self) -> Iterator[None]:
        writer = threading.Thread(target=self._keep_writing, name="log", daemon=True)
        writer.start()
        logging.root.addHandler(self)
        logging.captureWarnings(True)
        try:
            yield
        finally:
            logging.root.removeHandler(self)
            self._stopped.set()
            writer.join(timeout=2)

    def _keep_writing(self) -> None:
        is_last = False
        while not is_last:
            is_last = self._stopped.wait(_FLUSH_INTERVAL_S)
            lines = b"".join(_line(*self._waiting.popleft()) for _ in range(len(self._waiting)))
            with suppress(OSError):  # a full disk or a closed pipe is no reason to stop serving
                while lines:
                    lines = lines[os.write(sys.stderr.fileno(), lines) :]


def describe(error: BaseException) -> dict[str, Any]:
    """An exception's type and place. Its message is left out, since it may quote a user's text."""
    frames = [
        f"{Path(frame.f_code.co_filename).name}:{line} {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    return {"exception": type(error).__name__, "traceback": frames[-20:]}


def _line(timestamp: float, level: str, event: str, fields: dict[str, Any]) -> bytes:
    moment = datetime.fromtimestamp(timestamp, UTC)
    record = {"time": moment, "level": level, "event": event, **fields}
    return orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z)
