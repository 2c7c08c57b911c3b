"""Maps over shards. Results come back in the shards' order, so sums do not depend on who computed them."""

import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_BLAS_LOCK = Lock()


class Mapper(Protocol):
    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]: ...


class Threads:
    """The calling thread and `n_helpers` more, each taking the next item when it is free.

    `Executor.map` would wake the caller after every item, which costs much when items take a millisecond.
    """

    def __init__(self, pool: ThreadPoolExecutor, n_helpers: int) -> None:
        self._pool, self._n_helpers = pool, n_helpers

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        waiting, results = deque(enumerate(items)), {}

        def work() -> None:
            try:
                while (taken := _take(waiting)) is not None:
                    results[taken[0]] = function(taken[1])
            finally:
                waiting.clear()  # After an error or Ctrl-C, the others stop too.

        helpers = [self._pool.submit(work) for _ in range(min(self._n_helpers, len(items) - 1))]
        work()
        for helper in helpers:
            helper.result()
        return [results[number] for number in range(len(items))]


def _take(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _libraries(with_scipy: bool) -> ThreadpoolController:
    """SciPy has a BLAS of its own, which the kernels use, and which may be loaded after the first call."""
    return ThreadpoolController().select(user_api="blas")


@cache
def _keep_freed_memory() -> None:
    """glibc gives freed memory back to the system, and pays to get it again for the next shard, unless it
    has once seen a larger block freed. This block is never written to, so it costs nothing."""
    np.empty(16 * 2**20, np.uint8)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads would round differently on each machine, and spin on a core after each call.

    ARPACK and L-BFGS call NumPy's BLAS and SciPy's in turn, and that spinning slows them several times over.
    """
    # The limit may be the whole process's, and another thread's doing. Whoever finds it set must not
    # "restore" it, and threadpoolctl lets only the thread that set it lift it.
    limit = ExitStack()
    with _BLAS_LOCK:
        libraries = _libraries("scipy.linalg" in sys.modules)
        if any(library.num_threads != 1 for library in libraries.lib_controllers):
            limit.enter_context(libraries.limit(limits=1))
    try:
        yield
    finally:
        with _BLAS_LOCK:
            limit.close()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Threads]:
    """`n_jobs` threads, or one for each core, each with single-threaded BLAS."""
    _keep_freed_memory()
    n_threads = n_jobs or -1
    if n_threads < 0:
        from joblib import effective_n_jobs

        n_threads = effective_n_jobs(n_threads)
    with single_threaded_blas(), ThreadPoolExecutor(n_threads) as pool:
        yield Threads(pool, n_threads - 1)
