"""The paper's classifier (section 3.1): a mean for each class and one shared covariance."""

from typing import Literal

import numpy as np

from textsmm.classifiers.linear import LinearClassifier
from textsmm.memory import require_memory
from textsmm.vectors import Array, Matrix, blocks, dense, group_means

# With this many documents for each dimension, the sample covariance is used as it is.
AMPLE_DOCUMENTS = 10


class GaussianClassifier(LinearClassifier):
    """The Gaussian linear classifier, with the training set's class priors.

    Parameters
    ----------
    shrinkage : "auto" or float in [0, 1]
        How far the covariance moves towards a multiple of the identity. "auto" is zero from ten documents
        for each dimension up, where this is scikit-learn's `LinearDiscriminantAnalysis`, and the oracle
        approximating shrinkage (OAS) below that.

    Examples
    --------
    >>> GaussianClassifier().fit([[1, 0], [2, 0], [0, 1], [0, 2]], list("aabb")).predict([[3, 1]]).tolist()
    ['a']
    """

    def __init__(self, *, shrinkage: float | Literal["auto"] = "auto") -> None:
        self.shrinkage = shrinkage

    def _weights(self, X: Matrix, codes: Array) -> tuple[Array, Array]:
        means, covariance, self.shrinkage_ = class_moments(X, codes, self.shrinkage)
        centre = self.priors_ @ means
        whiten = whitening(covariance)
        white_means = (means - centre) @ whiten
        coef = white_means @ whiten.T
        return coef, np.log(self.priors_) - (white_means**2).sum(axis=1) / 2 - coef @ centre


def class_moments(
    X: Matrix, codes: Array, shrinkage: float | Literal["auto"] = "auto"
) -> tuple[Array, Array, float]:
    """The class means, the shrunk within-class covariance, and the shrinkage that was used."""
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
        return means, (spread or 1.0) * np.eye(n_dimensions), 1.0
    freedom = n_documents - len(means)
    covariance = scatter / freedom
    amount = automatic_shrinkage(covariance, freedom) if shrinkage == "auto" else shrinkage
    return means, shrink(covariance, amount), amount


def automatic_shrinkage(covariance: Array, freedom: int) -> float:
    n_dimensions = len(covariance)
    if freedom >= AMPLE_DOCUMENTS * n_dimensions:
        return 0.0
    mean_square, level = np.mean(covariance**2), np.trace(covariance) / n_dimensions
    unevenness = (freedom + 1) * (mean_square - level**2 / n_dimensions)
    return min(1.0, float((mean_square + level**2) / unevenness)) if unevenness > 0 else 1.0


def shrink(covariance: Array, amount: float) -> Array:
    level = np.trace(covariance) / len(covariance)
    return np.asarray((1 - amount) * covariance + amount * level * np.eye(len(covariance)))


def whitening(covariance: Array) -> Array:
    """A (K, rank) matrix W with Wᵀ covariance W = I. Directions without variance are left out."""
    scale = np.sqrt(np.diag(covariance))
    scale[scale <= 1e-7 * scale.max()] = np.inf
    variances, directions = np.linalg.eigh(covariance / np.outer(scale, scale))
    kept = variances > 1e-8
    return np.asarray(directions[:, kept] / np.sqrt(variances[kept]) / scale[:, None])
