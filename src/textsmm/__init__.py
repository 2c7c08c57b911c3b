"""Document vectors from the Subspace Multinomial Model."""

from typing import TYPE_CHECKING

from textsmm.lazy import on_first_use

if TYPE_CHECKING:
    from textsmm.corpus import read_corpus as read_corpus
    from textsmm.explorer import explore as explore
    from textsmm.indexing.duplicates import find_duplicates as find_duplicates
    from textsmm.indexing.searching import SearchIndex as SearchIndex
    from textsmm.smm import SMM as SMM
    from textsmm.smm import BayesianSMM as BayesianSMM
    from textsmm.smm import SupervisedSMM as SupervisedSMM
    from textsmm.textmodel import TextModel as TextModel
    from textsmm.textmodel import load as load
    from textsmm.textmodel.estimators import TextClassifier as TextClassifier
    from textsmm.textmodel.estimators import TextEmbedder as TextEmbedder

on_first_use(__name__)  # So that `textsmm --help` does not wait for scikit-learn.
