"""Proximal Adam on the basis, with one step size for each word."""

from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats
from textsmm.smm.kernels.simd import dot, f32, kernel


class Step(NamedTuple):
    size: float
    gradient_scale: float
    # The weights of the new gradient in the two running means.
    mean_rate: float
    square_rate: float
    l1: float
    l2: float


def running_rate(beta: float, step: int) -> float:
    """The weight of the newest term in a running mean that is unbiased from the first step on."""
    return (1 - beta) / (1 - beta ** (step + 1))


@kernel
def ascend(basis: Floats, means: Floats, squares: Floats, gradient: Floats, step: Step) -> None:
    """Update the rows in place. The penalty's proximal step is what gives L1 its exact zeros."""
    n_components = basis.shape[1]
    keep, take = f32(1 - step.mean_rate), f32(step.mean_rate * step.gradient_scale)
    for i in range(basis.shape[0]):
        row, mean, new = basis[i], means[i], gradient[i]
        square = dot(new, new)
        squares[i] += step.square_rate * (step.gradient_scale**2 * square / n_components - squares[i])
        size = step.size / (np.sqrt(squares[i]) + 1e-12)
        forward, threshold, shrink = f32(size), f32(size * step.l1), f32(1 / (1 + size * step.l2))
        for k in range(n_components):
            blended = keep * mean[k] + take * new[k]
            # Left to decay, the mean of an unseen word would turn denormal, and slow.
            mean[k] = blended if abs(blended) > f32(1e-20) else f32(0)
            moved = row[k] + forward * mean[k]
            kept = max(abs(moved) - threshold, f32(0)) * shrink
            row[k] = np.copysign(kept, moved) if kept > f32(1e-15) else f32(0)
