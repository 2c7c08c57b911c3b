"""The one scorer of a model's labels, on the test part or by cross-validation."""

from typing import Any, Protocol

import numpy as np

from textsmm.classifiers import Classifier, Features
from textsmm.corpus import Dataset
from textsmm.evaluation.answers import Answers, predict, summarise, with_truth
from textsmm.evaluation.embedder import Embedder, fold_masks
from textsmm.evaluation.records import ClassifyResult
from textsmm.evaluation.retrieval import precision_at_k
from textsmm.evaluation.selection import settings_of_folds
from textsmm.evaluation.training import calibrate, train, training_rows
from textsmm.vectors import MAX_DOCUMENTS, Array, postprocess, sample_rows


class Fitted(Protocol):
    """What is needed of a `TextModel`."""

    classifier: Classifier | None
    validation_accuracy: float | None

    def embedder(self, dataset: Dataset) -> Embedder: ...


def score(
    model: Fitted, dataset: Dataset, embedder: Embedder | None = None, *, labels_only: bool = False
) -> ClassifyResult:
    """Score the model's own classifier on the labelled test documents. One without a label is wrong.

    Under folds, the classifier's settings are chosen and it is fitted again for each fold, and so is a
    supervised model. An `embedder` may supply vectors that are already at hand. `labels_only` saves the
    time of scoring probabilities and neighbours.
    """
    classifier, labelled = model.classifier, dataset.labels >= 0
    parts = {
        name: mask
        for name, mask in (fold_masks(dataset) or {"test": dataset.test}).items()
        if (mask & labelled).any()
    }
    if classifier is None or not parts:
        reason = "needs training documents of two classes with known words, and labelled test documents"
        return ClassifyResult(notes=[f"No accuracy: that {reason}."] if labelled.any() else [])
    embedder = embedder or model.embedder(dataset)
    settings = settings_of_folds(classifier, embedder)
    scored = (
        _score_part(classifier, settings.get(name), embedder, name, mask, labels_only)
        for name, mask in parts.items()
    )
    outcomes, precisions = zip(*scored, strict=True)
    answers, precision = Answers.join(outcomes), np.concatenate(precisions)
    if labels_only or not classifier.probabilistic:
        answers = Answers(answers.truth, answers.chosen)
    result = summarise(answers, dataset.classes, multilabel=dataset.label_matrix is not None)
    result.classifier, result.postprocess = classifier.name, classifier.settings["postprocess"]
    result.strength = classifier.settings.get("strength", 1.0)
    result.validation_accuracy = model.validation_accuracy
    result.precision_at_10 = float(precision.mean()) if len(precision) else None
    if max((labelled & part).sum() for part in (dataset.train, dataset.test)) > MAX_DOCUMENTS:
        result.notes.append(
            f"The classifier learns from, and is scored on, at most {MAX_DOCUMENTS:,} documents."
        )
    if blank := int((np.diff(answers.chosen.indptr) == 0).sum()):
        result.notes.append(f"Scored documents that get no label, which counts as wrong: {blank:,}.")
    return result


def _score_part(
    classifier: Classifier,
    settings: dict[str, Any] | None,
    embedder: Embedder,
    name: str,
    held_out: Array,
    labels_only: bool,
) -> tuple[Answers, Array]:
    """A fold has the `settings` with which to fit the classifier again."""
    dataset, family = embedder.dataset, type(classifier)
    train_rows = training_rows(family, dataset, dataset.train & ~held_out)
    test_rows = sample_rows(np.flatnonzero(held_out & (dataset.labels >= 0)), MAX_DOCUMENTS)
    rows = np.union1d(train_rows, test_rows)
    features = embedder.features(rows, without=name)
    training, test, truth = features[~held_out[rows]], features[held_out[rows]], dataset.labels[test_rows]
    scored: Classifier | None = classifier
    if settings is not None:
        scored = train(family, training, dataset.classes, settings)
        if not labels_only:
            calibrate(scored, training, embedder, dataset.train & ~held_out)
    method = (settings or classifier.settings)["postprocess"]
    precision = np.zeros(0) if labels_only else _precision(training, test, truth, method)
    return predict(scored, with_truth(test, dataset, test_rows), dataset.classes), precision


def _precision(training: Features, test: Features, truth: Array, method: str) -> Array:
    """The part's precision at 10, once for each of its documents; nothing if there is none to search."""
    labels = np.asarray(training.documents.labels)
    if test.vectors is None or test.documents.label_matrix is not None or not (labels >= 0).any():
        return np.zeros(0)
    queries, library = postprocess(test.vectors, method), postprocess(training.vectors[labels >= 0], method)
    return np.full(len(truth), precision_at_k(queries, truth, library, labels[labels >= 0]))
