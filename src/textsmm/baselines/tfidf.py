"""The weighted counts themselves, kept sparse."""

from textsmm.baselines.counts import LinearModel
from textsmm.models.base import Array, Callback, Documents, Sparse
from textsmm.models.settings import TfIdfSettings


class TfIdf(LinearModel[TfIdfSettings]):
    settings_class = TfIdfSettings
    nonnegative = sparse = True
    classifier = "svm"
    trials = ({}, {"stop_words": True}, {"max_df": 0.1}, {"min_df": 3})

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        """The document frequencies, which the base class keeps, are the whole model."""

    def _embed(self, counts: Sparse) -> Sparse:
        return counts

    def transform(self, documents: Documents) -> Sparse:
        return self._embed(self._weigh(documents.counts))

    def _width(self) -> int:
        return len(self._kept)

    def _word_directions(self, directions: Array, rows: Array, words: Array) -> Array:
        return directions[rows, words]
