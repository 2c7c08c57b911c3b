"""A Gaussian classifier for vectors that come with their uncertainty (Kesiraju et al., 2020).

A posterior N(ν, diag σ²) under the prior N(0, I/λ) is first turned back into what the document alone says:
an observation with precision G = diag σ⁻² − λI, whose precision times mean is h = σ⁻² ν. In class y that
observation is N(μ_y, S + G⁻¹). The formulas below never invert G, which is zero for an empty document.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax
from sklearn.utils.validation import check_is_fitted

from textsmm.classifiers.gaussian import class_moments, shrink
from textsmm.classifiers.linear import LinearClassifier
from textsmm.errors import InputError
from textsmm.vectors import Array, Matrix, blocks, group_sums


class Group(NamedTuple):
    """Documents that share the precision G: the size and the sum of h in each class, and the sum of hhᵀ."""

    G: Array
    sizes: Array
    sums: Array
    squares: Array


class UncertainGaussianClassifier(LinearClassifier):
    """Class means `means_` and a shared `covariance_`, fitted by EM. Give it raw vectors.

    Without `variances`, `predict_proba` treats a vector as exact and uses `coef_` and `intercept_`.

    Parameters
    ----------
    n_iter : int
        Rounds of EM.
    n_groups : int
        In `fit`, documents of like certainty share their mean precision, so that a round inverts
        `n_groups` matrices and not one for each document. Prediction uses each document's own.
    """

    def __init__(self, *, n_iter: int = 20, n_groups: int = 32) -> None:
        self.n_iter = n_iter
        self.n_groups = n_groups

    def fit(self, X: Matrix, y: Any, *, variances: Array | None = None, prior_precision: float = 1.0) -> Self:
        X, codes = self._learn_classes(X, y)
        self.prior_precision_ = float(prior_precision)
        self.means_, self.covariance_, shrinkage = class_moments(X, codes)
        if variances is not None:
            precisions = self._precisions(X, variances)
            certainty = np.log(precisions.mean(axis=1) + self.prior_precision_ / 100)
            bins = np.digitize(certainty, np.linspace(certainty.min(), certainty.max(), self.n_groups))
            groups = [bins == number for number in np.unique(bins)]
            shared = [self._group(X[rows], codes[rows], precisions[rows].mean(axis=0)) for rows in groups]
            for _ in range(self.n_iter):
                self._em_round(shared, shrinkage)
        self.coef_ = self.means_ @ np.linalg.pinv(self.covariance_, hermitian=True)
        self.intercept_ = np.log(self.priors_) - (self.coef_ * self.means_).sum(axis=1) / 2
        return self

    def predict_proba(self, X: Matrix, variances: Array | None = None) -> Array:
        if variances is None:
            return super().predict_proba(X)
        check_is_fitted(self)
        X = np.asarray(X)
        n_documents, n_dimensions = X.shape
        scores = np.empty((n_documents, len(self.classes_)))
        for rows in blocks(n_documents, n_dimensions * (n_dimensions + len(self.classes_))):
            G = self._precisions(X[rows], variances[rows])
            h = (G + self.prior_precision_) * X[rows]
            # log p = μᵀ (I + GS)⁻¹ (h − Gμ/2) + constant
            pulled = np.linalg.solve(np.eye(n_dimensions) + self.covariance_ * G[:, None, :], self.means_.T)
            scores[rows] = (pulled * (h[:, :, None] - G[:, :, None] * self.means_.T / 2)).sum(axis=1)
        scores[~X.any(axis=1)] = 0
        return np.asarray(softmax(scores + np.log(self.priors_), axis=1))

    def predict(self, X: Matrix, variances: Array | None = None) -> Array:
        best = self.predict_proba(X, variances).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _precisions(self, X: Array, variances: Array) -> Array:
        if np.shape(variances) != X.shape or not np.all(np.asarray(variances) > 0):
            raise InputError("variances must be positive, with one for each value of the vectors")
        return np.asarray(np.maximum(1 / np.asarray(variances, dtype=float) - self.prior_precision_, 0))

    def _group(self, X: Array, codes: Array, G: Array) -> Group:
        h, n_classes = (G + self.prior_precision_) * X, len(self.classes_)
        return Group(G, np.bincount(codes, minlength=n_classes), group_sums(h, codes, n_classes), h.T @ h)

    def _em_round(self, groups: list[Group], shrinkage: float) -> None:
        S = self.covariance_
        identity = np.eye(len(S))
        gains = [np.linalg.inv(identity + S * group.G) for group in groups]
        # EM would move the mean of a class of short documents very slowly, so solve for the means outright.
        # The vectors' own prior keeps a class of empty documents at zero.
        evidence = np.sum([group.sums @ gain for group, gain in zip(groups, gains, strict=True)], axis=0)
        weights = np.array([group.G[:, None] * gain for group, gain in zip(groups, gains, strict=True)])
        for code, sizes in enumerate(np.array([group.sizes for group in groups]).T):
            precision = np.tensordot(sizes, weights, 1) + self.prior_precision_ * identity
            self.means_[code] = np.linalg.solve(precision, evidence[code])
        scatter = np.zeros_like(S)
        for (G, sizes, sums, squares), gain in zip(groups, gains, strict=True):
            # Each true vector's offset from its class mean is N(U (h − Gμ), U), with U = (S⁻¹ + G)⁻¹.
            U, expected = gain @ S, G * self.means_
            cross = sums.T @ expected
            scatter += U @ (squares - cross - cross.T + (expected.T * sizes) @ expected) @ U + sizes.sum() * U
        n_documents = sum(group.sizes.sum() for group in groups)
        self.covariance_ = shrink((scatter + scatter.T) / (2 * n_documents), shrinkage)
