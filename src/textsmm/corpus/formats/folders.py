"""What a path holds: which files, and which part of the corpus each is."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from textsmm.corpus.disk import DiskCounts
from textsmm.corpus.formats.detection import (
    DATA_SUFFIXES,
    NOT_TEXT,
    file_format,
    is_document,
    is_our_output,
    suffix_of,
)
from textsmm.corpus.formats.documents import KINDS
from textsmm.corpus.formats.streams import is_about_the_corpus, is_hidden, naming_errors, plain_name
from textsmm.corpus.options import CorpusOptions
from textsmm.corpus.records import SPLIT_NAMES, SPLITS, UNLABELLED_NAMES, Record
from textsmm.errors import InputError, option, remedy

MAX_DEPTH, MAX_VISITS = 100, 100
# The numbers of shards, and words that do not make one corpus differ from another.
_FILLER = re.compile(r"[\da-f]*\d[\da-f]*|of|part|data|dataset|set|split|docs|documents|texts|corpus")
_SUFFIX_BUT_SPLIT = re.compile(r"(?i)\.(?!train|test|dev|val)[^./]*$")
_PARTITION = re.compile(r"([^/=]+)=([^/]*)/")


@dataclass(frozen=True)
class Part:
    """A file, or a folder of `documents` (records without their text). `prefix` starts the ids we make."""

    path: Path
    format: str
    split: str = ""
    documents: Sequence[Record] = ()
    label: str = ""
    partition: dict[str, str] = field(default_factory=dict)
    prefix: str = ""

    @property
    def folder(self) -> Path:
        return self.path if self.path.is_dir() else self.path.parent


def find_parts(path: Path, options: CorpusOptions, notes: list[str], *, is_test: bool) -> list[Part]:
    if not path.is_dir():
        if not options.format and suffix_of(path.parent, path.name) in KINDS:
            return [Part(path, "folder", documents=[Record(path.name, "")])]
        return [Part(path, file_format(path, options))]
    if (path / DiskCounts.MANIFEST).is_file():
        return [Part(path, "disk")]
    everything = list(_walk(str(path), options.skipped - {os.path.realpath(path)}, Counter()))
    suffixes = {name: suffix_of(path, name) for name in everything if not is_about_the_corpus(name)}
    suffixes = {name: suffix for name, suffix in suffixes.items() if not is_our_output(path, name, suffix)}
    if not suffixes:
        raise InputError("there are no documents in it")
    parts = [] if options.format == "folder" else list(_data_files(path, suffixes, options))
    if parts:
        read = [part.path.relative_to(path).as_posix() for part in parts]
    elif texts := [name for name in suffixes if is_document(path, name, suffixes[name], options.encoding)]:
        parts = [Part(path, "folder", documents=_documents(texts, options, is_test=is_test))]
        read = [document.id for document in parts[0].documents]
    else:
        raise InputError(
            f"there are no text files in it; convert files such as {min(suffixes)} to text first"
        )
    if skipped := sorted(set(everything) - set(read)):
        more = f" and {len(skipped) - 3:,} more" if len(skipped) > 3 else ""
        notes.append(f"Not read as documents: {', '.join(map(repr, skipped[:3]))}{more}.")
    return parts


def _walk(folder: str, excluded: frozenset[str], visits: Counter[str], depth: int = 0) -> Iterator[str]:
    """Visible files as sorted relative names. Links are followed, but not round a loop."""
    real = os.path.realpath(folder)
    if real in excluded:
        return
    visits[real] += 1
    if visits[real] > MAX_VISITS:  # Links to folders of links multiply.
        raise InputError(f"links lead to {real} over {MAX_VISITS:,} times, which is the limit")
    if depth > MAX_DEPTH:
        raise InputError(f"its folders are nested over {MAX_DEPTH} deep, which is the limit")
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_hidden(entry.name) or f"{real}{os.sep}{entry.name}" in excluded:
            continue
        if entry.is_dir():
            inside = _walk(entry.path, excluded | {real}, visits, depth + 1)
            yield from (f"{entry.name}/{name}" for name in inside)
        elif entry.is_file():
            yield entry.name
        else:
            raise InputError(f"{entry.path} is a broken link, a pipe or a device")


def _split_and_rest(name: str) -> tuple[str, str]:
    """The one split that a name such as `news-bydate-test` mentions, if any, and its other telling words."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?i)(train|test|dev|valid)(?=\d|set|data)", r"\1 ", name).lower())
    splits = {SPLITS[word] for word in words if word in SPLIT_NAMES}
    rest = " ".join(word for word in words if word not in SPLIT_NAMES and not _FILLER.fullmatch(word))
    return splits.pop() if len(splits) == 1 else "", re.sub(r"\d+", "", rest)


