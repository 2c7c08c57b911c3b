"""From cells to classes: folding what nobody can see, and refusing what is not a class."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, count
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse

from textsmm.corpus.options import CorpusOptions, NewDocumentsOptions
from textsmm.corpus.records import as_labels
from textsmm.errors import InputError, remedy

_INVISIBLE = regex.compile(r"[\p{Cf}\p{Variation_Selector}]")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?([eE][-+]?\d+)?")
# Measurements with fractions are refused beyond the first number of values, and whole ones beyond the second.
FEW_CLASSES, MANY_CLASSES = 20, 100


def _folded(label: str) -> str:
    label = label.encode(errors="backslashreplace").decode()  # A folder's name need not be valid Unicode.
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", label)).split())


def _parted(label: str, separator: str) -> list[str]:
    """The labels in a cell, which may be a list as pandas writes it."""
    if label.startswith("[") and label.endswith("]"):
        return [part.strip().strip("'\"") for part in label[1:-1].split(separator)]
    return [part.strip() for part in label.split(separator)]


def _number(label: str) -> float | None:
    return float(label.replace(",", ".")) if _NUMBER.fullmatch(label) else None


class LabelReader:
    """Cleans the labels of each batch, and judges them all at the end."""

    def __init__(self, options: CorpusOptions) -> None:
        self.options = options
        self.cells: Counter[Any] = Counter()
        self.cleaned: dict[Any, tuple[str, ...]] = {}

    def read(self, cells: list[Any]) -> list[Any]:
        """`cells` hold none, a string or a tuple of strings."""
        if self.options.label_column == "none":
            return [None] * len(cells)
        self.cells.update(cells)
        self.cleaned |= {cell: self._clean(cell) for cell in set(cells) - self.cleaned.keys()}
        return as_labels([self.cleaned[cell] for cell in cells])

    def _clean(self, cell: str | tuple[str, ...] | None) -> tuple[str, ...]:
        labels = [cell] if isinstance(cell, str) else list(cell or ())
        if (separator := self.options.label_separator) not in (None, "none"):
            labels = [part for label in labels for part in _parted(label.strip(), separator)]
        return tuple(dict.fromkeys(filter(None, map(_folded, labels))))

    def finish(self, notes: list[str]) -> None:
        sizes: Counter[str] = Counter()
        for cell, times in self.cells.items():
            sizes.update(dict.fromkeys(self.cleaned[cell], times))
        single = [cell for cell in self.cells if isinstance(cell, str)]
        if self.options.label_separator is None and not isinstance(self.options, NewDocumentsOptions):
            _refuse_measurements(sizes)
            _refuse_joined({label for cell in single for label in self.cleaned[cell]})
        if several := sum(times for cell, times in self.cells.items() if len(self.cleaned[cell]) > 1):
            notes.append(f"Documents with several labels: {several:,}.")
        if folded := [c for c in single if _folded(c) != c.strip() and _folded(c) in self.cells]:
            notes.append(f"Labels that differ only invisibly are one class, such as {folded[0]!a:.60}.")
        alike = defaultdict(list)
        for label in sizes:
            spelling = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            alike[spelling if (number := _number(label)) is None else number].append(label)
        if clashes := [labels for labels in alike.values() if len(labels) > 1]:
            notes.append(
                "Some labels differ only in case or in how they are written, and are separate classes, "
                f"such as {clashes[0][0]!r:.60} and {clashes[0][1]!r:.60}."
            )


def encode_labels(
    sets: Sequence[Sequence[str]], rows: NDArray[Any], *, several: bool = False
) -> tuple[list[str], NDArray[Any], sparse.csr_matrix | None]:
    """The classes, each document's rarest one, and all of each document's if any has several.

    Document d has the labels `sets[rows[d]]`.
    """
    classes = sorted(set(chain.from_iterable(sets)))
    ranks = dict(zip(classes, count()))
    codes = [sorted(map(ranks.__getitem__, labels)) for labels in sets]
    offsets = np.cumsum([0, *map(len, codes)])
    entries = (np.ones(offsets[-1], bool), list(chain.from_iterable(codes)), offsets)
    matrix = sparse.csr_matrix(entries, (len(codes), len(classes)))[rows]
    sizes = np.bincount(matrix.indices, minlength=len(classes))
    rarest = np.array([min(labels, key=sizes.__getitem__, default=-1) for labels in codes])
    return classes, rarest[rows], matrix if several or max(map(len, codes)) > 1 else None


def _refuse_measurements(sizes: Counter[str]) -> None:
    numbers = [number for number in map(_number, sizes) if number is not None]
    has_fractions = len(numbers) > FEW_CLASSES and any(number % 1 for number in numbers)
    are_scattered = len(numbers) > MANY_CLASSES and 3 * list(sizes.values()).count(1) > len(sizes)
    if len(numbers) > 0.9 * len(sizes) and (has_fractions or are_scattered):
        raise InputError(
            f"the labels are {len(sizes):,} different numbers, which look like measurements: put them in "
            f"bins, or {remedy('label_column', 'none')} and regress on the vectors; if each is a class, "
            f"{remedy('label_separator', 'none')}"
        )


def _refuse_joined(labels: set[str]) -> None:
    """Cells hold several labels if their parts are also labels alone, or come again in many other cells."""
    for separator in ",;|/+ ":
        cells = {label: list(filter(None, _parted(label, separator))) for label in sorted(labels)}
        alone = {parts[0] for parts in cells.values() if len(parts) == 1}
        uses = Counter(chain.from_iterable(cells.values()))
        recurs = {label: [uses[p] > 1 for p in parts] for label, parts in cells.items() if len(parts) > 1}
        if separator in ",;|":  # With a space, as in "Food, drink", it may be one name: all parts must recur.
            joined = [label for label in recurs if (all if f"{separator} " in label else any)(recurs[label])]
        else:
            joined = [label for label in recurs if alone.issuperset(cells[label])]
        if len(joined) >= (1 if separator in ",;|" else 5):
            raise InputError(
                f"cells such as {joined[0]!r:.60} seem to hold several labels: "
                f"{remedy('label_separator', repr(separator))}, or {remedy('label_separator', 'none')} if "
                "each cell is one class"
            )
