"""`textsmm classify`: labels with their probabilities, and the words that drove each."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from textsmm.cli.options import TABLES, check_output, read_batches
from textsmm.cli.terminal import note, print_row
from textsmm.corpus import Corpus
from textsmm.errors import InputError
from textsmm.textmodel import TextModel, load


def run(arguments: Namespace) -> None:
    if (arguments.source is None) == (arguments.text is None):
        raise InputError("give either a CORPUS to label or a --text")
    check_output(arguments, TABLES)
    model = load(arguments.model)
    if not model.classes:
        raise InputError(f"{arguments.model} has no classifier: fit it on a corpus with two labels or more")
    if texts := arguments.text:
        batches: Iterable[Corpus] = [
            Corpus([str(i + 1) for i in range(len(texts))], texts, [None] * len(texts))
        ]
    else:
        batches = read_batches(arguments, model.text_columns, "Classifying")
    tables = _classify(model, batches, arguments.words)
    if arguments.output:
        from textsmm.export import write_batches

        write_batches(tables, arguments.output)
        note(f"Wrote {arguments.output}.")
        return
    for number, table in enumerate(tables):
        if not number:
            print_row("id", "label", "probability", "words")
        rows = zip(table["id"], table["label"], table["probability"].tolist(), table["words"], strict=True)
        for name, label, probability, words in rows:
            print_row(name, label, None if label is None else f"{probability:.3f}", words)


def _classify(model: TextModel, batches: Iterable[Corpus], n_words: int) -> Iterator[dict[str, Any]]:
    """The columns of the result, a batch at a time."""
    undecided = labelled = agreed = 0
    knows_labels = False
    for batch in batches:
        counts = model.counts(batch)
        probabilities = model.predict_proba(counts)
        labels = model.labels_of(probabilities)
        drivers = model.explain(counts, n_words, probabilities=probabilities)
        blank = np.array([label is None for label in labels])
        yield {
            "id": batch.ids,
            "label": labels,
            "probability": np.where(blank, np.nan, probabilities.max(axis=1)),
            "words": [", ".join(word for word, _ in words) for words in drivers],
            **{f"p({name})": column for name, column in zip(model.classes, probabilities.T, strict=True)},
        }
        knows_labels |= not set(model.classes).isdisjoint(batch.labels)
        checked = [label == given for label, given in zip(labels, batch.labels, strict=True) if given]
        undecided, labelled, agreed = undecided + blank.sum(), labelled + len(checked), agreed + sum(checked)
    if undecided:
        note(f"Documents with only English stop words or unknown words, which get no label: {undecided:,}.")
    if knows_labels:  # Otherwise that column is about something else.
        note(f"Agrees with {agreed / labelled:.2%} of the corpus's own {labelled:,} labels.")
