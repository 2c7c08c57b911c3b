"""A classifier's answers, with one label or several for each document, and their scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from textsmm.classifiers import Classifier, Features
from textsmm.classifiers.thresholds import f1_scores
from textsmm.evaluation.records import ClassifyResult, ClassScore
from textsmm.vectors import Array, Matrix, one_hot

if TYPE_CHECKING:
    from textsmm.corpus import Dataset, Documents

CALIBRATION_BINS = 15


class Answers(NamedTuple):
    """What a classifier says of labelled documents. The matrices are bool CSR, documents × classes."""

    truth: Matrix
    chosen: Matrix
    of_truth: Array | None = None  # the probability of the true class
    confidence: Array | None = None  # the largest probability, or 0 for a document that gets no label

    @property
    def right(self) -> Array:
        """Whether each document got exactly its labels."""
        return np.asarray(np.diff((self.truth != self.chosen).indptr) == 0)

    @classmethod
    def join(cls, parts: Sequence[Answers]) -> Answers:
        truth, chosen, *rest = zip(*parts, strict=True)
        return cls(sparse.vstack(truth, "csr"), sparse.vstack(chosen, "csr"), *map(np.concatenate, rest))


def with_truth(features: Features, dataset: Dataset, rows: Array) -> Features:
    """The features of the dataset's `rows` with their labels, which test documents otherwise lack."""
    matrix = None if dataset.label_matrix is None else dataset.label_matrix[rows]
    documents = replace(features.documents, labels=dataset.labels[rows], label_matrix=matrix)
    return replace(features, documents=documents)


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
        chosen.append(sparse.csr_matrix(given) @ one_hot(codes, width, bool))
        of_truth[block] = probabilities.sum(axis=1, where=codes == labels[block, None])
        confidence[block] = probabilities.max(axis=1) * given.any(axis=1)
    return Answers(truth, sparse.vstack(chosen, "csr"), of_truth, confidence)


def _true_labels(documents: Documents, width: int) -> Matrix:
    if (matrix := documents.label_matrix) is None:
        return one_hot(np.asarray(documents.labels), width, bool)
    return sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), (len(documents), width))


def summarise(answers: Answers, classes: Sequence[str], *, multilabel: bool) -> ClassifyResult:
    """The scores of the answers, whose first columns are `classes`."""
    from textsmm.evaluation.classification import share_with_interval

    truth, chosen, right = answers.truth, answers.chosen, answers.right
    sizes, claims, hits = (np.asarray(m.sum(axis=0)).ravel() for m in (truth, chosen, truth.multiply(chosen)))
    result = ClassifyResult(documents=len(right))
    result.accuracy, result.accuracy_low, result.accuracy_high = share_with_interval(right)
    micro_f1, result.macro_f1 = f1_scores(hits, sizes + claims)
    alone = truth[np.diff(truth.indptr) == 1]
    result.majority_accuracy = float(np.bincount(alone.indices, minlength=1).max() / len(right))
    result.classes = [
        ClassScore(
            name=name,
            documents=size,
            precision=hit / claim if claim else None,
            recall=hit / size if size else None,
        )
        for name, size, claim, hit in zip(
            classes, sizes.tolist(), claims.tolist(), hits.tolist(), strict=False
        )
        if size or claim
    ]
    if multilabel:
        result.micro_f1 = micro_f1
        return result
    predictions = chosen[:, : len(classes)] @ np.arange(1, len(classes) + 1) - 1
    result.truth, result.predictions = truth.indices.tolist(), predictions.tolist()
    if answers.of_truth is not None and answers.confidence is not None:
        result.log_loss = float(-np.log(np.maximum(answers.of_truth, 1e-15)).mean())
        result.calibration_error = calibration_error(answers.confidence, right)
    return result


def calibration_error(confidence: Array, right: Array) -> float:
    """The mean gap between the likeliest label's probability and its accuracy, in bins of equal width."""
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
