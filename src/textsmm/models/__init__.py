"""Every model kind by its name in `params.yaml`. Importing this loads none of the models' libraries."""

from typing import Any

from textsmm.baselines.base import Model, Settings
from textsmm.baselines.disclda import DiscLDA
from textsmm.baselines.doc2vec import Doc2Vec
from textsmm.baselines.gibbs_lda import GibbsLDA
from textsmm.baselines.lda import LDA
from textsmm.baselines.lsa import LSA
from textsmm.baselines.medstc import MedSTC
from textsmm.baselines.mgctm import MGCTM
from textsmm.baselines.ngram_lm import NgramLM
from textsmm.baselines.nmf import NMF
from textsmm.baselines.plsa import PLSA
from textsmm.baselines.pretrained import Pretrained
from textsmm.baselines.stc import STC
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
    "plsa": PLSA,
    "gibbs_lda": GibbsLDA,
    "doc2vec": Doc2Vec,
    "pretrained": Pretrained,
    "stc": STC,
    "medstc": MedSTC,
    "disclda": DiscLDA,
    "mgctm": MGCTM,
    "ngram_lm": NgramLM,
}
