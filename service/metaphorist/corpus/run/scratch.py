"""A temporary folder for copies of the user's text, which must not outlive the run."""

import signal
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import FrameType

_ENDING_SIGNALS = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Within the block, a signal to end unwinds the program as Ctrl-C does."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in _ENDING_SIGNALS:
                if signal.getsignal(number) == signal.SIG_DFL:  # nohup has SIGHUP ignored
                    stack.callback(signal.signal, number, signal.signal(number, _exit))
        yield Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="metaphorist-")))


def _exit(number: int, _: FrameType | None) -> None:
    raise SystemExit(128 + number)
