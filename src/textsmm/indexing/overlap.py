"""How far a dataset's test part repeats its training part."""

from pathlib import Path

from textsmm.corpus import Dataset
from textsmm.indexing.file import DiskStore
from textsmm.search.duplicates import find_duplicates


def count_near_duplicates(dataset: Dataset, scratch: Path | None = None) -> int | None:
    """The test documents that share a group of duplicates with a training document; None without any."""
    if dataset.texts is None or not dataset.test.any():
        return None
    with DiskStore(scratch) as store:
        return find_duplicates(dataset.texts, store=store).shared(dataset.test, dataset.train)
