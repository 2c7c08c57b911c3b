"""Finding the i-vectors of a block with T fixed, by preconditioned conjugate gradients."""

from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats, row_dots
from textsmm.smm.likelihood import Block, Words


class Curvature(NamedTuple):
    """The covariance C of t under the average document. A document's Hessian is roughly −(N_d C + I)."""

    values: Floats
    axes: Floats

    @classmethod
    def of(cls, words: Words) -> "Curvature":
        chances = np.exp(words.sampled_offsets - words.sampled_offsets.max())
        chances /= chances.sum()
        spread = (words.sampled_basis - chances @ words.sampled_basis) * np.sqrt(chances)[:, None]
        values, axes = np.linalg.eigh(spread.T @ spread)
        return cls(np.maximum(values, 0), np.ascontiguousarray(axes))

    def solve(self, gradients: Floats, lengths: Floats) -> Floats:
        solved: Floats = (gradients @ self.axes / (np.outer(lengths, self.values) + 1)) @ self.axes.T
        return solved


class Effort(NamedTuple):
    """A document stops after `max_steps`, or when its step is under `tolerance` times its vector."""

    max_steps: int
    tolerance: float


def climb(
    block: Block, vectors: Floats, curvature: Curvature, effort: Effort, prior_means: Floats | None = None
) -> None:
    """Move `vectors`, and the block's logits with them, up c_d · log φ_d − ½ ‖w_d − prior mean‖²."""
    docs = block.everyone
    direction = last_steered = np.zeros_like(vectors)
    last_slope = throttle = np.ones(len(docs), np.float32)
    for _ in range(effort.max_steps):
        current = vectors[docs]
        pull = -current if prior_means is None else prior_means[docs] - current
        gradient = block.sum_over_words(docs, block.residuals(docs).pairs) + pull
        steered = curvature.solve(gradient, block.lengths[docs])
        slope = row_dots(gradient, steered)
        polak_ribiere = np.maximum(slope - row_dots(gradient, last_steered), 0) / (last_slope + 1e-30)
        direction = steered + polak_ribiere[:, None] * direction

        change, squared_norm = block.project(docs, direction), row_dots(direction, direction)
        slopes = row_dots(gradient, direction), row_dots(pull, direction)
        steps = block.best_steps(docs, change, *slopes, squared_norm) * throttle
        block.move(docs, change, steps)
        vectors[docs] = current = current + steps[:, None] * direction

        # A document fades out instead of stopping dead, so rounding, which depends on
        # the batch, cannot add or remove a whole step.
        progress = steps * np.sqrt(squared_norm / (row_dots(current, current) + 1e-30))
        throttle = np.minimum(throttle, progress / effort.tolerance - 1)
        going = throttle > 0
        docs, throttle, direction = docs[going], throttle[going], direction[going]
        last_steered, last_slope = steered[going], slope[going]
        if not docs.size:
            break
