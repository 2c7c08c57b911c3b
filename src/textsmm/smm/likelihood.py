"""The multinomial log likelihood of a block of documents, Σ_d c_d · log softmax(m + T w_d) (Eq. 1 to 4).

The softmax's normaliser is a weighted sum over a sample of the words, plus each document's own words,
which are always exact. When the sample is the whole vocabulary, so is everything else.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import Floats, Indices
from textsmm.smm.kernels import softmax, sparse
from textsmm.smm.kernels.sparse import Rows
from textsmm.smm.sampling import Sample

# A number for each (document, word) pair of a block: the dense part and the sparse part.
Pairs = tuple[Floats, Floats]


class Product(NamedTuple):
    """A part of a gradient in T: `weights @ terms`, multiplied entry by entry with T if `times_basis`.

    Written out, a shard's would be five times the size.
    """

    weights: Rows
    terms: Floats
    times_basis: bool = False

    @classmethod
    def of_matrix(cls, matrix: Floats) -> "Product":
        places = np.arange(len(matrix) + 1, dtype=np.int32)
        return cls(Rows(places, places[:-1], np.ones(len(matrix), np.float32)), matrix)


def summed(products: Sequence[Product], basis: Floats, words: slice = slice(None)) -> Floats:
    """These words' rows of the products' sum."""
    rows, total = np.arange(*words.indices(len(basis))), np.zeros(basis[words].shape, np.float32)
    for times_basis in (True, False):
        alike = [product for product in products if product.times_basis == times_basis]
        for product in alike:
            sparse.gather(rows, product.weights, product.terms, total)
        if alike and times_basis:
            total *= basis[words]
    return total


class Words:
    """T and m, with the rows of the sampled words gathered for matrix products."""

    def __init__(self, basis: Floats, offsets: Floats, sample: Sample) -> None:
        self.basis, self.offsets, self.sample = basis, offsets, sample
        self.sampled_basis = basis if len(sample.items) == len(basis) else basis.take(sample.items, axis=0)


class Residuals(NamedTuple):
    pairs: Pairs
    likelihoods: Floats


class Block:
    """Some documents, and their logits η_d = m + T w_d (Eq. 3), which solvers move along with w_d."""

    def __init__(self, counts: Rows, words: Words, vectors: Floats) -> None:
        self.words = words
        self.sampled, self.rare, self.lengths = softmax.split(counts, words.sample.items, len(words.basis))
        self.all_docs: Indices = np.arange(len(vectors))
        self.logits = self.project(self.all_docs, vectors)
        softmax.add_offsets(self.logits, words.offsets, words.sample, self.sampled, self.rare)

    def project(self, docs: Indices, vectors: Floats, words: Words | None = None) -> Pairs:
        """T w_d for each document. `words` may hold another basis on the same sample."""
        words = words or self.words
        return vectors @ words.sampled_basis.T, sparse.dots(docs, self.rare, words.basis, vectors)

    def residuals(self, docs: Indices, *, count_weight: float = 1.0, last_use: bool = False) -> Residuals:
        """count_weight · c_d − N_d φ_d. To save memory, the last use overwrites the logits."""
        dense, rare = self.logits
        dense_out = dense if last_use else np.empty((len(docs), dense.shape[1]), np.float32)
        out = dense_out, np.empty_like(rare)
        counts, likelihoods = (self.sampled, self.rare, self.lengths), np.empty(len(docs))
        softmax.residuals(docs, *counts, self.logits, count_weight, out, likelihoods)
        return Residuals(out, likelihoods)

    def minus_expected_counts(self) -> Pairs:
        """−N_d φ_d for every document."""
        return self.residuals(self.all_docs, count_weight=0.0).pairs

    def sum_over_words(self, docs: Indices, pairs: Pairs, words: Words | None = None) -> Floats:
        """Σ_i x_di t_i. Of the residuals, this is the likelihood's gradient in w_d (Eq. 15)."""
        words = words or self.words
        dense, basis = pairs[0], words.sampled_basis
        # BLAS rounds a matrix-vector product differently from row to row, which scikit-learn's checks notice.
        sums: Floats = dense @ basis if basis.shape[1] > 1 else (dense * basis.T).sum(axis=1, keepdims=True)
        sparse.gather(docs, self.rare._replace(values=pairs[1]), words.basis, sums)
        return sums

    def sum_over_documents(self, pairs: Pairs, vectors: Floats, *, times_basis: bool = False) -> Product:
        """Σ_d x_di w_d for each word. Of the residuals, this is the gradient in t_i (Eq. 8)."""
        sampled = self.words.sample.items
        terms = np.empty((len(sampled) + len(vectors), vectors.shape[1]), np.float32)
        np.matmul(pairs[0].T, vectors, out=terms[: len(sampled)])
        terms[len(sampled) :] = vectors
        rare = self.rare._replace(values=pairs[1])
        return Product(sparse.by_word(sampled, rare, len(self.words.basis)), terms, times_basis)

    def best_steps(self, docs: Indices, change: Pairs, slopes: Floats) -> Floats:
        """Where each objective peaks along `change`, given rows of slope, prior slope and prior curvature."""
        steps = np.zeros(len(docs), np.float32)
        softmax.line_search(docs, self.sampled, self.rare, self.lengths, self.logits, change, slopes, steps)
        return steps

    def move(self, docs: Indices, change: Pairs, steps: Floats) -> None:
        softmax.move(docs, self.rare, self.logits, change, steps)
