"""The default solver. It climbs the paper's objective on the scale where λ = 1, a batch at a time.

Each shard of a batch improves its vectors with T fixed (Eq. 15) and returns its part of the gradient in T
(Eq. 8), with the softmax's normaliser taken from a sample of the words. Proximal Adam on the sum of those
parts stands in for Eq. 13.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import Floats, slices
from textsmm.smm.defaults import StoppingRule
from textsmm.smm.inference import Inference, Subspace, curvature_sample, fresh_state
from textsmm.smm.kernels import adam
from textsmm.smm.likelihood import Product, Words, summed
from textsmm.smm.objective import Problem
from textsmm.smm.running.shards import Shard
from textsmm.smm.running.threads import Mapper, Threads
from textsmm.smm.solvers.schedule import Schedule


@dataclass
class Progress:
    """All that a fit needs to go on from `step`."""

    basis: Floats
    # Each document's vector or posterior. Empty when they are not kept between visits.
    states: Floats
    # The mean of w_d² over the latest batch.
    vector_squares: Floats
    gradient_means: Floats
    gradient_squares: Floats
    # The finished passes' objectives, then the running sum of this one.
    objectives: Floats
    step: int = 0

    @classmethod
    def at(cls, basis: Floats, states: Floats, vector_squares: Floats) -> "Progress":
        moments = np.zeros(basis.shape, np.float32), np.zeros(len(basis), np.float32)
        return cls(basis, states, vector_squares, *moments, np.zeros(1))


class ShardResult(NamedTuple):
    gradient: list[Product]
    objective: float
    vector_squares: Floats
    state: Floats | None


def iterate(
    problem: Problem, schedule: Schedule, progress: Progress, threads: Threads, workers: Mapper
) -> Iterator[bool]:
    """Advance `progress`, yielding after each step whether a fit could resume exactly from there."""
    sampler = schedule.sampler(problem.offsets)
    for_curvature = curvature_sample(problem.offsets, problem.n_components)
    while (step := progress.step) < schedule.n_steps:
        if step % defaults.STEPS_PER_CURVATURE == 0 or step < defaults.EARLY_STEPS:
            subspace = Subspace.of(progress.basis, problem.offsets, for_curvature)
        subspace = replace(subspace)  # Drops what it has cached from the last T.
        stop = defaults.FIRST_VISIT if step < schedule.steps_per_pass else defaults.LATER_VISIT
        shards = schedule.shards(step, problem, sampler, progress.states)

        work = partial(step_vectors, subspace=subspace, inference=problem.inference, stop=stop)
        results = workers.map(work, shards)
        for shard, result in zip(shards, results, strict=True):
            progress.objectives[-1] += result.objective
            if result.state is not None:
                progress.states[:, shard.rows] = result.state
        batch_size = sum(len(shard.rows) for shard in shards)
        progress.vector_squares = np.sum([result.vector_squares for result in results], axis=0) / batch_size

        gradient = [product for result in results for product in result.gradient]
        step_basis(problem, schedule, progress, gradient, batch_size, threads)
        progress.step += 1
        if progress.step % schedule.steps_per_pass == 0:
            finish_pass(problem, schedule, progress, threads)
        yield progress.step % defaults.STEPS_PER_CURVATURE == 0


def step_vectors(
    shard: Shard, *, subspace: Subspace, inference: Inference, stop: StoppingRule
) -> ShardResult:
    """Improve the shard's vectors, then find its gradient in T. Pure, so a lost result can be made again."""
    assert shard.draw
    words, objective = Words(subspace.basis, subspace.offsets, shard.draw()), 0.0
    if shard.state is None:
        state, stop = fresh_state(inference, len(shard.rows), subspace.basis.shape[1]), defaults.VISIT_AFRESH
    else:
        state = np.array(shard.state, order="C")
    gradient: list[Product] = []
    for block in slices(len(shard.rows)):
        documents = inference(shard.read(block), subspace, words, state[:, block], shard.prior.of_rows(block))
        documents.improve(stop)  # Eq. 15
        products, block_objective = documents.gradient_and_objective()  # Eq. 8 and 7
        gradient, objective = gradient + products, objective + block_objective
        # However many blocks a shard has, its answer stays about the size of T.
        if block.start and sum(len(product.terms) for product in gradient) > 2 * len(subspace.basis):
            gradient = [Product.of_matrix(summed(gradient, subspace.basis))]
    # A posterior's E w² is ν² + σ².
    squares = np.square(state[0]).sum(axis=0) + state[1:].sum(axis=(0, 1))
    return ShardResult(gradient, objective, squares, None if shard.state is None else state)


def step_basis(
    problem: Problem,
    schedule: Schedule,
    progress: Progress,
    gradient: list[Product],
    batch_size: int,
    threads: Threads,
) -> None:
    """In place of Eq. 13: Adam on the batch's gradient, scaled to the corpus, then the penalty's own step."""
    rate = defaults.learning_rate(schedule.n_steps, progress.vector_squares)
    if schedule.sample_size < len(progress.basis):
        rate *= min(1, defaults.PASSES_AT_FULL_DISTANCE / schedule.n_passes) ** 0.5
    step = adam.Step(
        rate * problem.new_fraction * (1 - progress.step / schedule.n_steps),
        schedule.n_docs / problem.new_fraction / batch_size,
        adam.running_rate(defaults.ADAM_BETA_1, progress.step),
        adam.running_rate(defaults.ADAM_BETA_2, progress.step),
        *problem.penalty,
    )

    def of_words(words: slice) -> None:
        moments = progress.gradient_means[words], progress.gradient_squares[words]
        adam.ascend(progress.basis[words], *moments, summed(gradient, progress.basis, words), step)

    threads.map(of_words, slices(len(progress.basis), defaults.WORDS_PER_TASK))


def finish_pass(problem: Problem, schedule: Schedule, progress: Progress, threads: Threads) -> None:
    progress.objectives[-1] -= problem.unigram_likelihood + problem.penalty.total(progress.basis, threads)
    if schedule.sample_size < len(progress.basis):
        progress.states[0] *= np.float32(1 - schedule.vector_decay)
    elif len(progress.objectives) > defaults.ITERATIONS_BEFORE_BALANCING and problem.prior.is_centred:
        # Only a part of the way, since the latest batch gives a noisy Σ_d w_d².
        scales = problem.penalty.balance(progress.basis, schedule.n_docs * progress.vector_squares) ** 0.25
        progress.basis /= scales
        progress.gradient_means *= scales
        progress.states[0] *= scales
    progress.objectives = np.append(progress.objectives, 0)


def extract(shard: Shard, *, subspace: Subspace, words: Words, inference: Inference) -> Floats:
    """The shard's vectors with T fixed. The model fixes `words`, so no vector depends on its batch."""
    state = fresh_state(inference, len(shard.rows), subspace.basis.shape[1])
    exact = len(words.sample.items) == len(words.basis)
    documents = inference(shard.read(), subspace, words, state, shard.prior)
    documents.improve(defaults.EXACT_EXTRACTION if exact else defaults.SAMPLED_EXTRACTION)
    return state
