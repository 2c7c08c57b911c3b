"""Fitting a recipe's classifier, with the settings that do best on the validation documents."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from textsmm.classifiers import CLASSIFIERS, Classifier, Features
from textsmm.classifiers.base import as_members
from textsmm.corpus import Dataset, Documents
from textsmm.evaluation.answers import Answers
from textsmm.evaluation.embedder import VALIDATION, Embedder, has_validation_labels
from textsmm.models.recipe import Recipe
from textsmm.vectors import MAX_DOCUMENTS, Array, Matrix, sample_rows


def fit_classifier(
    recipe: Recipe, embedder: Embedder, *, validate: bool = False
) -> tuple[Classifier | None, float | None]:
    """The classifier of all training labels and, if it chose settings or must `validate`, that accuracy."""
    dataset = embedder.dataset
    family, candidates = _candidates(recipe, dataset.label_matrix is not None)
    if dataset.n_training_classes < 2 and not recipe.seeds:
        return None, None
    rows = training_rows(family, dataset, dataset.train)
    settings, accuracy = candidates[0], None
    if (validate or has_choices(recipe)) and has_validation_labels(dataset):
        features, held_out = embedder.features(rows, VALIDATION), dataset.validation[rows]
        validation = features[held_out & (dataset.labels[rows] >= 0)]
        settings, accuracy = choose_settings(recipe, features[~held_out], validation, dataset.classes)
    return train(family, embedder.features(rows), dataset.classes, settings), accuracy


def needs_validation(recipe: Recipe) -> bool:
    return bool(recipe.trials) or has_choices(recipe)


def has_choices(recipe: Recipe) -> bool:
    return len(_candidates(recipe)[1]) > 1 or bool(CLASSIFIERS[recipe.classifier].trials)


def choose_settings(
    recipe: Recipe, training: Features, validation: Features, classes: list[str]
) -> tuple[dict[str, Any], float]:
    """The best post-processing, then the best of the classifier's own trials, with its accuracy."""
    family, candidates = _candidates(recipe, training.documents.label_matrix is not None)

    def trial(settings: dict[str, Any]) -> tuple[dict[str, Any], float]:
        answers = predict(train(family, training, classes, settings), validation, classes)
        return settings, float(answers.right.mean())

    best = max(map(trial, candidates), key=lambda pair: pair[1])
    return max([best, *(trial(best[0] | changes) for changes in family.trials)], key=lambda pair: pair[1])


def _candidates(recipe: Recipe, several: bool = False) -> tuple[type[Classifier], list[dict[str, Any]]]:
    """Only the linear classifier gives `several` labels. In place of another, it too sees only the vector."""
    if recipe.classifier == "linear" or several:
        settings = {"seeds": recipe.seeds, "n_jobs": recipe.runtime.get("n_jobs")}
        stand_in = (
            {} if recipe.classifier == "linear" else {"reads": "nothing", "instead_of": recipe.classifier}
        )
        return CLASSIFIERS["linear"], [settings | stand_in]
    family = CLASSIFIERS[recipe.classifier]
    methods = [recipe.postprocess] if recipe.postprocess in family.postprocessing else family.postprocessing
    return family, [{"postprocess": name} for name in methods]


def training_rows(family: type[Classifier], dataset: Dataset, among: Array) -> Array:
    """What a classifier learns from: all, or in a large corpus a sample in which every class appears."""
    labels, limit = dataset.labels, MAX_DOCUMENTS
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
    usable = ~features.is_empty
    if not family.learns_from_unlabelled:
        usable &= np.asarray(features.documents.labels) >= 0
    elif (texts := features.documents.texts) is not None:  # Words that the vocabulary lacks count too.
        usable[~usable] = [bool(texts[row].strip()) for row in np.flatnonzero(~usable).tolist()]
    features = features if usable.all() else features[usable]
    labels, matrix = np.asarray(features.documents.labels), features.documents.label_matrix
    present = np.unique(labels[labels >= 0] if matrix is None else matrix.indices)
    names = [classes[code] for code in present]
    if len({*names, *(settings.get("seeds") or ())}) < 2:
        return None
    codes = np.where(labels >= 0, np.searchsorted(present, labels), -1)
    return family.fit(features, codes if matrix is None else matrix[:, present], names, **settings)


def with_truth(features: Features, dataset: Dataset, rows: Array) -> Features:
    """The features of the dataset's `rows` with their labels, which test documents otherwise lack."""
    matrix = None if dataset.label_matrix is None else dataset.label_matrix[rows]
    return replace(
        features, documents=replace(features.documents, labels=dataset.labels[rows], label_matrix=matrix)
    )


def predict(classifier: Classifier | None, features: Features, classes: list[str]) -> Answers:
    """The answers in the columns of `classes`. A last column stands for any class that those lack."""
    size, width = len(features), len(classes) + 1
    truth, of_truth, confidence = _true_labels(features.documents, width), np.zeros(size), np.zeros(size)
    if classifier is None:
        return Answers(truth, sparse.csr_matrix((size, width), dtype=bool), of_truth, confidence)
    places = {name: place for place, name in enumerate(classes)}
    labels = np.asarray(features.documents.labels)
    codes, chosen = np.array([places.get(name, len(classes)) for name in classifier.classes]), []
    for block, part in features.parts(len(codes) + 100):
        probabilities = classifier.probabilities(part)
        given = classifier.chosen(probabilities)
        chosen.append(sparse.csr_matrix(given) @ as_members(codes, width))
        of_truth[block] = probabilities.sum(axis=1, where=codes == labels[block, None])
        confidence[block] = probabilities.max(axis=1) * given.any(axis=1)
    return Answers(truth, sparse.vstack(chosen, "csr"), of_truth, confidence)


def _true_labels(documents: Documents, width: int) -> Matrix:
    if (matrix := documents.label_matrix) is None:
        return as_members(np.asarray(documents.labels), width)
    return sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), (len(documents), width))
