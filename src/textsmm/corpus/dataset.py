"""A prepared corpus, and the part of it that a model is shown."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textsmm.corpus.disk import DiskCounts, DiskStrings, Location, Rows
from textsmm.corpus.options import Reading
from textsmm.corpus.tokenizer import Tokenizer
from textsmm.corpus.tokens import Tokens
from textsmm.errors import InputError

MANIFEST = "dataset.json"
# Counts with more non-zeros than this (8 bytes each) stay on disk.
IN_MEMORY_NONZEROS = 20_000_000


@dataclass
class Documents:
    """What a model sees. `labels` are class numbers, with -1 for unlabelled; see `Dataset` for several."""

    counts: sparse.csr_matrix | DiskCounts
    texts: Sequence[str] | None = None
    labels: NDArray[Any] | None = None
    vocabulary: Sequence[str] = ()
    tokenizer: Tokenizer | None = None
    label_matrix: sparse.csr_matrix | None = None
    tokens: Tokens | None = None  # of the texts, if they are at hand

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def subset(self, rows: Rows) -> "Documents":
        """Some of the documents, by slice, numbers or mask. What is on disk stays there."""
        chosen = np.arange(len(self))[rows]
        texts = self.texts
        if texts is not None:
            texts = texts.select(chosen) if isinstance(texts, DiskStrings) else [texts[i] for i in chosen]
        counts = self.counts.select(chosen) if isinstance(self.counts, DiskCounts) else self.counts[chosen]
        labels = None if self.labels is None else self.labels[chosen]
        matrix = None if self.label_matrix is None else self.label_matrix[chosen]
        return replace(self, counts=counts, texts=texts, labels=labels, label_matrix=matrix, tokens=None)


@dataclass
class Dataset:
    """Counts, labels and splits, with one row for each document in the source's order.

    Attributes
    ----------
    labels : ndarray of shape (documents,)
        Places in `classes`, or -1 for unlabelled. Of several labels the rarest, which stratifies the splits.
    label_matrix : csr_matrix of shape (documents, classes), or None
        All of each document's labels, if any document has several.
    train, validation, test : ndarray of bool
        Masks, of which `train` includes `validation`.
    folds : ndarray, or None
        Under cross-validation, where `test` is empty: each document's fold from 0, or -1 if never scored.
    columns : mapping
        The cells that `keep_columns` asked for.
    duplicates : ndarray, or None
        The groups of near duplicates from 1, with 0 for other documents, if a cut had to look for them.
    """

    ids: Sequence[str]
    texts: Sequence[str] | None
    labels: NDArray[Any]
    classes: list[str]
    counts: sparse.csr_matrix | DiskCounts
    vocabulary: list[str]
    tokenizer: Tokenizer | None
    notes: list[str]
    train: NDArray[np.bool_]
    validation: NDArray[np.bool_]
    test: NDArray[np.bool_]
    folds: NDArray[Any] | None = None
    reading: Reading = field(default_factory=Reading)
    label_matrix: sparse.csr_matrix | None = None
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    duplicates: NDArray[Any] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def n_training_classes(self) -> int:
        return len(self.training_classes)

    @property
    def training_classes(self) -> NDArray[Any]:
        if self.label_matrix is not None:
            return np.unique(self.label_matrix[self.train].indices)
        return np.unique(self.labels[self.train & (self.labels >= 0)])

    def documents(self, rows: Rows | None = None, *, labels: bool = False) -> Documents:
        """Documents for a model: all, or those of `rows`. Test documents always come unlabelled."""
        shown = np.where(self.test, -1, self.labels) if labels else None
        everything = Documents(self.counts, self.texts, shown, self.vocabulary, self.tokenizer)
        if labels and self.label_matrix is not None:
            everything.label_matrix = sparse.diags(~self.test, dtype=bool, format="csr") @ self.label_matrix
        return everything if rows is None else everything.subset(rows)

    def write_metadata(self, folder: Path) -> None:
        """Write all but the counts, ids, texts and columns."""
        names = ("labels", "train", "validation", "test", "folds", "duplicates")
        arrays = {name: getattr(self, name) for name in names}
        if self.label_matrix is not None:
            arrays["label_pairs"] = np.array(self.label_matrix.nonzero())
        np.savez(folder / "splits.npz", **{name: rows for name, rows in arrays.items() if rows is not None})
        facts = {
            "notes": self.notes,
            "classes": self.classes,
            "has_texts": self.texts is not None,
            "tokenizer": self.tokenizer and self.tokenizer.model_dump(),
            "columns": list(self.columns),
            "reading": self.reading.model_dump(),
            "vocabulary": self.vocabulary,
        }
        (folder / MANIFEST).write_text(json.dumps(facts))

    @classmethod
    def load(cls, folder: Location) -> "Dataset":
        """Open a saved dataset. Texts are read when asked for, and so are a large corpus's counts and ids."""
        path = Path(folder)
        try:
            facts = json.loads((path / MANIFEST).read_bytes())
            counts, ids = DiskCounts(path), DiskStrings(path / "ids")
            small = counts.nnz <= IN_MEMORY_NONZEROS
            with np.load(path / "splits.npz") as stored:
                arrays = dict(stored)
                if (pairs := arrays.pop("label_pairs", None)) is not None:
                    entries = (np.ones(pairs.shape[1], bool), tuple(pairs))
                    arrays["label_matrix"] = sparse.csr_matrix(entries, (len(ids), len(facts["classes"])))
                return cls(
                    ids=list(ids) if small else ids,
                    texts=DiskStrings(path / "texts") if facts["has_texts"] else None,
                    classes=facts["classes"],
                    counts=counts[:] if small else counts,
                    vocabulary=facts["vocabulary"],
                    tokenizer=facts["tokenizer"] and Tokenizer(**facts["tokenizer"]),
                    notes=facts["notes"],
                    reading=Reading(**facts["reading"]),
                    columns=kept_columns(path, facts["columns"]),
                    **arrays,
                )
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise InputError(f"{folder} does not hold a whole prepared corpus: {error}") from error


def kept_columns(folder: Path, names: list[str]) -> dict[str, Sequence[str]]:
    """They are stored row by row in one file, and read when asked for."""
    return {
        name: DiskStrings(folder / "columns").select(slice(i, None, len(names)))
        for i, name in enumerate(names)
    }
