"""What the name of a column says, and what its cells look like."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from textsmm.corpus.options import CorpusOptions

SAMPLE_ROWS = 2000
# For each role, its own name, which outranks the usual names, which outrank the last.
ROLE_NAMES = {
    "text": "text | texts content body document doc message review sentence abstract comment tweet article "
    "fulltext reviewtext commenttext",
    "label": "label | labels class category topic target sentiment tag genre intent classname "
    "| tags categories topics",
    "id": "id | docid documentid textid uid uuid filename",
    "split": "split | subset partition set",
}
# These mark a header too, but say nothing sure of a column's role.
_OTHER_NAMES = (
    "answer date description feedback headline name notes query question response subject summary title"
)
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?")
# Amounts, dates, codes, addresses and file names.
_CODE = re.compile(
    r"[\W\d]*\d([\W\dTZ]|[AP]M)*|(?=\S*\d)[!-~]+|\S*[/\\@]\S+|\S+\.[a-z]\w{1,3}"
    r"|(?i:.*\.(pdf|docx?|txt|html?|eml|jpe?g|png|wav|mp3))"
)
# About a word of Chinese or Japanese, of Thai and its neighbours, or of any other script.
_WORD = re.compile(
    r"[\u3040-\u9fff]{2}|[\u0e00-\u109f\u1780-\u17ff]{4}|[^\s\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]+"
)


def simplified(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold()) or str(name).strip()


def given_names(options: CorpusOptions) -> set[str]:
    """The names of columns that the user or the model asks for, simplified."""
    values = [value for key, value in options if key.endswith(("_column", "_columns"))]
    names = [name for value in values for name in (value if isinstance(value, list) else [value])]
    names += options.trained_on.text_columns if hasattr(options, "trained_on") else ()
    return {
        simplified(n) for n in names if isinstance(n, str) and n not in ("none", "all") and not n.isdigit()
    }


def known_names(options: CorpusOptions) -> set[str]:
    return {*" ".join([*ROLE_NAMES.values(), _OTHER_NAMES]).split(), *given_names(options)} - {"|"}


def cell_text(value: Any) -> str:
    """A cell as it was typed: only a true null is empty, and a whole number has no decimal point."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list):
        return ", ".join(map(cell_text, value))
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def words(cell: str) -> int:
    """Roughly how many words a cell starts with. Three are prose."""
    return len(_WORD.findall(cell[:80]))


def is_code(cell: str) -> bool:
    return len(cell) < 300 and _CODE.fullmatch(cell) is not None


class Profile:
    """The filled cells of one column, in a sample of rows."""

    def __init__(self, rows: Sequence[Sequence[Any]], column: int) -> None:
        values = [row[column] for row in rows if -len(row) <= column < len(row)]
        self.cells = [cell for value in values if (cell := cell_text(value).strip())]
        self.counts = Counter(self.cells)
        self.is_nested = any(isinstance(value, list | dict) for value in values)
        self.is_sparse = len(self.cells) < len(rows) // 10
        # A few cells from all over the sample are enough for what needs a regular expression.
        self.some = self.cells[:: 1 + len(self.cells) // 100]

    @cached_property
    def is_prose(self) -> bool:
        return most(words(cell) >= 3 for cell in self.some)

    @cached_property
    def is_coded(self) -> bool:
        return most(map(is_code, self.some))

    @cached_property
    def is_numeric(self) -> bool:
        return most(NUMBER.fullmatch(cell) for cell in self.some)

    @cached_property
    def is_date(self) -> bool:
        return not self.is_numeric and most(re.fullmatch(r"[\W\dTZ]{6,}", cell) for cell in self.some)

    @cached_property
    def is_categorical(self) -> bool:
        """Short values that repeat."""
        filled = len(self.cells)
        return (
            0 < len(self.counts) <= max(filled / 2, min(filled - 1, 5)) and max(map(len, self.counts)) <= 60
        )

    @property
    def is_key(self) -> bool:
        """What a label, an id or a date looks like, and a piece of a sentence does not."""
        return (self.is_categorical and not self.is_prose) or self.is_coded


def most(truths: Iterable[object], share: float = 0.5) -> bool:
    found = list(map(bool, truths))
    return sum(found) > share * len(found)
