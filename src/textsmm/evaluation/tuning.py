"""Choosing between settings. `tune` and sweeps both judge a fit without the validation documents."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from textsmm.classifiers import CLASSIFIERS, Features
from textsmm.classifiers.own import Own
from textsmm.corpus import Dataset
from textsmm.evaluation.embedder import has_validation_labels
from textsmm.evaluation.perplexity import completion_perplexity
from textsmm.evaluation.selection import choose_settings
from textsmm.evaluation.training import training_rows
from textsmm.models.recipe import Recipe
from textsmm.vectors import MAX_DOCUMENTS, sample_rows


class Validation(NamedTuple):
    """The accuracy on the validation documents or, without labels, the perplexity of completing them."""

    accuracy: float | None = None
    perplexity: float | None = None

    @property
    def score(self) -> float:
        """Higher is better."""
        return self.accuracy if self.accuracy is not None else -(self.perplexity or np.inf)


@dataclass
class Tuning:
    """The changes of the best trial, its scores, and what a reader should know of them."""

    chosen: dict[str, Any] = field(default_factory=dict)
    validation: Validation = field(default_factory=Validation)
    notes: list[str] = field(default_factory=list)


# Called after each trial with its number from 1, its changes and its scores.
OnTrial = Callable[[int, dict[str, Any], Validation], None]


def tune(recipe: Recipe, dataset: Dataset, on_trial: OnTrial | None = None) -> Tuning:
    """Validate each of the recipe's trials. A tie goes to the first."""
    if not recipe.trials:
        return Tuning()
    if not _can_validate(recipe, dataset):
        return Tuning(notes=["Not tuned: that needs validation labels, or a model that predicts words."])
    tried = []
    for number, trial in enumerate(recipe.trials, 1):
        tried.append(Tuning(trial, validate(recipe, dataset, trial)))
        if on_trial:
            on_trial(number, trial, tried[-1].validation)
    best, limit = max(tried, key=lambda tuning: tuning.validation.score), recipe.tuning_documents
    if limit and limit < (dataset.train & ~dataset.validation).sum():
        best.notes.append(f"The tuning trials were trained on {limit:,} documents.")
    return best


def validate(recipe: Recipe, dataset: Dataset, changes: Mapping[str, Any] | None = None) -> Validation:
    """Fit on training less validation, at most `tune_documents` of it, and score the validation part."""
    if not _can_validate(recipe, dataset):
        return Validation()
    labels, shown = dataset.labels, dataset.train & ~dataset.validation
    if limit := recipe.tuning_documents:
        # A sample of a mostly unlabelled corpus would leave the classifier too little to learn from.
        labelled = sample_rows(np.flatnonzero(shown & (labels >= 0)), limit)
        unlabelled = sample_rows(np.flatnonzero(shown & (labels < 0)), limit - len(labelled))
        shown = np.isin(np.arange(len(dataset)), np.union1d(labelled, unlabelled))
    model = recipe.build(dataset, changes, checkpoint=None)
    # What is amiss with a trial shows in its score, and need not be true of the final fit.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        model.fit(dataset.documents(shown, labels=model.supervised))
    if not has_validation_labels(dataset):
        held_out = dataset.counts[sample_rows(np.flatnonzero(dataset.validation), 2000)]
        return Validation(perplexity=completion_perplexity(model.predict_words, held_out))
    rows = training_rows(CLASSIFIERS[recipe.classifier], dataset, shown)
    training_part = dataset.documents(rows, labels=True)
    # A model's own rule has nothing left to learn from the training documents.
    training = Features(training_part) if recipe.classifier == Own.name else model.features(training_part)
    rows = sample_rows(np.flatnonzero(dataset.validation & (labels >= 0)), MAX_DOCUMENTS)
    validation = model.features(dataset.documents(rows, labels=True))
    return Validation(accuracy=choose_settings(recipe, training, validation, dataset.classes)[1])


def _can_validate(recipe: Recipe, dataset: Dataset) -> bool:
    has_perplexity = recipe.model_class.predicts_words and bool(dataset.validation.any())
    return has_validation_labels(dataset) or has_perplexity
