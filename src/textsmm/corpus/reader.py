"""The one reader: a name or a path in, batches of documents out."""

import hashlib
import os
import shutil
import sys
from array import array
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from textsmm.corpus.formats import counts
from textsmm.corpus.formats.folders import Part, find_parts
from textsmm.corpus.formats.sources import read_texts
from textsmm.corpus.formats.streams import naming_errors
from textsmm.corpus.labels import LabelReader
from textsmm.corpus.named import NAMED_CORPORA, NamedCorpus
from textsmm.corpus.options import STANDARD_INPUT, CorpusOptions
from textsmm.corpus.records import Corpus, batched
from textsmm.errors import InputError, option, remedy
from textsmm.files import scratch_folder
from textsmm.validation import validate

Source = str | os.PathLike[str] | CorpusOptions


def read_corpus(source: Source, **options: Any) -> Corpus:
    """Read a whole corpus, working out its format and its columns.

    Parameters
    ----------
    source : str, path or CorpusOptions
        A file, a folder, the name of a built-in corpus, or `-` for standard input.
    **options
        Fields of `CorpusOptions`, such as `text_column`, which overrule the guesses.

    Returns
    -------
    Corpus
        Its `notes` say what was guessed. Where a guess would be doubtful, `InputError` names the option.
    """
    return Corpus.join(list(iter_corpus(source, **options)))


def iter_corpus(source: Source, **options: Any) -> Iterator[Corpus]:
    """Read a corpus in batches, in order. They share one list of notes, which is whole after the last."""
    if isinstance(source, CorpusOptions):
        settings = validate(type(source), dict(source) | options, "").skipping(source.skipped)
    else:
        settings = validate(CorpusOptions, {"source": source} | options, "")
    notes: list[str] = []
    if named := _named(settings):
        notes.append(named.description)
        batches: Iterator[Corpus] = map(Corpus.from_records, batched(named.records(), lambda r: len(r.text)))
    else:
        batches = _read_paths(settings, notes)
    for batch in batches:
        batch.notes = notes
        yield batch


