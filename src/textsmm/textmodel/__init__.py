"""A fitted model that takes raw texts, its file, and its scikit-learn estimators."""

from textsmm.textmodel.model import TextModel, load

__all__ = ["TextModel", "load"]
