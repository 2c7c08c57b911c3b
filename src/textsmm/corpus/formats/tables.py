"""From the rows of any table to documents."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from textsmm.corpus.formats.cells import SAMPLE_ROWS, Profile, cell_text, kept_text, most
from textsmm.corpus.formats.columns import Columns
from textsmm.corpus.options import CorpusOptions
from textsmm.corpus.records import SPLITS, Record
from textsmm.errors import InputError, remedy

Rows = Iterator[tuple[int, Sequence[Any]]]


class Table(NamedTuple):
    """Rows with their line or row numbers. `separator` is set where an unquoted one may have cut the text."""

    names: list[str]
    rows: Rows
    unit: str = "row"
    separator: str = ""
    partitions: Sequence[str] = ()


def _true_names(table: Table, rows: list[Sequence[Any]]) -> list[str]:
    """A name for each column of a delimited table. Cells beyond them are what spilled over from a text."""
    names, lengths = list(table.names), sorted(map(len, rows))
    is_numbered = [row[0] for row in rows[:2]] == ["1", "2"] and 0 < len(names) == lengths[0] - 1
    if is_numbered and table.separator == "\t" and names[0].lower() != "id":
        return ["", *names]  # R leaves its row numbers out of the header.
    names = names or [""] * lengths[len(lengths) // 10]  # Even if nine rows in ten have spilled.
    while len(names) > 1 and not names[-1]:
        last = Profile(rows, place := len(names) - 1)
        spilled = most(row[place][:1] == " " != row[1][:1] for row in rows if len(row) > place)
        if last.cells and not spilled and (not table.names or (last.is_key and 2 * last.size > len(rows))):
            break
        names.pop()
    return names


def _fitted(table: Table, rows: Rows, width: int, text: int, notes: list[str]) -> Rows:
    """Rows of `width` cells, with a last text joined again where a separator cut it."""
    spilled, short, mark = 0, 0, table.separator
    for place, row in rows:
        if len(row) < width:
            if mark and len(row) <= text:
                raise InputError(f"line {place} has {len(row)} of {width} cells: quote any line breaks")
            row, short = [*row, *[""] * (width - len(row))], short + bool(mark)
        elif len(row) > width and mark:
            end = max((i + 1 for i in range(width, len(row)) if row[i].strip()), default=width)
            is_cut = end > width or (len(row) > len(table.names) > 0 and row[text + 1][:1] == " ")
            if is_cut and text < width - 1:
                raise InputError(f"line {place} has more than {width} cells: quote any text with {mark!r}")
            row, spilled = [*row[: width - 1], mark.join(row[width - 1 : end])], spilled + (end > width)
        yield place, row
    if spilled:
        notes.append(f"Rows whose text spilled into further cells, and was joined again: {spilled:,}.")
    if short:
        notes.append(f"Rows that end early, whose last cells were taken as empty: {short:,}.")


def table_records(
    table: Table, options: CorpusOptions, prefix: str, notes: list[str], choices: list[Columns]
) -> Iterator[Record]:
    """One record for each row. `choices` gathers the columns of each table of the corpus."""
    if not (sample := list(islice(table.rows, SAMPLE_ROWS))):
        return
    cells, earlier = [row for _, row in sample], choices[0] if choices else None
    names = table.names + [""] * (max(map(len, cells)) - len(table.names))
    if table.separator:
        names = _true_names(table, cells)
        last = len(names) - 1
        cells = [[*row[:last], table.separator.join(filter(None, row[last:]))] for row in cells]
    choices.append(columns := Columns(names, cells, options))
    last_text = max(column.place for column in columns.choose_text(earlier))
    rows = _fitted(table, chain(sample, table.rows), len(names), last_text, notes)
    sample = list(islice(rows, len(sample)))  # A row that does not fit explains more than a doubt on labels.
    columns.choose_others(table.partitions, earlier)
    notes += columns.describe()
    yield from _records(table, chain(sample, rows), columns, prefix)


def _records(table: Table, rows: Rows, columns: Columns, prefix: str) -> Iterator[Record]:
    texts, kept = [column.place for column in columns.chosen["text"]], columns.kept()
    label, ids, split, group = map(columns.place_of, ("label", "id", "split", "group"))
    # Where the label follows the text, a text's unquoted end can pass for a rare label.
    follows_text = table.separator == "," and label == max(texts) + 1
    label_sizes = columns.chosen["label"][0].counts if follows_text else None
    for number, (place, row) in enumerate(rows, 1):
        text, tag = row[texts[0]], None if label is None else row[label]
        if len(texts) > 1 or not isinstance(text, str):
            if any(isinstance(row[i], list | dict) for i in texts):
                raise InputError(f"{table.unit} {place} has a list or an object where a text belongs")
            text = "\n".join([cell_text(row[i]) for i in texts])
        if label_sizes and tag and tag[0] == " " and tag.strip() and label_sizes[tag.strip()] < 2:
            raise InputError(f"line {place} seems to be cut at a comma, before {tag!r:.40}: quote its text")
        if isinstance(tag, dict):
            raise InputError(f"{table.unit} {place} has an object where a label belongs")
        if (part := "" if split is None else cell_text(row[split]).strip()).lower() not in SPLITS:
            advice = f"use train, validation or test, or {remedy('split_column', 'none')}"
            raise InputError(f"{table.unit} {place} has the split {part!r:.40}: {advice}")
        yield Record(
            f"{prefix}{number}" if ids is None else cell_text(row[ids]).strip() or f"{prefix}(row {number})",
            text,
            tuple(map(cell_text, tag)) if isinstance(tag, list) else cell_text(tag),
            SPLITS[part.lower()],
            "" if group is None else cell_text(row[group]).strip(),
            {name: kept_text(row[i]) for name, i in kept.items()} if kept else None,
        )
