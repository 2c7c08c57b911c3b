"""CSV and its relatives: finding the separator, and never letting a stray quote swallow rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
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
    quote, usual = options.quote_char or _find_quote(head[:SNIFF_LINES]), {"csv": ",", "tsv": "\t"}.get(kind)
    found = separator or _find_separator(head[:SNIFF_LINES], usual, quote, given_names(options))
    if not (mark := found or usual):
        return None
    if mark == quote:
        raise InputError(f"{mark!r} cannot both part and enclose cells")
    shown = "tabs" if mark == "\t" else repr(mark)
    notes.append(f"Read as a table separated by {shown}." if found else "Read as a table of one column.")
    # In some files a space follows every separator. In the others, such a space is part of a text.
    parsed = csv.reader(head[:SNIFF_LINES] if found else [], delimiter=mark, quotechar=quote)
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
    first_break, unquoted, advice = 0, False, f"{remedy('quoting', False)} if each line is a document"
    for number, row in rows:
        text, unquoted = mark.join(row), unquoted or len(row) > 1
        first_break = first_break or number * (quoting is None and "\n" in text)
        if first_break and unquoted:
            raise InputError(
                f"the quote on line {first_break} joins several lines: {advice}, or {remedy('quoting', True)}"
            )
        yield number, row and [text]
    if first_break:
        notes.append(f"Quotes join lines into one text, first on line {first_break}; {advice}.")


def _find_quote(lines: list[str]) -> str:
    """The apostrophe, if it encloses more cells than the double quote does, and nearly all that it opens."""
    text, edge = "".join(lines), f"[^{SEPARATORS}\n]"
    double, single = (len(re.findall(f"(?<!{edge}){q}(?:[^{q}]|{q}{q})*+{q}(?!{edge})", text)) for q in "\"'")
    return "'" if single > double and single >= 0.8 * len(re.findall(f"(?<!{edge})'", text)) else '"'


def _find_separator(lines: list[str], usual: str | None, quote: str, given: set[str]) -> str | None:
    """Prose is full of commas, so a separator needs a header, or a column that is plainly not prose."""
    scores, lone_name = {}, count_names(filled(lines)[:1], given)
    for separator in SEPARATORS.replace(quote, ""):
        rows = list(filter(filled, csv.reader(lines, delimiter=separator, quotechar=quote)))
        if not (split := [row for row in rows if len(row) > 1]):
            continue
        top = [row for row in rows[:MAX_TITLE_ROWS] if len(row) > 1 and max(map(len, row)) <= 80]
        names = max((count_names(row, given) for row in top), default=0)
        columns = [Profile(split, i) for i in (-1, *range(min(mode(map(len, split)) - 1, 10)))]
        keyed, share = any(column.is_key for column in columns), len(split) / len(rows)
        tight = separator == "\t" or not most(row[1][:1] == " " for row in split)
        if separator == "\t":  # Rare in prose, except as an indent.
            plausible = sum(bool(column.cells) for column in columns) > 1
        elif usual and not lone_name:
            plausible = keyed or tight
        else:
            plausible = tight and (names > 0 or (keyed and len(rows) > 2))
        regular = plausible and share >= (0.5 if separator == usual else 0.8)
        if names > 1 or regular or (names and usual and (tight or len(rows[0]) > 1)):
            scores[separator] = (names if tight or names > 1 else 0, keyed and tight, share)
    return max(scores, key=scores.__getitem__, default=None)


def _rows(
    source: Iterator[str], dialect: Any, head: list[str], quoting: bool | None, notes: list[str]
) -> Rows:
    """Parse quotes strictly, but take a line as written if its quote would fail, or swallow whole rows."""
    mark, quote, again = dialect.delimiter, dialect.quotechar, list[str]()
    plain = (line.split(mark) for line in head if mark in line)
    width = mode(
        [len(row) for row in csv.reader(head[:SNIFF_LINES], dialect, strict=False) if row[1:]] or [1]
    )
    # The shapes of the first and last cells, where labels and ids stand.
    ends = ((i, shape(row[i])) for row in plain for i in (0, -1) if quote not in row[i])
    edges: Counter[tuple[int, str]] = Counter()

    def signs_of_rows(lines: list[str], tabs: int) -> int:
        """Two at most: labels or ids at the edge of each line, and tabs, which are rare inside a text."""
        edges.update(end for end in ends if end[1])  # Counted at the first call, as most files need none.
        rows = [line.split(mark) for line in lines if line.strip()]
        edged = all(len(row) >= width and max(edges[i, shape(row[i])] for i in (0, -1)) > 1 for row in rows)
        return edged + (mark == "\t" and all(len(filled(row)) > 1 and len(row) > tabs for row in rows))

    def further(taken: list[str]) -> Iterator[str]:
        while line := again.pop() if again else next(source, ""):
            taken.append(line)
            yield line

    # A program that quotes a separator or doubles a quote is trusted with a line break.
    s, q, number, stray = re.escape(mark), re.escape(quote), 1, 0
    needed = f"(?m)(^|{s}){q}[^{q}{s}\n]*({s}|{q}{q})([^{q}\n]|{q}{q})*+{q}({s}|$)"
    trusted = 2 if re.search(needed, "".join(head)) else 1
    while line := again.pop() if again else next(source, ""):
        taken, cells = [line], None
        if quote in line and quoting is not False:
            try:
                cells = next(csv.reader(chain([line], further(taken)), dialect))
            except csv.Error:
                if quoting or not signs_of_rows(taken[1:2], 1):
                    advice = f"mend it, or {remedy('quoting', False)} if quotes are plain text in this file"
                    raise InputError(f"the quote on line {number} is not closed properly: {advice}") from None
            if cells and len(taken) > trusted and width > 1 and not quoting:
                signs = "".join(taken).count(quote) <= 2 and signs_of_rows(taken, len(cells) - 1)
                if signs == 1:
                    raise InputError(
                        f"the quote on line {number} runs to line {number + len(taken) - 1}, over what look "
                        f"like rows: {remedy('quoting', True)} for one text, or {remedy('quoting', False)}"
                    )
                cells = None if signs else cells
            if cells is None:
                again += reversed(taken[1:])
                taken, stray = [line], stray + 1
        yield number, cells or (line.rstrip("\n").split(mark) if line != "\n" else [])
        number += len(taken)
    if stray:
        notes.append(f"Rows with a stray quote, kept as text: {stray:,}; {remedy('quoting', True)} to stop.")
