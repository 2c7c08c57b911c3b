"""What each step of the fast solver sees. It depends on the corpus and the seed, never on the machine."""

from functools import lru_cache, partial
from math import ceil
from typing import NamedTuple

import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import BLOCK_SIZE, Floats, Indices
from textsmm.smm.objective import Problem
from textsmm.smm.options import SubspaceOptions, given
from textsmm.smm.running.shards import Shard
from textsmm.smm.sampling import Sampler


class Schedule(NamedTuple):
    n_docs: int
    n_passes: int
    steps_per_pass: int
    n_shards: int
    sample_size: int
    vector_decay: float
    seed: int

    @classmethod
    def of(cls, n_docs: int, options: SubspaceOptions, seed: int) -> "Schedule":
        n_passes = given(options.max_iter) or defaults.passes(n_docs, options.weighting)
        usual_batch = max(defaults.FEWEST_SHARDS * BLOCK_SIZE, ceil(n_docs / defaults.MOST_STEPS_PER_PASS))
        batch_size = min(n_docs, given(options.batch_size) or usual_batch)
        fewest = min(defaults.FEWEST_SHARDS, ceil(batch_size / defaults.SMALLEST_SHARD))
        n_shards = min(max(ceil(batch_size / BLOCK_SIZE), fewest), defaults.MOST_SHARDS)
        sample_size = given(options.sample_size) or defaults.training_sample(options.n_components)
        decay = defaults.vector_decay(options.weighting, options.n_components, sample_size)
        return cls(n_docs, n_passes, ceil(n_docs / batch_size), n_shards, sample_size, decay, seed)

    @property
    def n_steps(self) -> int:
        return self.n_passes * self.steps_per_pass

    def sampler(self, offsets: Floats) -> Sampler:
        """What draws each shard's words for the softmax's normaliser."""
        return Sampler(np.exp(defaults.SAMPLING_POWER * offsets), self.sample_size)

    def batch(self, step: int) -> list[Indices]:
        """The rows of each shard."""
        pass_number, within = divmod(step, self.steps_per_pass)
        order = _shuffled(self.n_docs, self.seed, pass_number)
        first, last = (self.n_docs * n // self.steps_per_pass for n in (within, within + 1))
        return [np.sort(rows) for rows in np.array_split(order[first:last], min(self.n_shards, last - first))]

    def shards(self, step: int, problem: Problem, sampler: Sampler, states: Floats) -> list[Shard]:
        batch, offsets = self.batch(step), np.random.default_rng([self.seed, 2, step]).random(sampler.size)
        return [
            Shard(
                problem.counts,
                rows,
                problem.prior.of_rows(rows),
                # Evenly spread offsets make the batch's samples cover the most words.
                partial(sampler.draw, (offsets + n / len(batch)) % 1),
                states.take(rows, axis=1) if states.size else None,
            )
            for n, rows in enumerate(batch)
        ]


@lru_cache(maxsize=1)
def _shuffled(n_docs: int, seed: int, pass_number: int) -> Indices:
    return np.random.default_rng([seed, 0, pass_number]).permutation(np.arange(n_docs, dtype=np.int32))
