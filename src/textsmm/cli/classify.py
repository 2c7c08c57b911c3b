"""`textsmm classify`: labels with their probabilities, and the words that drove each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field
from typer import Option

from textsmm.cli.flags import CORPUS, READING, Count, ModelFile, output_option, with_flags
from textsmm.cli.inputs import corpus_options, read_batches
from textsmm.cli.outputs import TABLES, check_output, save_table, with_columns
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
    min_probability: Annotated[
        float, Field(ge=0, le=1), Option(metavar="P", help="Leave out a label that is less likely than this.")
    ] = 0.0,
    output: Annotated[Path | None, output_option("A .csv or .parquet table, with all probabilities.")] = None,
    **flags: Any,
) -> None:
    from textsmm.corpus.records import Corpus, same_columns
    from textsmm.textmodel import load

    if (source is None) == (text is None):
        raise InputError("give either a CORPUS to label or a --text")
    corpus = None if source is None else corpus_options(source, flags)
    check_output(output, TABLES, model_file, corpus)
    model = load(model_file)
    if not model.classes:
        raise InputError(f"{model_file} has no classifier: fit it on a corpus with two labels or more")
    batches = read_batches(corpus, model, "Classifying") if corpus else [Corpus.from_texts(text or [])]
    tables = _classify(model, same_columns(batches), words, min_probability, output)
    if output:
        save_table(tables, output)
    else:
        _print_tables(tables)


def _classify(
    model: "TextModel", batches: Iterable["Corpus"], n_words: int, min_probability: float, output: Path | None
) -> Iterator[dict[str, Any]]:
    """The columns of the result, a batch at a time, and then the notes on all of it."""
    import numpy as np

    tally, classes = Counter[str](), set(model.classes)
    for batch in batches:
        features = model.features(batch)
        probabilities = model.predict_proba(features)
        labels = model.labels_of(probabilities, min_probability)
        reasons = model.explain(features, n_words, probabilities=probabilities)
        unknown = np.array([not label for label in model.labels_of(probabilities)], bool)
        table = {
            "id": batch.ids,
            "label": _label_cells(labels, as_lists=bool(output and output.suffix.lower() == ".parquet")),
            "probability": np.where(unknown, np.nan, probabilities.max(axis=1)),
            "words": [
                ", ".join(word for word, _ in found) if label else ""
                for found, label in zip(reasons, labels, strict=True)
            ],
            "known": model.known_share(features),
        }
        if output:
            table |= {f"p({name})": p for name, p in zip(model.classes, probabilities.T, strict=True)}
        yield with_columns(table, batch.columns)

        predicted = [set(label if isinstance(label, list) else filter(None, [label])) for label in labels]
        tally.update(unknown=int(unknown.sum()), blank=predicted.count(set()))
        for true, found in zip(map(set, batch.label_sets), predicted, strict=True):
            if true and (found or not min_probability):
                tally.update(checked=1, agreed=int(true == found), of_our_classes=len(true & classes))
    _note_tally(tally, min_probability)


def _note_tally(tally: Counter[str], min_probability: float) -> None:
    if tally["unknown"]:
        note(f"Documents without a word that the model can use, which get no label: {tally['unknown']:,}.")
    if unsure := tally["blank"] - tally["unknown"]:
        note(f"Documents left blank by --min-probability: {unsure:,}.")
    if tally["of_our_classes"]:  # Otherwise the corpus's labels are about something else.
        share = tally["agreed"] / tally["checked"]
        which = " that are not left blank" if min_probability else ""
        note(f"Agrees with {share:.2%} of the corpus's own {tally['checked']:,} labels{which}.")


def _print_tables(tables: Iterable[dict[str, Any]]) -> None:
    for number, table in enumerate(tables):
        for name, digits in (("probability", 3), ("known", 2)):
            table[name] = [None if isnan(value) else f"{value:.{digits}f}" for value in table[name].tolist()]
        if not number:
            print_row(*table)
        for row in zip(*table.values(), strict=True):
            print_row(*row)


def _label_cells(labels: list[Any], *, as_lists: bool) -> Any:
    """A document's several labels are a list, or else are joined."""
    if not (labels and isinstance(labels[0], list)):
        return labels
    if not as_lists:
        return [", ".join(names) or None for names in labels]
    import pyarrow as pa

    return pa.array(labels, pa.list_(pa.string()))
