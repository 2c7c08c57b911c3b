"""SMM with a posterior for each document (Kesiraju, Plchot, Burget and Gangashetty, 2020)."""

from typing import Any

import numpy as np

from textsmm.smm.arrays import Floats
from textsmm.smm.base import BaseSMM
from textsmm.smm.inference import Posteriors


class BayesianSMM(BaseSMM):
    """An SMM whose vectors come with their uncertainty: q(w_d) = N(ν_d, diag σ_d²) under the prior N(0, I/λ).

    The parameters and attributes are those of `SMM`, without `solver`. Plain counts are the default, since
    only they are evidence on the right scale. `transform` gives the means.
    """

    _kind = Posteriors
    # Averaging over the posterior already keeps T in check.
    _penalty_factor = 0.15

    def __init__(
        self,
        n_components: int = 100,
        *,
        penalty: str | None = "l2",
        gamma: float | str = "auto",
        lam: float | str = "auto",
        weighting: str = "counts",
        max_iter: int | str = "auto",
        tol: float = 1e-5,
        sample_size: int | str = "auto",
        batch_size: int | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        cluster: int | str | None = None,
        checkpoint: str | None = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    def transform_posterior(self, X: Any) -> tuple[Floats, Floats]:
        """The means ν and the variances σ², each of shape (documents, K)."""
        means, variances = self._infer(X)
        return means / np.float32(np.sqrt(self.lam_)), variances / np.float32(self.lam_)

    def _logits(self, states: Floats) -> Floats:
        """log E exp(t_i · w) under the posterior."""
        logits: Floats = super()._logits(states) + 0.5 * states[1] @ np.square(self._subspace.basis).T
        return logits
