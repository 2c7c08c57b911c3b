"""Variational EM for documents that each belong to one group: DiscLDA's classes, MGCTM's clusters.

A word comes from the group's own topics with probability ω ~ Beta, and otherwise from the shared topics; the
shares within either set are Dirichlet. Topics are columns: each group's own in turn, then the shared ones.
The posterior is q(group) q(ω, shares | group) q(topics of the words | group).
"""

from math import lgamma
from typing import NamedTuple

import numpy as np

from textsmm.baselines.kernels.threads import FLOOR, over_rows
from textsmm.models.base import Array, Sparse
from textsmm.smm.kernels.simd import add_scaled, allocating_kernel, dot, f32, inlined, kernel
from textsmm.smm.kernels.sparse import Rows


class Layout(NamedTuple):
    n_groups: int
    n_own: int
    n_shared: int
    alpha: float
    own_prior: float
    shared_prior: float


class Posterior(NamedTuple):
    """Given each document and group: the evidence bound, and for the group's topics (own, then shared)
    the expected counts and exp E log share."""

    bounds: Array
    masses: Array
    weights: Array


@kernel
def _exp_digamma(x: float) -> float:
    z = x + 2.5
    return float((z + 1 / (24 * z) - 37 / (5760 * z**3)) * np.exp(-1 / x - 1 / (x + 1) - 1 / (x + 2)))


@inlined
def _column(layout: Layout, group: int, k: int) -> int:
    return k + layout.n_own * (group if k < layout.n_own else layout.n_groups - 1)


@inlined
def _set_weights(mass: Array, weight: Array, alpha: float, prior: float, normaliser: float) -> None:
    total = mass.sum()
    scale = _exp_digamma(prior + total) / _exp_digamma(alpha * len(mass) + total) / normaliser
    for k in range(len(mass)):
        weight[k] = max(scale * _exp_digamma(alpha + mass[k]), FLOOR)


@inlined
def _set_bound(mass: Array, weight: Array, alpha: float, prior: float) -> float:
    """One set's part of −KL(q(ω, shares) ‖ prior)."""
    total, size = mass.sum(), alpha * len(mass)
    bound = lgamma(prior + total) - lgamma(prior) - lgamma(size + total) + lgamma(size)
    for k in range(len(mass)):
        bound += lgamma(alpha + mass[k]) - lgamma(alpha) - mass[k] * np.log(weight[k])
    return float(bound)


@allocating_kernel
def _infer(
    first: int,
    last: int,
    rows: Rows,
    topics: Array,
    layout: Layout,
    n_steps: int,
    given_groups: Array,
    out: Posterior,
) -> None:
    own, width, alpha = layout.n_own, layout.n_own + layout.n_shared, layout.alpha
    priors, mass = layout.own_prior + layout.shared_prior, np.empty(width)
    for row in range(first, last):
        entries = slice(rows.starts[row], rows.starts[row + 1])
        counts, words = rows.values[entries], rows.columns[entries]
        block, mixed = np.empty((topics.shape[1], len(words)), f32), np.empty(len(words), f32)
        length = 0.0
        for n in range(len(words)):
            length += counts[n]
            for k in range(topics.shape[1]):
                block[k, n] = topics[words[n], k]
        normaliser = _exp_digamma(priors + length)
        for group in range(layout.n_groups):
            if given_groups[row] >= 0 and given_groups[row] != group:
                continue
            weight = out.weights[row, group]
            mass[:] = length / width
            for step in range(n_steps + 1):
                _set_weights(mass[:own], weight[:own], alpha, layout.own_prior, normaliser)
                _set_weights(mass[own:], weight[own:], alpha, layout.shared_prior, normaliser)
                mixed[:] = 0
                for k in range(width):
                    add_scaled(mixed, weight[k], block[_column(layout, group, k)])
                if step == n_steps:
                    break
                for n in range(len(words)):
                    mixed[n] = counts[n] / mixed[n]
                for k in range(width):
                    mass[k] = dot(mixed, block[_column(layout, group, k)]) * weight[k]
            bound = lgamma(priors) - lgamma(priors + length)
            bound += _set_bound(mass[:own], weight[:own], alpha, layout.own_prior)
            bound += _set_bound(mass[own:], weight[own:], alpha, layout.shared_prior)
            for n in range(len(words)):
                bound += counts[n] * np.log(mixed[n])
            out.bounds[row, group] = bound
            for k in range(width):
                out.masses[row, group, k] = mass[k]


@allocating_kernel
def _count_words(
    first: int,
    last: int,
    rows: Rows,
    topics: Array,
    layout: Layout,
    groups: Array,
    weights: Array,
    out: Array,
) -> None:
    joint = np.empty(weights.shape[2], f32)
    for word in range(first, last):
        for entry in range(rows.starts[word], rows.starts[word + 1]):
            row = rows.columns[entry]
            for group in range(layout.n_groups):
                if groups[row, group] > 1e-6:
                    for k in range(len(joint)):
                        joint[k] = weights[row, group, k] * topics[word, _column(layout, group, k)]
                    scale = rows.values[entry] * groups[row, group] / joint.sum()
                    for k in range(len(joint)):
                        out[word, _column(layout, group, k)] += scale * joint[k]


def infer(counts: Sparse, topics: Array, layout: Layout, n_steps: int, given_groups: Array) -> Posterior:
    """The E step. `given_groups` has each document's group, or −1; a group ruled out gets the bound −∞."""
    shape = (counts.shape[0], layout.n_groups, layout.n_own + layout.n_shared)
    posterior = Posterior(np.full(shape[:2], -np.inf), np.zeros(shape, f32), np.zeros(shape, f32))
    over_rows(_infer, counts, topics, layout, n_steps, given_groups.astype(np.int64), posterior)
    return posterior


def count_words(by_word: Sparse, topics: Array, layout: Layout, groups: Array, posterior: Posterior) -> Array:
    """The expected count of each word in each topic, given q(group)."""
    expected = np.zeros_like(topics)
    over_rows(_count_words, by_word, topics, layout, groups, posterior.weights, expected)
    return expected
