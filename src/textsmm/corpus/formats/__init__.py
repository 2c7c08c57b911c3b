"""Reading the user's files and folders, one module for each kind."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from textsmm.corpus.formats import counts, delimited, structured
from textsmm.corpus.formats.columns import Table, table_records
from textsmm.corpus.formats.folders import Part, find_parts
from textsmm.corpus.formats.streams import naming_errors, open_text
from textsmm.corpus.options import CorpusOptions, Reading
from textsmm.corpus.records import Corpus, Record, batched
from textsmm.errors import InputError

_TWO_TEST_SETS = "it has test documents of its own, so test_source cannot be used too"


def read_paths(paths: list[Path], options: CorpusOptions, notes: list[str]) -> Iterator[Corpus]:
    """The documents of a source and, if there is a second path, of its test source."""
    parts = _parts(paths, options, notes)
    if all(part.format in counts.FORMATS for part in parts):
        yield from counts.read_counts(parts, options, notes)
        return
    if any(part.format in counts.FORMATS for part in parts):
        raise InputError(f"{' and '.join(map(str, paths))}: texts and ready counts cannot be one corpus")
    if options.vocabulary_file or options.labels_file:
        raise InputError(f"vocabulary_file and labels_file are for ready counts, and {paths[0]} holds texts")
    blank = 0
    for part in parts:
        found: list[str] = []
        records, size = _records(part, options, found), 0
        with naming_errors(part.path):
            for batch in batched(records, lambda record: len(record.text)):
                corpus = replace(
                    Corpus.from_records(batch), reading=Reading(text_columns=tuple(options.text_names))
                )
                if options.test_source and part.split != "test" and "test" in (corpus.split or ()):
                    raise InputError(_TWO_TEST_SETS)
                if part.split == "test" and set(corpus.split or ()) - {"test"}:
                    raise InputError("some of its rows are not marked test: set split_column to none")
                if part.split and not corpus.split:
                    corpus = replace(corpus, split=[part.split] * len(corpus))
                size += len(batch)
                blank += sum(not record.text or record.text.isspace() for record in batch)
                yield corpus
            if not size:
                raise InputError("there are no documents in it")
        notes += [f"{part.path.name or part.path}: {note}" for note in found]
    if blank:
        notes.append(f"Empty documents, which keep their rows: {blank:,}.")


def source_files(paths: list[Path], options: CorpusOptions) -> Iterator[tuple[str, Path]]:
    """Each file that reading would open, under a name that does not change when the project moves."""
    for part in _parts(paths, options, []):
        files = [part.path / document.id for document in part.documents] or [part.path]
        if part.format in counts.FORMATS:
            files = counts.input_files(part, options)
        for file in files:
            inside = file.is_relative_to(part.path) and file != part.path
            yield f"{part.split}/{file.relative_to(part.path).as_posix() if inside else file.name}", file


def _parts(paths: list[Path], options: CorpusOptions, notes: list[str]) -> list[Part]:
    parts = []
    for path, role in zip(paths, ("", "test"), strict=False):
        with naming_errors(path):
            for part in find_parts(path, options, notes, is_test=bool(role)):
                if options.test_source and not role and part.split == "test":
                    raise InputError(_TWO_TEST_SETS)
                parts.append(replace(part, split=role or part.split))
    if len(parts) > 1:
        names = [part.path.name for part in parts]
        if len(set(names)) < len(names):
            names = [str(part.path) for part in parts]
        parts = [replace(part, prefix=f"{name}:") for part, name in zip(parts, names, strict=True)]
    return parts


def _records(part: Part, options: CorpusOptions, notes: list[str]) -> Iterator[Record]:
    if part.format == "folder":
        yield from _documents(part, options, notes)
    elif part.format == "parquet":
        with structured.parquet_table(part.path, notes) as file:
            yield from table_records(file, options, part.prefix, notes)
    elif part.format == "xlsx":
        with structured.sheet_table(part.path, options, notes) as sheet:
            yield from table_records(sheet, options, part.prefix, notes)
    else:
        with open_text(part.path, options.encoding, notes) as stream:
            table: Table | None
            if part.format in ("json", "jsonl"):
                table = structured.json_table(stream, options, notes)
            else:
                table = delimited.delimited_table(stream, part.format, options, notes)
            if table:
                yield from table_records(table, options, part.prefix, notes)
                return
            _refuse_columns(options, "it has one document a line")
            notes.append("Read as one document a line.")
            stream.seek(0)
            for number, line in enumerate(stream, 1):
                yield Record(f"{part.prefix}{number}", line.rstrip("\r\n"))


def _documents(part: Part, options: CorpusOptions, notes: list[str]) -> Iterator[Record]:
    _refuse_columns(options, "it has one document a file")
    labelled = options.label_column != "none" and any(document.label for document in part.documents)
    notes.append(f"Read as one document a file{', labelled by folder' if labelled else ''}.")
    guesses: list[str] = []
    for document in part.documents:
        with (
            naming_errors(document.id),
            open_text(part.path / document.id, options.encoding, guesses) as file,
        ):
            text = file.read()
        # macOS stores accents decomposed, and a file's name need not be valid Unicode.
        name, label = (
            unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
            for name in (document.id, document.label if labelled else "")
        )
        yield Record(
            part.prefix + name, text, label, "" if options.split_column == "none" else document.split
        )
    notes += [f"{guess} Files: {files:,}." for guess, files in Counter(guesses).items()]


def _refuse_columns(options: CorpusOptions, reason: str) -> None:
    for name, value in options:
        if name.endswith("_column") and value not in (None, "none"):
            raise InputError(f"{name} is set, but {reason} and no columns; set format or separator if it has")
