"""CSV and its relatives: finding the separator, and never letting a stray quote swallow rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from textsmm.corpus.formats.cells import SAMPLE_ROWS, Profile, known_names, most
from textsmm.corpus.formats.headers import MAX_TITLE_ROWS, count_names, filled, grid_table
from textsmm.corpus.formats.tables import Table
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
    quote = options.quote_char or _find_quote(head[:SNIFF_LINES])
    usual = {"csv": ",", "tsv": "\t"}.get(kind)
    found = separator or _find_separator(head[:SNIFF_LINES], usual, quote, known_names(options))
    if not (mark := found or usual):
        return None
    if mark == quote:
        raise InputError(f"{mark!r} cannot both part and enclose cells")
    shown = "tabs" if mark == "\t" else repr(mark)
    notes.append(f"Read as a table separated by {shown}." if found else "Read as a table of one column.")
    parser = _Parser(mark, quote, head if found else [], options.quoting)
    rows = parser.rows(chain(head, lines), notes)
    table = grid_table(
        rows if found else ((n, [mark.join(row)] if row else row) for n, row in rows), options, notes
    )
    if not (table.names or separator) and mark != "\t" and parser.dialect.skipinitialspace:
        raise InputError(
            f"{shown} could part columns or belong to the text: {remedy('separator', shown)}, "
            f"or {remedy('format', 'lines')}"
        )
    return replace(table, separator=mark, unit="line")


def _find_quote(lines: list[str]) -> str:
    """The apostrophe, if it encloses more cells than the double quote does, and nearly all that it opens."""
    text, edge = "".join(lines), f"[^{SEPARATORS}\n]"
    double, single = (len(re.findall(f"(?<!{edge}){q}(?:[^{q}]|{q}{q})*+{q}(?!{edge})", text)) for q in "\"'")
    return "'" if single > double and single >= 0.8 * len(re.findall(f"(?<!{edge})'", text)) else '"'


def _find_separator(lines: list[str], usual: str | None, quote: str, known: set[str]) -> str | None:
    """Prose is full of commas, so a separator needs a header, or a column that is plainly not prose."""
    scores = {}
    lone_name = any(count_names([line], known) for line in [line for line in lines if line.strip()][:1])
    for separator in SEPARATORS.replace(quote, ""):
        parsed = csv.reader(lines, delimiter=separator, quotechar=quote)
        rows = [row for row in parsed if filled(row)]
        if not (split := [row for row in rows if len(row) > 1]):
            continue
        top = [row for row in rows[:MAX_TITLE_ROWS] if len(row) > 1 and max(map(len, row)) <= 80]
        names = max((count_names(row, known) for row in top), default=0)
        width = Counter(map(len, split)).most_common(1)[0][0]
        columns = [Profile(split, i) for i in (-1, *range(min(width - 1, 10)))]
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


class _Parser:
    """Parses quotes strictly. A line that cannot be parsed so is taken as written, if it is a whole row."""

    def __init__(self, separator: str, quote: str, sample: list[str], quoting: bool | None) -> None:
        self.separator, self.quote, self.quoting = separator, quote, quoting
        rows = [line.split(separator) for line in sample if separator in line]
        # In some files a space follows every separator. In the others, such a space is part of a text.
        parsed = csv.reader(sample[:SNIFF_LINES], delimiter=separator, quotechar=quote)
        spaced = most((row[1][:1] == " " for row in parsed if len(row) > 1), 0.9)
        self.dialect = csv.reader(
            [], delimiter=separator, quotechar=quote, strict=True, skipinitialspace=spaced
        ).dialect
        # A program that quotes a separator or doubles a quote is trusted with a line break.
        s, q = re.escape(separator), re.escape(quote)
        needed = f"(?m)(^|{s}){q}[^{q}{s}\n]*({s}|{q}{q})([^{q}\n]|{q}{q})*+{q}({s}|$)"
        self.is_sound = re.search(needed, "".join(sample))
        widths = Counter(len(row) for row in rows if quote not in "".join(row))
        self.width = widths.most_common(1)[0][0] if widths else 1
        edges = Counter(edge for row in rows for edge in self._edges(row))
        self.usual_edges = {
            edge for edge, times in edges.items() if times > 1 and edge[1] and quote not in edge[1]
        }

    @staticmethod
    def _edges(row: list[str]) -> set[tuple[int, str]]:
        """The shapes of the first and last cell, where labels and ids stand."""
        return {(i, re.sub(r"\d+", "0", row[i].strip()[:80])) for i in (0, -1)}

    def _are_rows(self, lines: list[str]) -> bool:
        """Whether each line looks like a row of its own, and not like part of one text."""
        rows = [line.split(self.separator) for line in lines if line.strip()]
        return all(len(row) >= self.width and self._edges(row) & self.usual_edges for row in rows)

    def _are_tabbed(self, lines: list[str]) -> bool:
        """Tabs are rare inside a text, so even one between words suggests a row."""
        return self.separator == "\t" and all("\t" in line.strip() for line in lines if line.strip())

    def rows(self, source: Iterable[str], notes: list[str]) -> Iterator[tuple[int, list[str]]]:
        lines, again = iter(source), list[str]()
        number, literal = 1, 0

        def take(taken: list[str]) -> Iterator[str]:
            while line := again.pop() if again else next(lines, ""):
                taken.append(line)
                yield line

        while line := again.pop() if again else next(lines, ""):
            taken, cells = [line], None
            if self.quote in line and self.quoting is not False:
                cells = self._quoted(chain([line], take(taken)), taken, number)
                if cells is None:
                    again += reversed(taken[1:])
                    taken, literal = [line], literal + 1
            if cells is None:
                cells = line.rstrip("\n").split(self.separator) if line != "\n" else []
            yield number, cells
            number += len(taken)
        if literal:
            notes.append(
                f"Rows whose stray quote was kept as text: {literal:,}; {remedy('quoting', True)} to stop."
            )

    def _quoted(self, lines: Iterator[str], taken: list[str], number: int) -> list[str] | None:
        """The cells of a quoted row, or none if its quote is a stray one. `taken` grows as lines are read."""
        try:
            cells = next(csv.reader(lines, self.dialect))
        except csv.Error:
            if not self.quoting and (self._are_rows(taken[1:2]) or self._are_tabbed(taken[1:2])):
                return None
            raise InputError(
                f"the quote on line {number} is not closed properly: mend it, or {remedy('quoting', False)} "
                "if quotes are plain text in this file"
            ) from None
        trusted = len(taken) <= (2 if self.is_sound else 1) or "".join(taken).count(self.quote) > 2
        if trusted or self.quoting or self.width == 1:
            return cells
        are_full = all(line.count("\t") >= len(cells) - 1 for line in taken if line.strip())
        are_rows, are_tabbed = self._are_rows(taken), self._are_tabbed(taken) and are_full
        if are_rows and are_tabbed:
            return None
        if not are_rows and not are_tabbed:
            return cells
        raise InputError(
            f"the quote on line {number} runs to line {number + len(taken) - 1}, over what look like rows: "
            f"{remedy('quoting', True)} for one text, or {remedy('quoting', False)} if quotes are text"
        )
