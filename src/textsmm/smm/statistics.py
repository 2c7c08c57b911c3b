"""What is counted before training: word frequencies, the offsets m, and the strongest direction."""

from math import ceil
from typing import NamedTuple

import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import Counts, Floats
from textsmm.smm.weighting import Weighting, tfidf


def word_totals(counts: Counts) -> Floats:
    """Two rows: each word's total count, and the number of documents that have it."""
    # Only a fit comes here, and these load Numba.
    from textsmm.smm.kernels.sparse import as_rows, tally
    from textsmm.smm.running.shards import in_parts

    totals = np.zeros((2, counts.shape[1]))
    for part in in_parts(counts):
        tally(as_rows(part), *totals)
    return totals


def log_frequencies(word_counts: Floats) -> Floats:
    smoothed = word_counts + defaults.SMOOTHING
    return np.asarray(np.log(smoothed / smoothed.sum()), np.float32)


class Statistics(NamedTuple):
    n_docs: int
    word_counts: Floats
    document_counts: Floats
    weighted_counts: Floats

    def weighting(self, name: str) -> Weighting:
        return Weighting() if name == "counts" else tfidf(self.document_counts, self.n_docs)

    def with_documents(self, counts: Counts, weighting: str) -> tuple["Statistics", Counts]:
        """The statistics with these documents added, and the documents as the model sees them."""
        words, documents = word_totals(Weighting().of_corpus(counts))
        seen = self.n_docs + counts.shape[0], self.word_counts + words, self.document_counts + documents
        weighted = Statistics(*seen, self.weighted_counts).weighting(weighting).of_corpus(counts)
        added = words if weighting == "counts" else word_totals(weighted)[0]
        return Statistics(*seen, self.weighted_counts + added), weighted

    @property
    def mean_length(self) -> float:
        return float(self.weighted_counts.sum() / self.n_docs)

    @property
    def offsets(self) -> Floats:
        return log_frequencies(self.weighted_counts)

    def largest_signal(self, counts: Counts) -> float:
        """The largest squared singular value of c_d − N_d φ, by the power method on some of the documents."""
        probe = counts[np.arange(0, counts.shape[0], ceil(counts.shape[0] / defaults.PROBED_DOCUMENTS))]
        frequencies = np.exp(self.offsets.astype(np.float64))
        lengths = probe @ np.ones(probe.shape[1])
        documents, signal = np.random.default_rng(0).standard_normal(probe.shape[0]), 0.0
        for _ in range(defaults.PROBE_ITERATIONS):
            words = probe.T @ documents - frequencies * (lengths @ documents)
            documents = probe @ words - lengths * (frequencies @ words)
            signal = float(np.linalg.norm(documents))
            documents /= signal or 1
        return float(signal * self.n_docs / probe.shape[0])
