"""What the solvers maximise (Eq. 7), on the scale where λ = 1:

    Σ_d c_d · log softmax(m + T w_d) − ½ Σ_d ‖w_d − μ_d‖² − l1 · ‖T‖₁ − (l2 / 2) · ‖T‖²

The first term is in `likelihood`, and the second in `priors`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from textsmm.smm import defaults
from textsmm.smm.arrays import Counts, Floats, row_dots, slices
from textsmm.smm.inference import Inference
from textsmm.smm.priors import Prior
from textsmm.smm.running.threads import Threads


class Penalty(NamedTuple):
    l1: float = 0.0
    l2: float = 0.0

    @classmethod
    def from_paper(cls, kind: str | None, gamma: float, lam: float) -> "Penalty":
        """With w' = √λ w and T' = T / √λ, the paper's (γ, λ) is (γ√λ, 1) for L1 and (γλ, 1) for L2."""
        if kind is None:
            return cls()
        return cls(l1=gamma * lam**0.5) if kind == "l1" else cls(l2=gamma * lam)

    def of_rows(self, basis: Floats) -> Floats:
        costs: Floats = 0.5 * self.l2 * row_dots(basis, basis).astype(np.float64)
        return costs + self.l1 * np.abs(basis).sum(axis=1) if self.l1 else costs

    def total(self, basis: Floats, threads: Threads) -> float:
        parts = slices(len(basis), defaults.WORDS_PER_TASK)
        return float(sum(threads.map(lambda words: self.of_rows(basis[words]).sum(), parts)))

    def pseudo_gradient(self, basis: Floats, likelihood_gradient: Floats) -> Floats:
        """The objective's steepest ascent: Eq. 8, and Eq. 9 where t_ik = 0."""
        smooth = likelihood_gradient - self.l2 * basis
        at_zero = np.sign(smooth) * np.maximum(np.abs(smooth) - self.l1, 0)
        return np.where(basis == 0, at_zero, smooth - self.l1 * np.sign(basis))

    def balance(self, basis: Floats, vector_squares: Floats) -> Floats:
        """The s that makes T / s and W · s cheapest, given Σ_d w_d². The likelihood is the same for any s."""
        if self.l1:
            cost, power = self.l1 * np.abs(basis).sum(axis=0), 1 / 3
        else:
            cost, power = self.l2 * np.einsum("ik,ik->k", basis, basis), 1 / 4
        alive = (cost > 1e-20) & (vector_squares > 1e-20)
        return np.where(alive, (cost / (vector_squares + 1e-30)) ** power, 1).astype(np.float32)


@dataclass(frozen=True)
class Problem:
    """What a solver is given."""

    counts: Counts
    offsets: Floats
    # The objective at T = 0. It dwarfs the rest, so solvers report their gain over it.
    unigram_likelihood: float
    n_components: int
    penalty: Penalty
    prior: Prior
    inference: Inference
    # The part of all documents seen so far that `counts` holds. It is under one in `partial_fit`.
    new_fraction: float = 1.0
