"""Priors on the vectors: w_d ~ N(μ_d, I), on the scale where λ = 1. They differ in their means."""

from typing import NamedTuple, Protocol

import numpy as np

from textsmm.smm.arrays import Floats, Indices


class Prior(Protocol):
    @property
    def is_centred(self) -> bool:
        """Whether every mean is zero, so that a solver may trade scale between T and the vectors."""

    def of_rows(self, rows: Indices | slice) -> "Prior":
        """The prior of these documents alone, as it travels with their shard."""

    def means(self, vectors: Floats) -> Floats:
        """μ_d for the documents whose vectors are now these."""

    def start(self, vectors: Floats) -> Floats:
        """The first vectors of a fit, given the documents' principal components."""


class StandardPrior:
    """The paper's: N(0, I) for every document."""

    is_centred = True

    def of_rows(self, rows: Indices | slice) -> Prior:
        return self

    def means(self, vectors: Floats) -> Floats:
        return np.zeros_like(vectors)

    def start(self, vectors: Floats) -> Floats:
        return vectors


class ClassPrior(NamedTuple):
    """Centred on each document's class. The code −1 of an unlabelled one picks a last row of zeros."""

    class_means: Floats
    codes: Indices
    is_centred: bool = False

    @classmethod
    def of(cls, codes: Indices, n_classes: int, n_components: int, distance: float) -> "ClassPrior":
        """Each class gets an axis of its own, or if K is too small for that, a random direction."""
        directions = np.eye(n_classes, n_components, dtype=np.float32)
        if n_classes > n_components:
            directions = np.random.default_rng(0).standard_normal(directions.shape, np.float32)
        means = directions / np.linalg.norm(directions, axis=1, keepdims=True) * np.float32(distance)
        return cls(np.pad(means - means.mean(axis=0), ((0, 1), (0, 0))), codes)

    def of_rows(self, rows: Indices | slice) -> Prior:
        return self._replace(codes=self.codes[rows])

    def means(self, vectors: Floats) -> Floats:
        return self.class_means[self.codes]

    def start(self, vectors: Floats) -> Floats:
        """The classes take the first dimensions, at the cost of the weakest components."""
        n_taken = int(self.class_means.any(axis=0).sum())
        vectors = np.roll(vectors, n_taken, axis=1)
        vectors[:, :n_taken] = self.means(vectors)[:, :n_taken]
        return vectors
