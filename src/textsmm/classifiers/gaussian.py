"""The paper's classifier (section 3.1): a mean for each class and one shared covariance."""

from typing import Any, Self

import numpy as np

from textsmm.classifiers.base import Features, class_shares
from textsmm.classifiers.linear import LinearClassifier
from textsmm.memory import require_memory
from textsmm.vectors import Array, Matrix, blocks, dense, group_means, row_lengths

# With this many documents for each dimension, the sample covariance is used as it is.
AMPLE_DOCUMENTS = 10
# A vector is short below this share of the training vectors' percentile. Those are the longer for having
# been fitted: on a small corpus, three times as long as a new document's.
SHORT_SHARE, SHORT_PERCENTILE = 1 / 3, 5


class Gaussian(LinearClassifier):
    name = "gaussian"

    @classmethod
    def fit(cls, features: Features, labels: Array, classes: list[str], **settings: Any) -> Self:
        fitted = super().fit(features, labels, classes, **settings)
        short = SHORT_SHARE * np.percentile(row_lengths(features.vectors), SHORT_PERCENTILE)
        fitted.arrays |= {"sharpness": np.ones(()), "short_length": np.asarray(short, float)}
        return fitted

    @staticmethod
    def _weights(points: Matrix, labels: Array, strength: float) -> tuple[Array, Array]:
        return discriminants(points, labels)

    def shapes(self, n_components: int, n_words: int) -> dict[str, tuple[int, ...]]:
        return super().shapes(n_components, n_words) | {"sharpness": (), "short_length": ()}


def discriminants(X: Matrix, codes: Array) -> tuple[Array, Array]:
    """Each class's weights and intercept. Without shrinkage this is linear discriminant analysis."""
    (means, covariance), priors = class_moments(X, codes), class_shares(codes)
    centre = priors @ means
    whiten = whitening(covariance)
    white_means = (means - centre) @ whiten
    coef = white_means @ whiten.T
    return coef, np.log(priors) - (white_means**2).sum(axis=1) / 2 - coef @ centre


def class_moments(X: Matrix, codes: Array) -> tuple[Array, Array]:
    """The class means, and the shrunk within-class covariance."""
    n_documents, n_dimensions = X.shape
    require_memory(
        6 * 8 * n_dimensions**2,
        f"a Gaussian classifier on {n_dimensions:,} dimensions",
        "choose the svm, logistic or naive_bayes classifier",
    )
    means = group_means(X, codes, int(codes.max()) + 1)
    scatter = np.zeros((n_dimensions, n_dimensions))
    for rows in blocks(n_documents, n_dimensions):
        residuals = dense(X[rows]) - means[codes[rows]]
        scatter += residuals.T @ residuals
    spread = float(means.var(axis=0).mean())
    if np.trace(scatter) <= 1e-12 * spread * n_documents:
        # No class varies, so the distance between classes is the only scale there is.
        return means, (spread or 1.0) * np.eye(n_dimensions)
    freedom = n_documents - len(means)
    covariance = scatter / freedom
    amount, level = automatic_shrinkage(covariance, freedom), np.trace(covariance) / n_dimensions
    return means, (1 - amount) * covariance + amount * level * np.eye(n_dimensions)


def automatic_shrinkage(covariance: Array, freedom: int) -> float:
    """How far the covariance moves towards a multiple of the identity: the oracle approximation (OAS)."""
    n_dimensions = len(covariance)
    if freedom >= AMPLE_DOCUMENTS * n_dimensions:
        return 0.0
    mean_square, level = np.mean(covariance**2), np.trace(covariance) / n_dimensions
    unevenness = (freedom + 1) * (mean_square - level**2 / n_dimensions)
    return min(1.0, float((mean_square + level**2) / unevenness)) if unevenness > 0 else 1.0


def whitening(covariance: Array) -> Array:
    """A (K, rank) matrix W with Wᵀ covariance W = I. Directions without variance are left out."""
    scale = np.sqrt(np.diag(covariance))
    scale[scale <= 1e-7 * scale.max()] = np.inf
    variances, directions = np.linalg.eigh(covariance / np.outer(scale, scale))
    kept = variances > 1e-8
    return np.asarray(directions[:, kept] / np.sqrt(variances[kept]) / scale[:, None])
