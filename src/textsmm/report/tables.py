"""Tables of text, built once and shown on the page and in the terminal."""

from collections.abc import Sequence
from typing import NamedTuple

from textsmm.report.scores import BLANK


class Cell(NamedTuple):
    """`detail` is small print after the text. `style` is "", "best", "quoted", "above" or "below"."""

    text: str = BLANK
    detail: str = ""
    style: str = ""

    @property
    def is_blank(self) -> bool:
        return self.text == BLANK

    @property
    def plain(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


class Table:
    """Each row maps headings to cells, and columns that are blank throughout are left out.

    The first `text_columns` headings are of words, and the rest of numbers.
    """

    def __init__(
        self, rows: Sequence[dict[str, Cell]], title: str = "", note: str = "", text_columns: int = 1
    ) -> None:
        headings = list(dict.fromkeys(heading for row in rows for heading in row))
        self.header = [name for name in headings if not all(row.get(name, Cell()).is_blank for row in rows)]
        self.rows = [[row.get(name, Cell()) for name in self.header] for row in rows]
        self.text_columns = len({*headings[:text_columns]} & {*self.header})
        self.title, self.note = title, note


def setting(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def symbol(parameter: str) -> str:
    return {"gamma": "γ", "lam": "λ", "n_components": "K"}.get(parameter, parameter)
