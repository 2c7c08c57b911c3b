"""Named arrays that grow a batch at a time, and rows of unequal length within them."""

import math
import mmap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any, Protocol

import numpy as np

from textsmm.files import naming_full_disk
from textsmm.vectors import Array


class Arrays(Protocol):
    def __getitem__(self, name: str, /) -> Array: ...


class Store(Arrays, Protocol):
    """Where an index is built: in memory, or on disk for one that is larger than memory."""

    def append(self, name: str, rows: Array) -> None: ...


class MemoryStore:
    def __init__(self) -> None:
        self._parts: dict[str, list[Array]] = {}

    def append(self, name: str, rows: Array) -> None:
        self._parts.setdefault(name, []).append(rows)

    def __getitem__(self, name: str) -> Array:
        if len(parts := self._parts[name]) > 1:
            parts[:] = [np.concatenate(parts)]
        return parts[0]


class DiskStore(ExitStack):
    """Arrays that grow in files without names, so that even `kill -9` leaves nothing behind."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__()
        self.folder = folder
        self.enter_context(naming_full_disk(folder.absolute() if folder else gettempdir()))
        self.files: dict[str, IO[bytes]] = {}
        self.forms: dict[str, tuple[str, tuple[int, ...]]] = {}

    def append(self, name: str, rows: Array) -> None:
        if name not in self.files:
            self.files[name] = self.enter_context(TemporaryFile(dir=self.folder))  # noqa: SIM115
        dtype, (length, *_) = self.forms.get(name, (rows.dtype.str, (0,)))
        self.files[name].write(np.ascontiguousarray(rows, dtype).reshape(-1).view(np.uint8).data)
        self.forms[name] = dtype, (length + len(rows), *rows.shape[1:])

    def __getitem__(self, name: str) -> Array:
        self.files[name].flush()
        return view(mapped(self.files[name]) if self.files[name].tell() else b"", *self.forms[name], 0)


def mapped(file: IO[bytes]) -> mmap.mmap:
    return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def view(content: Any, dtype: str, shape: tuple[int, ...], offset: int) -> Array:
    """`frombuffer` refuses Python objects, and an array that would run past the end."""
    return np.frombuffer(content, dtype, math.prod(shape), offset).reshape(shape)


class Ragged:
    """Row d is `values[offsets[d] : offsets[d + 1]]`."""

    def __init__(self, store: Arrays, name: str) -> None:
        self.values, self.offsets = store[name], store[f"{name}.offsets"]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def text(self, row: int) -> str:
        return str(self[row].data, "utf-8", "replace")

    def gather(self, rows: Array) -> tuple[Array, Array]:
        """The values of some rows end to end, and the rows' sizes."""
        starts, ends = self.offsets[rows], self.offsets[rows + 1]
        parts = [self.values[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
        return np.concatenate([self.values[:0], *parts]), ends - starts


class RaggedWriter:
    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name, self.size = store, name, 0
        store.append(f"{name}.offsets", np.zeros(1, np.int64))

    def append(self, values: Array, sizes: Array | Sequence[int]) -> None:
        self.store.append(self.name, values)
        self.store.append(f"{self.name}.offsets", self.size + np.cumsum(sizes, dtype=np.int64))
        self.size += len(values)

    def append_texts(self, texts: Iterable[str]) -> None:
        encoded = [text.encode(errors="replace") for text in texts]
        self.append(np.frombuffer(b"".join(encoded), np.uint8), list(map(len, encoded)))


def spans(offsets: Array, budget: int) -> Iterator[tuple[int, int]]:
    """Runs of rows that hold about `budget` values each."""
    cuts = np.searchsorted(offsets, np.arange(budget, offsets[-1], budget)).tolist()
    return pairwise(sorted({0, *cuts, len(offsets) - 1}))


def best(scores: Array, n: int) -> Array:
    """The places of the `n` highest scores, highest first. Of equal ones, the earlier comes first."""
    if len(scores) <= 2 * n:
        return np.argsort(-scores, kind="stable")[:n]
    places = np.flatnonzero(scores >= np.partition(scores, -n)[-n])
    return places[np.argsort(-scores[places], kind="stable")[:n]]


def distinct(values: Array) -> Array:
    """As `np.unique`, which hashes and is several times slower."""
    ordered = np.sort(values)
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]
