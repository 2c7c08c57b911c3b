"""Non-negative matrix factorisation with the squared loss, by gensim's online algorithm."""

import numpy as np
from pydantic import PositiveInt

from textsmm.baselines.counts import CountModel
from textsmm.baselines.lda import batch_size, shuffled
from textsmm.models.base import Array, Callback, Sparse
from textsmm.models.settings import CountSettings, VectorSettings, Weighting


class NMFSettings(CountSettings, VectorSettings):
    weighting: Weighting = "tfidf"
    min_df: PositiveInt = 3
    passes: PositiveInt = 5


class NMF(CountModel[NMFSettings]):
    settings_class = NMFSettings
    nonnegative = True
    trials = ({}, {"stop_words": False}, {"max_df": 0.1}, {"min_df": 10})
    tuning_documents = 2000

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        from gensim.models import Nmf
        from gensim.utils import FakeDict

        self._nmf = Nmf(
            shuffled(counts, self.settings.seed).T.tocsc(),
            num_topics=self.settings.n_components,
            id2word=FakeDict(counts.shape[1]),
            chunksize=batch_size(counts.shape[0]),
            passes=self.settings.passes,
            eval_every=0,
            normalize=False,
            random_state=self.settings.seed,
        )

    def _embed(self, counts: Sparse) -> Array:
        from sklearn.decomposition import non_negative_factorization

        # gensim projects one document a call, multiplying out the whole basis each time.
        codes, _, _ = non_negative_factorization(
            counts, H=self._topics(), n_components=self._width(), update_H=False, tol=0, max_iter=30
        )
        return np.asarray(codes)

    def _topics(self) -> Array:
        return np.ascontiguousarray(self._nmf.get_topics(normalize=False), np.float32)
