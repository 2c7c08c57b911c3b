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
    return row[-1] != "" and any(cells == [f"{stem}{n + i}" for i in range(len(cells))] for n in starts)


def _beside_columns(row: Cells, below: list[Cells]) -> list[tuple[str, Profile]]:
    last = len(row) - 1  # What lies beyond the row's last cell spilled over from a text.
    others = [[*other[:last], " ".join(other[last:])] for other in below[:300] if other != row]
    return [(cell.strip(), Profile(others, i)) for i, cell in enumerate(row[:100]) if cell.strip()]


def _is_data(row: Cells, below: list[Cells]) -> bool:
    """Whether a cell is like the labels, numbers or dates below it, as no name is."""
    return any(
        (cell in column.counts and not column.is_prose and len(row) > 1)
        or (is_code(cell) and (column.is_numeric or not column.cells) and not any(map(str.isalpha, cell)))
        or (column.is_coded and re.sub(r"\d+", "0", cell) in {re.sub(r"\d+", "0", c) for c in column.some})
        for cell, column in _beside_columns(row, below)
    )


def _is_header(row: Cells, below: list[Cells], known: set[str]) -> bool | None:
    """For a row that is not plainly data. None where it could be a header or a document."""
    pairs, named = _beside_columns(row, below), count_names(row, known)
    texts = [(cell, column) for cell, column in pairs if column.cells and not column.is_key]
    keys = [(cell, column) for cell, column in pairs if column.is_key]
    hinted = count_names(re.split(r"[\W_]", " ".join(row)), known) and words(" ".join(row)) <= 3 * len(row)
    if len(row) == 1:
        doubtful = pairs[0][1].is_prose and (words(row[0]) < 2 or (hinted and words(row[0]) < 3))
        return True if named or (doubtful and "_" in row[0]) else None if doubtful else False
    if any(column.is_date or (column.is_numeric and not column.is_categorical) for _, column in keys):
        return True  # A word above ids or dates.
    # A cell that is unlike all below it may yet be a rare label, if others are rare too.
    odd = any(
        column.is_coded
        or (len(column.cells) >= 20 and min(column.counts.values()) > 1)
        or cell[0].isupper() not in {label[0].isupper() for label in column.counts}
        for cell, column in keys
    )
    if any(words(cell) >= 3 or len(cell) > 80 for cell, _ in texts or pairs):
        return True if named and odd else None if named or odd or hinted else False
    # Above the texts a name is one bare word, and proves nothing where such texts are common.
    bare = all(
        not re.search(r"[ !?]|\.$", cell) and not most((words(c) <= words(cell) for c in column.some), 0.1)
        for cell, column in texts
    )
    return True if named or (odd and hinted) or (bare and (texts or odd)) else None if keys else False


def _find_header(sample: list[tuple[int, Cells]], options: CorpusOptions) -> int | None:
    places = [place for place, (_, row) in enumerate(sample) if filled(row)]
    rows, known = [sample[place][1] for place in places], known_names(options)
    if options.header is False or not rows:
        return None
    sizes = [len(filled(row)) for row in rows]
    usual = min(sorted(sizes)[len(rows) // 2], 2)
    ranks = {}
    for i, row in enumerate(rows[:MAX_TITLE_ROWS]):
        names, is_full = 2 if _is_numbering(row) else min(count_names(row, known), 2), sizes[i] >= usual
        if names < 2 and not options.header and is_full and _is_data(row, rows[i + 1 :]):
            break
        # A title is narrower than the header, or else it is brief and a name marks the row below it.
        apart = places[i] - places[i - 1] > 1 or list(map(simplified, row)) == ["text"]
        near_top = i <= 3 and names and (sizes[i] > 1 or (usual == 1 and apart))
        if (
            (names > 1 and (len(row) > 1 or not i))
            or near_top
            or (is_full and max(sizes[:i], default=0) < sizes[i])
        ):
            ranks[i] = (names, min(sizes[i], usual + 1), -i)
    top = max(ranks, key=ranks.__getitem__, default=0)
    if ranks and (options.header or ranks[top][0] > 1):
        return places[top]
    verdict = _is_header(rows[top], rows[top + 1 :], known) if ranks else False
    # Without a header under it, a title cannot be told from a rare label with an empty text.
    is_lone = sizes[0] == 1 < usual and rows[0][0].strip() and not _is_data(rows[0], rows[1:])
    if is_lone and not verdict and Profile(rows[1:], 0).is_key:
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
