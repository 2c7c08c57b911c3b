"""Finding the i-vectors of a block with T fixed, by preconditioned conjugate gradients."""

from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats, Indices
from textsmm.smm.likelihood import Block, Words
from textsmm.smm.simd import add_scaled, dot, f32, kernel


class Curvature(NamedTuple):
    """The covariance C of t under the average document. A document's Hessian is roughly −(N_d C + I)."""

    values: Floats
    axes: Floats

    @classmethod
    def of(cls, words: Words) -> "Curvature":
        logits = words.offsets[words.sample.items] + np.log(words.sample.weights)
        chances = np.exp(logits - logits.max())
        chances /= chances.sum()
        spread = (words.sampled_basis - chances @ words.sampled_basis) * np.sqrt(chances)[:, None]
        values, axes = np.linalg.eigh(spread.T @ spread)
        return cls(np.maximum(values, 0), np.ascontiguousarray(axes))


class Effort(NamedTuple):
    """A document stops after `max_steps`, or when its step is under `tolerance` times its vector."""

    max_steps: int
    tolerance: float


class _Search(NamedTuple):
    """The state of the search, with a row for every document of the block."""

    vectors: Floats
    prior_means: Floats
    directions: Floats
    last_steered: Floats
    last_slopes: Floats
    # A document fades out instead of stopping dead, so rounding, which depends on
    # the batch, cannot add or remove a whole step.
    throttles: Floats


@kernel
def _steer(
    docs: Indices, search: _Search, gradients: Floats, curvature: Curvature, lengths: Floats
) -> tuple[Floats, Floats]:
    """From the likelihood's gradients, the directions, and the `slopes` that `Block.best_steps` wants."""
    for a, d in enumerate(docs):
        add_scaled(gradients[a], f32(1), search.prior_means[d])
        add_scaled(gradients[a], f32(-1), search.vectors[d])
    steered = np.dot(gradients, curvature.axes)
    for a, d in enumerate(docs):
        for k, value in enumerate(curvature.values):
            steered[a, k] /= lengths[d] * value + f32(1)
    steered, slopes = np.dot(steered, curvature.axes.T), np.empty((3, docs.size), np.float32)
    for a, d in enumerate(docs):
        gradient, direction, slope = gradients[a], steered[a], dot(gradients[a], steered[a])
        gained = max(slope - dot(gradient, search.last_steered[d]), f32(0))
        polak_ribiere = gained / (search.last_slopes[d] + f32(1e-30))
        search.last_slopes[d] = slope
        for k in range(direction.size):
            search.last_steered[d, k] = direction[k]
            search.directions[d, k] = direction[k] = direction[k] + polak_ribiere * search.directions[d, k]
        slopes[0, a], slopes[2, a] = dot(gradient, direction), dot(direction, direction)
        slopes[1, a] = dot(search.prior_means[d], direction) - dot(search.vectors[d], direction)
    return steered, slopes


@kernel
def _advance(docs: Indices, search: _Search, steps: Floats, tolerance: float) -> Indices:
    """Throttle the `steps` in place and take them. Return the documents that go on."""
    going, n_going = np.empty_like(docs), 0
    for a, d in enumerate(docs):
        vector, direction = search.vectors[d], search.directions[d]
        steps[a] *= search.throttles[d]
        add_scaled(vector, steps[a], direction)
        progress = steps[a] * np.sqrt(dot(direction, direction) / (dot(vector, vector) + 1e-30))
        search.throttles[d] = min(search.throttles[d], progress / tolerance - 1)
        going[n_going] = d
        n_going += search.throttles[d] > 0
    return going[:n_going]


def climb(
    block: Block, vectors: Floats, curvature: Curvature, effort: Effort, prior_means: Floats | None = None
) -> None:
    """Move `vectors`, and the block's logits with them, up c_d · log φ_d − ½ ‖w_d − prior mean‖²."""
    docs, (origin, *history) = block.everyone, np.zeros((3, *vectors.shape), np.float32)
    search = _Search(
        vectors,
        origin if prior_means is None else prior_means,
        *history,
        *np.ones((2, len(docs)), np.float32),
    )
    for _ in range(effort.max_steps):
        gradients = block.sum_over_words(docs, block.residuals(docs).pairs)
        directions, slopes = _steer(docs, search, gradients, curvature, block.lengths)
        change = block.project(docs, directions)
        steps = block.best_steps(docs, change, slopes)
        going = _advance(docs, search, steps, effort.tolerance)
        block.move(docs, change, steps)
        if not (docs := going).size:
            break
