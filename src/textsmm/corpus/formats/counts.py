"""Ready counts, with the files of words and labels beside them."""

import re
from array import array
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import sparse

from textsmm.corpus.disk import DiskCounts, row_blocks
from textsmm.corpus.formats.folders import Part
from textsmm.corpus.formats.streams import naming_errors, parsing_as, plain_name, read_lines, read_whole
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
_NUMBER = re.compile(r"[-+]?\d+\.?\d*([eE][-+]?\d+)?")


def read_counts(parts: list[Part], options: CorpusOptions, notes: list[str]) -> Iterator[tuple[Part, Corpus]]:
    matrices, own_labels = map(list, zip(*(_load(part, options, notes) for part in parts), strict=True))
    svmlight = {part.path: x for part, x in zip(parts, matrices, strict=True) if part.format == "svmlight"}
    reading = Reading(first_index=_first_index(svmlight, options, notes) if svmlight else None)
    if reading.first_index:
        matrices = [x[:, 1:] if part.path in svmlight else x for part, x in zip(parts, matrices, strict=True)]
    words = _vocabulary(parts, [matrix.shape for matrix in matrices], options, notes)
    spellings = {0.0: "0"}  # In svmlight a label is a number, however it is spelt.
    for part, matrix, labels in zip(parts, matrices, own_labels, strict=True):
        labels = [spellings.setdefault(float(x), x) if _NUMBER.fullmatch(x) else x for x in labels]
        if set(labels) == {"0"} and not part.split:  # The format demands a label on each line.
            labels = []
        if file := _side_file(part, "labels", options.labels_file if part is parts[0] else None):
            if len(labels := _lines(file, options)) != matrix.shape[0]:
                raise InputError(f"{file} has {len(labels):,} labels for {matrix.shape[0]:,} rows of counts")
            notes.append(f"Took the labels from {file.name}.")
        for rows, block in row_blocks(matrix):
            block.resize(block.shape[0], len(words))
            block.eliminate_zeros()
            ids = [f"{part.prefix}{row + 1}" for row in range(matrix.shape[0])[rows]]
            batch = Corpus(ids, None, labels[rows] or [None] * len(ids), None, block, words, reading=reading)
            yield part, batch


def input_files(part: Part, options: CorpusOptions) -> list[Path]:
    own = sorted(part.path.glob("counts.*")) if part.format == "disk" else [part.path]
    given = {"vocab": options.vocabulary_file, "labels": options.labels_file}
    return [*own, *filter(None, (_side_file(part, kind, file) for kind, file in given.items()))]


def _load(part: Part, options: CorpusOptions, notes: list[str]) -> tuple[Any, list[str]]:
    """The counts, with words numbered as in the file, and any labels that it holds."""
    notes.append(f"{part.path.name}: Read as {FORMATS[part.format]} counts, with documents in rows.")
    with naming_errors(part.path), parsing_as(FORMATS[part.format]):
        if part.format == "disk":
            return DiskCounts(part.path), []
        labels: list[str] = []
        if part.format in ("ldac", "svmlight"):
            matrix, labels = _pairs(part, options)
        else:
            matrix = sparse.load_npz(read_whole(part.path)) if part.format == "npz" else _matrix_market(part)
        _require_room(*matrix.shape)
        if not min(matrix.shape):
            raise InputError("there are no documents or no words in it")
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
        values = (matrix := sparse.csr_matrix(matrix)).data
        if np.iscomplexobj(values) or not ((values >= 0) & (values <= np.finfo(np.float32).max)).all():
            raise InputError("counts must be finite and not negative")
        matrix = matrix.astype(np.float32)
        matrix.sum_duplicates()
        return matrix, labels


def _require_room(documents: int, words: int, entries: int = 0) -> None:
    size = 100 * (int(documents) + int(words)) + 30 * entries
    require_memory(size, "Reading these counts", "check the sizes and word numbers that the file gives")


def _whole(numbers: Any, what: str) -> Any:
    """Row and word numbers, which R and spreadsheets may spell 1.0 or 1e+05."""
    numbers = np.asarray(numbers, float)
    if not (np.abs(numbers) <= 2**53).all() or (numbers % 1).any():
        raise InputError(f"{what} must be whole numbers")
    return numbers.astype(np.int64)