def _as_splits(stems: dict[str, str]) -> dict[str, str]:
    """Names that differ only in their split. If they have other words, one must be of training."""
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for name, stem in stems.items():
        split, rest = _split_and_rest(stem)
        if split:
            alike[rest][name] = split
    found = [f for rest, f in alike.items() if len({*f.values()}) > 1 and (not rest or "train" in f.values())]
    return found[0] if len(found) == 1 else {}


def _data_names(suffixes: dict[str, str], options: CorpusOptions) -> list[str]:
    """The files that hold many documents each; none for a folder of documents."""
    data = [
        name for name, suffix in suffixes.items() if suffix in DATA_SUFFIXES or name.startswith("docword.")
    ]
    if beir := [n for n in data if n.startswith("corpus.jsonl") and n.replace("corpus", "queries") in data]:
        return beir
    if options.format == "lines" or (options.format and not data):
        return [name for name, suffix in suffixes.items() if not NOT_TEXT.fullmatch(suffix)]
    if options.format or len(suffixes) <= 3 * len(data):
        return data
    # A few tables among many documents are their metadata. Else look for train.txt beside test.txt.
    data = (
        list(_as_splits({name: name.removesuffix(".txt") for name in suffixes})) if len(suffixes) <= 6 else []
    )
    is_plain = "/" not in "".join(suffixes) and not KINDS.keys() & suffixes.values()
    return data if is_plain and len(suffixes) <= len(data) + 3 else []


def _data_files(folder: Path, suffixes: dict[str, str], options: CorpusOptions) -> Iterator[Part]:
    data = _data_names(suffixes, options)
    # A folder such as label=spam is a column of a Parquet table, and not part of a file's name.
    bare = {name: _PARTITION.sub("", name) if suffixes[name] == ".parquet" else name for name in data}
    stems = {name: _SUFFIX_BUT_SPLIT.sub("", str(plain_name(Path(bare[name])))) for name in data}
    splits = _as_splits(stems)
    # Shards of one corpus share a folder, and their names differ only in number, or are partitions.
    shards = {re.sub(r"[\da-f-]*\d[\da-f-]*(?!.*/)", "", n) if n == bare[n] else "" for n in data}
    are_classes = len(shards) > 1 and not splits
    if are_classes and options.format != "lines":
        raise InputError(f"it holds several corpora ({', '.join(data[:6])}): give one of them as the source")
    for name in sorted(splits, key=lambda name: ("train", "validation", "test").index(splits[name])) or data:
        pairs = _PARTITION.findall(name.replace("__HIVE_DEFAULT_PARTITION__", ""))
        partition = {column: unquote(value) for column, value in pairs}
        label = stems[name].partition("/")[0] if are_classes else ""
        with naming_errors(name):
            kind = file_format(folder / name, options)
        yield Part(folder / name, kind, splits.get(name, ""), (), label, partition)


def _documents(names: Iterable[str], options: CorpusOptions, *, is_test: bool) -> list[Record]:
    """Lay files out as [split/][class/]document."""
    paths, depth = [name.split("/") for name in names], 0
    # An unpacked archive wraps everything in one folder. Only a test set may have a single class.
    while all(len(path) > depth + 1 + is_test and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    tops = {path[depth] for path in paths if len(path) > depth + 1}
    tops = {top for top in tops if top.lower() not in UNLABELLED_NAMES}
    splits = _as_splits({top: top for top in tops})
    has_splits, has_classes = len(splits) == len(tops) > 0, any(len(path) > depth + 2 for path in paths)
    if has_splits and not has_classes and ("train" not in splits.values() or _split_and_rest(min(tops))[1]):
        if options.split_column != "none":
            raise InputError(
                f"the folders {', '.join(sorted(tops))} could be classes or splits: "
                f"{remedy('split_column', 'none')} for classes, or give one as {option('test_source')}"
            )
        has_splits = False
    documents = []
    for path in paths:
        folders, split = path[depth:-1], ""
        if has_splits:
            if not folders or (has_classes and len(folders) == 1 and folders[0] in splits):
                continue  # Word lists and the like, beside the folders of documents.
            split, folders = splits.get(folders[0], "train"), folders[1:]
        label = folders[0] if folders and folders[0].lower() not in UNLABELLED_NAMES else ""
        documents.append(Record("/".join(path), "", label, split))
    return documents
