"""Stratified samples with unequal chances, for unbiased estimates of long sums."""

from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats, Indices


class Sample(NamedTuple):
    """Rising indices, and for each the inverse of its chance of being drawn."""

    items: Indices
    weights: Floats


def everything(n_items: int) -> Sample:
    return Sample(np.arange(n_items, dtype=np.int32), np.ones(n_items, np.float32))


class Sampler:
    """Draws `size` items, item i with chance min(1, a · importance_i)."""

    def __init__(self, importance: Floats, size: int) -> None:
        self.size = min(size, len(importance))
        importance = importance.astype(np.float64) + 1e-9 * importance.max() + 1e-300
        falling = np.argsort(-importance, kind="stable")
        # With the first n items certain, the rest share size − n draws; take the first n that fits.
        tails = np.cumsum(importance[falling][::-1])[::-1][: self.size]
        factors = (self.size - np.arange(self.size)) / tails
        factor = factors[np.argmax(factors * importance[falling[: self.size]] <= 1 + 1e-12)]
        self.chances = np.minimum(1, factor * importance)
        self.order = falling.astype(np.int32)
        self.edges = np.cumsum(self.chances[self.order])

    def draw(self, offsets: Floats | float) -> Sample:
        """One item from each stratum of total chance one, at its offset in [0, 1).

        Training needs an independent offset for each stratum. With a shared one the same words always
        come together, and the model spends dimensions on telling the samples apart.
        """
        if self.size == len(self.order):
            return everything(self.size)
        places = np.searchsorted(self.edges[:-1], offsets + np.arange(self.size), side="right")
        items, times = np.unique(self.order[places], return_counts=True)
        return Sample(items, (times / self.chances[items]).astype(np.float32))
