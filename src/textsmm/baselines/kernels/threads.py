"""Running a compiled loop over a sparse matrix's rows on every core."""

from collections.abc import Callable
from typing import Any

from joblib import cpu_count

from textsmm.smm.arrays import slices
from textsmm.smm.kernels.sparse import Rows
from textsmm.smm.running.threads import threads

#: The least value of a factor, which keeps products clear of slow denormal numbers.
FLOOR = 1e-15


def over_rows(loop: Callable[..., None], matrix: Any, *arguments: Any) -> None:
    """Call `loop(first, last, rows, *arguments)` for ranges of rows that cover the matrix."""
    rows = Rows(matrix.indptr, matrix.indices, matrix.data)
    with threads(cpu_count()) as pool:
        pool.map(lambda part: loop(part.start, part.stop, rows, *arguments), slices(matrix.shape[0]))
