"""Maps over shards. Results come back in the shards' order, so sums do not depend on who computed them."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Protocol, TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class Mapper(Protocol):
    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]: ...


class Threads:
    def __init__(self, pool: ThreadPoolExecutor | None = None) -> None:
        self._pool = pool

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        if self._pool is None or len(items) == 1:
            return [function(item) for item in items]
        return list(self._pool.map(function, items))


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Threads]:
    """`n_jobs` threads, or one for each core, each with single-threaded BLAS."""
    with _libraries().limit(limits=1):
        if n_jobs == 1:
            yield Threads()
            return
        pool = ThreadPoolExecutor(effective_n_jobs(n_jobs or -1))
        try:
            yield Threads(pool)
        finally:
            pool.shutdown(cancel_futures=True)
