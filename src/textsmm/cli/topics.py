"""`textsmm topics`: a corpus's clusters with their words and typical documents, or a word's nearest words."""

from argparse import Namespace

import numpy as np

from textsmm.cli.options import TABLES, check_output, read_batches
from textsmm.cli.terminal import note, plain, print_row
from textsmm.errors import InputError
from textsmm.textmodel import TextModel, load


def run(arguments: Namespace) -> None:
    if (arguments.source is None) == (arguments.word is None):
        raise InputError("give either a CORPUS to cluster or a --word")
    if arguments.word is not None and arguments.output:
        raise InputError("--output is for a CORPUS; a word's nearest words are printed")
    check_output(arguments, TABLES)
    model = load(arguments.model)
    if arguments.word is None:
        _cluster(model, arguments)
        return
    nearest = model.nearest_words(arguments.word, arguments.words)
    if not nearest:
        note(f"No word is near {arguments.word!r}: its row of T is zero.")
    for word, similarity in nearest:
        print_row(f"{similarity:.3f}", word)


def _cluster(model: TextModel, arguments: Namespace) -> None:
    from textsmm.textmodel.explore import find_topics

    ids: list[str] = []
    openings: list[str] = []
    vectors = []
    for batch in read_batches(arguments, model.text_columns, "Embedding"):
        ids += batch.ids
        openings += (text[:160] for text in batch.texts or [""] * len(batch))
        vectors.append(model.transform(batch))
    shown = {"n_words": arguments.words, "n_documents": arguments.documents}
    topics = find_topics(model, np.concatenate(vectors), arguments.clusters, seed=arguments.seed, **shown)
    if arguments.clusters is None:
        note(f"Chose {len(topics)} clusters; --clusters sets another number.")
    elif len(topics) < arguments.clusters:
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
    if arguments.output:
        from textsmm.export import write_table

        words = np.array([None, *(", ".join(topic.words) for topic in topics)], object)[numbers]
        write_table({"id": ids, "cluster": np.ma.masked_equal(numbers, 0), "words": words}, arguments.output)
        note(f"Wrote {arguments.output}.")
