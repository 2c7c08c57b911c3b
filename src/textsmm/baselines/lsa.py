"""Latent semantic analysis: a truncated SVD of tf-idf."""

from typing import Any, Self

import numpy as np

from textsmm.baselines.counts import LinearModel
from textsmm.models.base import Array, Callback, Sparse, State
from textsmm.models.settings import LSASettings


def singular_vectors(counts: Sparse, size: int, seed: int) -> Array:
    """The leading right singular vectors, (size, words); rows past the matrix's smaller side are zero."""
    from sklearn.utils.extmath import randomized_svd

    rank = min(size, *counts.shape)
    return np.pad(randomized_svd(counts, rank, n_iter=5, random_state=seed)[2], ((0, size - rank), (0, 0)))


class LSA(LinearModel[LSASettings]):
    settings_class = LSASettings
    trials = ({}, {"stop_words": False}, {"max_df": 0.1}, {"min_df": 5})

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        self._basis = singular_vectors(counts, self.settings.n_components, self.settings.seed)

    def _embed(self, counts: Sparse) -> Array:
        return np.asarray(counts @ self._basis.T)

    def _topics(self) -> Array:
        return self._basis

    def _word_directions(self, directions: Array, rows: Array, words: Array) -> Array:
        along = np.zeros(len(rows))
        for direction, component in zip(directions.T, self._basis, strict=True):
            along += direction[rows] * component[words]
        return along

    def get_state(self) -> State:
        facts, arrays = super().get_state()
        return facts, arrays | {"basis": self._basis}

    @classmethod
    def from_state(cls, facts: dict[str, Any], arrays: dict[str, Array]) -> Self:
        model = super().from_state(facts, arrays)
        model._basis = arrays["basis"]
        if model._basis.shape != (model._width(), len(model._kept)):
            raise ValueError("the arrays' shapes disagree")
        return model
