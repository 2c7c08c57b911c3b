"""Document vectors from the Subspace Multinomial Model."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textsmm.corpus import read_corpus
    from textsmm.smm import SMM, BayesianSMM, SupervisedSMM
    from textsmm.textmodel import TextModel, load
    from textsmm.textmodel.estimators import TextClassifier, TextEmbedder

__all__ = [
    "SMM",
    "BayesianSMM",
    "SupervisedSMM",
    "TextClassifier",
    "TextEmbedder",
    "TextModel",
    "load",
    "read_corpus",
]

# Imported on first use, so that `textsmm --help` does not wait for scikit-learn.
_HOMES = {
    "SMM": "smm",
    "BayesianSMM": "smm",
    "SupervisedSMM": "smm",
    "TextModel": "textmodel",
    "TextClassifier": "textmodel.estimators",
    "TextEmbedder": "textmodel.estimators",
    "load": "textmodel",
    "read_corpus": "corpus",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'textsmm' has no attribute {name!r}")
    return getattr(import_module(f"textsmm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
