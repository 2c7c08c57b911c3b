"""Which column of a table is the text, the label, the id and the split."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from textsmm.corpus.options import Column, CorpusOptions, NewDocumentsOptions
from textsmm.corpus.records import SPLIT_NAMES, UNLABELLED_NAMES, Record
from textsmm.errors import InputError

SAMPLE_ROWS = 2000
# For each role, its own name first, which wins over the rest.
ROLE_NAMES = {
    "text": "text texts content body document doc message review sentence abstract comment tweet article "
    "fulltext reviewtext commenttext",
    "label": "label labels class category topic target sentiment tag genre intent classname",
    "id": "id docid documentid textid uid uuid filename",
    "split": "split subset partition set",
}
_SPLITS = {"": "", **SPLIT_NAMES, **dict.fromkeys(UNLABELLED_NAMES, "train")}

Row = tuple[int, Sequence[Any]]


@dataclass
class Table:
    """Rows with their line or row numbers. A column without a name has an empty one.

    `separator` is set where an unquoted one may have spilled the text into further cells.
    """

    names: list[str]
    rows: Iterator[Row]
    separator: str | None = None
    unit: str = "row"


def simplified(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold()) or str(name).strip()


def named_columns(options: CorpusOptions) -> list[str]:
    """The column names that the user gave, simplified."""
    values = [value for key, value in options if key.endswith("_column")]
    names = chain.from_iterable(value if isinstance(value, list) else [value] for value in values)
    return [
        simplified(name) for name in names if isinstance(name, str) and name != "none" and not name.isdigit()
    ]


def cell_text(value: Any) -> str:
    """A cell as it was typed: only a true null is empty, and a whole number has no decimal point."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[\d.,:/ -]*\d", cell) is not None


def is_prose(cells: list[str]) -> bool:
    """Most cells have several words, or are in a script without spaces."""
    wordy = sum(
        cell.count(" ") >= 2 or len(cell.encode(errors="replace")) - len(cell) >= 10 for cell in cells
    )
    return wordy > len(cells) / 2


def is_categorical(cells: list[str]) -> bool:
    """Short values that repeat."""
    distinct = set(cells)
    repeats = len(distinct) <= (len(cells) - 1 if len(cells) < 50 else len(cells) / 2)
    return repeats and max(map(len, distinct)) <= 60


