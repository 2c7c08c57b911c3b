"""Fitting a classifier with given settings to a dataset's labels, and calibrating its probabilities."""

from collections.abc import Iterator
from time import perf_counter
from typing import Any

import numpy as np

from textsmm.classifiers import Classifier, Features
from textsmm.classifiers.tempered import Tempered
from textsmm.corpus import Dataset
from textsmm.evaluation.embedder import VALIDATION, Embedder, has_validation_labels
from textsmm.vectors import MAX_DOCUMENTS, Array, sample_rows

# Folds are run until so many documents have been held out to calibrate on, and at most so many are used.
ENOUGH_HELD_OUT, MOST_HELD_OUT = 1000, 3000


def training_rows(family: type[Classifier], dataset: Dataset, among: Array) -> Array:
    """What a classifier learns from: all, or in a large corpus a sample in which every class appears."""
    labels, limit = dataset.labels, MAX_DOCUMENTS
    labelled = np.flatnonzero(among & (labels >= 0))
    first_of_each = labelled[np.unique(labels[labelled], return_index=True)[1]]
    rows = np.union1d(sample_rows(labelled, limit), first_of_each)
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
    started = perf_counter()
    fitted = family.fit(features, codes if matrix is None else matrix[:, present], names, **settings)
    fitted.seconds = perf_counter() - started
    return fitted


def calibrate(classifier: Classifier | None, training: Features, embedder: Embedder, shown: Array) -> None:
    """Fit its probabilities to held-out documents. `training` are the features of the `shown` documents."""
    if not isinstance(classifier, Tempered):
        return
    classes, places = embedder.dataset.classes, {name: place for place, name in enumerate(classifier.classes)}
    codes = np.array([places.get(name, -1) for name in classes] + [-1])
    found: list[tuple[Array, Array, Array]] = [(np.zeros((0, len(places))), np.zeros(0), np.zeros(0, int))]
    for features, held_out in _calibration_parts(training, embedder, shown):
        fitted = train(type(classifier), features[~held_out], classes, classifier.settings)
        if not isinstance(fitted, Tempered):
            continue
        labels, columns = codes[features.documents.labels], [places.get(name, -1) for name in fitted.classes]
        usable = held_out & (labels >= 0) & np.isin(labels, columns) & ~features.is_empty
        rows = sample_rows(np.flatnonzero(usable), MOST_HELD_OUT)
        scores, tested = np.full((len(rows), len(places) + 1), -np.inf), features[rows]
        scores[:, columns] = fitted.scores(tested)
        found.append((scores[:, :-1], fitted.evidence(tested), labels[rows]))
        if sum(len(part[0]) for part in found) >= ENOUGH_HELD_OUT:
            break
    scores, evidence, labels = map(np.concatenate, zip(*found, strict=True))
    classifier.calibrate(training[sample_rows(len(training), ENOUGH_HELD_OUT)], scores, evidence, labels)
    if not len(labels):
        classifier.notes.append("No label could be held out, so the probabilities are rough.")


def _calibration_parts(
    training: Features, embedder: Embedder, shown: Array
) -> Iterator[tuple[Features, Array]]:
    """Features, and which to hold out. A supervised model's have to come from a fit without those."""
    from textsmm.classifiers.folds import N_FOLDS, assign_folds

    dataset = embedder.dataset
    if not embedder.model.supervised:
        folds = assign_folds(training.counts, np.asarray(training.documents.labels))
        yield from ((training, folds == fold) for fold in range(N_FOLDS))
    elif has_validation_labels(dataset):
        rows = training_rows(Tempered, dataset, shown)  # type: ignore[type-abstract]
        yield embedder.features(rows, VALIDATION), dataset.validation[rows]
