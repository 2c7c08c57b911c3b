"""`textsmm topics`: a corpus's clusters with their words and typical documents, or a word's nearest words."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field
from typer import Option

from textsmm.cli.files import TABLES, check_output, corpus_options, load_with_vectors, read_batches
from textsmm.cli.flags import CORPUS, READING, Count, ModelFile, output_option, with_flags
from textsmm.cli.terminal import note, plain, print_row
from textsmm.errors import InputError


@with_flags(READING)
def run(
    model_file: ModelFile,
    source: Annotated[str | None, CORPUS] = None,
    word: Annotated[str | None, Option(metavar="WORD", help="List the words nearest to this one.")] = None,
    clusters: Annotated[
        Count | None, Option("-n", "--clusters", metavar="N", help="Chosen if left out.")
    ] = None,
    words: Annotated[Count, Option(metavar="N", help="Words to show.")] = 10,
    documents: Annotated[Count, Option(metavar="N", help="Typical documents to show.")] = 3,
    seed: Annotated[int, Field(ge=0, lt=2**31), Option(metavar="N", help="Of the clustering.")] = 0,
    output: Annotated[Path | None, output_option("A .csv or .parquet table of documents' clusters.")] = None,
    **flags: Any,
) -> None:
    import numpy as np

    if (source is None) == (word is None):
        raise InputError("give either a CORPUS to cluster or a --word")
    if source is None:
        if output:
            raise InputError("--output is for a CORPUS; a word's nearest words are printed")
        if not (nearest := load_with_vectors(model_file).nearest_words(str(word), words)):
            note(f"No word is near {word!r}: its row of T is zero.")
        for near, similarity in nearest:
            print_row(f"{similarity:.3f}", near)
        return

    from textsmm.textmodel.explore import find_topics

    corpus = corpus_options(source, flags)
    check_output(output, TABLES, model_file, corpus)
    model = load_with_vectors(model_file)
    ids: list[str] = []
    openings: list[str] = []
    vectors = []
    for batch in read_batches(corpus, model, "Embedding"):
        ids += batch.ids
        openings += (text[:160] for text in batch.texts or [""] * len(batch))
        vectors.append(model.transform(batch))
    topics = find_topics(
        model, np.concatenate(vectors), clusters, seed=seed, n_words=words, n_documents=documents
    )
    if clusters is None:
        note(f"Chose {len(topics)} clusters; --clusters sets another number.")
    elif len(topics) < clusters:
        note(f"There are only {len(topics):,} distinct documents to cluster.")

    numbers = np.zeros(len(ids), int)
    for number, topic in enumerate(topics, 1):
        numbers[topic.members] = number
        print(f"Cluster {number} ({len(topic.members):,} documents): {plain(', '.join(topic.words))}")
        print(
            *(f"  {plain(ids[row], 60)}  {plain(openings[row], 100)}" for row in topic.typical), "", sep="\n"
        )
    if left_out := int((numbers == 0).sum()):
        note(f"Documents without a word that the model knows, which are in no cluster: {left_out:,}.")
    if output:
        from textsmm.export import write_table

        names = np.array([None, *(", ".join(topic.words) for topic in topics)], object)[numbers]
        write_table({"id": ids, "cluster": np.ma.masked_equal(numbers, 0), "words": names}, output)
        note(f"Wrote {output}.")
