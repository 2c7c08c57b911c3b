"""What a command writes: checked before the work, and with the input's columns that the user keeps."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from textsmm.cli.terminal import note
from textsmm.corpus.options import CorpusOptions
from textsmm.errors import InputError

if TYPE_CHECKING:
    from textsmm.textmodel import TextModel

TABLES = (".csv", ".parquet")


def check_output(
    output: Path | None, suffixes: tuple[str, ...], *inputs: CorpusOptions | Path | str | None
) -> None:
    """Refuse, before any work, an output that cannot be written or that would replace an input."""
    from textsmm.corpus import input_files

    if output is None:
        return
    if suffixes and output.suffix.lower() not in suffixes:
        raise InputError(f"the name of the output {output} must end in {' or '.join(suffixes)}")
    if output.exists():
        if not output.is_file():
            raise InputError(f"the output {output} is a folder or a device: name a file")
        for given in filter(None, [*inputs, "/dev/stdin"]):
            files = input_files(given) if isinstance(given, CorpusOptions) else [Path(given)]
            if any(file.exists() and output.samefile(file) for file in files):
                raise InputError(f"the output {output} is also an input: choose another name or folder")
    try:
        with TemporaryFile(dir=next(folder for folder in output.absolute().parents if folder.exists())):
            pass
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error


def check_model_output(output: Path, *inputs: CorpusOptions | str | None) -> None:
    from textsmm.textmodel.archive import is_model_file

    check_output(output, (), *inputs)
    if output.exists() and output.stat().st_size and not is_model_file(output):
        raise InputError(f"the output {output} exists and is not a model file: choose another name")


def save_model(model: TextModel, output: Path) -> None:
    model.save(output)
    classifier = f"a classifier of {len(model.classes):,} classes" if model.classes else "no classifier"
    print(f"Wrote {output}: {model.n_components:,} dimensions, and {classifier}.")


def save_table(batches: Iterable[Any], output: Path) -> None:
    from textsmm.export import write_batches

    write_batches(batches, output)
    note(f"Wrote {output}.")


def free_name(name: str, taken: Container[str]) -> str:
    """For a column of the input, in a table that may have one of that name."""
    while name in taken:
        name = f"input_{name}"
    return name


def with_columns(table: dict[str, Any], columns: Mapping[str, Any]) -> dict[str, Any]:
    """The table, and after its own columns those of the input."""
    for name, cells in columns.items():
        table[free_name(name, table)] = cells
    return table


def with_cells(table: dict[str, Any], rows: Sequence[dict[str, str]]) -> dict[str, Any]:
    """The same, from the cells that each row keeps."""
    names = dict.fromkeys(name for row in rows for name in row)
    return with_columns(table, {name: [row.get(name, "") for row in rows] for name in names})
