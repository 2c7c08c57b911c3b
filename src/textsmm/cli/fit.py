"""`textsmm fit`: from a corpus to a model file, resuming if an earlier try was stopped."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from textsmm.cli.files import check_model_output, corpus_options, save_model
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
from textsmm.cli.terminal import note, print_line, progress
from textsmm.corpus.options import VocabularyOptions

if TYPE_CHECKING:
    from textsmm.corpus import Dataset
    from textsmm.textmodel import TextModel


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
