"""`textsmm search`: the documents nearest to a query."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from textsmm.cli.options import TABLES, check_output, read_batches
from textsmm.cli.terminal import note, plain, print_row
from textsmm.corpus import Corpus, DiskStrings
from textsmm.errors import InputError
from textsmm.textmodel import TextModel, load
from textsmm.textmodel.model import Array

OPENING = 300


def run(arguments: Namespace) -> None:
    check_output(arguments, TABLES)
    model = load(arguments.model)

    from textsmm.textmodel.explore import search

    with TemporaryDirectory(prefix="textsmm-") as scratch:
        stems = Path(scratch) / "ids", Path(scratch) / "openings"

        def remembered() -> Iterator[Corpus]:
            for batch in read_batches(arguments, model.text_columns, "Searching"):
                DiskStrings.append(stems[0], batch.ids)
                DiskStrings.append(stems[1], (text[:OPENING] for text in batch.texts or [""] * len(batch)))
                yield batch

        saved = arguments.vectors
        vectors = _saved_vectors(model, remembered(), saved) if saved else map(model.transform, remembered())
        rows, cosines = search(model, arguments.query, vectors, arguments.top)
        ids, openings = (DiskStrings(stem)[rows] for stem in stems)
    if not len(rows):
        raise InputError("no document has a word that the model knows")
    if arguments.output:
        from textsmm.export import write_table

        write_table({"id": ids, "similarity": cosines, "text": openings}, arguments.output)
        note(f"Wrote {arguments.output}.")
        return
    for name, cosine, opening in zip(ids, cosines, openings, strict=True):
        print_row(f"{cosine:.3f}", name, plain(opening, 100))


def _saved_vectors(model: TextModel, batches: Iterable[Corpus], path: Path) -> Iterator[Array]:
    """The rows of a `.npy` file for each batch. A few are embedded again, to catch a stale file."""
    stale = InputError(f"{path} does not hold this model's vectors of this corpus: run `textsmm embed` again")
    try:
        saved = np.lib.format.open_memmap(path, "r")
    except ValueError as error:
        raise stale from error
    if saved.dtype.kind != "f" or saved.shape[1:] != (model.n_components,):
        raise stale
    start = 0
    for batch in batches:
        vectors, start = np.asarray(saved[start : start + len(batch)]), start + len(batch)
        ends = [0, len(batch) - 1]
        probes = model.counts(batch)[ends] if batch.texts is None else [batch.texts[i] for i in ends]
        fresh = model.transform(probes)
        if (
            len(vectors) < len(batch)
            or not np.linalg.norm(vectors[ends] - fresh) <= np.linalg.norm(fresh) / 50
        ):
            raise stale
        yield vectors
    if start != len(saved):
        raise stale
