"""The fast solver: line-searched steps on each shard's vectors, and proximal Adam on T after each batch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from textsmm.smm import adam, start
from textsmm.smm.arrays import Floats, slices
from textsmm.smm.gradient import summed
from textsmm.smm.inference import Subspace, curvature_sample
from textsmm.smm.parallel import Mapper, Threads
from textsmm.smm.penalties import ITERATIONS_BEFORE_BALANCING
from textsmm.smm.problem import Problem
from textsmm.smm.sampling import Sampler
from textsmm.smm.schedule import Schedule
from textsmm.smm.shards import Shard, Share, share_of
from textsmm.smm.vectors import Effort

FIRST_STEP_SIZE = 0.3
# Under a weak penalty, vectors that start larger than their prior expects end up clustering better.
LEAST_STARTING_SCALE = np.float32(2)
# A word's chance of being sampled goes with this power of its frequency.
SAMPLING_POWER = 0.9
# Above this many numbers, vectors are found afresh at each visit, so memory does not grow with the corpus.
MOST_KEPT_NUMBERS = 20_000_000
MOST_STARTING_DOCUMENTS = 16_384
STEPS_PER_CURVATURE = 8
WORDS_PER_UPDATE = 4096


@dataclass
class Progress:
    """All that a fit needs to go on from `step`."""

    basis: Floats
    gradient_means: Floats
    gradient_squares: Floats
    # Empty when vectors are not kept between visits.
    states: Floats
    # The mean of w_d² over the latest batch.
    vector_squares: Floats
    # The finished passes' objectives, then the running sum of this one.
    objectives: Floats
    step: int = 0

    @classmethod
    def at(cls, basis: Floats, states: Floats, vector_squares: Floats) -> "Progress":
        return cls(
            basis,
            np.zeros(basis.shape, np.float32),
            np.zeros(len(basis), np.float32),
            states,
            vector_squares,
            np.zeros(1),
        )


def first_guess(problem: Problem, schedule: Schedule, threads: Threads) -> Progress:
    rng, n_docs = np.random.default_rng([schedule.seed, 1]), schedule.n_docs
    rows = np.sort(rng.choice(n_docs, min(n_docs, MOST_STARTING_DOCUMENTS), replace=False))
    counts = problem.counts[rows]
    vectors = start.leading_vectors(counts, problem.n_components, rng, threads)
    if problem.class_means:
        means = problem.class_means.of_rows(rows)
        # The classes take the first dimensions, at the cost of the weakest components.
        n_taken = int(problem.class_means.means.any(axis=0).sum())
        vectors = np.roll(vectors, n_taken, axis=1)
        vectors[:, :n_taken] = means[:, :n_taken]
    basis = start.basis_for(counts, vectors, threads)
    scales = np.maximum(
        LEAST_STARTING_SCALE, problem.penalty.balance(basis, n_docs * np.square(vectors).mean(axis=0))
    )
    basis /= scales
    vectors *= scales
    keep = schedule.n_passes > 2 and problem.kind.n_parts * n_docs * problem.n_components <= MOST_KEPT_NUMBERS
    states = np.zeros((problem.kind.n_parts, n_docs * keep, problem.n_components), np.float32)
    if keep:
        states[0, rows] = vectors
    return Progress.at(basis, states, np.square(vectors).mean(axis=0))


@dataclass
class FastSolver:
    problem: Problem
    schedule: Schedule
    sample_size: int
    threads: Threads
    workers: Mapper
    # The part of all documents seen that `problem` holds. Under one, the solver only nudges T.
    novelty: float = 1.0
    forgetting: float = 0.0

    def steps(self, progress: Progress) -> Iterator[bool]:
        """Advance `progress`, yielding after each update whether a fit could resume exactly from there."""
        problem, schedule = self.problem, self.schedule
        sampler = Sampler(np.exp(SAMPLING_POWER * problem.offsets), self.sample_size)
        fixed_sample = curvature_sample(problem.offsets, problem.n_components)
        while progress.step < schedule.n_steps:
            if progress.step % STEPS_PER_CURVATURE == 0 or progress.step < 3:
                subspace = Subspace.of(progress.basis, problem.offsets, fixed_sample)
            shards = self._shards(progress, sampler)
            # `replace` drops what the subspace has cached from the last T.
            work = partial(
                share_of, subspace=replace(subspace), kind=problem.kind, effort=self._effort(progress)
            )
            self._update(progress, shards, self.workers.map(work, shards))
            progress.step += 1
            if progress.step % schedule.steps_per_pass == 0:
                self._finish_pass(progress)
            yield progress.step % STEPS_PER_CURVATURE == 0

    def _effort(self, progress: Progress) -> Effort:
        if not progress.states.size:
            return Effort(3, 0.1)
        return Effort(2 if progress.step < self.schedule.steps_per_pass else 1, 1e-4)

    def _shards(self, progress: Progress, sampler: Sampler) -> list[Shard]:
        batch, class_means = self.schedule.shards(progress.step), self.problem.class_means
        offsets = np.random.default_rng([self.schedule.seed, 2, progress.step]).random(sampler.size)
        return [
            Shard(
                self.problem.counts,
                rows,
                # Evenly spread offsets make the batch's samples cover the most words.
                partial(sampler.draw, (offsets + n / len(batch)) % 1),
                progress.states.take(rows, axis=1) if progress.states.size else None,
                class_means.of_rows(rows) if class_means else None,
            )
            for n, rows in enumerate(batch)
        ]

    def _update(self, progress: Progress, shards: list[Shard], shares: list[Share]) -> None:
        for shard, share in zip(shards, shares, strict=True):
            progress.objectives[-1] += share.objective
            if share.state is not None:
                progress.states[:, shard.rows] = share.state
        batch_size = sum(len(shard.rows) for shard in shards)
        progress.vector_squares = np.sum([share.vector_squares for share in shares], axis=0) / batch_size
        step = adam.Step(
            self._step_size(progress),
            self.schedule.n_docs / self.novelty / batch_size,
            adam.running_rate(adam.MEMORY_OF_MEANS, progress.step),
            adam.running_rate(adam.MEMORY_OF_SQUARES, progress.step),
            *self.problem.penalty,
        )

        products = [product for share in shares for product in share.gradient]

        def update_words(words: slice) -> None:
            gradient = summed(products, progress.basis, words)
            moments = progress.gradient_means[words], progress.gradient_squares[words]
            adam.ascend(progress.basis[words], *moments, gradient, step)

        self.threads.map(update_words, slices(len(progress.basis), WORDS_PER_UPDATE))

    def _step_size(self, progress: Progress) -> float:
        """How far a coordinate of T moves. It falls to zero over the fit, and starts lower in a long one."""
        n_components, n_steps = self.problem.n_components, self.schedule.n_steps
        # A step of δ in each coordinate of t_i moves a logit by about δ ‖w_d‖, and by more when K is large.
        reach = np.sqrt(max(progress.vector_squares.sum(), 0.01 * n_components) * max(1, n_components / 100))
        first = FIRST_STEP_SIZE * min(1, np.sqrt(64 / n_steps))
        return float(first * self.novelty * (1 - progress.step / n_steps) / reach)

    def _finish_pass(self, progress: Progress) -> None:
        penalty = self.problem.penalty
        progress.objectives[-1] -= self.problem.unigram_likelihood + penalty.total(
            progress.basis, self.threads
        )
        if len(progress.objectives) > ITERATIONS_BEFORE_BALANCING and not self.problem.class_means:
            scales = penalty.balance(progress.basis, self.schedule.n_docs * progress.vector_squares) ** 0.25
            progress.basis /= scales
            progress.gradient_means *= scales
            progress.states[0] *= scales
        if self.sample_size < len(progress.basis):
            progress.states[0] *= np.float32(1 - self.forgetting)
        progress.objectives = np.append(progress.objectives, 0)
