"""Every model kind by its name in `params.yaml`. Importing this loads none of the models' libraries."""

from typing import Any

from textsmm.baselines.base import Model, Settings
from textsmm.baselines.lda import LDA
from textsmm.baselines.lsa import LSA
from textsmm.baselines.nmf import NMF
from textsmm.baselines.tfidf import TfIdf
from textsmm.models.smm import BayesianModel, SMMModel, SubspaceModel, SupervisedModel

__all__ = ["KINDS", "Model", "Settings", "SubspaceModel"]

KINDS: dict[str, type[Model[Any]]] = {
    "smm": SMMModel,
    "bayesian_smm": BayesianModel,
    "supervised_smm": SupervisedModel,
    "lda": LDA,
    "nmf": NMF,
    "lsa": LSA,
    "tfidf": TfIdf,
}
