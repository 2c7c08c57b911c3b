"""Fitting a recipe's classifier, with the settings that do best on the validation documents."""

from typing import Any

import numpy as np

from textsmm.classifiers import CLASSIFIERS, Classifier, Features
from textsmm.corpus import Dataset
from textsmm.evaluation.embedder import VALIDATION, Embedder, has_validation_labels
from textsmm.models.recipe import Recipe
from textsmm.vectors import MAX_DOCUMENTS, Array, blocks, sample_rows


def fit_classifier(
    recipe: Recipe, embedder: Embedder, *, validate: bool = False
) -> tuple[Classifier | None, float | None]:
    """The classifier of all training labels and, if it chose settings or must `validate`, that accuracy."""
    dataset, family = embedder.dataset, CLASSIFIERS[recipe.classifier]
    if dataset.n_training_classes < 2:
        return None, None
    rows = training_rows(family, dataset, dataset.train)
    settings, accuracy = _candidates(recipe)[0], None
    if (validate or has_choices(recipe)) and has_validation_labels(dataset):
        features, held_out = embedder.features(rows, VALIDATION), dataset.validation[rows]
        validation = features[held_out & (dataset.labels[rows] >= 0)]
        settings, accuracy = choose_settings(recipe, features[~held_out], validation, dataset.classes)
    return train(family, embedder.features(rows), dataset.classes, settings), accuracy


def has_choices(recipe: Recipe) -> bool:
    return len(_candidates(recipe)) > 1 or bool(CLASSIFIERS[recipe.classifier].trials)


def choose_settings(
    recipe: Recipe, training: Features, validation: Features, classes: list[str]
) -> tuple[dict[str, Any], float]:
    """The best post-processing, then the best of the classifier's own trials, with its accuracy."""
    family = CLASSIFIERS[recipe.classifier]

    def trial(settings: dict[str, Any]) -> tuple[dict[str, Any], float]:
        predictions, _ = predict(train(family, training, classes, settings), validation, classes)
        return settings, float(np.mean(predictions == validation.documents.labels))

    best = max(map(trial, _candidates(recipe)), key=lambda pair: pair[1])
    return max([best, *(trial(best[0] | changes) for changes in family.trials)], key=lambda pair: pair[1])


def _candidates(recipe: Recipe) -> list[dict[str, Any]]:
    methods = CLASSIFIERS[recipe.classifier].postprocessing
    return [
        {"postprocess": name} for name in ([recipe.postprocess] if recipe.postprocess in methods else methods)
    ]


def training_rows(
    family: type[Classifier], dataset: Dataset, among: Array, limit: int | None = None
) -> Array:
    """What a classifier learns from: all, or in a large corpus a sample in which every class appears."""
    labels, limit = dataset.labels, limit or MAX_DOCUMENTS
    labelled = np.flatnonzero(among & (labels >= 0))
    rows = np.union1d(
        sample_rows(labelled, limit), labelled[np.unique(labels[labelled], return_index=True)[1]]
    )
    if family.learns_from_unlabelled:
        return np.union1d(rows, sample_rows(np.flatnonzero(among & (labels < 0)), limit))
    return rows


def train(
    family: type[Classifier], features: Features, classes: list[str], settings: dict[str, Any]
) -> Classifier | None:
    """A classifier of the documents' own labels, unless fewer than two classes have something to learn."""
    if not family.learns_from_unlabelled:
        features = features[(np.asarray(features.documents.labels) >= 0) & ~features.is_empty]
    labels = np.asarray(features.documents.labels)
    present = np.unique(labels[labels >= 0])
    if len(present) < 2:
        return None
    codes = np.where(labels >= 0, np.searchsorted(present, labels), -1)
    return family.fit(features, codes, [classes[code] for code in present], **settings)


def predict(
    classifier: Classifier | None, features: Features, classes: list[str], truth: Array | None = None
) -> tuple[Array, Array]:
    """Each document's predicted place in `classes` or -1, and the probability of its class in `truth`."""
    predictions, of_truth = np.full(len(features), -1), np.zeros(len(features))
    if classifier is not None:
        places = {name: place for place, name in enumerate(classes)}
        codes = np.array([places.get(name, -1) for name in classifier.classes])
        for block in blocks(len(features), len(codes) + 100):
            probabilities = classifier.probabilities(features[block])
            chosen = classifier.decide(probabilities)
            predictions[block] = np.where(chosen >= 0, codes[chosen], -1)
            if truth is not None:
                of_truth[block] = probabilities.sum(axis=1, where=codes == truth[block, None])
    return predictions, of_truth
