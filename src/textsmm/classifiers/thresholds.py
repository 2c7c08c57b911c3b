"""Which labels a document gets when it may have several, and the F1 by which that is judged."""

import numpy as np

from textsmm.vectors import Array


def chosen_labels(probabilities: Array, thresholds: Array) -> Array:
    """The labels that reach their thresholds, and the likeliest in any case."""
    return np.asarray((probabilities >= thresholds) | (probabilities == probabilities.max(axis=1)[:, None]))


def fit_thresholds(probabilities: Array, members: Array, sizes: Array) -> Array:
    """Thresholds with the best sum of micro and macro F1, from a family that lowers those of rare labels.

    The best threshold for F1 is half of the F1 that can be reached (Lipton et al. 2014), which is less for a
    label with few documents. Those are too few to choose each label's threshold by itself.
    """

    def f1_sum(thresholds: Array) -> float:
        chosen = chosen_labels(probabilities, thresholds)
        return sum(f1_scores((members & chosen).sum(axis=0), members.sum(axis=0) + chosen.sum(axis=0)))

    family = [top * sizes / (sizes + few) for top in (0.5, 0.4, 0.3) for few in (0, 3, 10, 30, 100)]
    return np.asarray(max(family, key=f1_sum))


def f1_scores(hits: Array, mentions: Array) -> tuple[float, float]:
    """Micro F1, and the mean F1 of the labels that some document has or is given.

    For each label, `mentions` is the number of documents that have it plus the number that are given it.
    """
    if not mentions.any():
        return 0.0, 0.0
    named = mentions > 0
    return float(2 * hits.sum() / mentions.sum()), float(2 * np.mean(hits[named] / mentions[named]))
