"""The paper's solver (section 2.4): alternating Newton-like steps on W and T, on the scale where λ = 1.

Gradients and the tests that a step helps are exact. H only steers, so the part of it that comes from zero
counts is estimated from a sample. The paper prints H with a minus sign; ascent needs the positive form.
"""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import sposv

from textsmm.smm import defaults
from textsmm.smm.arrays import Floats, Indices, row_dots, slices
from textsmm.smm.inference import Subspace
from textsmm.smm.kernels import exact
from textsmm.smm.objective import Penalty, Problem
from textsmm.smm.running.shards import Shard
from textsmm.smm.running.threads import Threads
from textsmm.smm.sampling import Sample, Sampler


def newton_directions(
    counts: Any,
    expected: Callable[[int, Indices, Floats], Floats],
    others: Floats,
    sample: Sample,
    ridge: float,
    gradients: Floats,
) -> Floats:
    """H⁻¹∇ for each row of `counts`, with H = Σ_j max(c_j, expected_j) x_j x_jᵀ + ridge · I.

    With documents as rows and x = t_i this is Eq. 16; with words as rows and x = w_d, Eq. 14.
    `expected(row, js, xs)` gives the expected counts.
    """
    directions, size = np.zeros_like(gradients), others.shape[1]
    weights = np.zeros(len(others), np.float32)
    for row in np.flatnonzero(gradients.any(axis=1)).tolist():
        entries = slice(*counts.indptr[row : row + 2])
        own = counts.indices[entries]
        weights[sample.items] = sample.weights
        weights[own] = 0
        js = np.concatenate([own, sample.items])
        x = others.take(js, axis=0)
        a = expected(row, js, x)
        np.maximum(a[: len(own)], counts.data[entries], out=a[: len(own)])
        a[len(own) :] *= weights[sample.items]
        x *= np.sqrt(a)[:, None]
        hessian = x.T @ x
        diagonal = hessian.ravel()[:: size + 1]
        diagonal += ridge + 1e-4 * diagonal.sum() / size + 1e-12
        directions[row] = sposv(hessian.T, gradients[row], overwrite_a=True)[1]
    return directions


def sign_projection(directions: Floats, pseudo_gradient: Floats) -> Floats:
    """Eq. 11: drop the components that disagree with the steepest ascent."""
    return np.where(directions * pseudo_gradient > 0, directions, 0)


def orthant_projection(basis: Floats, steps: Floats) -> Floats:
    """Eq. 12: what would change sign stops at zero."""
    return np.where(basis * (basis + steps) < 0, 0, basis + steps)


def _log_scales(counts: Any, found: exact.Evaluation) -> Floats:
    """log(N_d / Σ_i exp η_di), so that N_d φ_di = exp(η_di + log_scale_d)."""
    lengths = counts @ np.ones(counts.shape[1], np.float32)
    return np.asarray(np.log(np.maximum(lengths, 1e-30)) - found.log_normalisers, np.float32)


def step_vectors(counts: Any, basis: Floats, offsets: Floats, vectors: Floats, sample: Sample) -> Floats:
    """Eq. 5, halving each document's step until its objective rises."""
    found = exact.evaluate(counts, basis, offsets, vectors, in_vectors=True)
    before, log_scales = found.likelihoods - 0.5 * row_dots(vectors, vectors), _log_scales(counts, found)

    def expected(d: int, words: Indices, rows: Floats) -> Floats:
        return np.asarray(np.exp(np.maximum(rows @ vectors[d] + offsets[words] + log_scales[d], -50)))

    steps = newton_directions(counts, expected, basis, sample, 1.0, found.in_vectors - vectors)  # Eq. 15
    result, waiting = vectors.copy(), np.arange(len(vectors))
    for _ in range(defaults.MOST_HALVINGS):
        new = vectors[waiting] + steps[waiting]
        after = exact.evaluate(counts[waiting], basis, offsets, new).likelihoods - 0.5 * row_dots(new, new)
        helps = after >= before[waiting] - 1e-6 * np.abs(before[waiting])
        result[waiting[helps]] = new[helps]
        waiting, steps = waiting[~helps], steps / 2
        if not waiting.size:
            break
    return result


class Sweep(NamedTuple):
    """What a step on all the vectors leaves for the step on T."""

    objective: float
    gradient: Floats
    log_scales: Floats


