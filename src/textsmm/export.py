"""Writing tables whole or not at all, with no cell that a spreadsheet would run as a formula."""

import os
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from textsmm.errors import InputError
from textsmm.files import atomic_path

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"

# A mapping from names to columns, or a pandas DataFrame.
Columns = Mapping[str, Any] | Any


def write_table(columns: Columns, path: str | os.PathLike[str]) -> None:
    """Write a `.csv` or `.parquet` file. In CSV, text that looks like a formula gets a leading apostrophe."""
    write_batches([columns], path)


def write_batches(batches: Iterable[Columns], path: str | os.PathLike[str]) -> None:
    """Like `write_table`, for one or more batches of rows with the same columns, holding one at a time."""
    tables = (pa.table({str(name): _column(cells) for name, cells in batch.items()}) for batch in batches)
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise InputError(f"cannot write a table to {path}: the name must end in .csv or .parquet")
    if suffix == ".csv":
        tables = (_defuse_table(table) for table in tables)
    first = next(tables)
    make_writer = csv.CSVWriter if suffix == ".csv" else parquet.ParquetWriter
    with atomic_path(path) as draft, draft.open("wb") as file, make_writer(file, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _column(cells: Any) -> pa.Array:
    """An Arrow column in which NaN is blank. One of mixed types, such as 10 and "auto", becomes text."""
    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowInvalid, pa.ArrowTypeError):
        column = pa.array([None if cell is None or cell != cell else str(cell) for cell in cells])
    if pa.types.is_dictionary(column.type):
        return column.cast(column.type.value_type)
    # A batch of blanks must have the type of the text in later batches.
    return column.cast(pa.string()) if pa.types.is_null(column.type) else column


def _defuse_table(table: pa.Table) -> pa.Table:
    names = _defuse(pa.array(table.column_names, pa.string())).to_pylist()
    return pa.table([_defuse(column) for column in table.columns], names=names)


def _defuse(column: pa.Array) -> pa.Array:
    if not (pa.types.is_string(column.type) or pa.types.is_large_string(column.type)):
        return column
    risky = pc.and_not(pc.match_substring_regex(column, _FORMULA), pc.match_substring_regex(column, _NUMBER))
    return pc.if_else(risky, pc.replace_substring_regex(column, "(?s)^(.*)$", r"'\1"), column)
