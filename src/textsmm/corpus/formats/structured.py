"""Tables that need no separator: JSON, JSON Lines, Parquet and Excel workbooks."""

import json
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from textsmm.corpus.formats.columns import (
    ROLE_NAMES,
    SAMPLE_ROWS,
    Row,
    Table,
    cell_text,
    named_columns,
    simplified,
)
from textsmm.corpus.formats.headers import grid_table
from textsmm.corpus.formats.streams import open_bytes, parsing_as, plain_name
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError

_SURROGATE = re.compile("[\ud800-\udfff]")


def _json_values(stream: IO[str]) -> Iterator[tuple[int, Any]]:
    stream.seek(0)
    for number, line in enumerate(stream, 1):
        if line.lstrip().startswith("[") or line.strip() == "{":
            stream.seek(0)
            with parsing_as("JSON"):
                whole = json.load(stream, strict=False)
            yield from enumerate(_only_list(whole), 1)
            return
        if line.strip():
            with parsing_as(f"JSON on line {number}"):
                value = json.loads(line.lstrip("\ufeff"), strict=False)
            yield number, value


def _only_list(value: Any) -> list[Any]:
    """The documents of a JSON file, which may be wrapped as in {"data": [...]}."""
    lists = [value] if isinstance(value, list) else [v for v in value.values() if isinstance(v, list)]
    if len(lists) != 1 or (isinstance(value, dict) and "text" in value):
        raise InputError("a JSON file must hold one list of documents, or one document a line")
    return lists[0]


def _json_objects(stream: IO[str]) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, value in _json_values(stream):
        if not isinstance(value, dict | str):
            raise InputError(f"record {number} is neither a JSON object nor a string")
        yield number, value if isinstance(value, dict) else {"text": value}


def json_table(stream: IO[str], options: CorpusOptions, notes: list[str]) -> Table:
    """The columns are the keys of the first records, and any later key that the user named."""
    notes.append("Read as JSON records.")
    names: dict[str, None] = {}
    wanted = set(named_columns(options))
    for position, (_, record) in enumerate(_json_objects(stream)):
        names |= dict.fromkeys(record)
        if position >= SAMPLE_ROWS and wanted <= set(map(simplified, names)):
            break

    def rows() -> Iterator[Row]:
        for number, record in _json_objects(stream):
            for key in record.keys() - names.keys():
                role = simplified(key)
                if role in ROLE_NAMES and getattr(options, f"{role}_column") is None:
                    raise InputError(
                        f"{key!r} first appears in record {number}: set {role}_column to it or to none"
                    )
            yield number, [_whole_characters(record.get(name)) for name in names]

    return Table(list(names), rows(), unit="record")


def _whole_characters(value: Any) -> Any:
    """JSON can hold half of an emoji, which no file can be written with."""
    return _SURROGATE.sub("\ufffd", value) if isinstance(value, str) and not value.isascii() else value


def _random_access(path: Path) -> IO[bytes]:
    if plain_name(path) == path:
        return path.open("rb")
    with open_bytes(path) as stream:
        return BytesIO(stream.read())


@contextmanager
def parquet_table(path: Path, notes: list[str]) -> Iterator[Table]:
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[Any]:
        with parsing_as("Parquet"):
            for batch in file.iter_batches(SAMPLE_ROWS):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    notes.append("Read as Parquet.")
    with _random_access(path) as stream:
        with parsing_as("Parquet"):
            file = ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        yield Table(file.schema_arrow.names, enumerate(rows(), 1))


@contextmanager
def sheet_table(path: Path, options: CorpusOptions, notes: list[str]) -> Iterator[Table]:
    from openpyxl import load_workbook

    def workbook(*, results: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # About styles, which we do not read.
            book = load_workbook(stack.enter_context(_random_access(path)), read_only=True, data_only=results)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs write wrong ones, which would cut rows off.
        return stack.enter_context(closing(book))

    def rows() -> Iterator[tuple[int, list[str]]]:
        results = None
        with parsing_as("xlsx"):
            for number, row in enumerate(book[name].iter_rows(), 1):
                values = [_shown(cell) for cell in row]
                if any(cell.data_type == "f" for cell in row):
                    # A formula gives its saved result. Text that starts with = has none, and stays text.
                    results = results or enumerate(workbook(results=True)[name].values, 1)
                    saved = next(cells for place, cells in results if place == number)
                    values = [
                        result if cell.data_type == "f" and result is not None else value
                        for cell, value, result in zip(row, values, saved, strict=True)
                    ]
                yield number, list(map(cell_text, values)) if any(v is not None for v in values) else []

    with ExitStack() as stack:
        with parsing_as("xlsx"):
            book = workbook(results=False)
            name = _choose_sheet(book, options.sheet)
        notes.append(f"Read the sheet {name!r}.")
        yield grid_table(rows(), options, notes)


def _shown(cell: Any) -> Any:
    """Excel stores the label 01 as 1 with the format 00."""
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value


def _choose_sheet(book: Any, wanted: str | None) -> str:
    sheets: list[str] = [
        sheet.title
        for sheet in book.worksheets
        if sheet.title == wanted
        or (sheet.sheet_state == "visible" and any(chain.from_iterable(islice(sheet.values, SAMPLE_ROWS))))
    ]
    if wanted in sheets or (wanted is None and len(sheets) == 1):
        return wanted or sheets[0]
    if not sheets:
        raise InputError("there are no documents in it")
    raise InputError(f"set sheet to one of {', '.join(map(repr, sheets))}")
