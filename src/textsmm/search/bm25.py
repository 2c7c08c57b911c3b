"""BM25 as Lucene and bm25s compute it, in arrays that are built a block at a time and can be memory-mapped.

score = Σ idf(term) · tf / (tf + k1 · (1 − b + b · length / mean length))
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from textsmm.corpus.arrays import Arrays, Ragged, RaggedWriter, Store, spans
from textsmm.corpus.tokens import tally
from textsmm.search.defaults import K1, B
from textsmm.vectors import Array

# The fraction after the idf lies between 0 and 1, and is kept in 16 bits.
_STEPS = 65_535
_BLOCK_TOKENS = 2_000_000


def write_postings(store: Store, name: str, tokens: Ragged, term_of: Array) -> None:
    """For each term, its documents in order with their weights. `term_of` gives each word's term."""
    n_terms, lengths = int(term_of.max(initial=0)) + 1, np.diff(tokens.offsets)
    damping = (K1 * (1 - B + B * lengths / (lengths.mean() or 1))).astype(np.float32)

    def blocks() -> Iterator[tuple[int, Any]]:
        # Each block costs a pass over the terms, so it must not be small beside them.
        for first, last in spans(tokens.offsets, max(_BLOCK_TOKENS, 4 * n_terms)):
            offsets = tokens.offsets[first : last + 1]
            terms = term_of[tokens.values[offsets[0] : offsets[-1]]]
            yield first, tally(terms, offsets - offsets[0], n_terms)

    sizes = np.zeros(n_terms, np.int64)
    for _, counts in blocks():
        sizes += np.bincount(counts.indices, minlength=n_terms)
    rows, weights = np.empty(sizes.sum(), np.int32), np.empty(sizes.sum(), np.uint16)
    free = np.cumsum(sizes) - sizes
    for first, counts in blocks():
        by_term = counts.tocsc()
        added, documents = np.diff(by_term.indptr), by_term.indices + first
        places = np.repeat(free - by_term.indptr[:-1], added) + np.arange(by_term.nnz)
        rows[places] = documents
        weights[places] = np.ceil(_STEPS * (by_term.data / (by_term.data + damping[documents])))
        free += added
    RaggedWriter(store, name).append(rows, sizes)
    store.append(f"{name}.weights", weights)


class Postings:
    """A term of -1 is one that the index has not met."""

    def __init__(self, store: Arrays, name: str, n_documents: int) -> None:
        self.rows, self.weights, self.n_documents = Ragged(store, name), store[f"{name}.weights"], n_documents

    def frequencies(self, terms: Array) -> Array:
        """The number of documents that have each term."""
        return np.where(terms < 0, 0, self.rows.offsets[terms + 1] - self.rows.offsets[terms])

    def idf(self, frequencies: Array) -> Array:
        return np.asarray(np.log1p((self.n_documents - frequencies + 0.5) / (frequencies + 0.5)))

    def scores(self, terms: Array, factors: Array) -> Array:
        """Every document's score. A term's factor is its idf times its weight in the query."""
        scores = np.zeros(self.n_documents, np.float32)
        for rows, weights, factor in self._lists(terms, factors):
            np.add.at(scores, rows, weights * factor)
        return scores

    def scores_of(self, chosen: Array, terms: Array, factors: Array) -> Array:
        """The same for a few documents, given as ascending int32, without reading the terms' whole lists."""
        scores = np.zeros(len(chosen), np.float32)
        for rows, weights, factor in self._lists(terms, factors):
            places = rows.searchsorted(chosen)
            scores += weights.take(places, mode="clip") * factor * (rows.take(places, mode="clip") == chosen)
        return scores

    def having(self, chosen: Array, term: int) -> Array:
        """Which of these documents have a term, which some document must have."""
        rows = self.rows[term]
        return np.asarray(rows.take(rows.searchsorted(chosen), mode="clip") == chosen)

    def _lists(self, terms: Array, factors: Array) -> Iterator[tuple[Array, Array, np.float32]]:
        for term, factor in zip(terms.tolist(), (factors / _STEPS).astype(np.float32), strict=True):
            start, end = self.rows.offsets[term : term + 2].tolist() if term >= 0 else (0, 0)
            if end > start:
                yield self.rows.values[start:end], self.weights[start:end], factor
