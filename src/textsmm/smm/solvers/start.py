"""The fast solver's first vectors and basis, from a randomised SVD of the documents."""

from typing import Any

import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import Floats, row_dots, slices
from textsmm.smm.inference import fresh_state
from textsmm.smm.objective import Problem
from textsmm.smm.running.shards import product
from textsmm.smm.running.threads import Threads
from textsmm.smm.solvers.fast import Progress
from textsmm.smm.solvers.schedule import Schedule
from textsmm.smm.statistics import word_totals


def initialise(problem: Problem, schedule: Schedule, threads: Threads) -> Progress:
    rng, n_docs, size = np.random.default_rng([schedule.seed, 1]), schedule.n_docs, problem.n_components
    rows = np.sort(rng.choice(n_docs, min(n_docs, defaults.MOST_STARTING_DOCUMENTS), replace=False))
    counts, n_parts = problem.counts[rows], problem.inference.n_parts
    totals = word_totals(counts)[0]
    vectors = problem.prior.of_rows(rows).start(_leading_vectors(counts, totals, size, rng, threads))
    basis = _basis_for(counts, totals, vectors, threads)
    scales = problem.penalty.balance(basis, n_docs * np.square(vectors).mean(axis=0))
    scales = np.maximum(scales, defaults.LEAST_STARTING_SCALE)
    basis /= scales
    vectors *= scales
    fits = n_parts * n_docs * size <= defaults.MOST_KEPT_NUMBERS
    keep = fits and schedule.n_passes > defaults.MOST_PASSES_AFRESH
    states = fresh_state(problem.inference, n_docs if keep else 0, size)
    if keep:
        states[0, rows] = vectors
    return Progress.at(basis, states, np.square(vectors).mean(axis=0))


def _centred(vectors: Floats) -> Floats:
    vectors -= np.full(len(vectors), 1 / len(vectors), np.float32) @ vectors
    return vectors


def _whitened(vectors: Floats, threads: Threads) -> Floats:
    """Orthonormal principal components, largest first, in place. Those lost in rounding are zero."""
    parts = [vectors[rows] for rows in slices(len(vectors), defaults.DOCUMENTS_PER_READ)]
    values, axes = np.linalg.eigh(np.sum(threads.map(lambda part: part.T @ part, parts), 0, np.float64))
    scales = 1 / np.sqrt(np.where(values > 1e-6 * values[-1] + 1e-10, values, np.inf))
    rotation = (axes * scales)[:, ::-1].astype(np.float32)
    threads.map(lambda part: np.matmul(part, rotation, out=part), parts)
    return vectors


def _at_unit_length(counts: Any, totals: Floats, n_words: int) -> Any:
    """The documents over the commonest words, with heavy words damped."""
    common = np.sort(np.argsort(-totals, kind="stable")[:n_words])
    scaled = counts[:, common]
    scaled.data *= ((totals[common] + 1) ** defaults.SVD_WORD_POWER).astype(np.float32).take(scaled.indices)
    norms = np.sqrt(scaled.power(2) @ np.ones(len(common), np.float32))
    scaled.data /= np.repeat(np.maximum(norms, 1e-20), np.diff(scaled.indptr))
    return scaled


def _leading_vectors(
    counts: Any, totals: Floats, size: int, rng: np.random.Generator, threads: Threads
) -> Floats:
    """Principal components of the documents at unit length, each with the prior's variance of one."""
    scaled = _at_unit_length(counts, totals, max(defaults.SVD_WORDS, defaults.SVD_WORDS_PER_COMPONENT * size))
    transposed = scaled.T.tocsr()
    vectors = _centred(rng.standard_normal((counts.shape[0], size + defaults.SVD_OVERSAMPLING), np.float32))
    for _ in range(defaults.SVD_ITERATIONS):
        vectors = product(scaled, product(transposed, vectors, threads), threads)
        vectors = _whitened(_centred(vectors), threads)
    leading: Floats = vectors[:, :size] * np.float32(np.sqrt(len(vectors)))
    return leading


def _basis_for(counts: Any, totals: Floats, vectors: Floats, threads: Threads) -> Floats:
    """Each word's row is the mean vector of the documents that use it, shrunk for rare words."""
    total = max(totals.sum(), 1e-20)
    lengths = counts @ np.ones(counts.shape[1], np.float32)
    basis = product(counts.T.tocsr(), vectors - lengths @ vectors / np.float32(total), threads)
    # This much shrinkage lifts the logit of a word that one document uses by about one there.
    shrinkage = (counts.data @ counts.data / total) * row_dots(vectors, vectors).mean()
    basis /= (totals + shrinkage + 1e-20).astype(np.float32)[:, None]
    return basis
