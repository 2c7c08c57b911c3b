"""Compiled loops over a sparse matrix. `docs` lists the rows at work, and dense arrays follow its order."""

from typing import Any, NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats, Indices
from textsmm.smm.kernels.simd import add_scaled, dot, kernel, prefetch_row

LOOK_AHEAD = 4


class Rows(NamedTuple):
    """A sparse matrix in CSR form."""

    starts: Indices
    columns: Indices
    values: Floats


def as_rows(matrix: Any) -> Rows:
    """A CSR matrix in the one set of types that the kernels are compiled for."""
    starts, columns = (np.require(part, np.int32, ["C", "W"]) for part in (matrix.indptr, matrix.indices))
    return Rows(starts, columns, np.require(matrix.data, np.float32, ["C", "W"]))


@kernel
def _look_ahead(matrix: Floats, columns: Indices, n: int) -> None:
    prefetch_row(matrix, columns[min(n + LOOK_AHEAD, columns.size - 1)])


@kernel
def take_rows(starts: Indices, columns: Indices, values: Floats, rows: Indices) -> Rows:
    """Some rows of a CSR matrix. SciPy's indexing would hold the GIL for most of its time."""
    new_starts = np.zeros(rows.size + 1, np.int32)
    for a, d in enumerate(rows):
        new_starts[a + 1] = new_starts[a] + starts[d + 1] - starts[d]
    taken = Rows(new_starts, np.empty(new_starts[-1], np.int32), np.empty(new_starts[-1], np.float32))
    for a, d in enumerate(rows):
        for at, n in enumerate(range(starts[d], starts[d + 1]), new_starts[a]):
            taken.columns[at], taken.values[at] = columns[n], values[n]
    return taken


@kernel
def dots(docs: Indices, pairs: Rows, basis: Floats, vectors: Floats) -> Floats:
    """t_i · w_d for each pair."""
    out = np.empty(pairs.columns.size, np.float32)
    for a, d in enumerate(docs):
        vector = vectors[a]
        for n in range(pairs.starts[d], pairs.starts[d + 1]):
            _look_ahead(basis, pairs.columns, n)
            out[n] = dot(basis[pairs.columns[n]], vector)
    return out


@kernel
def gather(docs: Indices, pairs: Rows, basis: Floats, out: Floats) -> None:
    """out_d += Σ_i x_di t_i."""
    for a, d in enumerate(docs):
        for n in range(pairs.starts[d], pairs.starts[d + 1]):
            _look_ahead(basis, pairs.columns, n)
            add_scaled(out[a], pairs.values[n], basis[pairs.columns[n]])


@kernel
def tally(counts: Rows, totals: Floats, documents: Floats) -> None:
    """Add to each word's total count, and to the number of documents that have it."""
    for n, word in enumerate(counts.columns):
        totals[word] += counts.values[n]
        documents[word] += 1


@kernel
def by_word(sampled_words: Indices, rare: Rows, n_words: int) -> Rows:
    """The transpose of these rows: one for each sampled word, with a single 1, and then those of `rare`."""
    size = sampled_words.size + rare.columns.size
    columns, values = np.empty(size, np.int32), np.empty(size, np.float32)
    # A counting sort. Each word's next free place ends up as the following word's start.
    free = np.zeros(n_words + 2, np.int32)
    for words in (sampled_words, rare.columns):
        for word in words:
            free[word + 2] += 1
    for word in range(n_words):
        free[word + 2] += free[word + 1]
    for column, word in enumerate(sampled_words):
        columns[free[word + 1]], values[free[word + 1]] = column, 1
        free[word + 1] += 1
    for d in range(rare.starts.size - 1):
        for n in range(rare.starts[d], rare.starts[d + 1]):
            at = free[rare.columns[n] + 1]
            columns[at], values[at] = sampled_words.size + d, rare.values[n]
            free[rare.columns[n] + 1] += 1
    return Rows(free[:-1], columns, values)
