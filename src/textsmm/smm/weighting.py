"""The term weighting: plain counts, or tf-idf. The rivals take their `damped` and `idf` from here too."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textsmm.smm.arrays import Counts, Floats


def damped(counts: Floats) -> Floats:
    """1 + log c, continued below one by its tangent, since counts may be fractions."""
    values: Floats = np.minimum(counts, 1) + np.log(np.maximum(counts, 1))
    return values


def idf(document_counts: Floats, n_docs: int, floor: float = 0.0) -> Floats:
    """floor + log((2 + D) / (1 + df)), scaled so that the corpus's average entry has a weight of one."""
    weights = (floor + np.log((2 + n_docs) / (1 + document_counts))) * (document_counts > 0)
    return np.asarray(weights * document_counts.sum() / (weights @ document_counts or 1), np.float32)


def checked(counts: Any) -> Any:
    """CSR counts in float32, each word once in a row and no stored zeros. The input is left as it is."""
    if not (sparse.issparse(counts) and counts.format == "csr" and counts.dtype == np.float32):
        counts = sparse.csr_array(counts, dtype=np.float32)
    if not counts.has_canonical_format or not counts.data.all():
        counts = counts.copy()
        counts.sum_duplicates()
        counts.eliminate_zeros()
    return counts


class Weighting(NamedTuple):
    """Damped counts times `word_weights`, with lengths evened out. Without weights, plain counts."""

    word_weights: Floats | None = None
    usual_length: float = 1.0

    def __call__(self, counts: Any) -> Any:
        counts = checked(counts)
        if self.word_weights is None:
            return counts
        values = damped(counts.data) * self.word_weights.take(counts.indices)
        weighted = sparse.csr_array((values, counts.indices, counts.indptr), counts.shape)
        lengths = weighted @ np.ones(counts.shape[1], np.float32)
        scales = np.sqrt(self.usual_length / np.maximum(lengths, 1e-20))
        weighted.data *= np.repeat(scales, np.diff(counts.indptr))
        return weighted

    def of_corpus(self, counts: Counts) -> Counts:
        """Weighted now if in memory, else as each shard is read."""
        weighted: Counts = self(counts) if sparse.issparse(counts) else _WeightedOnReading(counts, self)
        return weighted


class _WeightedOnReading:
    def __init__(self, counts: Any, weighting: Weighting) -> None:
        self.counts, self.weighting, self.shape = counts, weighting, counts.shape

    def __getitem__(self, rows: Any) -> Any:
        return self.weighting(self.counts[rows])

    def select(self, rows: Any) -> "_WeightedOnReading":
        return _WeightedOnReading(self.counts.select(rows), self.weighting)


def tfidf(document_counts: Floats, n_docs: int) -> Weighting:
    return Weighting(idf(document_counts, n_docs), float(document_counts.sum() / n_docs) or 1.0)
