"""Latent Dirichlet allocation by tomotopy's collapsed Gibbs sampler."""

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from textsmm.baselines.counts import CountModel, as_tokens
from textsmm.models.base import Array, Callback, Sparse
from textsmm.models.settings import CountSettings, Weighting


class GibbsSettings(CountSettings):
    n_components: int = Field(default=100, ge=1, le=32767)  # tomotopy numbers topics in 16 bits
    weighting: Weighting = "log"
    sweeps: PositiveInt = 200
    alpha: PositiveFloat = 0.1
    eta: PositiveFloat = 0.05


class GibbsLDA(CountModel[GibbsSettings]):
    settings_class = GibbsSettings
    nonnegative = predicts_words = True
    extra = "tomotopy"
    trials = ({}, {"eta": 0.01}, {"max_df": 0.1}, {"weighting": "counts"})
    tuning_documents = 2000

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        from tomotopy import LDAModel

        settings = self.settings
        lda = LDAModel(k=settings.n_components, alpha=settings.alpha, eta=settings.eta, seed=settings.seed)
        for tokens in as_tokens(counts):
            lda.add_doc(tokens)
        while lda.global_step < settings.sweeps:
            # The sample depends on the number of workers.
            lda.train(min(25, settings.sweeps - lda.global_step), workers=1)
            callback(lda.global_step, lda.ll_per_word)
        self._alpha = np.array(lda.alpha, np.float32)
        self._beta = np.zeros((counts.shape[1], lda.k), np.float32)
        words = [int(word) for word in lda.used_vocabs]
        self._beta[words] = np.transpose([lda.get_topic_word_dist(topic) for topic in range(lda.k)])

    def _embed(self, counts: Sparse) -> Array:
        from textsmm.baselines.kernels.plsa import fold_in

        # EM under the sampled topics: far quicker than sampling, and the same on every call.
        return fold_in(counts, self._beta, n_steps=15, prior=self._alpha)

    def _topics(self) -> Array:
        return self._beta.T
