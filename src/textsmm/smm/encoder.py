"""The linear encoder: a V × K table E, under which a document's vector is its weighted counts times E.

The i-vector fits each document by itself, so in a short one every word gets a say, "the" included. The
encoder is fitted instead to what a mixture prior on w makes of the training documents:

1. The first guess is the likelihood's gradient at w = 0, with each word scaled by its topicality.
2. The guesses are pulled towards the means of their components, in mixtures of several sizes.
3. E is the ridge regression of the pulled vectors on the documents' words.

As in EM, steps 2 and 3 are repeated, with the mixtures fitted to the encoder's own vectors.
"""

from typing import Any

import numpy as np
from scipy import sparse

from textsmm.smm import defaults
from textsmm.smm.arrays import Counts, Floats, row_dots, slices
from textsmm.smm.kernels.sparse import as_rows, dots
from textsmm.smm.running.shards import product
from textsmm.smm.running.threads import Threads, threads
from textsmm.vectors import postprocess


def fit_encoder(weighted: Counts, basis: Floats, seed: int, n_jobs: int | None) -> Floats:
    """E for a fitted T, from a bounded sample of the training documents. Its vectors have unit variance."""
    rng, n_docs = np.random.default_rng([seed, 3]), weighted.shape[0]
    X = weighted[np.sort(rng.choice(n_docs, min(n_docs, defaults.MOST_ENCODER_DOCUMENTS), replace=False))]
    with threads(n_jobs) as pool:
        return _fit(X, basis, rng, pool)


def _fit(X: Any, basis: Floats, rng: np.random.Generator, threads: Threads) -> Floats:
    totals = np.bincount(X.indices, X.data, len(basis))
    shares = (totals / (totals.sum() or 1)).astype(np.float32)

    def standardised(table: Floats) -> Floats:
        """In place: the corpus's average word gets a row of zeros, and its usual word one of unit length."""
        table -= shares @ table
        table /= np.sqrt(shares @ row_dots(table, table)) or 1
        return table

    guess = standardised(basis.copy())
    guess *= _topicality(X, guess, threads)[:, None] ** defaults.TOPICALITY_POWER
    vectors = postprocess(product(X, standardised(guess), threads), "unit")
    guess *= defaults.first_guess_share(basis.shape[1])
    regression, encoded = _Ridge(X, threads), vectors
    for _ in range(defaults.ENCODER_ROUNDS):
        means = _mixture_means(postprocess(encoded, "unit"), rng, threads)
        targets = postprocess(vectors + defaults.MIXTURE_PULL * means, "unit")
        encoder = standardised(regression.fit(targets - targets.mean(axis=0)))
        encoder += guess
        encoded = product(X, encoder, threads)
        whitening = _partial_whitening(encoded)
        encoded = encoded @ whitening
    return np.asarray(np.matmul(encoder, whitening, out=guess))


def _topicality(X: Any, table: Floats, threads: Threads) -> Floats:
    """How alike each word's contexts are, against the average word's. Stop words of any language get little.

    A context is the unit vector of a document without the word. Their likeness is the root of the mean cosine
    between two of them.
    """
    vectors, docs, n_words = product(X, table, threads), np.arange(X.shape[0]), len(table)
    sizes = np.diff(X.indptr)
    whole = np.repeat(row_dots(vectors, vectors), sizes)
    own = X.data**2 * row_dots(table, table)[X.indices]
    rest = whole + own - 2 * X.data * dots(docs, as_rows(X), table, vectors)
    # What is left of a document of one word is rounding.
    usable = rest > 1e-4 * (whole + own)
    scales = usable / np.sqrt(np.where(usable, rest, 1))
    sums = product(sparse.csr_array((scales, X.indices, X.indptr), X.shape).T.tocsr(), vectors, threads)
    sums -= np.bincount(X.indices, scales * X.data, n_words).astype(np.float32)[:, None] * table
    n = np.bincount(X.indices, usable, n_words).astype(np.float32)
    sums -= np.outer(n, sums.sum(axis=0) / max(n.sum(), 1))
    cosines = np.maximum(row_dots(sums, sums) - n, 0)  # Summed over the pairs of contexts.
    average = (cosines / np.maximum(n - 1, 1)).sum() / max(n.sum(), 1) + 1e-6
    prior = defaults.TOPICALITY_PRIOR_DOCUMENTS**2
    return np.asarray(np.sqrt((cosines / average + prior) / (n * (n - 1) + prior)), np.float32)


