"""A classifier from one n-gram language model for each class."""

from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat

from textsmm.baselines.sequences import SequenceModel
from textsmm.errors import InputError
from textsmm.models.base import Array, Callback, Documents, Sparse
from textsmm.models.settings import Settings

_END, _START = 1, 2  # 0 is the unknown word
_BLOCK_CELLS = 2**20


class NgramSettings(Settings):
    order: int = Field(default=2, ge=1, le=6)
    smoothing: Literal["kneser_ney", "add_k"] = "kneser_ney"
    k: PositiveFloat = 0.1
    discount: float = Field(default=0.9, gt=0, le=1)


class _Level(NamedTuple):
    """The n-grams of one length. Tables have a column for each class and an empty last row for the unseen."""

    context_keys: Array
    gram_keys: Array
    counts: Sparse
    context_totals: Sparse
    context_types: Sparse


def _find(keys: Array, wanted: Array) -> Array:
    """The place of each wanted key among the sorted keys, or len(keys)."""
    places = np.searchsorted(keys, wanted)
    return np.where(keys.take(places, mode="clip") == wanted, places, len(keys))


class NgramLM(SequenceModel[NgramSettings]):
    settings_class = NgramSettings
    has_vectors = False
    trials = ({}, {"order": 3}, {"order": 1, "smoothing": "add_k"}, {"smoothing": "add_k", "k": 0.001})

    def _fit(self, documents: Documents, callback: Callback) -> None:
        from scipy.sparse import csr_matrix

        labels = self._labels(documents)
        self._classes, sizes = self._class_sizes(labels)
        self._log_prior = np.log(sizes / sizes.sum())
        self._number_words(documents, first=_START + 1)
        self._base = len(self._ids) + _START + 1
        stream, places, owners = self._encode(documents.subset(np.flatnonzero(labels >= 0)))
        classes = np.searchsorted(self._classes, labels[labels >= 0])[owners]

        def table(rows: Array, columns: Array, values: Array, n_rows: int) -> Sparse:
            return csr_matrix((values, (rows, columns)), (n_rows + 1, len(sizes)), np.float32)

        # A context's key is its shorter context and the word before; an n-gram's, its context and word.
        numbered, contexts = [], np.zeros(len(places), np.int64)
        for back in range(self.settings.order):
            earlier = contexts * self._base + stream[places - back] if back else contexts
            context_keys, contexts = np.unique(earlier, return_inverse=True)
            gram_keys, grams = np.unique(contexts * self._base + stream[places], return_inverse=True)
            numbered.append((context_keys, gram_keys, grams))
        self._levels: list[_Level] = []
        counted = np.arange(len(places))
        for context_keys, gram_keys, grams in reversed(numbered):
            counts = table(grams[counted], classes[counted], np.ones(len(counted)), len(gram_keys))
            cells = counts.tocoo()
            rows = gram_keys[cells.row] // self._base
            totals = table(rows, cells.col, cells.data, len(context_keys))
            types = table(rows, cells.col, np.ones(cells.nnz), len(context_keys))
            self._levels.insert(0, _Level(context_keys, gram_keys, counts, totals, types))
            # Kneser-Ney counts a shorter n-gram once for each distinct word that a class has before it.
            counted = np.unique(grams * len(sizes) + classes, return_index=True)[1]

    def transform(self, documents: Documents) -> Array:
        raise InputError("an n-gram language model classifies texts, and has no vectors")

    def predict(self, documents: Documents) -> Array:
        return np.asarray(
            self._classes[(self.log_likelihoods(documents)[0] + self._log_prior).argmax(axis=1)]
        )

    def perplexity(self, documents: Documents) -> float:
        """Under the mixture of the classes' models; each text's end counts as a word."""
        from scipy.special import logsumexp

        likelihoods, n_words = self.log_likelihoods(documents)
        return float(np.exp(-logsumexp(likelihoods + self._log_prior, axis=1).sum() / n_words))

    def log_likelihoods(self, documents: Documents) -> tuple[Array, int]:
        """log p(text | class) for each text and class, and the number of words scored."""
        stream, places, owners = self._encode(documents)
        totals = np.zeros((len(documents), len(self._classes)))
        step = max(1, _BLOCK_CELLS // len(self._classes))
        for first in range(0, len(places), step):
            rows, starts = np.unique(owners[first : first + step], return_index=True)
            logs = np.log(self._probabilities(stream, places[first : first + step]))
            totals[rows] += np.add.reduceat(logs, starts, dtype=np.float64)
        return totals, len(places)

    def _probabilities(self, stream: Array, places: Array) -> Array:
        k, discount, n_outcomes = self.settings.k, self.settings.discount, self._base - 1
        contexts, probabilities = np.zeros(len(places), np.int64), np.empty(0)
        for back, level in enumerate(self._levels):
            if back:
                contexts = _find(level.context_keys, contexts * self._base + stream[places - back])
            if self.settings.smoothing == "add_k" and level is not self._levels[-1]:
                continue
            counts = level.counts[_find(level.gram_keys, contexts * self._base + stream[places])].toarray()
            totals = level.context_totals[contexts if back else 0].toarray()
            if self.settings.smoothing == "add_k" or not back:
                probabilities = (counts + k) / (totals + k * n_outcomes)
            else:
                freed = discount * level.context_types[contexts].toarray() * probabilities
                mixed = (np.maximum(counts - discount, 0) + freed) / np.maximum(totals, 1)
                probabilities = np.where(totals > 0, mixed, probabilities)
        return probabilities

    def _encode(self, documents: Documents) -> tuple[Array, Array, Array]:
        """The padded texts as one stream of word numbers, the places to predict, and each place's text."""
        padding = [_START] * (self.settings.order - 1)
        texts = [[*padding, *words, _END] for words in self._sequences(documents)]
        stream = np.fromiter(chain.from_iterable(texts), np.int64)
        places = np.flatnonzero(stream != _START)
        return stream, places, np.repeat(np.arange(len(texts)), [len(text) for text in texts])[places]
