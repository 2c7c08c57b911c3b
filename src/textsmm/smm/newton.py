"""The paper's solver (section 2.4): alternating Newton-like steps on W and T, on the scale where λ = 1.

Gradients and the tests that a step helps are exact. H only steers, so the part of it that comes from zero
counts is estimated from a sample. The paper prints H with a minus sign; ascent needs the positive form.
"""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg.lapack import sposv

from textsmm.smm.arrays import Floats, Indices, row_dots, slices
from textsmm.smm.inference import Subspace
from textsmm.smm.likelihood import Block, Words
from textsmm.smm.parallel import Threads
from textsmm.smm.penalties import ITERATIONS_BEFORE_BALANCING, Penalty
from textsmm.smm.problem import Problem
from textsmm.smm.sampling import Sample, Sampler, everything
from textsmm.smm.shards import Shard

MOST_HALVINGS = 20
# The ridge on H_i, in mean squared vector lengths. It moves no optimum, but without it a rare word fits its
# few documents in one step, and training vectors come out unlike new ones.
DAMPING = 5.0
EXTRACTION_TOLERANCE = 1e-3
# The paper extracts in 3 to 5 steps. A small vocabulary makes it cheap to go on.
EXTRACTION_STEPS, STEPS_WHEN_CHEAP, CHEAP_VOCABULARY = 6, 40, 5000
BLOCKS_PER_ROUND = 8


def newton_directions(
    counts: Any, expected: Floats, others: Floats, sample: Sample, ridge: float, gradients: Floats
) -> Floats:
    """H⁻¹∇ for each row of `counts`, with H = Σ_j max(c_j, expected_j) x_j x_jᵀ + ridge · I.

    With documents as rows and x = t_i this is Eq. 16; with words as rows and x = w_d, Eq. 14.
    """
    directions, size = np.zeros_like(gradients), others.shape[1]
    weights = np.zeros(len(others), np.float32)
    for row in np.flatnonzero(gradients.any(axis=1)):
        entries = slice(*counts.indptr[row : row + 2])
        own = counts.indices[entries]
        weights[sample.items] = sample.weights
        weights[own] = 0
        a = np.concatenate(
            [
                np.maximum(counts.data[entries], expected[row, own]),
                expected[row, sample.items] * weights[sample.items],
            ]
        )
        x = others.take(np.concatenate([own, sample.items]), axis=0)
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


def step_vectors(block: Block, counts: Any, vectors: Floats, docs: Indices, sample: Sample) -> Floats:
    """Eq. 5 in place, halving each document's step until its objective rises. Returns the steps' lengths."""
    residuals = block.residuals(docs)
    before = residuals.likelihoods - 0.5 * row_dots(vectors[docs], vectors[docs])
    gradients = block.sum_over_words(docs, residuals.pairs) - vectors[docs]  # Eq. 15
    expected = _expected_from(residuals.pairs[0], counts := counts[docs])
    steps = newton_directions(counts, expected, block.words.basis, sample, 1.0, gradients)

    # Each round moves the documents still waiting from their last trial to the next.
    waiting, taken = np.arange(len(docs)), np.zeros(len(docs), np.float32)
    for halvings in range(MOST_HALVINGS + 1):
        trial = 0.5**halvings if halvings < MOST_HALVINGS else 0.0
        moving, shift = docs[waiting], (np.float32(trial) - taken[waiting])[:, None] * steps[waiting]
        block.move(moving, block.project(moving, shift), np.ones(len(moving), np.float32))
        vectors[moving] += shift
        taken[waiting] = trial
        after = block.residuals(moving).likelihoods - 0.5 * row_dots(vectors[moving], vectors[moving])
        waiting = waiting[after < before[waiting] - 1e-6 * np.abs(before[waiting])]
        if not waiting.size:
            break
    lengths: Floats = taken * np.linalg.norm(steps, axis=1)
    return lengths


def _expected_from(residuals: Floats, counts: Any) -> Floats:
    """N_d φ_d, written over c_d − N_d φ_d."""
    entries = counts.tocoo()
    np.negative(residuals, out=residuals)
    residuals[entries.row, entries.col] += entries.data
    return residuals


