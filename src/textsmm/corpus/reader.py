"""The one reader: a name or a path in, batches of documents out."""

import hashlib
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from textsmm.corpus.named import NAMED_CORPORA, NamedCorpus
from textsmm.corpus.options import CorpusOptions
from textsmm.corpus.records import Corpus, batched
from textsmm.errors import InputError

Source = str | os.PathLike[str] | CorpusOptions


def read_corpus(source: Source, **options: Any) -> Corpus:
    """Read a whole corpus: a file, a folder or a name. The options are those of `CorpusOptions`."""
    return Corpus.join(list(iter_corpus(source, **options)))


def iter_corpus(source: Source, **options: Any) -> Iterator[Corpus]:
    """Read a corpus in batches, in order. They share one list of notes, which is whole after the last."""
    from textsmm.corpus.formats import read_paths

    try:
        given = dict(source) if isinstance(source, CorpusOptions) else {"source": source}
        settings = (type(source) if isinstance(source, CorpusOptions) else CorpusOptions)(**given | options)
        settings = settings.skipping(getattr(source, "skipped", ()))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"{problem['loc'][0]}: {problem['msg']}") from error
    notes: list[str] = []
    if named := _named(settings):
        notes.append(named.description)
        batches: Iterator[Corpus] = map(Corpus.from_records, batched(named.records(), lambda r: len(r.text)))
    else:
        batches = read_paths(_paths(settings), settings, notes)
    for batch in batches:
        batch.notes = notes
        yield batch


def source_fingerprint(options: CorpusOptions) -> str:
    """A hash of the names and contents of all files that reading the corpus would use."""
    from textsmm.corpus.formats import source_files

    if named := _named(options):
        return " ".join([options.source, *(f"{package}=={version(package)}" for package in named.packages)])
    digest = hashlib.sha256()
    for name, file in source_files(_paths(options), options):
        with file.open("rb") as stream:
            digest.update(os.fsencode(name) + hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def input_files(options: CorpusOptions) -> list[Path]:
    """Every file that reading the corpus would open."""
    from textsmm.corpus.formats import source_files

    return [] if _named(options) else [file for _, file in source_files(_paths(options), options)]


def _named(options: CorpusOptions) -> NamedCorpus | None:
    name = options.source
    if name not in NAMED_CORPORA:
        return None
    if Path(name).exists():
        raise InputError(
            f"{name} is both a built-in corpus and a path here: write ./{name}, or rename the path"
        )
    splitting = {"source", "test_size", "validation_size", "folds", "seed", "trained_on"}
    if unused := options.model_dump(exclude_defaults=True, exclude=splitting):
        raise InputError(
            f"{', '.join(unused)} cannot be used with the built-in corpus {name}: set source too"
        )
    return NAMED_CORPORA[name]


def _paths(options: CorpusOptions) -> list[Path]:
    """The source, then the test source if there is one."""
    names = filter(None, (options.source, options.test_source))
    paths = [Path(os.path.expanduser(name)) for name in names]  # noqa: PTH111 (pathlib raises on ~nobody)
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (pathlib raises on a name that is too long)
            raise InputError(
                f"there is no file or folder {path.absolute()}; the built-in corpora are "
                f"{', '.join(NAMED_CORPORA)}"
            )
        if not (path.is_file() or path.is_dir()):
            raise InputError(f"{path} is a pipe or a device: save the documents to a file first")
    if len(paths) == 2 and paths[0].samefile(paths[1]):
        raise InputError(
            f"source and test_source are both {paths[0]}; leave test_source out to have it split"
        )
    return paths
