"""Ready counts, with the files of words and labels beside them."""

import re
from array import array
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import sparse

from textsmm.corpus.disk import DiskCounts, row_blocks
from textsmm.corpus.formats.folders import Part
from textsmm.corpus.formats.streams import (
    naming_errors,
    parsing_as,
    plain_name,
    read_lines,
    read_whole,
)
from textsmm.corpus.options import CorpusOptions, NewDocumentsOptions, Reading
from textsmm.corpus.records import Corpus
from textsmm.errors import InputError, option
from textsmm.memory import require_memory

FORMATS = {
    "mm": "Matrix Market",
    "uci": "UCI bag-of-words",
    "ldac": "LDA-C",
    "svmlight": "svmlight",
    "npz": "SciPy sparse",
    "disk": "textsmm",
}
Labels = list[str | None]
_WORD_ZERO = re.compile(r"[^#]*\s\+?0(\.0+)?:|#.*zero-based")
_NUMBER = r"[-+]?\d+\.?\d*([eE][-+]?\d+)?"


def read_counts(parts: list[Part], options: CorpusOptions, notes: list[str]) -> Iterator[tuple[Part, Corpus]]:
    first_index = _first_index(parts, options, notes)
    loaded = []
    for part in parts:
        with naming_errors(part.path), parsing_as(FORMATS[part.format]):
            loaded.append(_load(part, options, first_index))
        notes.append(f"{part.path.name}: Read as {FORMATS[part.format]} counts, with documents in rows.")
    vocabulary = _vocabulary(parts, [matrix.shape for matrix, _ in loaded], options, notes)
    reading, spellings = Reading(first_index=first_index), dict[float, str]()
    for part, (matrix, labels) in zip(parts, loaded, strict=True):
        size = matrix.shape[0]
        # In svmlight a label is a number, however it is spelt.
        labels = [spellings.setdefault(float(x), x) if x and re.fullmatch(_NUMBER, x) else x for x in labels]
        if not part.split and set(labels) == {spellings.get(0)}:  # The format demands one on each line.
            labels = []
        if file := _side_file(part, "labels", options.labels_file if part is parts[0] else None):
            labels = [line or None for line in _lines(file, options)]
            if len(labels) != size:
                raise InputError(f"{file} has {len(labels):,} labels for {size:,} documents")
            notes.append(f"Took the labels from {file.name}.")
        for rows, block in row_blocks(matrix):
            block.resize(block.shape[0], len(vocabulary))
            ids = [f"{part.prefix}{row + 1}" for row in range(size)[rows]]
            split = [part.split] * len(ids) if part.split else None
            yield (
                part,
                Corpus(
                    ids, None, labels[rows] or [None] * len(ids), split, block, vocabulary, reading=reading
                ),
            )


def input_files(part: Part, options: CorpusOptions) -> list[Path]:
    own = sorted(part.path.glob("counts.*")) if part.format == "disk" else [part.path]
    sides = (
        _side_file(part, "vocab", options.vocabulary_file),
        _side_file(part, "labels", options.labels_file),
    )
    return [*own, *filter(None, sides)]


def _load(
    part: Part, options: CorpusOptions, first_index: int | None
) -> tuple[sparse.csr_matrix | DiskCounts, Labels]:
    if part.format == "disk":
        return DiskCounts(part.path), []
    labels: Labels = []
    if part.format == "npz":
        matrix = sparse.load_npz(read_whole(part.path))
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    elif part.format in ("mm", "uci"):
        matrix = _matrix_market(part)
    else:
        matrix, labels = _pairs(part, options, (first_index or 0) if part.format == "svmlight" else 0)
    _require_room(matrix.shape[0], matrix.shape[1], 0)
    if not min(matrix.shape):
        raise InputError("there are no documents or no words in it")
    matrix = sparse.csr_matrix(matrix)
    values = matrix.data
    if np.iscomplexobj(values) or not ((values >= 0) & (values <= np.finfo(np.float32).max)).all():
        raise InputError("counts must be finite and not negative")
    matrix = matrix.astype(np.float32)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix, labels


def _require_room(documents: int, words: int, entries: int) -> None:
    size = 100 * (int(documents) + int(words)) + 30 * entries
    require_memory(size, "Reading these counts", "check the sizes and word numbers that the file gives")


def _whole(numbers: Any, what: str) -> Any:
    """Row and word numbers, which R and spreadsheets may spell 1.0 or 1e+05."""
    numbers = np.asarray(numbers, float)
    if (np.abs(numbers) > 2**53).any() or (numbers % 1).any():
        raise InputError(f"{what} must be whole numbers")
    return numbers.astype(np.int64)


