"""The map over shards, on dask.distributed."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from typing import Any

from textsmm.errors import InputError
from textsmm.smm.arrays import slices
from textsmm.smm.running.threads import Mapper, Threads, threads

SECONDS_TO_WAIT = 30
_PACKAGE_MAIN = ModuleSpec("__main__", None)


def _run(function: Callable[[Any], Any], shards: list[Any]) -> list[Any]:
    from distributed import get_worker

    with threads(get_worker().state.nthreads) as pool:
        return pool.map(function, shards)


class Workers:
    def __init__(self, client: Any) -> None:
        self.client = client

    def map(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """One task for each worker, so T travels once to each. Tasks carry their inputs instead of
        scattering them: only then can Dask run them again when a worker dies."""
        per_task = -(-len(items) // max(1, len(self.client.nthreads())))
        tasks = [[shard.portable() for shard in items[part]] for part in slices(len(items), per_task)]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = [self.client.submit(_run, function, task, pure=False) for task in tasks]
        return [result for results in self.client.gather(futures) for result in results]


@contextmanager
def _script_is_not_run_again() -> Iterator[None]:
    """A new process runs the user's script first, unless that looks like a package's `__main__`.

    Workers need nothing from it, and without a main guard each would start workers of its own.
    """
    main = sys.modules["__main__"]
    spec, main.__spec__ = getattr(main, "__spec__", None), _PACKAGE_MAIN
    try:
        yield
    finally:
        if spec is not _PACKAGE_MAIN:
            main.__spec__ = spec


@contextmanager
def workers(cluster: int | str | None, otherwise: Threads) -> Iterator[Mapper]:
    """That many local worker processes, the workers of the scheduler at that address, or `otherwise`."""
    if cluster is None:
        yield otherwise
        return
    try:
        import distributed
        from dask import config
    except ImportError as error:
        raise InputError('workers need Dask: run `pip install ".[dask]"` in a clone of textsmm') from error
    dask: Any = distributed
    with ExitStack() as stack:
        address = cluster
        if not isinstance(cluster, str):
            local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": logging.ERROR}
            # Dask would leave its allocator and BLAS settings in this process's environment, and the
            # allocator's one halves the solver's speed in every process that is started afterwards.
            stack.enter_context(config.set({"distributed.nanny.pre-spawn-environ": {}}))
            stack.enter_context(_script_is_not_run_again())
            address = stack.enter_context(dask.LocalCluster(n_workers=cluster, threads_per_worker=1, **local))
        try:
            client = stack.enter_context(dask.Client(address, timeout=SECONDS_TO_WAIT, set_as_default=False))
            client.wait_for_workers(1, timeout=SECONDS_TO_WAIT)
        except (OSError, ValueError) as error:
            raise InputError(f"no Dask scheduler with workers answers at {cluster}: {error}") from error
        yield Workers(client)
