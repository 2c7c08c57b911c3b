"""The first vectors and basis, from a randomised SVD of the documents."""

from typing import Any

import numpy as np
from scipy import sparse

from textsmm.smm import kernels
from textsmm.smm.arrays import Floats, slices
from textsmm.smm.likelihood import as_rows
from textsmm.smm.parallel import Threads
from textsmm.smm.weighting import Totals

# Rarer words cost the SVD much and tell it little.
SVD_WORDS = 8000
SPARE_COMPONENTS = 12
POWER_ITERATIONS = 3


def _times(matrix: Any, dense: Floats, threads: Threads) -> Floats:
    rows, out = as_rows(matrix), np.zeros((matrix.shape[0], dense.shape[1]), np.float32)
    everyone = np.arange(len(out))
    threads.map(lambda part: kernels.sparse_gather(everyone[part], rows, dense, out[part]), slices(len(out)))
    return out


def _whitened(vectors: Floats) -> Floats:
    """Orthonormal principal components, largest first. Those lost in rounding are zero."""
    values, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    scales = 1 / np.sqrt(np.where(values > 1e-6 * values[-1] + 1e-10, values, np.inf))
    return np.asarray(vectors @ (axes * scales)[:, ::-1].astype(np.float32))


def leading_vectors(counts: Any, n_components: int, rng: np.random.Generator, threads: Threads) -> Floats:
    """Principal components of the documents at unit length, each with the prior's variance of one."""
    totals = Totals.of(counts).counts
    common = np.sort(np.argsort(-totals, kind="stable")[: max(SVD_WORDS, 4 * n_components)])
    scaled = counts[:, common]
    scaled.data *= ((totals[common] + 1) ** -0.25).astype(np.float32)[scaled.indices]
    scaled = sparse.diags_array(1 / np.maximum(sparse.linalg.norm(scaled, axis=1), 1e-20)) @ scaled
    transposed = scaled.T.tocsr()
    vectors = rng.standard_normal((counts.shape[0], n_components + SPARE_COMPONENTS), np.float32)
    for _ in range(POWER_ITERATIONS):
        vectors = _times(scaled, _times(transposed, vectors - vectors.mean(axis=0), threads), threads)
        vectors = _whitened(vectors - vectors.mean(axis=0))
    leading: Floats = vectors[:, :n_components] * np.float32(np.sqrt(len(vectors)))
    return leading


def basis_for(counts: Any, vectors: Floats, threads: Threads) -> Floats:
    """Each word's row is the mean vector of the documents that use it, shrunk for rare words."""
    totals = Totals.of(counts).counts
    total = max(totals.sum(), 1e-20)
    lengths = counts @ np.ones(counts.shape[1], np.float32)
    centred = vectors - lengths @ vectors / np.float32(total)
    basis = _times(counts.T.tocsr(), centred, threads)
    # This much shrinkage lifts the logit of a word that one document uses by about one there.
    shrinkage = (counts.data @ counts.data / total) * np.square(vectors).sum(axis=1).mean()
    basis /= (totals + shrinkage + 1e-20).astype(np.float32)[:, None]
    return basis
