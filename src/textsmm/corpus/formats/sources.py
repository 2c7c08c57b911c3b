"""The documents of each part of a source, whatever its format."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from textsmm.corpus.formats.columns import Columns
from textsmm.corpus.formats.delimited import delimited_table
from textsmm.corpus.formats.detection import suffix_of
from textsmm.corpus.formats.documents import document_text
from textsmm.corpus.formats.folders import Part
from textsmm.corpus.formats.streams import naming_errors, read_lines
from textsmm.corpus.formats.structured import json_table, parquet_table
from textsmm.corpus.formats.tables import table_records
from textsmm.corpus.formats.workbooks import sheet_table
from textsmm.corpus.options import CorpusOptions, Reading
from textsmm.corpus.records import Corpus, Record, batched
from textsmm.errors import InputError, option, remedy

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__([^\s,]+)(?: ?,)?\s*")


def read_texts(parts: list[Part], options: CorpusOptions, notes: list[str]) -> Iterator[tuple[Part, Corpus]]:
    choices: list[Columns] = []
    for part in parts:
        found, corpus = list[str](), None
        with naming_errors(part.path):
            for batch in batched(_records(part, options, found, choices), lambda record: len(record.text)):
                corpus = Corpus.from_records(batch)
                columns = choices[0].keys("text") if choices else ()
                corpus.reading = Reading(text_columns=columns, label_separator=options.label_separator)
                yield part, corpus
            if corpus is None:
                raise InputError("there are no documents in it")
        notes += [f"{part.path.name or part.path}: {note}" for note in dict.fromkeys(found)]


def _records(
    part: Part, options: CorpusOptions, notes: list[str], choices: list[Columns]
) -> Iterator[Record]:
    table = None
    if part.format == "parquet":
        table = parquet_table(part.path, part.partition, options, notes)
    elif part.format == "xlsx":
        table = sheet_table(part.path, options, notes)
    elif part.format in ("json", "jsonl"):
        table = json_table(part.path, options, notes)
    elif part.format in ("csv", "tsv", "text"):
        table = delimited_table(read_lines(part.path, options.encoding, notes), part.format, options, notes)
    if table:
        return table_records(table, options, part.prefix, notes, choices)
    for key, value in options:
        if key.endswith(("_column", "_columns")) and value not in (None, [], "none", "all", ["all"]):
            raise InputError(
                f"{option(key)} is set, but it has one document a {'file' if part.documents else 'line'} "
                f"and no columns; {remedy('format')} or {option('separator')} if it has"
            )
    return (_documents if part.documents else _lines)(part, options, notes)


def _lines(part: Part, options: CorpusOptions, notes: list[str]) -> Iterator[Record]:
    lines, label = read_lines(part.path, options.encoding, notes), _FASTTEXT_LABEL
    if part.format == "fasttext":
        notes.append("Read as fastText's lines, with labels that start with __label__.")
        for number, line in enumerate(filter(str.strip, lines), 1):
            yield Record(f"{part.prefix}{number}", label.sub("", line).strip(), tuple(label.findall(line)))
    else:
        notes.append(f"Read as one document a line{f', labelled {part.label!r}' if part.label else ''}.")
        for number, line in enumerate(lines, 1):
            yield Record(f"{part.prefix}{number}", line.rstrip("\n"), part.label)


def _documents(part: Part, options: CorpusOptions, notes: list[str]) -> Iterator[Record]:
    labelled = options.label_column != "none" and any(document.label for document in part.documents)
    notes.append(f"Read as one document a file{', labelled by folder' if labelled else ''}.")
    could_be_classes = not labelled and 1 < len(part.documents) <= 30
    folder, n_lines, guesses = part.folder, 0, list[str]()
    for file, _, label, split, _, _ in part.documents:
        with naming_errors(file):
            text = document_text(folder / file, suffix_of(folder, file), options.encoding, guesses)
        if could_be_classes and file.endswith(".txt"):
            n_lines += text.count("\n")
        # macOS stores accents decomposed, and a file's name need not be valid Unicode.
        name = unicodedata.normalize("NFC", file.encode(errors="backslashreplace").decode())
        yield Record(part.prefix + name, text, label, "" if options.split_column == "none" else split)
    notes += [f"{guess} Files: {files:,}." for guess, files in Counter(guesses).items()]
    if n_lines >= 2 * len(part.documents):
        notes.append(f"If each file is a class with one document a line, {remedy('format', 'lines')}.")
