"""The last step of an L1 fit, which gives T its zeros.

Both solvers end on small steps, which leave most of the entries that belong at zero near it. With g the
likelihood's gradient and h its curvature, the proximal Newton step on the one entry t is
soft_threshold(h t + g, γ) / h, which is zero where |h t + g| ≤ γ. Those entries take that step. The others
stay, since theirs would let rare words fit their few documents.
"""

from functools import partial

import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import Floats, slices
from textsmm.smm.inference import Inference, Subspace, fresh_state
from textsmm.smm.likelihood import Product, Words, summed
from textsmm.smm.objective import Problem
from textsmm.smm.running.shards import Shard
from textsmm.smm.running.threads import Mapper
from textsmm.smm.solvers.schedule import Schedule


def set_zeros(problem: Problem, schedule: Schedule, basis: Floats, workers: Mapper) -> None:
    """Change `basis` in place, after one more pass over the documents."""
    sampler = schedule.sampler(problem.offsets)
    work = partial(_of_shard, subspace=Subspace.of(basis, problem.offsets), inference=problem.inference)
    total = np.zeros_like(basis)
    for step in range(schedule.steps_per_pass):
        found = workers.map(work, schedule.shards(step, problem, sampler, np.empty(0)))
        total += summed([product for products in found for product in products], basis)
    basis[np.abs(total) <= problem.penalty.l1] = 0


def _of_shard(shard: Shard, *, subspace: Subspace, inference: Inference) -> list[Product]:
    """The shard's part of h t + g."""
    assert shard.draw
    words, products = Words(subspace.basis, subspace.offsets, shard.draw()), []
    for block in slices(len(shard.rows)):
        state = fresh_state(inference, len(shard.rows[block]), subspace.basis.shape[1])
        documents = inference(shard.read(block), subspace, words, state, shard.prior.of_rows(block))
        documents.improve(defaults.FINISHING_VISIT)
        products += [documents.curvature_times_basis(), *documents.gradient_and_objective()[0]]
    return products
