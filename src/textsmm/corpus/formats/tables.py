"""From the rows of any table to documents."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from textsmm.corpus.formats.cells import SAMPLE_ROWS, Profile, cell_text, kept_text, most
from textsmm.corpus.formats.columns import ROLES, Columns, listed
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
    names = names or [""] * lengths[len(lengths) // 10]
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
        last = len(names := _true_names(table, cells)) - 1
        cells = [[*row[:last], table.separator.join(filter(None, row[last:]))] for row in cells]
    choices.append(columns := Columns(names, cells, options))
    texts = [column.place for column in columns.choose_text(earlier)]
    rows = _fitted(table, chain(sample, table.rows), len(names), max(texts), notes)
    sample = list(islice(rows, len(sample)))  # A row that does not fit explains more than a doubt on labels.
    columns.choose_others(table.partitions, earlier)
    taken = {role: columns.chosen[role] for role in ROLES if columns.chosen.get(role)}
    unused = f"; not used: {listed(columns.free)}" if columns.free and not options.keep_columns else ""
    notes.append(f"Took {', '.join(f'{role} from {listed(taken[role])}' for role in taken)}{unused}.")
    if columns.is_guessed and (unread := [c for c in columns.free if c.kind == "prose"]):
        notes.append(f"The text in {listed(unread)} was not read; {remedy('text_column')} to join several.")

    label, ids, split, group = (taken[role][0].place if role in taken else None for role in ROLES[1:])
    wanted, kept = options.keep_columns or [], dict[str, int]()
    for column in columns.all if wanted in ("all", ["all"]) else columns.find("keep_columns", wanted):
        is_first = column.name and names.index(column.name) == column.place
        kept[column.name if is_first else f"column {column.place + 1}"] = column.place
    after_text = taken["label"][0].counts if table.separator == "," and label == max(texts) + 1 else None
    for number, (place, row) in enumerate(chain(sample, rows), 1):
        text, tag = row[texts[0]], None if label is None else row[label]
        if len(texts) > 1 or not isinstance(text, str):
            if any(isinstance(row[i], list | dict) for i in texts):
                raise InputError(f"{table.unit} {place} has a list or an object where a text belongs")
            text = "\n".join([cell_text(row[i]) for i in texts])
        if after_text and tag and tag[0] == " " and after_text[tag.strip()] < 2 and tag.strip():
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
