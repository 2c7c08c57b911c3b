"""`textsmm embed`: one vector for each document, in order, holding a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from textsmm.cli.files import TABLES, check_output, corpus_options, load_with_vectors, read_batches
from textsmm.cli.flags import MACHINES, READING, Machines, ModelFile, Source, output_option, with_flags
from textsmm.cli.terminal import note
from textsmm.files import write_npy

if TYPE_CHECKING:
    from textsmm.corpus import Corpus
    from textsmm.textmodel import TextModel

# A cluster is handed enough documents to fill this many numbers, so that reaching it is worth the wait.
CLUSTER_NUMBERS = 25_000_000

Embedded = Iterable[tuple[Sequence[str], Any]]


@with_flags(READING, MACHINES)
def run(
    model_file: ModelFile,
    source: Source,
    output: Annotated[Path, output_option("A .npy file, or a .csv or .parquet table with ids.")],
    **flags: Any,
) -> None:

    corpus, runtime = corpus_options(source, flags), Machines(**flags).runtime
    check_output(output, (".npy", *TABLES), model_file, corpus)
    model = load_with_vectors(model_file)
    here = runtime["cluster"] is None or not model.kind.subspace or model.estimator.encoder_ is not None
    if here and runtime["cluster"] is not None:
        note("This model embeds faster than documents can be sent to workers, so none is used.")
    if model.kind.subspace and (runtime["n_jobs"] or not here):
        model.estimator.set_params(**runtime | {"verbose": runtime["verbose"] and not here})
    batches = read_batches(corpus, model, "Embedding" if here else "Reading")
    total = empty = 0

    def counted(embedded: Embedded) -> Embedded:
        nonlocal total, empty
        for ids, vectors in embedded:
            total, empty = total + len(vectors), empty + int((~vectors.any(axis=1)).sum())
            yield ids, vectors

    if here:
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


def _on_cluster(model: "TextModel", batches: Iterable["Corpus"], shared: Path) -> Embedded:
    """Count to a folder that the workers can see, and let them read their own shards."""
    from textsmm.corpus import DiskCounts, DiskStrings
    from textsmm.vectors import blocks

    shared.mkdir(parents=True, exist_ok=True)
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
