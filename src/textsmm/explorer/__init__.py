"""A page on which to browse a corpus: a map of its documents, its tree of topics, and search."""

from textsmm.explorer.page import Explorer
from textsmm.explorer.sources import explore, explore_dataset

__all__ = ["Explorer", "explore", "explore_dataset"]
