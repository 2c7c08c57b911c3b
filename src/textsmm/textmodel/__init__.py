"""A fitted model that takes raw texts, and its file."""

from textsmm.textmodel.model import TextModel, load

__all__ = ["TextModel", "load"]
