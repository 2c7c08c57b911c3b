"""Duplicates among a user's texts, and between a dataset's test and training parts."""

from pathlib import Path
from typing import Any

import numpy as np

from textsmm.corpus import Dataset
from textsmm.corpus.duplicates import Duplicates, duplicate_groups, group_duplicates
from textsmm.corpus.options import DUPLICATE_THRESHOLD
from textsmm.indexing.inputs import given_texts


def find_duplicates(texts: Any, threshold: float = DUPLICATE_THRESHOLD) -> Duplicates:
    """Group the texts that are the same, or nearly.

    Parameters
    ----------
    texts : list, Series or table of one column, or Corpus
    threshold : float, from 0.6 to 1
        Two texts are joined if they share this much of the longer one's pairs of neighbouring words.
    """
    return group_duplicates(given_texts(texts), threshold)


def count_near_duplicates(dataset: Dataset, scratch: Path | None = None) -> int | None:
    """The test documents that share a group of duplicates with a training document; None without any."""
    if dataset.texts is None or not dataset.test.any():
        return None
    group = duplicate_groups(dataset.texts, scratch) if dataset.duplicates is None else dataset.duplicates
    return int((np.isin(group, group[dataset.train]) & dataset.test & (group > 0)).sum())
