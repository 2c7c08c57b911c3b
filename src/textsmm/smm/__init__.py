"""The model: its objective, priors, solvers and estimators. It knows arrays, not corpora."""

from typing import TYPE_CHECKING

from textsmm.lazy import on_first_use

if TYPE_CHECKING:
    from textsmm.smm.estimators import SMM, BayesianSMM, SupervisedSMM, from_state

__all__ = ["SMM", "BayesianSMM", "SupervisedSMM", "from_state"]
# So that `options` can be read without scikit-learn.
__getattr__ = on_first_use(__name__, dict.fromkeys(__all__, "smm.estimators"))
