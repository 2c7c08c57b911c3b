"""`textsmm search`: the documents nearest to a query."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from textsmm.cli.files import TABLES, check_output, corpus_options, load_with_vectors, read_batches
from textsmm.cli.flags import READING, Count, ModelFile, Source, output_option, with_flags
from textsmm.cli.terminal import note, plain, print_row
from textsmm.errors import InputError

if TYPE_CHECKING:
    from textsmm.corpus import Corpus
    from textsmm.textmodel import TextModel

OPENING = 300


@with_flags(READING)
def run(
    model_file: ModelFile,
    source: Source,
    query: Annotated[str, Argument(metavar="QUERY", help="Some words, or a whole text.")],
    top: Annotated[Count, Option("-n", "--top", metavar="N", help="Documents to find.")] = 10,
    vectors: Annotated[Path | None, Option(metavar="FILE", help="The corpus's .npy from `embed`.")] = None,
    output: Annotated[Path | None, output_option("A .csv or .parquet table, instead of printing.")] = None,
    **flags: Any,
) -> None:
    from textsmm.corpus import DiskStrings
    from textsmm.textmodel.explore import search

    corpus = corpus_options(source, flags)
    check_output(output, TABLES, model_file, vectors, corpus)
    model = load_with_vectors(model_file)
    with TemporaryDirectory(prefix="textsmm-") as scratch:
        stems = Path(scratch) / "ids", Path(scratch) / "openings"

        def remembered() -> Iterator["Corpus"]:
            for batch in read_batches(corpus, model, "Searching"):
                DiskStrings.append(stems[0], batch.ids)
                DiskStrings.append(stems[1], (text[:OPENING] for text in batch.texts or [""] * len(batch)))
                yield batch

        blocks = (
            _saved_vectors(model, remembered(), vectors) if vectors else map(model.transform, remembered())
        )
        rows, cosines = search(model, query, blocks, top)
        ids, openings = (DiskStrings(stem)[rows] for stem in stems)
    if not len(rows):
        raise InputError("no document has a word that the model knows")
    if output:
        from textsmm.export import write_table

        write_table({"id": ids, "similarity": cosines, "text": openings}, output)
        note(f"Wrote {output}.")
        return
    for name, cosine, opening in zip(ids, cosines, openings, strict=True):
        print_row(f"{cosine:.3f}", name, plain(opening, 100))


def _saved_vectors(model: "TextModel", batches: Iterable["Corpus"], path: Path) -> Iterator[Any]:
    """The rows of a `.npy` file for each batch. A few are embedded again, to catch a stale file."""
    import numpy as np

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
