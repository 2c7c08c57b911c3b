"""Scoring predicted classes, and comparing two models' predictions."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import bdtr, ndtri

from textsmm.classifiers.thresholds import f1_scores
from textsmm.vectors import Array


class ClassificationScores(NamedTuple):
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    macro_f1: float


def classification_scores(truth: Array, predictions: Array) -> ClassificationScores:
    """Accuracy with its 95% Wilson interval, and F1 averaged over the classes that either side names.

    The prediction -1 means no label, and is wrong.
    """
    right = truth == predictions
    named, codes = np.unique(np.append(truth, predictions), return_inverse=True)
    hits, mentions = np.bincount(codes[: len(truth)], right, len(named)), np.bincount(codes) * (named != -1)
    return ClassificationScores(*share_with_interval(right), f1_scores(hits, mentions)[1])


def share_with_interval(right: Array) -> tuple[float, float, float]:
    """The share that is true, and its 95% Wilson interval."""
    # By its formula: scipy.stats takes longer to import than most models take to score.
    n, share, z = len(right), float(right.mean()), float(ndtri(0.975))
    centre, reach = n * share + z**2 / 2, z * (n * share * (1 - share) + z**2 / 4) ** 0.5
    low, high = (centre - reach) / (n + z**2), (centre + reach) / (n + z**2)
    return share, low if right.any() else 0.0, 1.0 if right.all() else high


def confusion(truth: Array, predictions: Array, n_classes: int) -> sparse.csr_matrix:
    """Counts of documents by true class (rows) and predicted class (columns); sparse, for many classes."""
    return sparse.csr_matrix((np.ones(len(truth), int), (truth, predictions)), (n_classes, n_classes))


def paired_test(truth: Array, first: Array, second: Array) -> float:
    """The p-value of McNemar's exact two-sided test that two sets of predictions are equally accurate."""
    wins = int(np.sum((first == truth) & (second != truth)))
    losses = int(np.sum((first != truth) & (second == truth)))
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def holm(p_values: list[float]) -> list[float]:
    """Holm's correction, for asking several questions of one test set."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return [min(1.0, float(p)) for p in adjusted]
