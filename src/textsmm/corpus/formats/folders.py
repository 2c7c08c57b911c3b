"""What a path holds: which files, in which format, and which part of the corpus each is."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from textsmm.corpus.disk import DiskCounts
from textsmm.corpus.formats.streams import is_hidden, open_bytes, plain_name
from textsmm.corpus.options import CorpusOptions
from textsmm.corpus.records import SPLIT_NAMES, UNLABELLED_NAMES, Record
from textsmm.errors import InputError

_TABLES = {
    **{f".{name}": name for name in ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")},
    **{".tab": "tsv", ".ndjson": "jsonl", ".pq": "parquet", ".xlsm": "xlsx"},
}
_COUNTS = {
    **{f".{name}": name for name in ("mm", "uci", "ldac", "svmlight", "npz")},
    **{".mtx": "mm", ".lda-c": "ldac", ".blei": "ldac", ".svm": "svmlight", ".libsvm": "svmlight"},
}
_NOT_TEXT = re.compile(
    r"\.(pdf|docx?|od[ts]|xls|pptx?|rtf|epub|png|jpe?g|gif|webp|mp[34]|wav|tar|tgz|7z|rar|zst|pkl|pkz|npy|db)"
)
# How each format begins, for a file whose name does not say.
_OPENINGS = {
    "mm": rb"%%MatrixMarket",
    "parquet": rb"PAR1\x15",
    "jsonl": rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:',
    "uci": rb"(\d+ *\r?\n){3}\d+ \d+ \d+",
    "ldac": rb"(0\r?\n)*\d+( \d+:\d+)+ *\r?\n(\d+( \d+:\d+)* *\r?(\n|\Z))*[\d: ]*\Z",
    "svmlight": rb"(#.*\n)*(\S+ *\r?\n)*\S+( \d+:[\d.e+-]+)+ *(#.*)?\r?\n",
}
_OUR_OUTPUTS = re.compile(
    rb"(?s)PK\x03\x04.{26}model\.json|\x93NUMPY"
    rb'|"?id"?,"?(w0|label"?,"?probability"?,"?words|cluster"?,"?words|similarity"?,"?text)\b'
)


@dataclass(frozen=True)
class Part:
    """A file or a folder of `documents` (records without their text). `prefix` starts the ids we make."""

    path: Path
    format: str
    split: str = ""
    documents: Sequence[Record] = ()
    prefix: str = ""


def find_parts(path: Path, options: CorpusOptions, notes: list[str], *, is_test: bool) -> list[Part]:
    if not path.is_dir():
        return [Part(path, _file_format(path, options))]
    if (path / DiskCounts.MANIFEST).is_file():
        return [Part(path, "disk")]
    everything = list(_walk(str(path), options.skipped - {os.path.realpath(path)}))
    names = [name for name in everything if not _is_our_output(path, name)]
    if not names:
        raise InputError("there are no documents in it")
    if options.format != "folder" and (files := _data_files(names, options)):
        _note_skipped(sorted(set(everything) - set(files)), notes)
        return [Part(path / name, _file_format(path / name, options), split) for name, split in files.items()]
    documents = _documents(names, is_test=is_test)
    if not documents:
        raise InputError(f"there are no text files in it; convert files such as {names[0]} to text first")
    _note_skipped(sorted(set(everything) - {document.id for document in documents}), notes)
    return [Part(path, "folder", documents=documents)]


def _suffix(name: str) -> str:
    return ".txt" if name.endswith(".txt") else plain_name(Path(name)).suffix.lower()


def _file_format(path: Path, options: CorpusOptions) -> str:
    if options.format == "folder":
        raise InputError("format is folder, but this is a file")
    suffix = _suffix(path.name)
    if known := options.format or _TABLES.get(suffix) or _COUNTS.get(suffix):
        return known
    if _NOT_TEXT.fullmatch(suffix):
        raise InputError(f"{suffix} files are not read: unpack it, or save it as text, CSV or xlsx")
    with open_bytes(path) as stream:
        head = stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf")
    found = [name for name, opening in _OPENINGS.items() if re.match(opening, head)]
    # An LDA-C line starts with its number of entries, and an svmlight line with a label.
    lines = [line.split() for line in head.splitlines()[:-1] or head.splitlines()]
    if "ldac" in found and any(words[:1] != [b"%d" % (len(words) - 1)] for words in lines):
        found.remove("ldac")
    return found[0] if found else "text"


def _walk(folder: str, ancestors: frozenset[str]) -> Iterator[str]:
    """Visible files as sorted relative names. Links are followed, but not round a loop."""
    real = os.path.realpath(folder)
    if real in ancestors:
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_hidden(entry.name) or os.path.join(real, entry.name) in ancestors:  # noqa: PTH118
            continue
        if entry.is_dir():
            yield from (f"{entry.name}/{name}" for name in _walk(entry.path, ancestors | {real}))
        elif entry.is_file():
            yield entry.name
        else:
            raise InputError(f"{entry.path} is a broken link, a pipe or a device")


def _is_our_output(folder: Path, name: str) -> bool:
    """A model, vectors or a table of results that was saved among the documents."""
    if (suffix := _suffix(name)) == ".txt":
        return False
    with (folder / name).open("rb") as file:
        opening = file.read(64)
    if suffix == ".parquet":
        from pyarrow.parquet import read_schema

        with suppress(OSError, ValueError):  # Reading it says what is wrong.
            opening = ",".join(read_schema(folder / name).names).encode()
    return _OUR_OUTPUTS.match(opening) is not None


def _split_of(name: str) -> str:
    """The part that a name such as `train.txt` or `news-bydate-test` stands for, if it is just one."""
    parts = {SPLIT_NAMES[word] for word in re.findall("[a-z]+", name.lower()) if word in SPLIT_NAMES}
    return parts.pop() if len(parts) == 1 else ""


def _is_about_the_corpus(name: str) -> bool:
    return name.lower().partition(".")[0] in ("readme", "license", "licence")


def _data_files(names: list[str], options: CorpusOptions) -> dict[str, str]:
    """The files that hold many documents each, with their splits; none for a folder of documents."""
    names = [name for name in names if not _is_about_the_corpus(name)]
    tables = [name for name in names if _suffix(name) in _TABLES]
    counts = [name for name in names if _suffix(name) in _COUNTS or name.startswith("docword.")]
    data = tables + counts
    if options.format:
        data = data or names
    elif len(names) > 3 * len(data):
        # A few tables among many documents are their metadata. Else look for train.txt beside test.txt.
        data = [name for name in names if _split_of(name)]
        splits = set(map(_split_of, data))
        if len(data) != len(splits) or len(data) < 2 or len(names) > len(data) + 3 or "/" in "".join(names):
            return {}
    files = {name: _split_of(name) for name in data}
    if len(set(files.values()) - {""}) > 1:
        order = ["train", "validation", "test"]
        return dict(
            sorted((item for item in files.items() if item[1]), key=lambda item: order.index(item[1]))
        )
    # Shards of one corpus share a folder, and their names differ only in number.
    if len({re.sub(r"[\da-f-]*\d[\da-f-]*(?!.*/)", "", name) for name in data}) > 1:
        raise InputError(f"it holds several corpora ({', '.join(data[:6])}): give one of them as the source")
    return dict.fromkeys(data, "")


def _documents(names: list[str], *, is_test: bool) -> list[Record]:
    """Lay files out as [split/][class/]document."""
    kinds = {name: _suffix(name) for name in names}
    paths = [
        name.split("/")
        for name, kind in kinds.items()
        if not (_NOT_TEXT.fullmatch(kind) or kind in _TABLES or kind in _COUNTS)
        and not _is_about_the_corpus(name)
    ]
    depth = 0
    # An unpacked archive wraps everything in one folder. Only a test set may have a single class.
    while paths and all(len(path) > depth + 1 + is_test and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    splits = {path[depth]: _split_of(path[depth]) for path in paths if len(path) > depth + 1}
    named = [split for folder, split in splits.items() if folder.lower() not in UNLABELLED_NAMES]
    has_splits = all(named) and len(set(named)) > 1
    has_classes = any(len(path) > depth + has_splits + 1 for path in paths)
    documents = []
    for path in paths:
        folders, split = path[depth:-1], ""
        if has_splits:
            if not folders or (has_classes and len(folders) == 1 and splits[folders[0]]):
                continue  # Word lists and the like, beside the folders of documents.
            split = splits[folders[0]] or "train"
            folders = folders[1:]
        label = folders[0] if folders and folders[0].lower() not in UNLABELLED_NAMES else ""
        documents.append(Record("/".join(path), "", label, split))
    return documents


def _note_skipped(names: list[str], notes: list[str]) -> None:
    if names:
        more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
        notes.append(f"Not read as documents: {', '.join(map(repr, names[:3]))}{more}.")
