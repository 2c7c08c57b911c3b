"""A shard of documents and its share of the gradient: the unit of work for threads, disks and workers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from textsmm.smm import kernels
from textsmm.smm.arrays import BLOCK_SIZE, Counts, Floats, Indices, slices
from textsmm.smm.inference import Points, Subspace
from textsmm.smm.sampling import Sample
from textsmm.smm.vectors import Effort


@dataclass(frozen=True)
class Shard:
    """Some rows of the corpus, which are read by whoever works on them."""

    counts: Counts
    rows: Indices
    sample: Sample | None = None
    state: Floats | None = None
    prior_means: Floats | None = None

    def portable(self) -> "Shard":
        """As sent to a worker: with its own rows if the corpus is in memory, else their place on disk."""
        counts: Any = self.counts
        own = counts[self.rows] if sparse.issparse(counts) else counts.select(self.rows)
        return replace(self, counts=own, rows=np.arange(len(self.rows)))


class Share(NamedTuple):
    words: Indices
    gradient: Floats
    objective: float
    vector_squares: Floats
    state: Floats | None


def _blocks(
    shard: Shard, subspace: Subspace, kind: type[Points], state: Floats
) -> Iterator[tuple[slice, Points]]:
    words = subspace.words(shard.sample)

    def is_whole(rows: Indices) -> bool:
        return sparse.issparse(shard.counts) and len(rows) == shard.counts.shape[0]

    for part in slices(len(shard.rows)):
        rows = shard.rows[part]
        yield (
            part,
            kind(shard.counts if is_whole(rows) else shard.counts[rows], subspace, words, state[:, part]),
        )


def _starting_state(shard: Shard, subspace: Subspace, kind: type[Points]) -> Floats:
    if shard.state is not None:
        return np.array(shard.state, order="C")
    return np.zeros((kind.n_parts, len(shard.rows), subspace.basis.shape[1]), np.float32)


def share_of(shard: Shard, *, subspace: Subspace, kind: type[Points], effort: Effort) -> Share:
    """Improve the shard's vectors, then find its gradient in T. Pure, so a lost result can be made again."""
    state, objective = _starting_state(shard, subspace, kind), 0.0
    total = np.zeros_like(subspace.basis) if len(shard.rows) > BLOCK_SIZE else None
    for part, documents in _blocks(shard, subspace, kind, state):
        prior_means = None if shard.prior_means is None else shard.prior_means[part]
        documents.improve(effort, prior_means)
        gradient, block_objective = documents.gradient_and_objective(prior_means)
        words, objective = documents.block.touched_words, objective + block_objective
        if total is not None:
            kernels.add_rows(total, 0, words, gradient)
    if total is not None:
        words, gradient = np.arange(len(total), dtype=np.int32), total
    # A posterior's E w² is ν² + σ².
    squares = np.square(state[0]).sum(axis=0) + state[1:].sum(axis=(0, 1))
    return Share(words, gradient, objective, squares, None if shard.state is None else state)


def extract(shard: Shard, *, subspace: Subspace, kind: type[Points], effort: Effort) -> Floats:
    """The shard's vectors with T fixed."""
    state = _starting_state(shard, subspace, kind)
    for _, documents in _blocks(shard, subspace, kind, state):
        documents.improve(effort)
    return state
