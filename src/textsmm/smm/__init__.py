"""The model: its objective, priors, solvers and estimators. It knows arrays, not corpora."""

from typing import TYPE_CHECKING

from textsmm.lazy import on_first_use

if TYPE_CHECKING:
    from textsmm.smm.estimators import SMM as SMM
    from textsmm.smm.estimators import BayesianSMM as BayesianSMM
    from textsmm.smm.estimators import SupervisedSMM as SupervisedSMM
    from textsmm.smm.estimators import from_state as from_state

on_first_use(__name__)  # So that `options` can be read without scikit-learn.
