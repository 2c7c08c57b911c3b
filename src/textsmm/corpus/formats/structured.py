"""Tables that need no separator: JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from textsmm.corpus.formats.cells import ROLE_NAMES, SAMPLE_ROWS, count_names, given_names, simplified
from textsmm.corpus.formats.streams import parsing_as, plain_name, read_lines, read_whole, require_room
from textsmm.corpus.formats.tables import Rows, Table
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError, remedy

# JSON can hold half of an emoji, which no file can be written with.
_LONE_SURROGATE = re.compile(r"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False)
_PROBED_ROWS = 50


def _parse(text: str, line: int = 1) -> Any:
    if "\\ud" in text or "\\uD" in text:
        text = _LONE_SURROGATE.sub(lambda found: found[1] or "\ufffd", text)
    try:
        return _DECODER.decode(text.lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        where, cause = line + getattr(error, "lineno", 1) - 1, getattr(error, "msg", error)
        raise InputError(f"it is not valid JSON on line {where}: {cause}") from error


def _json_objects(path: Path, options: CorpusOptions, notes: list[str]) -> Iterator[tuple[int, Any]]:
    lines = read_lines(path, options.encoding, notes)
    numbered = ((number, line) for number, line in enumerate(lines, 1) if not line.isspace())
    head = list(islice(numbered, 2))
    values: Rows = ((number, _parse(line.rstrip("\n"), number)) for number, line in chain(head, numbered))
    if head and (len(head) == 1 or not re.fullmatch(r'\s*(\{.*\}|".*")\s*', head[0][1])):
        # Again, so that an error names the right line.
        whole = _parse("".join(read_lines(path, options.encoding, notes, whole=True)))
        with parsing_as("JSON for a table"):
            values = enumerate(_json_records(whole, given_names(options)), 1)
    for number, value in values:
        if isinstance(value, dict):
            yield number, value
        elif isinstance(value, list | str):
            yield number, {"": value} if isinstance(value, str) else {str(i): x for i, x in enumerate(value)}
        else:
            raise InputError(f"record {number} is not a JSON object, list or string")


def _json_records(whole: Any, given: set[str]) -> list[Any]:
    """The records of one JSON value: a list, a list under a key, or any of the layouts that pandas writes."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    values, lists = list(whole.values()), [value for value in whole.values() if isinstance(value, list)]
    if {"columns", "data"} <= whole.keys():
        return [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]]
    if len(lists) == len(values) > 1 and not any(x and isinstance(x[0], dict) for x in lists):
        return [dict(zip(whole, row, strict=True)) for row in zip(*lists, strict=True)]
    if values and all(isinstance(value, dict) for value in values):
        # The columns are the keys with more usual names, or else are not numbers, or else are fewer.
        outer, inner = [
            (count_names(x, given), not "".join(x).isdigit(), -len(x)) for x in (whole, values[0])
        ]
        rows = dict.fromkeys(chain(max(values, key=len), *values))
        return values if inner >= outer else [{name: whole[name].get(row) for name in whole} for row in rows]
    has_names = count_names(whole, given)
    if len(lists) > 1 and not has_names:
        raise InputError("a JSON file must hold one list of documents, or one document a line")
    if len(lists) == 1 and (len(values) == 1 or not has_names or any(isinstance(v, dict) for v in lists[0])):
        return lists[0]
    is_map = "".join(whole).isdigit() or (len(whole) > 20 and not has_names)  # From each id to its text.
    return [{"id": key, "text": text} for key, text in whole.items()] if is_map else [whole]


def json_table(path: Path, options: CorpusOptions, notes: list[str]) -> Table:
    """The columns are the keys of the first records, and any later key that the user named."""
    notes.append("Read as JSON records.")
    sample = list(islice(records := _json_objects(path, options, notes), SAMPLE_ROWS))
    names = dict.fromkeys(key for _, record in sample for key in record)
    if len(sample) == SAMPLE_ROWS and not given_names(options) <= set(map(simplified, names)):
        names |= dict.fromkeys(key for _, record in _json_objects(path, options, notes) for key in record)

    def rows() -> Rows:
        for number, record in chain(sample, records):
            for key in record.keys() - names.keys():
                if (role := simplified(key)) in ROLE_NAMES and getattr(options, f"{role}_column") is None:
                    raise InputError(f"{key!r} first appears in record {number}: {remedy(f'{role}_column')}")
            yield number, list(map(record.get, names))

    return Table(list(names), rows(), "record")


def parquet_table(path: Path, partition: dict[str, str], options: CorpusOptions, notes: list[str]) -> Table:
    """`partition` holds the columns that stand in the names of its folders."""
    from pyarrow.parquet import ParquetFile

    def rows() -> Iterator[Any]:
        with parsing_as("Parquet"), file:
            # A repeated value is stored once, so the file's size says little about a batch's.
            for first in islice(file.iter_batches(_PROBED_ROWS, columns=wanted), 1):
                require_room(first.nbytes * min(file.metadata.num_rows, SAMPLE_ROWS) // _PROBED_ROWS)
            for batch in file.iter_batches(SAMPLE_ROWS, columns=wanted):
                blank = [None] * batch.num_rows
                columns = [batch[name].to_pylist() if name in wanted else blank for name in schema.names]
                yield from zip(*columns, *map(repeat, partition.values()), strict=False)

    notes.append("Read as Parquet.")
    with parsing_as("Parquet"):
        source = path if plain_name(path) == path else read_whole(path)
        file = ParquetFile(source, buffer_size=1 << 20, pre_buffer=False)
        schema = file.schema_arrow
    # Images and the like are not read. Old files keep their strings as bytes, under a name that says so.
    known = {*given_names(options), "text", "label", "id"}
    wanted = [f.name for f in schema if "binary" not in str(f.type) or simplified(f.name) in known]
    partition = {name: value for name, value in partition.items() if name not in schema.names}
    return Table([*schema.names, *partition], enumerate(rows(), 1), partitions=list(partition))
