"""What a fit found, and its stored form. It needs neither scikit-learn nor Numba, so queries start fast."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from textsmm.errors import InputError
from textsmm.smm import defaults
from textsmm.smm.arrays import Counts, Floats, slices
from textsmm.smm.options import SubspaceOptions
from textsmm.smm.running.threads import threads
from textsmm.smm.statistics import Statistics
from textsmm.smm.weighting import Weighting

State = tuple[dict[str, Any], dict[str, Floats]]


@dataclass(frozen=True)
class Solution:
    """The tables are on the scale where λ = 1."""

    statistics: Statistics
    weighting_name: str
    gamma: float
    lam: float
    sample_size: int
    objective_history: list[float]
    basis: Floats
    encoder: Floats | None = None
    # Of the i-vectors. Only files of versions 1 and 2 bring one.
    whitening: Floats | None = None

    @cached_property
    def weighting(self) -> Weighting:
        return self.statistics.weighting(self.weighting_name)

    @property
    def components(self) -> Floats:
        """Tᵀ, on the paper's scale."""
        basis = self.basis if self.whitening is None else self.basis @ np.linalg.inv(self.whitening)
        return basis.T if self.lam == 1 else basis.T * np.float32(np.sqrt(self.lam))

    def encode(self, counts: Counts, n_jobs: int | None) -> Floats:
        """The linear embedding, on the paper's scale."""
        vectors = np.empty((counts.shape[0], self.basis.shape[1]), np.float32)

        def of_part(rows: slice) -> None:
            np.multiply(self.weighting(counts[rows]) @ self.encoder, self.lam**-0.5, out=vectors[rows])

        parts = slices(len(vectors), defaults.DOCUMENTS_PER_READ)
        with threads(n_jobs if len(parts) > 1 else 1) as pool:
            pool.map(of_part, parts)
        return vectors

    def get_state(self) -> State:
        facts = {name: getattr(self, name) for name in ("gamma", "lam", "sample_size", "objective_history")}
        tables = {"basis": self.basis, "encoder": self.encoder, "whitening": self.whitening}
        present = {name: table for name, table in tables.items() if table is not None}
        totals = self.statistics._asdict()
        return facts | {"documents": totals.pop("n_docs"), "tables": list(present)}, present | totals

    @classmethod
    def from_state(cls, facts: dict[str, Any], arrays: dict[str, Floats]) -> Self:
        try:
            options = SubspaceOptions.among(facts["parameters"])
            SubspaceOptions.among(facts)  # The γ, λ and sample size that were used have the options' ranges.
            totals = np.array([arrays[name] for name in Statistics._fields[1:]], np.float64)
            statistics = Statistics(int(facts["documents"]), *totals)
            (_, n_words), size = totals.shape, options.n_components
            shapes = {"basis": (n_words, size), "encoder": (n_words, size), "whitening": (size, size)}
            tables = {name: np.require(arrays[name], np.float32, ["C", "W"]) for name in facts["tables"]}
            if any(table.shape != shapes[name] for name, table in tables.items()):
                raise ValueError("the arrays' shapes disagree")
            in_range = all(max(t.max(), -t.min()) < 1e12 for t in tables.values()) and totals.min() >= 0
            if not (in_range and totals.max() < 1e30 and totals[1].max() <= statistics.n_docs > 0):
                raise ValueError("an array holds impossible numbers")
            gamma, lam, sample_size = float(facts["gamma"]), float(facts["lam"]), int(facts["sample_size"])
            history = [float(value) for value in facts["objective_history"]]
            return cls(statistics, options.weighting, gamma, lam, sample_size, history, **tables)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            raise InputError(f"the stored model is damaged ({type(error).__name__}: {error})") from error
