"""What the name of a column says, and what its cells look like."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from textsmm.corpus.options import CorpusOptions

SAMPLE_ROWS = 2000
# For each role, its usual names, which its own name outranks.
ROLE_NAMES = {
    "text": "texts content body document doc message review sentence abstract comment tweet article "
    "fulltext reviewtext commenttext",
    "label": "labels class category topic target sentiment tag genre intent classname",
    "id": "docid documentid textid uid uuid filename",
    "split": "subset partition set",
}
# Often extra to the one label that counts, so they come last.
TAG_NAMES = ("tags", "categories", "topics")
TITLE_NAMES = ("title", "subject", "headline")
# These mark a header too, but say nothing sure of a column's role.
_OTHER_NAMES = (
    "answer comments date description feedback name notes query question response reviews summary "
    "beschreibung frase kommentar tekst testo texte texto текст 文本 内容 本文 テキスト النص पाठ ข้อความ"
)
# About a word of Chinese or Japanese, of Thai and its neighbours, or of any other script.
_WORD = re.compile(
    r"[\u3040-\u9fff]{2}|[\u0e00-\u109f\u1780-\u17ff]{4}|[^\s\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]+"
)
# A cell is of the first kind that fits. Codes are amounts, serial numbers, addresses and file names.
_KINDS = {
    "number": r"[-+]?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d+)?",
    "date": r"(?=.*\d)[\W\dTZ]{6,}([AP]M)? ?(UTC|GMT\S*)?",
    "code": r"[^<>\n]{0,60}<[^\s<>@]+@[^\s<>]+>|"
    r"[\W\d]*\d\W*|(?=.*[\d/\\@])[!-~]+|.*\w\.(?!com|org|net)([a-z][a-z\d]{1,3}|PDF|JPG|TXT|DOCX?)",
}
_KIND = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items()))


def simplified(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold()) or str(name).strip()


_ALL_NAMES = " ".join([*ROLE_NAMES, *ROLE_NAMES.values(), *TAG_NAMES, *TITLE_NAMES, _OTHER_NAMES])
_KNOWN = set(map(simplified, _ALL_NAMES.split()))


def given_names(options: CorpusOptions) -> set[str]:
    """The names of columns that the user or the model asks for, simplified."""
    values = [value for key, value in options if key.endswith(("_column", "_columns"))]
    names = [name for value in values for name in (value if isinstance(value, list) else [value])]
    names += options.trained_on.text_columns if hasattr(options, "trained_on") else ()
    return {simplified(name) for name in names if name and not str(name).isdigit()} - {"none", "all"}


def count_names(cells: Iterable[str], given: set[str]) -> int:
    """How many of the cells are usual names of columns, or `given` ones."""
    return sum(len(cell) <= 60 and ((name := simplified(cell)) in _KNOWN or name in given) for cell in cells)


def cell_text(value: Any) -> str:
    """A cell as it was typed: only a true null is empty, and a whole number has no decimal point."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, list):
        return ", ".join(map(cell_text, value))
    if isinstance(value, bytes):
        return value.decode()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def kept_text(value: Any) -> str:
    """As `cell_text`, but a list is written as JSON, so that its items can be told apart again."""
    if isinstance(value, list):
        return json.dumps(list(map(cell_text, value)), ensure_ascii=False)
    return cell_text(value)


def count_words(cell: str) -> int:
    """Roughly how many words a cell starts with."""
    return len(_WORD.findall(cell[:80]))


def kind_of(cell: str) -> str:
    """One of number, date, code, prose (three words or more) and words."""
    match = _KIND.fullmatch(cell) if len(cell) < 300 else None
    return str(match.lastgroup) if match else "prose" if count_words(cell) >= 3 else "words"


def most(truths: Iterable[object], share: float = 0.5) -> bool:
    """Like `all` and `any`: whether more than this share are true."""
    found = list(map(bool, truths))
    return sum(found) > share * len(found)


class Profile:
    """The filled cells of one column in a sample of rows. `place` counts the columns from 0."""

    def __init__(self, rows: Sequence[Sequence[Any]], place: int, name: str = "") -> None:
        values = [row[place] for row in rows if -len(row) <= place < len(row)]
        self.place, self.name, self.simple_name = place, name, simplified(name)
        self.cells = [cell for value in values if (cell := cell_text(value).strip())]
        self.counts, self.size = Counter(self.cells), len(self.cells)
        self.is_nested = any(isinstance(value, list | dict) for value in values)
        self.is_sparse = self.size < len(rows) // 10
        # A few cells from all over the sample are enough for what needs a regular expression.
        self.sample = self.cells[:: 1 + self.size // 100]
        few = max(self.size / 2, min(self.size - 1, 5))
        self.is_categorical = 0 < len(self.counts) <= few and max(map(len, self.counts)) <= 60

    @cached_property
    def kind(self) -> str:
        """That of most cells. A mixture is of codes if most cells have no words, and else of words."""
        kinds = list(map(kind_of, self.sample))
        mixed = "code" if most(kind in _KINDS for kind in kinds) else "words"
        return next((kind for kind in set(kinds) if 2 * kinds.count(kind) > len(kinds)), mixed)

    @property
    def is_key(self) -> bool:
        """What a label, an id or a date looks like, and a piece of a sentence does not."""
        return self.kind in _KINDS or (self.is_categorical and self.kind != "prose")