def source_fingerprint(options: CorpusOptions) -> str:
    """A hash of the names and contents of all files that reading the corpus would use."""
    if named := _named(options):
        return " ".join([options.source, *(f"{package}=={version(package)}" for package in named.packages)])
    if STANDARD_INPUT in (options.source, options.test_source):
        raise InputError("standard input cannot be read again, so it cannot be tracked: save it to a file")
    digest = hashlib.sha256()
    for name, file in _source_files(options):
        with file.open("rb") as stream:
            digest.update(os.fsencode(name) + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def input_files(options: CorpusOptions) -> list[Path]:
    """Every file that reading the corpus would open."""
    return [] if _named(options) else [file for _, file in _source_files(options)]


def _named(options: CorpusOptions) -> NamedCorpus | None:
    name = options.source
    if name not in NAMED_CORPORA:
        return None
    if Path(name).exists():
        raise InputError(
            f"{name} is both a built-in corpus and a path here: write ./{name}, or rename the path"
        )
    splitting = {"source", "test_size", "validation_size", "folds", "seed", "trained_on"}
    splitting |= {"keep_columns"} if options.keep_columns in ("all", ["all"]) else set()
    if unused := options.model_dump(exclude_defaults=True, exclude=splitting):
        raise InputError(
            f"{', '.join(map(option, unused))} cannot be used with the built-in corpus {name}: give a source"
        )
    return NAMED_CORPORA[name]


def _read_paths(options: CorpusOptions, notes: list[str]) -> Iterator[Corpus]:
    labels, ids, blank = LabelReader(options), array("q"), 0
    with ExitStack() as stack:
        piped = None
        if STANDARD_INPUT in (options.source, options.test_source):  # Guessing reads the start twice.
            piped = Path(stack.enter_context(scratch_folder()), "standard input")
            with piped.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
        try:
            for part, batch in _batches(_parts(options, notes, piped), options, notes):
                with naming_errors(part.path):
                    split = _split(part, batch, options)
                ids.extend(map(hash, batch.ids))
                blank += sum(not text or text.isspace() for text in batch.texts or ())
                yield replace(batch, labels=labels.read(batch.labels), split=split)
        except InputError as error:
            if piped is None:
                raise
            raise InputError(str(error).replace(str(piped), piped.name)) from error
    labels.finish(notes)
    if blank:
        notes.append(f"Empty documents, which keep their rows: {blank:,}.")
    if repeats := int((np.diff(np.sort(ids)) == 0).sum()):
        notes.append(f"Repeated ids, which are kept: {repeats:,}; {remedy('id_column', 'none')} for numbers.")


def _batches(parts: list[Part], options: CorpusOptions, notes: list[str]) -> Iterator[tuple[Part, Corpus]]:
    are_counts = {part.format in counts.FORMATS for part in parts}
    if len(are_counts) > 1:
        raise InputError(f"{parts[0].path} and {parts[-1].path}: texts and ready counts cannot be one corpus")
    if True in are_counts:
        return counts.read_counts(parts, options, notes)
    if options.vocabulary_file or options.labels_file:
        raise InputError(
            f"{option('vocabulary_file')} and {option('labels_file')} are for ready counts, and "
            f"{parts[0].path} holds texts"
        )
    return read_texts(parts, options, notes)


def _split(part: Part, batch: Corpus, options: CorpusOptions) -> list[str] | None:
    """The documents' own splits, which must not contradict their file's."""
    if options.test_source and part.split != "test" and "test" in (batch.split or ()):
        raise _two_test_sets()
    if part.split == "test" and set(batch.split or ()) - {"test"}:
        raise InputError(f"some of its rows are not marked test: {remedy('split_column', 'none')}")
    return batch.split or ([part.split] * len(batch) if part.split else None)


def _two_test_sets() -> InputError:
    return InputError(f"it has test documents of its own, so {option('test_source')} cannot be used too")


def _source_files(options: CorpusOptions) -> Iterator[tuple[str, Path]]:
    """Each file that reading would open, under a name that does not change when the project moves."""
    for part in _parts(options, [], None):
        folder = part.folder
        files = [folder / document.id for document in part.documents] or [part.path]
        for file in counts.input_files(part, options) if part.format in counts.FORMATS else files:
            name = file.relative_to(folder).as_posix() if file.is_relative_to(folder) else file.name
            yield "/".join([part.split, *filter(None, [part.label, *part.partition.values()]), name]), file


def _parts(options: CorpusOptions, notes: list[str], piped: Path | None) -> list[Part]:
    """Those of the source, then those of the test source if there is one."""
    sources = {"": options.source, "test": options.test_source}
    paths = {
        role: piped if name == STANDARD_INPUT else _existing(name) for role, name in sources.items() if name
    }
    if (first := paths[""]) and (second := paths.get("test")) and first.samefile(second):
        raise InputError(
            f"the source and {option('test_source')} are both {first}; leave the second out to have it split"
        )
    parts = []
    for role, path in paths.items():
        if path is None:
            continue
        with naming_errors(path):
            for part in find_parts(path, options, notes, is_test=bool(role)):
                if options.test_source and not role and part.split == "test":
                    raise _two_test_sets()
                parts.append(replace(part, split=role or part.split))
    if len(parts) > 1:
        names = [part.path.name for part in parts]
        if len(set(names)) < len(names):
            common = os.path.commonpath([part.path.absolute() for part in parts])
            names = [part.path.absolute().relative_to(common).as_posix() for part in parts]
        parts = [replace(part, prefix=f"{name}:") for part, name in zip(parts, names, strict=True)]
    return parts


def _existing(name: str) -> Path:
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (pathlib raises on ~nobody)
    if not os.path.exists(path):  # noqa: PTH110 (pathlib raises on a name that is too long)
        raise InputError(
            f"there is no file or folder {path.absolute()}; "
            f"the built-in corpora are {', '.join(NAMED_CORPORA)}"
        )
    if not (path.is_file() or path.is_dir()):
        raise InputError(
            f"{path} is a pipe or a device: save the documents to a file, or give - for standard input"
        )
    return path
