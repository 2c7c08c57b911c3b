"""`textsmm search`: the documents that match a query, a file of queries, or another document."""

import os
import warnings
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from textsmm.cli.flags import READING, Count, ModelFile, Source, output_option, with_flags
from textsmm.cli.inputs import corpus_options, read_batches
from textsmm.cli.outputs import TABLES, check_output, save_table, with_cells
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
        raise InputError(
            "after MODEL and CORPUS, give either a QUERY, a file of --queries, or an id with --like"
        )
    if source == queries == STANDARD_INPUT:
        raise InputError("standard input cannot hold both the corpus and the queries")
    corpus = corpus_options(source, flags)
    query_options = corpus_options(queries, {}) if queries else None
    check_output(output, TABLES, model_file, corpus, query_options)
    if index and not index.exists():
        check_output(index, ())
    texts = _read_queries(query_options) if query_options else []
    path = index or _default_index(model_file, corpus)
    searcher = SearchIndex(model_file, corpus, path, reader=partial(read_batches, activity="Indexing"))
    if searcher.was_built and path:
        note(f"Indexed {len(searcher):,} documents in {path}.")

    # Each hit goes with the id of its query, if there is a file of them.
    results: list[tuple[str | None, Hit]]
    if like is not None:
        results = [(None, hit) for hit in searcher.like(like, top, by=by)]
    elif queries:
        results = [(name, hit) for name, text in texts for hit in _search(searcher, text, top, by, name)]
    else:
        results = [(None, hit) for hit in _search(searcher, query or "", top, by)]
    if output:
        table = {"query": [name for name, _ in results]} if queries else {}
        save_table([_with_hits(table, [hit for _, hit in results])], output)
        return
    for name, hit in results:
        cells = (f"{hit.similarity:.3f}", hit.id, hit.passage, *hit.columns.values())
        print_row(*((name, *cells) if queries else cells))


def _default_index(model_file: Path, corpus: CorpusOptions) -> Path | None:
    """A hidden file for each corpus. Its name stays the same if the model and the corpus move together."""
    from textsmm.corpus import NAMED_CORPORA
    from textsmm.indexing.file import SUFFIX, may_replace

    if (source := corpus.source) == STANDARD_INPUT or not model_file.is_file():
        return None
    place = source if source in NAMED_CORPORA else os.path.relpath(source, model_file.parent)
    path = model_file.with_name(f".{model_file.name[:50]}.{zlib.crc32(os.fsencode(place)):08x}{SUFFIX}")
    with suppress(PermissionError):  # Another user's index is private.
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


def _search(index: "SearchIndex", text: str, n: int, by: Any, name: str | None = None) -> list["Hit"]:
    """To find nothing is an error for a lone query, and only a note for the one called `name` among many."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        hits = index.search(text, n, by=by)
    remarks = [str(warning.message) for warning in caught]
    if not hits:
        nothing = f"none of the words in {text!r:.80} finds a document"
        if name is None:
            raise InputError(f"{nothing}: {', and '.join(remarks[:3])}" if remarks else nothing)
        remarks.insert(0, nothing)
    note(*(f"{'Warning' if name is None else f'Query {name}'}: {remark}." for remark in remarks))
    return hits


def _with_hits(table: dict[str, Any], hits: list["Hit"]) -> dict[str, Any]:
    table["id"] = [hit.id for hit in hits]
    table["similarity"] = [round(hit.similarity, 6) for hit in hits]
    table["text"] = [hit.passage for hit in hits]
    return with_cells(table, [hit.columns for hit in hits])
