"""Paragraph vectors (Le and Mikolov, 2014) by gensim, in the bag-of-words form, which needs only counts."""

from copy import copy

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from textsmm.baselines.counts import CountModel, as_tokens
from textsmm.models.base import Array, Callback, Sparse
from textsmm.models.settings import CountSettings, VectorSettings, Weighting

# A small corpus gets more epochs, to come near this many training words.
_LEAST_UPDATES = 3_000_000


class Doc2VecSettings(CountSettings, VectorSettings):
    weighting: Weighting = "log"
    min_df: PositiveInt = 2
    epochs: PositiveInt | None = None
    negative: PositiveInt = 5
    learning_rate: PositiveFloat = 0.05
    sample: float = Field(default=1e-3, ge=0, lt=1)


class Doc2Vec(CountModel[Doc2VecSettings]):
    settings_class = Doc2VecSettings
    trials = ({}, {"learning_rate": 0.025}, {"sample": 1e-4}, {"min_df": 5})
    tuning_documents = 2000

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        from gensim.models import doc2vec

        settings, texts = self.settings, list(as_tokens(counts))
        order = np.random.default_rng(settings.seed).permutation(len(texts)).tolist()
        self._model = doc2vec.Doc2Vec(
            [doc2vec.TaggedDocument(texts[row], [row]) for row in order],
            dm=0,
            vector_size=settings.n_components,
            epochs=settings.epochs or int(np.clip(_LEAST_UPDATES / counts.sum(), 10, 40)),
            negative=settings.negative,
            alpha=settings.learning_rate,
            sample=settings.sample,
            min_count=1,
            workers=1,  # more workers race, and the model differs from run to run
            seed=settings.seed,
        )

    def _embed(self, counts: Sparse) -> Array:
        """gensim's `infer_vector` without its shared random state, or its start that varies by process."""
        from gensim.models.doc2vec_inner import train_document_dbow
        from joblib import Parallel, delayed

        rates = np.linspace(self._model.alpha, self._model.min_alpha, self._model.epochs).tolist()

        def infer(block: Sparse) -> Array:
            model, vectors = copy(self._model), np.zeros((block.shape[0], self._width()), np.float32)
            model.random = np.random.RandomState()
            frozen = {"learn_words": False, "learn_hidden": False, "doctags_lockf": np.ones(1, np.float32)}
            # Left to make this buffer itself, gensim frees it and then writes to it.
            work = np.zeros(self._width(), np.float32)
            for row, tokens in enumerate(as_tokens(block)):
                model.random.seed(self.settings.seed)
                for rate in rates:
                    train_document_dbow(model, tokens, [row], rate, work, doctag_vectors=vectors, **frozen)
            return vectors

        jobs = (delayed(infer)(counts[first : first + 500]) for first in range(0, counts.shape[0], 500))
        return np.vstack(Parallel(n_jobs=-1, require="sharedmem")(jobs))
