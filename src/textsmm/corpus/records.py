"""Documents as they were read, before any counting."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from scipy import sparse

from textsmm.corpus.options import Reading

Item = TypeVar("Item")

BATCH_CHARACTERS = 2_000_000
BATCH_DOCUMENTS = 10_000

# The names that people give to the parts of a corpus, in columns, files and folders.
SPLIT_NAMES = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
UNLABELLED_NAMES = ("unsup", "unsupervised", "unlabelled", "unlabeled")
SPLITS = {"": "", **SPLIT_NAMES, **dict.fromkeys(UNLABELLED_NAMES, "train")}


class Record(NamedTuple):
    """One document. An empty string stands for a missing label, split or group."""

    id: str
    text: str
    label: str | tuple[str, ...] = ""
    split: str = ""
    group: str = ""
    columns: dict[str, str] | None = None


def as_labels(sets: Sequence[Sequence[str]]) -> list[Any]:
    """A list for each document if any has several labels, and otherwise its label or `None`."""
    if max(map(len, sets), default=0) > 1:
        return list(map(list, sets))
    return [labels[0] if labels else None for labels in sets]


@dataclass
class Corpus:
    """Documents in their source's order, as texts or as ready counts, with notes on how they were read.

    Attributes
    ----------
    ids : list of str
    texts : list of str, or None for ready counts
    labels : list
        A string or `None` for each document or, if any document has several, a list for each.
    split : list of str, or None
        "train", "validation" or "test", if the source says.
    counts, vocabulary : csr_matrix of shape (documents, words) and list of str, or None for texts
    notes : list of str
    groups : list of str, or None
        Documents that share one stay on one side of any cut that we make.
    reading : Reading
        What a model needs to read new documents alike.
    columns : dict of list of str
        The cells that `keep_columns` asked for.
    """

    ids: list[str]
    texts: list[str] | None
    labels: list[Any]
    split: list[str] | None = None
    counts: sparse.csr_matrix | None = None
    vocabulary: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    groups: list[str] | None = None
    reading: Reading = field(default_factory=Reading)
    columns: dict[str, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def multilabel(self) -> bool:
        return bool(self.labels) and isinstance(self.labels[0], list)

    @property
    def label_sets(self) -> list[tuple[str, ...]]:
        """Each document's labels, whether it has none, one or several."""
        if self.multilabel:
            return list(map(tuple, self.labels))
        return [() if label is None else (label,) for label in self.labels]

    @property
    def classes(self) -> list[str]:
        return sorted({label for labels in self.label_sets for label in labels})

    @classmethod
    def from_texts(cls, texts: list[str]) -> "Corpus":
        """Unlabelled, with the ids "1", "2" and so on."""
        return cls([str(row + 1) for row in range(len(texts))], texts, [None] * len(texts))

    @classmethod
    def from_records(cls, records: list[Record]) -> "Corpus":
        ids, texts, labels, split, groups, cells = map(list, zip(*records, strict=True))
        return cls(
            ids,
            texts,
            [label or None for label in labels],
            [part or "train" for part in split] if any(split) else None,
            groups=groups if any(groups) else None,
            columns={name: [row[name] for row in cells] for name in cells[0] or ()},
        )

    @classmethod
    def join(cls, batches: list["Corpus"]) -> "Corpus":
        def joined(columns: list[list[str] | None], default: str) -> list[str] | None:
            if not any(columns):
                return None
            pairs = zip(columns, batches, strict=True)
            return [cell for column, batch in pairs for cell in column or [default] * len(batch)]

        last, names = batches[-1], dict.fromkeys(name for batch in batches for name in batch.columns)
        return cls(
            ids=[name for batch in batches for name in batch.ids],
            texts=joined([batch.texts for batch in batches], ""),
            labels=as_labels([labels for batch in batches for labels in batch.label_sets]),
            split=joined([batch.split for batch in batches], "train"),
            counts=None if last.counts is None else sparse.vstack([batch.counts for batch in batches], "csr"),
            vocabulary=last.vocabulary,
            notes=last.notes,
            groups=joined([batch.groups for batch in batches], ""),
            reading=batches[0].reading,
            columns={name: joined([each.columns.get(name) for each in batches], "") or [] for name in names},
        )


def same_columns(batches: Iterable[Corpus]) -> Iterator[Corpus]:
    """For what is written a batch at a time: later files of a corpus get the first one's kept columns."""
    names = None
    for batch in batches:
        names = list(batch.columns) if names is None else names
        yield replace(batch, columns={name: batch.columns.get(name, [""] * len(batch)) for name in names})


def batched(items: Iterable[Item], length: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group documents into batches of bounded size."""
    batch: list[Item] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += length(item)
        if characters >= BATCH_CHARACTERS or len(batch) >= BATCH_DOCUMENTS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
