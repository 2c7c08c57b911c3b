"""`textsmm fit`: from a corpus to a model file, resuming if an earlier try was stopped."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from textsmm.cli.flags import (
    MACHINES,
    MODEL,
    PREPARING,
    READING,
    Machines,
    Source,
    model_settings,
    output_option,
    validated,
    with_flags,
)
from textsmm.cli.inputs import corpus_options
from textsmm.cli.outputs import check_model_output, save_model
from textsmm.cli.terminal import note, print_line, progress
from textsmm.corpus.options import VocabularyOptions

if TYPE_CHECKING:
    from textsmm.corpus import Dataset
    from textsmm.textmodel import TextModel

GUESSED_DOCUMENTS = 3000  # A sample of this many gives each share to within two points.


@with_flags(MODEL, READING, PREPARING, MACHINES)
def run(source: Source, output: Annotated[Path, output_option("Such as model.smm.")], **flags: Any) -> None:
    from textsmm.cli.work_folder import work_folder
    from textsmm.corpus import prepare
    from textsmm.evaluation.selection import needs_validation
    from textsmm.models.recipe import Recipe
    from textsmm.textmodel import TextModel

    corpus, vocabulary = corpus_options(source, flags), validated(VocabularyOptions, flags)
    recipe = Recipe.of(**model_settings(flags), **Machines(**flags).runtime)
    check_model_output(output, corpus, flags.get("stop_words"), flags.get("seeds"))
    if not needs_validation(recipe):  # With no part to cut, near duplicates need not be looked for.
        corpus = corpus.model_copy(update={"validation_size": 0})
    with work_folder(output) as (scratch, checkpoint, spare):
        with progress("Reading") as advance:
            dataset = prepare(corpus, vocabulary, scratch, progress=advance)
        note(*dataset.notes)
        note(f"Training on {dataset.train.sum():,} documents and {len(dataset.vocabulary):,} words.")
        if checkpoint.exists():
            note("Found a stopped fit, which is resumed if its corpus and settings are the same.")
        model = TextModel.fit_dataset(
            dataset,
            recipe.running({"checkpoint": str(checkpoint)}),
            # The estimator removes its checkpoint when it ends, which is before the model is safe.
            callback=lambda *_: checkpoint.exists() and checkpoint.replace(spare),
            on_trial=lambda number, *trial: note(f"Trial {number} of {len(recipe.trials)}: {_trial(*trial)}"),
        )
        if model.tuning.validation != (None, None):
            note(f"Chose {_trial(model.tuning.chosen, model.tuning.validation)}")
        note(*model.tuning.notes, *(model.classifier.notes if model.classifier else ()))
        save_model(model, output)
        spare.unlink(missing_ok=True)
        _print_account(model, dataset)


def _trial(changes: dict[str, Any], validation: Any) -> str:
    settings = ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in changes.items())
    accuracy, perplexity = validation
    score = f"perplexity {perplexity:,.1f}" if accuracy is None else f"accuracy {accuracy:.2%}"
    return f"{settings or 'the settings as given'} (validation {score})."


def _print_account(model: "TextModel", dataset: "Dataset") -> None:
    from textsmm.evaluation.account import account

    model.kind.run_with(cluster=None, verbose=False)
    if found := account(model, dataset):
        note(*found.scores.notes)
        for line in found.lines():
            print_line(line)
    elif model.settings.get("seeds"):
        _print_guesses(model, dataset)


def _print_guesses(model: "TextModel", dataset: "Dataset") -> None:
    """With no label to score on, a class's size and its words show whether its seeds went astray."""
    from textsmm.vectors import sample_rows

    features = model.embedder(dataset).features(sample_rows(len(dataset), GUESSED_DOCUMENTS))
    probabilities = model.predict_proba(features)
    sizes, pulls = Counter[int](), [Counter[str]() for _ in model.classes]
    for code, words in zip(
        probabilities.argmax(axis=1), model.explain(features, 1, probabilities=probabilities), strict=True
    ):
        sizes[code] += bool(words)
        pulls[code].update(word for word, _ in words)
    print("\n Share  Class, and the words that most often decide for it")
    for code, name in enumerate(model.classes):
        deciding = ", ".join(word for word, _ in pulls[code].most_common(8))
        print_line(f"{sizes[code] / len(features):>6.1%}  {name}: {deciding}")
