"""`textsmm search`: the documents that match a query, a file of queries, or another document."""

import os
import warnings
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from textsmm.cli.files import TABLES, check_output, corpus_options, read_batches, with_cells
from textsmm.cli.flags import READING, Count, ModelFile, Source, output_option, with_flags
from textsmm.cli.terminal import note, print_row
from textsmm.corpus.options import STANDARD_INPUT, CorpusOptions, Reading
from textsmm.errors import InputError

if TYPE_CHECKING:
    from textsmm.indexing.searching import Hit, SearchIndex


@with_flags(READING)
def run(
    model_file: ModelFile,
    source: Source,
    query: Annotated[str | None, Argument(metavar="QUERY", help="Some words, or a whole text.")] = None,
    queries: Annotated[str | None, Option(metavar="FILE", help="Many queries, read as a corpus.")] = None,
    like: Annotated[str | None, Option(metavar="ID", help="Find documents like this one.")] = None,
    top: Annotated[Count, Option("-n", "--top", metavar="N", help="Documents to find.")] = 10,
    by: Annotated[Literal["both", "words", "vectors"], Option(help="What to rank by.")] = "both",
    index: Annotated[
        Path | None, Option(metavar="FILE", help="The .index file to keep.  [default: beside the model]")
    ] = None,
    output: Annotated[Path | None, output_option("A .csv or .parquet table, instead of printing.")] = None,
    **flags: Any,
) -> None:
    from textsmm.indexing.searching import SearchIndex

    if [query, queries, like].count(None) != 2:
        raise InputError("give either a QUERY, a file of --queries, or the id of a document after --like")
    if source == queries == STANDARD_INPUT:
        raise InputError("standard input cannot hold both the corpus and the queries")
    corpus, asked = corpus_options(source, flags), queries and corpus_options(queries, {})
    check_output(output, TABLES, model_file, corpus, asked)
    check_output(None if index is None or index.exists() else index, ())
    wanted = _read_queries(asked) if asked else [("", query or "")]
    path = index or _beside(model_file, corpus)
    found = SearchIndex(model_file, corpus, path, reader=partial(read_batches, activity="Indexing"))
    if found.was_built and path:
        note(f"Indexed {len(found):,} documents in {path}.")
    if like is not None:
        answers = [("", found.like(like, top, by=by))]
    else:
        answers = list(_answers(found, wanted, top, by, alone=not asked))
    if output:
        from textsmm.export import write_table

        write_table(_table(answers, named=bool(asked)), output)
        note(f"Wrote {output}.")
        return
    for name, hits in answers:
        for hit in hits:
            print_row(
                *[name] * bool(asked), f"{hit.similarity:.3f}", hit.id, hit.passage, *hit.columns.values()
            )


def _beside(model_file: Path, corpus: CorpusOptions) -> Path | None:
    """A hidden file for each corpus. Its name stays the same if the model and the corpus move together."""
    from textsmm.corpus import NAMED_CORPORA
    from textsmm.indexing.file import SUFFIX, may_replace

    if (source := corpus.source) == STANDARD_INPUT or not model_file.is_file():
        return None
    place = source if source in NAMED_CORPORA else os.path.relpath(source, model_file.parent)
    path = model_file.with_name(f".{model_file.name[:50]}.{zlib.crc32(os.fsencode(place)):08x}{SUFFIX}")
    if may_replace(path) and os.access(path.parent, os.W_OK):
        return path
    note(f"The index cannot be kept in {path}, so each search builds it: give --index.")
    return None


def _read_queries(options: CorpusOptions) -> list[tuple[str, str]]:
    from textsmm.corpus import read_corpus
    from textsmm.indexing.inputs import texts_of

    queries = read_corpus(options.for_model(Reading()))
    note(*queries.notes)
    return list(zip(queries.ids, texts_of(queries), strict=True))


def _answers(
    index: "SearchIndex", queries: list[tuple[str, str]], n: int, by: Any, *, alone: bool
) -> Iterator[tuple[str, list["Hit"]]]:
    for name, text in queries:
        with warnings.catch_warnings(record=True, action="always") as caught:
            hits = index.search(text, n, by=by)
        remarks = [str(warning.message) for warning in caught]
        if not hits:
            remarks.insert(0, f"none of the words in {text!r:.80} finds a document")
        if alone and not hits:
            raise InputError(": ".join(remarks[:1] + [", and ".join(remarks[1:4])] * bool(remarks[1:])))
        note(*(f"{'Warning' if alone else f'Query {name}'}: {remark}." for remark in remarks))
        yield name, hits


def _table(answers: list[tuple[str, list["Hit"]]], *, named: bool) -> dict[str, Any]:
    hits = [hit for _, found in answers for hit in found]
    table: dict[str, Any] = {"query": [name for name, found in answers for _ in found]} if named else {}
    table["id"], table["similarity"] = [hit.id for hit in hits], [round(hit.similarity, 6) for hit in hits]
    table["text"] = [hit.passage for hit in hits]
    return with_cells(table, [hit.columns for hit in hits])
