"""Ready counts, through SciPy's and gensim's parsers, with the files of words and labels beside them."""

import re
from array import array
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from scipy import sparse

from textsmm.corpus.disk import DiskCounts, row_blocks
from textsmm.corpus.formats.folders import Part
from textsmm.corpus.formats.streams import naming_errors, open_bytes, open_text, parsing_as, plain_name
from textsmm.corpus.options import CorpusOptions
from textsmm.corpus.records import Corpus
from textsmm.errors import InputError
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


def read_counts(parts: list[Part], options: CorpusOptions, notes: list[str]) -> Iterator[Corpus]:
    first_index = _first_index(parts, options, notes)
    loaded = []
    for part in parts:
        with naming_errors(part.path), parsing_as(FORMATS[part.format]):
            loaded.append(_load(part, options, first_index))
        notes.append(f"{part.path.name}: Read as {FORMATS[part.format]} counts, with documents in rows.")
    vocabulary = _vocabulary(parts, [matrix.shape[1] for matrix, _ in loaded], options, notes)
    for part, (matrix, labels) in zip(parts, loaded, strict=True):
        size = matrix.shape[0]
        if file := _side_file(part, "labels", options.labels_file if part is parts[0] else None):
            labels = [line or None for line in _lines(file, options)]
            if len(labels) != size:
                raise InputError(f"{file} has {len(labels):,} labels for {size:,} documents")
            notes.append(f"Took the labels from {file.name}.")
        for rows, block in row_blocks(matrix):
            block.resize(block.shape[0], len(vocabulary))
            ids = [f"{part.prefix}{row + 1}" for row in range(size)[rows]]
            shown: Labels = labels[rows] if labels and options.label_column != "none" else [None] * len(ids)
            yield Corpus(ids, None, shown, [part.split] * len(ids) if part.split else None, block, vocabulary)


def input_files(part: Part, options: CorpusOptions) -> list[Path]:
    own = sorted(part.path.glob("counts.*")) if part.format == "disk" else [part.path]
    sides = (
        _side_file(part, "vocab", options.vocabulary_file),
        _side_file(part, "labels", options.labels_file),
    )
    return [*own, *filter(None, sides)]


def _load(
    part: Part, options: CorpusOptions, first_index: int
) -> tuple[sparse.csr_matrix | DiskCounts, Labels]:
    if part.format == "disk":
        return DiskCounts(part.path), []
    labels: Labels = []
    if part.format == "npz":
        with ZipFile(part.path) as archive:
            _require_room(0, 0, sum(file.file_size for file in archive.infolist()) // 8)
        matrix = sparse.load_npz(part.path)
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    elif part.format in ("mm", "uci"):
        matrix = _matrix_market(part)
    else:
        matrix, labels = _pairs(part, options, first_index if part.format == "svmlight" else 0)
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


def _matrix_market(part: Part) -> sparse.coo_matrix:
    from scipy.io import mminfo, mmread

    with open_bytes(part.path) as stream:
        content = stream.read().removeprefix(b"\xef\xbb\xbf").rstrip() + b"\n"
    if part.format == "uci":  # Matrix Market with the three sizes on lines of their own.
        *sizes, entries = content.split(b"\n", 3)
        banner = b"%%MatrixMarket matrix coordinate real general"
        content = b"\n".join([banner, b" ".join(map(bytes.strip, sizes)), entries])
    if b"\0" in content:
        raise InputError("it is damaged, or not saved as ASCII or UTF-8")
    _require_room(*mminfo(BytesIO(content))[:3])
    return sparse.coo_matrix(mmread(BytesIO(content)))


def _pairs(part: Part, options: CorpusOptions, first_index: int) -> tuple[sparse.csr_matrix, Labels]:
    """Only gensim's line parsers are used: its corpus classes would unpickle an index beside the file."""
    from gensim.corpora import BleiCorpus, SvmLightCorpus

    data, indices, offsets = array("d"), array("q"), array("q", [0])
    labels: Labels = []
    with open_text(part.path, options.encoding, []) as stream:
        for number, line in enumerate(stream, 1):
            if not line.partition("#")[0].strip():
                continue
            with parsing_as(f"{FORMATS[part.format]} on line {number}"):
                if part.format == "ldac":
                    pairs, shift = BleiCorpus.line2doc(None, line), 0
                else:
                    # gensim cuts the last character of a line without a comment, and counts from 1.
                    (pairs, label), shift = SvmLightCorpus.line2doc(None, line + "#"), 1 - first_index
                    if ":" in label:
                        raise InputError(
                            f"line {number} does not start with a label; write 0 on every line for none"
                        )
                    labels.append(label)
                indices.extend(word + shift for word, _ in pairs)
                data.extend(value for _, value in pairs)
            offsets.append(len(indices))
    columns = np.asarray(indices)
    if columns.min(initial=0) < 0:
        raise InputError(f"it has a word number below {first_index}; check first_index")
    shape = (len(offsets) - 1, int(columns.max(initial=-1)) + 1)
    # The format demands a label, so a corpus without any has the same one throughout.
    unlabelled = set(labels) == {"0"} and not part.split
    return sparse.csr_matrix(
        (np.asarray(data), columns, np.asarray(offsets)), shape
    ), [] if unlabelled else labels


def _first_index(parts: list[Part], options: CorpusOptions, notes: list[str]) -> int:
    """svmlight numbers words from 1, but scikit-learn writes them from 0. All parts must agree."""
    if options.first_index is not None:
        return options.first_index
    for part in parts:
        if part.format == "svmlight":
            with naming_errors(part.path), open_text(part.path, options.encoding, []) as stream:
                if any(re.match(r"[^#]*\s0:|#.*zero-based", line) for line in stream):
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
    with naming_errors(file), open_text(file, options.encoding, []) as stream:
        return [line.strip() for line in stream]


def _vocabulary(parts: list[Part], widths: list[int], options: CorpusOptions, notes: list[str]) -> list[str]:
    files = dict.fromkeys(
        filter(None, (_side_file(part, "vocab", options.vocabulary_file) for part in parts))
    )
    lists = [_lines(file, options) for file in files]
    if any(words != lists[0] for words in lists):
        raise InputError(f"{' and '.join(map(str, files))} differ, so the columns do not mean the same words")
    if not lists:
        notes.append("No vocabulary file was found, so words are named by their column, from 0.")
        return list(map(str, range(max(widths))))
    file, words = next(iter(files)), lists[0]
    while len(words) > max(widths) and not words[-1]:
        words.pop()
    # Text formats are often written without the last words if no document uses them.
    exact = parts[0].format in ("npz", "disk")
    if len(words) < max(widths) or (exact and len(words) > max(widths)):
        raise InputError(
            f"{file} has {len(words):,} words for {max(widths):,} columns; documents must be the rows"
        )
    notes.append(f"Took the words from {file.name}.")
    return words
