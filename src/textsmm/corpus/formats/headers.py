"""Finding the header of a grid of cells, below any title, and leaving out rows that are not documents."""

import re
from collections.abc import Sequence
from itertools import chain, islice

from textsmm.corpus.formats.cells import (
    SAMPLE_ROWS,
    Profile,
    count_names,
    count_words,
    given_names,
    kind_of,
    most,
)
from textsmm.corpus.formats.tables import Rows, Table
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError, remedy

MAX_TITLE_ROWS = 30
# Each cell of a row gives some signs of being a name, and a row with this many is a header.
# One with a sentence in it needs twice as many, or a usual name.
ENOUGH_SIGNS = 4
# Common in headers, but in documents too, so each is only one sign.
_HINTS = (
    "area author caption code complaint data department dept details domain emotion entry group input issue "
    "item kind language line mood msg narrative news note opinion output phrase polarity post priority "
    "problem product queue rating reason remark reply report request score section snippet source speaker "
    "stars status story team theme ticket transcript type utterance value words x y"
)
Cells = Sequence[str]


def filled(row: Cells) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def shape(cell: str) -> str:
    """What serial numbers, hashes and dates of one column have in common."""
    return re.sub(r"[a-f]*\d[\da-f]*", "0", cell.strip()[:40])


def _is_numbering(row: Cells) -> bool:
    """Names such as pandas's 0, 1, 2, or v1, v2."""
    cells = filled(row)
    stem = re.sub(r"\d+", "", cells[0])
    from_zero, from_one = (cells == [f"{stem}{n + i}" for i in range(len(cells))] for n in (0, 1))
    return (from_zero or from_one) if stem and len(cells) > 1 else from_zero and bool(row[-1])


def _cells_and_columns(row: Cells, below: list[Cells]) -> list[tuple[str, Profile]]:
    """Each filled cell of the row, with the column under it."""
    last = len(row) - 1  # What lies beyond the row's last cell spilled over from a text.
    others = [[*other[:last], " ".join(other[last:])] for other in below[:300] if other != row]
    return [(cell.strip(), Profile(others, i)) for i, cell in enumerate(row[:100]) if cell.strip()]


def _is_data(row: Cells, below: list[Cells]) -> bool:
    """Whether a cell is like the labels, numbers or dates below it, as no name is."""
    return any(
        (cell in column.counts and column.kind != "prose" and len(row) > 1)
        or (kind_of(cell) in ("number", "date") and (column.kind == "number" or not column.cells))
        or (column.kind not in ("prose", "words") and shape(cell) in map(shape, column.sample))
        for cell, column in _cells_and_columns(row, below)
    )


def _signs_of_a_name(cell: str, column: Profile, given: set[str]) -> int:
    """How much a cell that is not plainly data speaks for a header, by its words and by those below it."""
    hints = given if " " in cell else {*given, *_HINTS.split()}
    signs = count_names(re.split(r"[\W_]", cell), hints) if count_words(cell) <= 3 else 0
    if column.kind == "date" or (column.kind == "number" and not column.is_categorical):
        return 2 * ENOUGH_SIGNS  # A word above ids or dates.
    if column.is_key:  # A label that is not seen again may be a rare one, unless it is written otherwise.
        is_unlike = column.kind != "words" or cell[0].isupper() not in {x[0].isupper() for x in column.sample}
        return signs + (2 if is_unlike else column.size >= 20 and 1 not in column.counts.values())
    if re.search(r"[?？:]$|^Q\d", cell):  # A survey's question, above answers.
        return signs + (not most((other[-1] == cell[-1] for other in column.sample), 0.1))
    is_bare = column.cells and count_words(cell) < 3 and not re.search(r"[ !]|\.$", cell)
    is_short = is_bare and not most((count_words(other) <= count_words(cell) for other in column.sample), 0.1)
    return signs + (4 if "_" in cell else 2) * bool(is_short)


