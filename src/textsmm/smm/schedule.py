"""Which documents each update of T sees. It depends on the corpus and the seed, never on the machine."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import BLOCK_SIZE, Indices

FEWEST_SHARDS, MOST_SHARDS = 4, 64
SMALLEST_SHARD = 64
MOST_STEPS_PER_PASS = 256


def usual_passes(n_docs: int, thoroughness: float = 1) -> int:
    """More documents need fewer passes: 30 for a thousand, 8 for ten thousand, 2 for 100,000, then 1."""
    return int(np.clip(round(thoroughness * 8 * (11_000 / n_docs) ** 0.6), 1, 30))


class Schedule(NamedTuple):
    n_docs: int
    n_passes: int
    steps_per_pass: int
    n_shards: int
    seed: int

    @classmethod
    def of(cls, n_docs: int, n_passes: int, batch_size: int | None, seed: int) -> "Schedule":
        batch_size = min(
            n_docs, batch_size or max(FEWEST_SHARDS * BLOCK_SIZE, -(-n_docs // MOST_STEPS_PER_PASS))
        )
        n_shards = max(-(-batch_size // BLOCK_SIZE), min(FEWEST_SHARDS, -(-batch_size // SMALLEST_SHARD)))
        return cls(n_docs, n_passes, -(-n_docs // batch_size), min(n_shards, MOST_SHARDS), seed)

    @property
    def n_steps(self) -> int:
        return self.n_passes * self.steps_per_pass

    def shards(self, step: int) -> list[Indices]:
        pass_number, within = divmod(step, self.steps_per_pass)
        order = _shuffled(self.n_docs, self.seed, pass_number)
        first, last = (self.n_docs * n // self.steps_per_pass for n in (within, within + 1))
        return [np.sort(rows) for rows in np.array_split(order[first:last], min(self.n_shards, last - first))]


@lru_cache(maxsize=1)
def _shuffled(n_docs: int, seed: int, pass_number: int) -> Indices:
    order = np.arange(n_docs, dtype=np.int32)
    np.random.default_rng([seed, 0, pass_number]).shuffle(order)
    return order
