"""`textsmm duplicates`: groups of documents that are the same, or nearly."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from textsmm.cli.flags import READING, Count, Source, output_option, with_flags
from textsmm.cli.inputs import corpus_options, read_batches
from textsmm.cli.outputs import TABLES, check_output, save_table, with_cells
from textsmm.cli.terminal import plain
from textsmm.corpus.options import DUPLICATE_THRESHOLD
from textsmm.search.defaults import PASSAGE_CHARACTERS

SHOWN_MEMBERS = 5


@with_flags(READING)
def run(
    source: Source,
    threshold: Annotated[
        float, Option(metavar="SHARE", help="Of the pairs of neighbouring words that two must share.")
    ] = DUPLICATE_THRESHOLD,
    top: Annotated[Count, Option("-n", "--top", metavar="N", help="Groups to print.")] = 10,
    output: Annotated[Path | None, output_option("A .csv or .parquet table of every group.")] = None,
    **flags: Any,
) -> None:
    from textsmm.corpus.arrays import DiskStore
    from textsmm.corpus.duplicates import group_duplicates
    from textsmm.indexing.documents import DocumentWriter, StoredDocuments
    from textsmm.indexing.inputs import texts_of

    corpus = corpus_options(source, flags)
    check_output(output, TABLES, corpus)
    with DiskStore() as store:
        writer = DocumentWriter(store)

        def texts() -> Iterator[str]:
            for batch in read_batches(corpus, None, "Comparing"):
                whole = texts_of(batch)
                writer.append(batch, [text[: 2 * PASSAGE_CHARACTERS] for text in whole])
                yield from whole

        found = group_duplicates(texts(), threshold, store=store)
        stored = StoredDocuments(store)
    groups = found.groups
    rows = [row for group in groups for row in group.tolist()]
    print(
        f"{len(rows):,} of {len(found.group):,} documents have a duplicate, {found.exact.sum():,} of them an "
        f"exact one. Groups: {len(groups):,}."
    )
    if output:
        table = {
            "id": list(map(stored.ids.text, rows)),
            "group": found.group[rows],
            "similarity": found.similarity[rows],
            "exact": found.exact[rows],
            "text": [plain(stored.texts.text(row), PASSAGE_CHARACTERS) for row in rows],
        }
        save_table([with_cells(table, list(map(stored.cells, rows)))], output)
        return
    for number, group in enumerate(groups[:top], 1):
        print(f"\nGroup {number}: {len(group):,} documents")
        for row in group[:SHOWN_MEMBERS]:
            likeness = "exact" if found.exact[row] else f"{found.similarity[row]:.3f}"
            print(f"  {likeness}  {plain(stored.ids.text(row), 60)}  {plain(stored.texts.text(row), 70)}")
