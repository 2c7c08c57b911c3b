"""Finding the header of a grid of cells, below any title, and leaving out rows that are not documents."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from textsmm.corpus.formats.cells import SAMPLE_ROWS, Profile, is_code, known_names, most, simplified, words
from textsmm.corpus.formats.tables import Table
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError, remedy

MAX_TITLE_ROWS = 30
Cells = Sequence[str]


def filled(row: Cells) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def count_names(row: Cells, known: set[str]) -> int:
    return sum(len(cell) <= 60 and simplified(cell) in known for cell in row)


def _is_numbering(row: Cells) -> bool:
    """Names such as pandas's 0, 1, 2, or v1, v2."""
    cells, stem = filled(row), re.sub(r"\d+", "", filled(row)[0])
    starts = (0, 1) if stem and len(filled(row)) > 1 else (0,)
    return any(cells == [f"{stem}{start + i}" for i in range(len(cells))] for start in starts)


def _beside_columns(row: Cells, below: list[Cells]) -> list[tuple[str, Profile]]:
    last = len(row) - 1  # What lies beyond the row's last cell spilled over from a text.
    others = [[*other[:last], " ".join(other[last:])] for other in below[:300] if other != row]
    return [(cell.strip(), Profile(others, i)) for i, cell in enumerate(row[:100]) if cell.strip()]


def _is_data(row: Cells, below: list[Cells]) -> bool:
    """Whether a cell is like the labels, numbers or dates below it, as no name is."""
    return not _is_numbering(row) and any(
        (cell in column.counts and not column.is_prose and len(row) > 1)
        or (is_code(cell) and (column.is_numeric or not column.cells) and not any(map(str.isalpha, cell)))
        or (column.is_coded and re.sub(r"\d+", "0", cell) in {re.sub(r"\d+", "0", c) for c in column.some})
        for cell, column in _beside_columns(row, below)
    )


def _is_header(row: Cells, below: list[Cells], known: set[str]) -> bool | None:
    """For a row that is not plainly data. None where it could be a header or a document."""
    pairs = _beside_columns(row, below)
    texts = [(cell, column) for cell, column in pairs if column.cells and not column.is_key]
    keys = [column for _, column in pairs if column.is_key]
    if _is_numbering(row) or (count_names(row, known) and len(row) == 1):
        return True
    # A cell that is unlike all below it may yet be a rare label, if others are rare too.
    odd = any(c.is_coded or (len(c.cells) >= 20 and min(c.counts.values()) > 1) for c in keys)
    if any(words(cell) >= 3 or len(cell) > 80 for cell, _ in texts or pairs):
        named = count_names(row, known)
        return True if named and odd else None if named or odd else False
    if count_names(row, known) or (odd and not texts):
        return True
    if len(row) == 1:
        cell, column = pairs[0]
        is_name = words(cell) < 2 or count_names(re.split(r"[\W_]", cell), known)
        return (True if "_" in cell else None) if is_name and column.is_prose else False
    # Short texts are common in some corpora, and then a short cell proves nothing.
    usual = texts and all(most((words(c) <= words(cell) for c in column.some), 0.1) for cell, column in texts)
    return True if odd or (texts and not usual) else None if keys else False


def _find_header(sample: list[tuple[int, Cells]], options: CorpusOptions) -> int | None:
    places = [place for place, (_, row) in enumerate(sample) if filled(row)]
    rows, known = [sample[place][1] for place in places], known_names(options)
    if options.header is False or not rows:
        return None
    sizes = [len(filled(row)) for row in rows]
    usual = min(sorted(sizes)[len(rows) // 2], 2)
    ranks = {}
    for i, row in enumerate(rows[:MAX_TITLE_ROWS]):
        names, under_titles = count_names(row, known), max(sizes[:i], default=0) < sizes[i]
        if names < 2 and not options.header and sizes[i] >= usual and _is_data(row, rows[i + 1 :]):
            break
        # A title may be as wide as the header, but then it is brief, and names mark the row below it.
        apart = places[i] - places[i - 1] > 1 or list(map(simplified, row)) == ["text"]
        near_top = i <= 3 and names and (sizes[i] > 1 or (usual == 1 and apart))
        if names > 1 or near_top or (under_titles and (names or sizes[i] >= usual)):
            is_wide = names > 0 or sizes[i] >= usual
            ranks[i] = (
                min(names, 2) if sizes[i] >= usual else 0,
                is_wide,
                min(sizes[i], usual + 1),
                names,
                -i,
            )
    top = max(ranks, key=ranks.__getitem__, default=0)
    if ranks and (options.header or ranks[top][0] > 1):
        return places[top]
    verdict = _is_header(rows[top], rows[top + 1 :], known) if ranks else False
    # Without a header under it, a title cannot be told from a rare label with an empty text.
    first = Profile(rows[1:], 0)
    if (
        not verdict
        and sizes[0] == 1 < usual
        and first.is_key
        and filled(rows[0][:1])
        and not _is_data(rows[0], rows[1:])
    ):
        raise InputError(
            f"{rows[0][0]!r:.60} looks like a title: delete it, or {remedy('header', False)} if it is data"
        )
    if verdict is None:
        raise InputError(
            f"row {sample[places[top]][0]} ({', '.join(filled(rows[top]))!r:.80}) could be a header or a "
            f"document: {remedy('header', True)}, or {remedy('header', False)}"
        )
    return places[top] if verdict else None


def grid_table(rows: Iterator[tuple[int, Cells]], options: CorpusOptions, notes: list[str]) -> Table:
    """The names are the header's cells, or none."""
    sample = list(islice(rows, SAMPLE_ROWS))
    position, header = _find_header(sample, options), None
    if position is None:
        notes.append(f"No header was found; {remedy('header', True)} if there is one.")
    else:
        titled = any(filled(row) for _, row in sample[:position])
        notes.append(
            f"The header is row {sample[position][0]}{', and what is above it was left out' * titled}."
        )
        header, sample = sample[position][1], sample[position + 1 :]
    one_column = len(header or max((row for _, row in sample), key=len, default=[])) == 1
    return Table(
        [name.strip() for name in header or []], _body(chain(sample, rows), header, one_column, notes)
    )


def _body(
    rows: Iterator[tuple[int, Cells]], header: Cells | None, one_column: bool, notes: list[str]
) -> Iterator[tuple[int, Cells]]:
    """In a single column, a blank row between documents is an empty document. Elsewhere it is spacing."""
    skipped: list[int] = []
    for place, row in rows:
        if not row if one_column else row == header or not any(map(str.strip, row)):
            skipped.append(place)
            continue
        while one_column and skipped:
            yield skipped.pop(), [""]
        yield place, row
    if skipped and not one_column:
        notes.append(
            f"Blank rows and repeated headers, which are not documents and get no output row: "
            f"{len(skipped):,}, the first being row {skipped[0]}."
        )