class _Chooser:
    """Takes the columns that the user named, then those with a usual name, then those that look the part."""

    def __init__(self, names: list[str], sample: list[Row], options: CorpusOptions) -> None:
        self.names = names
        self.cells = [
            [cell for _, row in sample if i < len(row) and (cell := cell_text(row[i]).strip())]
            for i in range(len(names))
        ]
        self.size = len(sample)
        # A sparse column without a name holds only what spilled over from the text.
        self.real = [i for i, cells in enumerate(self.cells) if names[i] or len(cells) > self.size / 2]
        self.chosen: dict[str, list[int]] = {}
        for role in (*ROLE_NAMES, "group"):
            if (given := getattr(options, f"{role}_column")) not in (None, []):
                wanted = given if isinstance(given, list) else [given]
                self.chosen[role] = (
                    [] if given == "none" and role != "text" else [self._find(role, c) for c in wanted]
                )
        self.optional: tuple[str, ...] = ()
        if isinstance(options, NewDocumentsOptions):
            self.optional = ("label", "split")
            if "text" not in self.chosen and (trained_on := options.trained_on.text_columns):
                self.chosen["text"] = [self._find("text", name) for name in trained_on]
        for role, usual in ROLE_NAMES.items():
            matches = [i for i in self._free() if simplified(names[i]) in usual.split()]
            if role == "split":
                matches = [i for i in matches if simplified(names[i]) == role or self._holds_splits(i)]
            self._take(role, [i for i in matches if simplified(names[i]) == role] or matches)
        self._take("split", [i for i in self._free() if self._holds_splits(i) and "label" in self.chosen])
        self._take("text", self._texts())
        self._take("split", [i for i in self._free() if self._holds_splits(i)])
        self._take("label", self._labels())
        self._take("id", self._ids()[:1])

    def title(self, column: int) -> str:
        return repr(self.names[column]) if self.names[column] else f"column {column + 1}"

    def _titles(self, columns: Sequence[int]) -> str:
        return ", ".join(map(self.title, columns[:20]))

    def _free(self) -> list[int]:
        taken = set(chain.from_iterable(self.chosen.values()))
        return [i for i in range(len(self.names)) if i not in taken]

    def _find(self, role: str, wanted: Column) -> int:
        everything = range(len(self.names))
        matches = (
            [i for i in everything if self.names[i] == wanted]
            or [i for i in everything if str(i + 1) == str(wanted)]
            or [i for i in everything if simplified(self.names[i]) == simplified(wanted)]
        )
        if len(matches) != 1:
            problem = "several columns" if matches else "no column"
            raise InputError(f"{role}_column {wanted!r} matches {problem} of {self._titles(everything)}")
        return matches[0]

    def _take(self, role: str, candidates: list[int]) -> None:
        if role in self.chosen or not candidates or (len(candidates) > 1 and role in self.optional):
            return
        if len(candidates) > 1:
            advice = "one of them, or to a list to join them" if role == "text" else "one of them, or to none"
            raise InputError(f"the {role} could be {self._titles(candidates)}: set {role}_column to {advice}")
        self.chosen[role] = candidates

    def _holds_splits(self, column: int) -> bool:
        values = {cell.lower() for cell in self.cells[column]}
        return bool(values & SPLIT_NAMES.keys()) and values <= _SPLITS.keys()

    def _texts(self) -> list[int]:
        if "text" in self.chosen:
            return []
        free = [i for i in self._free() if i in self.real]
        worded = [i for i in free if not all(map(is_number, self.cells[i]))]
        varied = [i for i in worded if not is_categorical(self.cells[i])]
        prose = [i for i in worded if is_prose(self.cells[i])]
        candidates = [i for i in prose if i in varied] or prose or varied
        candidates = candidates or (worded if len(self.names) == 1 else [])
        if not candidates:
            raise InputError(
                f"none of {self._titles(range(len(self.names)))} looks like text: set text_column"
            )
        return candidates

    def _labels(self) -> list[int]:
        free = [i for i in self._free() if self.cells[i] and (self.names[i] or not any(self.names))]
        candidates = [i for i in free if is_categorical(self.cells[i])]
        # Two words in a tiny table are more likely its classes than its ids.
        tiny = len(free) == 1 and self.size <= 5 and not any(self.names)
        return candidates or [i for i in free if tiny and all(map(str.isalpha, self.cells[i]))]

    def _ids(self) -> list[int]:
        unique = [
            i for i in self._free() if len(set(self.cells[i])) == self.size and not is_prose(self.cells[i])
        ]
        return [
            i
            for i in unique
            if (i == 0 and not self.names[i]) or re.search(r"(?i:[\W_]id)$|Id$", self.names[i])
        ]

    def summary(self) -> str:
        roles = [f"{role} from {self._titles(columns)}" for role, columns in self.chosen.items() if columns]
        unused = [i for i in self._free() if i in self.real]
        return f"Took {', '.join(roles)}" + (f"; not used: {self._titles(unused)}." if unused else ".")


def table_records(table: Table, options: CorpusOptions, prefix: str, notes: list[str]) -> Iterator[Record]:
    """One record for each row. Without an id column, documents are numbered from 1."""
    sample = list(islice(table.rows, SAMPLE_ROWS))
    if not sample:
        return
    chooser = _Chooser(table.names, sample, options)
    notes.append(chooser.summary())
    texts = chooser.chosen["text"]
    others = [next(iter(chooser.chosen.get(role, [])), None) for role in ("id", "label", "split", "group")]
    used = [*texts, *(column for column in others if column is not None)]
    width = 1 + max(used + chooser.real)
    spilled = short = 0
    for number, (place, row) in enumerate(chain(sample, table.rows), 1):
        if len(row) < width:
            if table.separator and len(row) <= max(texts):
                raise InputError(
                    f"line {place} has {len(row)} of {width} cells: quote any text that has a line break"
                )
            short += table.separator is not None
            row = [*row, *[""] * (width - len(row))]
        if any(isinstance(row[i], list | dict) for i in used):
            raise InputError(f"{table.unit} {place} has a list or an object where one text or label belongs")
        text = "\n".join([cell_text(row[i]) for i in texts])
        if table.separator and (extra := [cell for cell in row[width:] if cell.strip()]):
            if texts[-1] != width - 1:
                raise InputError(
                    f"line {place} has more than {width} cells: quote any text with {table.separator!r}"
                )
            text, spilled = table.separator.join([text, *extra]), spilled + 1
        name, label, split, group = ("" if i is None else cell_text(row[i]).strip() for i in others)
        if split.lower() not in _SPLITS:
            raise InputError(
                f"{table.unit} {place} has the split {split!r:.40}: use train, validation or test, "
                "or set split_column to none"
            )
        label = unicodedata.normalize("NFC", label)
        yield Record(name or f"{prefix}{number}", text, label, _SPLITS[split.lower()], group)
    if spilled:
        notes.append(f"Rows whose text spilled into further cells, and was joined again: {spilled:,}.")
    if short:
        notes.append(f"Rows that end early, whose last cells were taken as empty: {short:,}.")