def _is_header(row: Cells, below: list[Cells], given: set[str]) -> bool | None:
    """None where the row could be a header or a document."""
    pairs, named = _cells_and_columns(row, below), count_names(row, given) > 0
    signs = sum(_signs_of_a_name(cell, column, given) for cell, column in pairs)
    if any((count_words(cell) >= 3 or len(cell) > 80) and not column.is_key for cell, column in pairs):
        is_sure, is_possible = signs >= (3 if named else 2 * ENOUGH_SIGNS), signs > 0
    else:
        is_sure = named or signs >= ENOUGH_SIGNS
        is_possible = signs > 0 or (len(row) > 1 and any(column.is_key for _, column in pairs))
    return None if is_possible and not is_sure else is_sure


def _find_header(sample: list[tuple[int, Cells]], options: CorpusOptions) -> int:
    """The header's number, or 0."""
    numbers, rows = [n for n, row in sample if filled(row)], [row for _, row in sample if filled(row)]
    if options.header is False or not rows:
        return 0
    given, sizes = given_names(options), [len(filled(row)) for row in rows]
    usual = min(sorted(sizes)[len(rows) // 2], 2)  # Whether most rows fill one cell, or several.
    candidates = {}  # Each ranks by its names, then by its width, then by coming first.
    for i, row in enumerate(rows[:MAX_TITLE_ROWS]):
        n_names = 2 if _is_numbering(row) else min(count_names(row, given), 2)
        is_full = sizes[i] >= usual
        if n_names < 2 and not options.header and is_full and _is_data(row, rows[i + 1 :]):
            break
        # A title is narrower than the header, or else it is brief and a name marks the row below it.
        stands_apart = numbers[i] - numbers[i - 1] > 1 or row[0].strip().lower() == "text"
        near_top = i <= 3 and n_names and (sizes[i] > 1 or (usual == 1 and stands_apart))
        is_widest = is_full and max(sizes[:i], default=0) < sizes[i]
        if (n_names > 1 and (len(row) > 1 or not i)) or near_top or is_widest:
            candidates[i] = (n_names, min(sizes[i], usual + 1), -i)
    top = max(candidates, key=candidates.__getitem__, default=0)
    if candidates and (options.header or candidates[top][0] > 1):
        return numbers[top]
    verdict = _is_header(rows[top], rows[top + 1 :], given) if candidates else False
    # Without a header under it, a title cannot be told from a rare label with an empty text.
    is_lone = sizes[0] == 1 < usual and rows[0][0].strip() and not _is_data(rows[0], rows[1:])
    if is_lone and not verdict and Profile(rows[1:], 0).is_key:
        raise InputError(f"{rows[0][0]!r:.60} looks like a title: delete it, or {remedy('header', False)}")
    if verdict is None:
        raise InputError(
            f"row {numbers[top]} ({', '.join(filled(rows[top]))!r:.80}) could be a header or a document: "
            f"{remedy('header', True)}, or {remedy('header', False)}"
        )
    return numbers[top] if verdict else 0


def grid_table(rows: Rows, options: CorpusOptions, notes: list[str]) -> Table:
    """The names are the header's cells, or none."""
    sample, header = list(islice(rows, SAMPLE_ROWS)), None
    if number := _find_header(sample, options):
        titled = any(filled(row) for place, row in sample if place < number)
        notes.append(f"The header is row {number}{', and what is above it was left out' if titled else ''}.")
        header, sample = dict(sample)[number], [(place, row) for place, row in sample if place > number]
    else:
        notes.append(f"No header was found; {remedy('header', True)} if there is one.")
    one_column = len(header or max((row for _, row in sample), key=len, default=[])) == 1
    return Table(list(map(str.strip, header or [])), _body(chain(sample, rows), header, one_column, notes))


def _body(rows: Rows, header: Cells | None, one_column: bool, notes: list[str]) -> Rows:
    """In a single column, a blank row between documents is an empty document. Elsewhere it is spacing."""
    skipped: list[int] = []
    for place, row in rows:
        is_spacing = not row if one_column else row == header or not any(map(str.strip, row))
        if is_spacing:
            skipped.append(place)
            continue
        while one_column and skipped:
            yield skipped.pop(), [""]
        yield place, row
    if skipped and not one_column:
        found = f"{len(skipped):,}, the first being row {skipped[0]}"
        notes.append(f"Blank rows and repeated headers, which get no output row: {found}.")
