"""Probabilistic PCA (Tipping and Bishop, 1999). A document's vector is the mean of its posterior."""

import numpy as np

from textsmm.baselines.counts import CountModel
from textsmm.errors import InputError
from textsmm.models.base import Array, Callback, Sparse
from textsmm.models.settings import LSASettings
from textsmm.smm.running.threads import single_threaded_blas


class PPCA(CountModel[LSASettings]):
    settings_class = LSASettings
    trials = ({}, {"stop_words": False}, {"max_df": 0.1}, {"min_df": 5})

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        from sklearn.decomposition import PCA

        n_documents, n_words = counts.shape
        rank = min(self.settings.n_components, n_documents - 1, n_words - 1)
        if not rank or not (counts.max(axis=0) - counts.min(axis=0)).nnz:
            raise InputError("PPCA needs at least two words, and two documents that differ")
        # ARPACK centres the counts implicitly, so they stay sparse.
        pca = PCA(rank, svd_solver="arpack", random_state=self.settings.seed)
        with single_threaded_blas():
            pca.fit(counts.astype(np.float64))
        variances = pca.explained_variance_ * (1 - 1 / n_documents)
        # scikit-learn's `noise_variance_` is not the model's where words outnumber documents.
        total = variances[0] / pca.explained_variance_ratio_[0]
        noise = max(total - variances.sum(), 0) / (n_words - rank)
        found = variances > noise + 1e-10 * total
        scales = np.sqrt(variances[found] - noise) / variances[found]
        self._basis = pca.components_[found] * scales[:, None]
        self._offset = self._basis @ pca.mean_

    def _embed(self, counts: Sparse) -> Array:
        return np.asarray(counts @ self._basis.T - self._offset)

    def _topics(self) -> Array:
        return np.pad(self._basis, ((0, self._width() - len(self._basis)), (0, 0)))
