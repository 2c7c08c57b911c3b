"""The base of the kinds that read counts: which words they keep, and how they weight them."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Self, TypeVar

import numpy as np

from textsmm.errors import InputError
from textsmm.models.base import Array, Callback, Documents, Model, Sparse, State
from textsmm.models.settings import CountSettings

CountSettingsT = TypeVar("CountSettingsT", bound=CountSettings)


def normalize_rows(values: Array) -> Array:
    """Scale each row to sum to one; a row of zeros stays so."""
    return np.asarray(values / np.maximum(values.sum(axis=1, keepdims=True), 1e-30))


def as_tokens(counts: Sparse) -> Iterator[list[str]]:
    """Each row as a text of column numbers in a fixed, shuffled order. Weights round to one or more."""
    names = np.array([str(column) for column in range(counts.shape[1])], object)
    repeats = np.maximum(np.rint(counts.data), 1).astype(np.int64)
    for start, stop in pairwise(counts.indptr):
        columns = np.repeat(counts.indices[start:stop], repeats[start:stop])
        yield names[np.random.default_rng(0).permutation(columns)].tolist()


def _load(counts: Sparse) -> Sparse:
    from scipy.sparse import csr_matrix

    loaded = csr_matrix(counts[:], dtype=np.float32)  # slicing copies, and reads counts that are on disk
    loaded.sum_duplicates()
    loaded.eliminate_zeros()
    return loaded


class CountModel(Model[CountSettingsT]):
    """Subclasses see only the kept words, already weighted, and never an empty document."""

    @abstractmethod
    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None: ...

    @abstractmethod
    def _embed(self, counts: Sparse) -> Array: ...

    def _topics(self) -> Array | None:
        """The weights of the kept words, (K, kept)."""
        return None

    def _fit(self, documents: Documents, callback: Callback) -> None:
        counts = _load(documents.counts)
        self._choose_words(counts, list(documents.vocabulary))
        weighted = self._weigh(counts)
        filled = weighted.getnnz(axis=1) > 0
        self._learn(weighted[filled], self._labels(documents)[filled], callback)

    def transform(self, documents: Documents) -> Array | Sparse:
        return self._vectors(documents.counts)

    def word_weights(self) -> Array | None:
        topics = self._topics()
        if topics is None:
            return None
        weights = np.zeros((len(topics), len(self._frequency)), np.float32)
        weights[:, self._kept] = topics
        return weights

    def predict_words(self, counts: Sparse) -> Array:
        """Topics share out the kept words' probability; the other words keep their corpus frequency."""
        topics = self._topics()
        if not self.predicts_words or topics is None:
            return super().predict_words(counts)
        kept = self._unigram[self._kept]
        mixed = self._vectors(counts) @ topics
        if self.settings.weighting in ("idf", "tfidf"):
            mixed /= self._idf
        probabilities = np.tile(self._unigram, (len(mixed), 1))
        # Maximum-likelihood topics give some words no probability at all, so 2% goes to the unigram model.
        probabilities[:, self._kept] = kept.sum() * normalize_rows(
            0.98 * normalize_rows(mixed) + 0.02 * kept / kept.sum()
        )
        return probabilities

    def _choose_words(self, counts: Sparse, vocabulary: list[str]) -> None:
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        settings, n_documents = self.settings, counts.shape[0]
        frequency = counts.getnnz(axis=0)
        if not frequency.any():
            raise InputError("the training documents have no words")
        keep = (frequency >= settings.min_df) & (frequency <= settings.max_df * n_documents)
        if settings.stop_words and vocabulary:
            keep &= np.array([word not in ENGLISH_STOP_WORDS for word in vocabulary])
        # On a small corpus the cuts of a tuning trial can leave nothing.
        self._weigh_by(n_documents, frequency * keep if keep.any() else frequency)
        totals = np.asarray(counts.sum(axis=0, dtype=np.float64)).ravel() + 0.5
        self._unigram = (totals / totals.sum()).astype(np.float32)

    def _weigh_by(self, n_documents: int, frequency: Array) -> None:
        """`frequency` counts the documents that have each word, and is zero for one that is not kept."""
        from textsmm.smm.weighting import idf

        self._n_documents, self._frequency, self._kept = n_documents, frequency, np.flatnonzero(frequency)
        # As in scikit-learn, a word of every document keeps some weight, which the SVM needs on short texts.
        self._idf = idf(frequency[self._kept], n_documents, floor=1)

    def _weigh(self, counts: Sparse) -> Sparse:
        from textsmm.smm.weighting import damped
        from textsmm.vectors import postprocess

        weighted, weighting = _load(counts)[:, self._kept], self.settings.weighting
        if weighting != "counts":
            weighted.data = damped(weighted.data)
        if weighting in ("idf", "tfidf"):
            weighted.data *= self._idf[weighted.indices]
        return postprocess(weighted, "unit") if weighting == "tfidf" else weighted

    def _vectors(self, counts: Sparse) -> Array:
        weighted = self._weigh(counts)
        filled = weighted.getnnz(axis=1) > 0
        vectors = np.zeros((len(filled), self._width()), np.float32)
        if filled.any():
            found = self._embed(weighted[filled])
            vectors[filled, : found.shape[1]] = found  # above the rank, a model may find fewer components
        return vectors

    def _width(self) -> int:
        return int(self.settings.n_components)  # type: ignore[attr-defined]


class LinearModel(CountModel[CountSettingsT]):
    """A kind whose vector is linear in the weighted counts, and which has a model file."""

    has_file = True

    @abstractmethod
    def _word_directions(self, directions: Array, rows: Array, words: Array) -> Array:
        """For each pair of a row of `directions` and a kept word, that word's vector along that direction."""

    @property
    def shape(self) -> tuple[int, int]:
        return self._width(), len(self._frequency)

    def word_pulls(self, counts: Sparse, directions: Array) -> Sparse:
        from scipy.sparse import csr_matrix

        cells = self._weigh(counts).tocoo()
        pulls = cells.data * self._word_directions(directions, cells.row, cells.col)
        return csr_matrix((pulls, (cells.row, self._kept[cells.col])), counts.shape)

    def get_state(self) -> State:
        facts = {"parameters": self.settings.model_dump(), "documents": self._n_documents}
        return facts, {"document_counts": self._frequency}

    @classmethod
    def from_state(cls, facts: dict[str, Any], arrays: dict[str, Array]) -> Self:
        model, frequency = cls(**facts["parameters"]), arrays["document_counts"]
        if (
            frequency.ndim != 1
            or not 0 <= frequency.min() <= frequency.max() <= facts["documents"] < 2**62
            or not frequency.any()
        ):
            raise ValueError("its document counts are impossible")
        model._weigh_by(facts["documents"], frequency)
        return model
