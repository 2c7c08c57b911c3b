"""CSV and its relatives: finding the separator, and never letting a stray quote swallow rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from statistics import mode
from typing import Any

from textsmm.corpus.formats.cells import SAMPLE_ROWS, Profile, count_names, given_names, most
from textsmm.corpus.formats.headers import MAX_TITLE_ROWS, filled, grid_table, shape
from textsmm.corpus.formats.tables import Rows, Table
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError, remedy

# The rarest in prose comes first, and wins a tie.
SEPARATORS = "\t;|,"
SNIFF_LINES = 300


def delimited_table(
    lines: Iterator[str], kind: str, options: CorpusOptions, notes: list[str]
) -> Table | None:
    """The table in a file of kind "csv", "tsv" or "text"; none if it has one document a line."""
    csv.field_size_limit(2**31 - 1)
    head, separator = list(islice(lines, SAMPLE_ROWS)), options.separator
    if declared := head and re.fullmatch(r'"?sep=([^"\n])"?\s*', head[0]):  # Excel's way of naming it.
        head[0], separator = "\n", separator or declared[1]
    sample, usual = head[:SNIFF_LINES], {"csv": ",", "tsv": "\t"}.get(kind)
    quote = options.quote_char or _find_quote(sample)
    found = separator or _find_separator(sample, usual, quote, given_names(options))
    if not (mark := found or usual):
        return None
    if mark == quote:
        raise InputError(f"{mark!r} cannot both part and enclose cells")
    shown = "tabs" if mark == "\t" else repr(mark)
    notes.append(f"Read as a table separated by {shown}." if found else "Read as a table of one column.")
    # In some files a space follows every separator. In the others, such a space is part of a text.
    parsed = csv.reader(sample if found else [], delimiter=mark, quotechar=quote)
    spaced = most((row[1][:1] == " " for row in parsed if len(row) > 1), 0.9)
    dialect = csv.reader([], delimiter=mark, quotechar=quote, strict=True, skipinitialspace=spaced).dialect
    rows = _rows(chain(head, lines), dialect, head if found else [], options.quoting, notes)
    table = grid_table(rows if found else _one_column(rows, mark, options.quoting, notes), options, notes)
    if spaced and mark != "\t" and not (table.names or separator):
        advice = f"{remedy('separator', shown)}, or {remedy('format', 'lines')}"
        raise InputError(f"{shown} could part columns or belong to the text: {advice}")
    return table._replace(separator=mark, unit="line")


def _one_column(rows: Rows, mark: str, quoting: bool | None, notes: list[str]) -> Rows:
    """Two stray quotes look like one text with line breaks, but not where separators go unquoted."""
    first_break, unquoted = 0, False
    advice = f"{remedy('quoting', False)} if each line is a document"
    for number, row in rows:
        text = mark.join(row)
        unquoted |= len(row) > 1
        if not first_break and quoting is None and "\n" in text:
            first_break = number
        if first_break and unquoted:
            raise InputError(
                f"the quote on line {first_break} joins several lines: {advice}, or {remedy('quoting', True)}"
            )
        yield number, [text] if row else []
    if first_break:
        notes.append(f"Quotes join lines into one text, first on line {first_break}; {advice}.")


def _find_quote(lines: list[str]) -> str:
    """The apostrophe, if it encloses more cells than the double quote does, and nearly all that it opens."""
    text, edge = "".join(lines), f"[^{SEPARATORS}\n]"
    double, single = (len(re.findall(f"(?<!{edge}){q}(?:[^{q}]|{q}{q})*+{q}(?!{edge})", text)) for q in "\"'")
    return "'" if single > double and single >= 0.8 * len(re.findall(f"(?<!{edge})'", text)) else '"'


def _find_separator(lines: list[str], usual: str | None, quote: str, given: set[str]) -> str | None:
    """Prose is full of commas, so a separator needs a header, or a column that is plainly not prose."""
    scores = {}
    starts_with_name = count_names(filled(lines)[:1], given)  # Then it is the header of one column.
    for separator in SEPARATORS.replace(quote, ""):
        rows = list(filter(filled, csv.reader(lines, delimiter=separator, quotechar=quote)))
        if not (split := [row for row in rows if len(row) > 1]):
            continue
        top = [row for row in rows[:MAX_TITLE_ROWS] if len(row) > 1 and max(map(len, row)) <= 80]
        n_names = max((count_names(row, given) for row in top), default=0)
        columns = [Profile(split, i) for i in (-1, *range(min(mode(map(len, split)) - 1, 10)))]
        has_key, share = any(column.is_key for column in columns), len(split) / len(rows)
        unspaced = separator == "\t" or not most(row[1][:1] == " " for row in split)
        if separator == "\t":  # Rare in prose, except as an indent.
            plausible = sum(bool(column.cells) for column in columns) > 1
        elif usual and not starts_with_name:
            plausible = has_key or unspaced
        else:
            plausible = unspaced and (n_names > 0 or (has_key and len(rows) > 2))
        regular = plausible and share >= (0.5 if separator == usual else 0.8)
        if n_names > 1 or regular or (n_names and usual and (unspaced or len(rows[0]) > 1)):
            scores[separator] = (n_names if unspaced or n_names > 1 else 0, has_key and unspaced, share)
    return max(scores, key=scores.__getitem__, default=None)


class _RowPattern:
    """What a file's first rows look like, to tell a text with line breaks from rows between stray quotes."""

    def __init__(self, head: list[str], dialect: Any) -> None:
        self.head, self.mark, self.quote = head, dialect.delimiter, dialect.quotechar
        rows = csv.reader(head[:SNIFF_LINES], dialect, strict=False)
        self.width = mode([len(row) for row in rows if len(row) > 1] or [1])
        # A program that quotes a separator or doubles a quote is trusted with one line break.
        s, q = re.escape(self.mark), re.escape(self.quote)
        escaped_cell = f"(?m)(^|{s}){q}[^{q}{s}\n]*({s}|{q}{q})([^{q}\n]|{q}{q})*+{q}({s}|$)"
        self.trusted_lines = 2 if re.search(escaped_cell, "".join(head)) else 1

    @cached_property
    def _edges(self) -> Counter[tuple[int, str]]:
        """The shapes of the first and last cells, where labels and ids stand."""
        rows = (line.split(self.mark) for line in self.head if self.mark in line)
        shapes = ((i, shape(row[i])) for row in rows for i in (0, -1) if self.quote not in row[i])
        return Counter(edge for edge in shapes if edge[1])

    def signs(self, lines: list[str], n_tabs: int) -> int:
        """That these lines are rows: a label or id at the edge of each, and tabs, which texts seldom have."""
        rows = [line.split(self.mark) for line in lines if line.strip()]
        has_edges = all(
            len(row) >= self.width and any(self._edges[i, shape(row[i])] > 1 for i in (0, -1)) for row in rows
        )
        has_tabs = self.mark == "\t" and all(len(filled(row)) > 1 and len(row) > n_tabs for row in rows)
        return has_edges + has_tabs


