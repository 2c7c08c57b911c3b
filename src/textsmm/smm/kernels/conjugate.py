"""The two halves of a step of preconditioned conjugate gradients, for each document of a block."""

from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats, Indices
from textsmm.smm.kernels.simd import add_scaled, allocating_kernel, dot, f32, kernel


class Curvature(NamedTuple):
    """The covariance C of t under the average document. A document's Hessian is roughly −(N_d C + I)."""

    values: Floats
    axes: Floats


class Search(NamedTuple):
    """The state of the search, with a row for every document of the block."""

    vectors: Floats
    prior_means: Floats
    directions: Floats
    # The last step's preconditioned gradient, and its product with the gradient.
    last_scaled: Floats
    last_slopes: Floats
    # A document fades out instead of stopping dead, so rounding, which depends on
    # the batch, cannot add or remove a whole step.
    damping: Floats

    @classmethod
    def at(cls, vectors: Floats, prior_means: Floats) -> "Search":
        history = np.zeros((2, *vectors.shape), np.float32)
        return cls(vectors, prior_means, *history, *np.ones((2, len(vectors)), np.float32))


def aim(
    docs: Indices, search: Search, gradients: Floats, curvature: Curvature, lengths: Floats
) -> tuple[Floats, Floats]:
    """From the likelihood's gradients, the directions, and the `slopes` that `Block.best_steps` wants."""
    directions, slopes = np.empty_like(gradients), np.empty((3, docs.size), np.float32)
    _aim(docs, search, gradients, curvature, lengths, np.empty_like(gradients), directions, slopes)
    return directions, slopes


@allocating_kernel
def _aim(
    docs: Indices,
    search: Search,
    gradients: Floats,
    curvature: Curvature,
    lengths: Floats,
    rotated: Floats,
    scaled: Floats,
    slopes: Floats,
) -> None:
    for a, d in enumerate(docs):
        add_scaled(gradients[a], f32(1), search.prior_means[d])
        add_scaled(gradients[a], f32(-1), search.vectors[d])
    np.dot(gradients, curvature.axes, rotated)
    for a, d in enumerate(docs):
        for k, value in enumerate(curvature.values):
            rotated[a, k] /= lengths[d] * value + f32(1)
    np.dot(rotated, curvature.axes.T, scaled)
    for a, d in enumerate(docs):
        gradient, direction, slope = gradients[a], scaled[a], dot(gradients[a], scaled[a])
        gained = max(slope - dot(gradient, search.last_scaled[d]), f32(0))
        polak_ribiere = gained / (search.last_slopes[d] + f32(1e-30))
        search.last_slopes[d] = slope
        for k in range(direction.size):
            search.last_scaled[d, k] = direction[k]
            search.directions[d, k] = direction[k] = direction[k] + polak_ribiere * search.directions[d, k]
        slopes[0, a], slopes[2, a] = dot(gradient, direction), dot(direction, direction)
        slopes[1, a] = dot(search.prior_means[d], direction) - dot(search.vectors[d], direction)


def advance(docs: Indices, search: Search, steps: Floats, tolerance: float) -> Indices:
    """Damp the `steps` in place and take them. Return the documents that go on."""
    _advance(docs, search, steps, tolerance)
    return docs[search.damping[docs] > 0]


@kernel
def _advance(docs: Indices, search: Search, steps: Floats, tolerance: float) -> None:
    for a, d in enumerate(docs):
        vector, direction = search.vectors[d], search.directions[d]
        steps[a] *= search.damping[d]
        add_scaled(vector, steps[a], direction)
        progress = steps[a] * np.sqrt(dot(direction, direction) / (dot(vector, vector) + 1e-30))
        search.damping[d] = min(search.damping[d], progress / tolerance - 1)