def _matrix_market(part: Part) -> sparse.coo_matrix:
    """UCI's format is the same, without a banner and with the three sizes on lines of their own."""
    from scipy.io import mmread

    content = read_whole(part.path).getvalue().removeprefix(b"\xef\xbb\xbf").rstrip() + b"\n"
    if b"\0" in content:
        raise InputError("it is damaged, or not saved as ASCII or UTF-8")
    comments, usual = next(re.finditer(rb"(%.*\n|\s)*", content))[0], b"coordinate real general"
    # SciPy would cut an integer such as 1e+05 short.
    layout = b" ".join(comments.lower().replace(b"integer", b"real").split()[2:5]) or usual
    *sizes, entries = content[len(comments) :].split(maxsplit=2 if layout.startswith(b"array") else 3)
    shape = _whole(list(map(float, sizes)), "its sizes").tolist()
    _require_room(shape[0], shape[1], shape[2] if shape[2:] else shape[0] * shape[1])
    if layout != usual or not entries.replace(b".0\n", b"").translate(None, b"0123456789 \r\n"):
        head = b"%%MatrixMarket matrix " + layout + b"\n" + " ".join(map(str, shape)).encode()
        return sparse.coo_matrix(mmread(BytesIO(head + b"\n" + entries.replace(b"+", b""))))
    table = np.loadtxt(BytesIO(entries), comments="%", ndmin=2)  # Slower, and takes every spelling.
    if table.shape != (shape[2], 3):
        raise InputError(f"it should have {shape[2]:,} lines of three numbers")
    return sparse.coo_matrix((table[:, 2], tuple(_whole(table[:, :2], "rows and columns").T - 1)), shape[:2])


def _pairs(part: Part, options: CorpusOptions) -> tuple[sparse.csr_matrix, list[str]]:
    """LDA-C and svmlight: a size or a label, and then pairs of word:count."""
    numbers, offsets, labels = array("d"), array("q", [0]), []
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
    columns = _whole(numbers[::2], "word numbers")
    matrix = sparse.csr_matrix((numbers[1::2], columns, offsets), (len(labels), columns.max(initial=-1) + 1))
    return matrix, labels if part.format == "svmlight" else []


def _first_index(loaded: dict[Path, Any], options: CorpusOptions, notes: list[str]) -> Literal[0, 1]:
    """svmlight numbers words from 1, but scikit-learn writes them from 0. All parts and models must agree."""
    first = options.first_index
    if first is None and isinstance(options, NewDocumentsOptions):
        first = options.trained_on.first_index
    for path, matrix in loaded.items():
        if (has_zero := (matrix.indices == 0).any()) and first == 1:
            raise InputError(f"{path}: it has a word number below 1; check {option('first_index')}")
        comments = "".join(islice(read_lines(path, options.encoding, []), 3))
        if first is None and (has_zero or "are zero-based" in comments):
            notes.append("Words are numbered from 0.")
            return 0
    return 1 if first is None else first


def _side_file(part: Part, kind: str, given: str | None) -> Path | None:
    """The file of the "vocab" or the "labels": the one given, or else one beside the counts."""
    if given:
        if not Path(given).is_file():
            raise InputError(f"there is no file {given}")
        return Path(given)
    file = plain_name(part.path)
    names = [f"{stem}.{kind}" for stem in (part.path.name, file.name, file.stem)]
    names.append(f"{file.stem}.{kind}.txt")
    if kind == "vocab":
        names += [f"{file.stem}.tokens", file.name.replace("docword", "vocab"), "vocab.txt", "vocabulary.txt"]
    return next(filter(Path.is_file, (file.parent / name for name in names if name != file.name)), None)


def _lines(file: Path, options: CorpusOptions) -> list[str]:
    with naming_errors(file):
        return [line.strip() for line in read_lines(file, options.encoding, [])]


def _vocabulary(parts: list[Part], shapes: list[Any], options: CorpusOptions, notes: list[str]) -> list[str]:
    found = (_side_file(part, "vocab", options.vocabulary_file) for part in parts)
    files = list(dict.fromkeys(filter(None, found)))
    width, kind = max(shape[1] for shape in shapes), parts[0].format
    if not files:
        notes.append("No vocabulary file was found, so words are named by their column, from 0.")
        return list(map(str, range(width)))
    words, *others = (_lines(file, options) for file in files)
    if any(other != words for other in others):
        raise InputError(f"{' and '.join(map(str, files))} differ, so the columns do not mean the same words")
    while len(words) > width and not words[-1]:
        words.pop()
    if kind in ("mm", "uci", "npz") and len(words) == shapes[0][0] != width:
        problem = f"has a word for each row of {parts[0].path.name}"
        raise InputError(f"{files[0]} {problem}: transpose the counts, as documents must be the rows")
    # Text formats are often written without the last words if no document uses them.
    if len(words) < width or (kind in ("npz", "disk") and len(words) > width):
        raise InputError(f"{files[0]} has {len(words):,} words for {width:,} columns; documents must be rows")
    notes.append(f"Took the words from {files[0].name}.")
    return words
