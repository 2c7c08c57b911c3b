"""Latent Dirichlet allocation by gensim's online variational Bayes."""

from math import ceil
from typing import Any

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from textsmm.baselines.counts import CountModel, normalize_rows
from textsmm.baselines.plsa import spectral_start
from textsmm.models.base import Array, Callback, Sparse
from textsmm.models.settings import CountSettings, VectorSettings, Weighting


class LDASettings(CountSettings, VectorSettings):
    weighting: Weighting = "idf"
    min_df: PositiveInt = 2
    passes: PositiveInt = 3
    alpha: PositiveFloat = 0.5
    eta: PositiveFloat = 0.1


def batch_size(n_documents: int) -> int:
    """gensim's 2,000 documents an update would leave a small corpus with one update a pass."""
    return min(2000, max(50, ceil(n_documents / 5)))


def shuffled(counts: Sparse, seed: int) -> Sparse:
    """Online updates forget earlier batches, and corpora often come sorted by class."""
    return counts[np.random.default_rng(seed).permutation(counts.shape[0])]


def as_bags(counts: Sparse) -> list[Any]:
    cuts = counts.indptr[1:-1]
    rows = zip(np.split(counts.indices, cuts), np.split(counts.data, cuts), strict=True)
    return [list(zip(words.tolist(), values.tolist(), strict=True)) for words, values in rows]


class LDA(CountModel[LDASettings]):
    settings_class = LDASettings
    nonnegative = predicts_words = True
    trials = ({}, {"weighting": "counts"}, {"eta": 0.3}, {"alpha": 0.1})
    tuning_documents = 2000

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        from gensim.models import LdaModel
        from gensim.utils import FakeDict

        from textsmm.baselines.kernels.plsa import fit_plsa

        settings = self.settings
        self._lda = LdaModel(
            num_topics=settings.n_components,
            id2word=FakeDict(counts.shape[1]),
            chunksize=batch_size(counts.shape[0]),
            passes=settings.passes,
            alpha=settings.alpha,
            eta=settings.eta,
            offset=10,  # the first update would otherwise replace the start
            eval_every=0,
            random_state=settings.seed,
        )
        # From gensim's random start, a few topics take most words and the rest die. PLSA's are balanced.
        start = fit_plsa(counts, spectral_start(counts, settings.n_components, settings.seed), n_iter=8)
        self._lda.state.sstats[:] = start.T * (counts.sum() / settings.n_components)
        self._lda.sync_state()
        self._lda.update(as_bags(shuffled(counts, settings.seed)))

    def _embed(self, counts: Sparse) -> Array:
        # Inference starts from a random draw: the same one for every document keeps rows independent.
        self._lda.random_state = _FixedStart()
        return normalize_rows(self._lda.inference(as_bags(counts))[0])

    def _topics(self) -> Array:
        return np.asarray(self._lda.get_topics())


class _FixedStart:
    def gamma(self, shape: float, scale: float, size: tuple[int, int]) -> Array:
        return np.full(size, shape * scale)
