"""`textsmm classify`: labels with their probabilities, and the words that drove each."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from textsmm.cli.files import TABLES, check_output, corpus_options, read_batches
from textsmm.cli.flags import CORPUS, READING, Count, ModelFile, output_option, with_flags
from textsmm.cli.terminal import note, print_row
from textsmm.errors import InputError

if TYPE_CHECKING:
    from textsmm.corpus import Corpus
    from textsmm.textmodel import TextModel


@with_flags(READING)
def run(
    model_file: ModelFile,
    source: Annotated[str | None, CORPUS] = None,
    text: Annotated[list[str] | None, Option(metavar="TEXT", help="A document to label; repeatable.")] = None,
    words: Annotated[Count, Option(metavar="N", help="Words to show for each document.")] = 5,
    output: Annotated[Path | None, output_option("A .csv or .parquet table, with all probabilities.")] = None,
    **flags: Any,
) -> None:
    from textsmm.corpus import Corpus
    from textsmm.textmodel import load

    if (source is None) == (text is None):
        raise InputError("give either a CORPUS to label or a --text")
    corpus = None if source is None else corpus_options(source, flags)
    check_output(output, TABLES, model_file, corpus)
    model = load(model_file)
    if not model.classes:
        raise InputError(f"{model_file} has no classifier: fit it on a corpus with two labels or more")
    texts = text or []
    typed = Corpus([str(i + 1) for i in range(len(texts))], texts, [None] * len(texts))
    batches = read_batches(corpus, model, "Classifying") if corpus else [typed]
    tables = _classify(model, batches, words)
    if output:
        from textsmm.export import write_batches

        write_batches(tables, output)
        note(f"Wrote {output}.")
        return
    for number, table in enumerate(tables):
        if not number:
            print_row("id", "label", "probability", "words")
        rows = zip(table["id"], table["label"], table["probability"].tolist(), table["words"], strict=True)
        for name, label, probability, drivers in rows:
            print_row(name, label, None if label is None else f"{probability:.3f}", drivers)


def _classify(model: "TextModel", batches: Iterable["Corpus"], n_words: int) -> Iterator[dict[str, Any]]:
    """The columns of the result, a batch at a time."""
    import numpy as np

    undecided = labelled = agreed = 0
    knows_labels = False
    for batch in batches:
        features = model.features(batch)
        probabilities = model.predict_proba(features)
        labels = model.labels_of(probabilities)
        drivers = model.explain(features, n_words, probabilities=probabilities)
        blank = np.array([label is None for label in labels])
        yield {
            "id": batch.ids,
            "label": labels,
            "probability": np.where(blank, np.nan, probabilities.max(axis=1)),
            "words": [", ".join(word for word, _ in found) for found in drivers],
            **{f"p({name})": column for name, column in zip(model.classes, probabilities.T, strict=True)},
        }
        knows_labels |= not set(model.classes).isdisjoint(batch.labels)
        checked = [label == given for label, given in zip(labels, batch.labels, strict=True) if given]
        undecided, labelled, agreed = undecided + blank.sum(), labelled + len(checked), agreed + sum(checked)
    if undecided:
        note(f"Documents without a word that the model can use, which get no label: {undecided:,}.")
    if knows_labels:  # Otherwise that column is about something else.
        note(f"Agrees with {agreed / labelled:.2%} of the corpus's own {labelled:,} labels.")
