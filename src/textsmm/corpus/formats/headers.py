"""Finding the header of a grid of cells, below any title, and leaving out rows that are not documents."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from statistics import median

from textsmm.corpus.formats.columns import (
    ROLE_NAMES,
    SAMPLE_ROWS,
    Table,
    is_categorical,
    is_number,
    is_prose,
    named_columns,
    simplified,
)
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError

MAX_TITLE_ROWS = 30
Cells = Sequence[str]


def _filled(row: Cells) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _column(rows: list[Cells], i: int) -> list[str]:
    return [cell for row in rows if i < len(row) and (cell := row[i].strip())]


def _could_be_names(row: Cells, below: list[Cells]) -> bool:
    """Short cells that, unlike labels, do not come again in their columns."""
    others = [other for other in below if other != row]
    return all(len(cell) <= 60 for cell in row) and not any(
        cell.strip() in _column(others, i) for i, cell in enumerate(row)
    )


def _is_data(cell: str, column: list[str]) -> bool:
    """A number or a text. One word of another script passes for a text, unless its column says otherwise."""
    if is_number(cell) or cell.count(" ") >= 2:
        return True
    stands_out = bool(column) and (is_categorical(column) or 2 * len(cell) <= median(map(len, column)))
    return is_prose([cell]) and not stands_out


def known_header(rows: list[Cells], options: CorpusOptions) -> tuple[int, int] | None:
    """The first row that names a column as people usually do, or as the user did, and how many it names."""
    known = {*" ".join(ROLE_NAMES.values()).split(), *named_columns(options)}
    top = rows[:MAX_TITLE_ROWS]
    hits = [sum(len(cell) <= 60 and simplified(cell) in known for cell in row) for row in top]
    # The most telling row goes first, because a title may be a usual name too.
    for position in sorted(range(len(top)), key=lambda i: (-min(hits[i], 2), -min(_filled(top[i]), 2))):
        row = top[position]
        under_titles = all(_filled(above) < _filled(row) for above in top[:position])
        if hits[position] > 1 and under_titles:
            return position, hits[position]
        if not hits[position] or not _could_be_names(row, rows[position + 1 :]):
            continue
        # One usual name may be a short text or a rare label, unless all above it is narrower, as titles are.
        wordy = any(cell.count(" ") > 3 and simplified(cell) not in known for cell in row)
        only_text = list(map(simplified, row)) == ["text"] and position <= 5
        if hits[position] > 1 or only_text or (under_titles and not wordy):
            return position, hits[position]
    return None


def _find_header(rows: list[Cells], options: CorpusOptions) -> int | None:
    if options.header is False:
        return None
    if known := known_header(rows, options):
        return known[0]
    widths = sorted(filter(None, map(_filled, rows))) or [0]
    usual = min(widths[len(widths) // 2], 2)
    position = next((i for i, row in enumerate(rows[:MAX_TITLE_ROWS]) if _filled(row) >= usual), 0)
    if options.header:
        return position
    row, below = rows[position], rows[position + 1 :]
    is_data = (_is_data(cell.strip(), _column(below, i) if usual > 1 else []) for i, cell in enumerate(row))
    if not _could_be_names(row, below) or any(is_data):
        return None
    columns = [cells for i in range(len(row)) if (cells := _column(below, i))]
    stands_out = any(
        is_prose(cells) or is_categorical(cells) or all(map(is_number, cells)) for cells in columns
    )
    # A lone short cell above prose may be a short document; only a single word is taken for a name.
    return position if stands_out and (usual > 1 or " " not in "".join(row).strip()) else None


def _refuse_title(sample: list[tuple[int, Cells]], options: CorpusOptions) -> None:
    """Without a header under it, a title cannot be told from a rare label with an empty text."""
    rows = [row for _, row in sample if _filled(row)]
    if options.header is None and len(rows) > 2 and _filled(rows[0]) == 1 < _filled(rows[-1]):
        title, below = rows[0][0].strip(), _column(rows[1:], 0)
        if title and below and title not in below and is_categorical(below):
            raise InputError(
                f"{title!r:.60} looks like a title: delete it, or set header to false if it is data"
            )


def grid_table(rows: Iterator[tuple[int, Cells]], options: CorpusOptions, notes: list[str]) -> Table:
    sample = list(islice(rows, SAMPLE_ROWS))
    cells = [row for _, row in sample]
    position = _find_header(cells, options) if sample else None
    header = None if position is None else cells[position]
    if position is None:
        _refuse_title(sample, options)
        notes.append("No header was found; set header if there is one.")
    else:
        above = ", and what is above it was left out" if any(map(_filled, cells[:position])) else ""
        notes.append(f"The header is row {sample[position][0]}{above}.")
        sample = sample[position + 1 :]
    names = [name.strip() for name in header or []]
    names += [""] * (max((len(row) for _, row in sample), default=0) - len(names))
    one_column = len(header or names) == 1
    return Table(names, _body(chain(sample, rows), header, one_column, notes))


def _body(
    rows: Iterator[tuple[int, Cells]], header: Cells | None, one_column: bool, notes: list[str]
) -> Iterator[tuple[int, Cells]]:
    """In a single column, a blank row between documents is an empty document. Elsewhere it is spacing."""
    blanks: list[int] = []
    skipped = first = 0
    for place, row in rows:
        if one_column and not row:
            blanks.append(place)
        elif one_column:
            yield from ((blank, [""]) for blank in blanks)
            blanks.clear()
            yield place, row
        elif row == header or not any(map(str.strip, row)):
            skipped, first = skipped + 1, first or place
        else:
            yield place, row
    if skipped:
        notes.append(
            f"Blank rows and repeated headers, which are not documents and get no output row: {skipped:,}, "
            f"the first being row {first}."
        )
