"""Probabilistic latent semantic analysis (Hofmann, 1999), which is NMF with the KL loss."""

import numpy as np
from pydantic import PositiveInt

from textsmm.baselines.counts import CountModel
from textsmm.baselines.lsa import singular_vectors
from textsmm.models.base import Array, Callback, Sparse
from textsmm.models.settings import CountSettings, VectorSettings, Weighting


class PLSASettings(CountSettings, VectorSettings):
    weighting: Weighting = "tfidf"
    max_iter: PositiveInt = 15
    fold_in_iter: PositiveInt = 2


def spectral_start(counts: Sparse, size: int, seed: int) -> Array:
    """Positive shares (D, size) from the larger half of each singular vector, after NNDSVD."""
    from sklearn.preprocessing import normalize

    unit = normalize(counts)
    scores = unit @ singular_vectors(unit, size, seed).T
    scores *= np.sign((scores * np.abs(scores)).sum(axis=0))
    return np.asarray(scores.clip(0) + np.random.default_rng(seed).uniform(0, 0.002, scores.shape))


class PLSA(CountModel[PLSASettings]):
    """scikit-learn's NMF gives the same updates, but gathers a K-vector for every count on each of them."""

    settings_class = PLSASettings
    nonnegative = predicts_words = True
    trials = ({}, {"weighting": "idf"}, {"max_iter": 50}, {"fold_in_iter": 10})

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        from textsmm.baselines.kernels.plsa import fit_plsa

        start = spectral_start(counts, self.settings.n_components, self.settings.seed)
        self._beta = fit_plsa(counts, start, self.settings.max_iter, callback)

    def _embed(self, counts: Sparse) -> Array:
        from textsmm.baselines.kernels.plsa import fold_in

        return fold_in(counts, self._beta, self.settings.fold_in_iter)

    def _topics(self) -> Array:
        return self._beta.T
