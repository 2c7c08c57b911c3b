"""Document vectors from the Subspace Multinomial Model."""

from typing import TYPE_CHECKING

from textsmm.lazy import on_first_use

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
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
