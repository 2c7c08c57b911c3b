"""Counts and strings that stay on disk, and are read a few rows at a time."""

import json
import os
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textsmm.errors import InputError

Rows = slice | Sequence[int] | NDArray[Any]
Location = str | os.PathLike[str]
BLOCK_ROWS = 4096


@contextmanager
def staged(folder: Location, last: str) -> Iterator[Path]:
    """Yield a draft folder whose files move into `folder` if the block ends well.

    The file `last` vouches for the rest, so it is missing for as long as they are a mix of old and new.
    """
    target = Path(folder)
    target.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=target) as draft:
        yield Path(draft)
        (target / last).unlink(missing_ok=True)
        for file in sorted(Path(draft).iterdir(), key=lambda file: file.name == last):
            file.replace(target / file.name)


class _RaggedRows:
    """Rows of unequal length, stored end to end beside a file of their offsets."""

    def __init__(self, offsets: Path) -> None:
        self._offsets = offsets
        self._stored = offsets.stat().st_size // 8 - 1
        self._rows: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return self._stored if self._rows is None else len(self._rows)

    def select(self, rows: Rows) -> Self:
        """A view of some rows, by slice, numbers or mask. Nothing is read."""
        view = copy(self)
        view._rows = self._positions(rows)
        return view

    def _positions(self, rows: Rows) -> NDArray[np.int64]:
        if isinstance(rows, slice):
            chosen = np.arange(*rows.indices(len(self)))
        else:
            chosen = np.atleast_1d(rows)
            if chosen.dtype == bool and len(chosen) != len(self):
                raise IndexError(f"a mask of {len(chosen)} for {len(self)} rows")
            chosen = np.flatnonzero(chosen) if chosen.dtype == bool else chosen.astype(np.int64)
            if ((chosen < -len(self)) | (chosen >= len(self))).any():
                raise IndexError(f"there are only {len(self)} rows")
            chosen = np.where(chosen < 0, chosen + len(self), chosen)
        return chosen if self._rows is None else self._rows[chosen]

    def _spans(self, rows: Rows) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        positions = self._positions(rows)
        offsets = np.asarray(np.memmap(self._offsets, np.int64, "r"))
        return offsets[positions], offsets[positions + 1]


def _read_spans(path: Path, dtype: Any, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[Any]:
    """Read each run of neighbouring rows at once. A memory map would keep the pages in our memory."""
    values = np.empty((ends - starts).sum(), dtype)
    if not len(values):
        return values
    gaps = starts[1:] != ends[:-1]
    firsts, lasts = starts[np.r_[True, gaps]] * values.itemsize, ends[np.r_[gaps, True]] * values.itemsize
    free = values.data.cast("B")
    with path.open("rb") as file:
        for first, size in zip(firsts.tolist(), (lasts - firsts).tolist(), strict=True):
            file.seek(first)
            if file.readinto(free[:size]) != size:
                raise InputError(f"{path} is cut short: prepare the corpus again")
            free = free[size:]
    return values


class DiskCounts(_RaggedRows):
    """A float32 CSR matrix in a folder. Indexing reads rows; pickling sends the path and not the counts."""

    MANIFEST = "counts.json"
    dtype = np.dtype(np.float32)
    ndim = 2

    def __init__(self, folder: Location) -> None:
        self.folder = Path(folder).resolve()
        try:
            self._columns = int(json.loads((self.folder / self.MANIFEST).read_bytes())["columns"])
            super().__init__(self.folder / "counts.offsets")
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder} does not hold counts written by textsmm: {error}") from error

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self._columns

    @property
    def nnz(self) -> int:
        return int(self.row_sizes().sum())

    def row_sizes(self) -> NDArray[np.int64]:
        """The number of stored entries in each row."""
        starts, ends = self._spans(slice(None))
        return ends - starts

    def __getitem__(self, rows: Rows) -> sparse.csr_matrix:
        starts, ends = self._spans(rows)
        data = _read_spans(self.folder / "counts.data", np.float32, starts, ends)
        indices = _read_spans(self.folder / "counts.indices", np.int32, starts, ends)
        offsets = np.r_[0, np.cumsum(ends - starts)]
        return sparse.csr_matrix((data, indices, offsets), shape=(len(starts), self._columns))

    @classmethod
    def write(cls, folder: Location, blocks: Iterable[Any]) -> Self:
        """Store blocks of rows one under another. The widest block gives the number of columns."""
        columns = stored = 0
        with (
            staged(folder, cls.MANIFEST) as draft,
            (draft / "counts.data").open("wb") as data,
            (draft / "counts.indices").open("wb") as indices,
            (draft / "counts.offsets").open("wb") as offsets,
        ):
            offsets.write(bytes(8))
            for block in blocks:
                rows = sparse.csr_matrix(block, dtype=np.float32)
                data.write(rows.data.tobytes())
                indices.write(rows.indices.astype(np.int32, copy=False).tobytes())
                offsets.write((rows.indptr[1:].astype(np.int64) + stored).tobytes())
                columns, stored = max(columns, rows.shape[1]), stored + rows.nnz
            (draft / cls.MANIFEST).write_text(json.dumps({"columns": int(columns)}))
        return cls(folder)


def row_blocks(counts: sparse.csr_matrix | DiskCounts) -> Iterator[tuple[slice, sparse.csr_matrix]]:
    """Each block of rows, with its place."""
    for start in range(0, max(counts.shape[0], 1), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        yield rows, counts[rows]


class DiskStrings(_RaggedRows, Sequence[str]):
    """A read-only sequence of strings in the files `<stem>.utf8` and `<stem>.offsets`."""

    def __init__(self, stem: Path) -> None:
        self._path = stem.resolve().with_suffix(".utf8")
        super().__init__(self._path.with_suffix(".offsets"))

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: Rows) -> list[str]: ...
    def __getitem__(self, rows: int | Rows) -> str | list[str]:
        if isinstance(rows, int | np.integer):
            return self[[rows]][0]
        starts, ends = self._spans(rows)
        raw = _read_spans(self._path, np.uint8, starts, ends).tobytes()
        return [raw[a:b].decode() for a, b in pairwise([0, *np.cumsum(ends - starts).tolist()])]

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), BLOCK_ROWS):
            yield from self[start : start + BLOCK_ROWS]

    @staticmethod
    def append(stem: Path, strings: Iterable[str]) -> None:
        with stem.with_suffix(".utf8").open("ab") as data, stem.with_suffix(".offsets").open("ab") as offsets:
            ends, end = array("q", [] if offsets.tell() else [0]), data.tell()
            for string in strings:
                end += data.write(string.encode(errors="replace"))
                ends.append(end)
            offsets.write(ends)
