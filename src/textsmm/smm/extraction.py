"""The i-vectors of checked counts under a fitted model. Like `fitting.py`, it needs no scikit-learn."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from textsmm.smm import defaults
from textsmm.smm.arrays import BLOCK_SIZE, Counts, Floats, row_dots, slices
from textsmm.smm.inference import Inference, Points, Subspace
from textsmm.smm.likelihood import Words
from textsmm.smm.priors import StandardPrior
from textsmm.smm.running.cluster import workers
from textsmm.smm.running.shards import Shard
from textsmm.smm.running.threads import single_threaded_blas, threads
from textsmm.smm.sampling import Sampler
from textsmm.smm.solution import Solution
from textsmm.smm.solvers import fast, newton
from textsmm.smm.statistics import log_frequencies


class Extractor(NamedTuple):
    """What is worked out once for a solution, and the options that may differ from call to call."""

    solution: Solution
    inference: Inference
    subspace: Subspace
    words: Words
    solver: str = "fast"
    n_jobs: int | None = None
    cluster: int | str | None = None

    @classmethod
    def of(cls, solution: Solution, inference: Inference = Points) -> "Extractor":
        basis, offsets = solution.basis, solution.statistics.offsets
        with single_threaded_blas():
            subspace = Subspace.of(basis, offsets)
        # A word moves a document's gradient in proportion to its frequency and to ‖t_i‖.
        importance = np.exp(offsets) * np.sqrt(row_dots(basis, basis) + defaults.LEAST_SQUARED_NORM)
        sample = Sampler(importance, solution.sample_size).draw(0.5)
        return cls(solution, inference, subspace, Words(basis, offsets, sample))

    def states(self, counts: Counts) -> Floats:
        """Each document's state on the scale where λ = 1, of shape (parts, documents, K)."""
        counts, n_docs = self.solution.weighting.of_corpus(counts), counts.shape[0]
        extract = partial(fast.extract, subspace=self.subspace, words=self.words, inference=self.inference)
        if self.solver == "newton":
            extract = partial(newton.extract, subspace=self.subspace)
        states = np.empty((self.inference.n_parts, n_docs, self.subspace.basis.shape[1]), np.float32)
        cluster = self.cluster if n_docs > defaults.MOST_DOCUMENTS_WITHOUT_WORKERS else None
        with threads(self.n_jobs if n_docs > BLOCK_SIZE else 1) as pool, workers(cluster, pool) as mapper:
            for part in slices(n_docs, defaults.DOCUMENTS_PER_ROUND):
                rows = np.arange(part.start, part.stop)
                shards = [Shard(counts, rows[block], StandardPrior()) for block in slices(len(rows))]
                np.concatenate(mapper.map(extract, shards), axis=1, out=states[:, part])
        return states

    def vectors(self, counts: Counts) -> Floats:
        """On the paper's scale."""
        vectors: Floats = self.states(counts)[0]
        vectors /= np.float32(np.sqrt(self.solution.lam))
        return vectors if self.solution.whitening is None else vectors @ self.solution.whitening

    def next_words(self, counts: Counts) -> Floats:
        """The chance of each word being the document's next."""
        logits = self.inference.logits(self.states(counts), self.subspace.basis)
        return np.asarray(softmax(logits + log_frequencies(self.solution.statistics.word_counts), axis=1))
