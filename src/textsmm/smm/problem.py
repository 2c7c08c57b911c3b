"""What a solver is given, and what it has found so far."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textsmm.smm.arrays import Counts, Floats, Indices
from textsmm.smm.inference import Points
from textsmm.smm.penalties import Penalty


class ClassMeans(NamedTuple):
    """The prior mean of each class, then a row of zeros that the code −1 of an unlabelled document picks."""

    means: Floats
    codes: Indices

    def of_rows(self, rows: Indices) -> Floats:
        return self.means[self.codes[rows]]


@dataclass(frozen=True)
class Problem:
    """The objective, on the scale where λ = 1."""

    counts: Counts
    offsets: Floats
    # The objective at T = 0. It dwarfs the rest, so solvers report their gain over it.
    unigram_likelihood: float
    penalty: Penalty
    n_components: int
    kind: type[Points] = Points
    class_means: ClassMeans | None = None


def has_converged(history: list[float], tolerance: float) -> bool:
    """Whether the last three objectives agree to within `tolerance`, relative."""
    return len(history) >= 3 and bool(np.ptp(history[-3:]) < tolerance * abs(history[-1]))
