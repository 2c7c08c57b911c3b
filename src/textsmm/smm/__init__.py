"""The model: its objective, priors, solvers and estimators. It knows arrays, not corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textsmm.smm.estimators import SMM, BayesianSMM, SupervisedSMM, from_state

__all__ = ["SMM", "BayesianSMM", "SupervisedSMM", "from_state"]


def __getattr__(name: str) -> Any:
    """The estimators are imported on first use, so that `options` can be read without scikit-learn."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("textsmm.smm.estimators"), name)
