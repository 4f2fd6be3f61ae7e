"""What the machine allows this process, and the interpreter's settings for a long run on it."""

import ctypes
import gc
import math
import os
import platform
import sys
from functools import cache
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_QUOTA_FILES = (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"])  # cgroup v2, v1
_MEMORY_FILES = ("memory.max", "memory/memory.limit_in_bytes")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


def usable_cores(cgroup: Path = _CGROUP) -> int:
    """The cores that this process may use, within its container's quota."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    for names in _QUOTA_FILES:
        if (cgroup / names[0]).exists():
            quota, period = " ".join((cgroup / name).read_text() for name in names).split()
            if quota.isdigit():  # otherwise there is none
                return min(cores, math.ceil(int(quota) / int(period)))
    return cores


def memory_limit_bytes(cgroup: Path = _CGROUP) -> int | None:
    """Its container's limit, if it has one."""
    for name in _MEMORY_FILES:
        if (cgroup / name).exists() and (limit := (cgroup / name).read_text().strip()).isdigit():
            return int(limit)
    return None


def tune_interpreter() -> None:
    sys.setswitchinterval(0.0002)  # how long a busy worker may keep the event loop from the GIL
    gc.freeze()  # a collection need not walk the modules and vocabularies again
    gc.set_threshold(20_000)  # above what a slice allocates, which then dies by reference count
    if libc := _glibc():
        # Left alone, it raises both to the largest block yet, and each thread keeps old bodies.
        libc.mallopt(_M_MMAP_THRESHOLD, 512 * 1024)
        libc.mallopt(_M_TRIM_THRESHOLD, 4 * 1024 * 1024)
    release_free_memory()  # what loading has freed


def release_free_memory() -> None:
    """Each thread's heap keeps what it has freed, and no other can use it."""
    if libc := _glibc():
        libc.malloc_trim(0)


@cache
def _glibc() -> ctypes.CDLL | None:
    return ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
