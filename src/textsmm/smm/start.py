"""The first vectors and basis, from a randomised SVD of the documents."""

from typing import Any

import numpy as np

from textsmm.smm import kernels
from textsmm.smm.arrays import Floats, row_dots, slices
from textsmm.smm.likelihood import as_rows
from textsmm.smm.parallel import Threads
from textsmm.smm.weighting import Totals

# Rarer words cost the SVD much and tell it little.
SVD_WORDS = 8000
SPARE_COMPONENTS = 12
POWER_ITERATIONS = 3
ROWS_AT_ONCE = 2048


def _times(matrix: Any, dense: Floats, threads: Threads) -> Floats:
    rows, out = as_rows(matrix), np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    everyone = np.arange(len(out))
    threads.map(lambda part: kernels.sparse_gather(everyone[part], rows, dense, out[part]), slices(len(out)))
    return out


def _centred(vectors: Floats) -> Floats:
    vectors -= np.full(len(vectors), 1 / len(vectors), np.float32) @ vectors
    return vectors


def _whitened(vectors: Floats, threads: Threads) -> Floats:
    """Orthonormal principal components, largest first, in place. Those lost in rounding are zero."""
    parts = [vectors[rows] for rows in slices(len(vectors), ROWS_AT_ONCE)]
    values, axes = np.linalg.eigh(np.sum(threads.map(lambda part: part.T @ part, parts), 0, np.float64))
    scales = 1 / np.sqrt(np.where(values > 1e-6 * values[-1] + 1e-10, values, np.inf))
    rotation = (axes * scales)[:, ::-1].astype(np.float32)
    threads.map(lambda part: np.matmul(part, rotation, out=part), parts)
    return vectors


def _at_unit_length(counts: Any, totals: Floats, n_words: int) -> Any:
    """The documents over the commonest words, with heavy words damped."""
    common = np.sort(np.argsort(-totals, kind="stable")[:n_words])
    scaled = counts[:, common]
    scaled.data *= ((totals[common] + 1) ** -0.25).astype(np.float32).take(scaled.indices)
    norms = np.sqrt(scaled.power(2) @ np.ones(len(common), np.float32))
    scaled.data /= np.repeat(np.maximum(norms, 1e-20), np.diff(scaled.indptr))
    return scaled


def leading_vectors(counts: Any, n_components: int, rng: np.random.Generator, threads: Threads) -> Floats:
    """Principal components of the documents at unit length, each with the prior's variance of one."""
    scaled = _at_unit_length(counts, Totals.of(counts).counts, max(SVD_WORDS, 4 * n_components))
    transposed = scaled.T.tocsr()
    vectors = _centred(rng.standard_normal((counts.shape[0], n_components + SPARE_COMPONENTS), np.float32))
    for _ in range(POWER_ITERATIONS):
        vectors = _whitened(_centred(_times(scaled, _times(transposed, vectors, threads), threads)), threads)
    leading: Floats = vectors[:, :n_components] * np.float32(np.sqrt(len(vectors)))
    return leading


def basis_for(counts: Any, vectors: Floats, threads: Threads) -> Floats:
    """Each word's row is the mean vector of the documents that use it, shrunk for rare words."""
    totals = Totals.of(counts).counts
    total = max(totals.sum(), 1e-20)
    lengths = counts @ np.ones(counts.shape[1], np.float32)
    basis = _times(counts.T.tocsr(), vectors - lengths @ vectors / np.float32(total), threads)
    # This much shrinkage lifts the logit of a word that one document uses by about one there.
    shrinkage = (counts.data @ counts.data / total) * row_dots(vectors, vectors).mean()
    basis /= (totals + shrinkage + 1e-20).astype(np.float32)[:, None]
    return basis
