"""A shard of documents: the unit of work for threads, disks and workers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from textsmm.smm import defaults
from textsmm.smm.arrays import Counts, Floats, Indices, slices
from textsmm.smm.kernels.sparse import Rows, as_rows, gather, take_rows
from textsmm.smm.priors import Prior
from textsmm.smm.running.threads import Threads
from textsmm.smm.sampling import Sample


@dataclass(frozen=True)
class Shard:
    """Some rows of the corpus, which are read by whoever works on them."""

    counts: Any
    rows: Indices
    prior: Prior
    # In training: draws its sample of words, and holds its vectors from the last visit.
    draw: Callable[[], Sample] | None = None
    state: Floats | None = None

    def read(self, part: slice = slice(None)) -> Rows:
        counts = self.counts
        if not sparse.issparse(counts):
            return as_rows(counts[self.rows[part]])
        return take_rows(counts, self.rows[part])

    def portable(self) -> "Shard":
        """As sent to a worker: with its own rows if the corpus is in memory, else their place on disk."""
        own = self.counts[self.rows] if sparse.issparse(self.counts) else self.counts.select(self.rows)
        return replace(self, counts=own, rows=np.arange(len(self.rows)))


def in_parts(counts: Counts) -> Iterable[Any]:
    """All the rows, as CSR matrices that fit in memory."""
    if sparse.issparse(counts):
        return [counts]
    return (counts[rows] for rows in slices(counts.shape[0], defaults.DOCUMENTS_PER_READ))


def product(matrix: Any, dense: Floats, threads: Threads) -> Floats:
    """A CSR matrix times a dense one."""
    rows, out = as_rows(matrix), np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    everyone = np.arange(len(out))
    threads.map(lambda part: gather(everyone[part], rows, dense, out[part]), slices(len(out)))
    return out
