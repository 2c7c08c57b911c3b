"""Classifiers whose class scores are linear in the vector: their common base, and scikit-learn's three."""

import warnings
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from textsmm.errors import InputError
from textsmm.vectors import Array, Matrix, row_lengths

FLOATS = (np.float64, np.float32)


class LinearClassifier(ClassifierMixin, BaseEstimator):
    """softmax(coef_ x + intercept_), except that a zero vector (an empty document) gets the class priors.

    The fitted state is `classes_` (C,), `priors_` (C,), `coef_` (C, K) and `intercept_` (C,), also for two
    classes. Setting those four on a bare `LinearClassifier()` restores any subclass's predictions.
    """

    classes_: Array
    priors_: Array
    coef_: Array
    intercept_: Array

    def fit(self, X: Matrix, y: Any) -> Self:
        X, codes = self._learn_classes(X, y)
        if len(self.classes_) == 1:
            self.coef_, self.intercept_ = np.zeros((1, X.shape[1])), np.zeros(1)
        else:
            self.coef_, self.intercept_ = self._weights(X, codes)
        return self

    def predict_proba(self, X: Matrix) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=FLOATS, reset=False)
        scores = X @ self.coef_.T + self.intercept_
        scores[row_lengths(X) == 0] = np.log(self.priors_)
        return np.asarray(softmax(scores, axis=1))

    def predict(self, X: Matrix) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def _learn_classes(self, X: Matrix, y: Any) -> tuple[Matrix, Array]:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=FLOATS)
        with warnings.catch_warnings():
            # A tiny corpus may well have nearly as many classes as documents.
            warnings.filterwarnings("ignore", "The number of unique classes")
            check_classification_targets(y)
        self.classes_, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        self.priors_ = sizes / len(y)
        return X, codes

    def _weights(self, X: Matrix, codes: Array) -> tuple[Array, Array]:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class LibraryClassifier(LinearClassifier):
    """Multinomial naive Bayes, logistic regression or a linear SVM, from scikit-learn.

    `strength` multiplies the regularisation. The SVM's probabilities are a softmax of its margins: they
    rank the classes, and are not calibrated.
    """

    def __init__(self, method: str = "logistic", *, strength: float = 1.0) -> None:
        self.method = method
        self.strength = strength

    def _weights(self, X: Matrix, codes: Array) -> tuple[Array, Array]:
        from sklearn.linear_model import LogisticRegression
        from sklearn.naive_bayes import MultinomialNB
        from sklearn.svm import LinearSVC

        if self.method == "naive_bayes" and X.min() < 0:
            raise InputError("naive Bayes needs vectors without negative values: choose another classifier")
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The number of unique classes")
            warnings.simplefilter("ignore", ConvergenceWarning)
            if self.method == "naive_bayes":
                bayes = MultinomialNB(alpha=0.1 * self.strength).fit(X, codes)
                return bayes.feature_log_prob_, bayes.class_log_prior_
            # At a typical length of one, a strength means the same for every model's vectors.
            scale = float(np.sqrt(np.mean(row_lengths(X) ** 2))) or 1.0
            if self.method == "svm":
                model = LinearSVC(C=1 / self.strength, random_state=0)
            else:
                model = LogisticRegression(C=10 / self.strength, max_iter=300)
            model.fit(X / scale, codes)
        coef, intercept = model.coef_.astype(float) / scale, model.intercept_.astype(float)
        if len(self.classes_) == 2:
            return np.vstack([-coef, coef]) / 2, np.hstack([-intercept, intercept]) / 2
        return coef, intercept