def _rows(
    source: Iterator[str], dialect: Any, head: list[str], quoting: bool | None, notes: list[str]
) -> Rows:
    """Parse quotes strictly, but take a line as written if its quote would fail, or swallow whole rows."""
    mark, quote, pattern = dialect.delimiter, dialect.quotechar, _RowPattern(head, dialect)
    number, stray, put_back = 1, 0, list[str]()

    def read_on(taken: list[str]) -> Iterator[str]:
        while line := put_back.pop() if put_back else next(source, ""):
            taken.append(line)
            yield line

    while line := put_back.pop() if put_back else next(source, ""):
        taken, cells = [line], None
        if quote in line and quoting is not False:
            try:
                cells = next(csv.reader(chain([line], read_on(taken)), dialect))
            except csv.Error:
                if quoting or not pattern.signs(taken[1:2], 1):
                    advice = f"mend it, or {remedy('quoting', False)} if quotes are plain text in this file"
                    raise InputError(f"the quote on line {number} is not closed properly: {advice}") from None
            is_doubtful = len(taken) > pattern.trusted_lines and pattern.width > 1 and not quoting
            if cells and is_doubtful and "".join(taken).count(quote) <= 2:
                signs = pattern.signs(taken, len(cells) - 1)
                if signs == 1:
                    raise InputError(
                        f"the quote on line {number} runs to line {number + len(taken) - 1}, over what look "
                        f"like rows: {remedy('quoting', True)} for one text, or {remedy('quoting', False)}"
                    )
                cells = None if signs else cells
            if cells is None:
                put_back += reversed(taken[1:])
                taken, stray = [line], stray + 1
        yield number, cells or (line.rstrip("\n").split(mark) if line != "\n" else [])
        number += len(taken)
    if stray:
        notes.append(f"Rows with a stray quote, kept as text: {stray:,}; {remedy('quoting', True)} to stop.")
