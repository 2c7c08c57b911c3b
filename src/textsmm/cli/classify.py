"""`textsmm classify`: labels with their probabilities, and the words that drove each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field
from typer import Option

from textsmm.cli.files import TABLES, check_output, corpus_options, read_batches, with_columns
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
    min_probability: Annotated[
        float, Field(ge=0, le=1), Option(metavar="P", help="Leave out a label that is less likely than this.")
    ] = 0.0,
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
    tables = _classify(
        model, batches, words, min_probability, lists=bool(output and output.suffix.lower() == ".parquet")
    )
    if output:
        from textsmm.export import write_batches

        write_batches(tables, output)
        note(f"Wrote {output}.")
        return
    for number, table in enumerate(tables):
        shown = {name: cells for name, cells in table.items() if not name.startswith("p(")}
        for name, digits in (("probability", 3), ("known", 2)):
            shown[name] = [
                None if value != value else f"{value:.{digits}f}" for value in shown[name].tolist()
            ]
        if not number:
            print_row(*shown)
        for row in zip(*shown.values(), strict=True):
            print_row(*row)


def _classify(
    model: "TextModel", batches: Iterable["Corpus"], n_words: int, least: float, *, lists: bool
) -> Iterator[dict[str, Any]]:
    """The columns of the result, a batch at a time. Several labels are joined, or else `lists`."""
    import numpy as np

    tally, kept = Counter[str](), None
    for batch in batches:
        features = model.features(batch)
        probabilities = model.predict_proba(features)
        labels = model.labels_of(probabilities, least)
        drivers = model.explain(features, n_words, probabilities=probabilities)
        unknown = np.array([not label for label in model.labels_of(probabilities)], bool)
        table = {
            "id": batch.ids,
            "label": _label_cells(labels, lists),
            "probability": np.where(unknown, np.nan, probabilities.max(axis=1)),
            "words": [
                ", ".join(word for word, _ in found if label)
                for found, label in zip(drivers, labels, strict=True)
            ],
            "known": model.known_share(features),
            **{f"p({name})": column for name, column in zip(model.classes, probabilities.T, strict=True)},
        }
        kept = kept or list(batch.columns)
        yield with_columns(table, batch, kept)
        given = [set(label if isinstance(label, list) else filter(None, [label])) for label in labels]
        tally.update(unknown=int(unknown.sum()), unsure=given.count(set()) - int(unknown.sum()))
        for own, ours in zip(batch.label_sets, given, strict=True):
            if own and (ours or not least):
                tally.update(
                    checked=1,
                    agreed=int({*own} == ours),
                    shared=int(any(map(model.classes.__contains__, own))),
                )
    if tally["unknown"]:
        note(f"Documents without a word that the model can use, which get no label: {tally['unknown']:,}.")
    if tally["unsure"]:
        note(f"Documents left blank by --min-probability: {tally['unsure']:,}.")
    if tally["shared"]:  # Otherwise that column is about something else.
        share, rest = tally["agreed"] / tally["checked"], " that are not left blank" if least else ""
        note(f"Agrees with {share:.2%} of the corpus's own {tally['checked']:,} labels{rest}.")


def _label_cells(labels: list[Any], lists: bool) -> Any:
    if not (labels and isinstance(labels[0], list)):
        return labels
    if not lists:
        return [", ".join(names) or None for names in labels]
    import pyarrow as pa

    return pa.array(labels, pa.list_(pa.string()))
