"""Compiled loops over a sparse matrix. `docs` lists the rows at work, and dense arrays follow its order."""

from typing import Any, NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats, Indices
from textsmm.smm.kernels.simd import add_scaled, dot, inlined, kernel, prefetch_row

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


@inlined
def _look_ahead(matrix: Floats, columns: Indices, n: int) -> None:
    prefetch_row(matrix, columns[min(n + LOOK_AHEAD, columns.size - 1)])


def empty_rows(n_rows: int, size: int) -> Rows:
    """Room for `size` entries, for a kernel to fill."""
    return Rows(np.zeros(n_rows + 1, np.int32), np.empty(size, np.int32), np.empty(size, np.float32))


def take_rows(matrix: Any, rows: Indices) -> Rows:
    """Some rows of a CSR matrix. SciPy's indexing would hold the GIL for most of its time."""
    firsts = matrix.indptr[rows]
    sizes = matrix.indptr[rows + 1] - firsts
    taken = empty_rows(len(rows), sizes.sum())
    sizes.cumsum(out=taken.starts[1:])
    _copy_rows(firsts, matrix.indices, matrix.data, taken)
    return taken


@kernel
def _copy_rows(firsts: Indices, columns: Indices, values: Floats, out: Rows) -> None:
    for a in range(firsts.size):
        shift = firsts[a] - out.starts[a]
        for n in range(out.starts[a], out.starts[a + 1]):
            out.columns[n], out.values[n] = columns[n + shift], values[n + shift]


def dots(docs: Indices, pairs: Rows, basis: Floats, vectors: Floats) -> Floats:
    """t_i · w_d for each pair."""
    out = np.empty(pairs.columns.size, np.float32)
    _dots(docs, pairs, basis, vectors, out)
    return out


@kernel
def _dots(docs: Indices, pairs: Rows, basis: Floats, vectors: Floats, out: Floats) -> None:
    for a, d in enumerate(docs):
        vector = vectors[a]
        for n in range(pairs.starts[d], pairs.starts[d + 1]):
            _look_ahead(basis, pairs.columns, n)
            out[n] = dot(basis[pairs.columns[n]], vector)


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


def by_word(sampled_words: Indices, rare: Rows, n_words: int) -> Rows:
    """The transpose of these rows: one for each sampled word, with a single 1, and then those of `rare`."""
    out = empty_rows(n_words + 1, sampled_words.size + rare.columns.size)
    _sort_by_word(sampled_words, rare, out)
    return Rows(out.starts[:-1], out.columns, out.values)


@kernel
def _sort_by_word(sampled_words: Indices, rare: Rows, out: Rows) -> None:
    """A counting sort. Each word's next free place ends up as the following word's start."""
    free, columns, values = out
    for word in sampled_words:
        free[word + 2] += 1
    for word in rare.columns:
        free[word + 2] += 1
    for place in range(2, free.size):
        free[place] += free[place - 1]
    for column, word in enumerate(sampled_words):
        columns[free[word + 1]], values[free[word + 1]] = column, 1
        free[word + 1] += 1
    for d in range(rare.starts.size - 1):
        for n in range(rare.starts[d], rare.starts[d + 1]):
            at = free[rare.columns[n] + 1]
            columns[at], values[at] = sampled_words.size + d, rare.values[n]
            free[rare.columns[n] + 1] += 1
