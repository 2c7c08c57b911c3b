"""`textsmm embed`: one vector for each document, in order, holding a batch at a time."""

import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from textsmm.cli.options import TABLES, check_output, read_batches
from textsmm.cli.terminal import note
from textsmm.corpus import Corpus, DiskCounts, DiskStrings
from textsmm.files import write_npy
from textsmm.textmodel import TextModel, load
from textsmm.textmodel.model import Array
from textsmm.vectors import blocks

# A cluster is handed enough documents to fill this many numbers, so that reaching it is worth the wait.
CLUSTER_NUMBERS = 25_000_000

Embedded = Iterable[tuple[Sequence[str], Array]]


def run(arguments: Namespace) -> None:
    check_output(arguments, (".npy", *TABLES))
    output, model = arguments.output, load(arguments.model)
    model.estimator.set_params(n_jobs=arguments.jobs, cluster=arguments.cluster)
    batches = read_batches(
        arguments, model.text_columns, "Embedding" if arguments.cluster is None else "Reading"
    )
    total = empty = 0

    def counted(embedded: Embedded) -> Embedded:
        nonlocal total, empty
        for ids, vectors in embedded:
            total, empty = total + len(vectors), empty + int((~vectors.any(axis=1)).sum())
            yield ids, vectors

    if arguments.cluster is None:
        embedded: Embedded = ((batch.ids, model.transform(batch)) for batch in batches)
    else:
        embedded = _on_cluster(model, batches, output.parent)
    if output.suffix.lower() == ".npy":
        write_npy(output, (vectors for _, vectors in counted(embedded)))
    else:
        _write_table(counted(embedded), output, model.n_components)
    if empty:
        note(f"Documents without a word that the model knows, whose vectors are zero: {empty:,}.")
    print(f"Wrote {output}: {total:,} vectors of {model.n_components:,} dimensions.")


def _on_cluster(model: TextModel, batches: Iterable[Corpus], shared: Path) -> Embedded:
    """Count to a folder that the workers can see, and let them read their own shards."""
    shared.mkdir(parents=True, exist_ok=True)
    model.estimator.set_params(verbose=sys.stderr.isatty())
    with TemporaryDirectory(prefix=".draft-", dir=shared) as scratch:
        stem = Path(scratch) / "ids"

        def count() -> Iterator[object]:
            for batch in batches:
                DiskStrings.append(stem, batch.ids)
                yield model.counts(batch)

        counts, ids = DiskCounts.write(scratch, count()), DiskStrings(stem)
        for rows in blocks(len(ids), model.n_components, CLUSTER_NUMBERS):
            yield ids[rows], model.transform(counts.select(rows))


def _write_table(embedded: Embedded, output: Path, n_components: int) -> None:
    from textsmm.export import write_batches

    names = [f"w{k}" for k in range(n_components)]
    write_batches(({"id": ids, **dict(zip(names, rows.T, strict=True))} for ids, rows in embedded), output)