def _mixture_means(vectors: Floats, rng: np.random.Generator, threads: Threads) -> Floats:
    """The mean of each unit vector's component, averaged over spherical k-means of several sizes."""
    filled = vectors.any(axis=1)
    sample = vectors[rng.permutation(np.flatnonzero(filled))[: defaults.MOST_MIXTURE_DOCUMENTS]]
    sizes = [size for size in defaults.MIXTURE_SIZES if size * defaults.SMALLEST_COMPONENT <= len(sample)]

    def nearest(points: Floats, means: Floats) -> Any:
        axes = postprocess(means, "unit").T
        return np.concatenate([(points[rows] @ axes).argmax(axis=1) for rows in slices(len(points))])

    def fitted(means: Floats) -> tuple[Floats, Any]:
        for _ in range(defaults.MIXTURE_ITERATIONS):
            members = nearest(sample, means)
            weights = (1 / np.bincount(members)[members]).astype(np.float32)
            means = sparse.csr_array((weights, (members, np.arange(len(sample))))) @ sample
        return means, nearest(vectors, means)

    starts = [sample[rng.choice(len(sample), size, replace=False)] for size in sizes]
    total = np.zeros_like(vectors)
    for means, members in threads.map(fitted, starts):
        total += means[members]
    total[~filled] = 0
    return total / np.float32(max(len(sizes), 1))


class _Ridge:
    """Ridge regression on the documents at unit length, by a few preconditioned conjugate gradients."""

    def __init__(self, X: Any, threads: Threads) -> None:
        self.X, self.threads = sparse.csr_array(postprocess(X, "unit")), threads
        self.by_word = self.X.T.tocsr()
        squares = np.bincount(self.X.indices, self.X.data**2, X.shape[1]).astype(np.float32)
        self.ridge = np.float32(defaults.ENCODER_PRIOR_DOCUMENTS * squares.sum() / max(X.nnz, 1) + 1e-12)
        self.preconditioner = (1 / (squares + self.ridge))[:, None]

    def fit(self, targets: Floats) -> Floats:
        residual = product(self.by_word, targets, self.threads)
        table, direction, slope = np.zeros_like(residual), np.zeros_like(residual), np.ones_like(targets[0])
        scratch = np.empty_like(residual)
        for remaining in reversed(range(defaults.RIDGE_ITERATIONS)):
            steered = np.multiply(residual, self.preconditioner, out=scratch)
            last_slope, slope = slope, _column_dots(residual, steered)
            direction *= slope / last_slope
            direction += steered
            moved = product(self.X, direction, self.threads)
            step = slope / (_column_dots(moved, moved) + self.ridge * _column_dots(direction, direction))
            table += np.multiply(direction, step, out=scratch)
            if remaining:
                residual -= np.multiply(scratch, self.ridge, out=scratch)
                residual -= product(self.by_word, moved * step, self.threads)
        return table


def _column_dots(left: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("ik,ik->k", left, right) + np.float32(1e-30))


def _partial_whitening(vectors: Floats) -> Floats:
    """The symmetric matrix that takes these vectors a part of the way to white, at a mean variance of one."""
    unit = postprocess(vectors, "unit")
    values, axes = np.linalg.eigh((unit.T @ unit).astype(np.float64))
    relative = np.maximum(values, 0) / (values.mean() or 1)
    scales = (relative + defaults.EVENING_FLOOR) ** -defaults.EVENING_POWER
    matrix = ((axes * scales) @ axes.T).astype(np.float32)
    return np.asarray(matrix / (np.sqrt(np.square(vectors @ matrix).mean()) or 1), np.float32)


def merged(old: Floats, new: Floats, old_documents: Floats, all_documents: Floats) -> Floats:
    """For `partial_fit`: each word's row moves towards the new one by the new part of its documents."""
    share = (1 - (old_documents + 1e-9) / (all_documents + 1e-9)).astype(np.float32)
    return np.asarray(old + share[:, None] * (new - old))
