"""Duplicates among a user's texts, and between a dataset's test and training parts."""

from pathlib import Path
from typing import Any

from textsmm.corpus import Dataset
from textsmm.indexing.file import DiskStore
from textsmm.indexing.inputs import given_texts
from textsmm.search.defaults import DUPLICATE_THRESHOLD
from textsmm.search.duplicates import Duplicates, group_duplicates


def find_duplicates(texts: Any, threshold: float = DUPLICATE_THRESHOLD) -> Duplicates:
    """Group the texts of a list, a Series, a table of one column or a `Corpus` that are the same, or nearly.

    Two are joined if they share `threshold` of the longer one's pairs of neighbouring words.
    """
    return group_duplicates(given_texts(texts), threshold)


def count_near_duplicates(dataset: Dataset, scratch: Path | None = None) -> int | None:
    """The test documents that share a group of duplicates with a training document; None without any."""
    if dataset.texts is None or not dataset.test.any():
        return None
    with DiskStore(scratch) as store:
        return group_duplicates(dataset.texts, store=store).shared(dataset.test, dataset.train)
