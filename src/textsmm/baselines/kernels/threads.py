"""Running a compiled loop over a sparse matrix's rows on every core."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from joblib import cpu_count
from numba import njit

from textsmm.models.base import Array, Sparse

# Inlined, or a kernel that calls another rounds differently when just compiled than when cached.
kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy", forceinline=True)

#: The least value of a factor, which keeps products clear of slow denormal numbers.
FLOOR = 1e-15


class Rows(NamedTuple):
    starts: Array
    columns: Array
    values: Array


def over_rows(loop: Callable[..., None], matrix: Sparse, *arguments: Any) -> None:
    """Call `loop(first, last, rows, *arguments)` for ranges of rows that cover the matrix."""
    rows, n_rows = Rows(matrix.indptr, matrix.indices, matrix.data), matrix.shape[0]
    n_threads = cpu_count()
    step = max(256, n_rows // (8 * n_threads))

    def run(first: int) -> None:
        loop(first, min(first + step, n_rows), rows, *arguments)

    with ThreadPoolExecutor(n_threads) as pool:
        list(pool.map(run, range(0, n_rows, step)))