def step_rows(
    counts: Any,
    basis: Floats,
    offsets: Floats,
    gradient: Floats,
    vectors: Floats,
    log_scales: Floats,
    sample: Sample,
    penalty: Penalty,
) -> Floats:
    """Eq. 13 for some words, whose counts are the rows of `counts`: t ← P_O[t + P_S[H⁻¹ ∇̃]].

    As log x ≤ x − 1, the objective gains at least the sum of each word's `gain` below.
    So each word can halve its own step until it helps.
    """
    expected = np.exp(np.maximum(basis @ vectors.T + offsets[:, None] + log_scales, -50))
    pseudo_gradient = penalty.pseudo_gradient(basis, gradient)  # Eq. 8 and 9
    ridge = penalty.l2 + defaults.NEWTON_DAMPING * float(np.vdot(vectors, vectors)) / len(vectors)
    steps = newton_directions(  # Eq. 10
        counts, lambda word, docs, _: expected[word, docs], vectors, sample, ridge, pseudo_gradient
    )
    if penalty.l1:
        steps = sign_projection(steps, pseudo_gradient)

    observed, result, waiting = counts @ vectors, basis.copy(), np.arange(len(basis))
    for _ in range(defaults.MOST_HALVINGS):
        old = basis[waiting]
        new = orthant_projection(old, steps[waiting]) if penalty.l1 else old + steps[waiting]
        growth = np.expm1(np.minimum((new - old) @ vectors.T, 60))
        gain = row_dots(new - old, observed[waiting]) - row_dots(expected[waiting], growth)
        helps = gain >= penalty.of_rows(new.astype(np.float64)) - penalty.of_rows(old.astype(np.float64))
        result[waiting[helps]] = new[helps]
        waiting, steps = waiting[~helps], steps / 2
        if not waiting.size:
            break
    return result


class _Solver:
    def __init__(self, problem: Problem, rng: np.random.Generator, threads: Threads) -> None:
        self.problem, self.rng, self.threads = problem, rng, threads
        self.counts = problem.counts[:]
        self.by_word = self.counts.T.tocsr()
        self.lengths = self.counts @ np.ones(self.counts.shape[1], np.float32)

    def _draw(self, importance: Floats) -> Sample:
        sampler = Sampler(importance, defaults.hessian_sample(self.problem.n_components))
        return sampler.draw(self.rng.random(sampler.size))

    def sweep(self, basis: Floats, vectors: Floats) -> Sweep:
        problem, sample = self.problem, self._draw(np.exp(self.problem.offsets))

        def of_block(docs: slice) -> None:
            vectors[docs] = step_vectors(self.counts[docs], basis, problem.offsets, vectors[docs], sample)

        self.threads.map(of_block, slices(len(vectors)))
        found = exact.evaluate_on(self.threads, self.counts, basis, problem.offsets, vectors, in_basis=True)
        costs = problem.penalty.total(basis, self.threads) + 0.5 * np.square(vectors).sum(dtype=np.float64)
        objective = found.likelihoods.sum() - problem.unigram_likelihood - costs
        return Sweep(float(objective), found.in_basis, _log_scales(self.counts, found))

    def step_basis(self, basis: Floats, vectors: Floats, sweep: Sweep) -> Floats:
        sample, problem = self._draw(self.lengths), self.problem

        def of_words(words: slice) -> Floats:
            rows = self.by_word[words], basis[words], problem.offsets[words], sweep.gradient[words]
            return step_rows(*rows, vectors, sweep.log_scales, sample, problem.penalty)

        return np.concatenate(self.threads.map(of_words, slices(len(basis))))


def iterate(problem: Problem, rng: np.random.Generator, threads: Threads) -> Iterator[tuple[Floats, float]]:
    """T and the objective after each iteration, from W = 0 and a small random T."""
    solver, (n_docs, n_words) = _Solver(problem, rng, threads), problem.counts.shape
    noise = rng.standard_normal((n_words, problem.n_components), np.float32)
    basis = defaults.NEWTON_START * noise / np.sqrt(1 + solver.lengths.mean())
    vectors = np.zeros((n_docs, problem.n_components), np.float32)
    sweep = solver.sweep(basis, vectors)
    objective, rounding = -np.inf, 1e-6 * abs(problem.unigram_likelihood)
    for iteration in count(1):
        basis = solver.step_basis(basis, vectors, sweep)
        if iteration > defaults.ITERATIONS_BEFORE_BALANCING:
            scales = problem.penalty.balance(basis, np.square(vectors).sum(axis=0))
            basis, vectors = basis / scales, vectors * scales
        sweep = solver.sweep(basis, vectors)
        # Near the optimum a step gains less than float32 can show. Any larger fall would be reported.
        if not objective - rounding < sweep.objective < objective:
            objective = sweep.objective
        yield basis, objective


def extract(shard: Shard, *, subspace: Subspace) -> Floats:
    """The shard's vectors with T fixed, by Eq. 5 from zero."""
    counts, (n_words, n_components) = shard.counts[shard.rows], subspace.basis.shape
    vectors = np.zeros((len(shard.rows), n_components), np.float32)
    sample = Sampler(np.exp(subspace.offsets), defaults.hessian_sample(n_components)).draw(0.5)
    docs, stop = np.arange(len(vectors)), defaults.newton_extraction(n_words)
    for _ in range(stop.max_steps):
        old = vectors[docs]
        vectors[docs] = new = step_vectors(counts[docs], subspace.basis, subspace.offsets, old, sample)
        docs = docs[np.linalg.norm(new - old, axis=1) > stop.tolerance * np.linalg.norm(new, axis=1)]
        if not docs.size:
            break
    return vectors[None]
