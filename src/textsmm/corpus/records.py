"""Documents as they were read, before any counting."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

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


class Record(NamedTuple):
    """One document. An empty string stands for a missing label, split or group."""

    id: str
    text: str
    label: str = ""
    split: str = ""
    group: str = ""


@dataclass
class Corpus:
    """Documents in their source's order, as texts or as ready counts, with notes on how they were read.

    `split` holds "train", "validation" or "test" if the source says. Documents that share one of the
    `groups` stay on one side of any cut that we make.
    """

    ids: list[str]
    texts: list[str] | None
    labels: list[str | None]
    split: list[str] | None = None
    counts: sparse.csr_matrix | None = None
    vocabulary: list[str] | None = None
    notes: list[str] = field(default_factory=list)
    groups: list[str] | None = None
    reading: Reading = field(default_factory=Reading)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def classes(self) -> list[str]:
        return sorted({label for label in self.labels if label is not None})

    @classmethod
    def from_records(cls, records: list[Record]) -> "Corpus":
        ids, texts, labels, split, groups = map(list, zip(*records, strict=True))
        return cls(
            ids,
            texts,
            [label or None for label in labels],
            [part or "train" for part in split] if any(split) else None,
            groups=groups if any(groups) else None,
        )

    @classmethod
    def join(cls, batches: list["Corpus"]) -> "Corpus":
        def joined(columns: list[list[str] | None], default: str) -> list[str] | None:
            if not any(columns):
                return None
            pairs = zip(columns, batches, strict=True)
            return [cell for column, batch in pairs for cell in column or [default] * len(batch)]

        last = batches[-1]
        return cls(
            [name for batch in batches for name in batch.ids],
            joined([batch.texts for batch in batches], ""),
            [label for batch in batches for label in batch.labels],
            joined([batch.split for batch in batches], "train"),
            None if last.counts is None else sparse.vstack([batch.counts for batch in batches], "csr"),
            last.vocabulary,
            last.notes,
            joined([batch.groups for batch in batches], ""),
            batches[0].reading,
        )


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
