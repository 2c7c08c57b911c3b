"""From a command's arguments to the library's options, and a checked place to write."""

import os
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from textsmm.cli.terminal import note, progress
from textsmm.corpus import Corpus, CorpusOptions, VocabularyOptions, iter_corpus
from textsmm.corpus.options import Reading
from textsmm.errors import InputError

Options = TypeVar("Options", bound=BaseModel)
TABLES = (".csv", ".parquet")


def validated(schema: type[Options], values: dict[str, Any]) -> Options:
    """Those of `values` that `schema` has, or an error that names the flag."""
    try:
        return schema(**{name: value for name, value in values.items() if name in schema.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]) if problem["loc"] else ""
        flag = "CORPUS" if name == "source" else f"--{name.replace('_', '-')}"
        cause = problem["msg"].removeprefix("Value error, ")
        raise InputError(f"{flag} {problem['input']!r}: {cause}" if name else cause) from error


def corpus_options(arguments: Namespace) -> CorpusOptions:
    """Unlike the pipeline, a command holds nothing out unless it is asked to."""
    values = {"test_size": 0, "validation_size": 0, **vars(arguments)}
    if len(values.get("text_column", ())) == 1:
        values["text_column"] = values["text_column"][0]
    return validated(CorpusOptions, values)


def vocabulary_options(arguments: Namespace) -> VocabularyOptions:
    return validated(VocabularyOptions, vars(arguments))


def read_batches(arguments: Namespace, text_columns: Sequence[str], activity: str) -> Iterator[Corpus]:
    """A fitted model's documents in order, under a progress bar, and then the notes on their reading."""
    options = corpus_options(arguments).for_model(Reading(text_columns=tuple(text_columns)))
    done, notes = 0, []
    with progress(activity) as advance:
        for batch in iter_corpus(options):
            yield batch
            done, notes = done + len(batch), batch.notes
            advance(done)
    for line in notes:
        note(line)


def check_output(arguments: Namespace, suffixes: tuple[str, ...] = ()) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    output: Path | None = arguments.output
    if output is None:
        return
    if suffixes and output.suffix.lower() not in suffixes:
        raise InputError(f"the name of the output {output} must end in {' or '.join(suffixes)}")
    if output.exists():
        if not output.is_file():
            raise InputError(f"the output {output} is a folder or a device: name a file")
        if any(file.exists() and output.samefile(file) for file in _inputs(arguments)):
            raise InputError(f"the output {output} is also an input: choose another name or folder")
    try:
        with TemporaryFile(dir=next(folder for folder in output.absolute().parents if folder.exists())):
            pass
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error


def _inputs(arguments: Namespace) -> Iterator[Path]:
    from textsmm.corpus.formats import source_files

    def paths(*names: str) -> list[Path]:
        given = filter(None, map(vars(arguments).get, names))
        return [Path(os.path.expanduser(name)) for name in given]  # noqa: PTH111 (pathlib raises on ~nobody)

    yield from paths("model", "vectors", "stop_words")
    # A corpus is also its folder's documents, and the vocabulary and labels that lie beside its counts.
    if sources := [path for path in paths("source", "test_source") if path.exists()]:
        yield from sources
        yield from (file for _, file in source_files(sources, corpus_options(arguments)))
