"""A shard of documents and its share of the gradient: the unit of work for threads, disks and workers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textsmm.smm.arrays import Counts, Floats, Indices, slices
from textsmm.smm.gradient import Product, summed
from textsmm.smm.inference import Points, Subspace
from textsmm.smm.kernels import Rows, take_rows
from textsmm.smm.likelihood import as_rows
from textsmm.smm.sampling import Sample
from textsmm.smm.vectors import Effort


@dataclass(frozen=True)
class Shard:
    """Some rows of the corpus, which are read by whoever works on them."""

    counts: Counts
    rows: Indices
    # Draws its sample of words. Without it, the shard gets the subspace's own.
    draw: Callable[[], Sample] | None = None
    state: Floats | None = None
    prior_means: Floats | None = None

    def read(self, part: slice) -> Rows:
        counts: Any = self.counts
        if not sparse.issparse(counts):
            return as_rows(counts[self.rows[part]])
        rows: Rows = take_rows(counts.indptr, counts.indices, counts.data, self.rows[part].astype(np.int64))
        return rows

    def portable(self) -> "Shard":
        """As sent to a worker: with its own rows if the corpus is in memory, else their place on disk."""
        counts: Any = self.counts
        own = counts[self.rows] if sparse.issparse(counts) else counts.select(self.rows)
        return replace(self, counts=own, rows=np.arange(len(self.rows)))


class Share(NamedTuple):
    gradient: list[Product]
    objective: float
    vector_squares: Floats
    state: Floats | None


def _blocks(
    shard: Shard, subspace: Subspace, kind: type[Points], state: Floats
) -> Iterator[tuple[slice, Points]]:
    words = subspace.words(shard.draw() if shard.draw else None)
    for part in slices(len(shard.rows)):
        yield part, kind(shard.read(part), subspace, words, state[:, part])


def _starting_state(shard: Shard, subspace: Subspace, kind: type[Points]) -> Floats:
    if shard.state is not None:
        return np.array(shard.state, order="C")
    return np.zeros((kind.n_parts, len(shard.rows), subspace.basis.shape[1]), np.float32)


def share_of(shard: Shard, *, subspace: Subspace, kind: type[Points], effort: Effort) -> Share:
    """Improve the shard's vectors, then find its gradient in T. Pure, so a lost result can be made again."""
    state, objective = _starting_state(shard, subspace, kind), 0.0
    gradient: list[Product] = []
    for part, documents in _blocks(shard, subspace, kind, state):
        prior_means = None if shard.prior_means is None else shard.prior_means[part]
        documents.improve(effort, prior_means)
        products, block_objective = documents.gradient_and_objective(prior_means)
        gradient, objective = gradient + products, objective + block_objective
        # However many blocks a shard has, its answer stays about the size of T.
        if part.start and sum(len(product.terms) for product in gradient) > 2 * len(subspace.basis):
            gradient = [Product.of_matrix(summed(gradient, subspace.basis))]
    # A posterior's E w² is ν² + σ².
    squares = np.square(state[0]).sum(axis=0) + state[1:].sum(axis=(0, 1))
    return Share(gradient, objective, squares, None if shard.state is None else state)


def extract(shard: Shard, *, subspace: Subspace, kind: type[Points], effort: Effort) -> Floats:
    """The shard's vectors with T fixed."""
    state = _starting_state(shard, subspace, kind)
    for _, documents in _blocks(shard, subspace, kind, state):
        documents.improve(effort)
    return state
