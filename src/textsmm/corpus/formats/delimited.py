"""CSV and its relatives: finding the separator, and never letting a stray quote swallow rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import IO

from textsmm.corpus.formats.columns import SAMPLE_ROWS, Table, is_categorical, is_number, named_columns
from textsmm.corpus.formats.headers import grid_table, known_header
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError

SEPARATORS = "\t,;|"
SNIFF_LINES = 300


def delimited_table(stream: IO[str], kind: str, options: CorpusOptions, notes: list[str]) -> Table | None:
    """The table in a file of kind "csv", "tsv" or "text"; none if it has one document a line."""
    if kind == "lines":
        return None
    csv.field_size_limit(2**31 - 1)
    head = list(islice(stream, SAMPLE_ROWS))
    # Excel's way of naming the separator.
    declared = re.fullmatch(r'"?sep=([^"\n])"?\s*', head[0]) if head else None
    if declared:
        head[0] = "\n"
    separator = options.separator or (declared[1] if declared else _sniff(head[:SNIFF_LINES], kind, options))
    if separator is None:
        return None
    notes.append(f"Read as a table separated by {'tabs' if separator == chr(9) else repr(separator)}.")
    rows = _Parser(separator, head, options.quoting, notes).rows(chain(head, stream))
    return replace(grid_table(rows, options, notes), separator=separator, unit="line")


def _sniff(lines: list[str], kind: str, options: CorpusOptions) -> str | None:
    default = {"csv": ",", "tsv": "\t"}.get(kind)
    scores: dict[str, tuple[int, float]] = {}
    for separator in dict.fromkeys((default or "") + SEPARATORS):
        rows: list[list[str]] = list(filter(None, csv.reader(lines, delimiter=separator)))
        header = known_header(list(rows), options)
        hits = header[1] if header and len(rows[header[0]]) > 1 else 0
        if header and not hits and separator == default:
            scores[separator] = (0, 2.0)  # One named column, whatever its texts contain.
            continue
        share = max(
            _regularity(rows, separator), _regularity([line.split(separator) for line in lines], separator)
        )
        if default is None:
            # Prose is full of commas, so plain text is a table only on strong evidence.
            enough = hits > 1 or (share >= 0.8 and (hits or separator == "\t" or named_columns(options)))
        else:
            enough = hits > 0 or share >= (0.5 if separator == default else 0.8)
        if enough:
            scores[separator] = (hits, round(share, 1))
    if scores:
        return max(scores, key=scores.__getitem__)
    return default


def _regularity(rows: list[list[str]], separator: str) -> float:
    """The share of rows with the usual number of cells, if that is several and they are not just prose."""
    rows = [row for row in rows if "".join(row).strip()]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, usual = widths.most_common(1)[0]
    columns = [[cell for row in rows if len(row) == width and (cell := row[i].strip())] for i in range(width)]
    if separator == "\t":  # Rare in prose, except as an indent.
        return widths.total() / len(rows) if sum(map(bool, columns)) > 1 else 0.0
    keyed = any(
        cells and (is_categorical(cells) or all(is_number(c) or " " not in c for c in cells[1:]))
        for cells in columns
    )
    return usual / len(rows) if keyed else 0.0


class _Parser:
    """Parses quotes strictly. A line that cannot be parsed so is taken as written, if it is a whole row."""

    def __init__(self, separator: str, sample: list[str], quoting: bool | None, notes: list[str]) -> None:
        self.separator, self.quoting, self.notes = separator, quoting, notes
        rows = [line.split(separator) for line in sample if separator in line]
        widths = Counter(len(row) for row in rows if '"' not in "".join(row))
        self.width = widths.most_common(1)[0][0] if widths else 1
        edges = Counter(edge for row in rows for edge in self._edges(row))
        self.usual_edges = {
            edge for edge, times in edges.items() if times > 1 and edge[1] and '"' not in edge[1]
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

    def rows(self, source: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        lines, again = iter(source), list[str]()
        number, literal = 1, 0

        def take(taken: list[str]) -> Iterator[str]:
            while line := again.pop() if again else next(lines, ""):
                taken.append(line)
                yield line

        while line := again.pop() if again else next(lines, ""):
            taken, cells = [line], None
            if '"' in line and self.quoting is not False:
                cells = self._quoted(chain([line], take(taken)), taken, number)
                if cells is None:
                    again += reversed(taken[1:])
                    taken, literal = [line], literal + 1
            if cells is None:
                cells = line.rstrip("\n").split(self.separator) if line != "\n" else []
            yield number, cells
            number += len(taken)
        if literal:
            self.notes.append(
                f"Rows whose stray quote was kept as text: {literal:,}; set quoting to true to be strict."
            )

    def _quoted(self, lines: Iterator[str], taken: list[str], number: int) -> list[str] | None:
        """The cells of a quoted row, or none if its quote is a stray one. `taken` grows as lines are read."""
        try:
            cells = next(csv.reader(lines, delimiter=self.separator, strict=True, skipinitialspace=True))
        except csv.Error:
            if not self.quoting and (self._are_rows(taken[1:2]) or self._are_tabbed(taken[1:2])):
                return None
            raise InputError(
                f"the quote on line {number} is not closed properly: mend it, or set quoting to false "
                "if quotes are plain text in this file"
            ) from None
        if len(taken) == 1 or self.quoting or self.width == 1:
            return cells
        are_rows, are_tabbed = self._are_rows(taken), self._are_tabbed(taken)
        if are_rows and are_tabbed:
            return None
        if not are_rows and not are_tabbed:
            return cells
        raise InputError(
            f"the quote on line {number} runs to line {number + len(taken) - 1}, over what look like rows: "
            "set quoting to true if that is one text, or to false if quotes are plain text in this file"
        )
