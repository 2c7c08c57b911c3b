"""Accuracy against the number of labels for each class: what would more labelling buy?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse

from textsmm.classifiers import Classifier, Features
from textsmm.evaluation.answers import predict, with_truth
from textsmm.evaluation.embedder import Embedder, fold_masks
from textsmm.evaluation.records import CurvePoint
from textsmm.evaluation.training import train, training_rows
from textsmm.vectors import MAX_DOCUMENTS, one_hot, sample_rows

DRAWS = 3


def learning_curve(classifier: Classifier, embedder: Embedder, sizes: Sequence[int]) -> list[CurvePoint]:
    """Fit the classifier again with all but a few labels hidden, and score it on the test part or a fold."""
    dataset, family = embedder.dataset, type(classifier)
    held_out = next(iter(fold_masks(dataset).values()), dataset.test)
    scored = sample_rows(np.flatnonzero(held_out & (dataset.labels >= 0)), MAX_DOCUMENTS)
    if not (sizes and len(scored)):
        return []
    training = embedder.features(training_rows(family, dataset, dataset.train & ~held_out))
    test = with_truth(embedder.features(scored), dataset, scored)
    points = []
    for size in sorted(set(sizes)):
        draws = (keep_labels(training, size, seed) for seed in range(DRAWS if size else 1))
        fits = (train(family, draw, dataset.classes, classifier.settings) for draw in draws)
        found = [predict(fit, test, dataset.classes).right.mean() for fit in fits]
        mean, lowest, highest = np.mean(found), min(found), max(found)
        points.append(CurvePoint(labels_per_class=size, accuracy=mean, lowest=lowest, highest=highest))
    return points


def keep_labels(features: Features, per_class: int, seed: int) -> Features:
    """The same documents, with the labels of only so many random ones of each class."""
    labels, matrix = np.asarray(features.documents.labels), features.documents.label_matrix
    order = np.random.default_rng(seed).permutation(len(labels))
    by_class = (one_hot(labels) if matrix is None else matrix)[order].tocsc()
    ranks = np.arange(by_class.nnz) - np.repeat(by_class.indptr[:-1], np.diff(by_class.indptr))
    kept = np.isin(np.arange(len(labels)), order[by_class.indices[ranks < per_class]])
    matrix = None if matrix is None else sparse.diags(kept, dtype=bool, format="csr") @ matrix
    documents = replace(features.documents, labels=np.where(kept, labels, -1), label_matrix=matrix)
    return replace(features, documents=documents)