class Sweep(NamedTuple):
    """What a step on all the vectors leaves for the step on T."""

    objective: float
    gradient: Floats
    # log(N_d / Σ_i exp η_di), so that N_d φ_di = exp(η_di + log_scale_d).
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
    ridge = penalty.l2 + DAMPING * float(np.vdot(vectors, vectors)) / len(vectors)
    steps = newton_directions(counts, expected, vectors, sample, ridge, pseudo_gradient)  # Eq. 10
    if penalty.l1:
        steps = sign_projection(steps, pseudo_gradient)

    observed, result, waiting = counts @ vectors, basis.copy(), np.arange(len(basis))
    for _ in range(MOST_HALVINGS):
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


def _sampler(importance: Floats, n_components: int) -> Sampler:
    return Sampler(importance, max(200, 2 * n_components))


class _Solver:
    def __init__(self, problem: Problem, rng: np.random.Generator, threads: Threads) -> None:
        self.problem, self.rng, self.threads = problem, rng, threads
        self.counts = problem.counts[:]
        self.by_word = self.counts.T.tocsr()
        self.lengths = self.counts @ np.ones(self.counts.shape[1], np.float32)

    def _draw(self, importance: Floats) -> Sample:
        sampler = _sampler(importance, self.problem.n_components)
        return sampler.draw(self.rng.random(sampler.size))

    def sweep(self, basis: Floats, vectors: Floats) -> Sweep:
        offsets, penalty = self.problem.offsets, self.problem.penalty
        words, sample = Words(basis, offsets, everything(len(basis))), self._draw(np.exp(offsets))
        log_scales = np.log(np.maximum(self.lengths, 1e-30))

        def of_block(rows: slice) -> tuple[float, Floats]:
            counts = self.counts[rows]
            block = Block(counts, words, vectors[rows])
            step_vectors(block, counts, vectors[rows], block.everyone, sample)
            residuals = block.residuals(block.everyone, last_use=True)
            log_scales[rows] -= residuals.log_normalisers
            return residuals.likelihoods.sum(), block.sum_over_documents(residuals.pairs, vectors[rows])

        objective = (
            -self.problem.unigram_likelihood
            - penalty.total(basis)
            - 0.5 * np.square(vectors).sum(dtype=np.float64)
        )
        gradient, blocks = np.zeros_like(basis), slices(len(vectors))
        for some in slices(len(blocks), BLOCKS_PER_ROUND):
            for likelihood, share in self.threads.map(of_block, blocks[some]):
                objective += likelihood
                gradient += share
        return Sweep(float(objective), gradient, log_scales)

    def step_basis(self, basis: Floats, vectors: Floats, sweep: Sweep) -> Floats:
        sample, problem = self._draw(self.lengths), self.problem

        def of_words(words: slice) -> Floats:
            rows = self.by_word[words], basis[words], problem.offsets[words], sweep.gradient[words]
            return step_rows(*rows, vectors, sweep.log_scales, sample, problem.penalty)

        return np.concatenate(self.threads.map(of_words, slices(len(basis))))


def iterate(problem: Problem, rng: np.random.Generator, threads: Threads) -> Iterator[tuple[Floats, float]]:
    """T and the objective after each iteration, from W = 0 and a small random T."""
    solver, (n_docs, n_words) = _Solver(problem, rng, threads), problem.counts.shape
    # From a T this small, the first steps find the strongest directions before they fit single documents.
    basis = (
        0.1
        * rng.standard_normal((n_words, problem.n_components), np.float32)
        / np.sqrt(1 + solver.lengths.mean())
    )
    vectors = np.zeros((n_docs, problem.n_components), np.float32)
    sweep = solver.sweep(basis, vectors)
    objective, rounding = -np.inf, 1e-6 * abs(problem.unigram_likelihood)
    for iteration in count(1):
        basis = solver.step_basis(basis, vectors, sweep)
        if iteration > ITERATIONS_BEFORE_BALANCING:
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
    block = Block(counts, subspace.words(everything(n_words)), vectors)
    docs, sample = block.everyone, _sampler(np.exp(subspace.offsets), n_components).draw(0.5)
    for _ in range(STEPS_WHEN_CHEAP if n_words <= CHEAP_VOCABULARY else EXTRACTION_STEPS):
        lengths = step_vectors(block, counts, vectors, docs, sample)
        docs = docs[lengths > EXTRACTION_TOLERANCE * np.linalg.norm(vectors[docs], axis=1)]
        if not docs.size:
            break
    return vectors[None]