def _matrix_market(part: Part) -> sparse.coo_matrix:
    """UCI's format is the same, without a banner and with the three sizes on lines of their own."""
    from scipy.io import mmread

    content = read_whole(part.path).getvalue().removeprefix(b"\xef\xbb\xbf").rstrip() + b"\n"
    if b"\0" in content:
        raise InputError("it is damaged, or not saved as ASCII or UTF-8")
    comments = re.match(rb"(%.*\n|\s)*", content)
    assert comments
    # SciPy would cut an integer such as 1e+05 short.
    layout = comments[0].lower().replace(b"integer", b"real").split()[2:5] or [
        b"coordinate",
        b"real",
        b"general",
    ]
    *sizes, entries = content[comments.end() :].split(maxsplit=3 if layout[0] == b"coordinate" else 2)
    shape = _whole(list(map(float, sizes)), "its sizes").tolist()
    _require_room(shape[0], shape[1], shape[2] if shape[2:] else shape[0] * shape[1])
    if layout != [b"coordinate", b"real", b"general"] or not entries.replace(b".0\n", b"").translate(
        None, b"0123456789 \r\n"
    ):
        head = b"%%MatrixMarket matrix " + b" ".join(layout) + b"\n" + " ".join(map(str, shape)).encode()
        return sparse.coo_matrix(mmread(BytesIO(head + b"\n" + entries)))
    table = np.loadtxt(BytesIO(entries), comments="%", ndmin=2)  # Slower, and takes every spelling.
    if table.shape != (shape[2], 3):
        raise InputError(f"it should have {shape[2]:,} lines of three numbers")
    return sparse.coo_matrix((table[:, 2], tuple(_whole(table[:, :2], "rows and columns").T - 1)), shape[:2])


def _pairs(part: Part, options: CorpusOptions, first_index: int) -> tuple[sparse.csr_matrix, Labels]:
    """LDA-C and svmlight: a size or a label, and then pairs of word:count."""
    numbers, offsets = array("d"), array("q", [0])
    labels: Labels = []
    for number, line in enumerate(read_lines(part.path, options.encoding, []), 1):
        if not (fields := line.partition("#")[0].split()):
            continue
        if ":" in fields[0]:
            raise InputError(f"line {number} does not start with a label; write 0 on every line for none")
        pairs = [field.split(":") for field in fields[1:] if not field.startswith("qid:")]
        with parsing_as(f"{FORMATS[part.format]} on line {number}"):
            numbers.extend([float(value) for word, count in pairs for value in (word, count)])
            if part.format == "ldac" and float(fields[0]) != len(pairs):
                raise ValueError(f"it announces {fields[0]} words and has {len(pairs)}")
        labels.append(fields[0])
        offsets.append(len(numbers) // 2)
    columns = _whole(numbers[::2], "word numbers") - first_index
    if columns.min(initial=0) < 0:
        raise InputError(f"it has a word number below {first_index}; check {option('first_index')}")
    shape = (len(offsets) - 1, int(columns.max(initial=-1)) + 1)
    matrix = sparse.csr_matrix((np.asarray(numbers[1::2]), columns, np.asarray(offsets)), shape)
    return matrix, labels if part.format == "svmlight" else []


def _first_index(parts: list[Part], options: CorpusOptions, notes: list[str]) -> Literal[0, 1] | None:
    """svmlight numbers words from 1, but scikit-learn writes them from 0. All parts and models must agree."""
    remembered = options.trained_on.first_index if isinstance(options, NewDocumentsOptions) else None
    if not (paths := [part.path for part in parts if part.format == "svmlight"]):
        return None
    if options.first_index is not None or remembered is not None:
        return remembered if options.first_index is None else options.first_index
    for path in paths:
        with naming_errors(path):
            if any(map(_WORD_ZERO.match, read_lines(path, options.encoding, []))):
                notes.append("Words are numbered from 0.")
                return 0
    return 1


def _side_file(part: Part, kind: str, given: str | None) -> Path | None:
    if given:
        if not Path(given).is_file():
            raise InputError(f"there is no file {given}")
        return Path(given)
    file = plain_name(part.path)
    names = [
        f"{part.path.name}.{kind}",
        f"{file.name}.{kind}",
        f"{file.stem}.{kind}",
        f"{file.stem}.{kind}.txt",
    ]
    if kind == "vocab":
        names += [f"{file.stem}.tokens", file.name.replace("docword", "vocab"), "vocab.txt", "vocabulary.txt"]
    candidates = (file.parent / name for name in names if name != file.name)
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def _lines(file: Path, options: CorpusOptions) -> list[str]:
    with naming_errors(file):
        return [line.strip() for line in read_lines(file, options.encoding, [])]


def _vocabulary(
    parts: list[Part], shapes: list[tuple[int, int]], options: CorpusOptions, notes: list[str]
) -> list[str]:
    files = dict.fromkeys(
        filter(None, (_side_file(part, "vocab", options.vocabulary_file) for part in parts))
    )
    lists, width = [_lines(file, options) for file in files], max(shape[1] for shape in shapes)
    if any(words != lists[0] for words in lists):
        raise InputError(f"{' and '.join(map(str, files))} differ, so the columns do not mean the same words")
    if not lists:
        notes.append("No vocabulary file was found, so words are named by their column, from 0.")
        return list(map(str, range(width)))
    file, words = next(iter(files)), lists[0]
    while len(words) > width and not words[-1]:
        words.pop()
    if parts[0].format in ("mm", "uci", "npz") and len(words) == shapes[0][0] != width:
        raise InputError(
            f"{file} has a word for each row of {parts[0].path.name}: transpose the counts, "
            "as documents must be the rows"
        )
    # Text formats are often written without the last words if no document uses them.
    exact = parts[0].format in ("npz", "disk")
    if len(words) < width or (exact and len(words) > width):
        raise InputError(f"{file} has {len(words):,} words for {width:,} columns; documents must be the rows")
    notes.append(f"Took the words from {file.name}.")
    return words
