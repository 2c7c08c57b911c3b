"""What the rows of T say about words: which are alike, and which moved a document's vector."""

from functools import cached_property
from typing import Any

import numpy as np

from textsmm.classifiers.base import softmax
from textsmm.vectors import Array, Matrix, blocks, row_lengths


class WordSpace:
    """The rows t_i of T less their mean t̄ under the corpus's word frequencies, which the softmax ignores."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.chances = softmax(estimator.intercept_[None])[0].astype(np.float32)
        basis = estimator.components_.T
        self.rows = np.ascontiguousarray(basis - self.chances @ basis, np.float32)
        self.in_use = basis.any(axis=1)
        covariance = self.rows.T @ (self.rows * self.chances[:, None])
        variances, self.axes = np.linalg.eigh(covariance.astype(float))
        self.variances = np.maximum(variances, 0)

    @cached_property
    def _whitened(self) -> Array:
        """Rows in which the corpus's few broadest themes no longer outweigh the rest."""
        scales = np.sqrt(self.variances + 1e-3 * self.variances.mean() + 1e-30)
        return np.asarray(self.rows @ (self.axes / scales).astype(np.float32))

    def nearest(self, column: int, n_words: int) -> tuple[Array, Array]:
        """The columns and their scores, best first: by cosine, damped for short rows.

        Those are rare words, whose direction is mostly chance. A word whose row an L1 penalty has emptied is
        near to none.
        """
        if not self.in_use[column]:
            return np.zeros(0, int), np.zeros(0)
        rows, lengths = self._whitened, row_lengths(self._whitened)
        damped = np.hypot(lengths, np.median(lengths[self.in_use]))
        scores = rows @ rows[column] / np.maximum(damped * lengths[column], 1e-30)
        others = np.flatnonzero(self.in_use & (np.arange(len(rows)) != column))
        best = others[np.argsort(-scores[others], kind="stable")[:n_words]]
        return best, scores[best]

    def pulls(self, counts: Matrix, directions: Array) -> Matrix:
        """How far each word moves its document's vector along that document's row of `directions`.

        One Newton step from zero gives w = (N C + λI)⁻¹ Σ_i c_i (t_i − t̄), where C is the covariance of t.
        That is a sum over the words, so a linear score of w splits among them.
        """
        weighted = self.estimator.weighting_(counts)
        curvatures = np.outer(weighted @ np.ones(weighted.shape[1]), self.variances) + self.estimator.lam_
        return linear_pulls(weighted, self.rows, (directions @ self.axes / curvatures) @ self.axes.T)


def linear_pulls(weighted: Matrix, table: Array, directions: Array) -> Matrix:
    """The terms of each document's (weighted @ table) · direction, one for each of its words."""
    owners = np.repeat(np.arange(weighted.shape[0]), np.diff(weighted.indptr))
    pulls, directions = np.array(weighted.data, float), directions.astype(np.float32)
    for part in blocks(len(pulls), table.shape[1], 200_000):
        pulls[part] *= np.einsum("nk,nk->n", table[weighted.indices[part]], directions[owners[part]])
    return type(weighted)((pulls, weighted.indices, weighted.indptr), weighted.shape)
