"""From the rows of any table to documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from textsmm.corpus.formats.cells import SAMPLE_ROWS, Profile, cell_text, most
from textsmm.corpus.formats.columns import ROLES, Columns
from textsmm.corpus.options import CorpusOptions
from textsmm.corpus.records import SPLITS, Record
from textsmm.errors import InputError, remedy

Row = tuple[int, Sequence[Any]]


@dataclass
class Table:
    """Rows with their line or row numbers. `separator` is set where an unquoted one may have cut the text."""

    names: list[str]
    rows: Iterator[Row]
    separator: str | None = None
    unit: str = "row"
    partitions: Sequence[str] = ()


def _column_names(table: Table, rows: list[Sequence[Any]]) -> list[str]:
    """A name for each true column. Cells beyond them are what spilled over from a text."""
    names, lengths = table.names, sorted(map(len, rows))
    if not table.separator:
        return names + [""] * (lengths[-1] - len(names))
    if (
        table.separator == "\t"
        and 0 < len(names) == lengths[0] - 1
        and [row[0] for row in rows[:2]] == ["1", "2"]
        and names[0].lower() != "id"
    ):
        return ["", *names]  # R leaves its row numbers out of the header.
    names = list(names) or [""] * lengths[len(lengths) // 10]
    while len(names) > 1 and not names[-1]:
        last = Profile(rows, len(names) - 1)
        spilled = len(names) > 2 and most(
            row[len(names) - 1][:1] == " " != row[1][:1] for row in rows if len(row) >= len(names)
        )
        if (
            last.cells
            and not spilled
            and (not table.names or (last.is_key and 2 * len(last.cells) > len(rows)))
        ):
            break
        names.pop()
    return names


def _fitted(
    table: Table, rows: Iterator[Row], width: int, texts: list[int], notes: list[str]
) -> Iterator[Row]:
    """Rows of `width` cells, with a last text joined again where a separator cut it."""
    spilled = short = 0
    for place, row in rows:
        if len(row) < width:
            if table.separator and len(row) <= max(texts):
                raise InputError(
                    f"line {place} has {len(row)} of {width} cells: quote any text that has a line break"
                )
            row, short = [*row, *[""] * (width - len(row))], short + bool(table.separator)
        elif len(row) > width and table.separator:
            end = max((i + 1 for i in range(width, len(row)) if row[i].strip()), default=width)
            if max(texts) < width - 1 and (
                end > width or (len(row) > len(table.names) > 0 and row[max(texts) + 1][:1] == " ")
            ):
                raise InputError(
                    f"line {place} has more than {width} cells: quote any text with {table.separator!r}"
                )
            row, spilled = (
                [*row[: width - 1], table.separator.join(row[width - 1 : end])],
                spilled + (end > width),
            )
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
    cells = [row for _, row in sample]
    names = _column_names(table, cells)
    if separator := table.separator:
        last = len(names) - 1
        cells = [[*row[:last], separator.join(filter(None, row[last:]))] for row in cells]
    columns = Columns(names, cells, options)
    if choices and all(isinstance(key, str) and columns.matching(key) for key in choices[0].keys("text")):
        columns.chosen.setdefault("text", columns.find("text_column", choices[0].keys("text")))
    texts = columns.choose_text()
    rows = _fitted(table, chain(sample, table.rows), len(names), texts, notes)
    sample = list(
        islice(rows, len(sample))
    )  # A row that does not fit explains more than a doubt about labels.
    columns.choose_others(table.partitions, choices[0] if choices else None)
    choices.append(columns)
    roles = [
        f"{role} from {columns.title(*columns.chosen[role])}" for role in ROLES if columns.chosen.get(role)
    ]
    free = [] if options.keep_columns else columns.free()
    unused = f"; not used: {columns.title(*free)}" if free else ""
    notes.append(f"Took {', '.join(roles)}{unused}.")

    label, ids, split, group = (next(iter(columns.chosen.get(role, [])), None) for role in ROLES[1:])
    wanted = options.keep_columns or []
    places = range(len(names)) if wanted in ("all", ["all"]) else columns.find("keep_columns", wanted)
    kept = {names[i] if names[i] and names.index(names[i]) == i else f"column {i + 1}": i for i in places}
    for number, (place, row) in enumerate(chain(sample, rows), 1):
        text = row[texts[0]]
        if len(texts) > 1 or not isinstance(text, str):
            if any(isinstance(row[i], list | dict) for i in texts):
                raise InputError(f"{table.unit} {place} has a list or an object where a text belongs")
            text = "\n".join([cell_text(row[i]) for i in texts])
        part = "" if split is None else cell_text(row[split]).strip()
        if part.lower() not in SPLITS:
            raise InputError(
                f"{table.unit} {place} has the split {part!r:.40}: use train, validation or test, "
                f"or {remedy('split_column', 'none')}"
            )
        tag = None if label is None else row[label]
        if isinstance(tag, dict):
            raise InputError(f"{table.unit} {place} has an object where a label belongs")
        yield Record(
            f"{prefix}{number}" if ids is None else cell_text(row[ids]).strip() or f"{prefix}(row {number})",
            text,
            tuple(map(cell_text, tag)) if isinstance(tag, list) else cell_text(tag),
            SPLITS[part.lower()],
            "" if group is None else cell_text(row[group]).strip(),
            {name: cell_text(row[i]) for name, i in kept.items()} if kept else None,
        )
