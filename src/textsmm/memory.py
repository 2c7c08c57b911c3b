"""Refusing work that cannot fit in memory before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from textsmm.errors import InputError


def memory_limit() -> int:
    """The bytes that this process may use: the least of the machine's, the container's and its own cap."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            limits.append(cap - process.memory_info().vms)
    return int(min(limits))


def require_memory(n_bytes: float, what: str, advice: str) -> None:
    """Raise an `InputError` with the size needed unless `n_bytes` can fit."""
    limit = memory_limit()
    if n_bytes > limit:
        raise InputError(
            f"{what} needs {n_bytes / 1e9:,.1f} GB of memory, and there is {limit / 1e9:,.1f} GB: {advice}"
        )
