"""The benchmarks' one timer."""

import time
from collections.abc import Callable


def seconds(work: Callable[[], object], *, clock: Callable[[], float] = time.perf_counter) -> float:
    """With `time.process_time` as the clock, this process's processor time."""
    started = clock()
    work()
    return clock() - started
