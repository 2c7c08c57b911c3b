"""EM for p(word | document) = Σ_k θ_dk β_wk: the multiplicative update of NMF with the KL loss."""

import numpy as np

from textsmm.baselines.counts import normalize_rows
from textsmm.baselines.kernels.threads import FLOOR, over_rows
from textsmm.models.base import Array, Callback, Sparse
from textsmm.smm.kernels.simd import add_scaled, allocating_kernel, dot
from textsmm.smm.kernels.sparse import Rows


@allocating_kernel
def _expected_counts(
    first: int, last: int, rows: Rows, own: Array, other: Array, likelihoods: Array | None
) -> None:
    """Replace each row of `own` by its expected counts. Documents and words take turns as the rows."""
    for row in range(first, last):
        factor, total = own[row], np.zeros(own.shape[1], np.float32)
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            partner = other[rows.columns[entry]]
            probability = dot(factor, partner)
            add_scaled(total, rows.values[entry] / probability, partner)
            if likelihoods is not None:
                likelihoods[row] += rows.values[entry] * np.log(probability)
        factor *= total


def _floored(values: Array) -> Array:
    return np.maximum(values, FLOOR, dtype=np.float32, order="C")


def fold_in(counts: Sparse, topics: Array, n_steps: int, prior: Array | float = 0.0) -> Array:
    """Each document's topic shares under fixed `topics` (V, K), with `prior` pseudo-counts."""
    shares, topics = np.ones((counts.shape[0], topics.shape[1]), np.float32), _floored(topics)
    for _ in range(n_steps):
        over_rows(_expected_counts, counts, shares, topics, None)
        shares = _floored(normalize_rows(shares + prior))
    return shares


def fit_plsa(counts: Sparse, start: Array, n_iter: int, callback: Callback | None = None) -> Array:
    """Topics (V, K), from a `start` at the documents' shares. The callback gets the log-likelihood."""
    by_word, shares = counts.T.tocsr(), _floored(normalize_rows(start))
    topics = np.ones((counts.shape[1], start.shape[1]), np.float32)
    for iteration in range(1, n_iter + 1):
        over_rows(_expected_counts, by_word, topics, shares, None)
        topics = _floored(topics / topics.sum(axis=0, dtype=np.float64).clip(FLOOR).astype(np.float32))
        likelihoods = np.zeros(len(shares))
        over_rows(_expected_counts, counts, shares, topics, likelihoods)
        shares = _floored(normalize_rows(shares))
        if callback:
            callback(iteration, float(likelihoods.sum()))
    return topics
