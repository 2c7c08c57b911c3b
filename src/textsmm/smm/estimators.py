"""The estimators."""

from textsmm.smm.bayesian import BayesianSMM
from textsmm.smm.estimator import SMM
from textsmm.smm.state import from_state
from textsmm.smm.supervised import SupervisedSMM

__all__ = ["SMM", "BayesianSMM", "SupervisedSMM", "from_state"]
