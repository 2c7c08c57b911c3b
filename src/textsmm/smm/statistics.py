"""What is counted before training: word frequencies, the term weighting and the offsets m."""

from dataclasses import dataclass

import numpy as np

from textsmm.smm.arrays import Counts, Floats
from textsmm.smm.weighting import Totals, Weighting, log_frequencies, tfidf


@dataclass(frozen=True)
class Statistics:
    n_docs: int
    word_counts: Floats
    document_counts: Floats
    weighted_counts: Floats

    @classmethod
    def empty(cls, n_words: int) -> "Statistics":
        return cls(0, np.zeros(n_words), np.zeros(n_words), np.zeros(n_words))

    def weighting(self, name: str) -> Weighting:
        return Weighting() if name == "counts" else tfidf(self.document_counts, self.n_docs)

    def with_documents(self, counts: Counts, weighting: str) -> tuple["Statistics", Counts]:
        """The statistics with these documents added, and the documents as the model sees them."""
        plain = Totals.of(Weighting().of_corpus(counts))
        seen = (
            self.n_docs + counts.shape[0],
            self.word_counts + plain.counts,
            self.document_counts + plain.documents,
        )
        weighted = Statistics(*seen, self.weighted_counts).weighting(weighting).of_corpus(counts)
        added = plain if weighting == "counts" else Totals.of(weighted)
        return Statistics(*seen, self.weighted_counts + added.counts), weighted

    @property
    def mean_length(self) -> float:
        return float(self.weighted_counts.sum() / self.n_docs)

    @property
    def offsets(self) -> Floats:
        return log_frequencies(self.weighted_counts)
