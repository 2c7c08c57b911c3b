"""Sparse topical coding (Zhu and Xing, 2011). The loss and its updates are in `kernels/stc.py`."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypeVar

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from textsmm.baselines.counts import CountModel
from textsmm.baselines.plsa import spectral_start
from textsmm.models.base import Array, Callback, Sparse
from textsmm.models.settings import CountSettings, VectorSettings, Weighting

if TYPE_CHECKING:
    from textsmm.baselines.kernels.stc import Penalties


class STCSettings(CountSettings, VectorSettings):
    weighting: Weighting = "idf"
    gamma: PositiveFloat = 1.0
    lam: PositiveFloat = 0.1
    rho: NonNegativeFloat = 0.001
    max_iter: PositiveInt = 4
    code_iter: PositiveInt = 15


STCSettingsT = TypeVar("STCSettingsT", bound=STCSettings)


class TopicalCoding(CountModel[STCSettingsT]):
    """The alternation of codes and topics, which MedSTC shares."""

    nonnegative = True
    tuning_documents = 3000

    def _learn(self, counts: Sparse, labels: Array, callback: Callback) -> None:
        from textsmm.baselines.kernels.plsa import fit_plsa
        from textsmm.baselines.kernels.stc import update_codes, update_topics

        self._beta = fit_plsa(counts, self._start(counts, labels), n_iter=3)
        by_word, codes, penalties = counts.T.tocsr(), self._embed(counts), self._penalties()
        for iteration in range(1, self.settings.max_iter + 1):
            update_codes(counts, self._beta, codes, penalties, 4, self._pulls(codes, labels))
            self._beta, loss = update_topics(by_word, self._beta, codes, penalties)
            callback(iteration, -loss)

    def _embed(self, counts: Sparse) -> Array:
        from textsmm.baselines.kernels.plsa import fold_in
        from textsmm.baselines.kernels.stc import update_codes

        # While μ is far below the counts, the best code has ‖θ‖² near Σ c / 2λ.
        codes = fold_in(counts, self._beta, n_steps=1) ** 0.5
        codes *= np.sqrt(np.asarray(counts.sum(axis=1)) / (2 * self.settings.lam))
        update_codes(counts, self._beta, codes, self._penalties(), self.settings.code_iter)
        return codes

    def _topics(self) -> Array:
        return self._beta.T

    def _penalties(self) -> Penalties:
        from textsmm.baselines.kernels.stc import Penalties

        return Penalties(self.settings.gamma, self.settings.lam, self.settings.rho)

    def _start(self, counts: Sparse, labels: Array) -> Array:
        return spectral_start(counts, self.settings.n_components, self.settings.seed)

    def _pulls(self, codes: Array, labels: Array) -> Array | None:
        return None


class STC(TopicalCoding[STCSettings]):
    settings_class = STCSettings
    trials = ({}, {"rho": 0.0001}, {"gamma": 0.1}, {"weighting": "log"})
