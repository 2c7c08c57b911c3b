"""`textsmm explore`: from a corpus to one page on which to browse it."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from textsmm.cli.flags import READING, Count, Seed, Source, output_option, validated, with_flags
from textsmm.cli.inputs import corpus_options, load_with_vectors
from textsmm.cli.outputs import check_output
from textsmm.cli.terminal import note, plain
from textsmm.corpus.options import Reading, VocabularyOptions
from textsmm.errors import InputError, option


@with_flags(READING, {"Vocabulary, when no --model is given": VocabularyOptions.model_fields})
def run(
    source: Source,
    output: Annotated[Path, output_option("The page to write, such as page.html.")],
    model: Annotated[
        Path | None, Option("-m", "--model", metavar="MODEL", help="Use this model, and any topics in it.")
    ] = None,
    clusters: Annotated[
        Count | None, Option("-n", "--clusters", metavar="N", help="Topics to cut the tree into.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The page's heading.")] = None,
    seed: Annotated[Seed, Option(metavar="N", help="The random seed.")] = 0,
    **flags: Any,
) -> None:
    from textsmm.corpus import NAMED_CORPORA, read_corpus

    # Every column is read, and `explore` keeps those that the page can group by.
    columns = {} if source in NAMED_CORPORA else {"keep_columns": "all"}
    options, vocabulary = corpus_options(source, columns | flags), validated(VocabularyOptions, flags)
    if model and vocabulary.model_fields_set:
        raise InputError(f"{option(min(vocabulary.model_fields_set))} is for a new model, not for --model")
    check_output(output, (".html", ".htm"), model, options)
    given = load_with_vectors(model) if model else None
    corpus = read_corpus(options.for_model(given.reading if given else Reading()))
    note(*corpus.notes)
    note(f"Finding the topics of {len(corpus):,} documents, and laying out the map.")

    from textsmm.explorer import explore

    page = explore(
        corpus,
        given,
        columns=list(corpus.columns) if "keep_columns" in flags else None,
        n_topics=clusters,
        seed=seed,
        title=title or Path(source).absolute().name,
        vocabulary=vocabulary,
    )
    page.save(output)
    note(*page.notes)
    print(f"Wrote {output}: {len(page.topics):,} topics, {output.stat().st_size / 1e6:.1f} MB.")
    shown = f" and these columns: {', '.join(map(plain, page.columns))}" if page.columns else ""
    print(f"The file contains the documents' text{shown}. Share it as you would the corpus.")
