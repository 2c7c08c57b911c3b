"""Document vectors, dense or sparse: scaling them, taking some, and grouping them."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textsmm.errors import InputError

Array: TypeAlias = NDArray[Any]
# One row for each document: an array (which may be memory-mapped) or a SciPy CSR matrix.
Matrix: TypeAlias = Any

POSTPROCESSING = ("none", "unit", "sqrt")
MAX_DOCUMENTS = 100_000


def postprocess(vectors: Matrix, method: str) -> Matrix:
    """Leave the vectors alone, scale each to unit length, or take signed square roots. Zero stays zero."""
    if method not in POSTPROCESSING:
        raise InputError(f"unknown post-processing {method!r}: choose from {', '.join(POSTPROCESSING)}")
    if method == "none":
        return vectors
    if method == "sqrt":
        if sparse.issparse(vectors):
            return vectors.sign().multiply(abs(vectors).sqrt()).tocsr()
        return np.sign(vectors) * np.sqrt(np.abs(vectors))
    lengths = row_lengths(vectors)
    lengths[lengths == 0] = 1
    if sparse.issparse(vectors):
        return (sparse.diags(1 / lengths) @ vectors).tocsr()
    return vectors / lengths[:, None]


def row_lengths(vectors: Matrix) -> Array:
    if sparse.issparse(vectors):
        return np.asarray(np.sqrt(vectors.multiply(vectors).sum(axis=1))).ravel()
    return np.asarray(np.sqrt(np.einsum("dk,dk->d", vectors, vectors)))


def dense(matrix: Matrix) -> Array:
    return np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix)


def sample_rows(rows: Array | int, limit: int, seed: int = 0) -> Array:
    """At most `limit` of the row numbers (or of `range(rows)`), in order, and the same on every call."""
    pool = np.arange(rows) if isinstance(rows, int) else rows
    if len(pool) <= limit:
        return pool
    return np.sort(np.random.default_rng(seed).choice(pool, limit, replace=False))


def blocks(n_rows: int, row_size: int, budget: int = 2_000_000) -> Iterator[slice]:
    """Slices over the rows, each covering about `budget` numbers."""
    step = max(1, budget // max(1, row_size))
    return (slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step))


def one_hot(groups: Array, n_groups: int | None = None, dtype: type = np.float32) -> Matrix:
    """A CSR matrix of shape (documents, groups). The group -1 gives a row of zeros."""
    grouped = groups >= 0
    shape = len(groups), groups.max() + 1 if n_groups is None else n_groups
    starts = np.append(0, np.cumsum(grouped))
    return sparse.csr_matrix((np.ones(starts[-1], dtype), groups[grouped], starts), shape)


def number_by_size(groups: Array, weights: Array | None = None) -> Array:
    """The same partition, numbered 0, 1, 2... from the group with the most members, or weight, down."""
    codes = np.unique(groups, return_inverse=True)[1]
    return np.argsort(np.argsort(-np.bincount(codes, weights), kind="stable"))[codes].astype(np.int32)


def group_sums(vectors: Matrix, groups: Array, n_groups: int) -> Array:
    """The sum of each group's rows, as a dense (n_groups, K) array of float64."""
    sums = np.zeros((n_groups, vectors.shape[1]))
    for rows in blocks(len(groups), 100 if sparse.issparse(vectors) else vectors.shape[1]):
        size = len(groups[rows])
        members = sparse.csr_matrix((np.ones(size), (groups[rows], np.arange(size))), (n_groups, size))
        sums += dense(members @ vectors[rows])
    return sums


def group_means(vectors: Matrix, groups: Array, n_groups: int) -> Array:
    sizes = np.bincount(groups, minlength=n_groups)
    return np.asarray(group_sums(vectors, groups, n_groups) / np.maximum(sizes, 1)[:, None])
