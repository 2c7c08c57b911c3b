"""`textsmm embed`: one vector for each document, in order, holding a batch at a time."""

import json
from collections.abc import Iterable, Iterator
from itertools import starmap
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from textsmm.cli.flags import MACHINES, READING, Machines, ModelFile, Source, output_option, with_flags
from textsmm.cli.inputs import corpus_options, load_with_vectors, read_batches
from textsmm.cli.outputs import TABLES, check_output, with_columns
from textsmm.cli.terminal import note
from textsmm.errors import InputError
from textsmm.files import write_npy

if TYPE_CHECKING:
    from textsmm.corpus import Corpus
    from textsmm.textmodel import TextModel

# A cluster is handed enough documents to fill this many numbers, so that reaching it is worth the wait.
CLUSTER_NUMBERS = 25_000_000

Embedded = Iterable[tuple["Corpus", Any]]


@with_flags(READING, MACHINES)
def run(
    model_file: ModelFile,
    source: Source,
    output: Annotated[Path, output_option("A .npy file, or a .csv or .parquet table with ids.")],
    **flags: Any,
) -> None:
    from textsmm.corpus.records import same_columns

    corpus, runtime = corpus_options(source, flags), Machines(**flags).runtime
    check_output(output, (".npy", *TABLES), model_file, corpus)
    if corpus.keep_columns and output.suffix.lower() == ".npy":
        raise InputError("a .npy file holds only the vectors: for --keep-columns, write .csv or .parquet")
    model = load_with_vectors(model_file)
    here = runtime["cluster"] is None or not model.kind.subspace or model.estimator.encoder_ is not None
    if here and runtime["cluster"] is not None:
        note("This model embeds faster than documents can be sent to workers, so none is used.")
    if model.kind.subspace and (runtime["n_jobs"] or not here):
        model.kind.run_with(**runtime | {"verbose": runtime["verbose"] and not here})
    batches = same_columns(read_batches(corpus, model, "Embedding" if here else "Reading"))
    total = empty = 0

    def counted(embedded: Embedded) -> Embedded:
        nonlocal total, empty
        for batch, vectors in embedded:
            total, empty = total + len(vectors), empty + int((~vectors.any(axis=1)).sum())
            yield batch, vectors

    if here:
        embedded: Embedded = ((batch, model.transform(batch)) for batch in batches)
    else:
        embedded = _on_cluster(model, batches, output.parent)
    if output.suffix.lower() == ".npy":
        write_npy(output, (vectors for _, vectors in counted(embedded)))
    else:
        from textsmm.export import write_batches

        write_batches(starmap(_table, counted(embedded)), output)
    if empty:
        note(f"Documents without a word that the model knows, whose vectors are zero: {empty:,}.")
    print(f"Wrote {output}: {total:,} vectors of {model.n_components:,} dimensions.")


def _on_cluster(model: "TextModel", batches: Iterable["Corpus"], shared: Path) -> Embedded:
    """Count to a folder that the workers can see, and let them read their own shards."""
    from textsmm.corpus import Corpus, DiskCounts, DiskStrings
    from textsmm.vectors import blocks

    shared.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=shared) as scratch:
        stem = Path(scratch) / "rows"
        names: list[str] = []

        def count() -> Iterator[object]:
            for batch in batches:
                names[:] = batch.columns
                rows = zip(batch.ids, *batch.columns.values(), strict=True)
                DiskStrings.append(stem, map(json.dumps, rows))
                yield model.counts(batch)

        counts, stored = DiskCounts.write(scratch, count()), DiskStrings(stem)
        for rows in blocks(len(stored), model.n_components, CLUSTER_NUMBERS):
            ids, *cells = map(list, zip(*map(json.loads, stored[rows]), strict=True))
            batch = Corpus(ids, None, [None] * len(ids), columns=dict(zip(names, cells, strict=True)))
            yield batch, model.transform(counts.select(rows))


def _table(batch: "Corpus", vectors: Any) -> dict[str, Any]:
    dimensions = {f"w{k}": column for k, column in enumerate(vectors.T)}
    return with_columns({"id": batch.ids, **dimensions}, batch.columns)
