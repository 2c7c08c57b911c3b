"""Classifiers whose class scores are linear in the vector: their base, and scikit-learn's three."""

import warnings
from abc import abstractmethod
from typing import Any, Self

import numpy as np

from textsmm.classifiers.base import Features, class_shares
from textsmm.classifiers.tempered import Tempered
from textsmm.vectors import Array, Matrix, postprocess, row_lengths

# Each multiplies the usual regularisation.
STRENGTHS = ({"strength": 0.1}, {"strength": 10.0})


class LinearClassifier(Tempered):
    """The scores are coef · x + intercept, for the post-processed vector x."""

    @classmethod
    def fit(cls, features: Features, labels: Array, classes: list[str], **settings: Any) -> Self:
        points = postprocess(features.vectors, settings["postprocess"])
        with warnings.catch_warnings():
            # A tiny corpus may well have nearly as many classes as documents.
            warnings.filterwarnings("ignore", "The number of unique classes")
            coef, intercept = cls._weights(points, labels, settings.get("strength", 1.0))
        return cls(classes, settings, {"priors": class_shares(labels), "coef": coef, "intercept": intercept})

    @staticmethod
    @abstractmethod
    def _weights(points: Matrix, labels: Array, strength: float) -> tuple[Array, Array]: ...

    def scores(self, features: Features) -> Array:
        points = postprocess(features.vectors, self.settings["postprocess"])
        return np.asarray(points @ self.arrays["coef"].T + self.arrays["intercept"])

    def directions(self, features: Features, chosen: Array) -> Array:
        coef = self.arrays["coef"]
        return np.asarray(coef[chosen] - coef.mean(axis=0))

    def shapes(self, n_components: int, n_words: int) -> dict[str, tuple[int, ...]]:
        own = {"coef": (len(self.classes), n_components), "intercept": (len(self.classes),)}
        return super().shapes(n_components, n_words) | own


class NaiveBayes(LinearClassifier):
    name = "naive_bayes"
    trials = STRENGTHS

    @staticmethod
    def _weights(points: Matrix, labels: Array, strength: float) -> tuple[Array, Array]:
        from sklearn.naive_bayes import MultinomialNB

        bayes = MultinomialNB(alpha=0.1 * strength).fit(points, labels)
        return bayes.feature_log_prob_, bayes.class_log_prior_


class Logistic(LinearClassifier):
    name = "logistic"
    trials = STRENGTHS

    @staticmethod
    def _weights(points: Matrix, labels: Array, strength: float) -> tuple[Array, Array]:
        from sklearn.linear_model import LogisticRegression

        return _fit_scaled(LogisticRegression(C=10 / strength, max_iter=300), points, labels)


class SVM(LinearClassifier):
    name = "svm"
    trials = STRENGTHS

    @staticmethod
    def _weights(points: Matrix, labels: Array, strength: float) -> tuple[Array, Array]:
        from sklearn.svm import LinearSVC

        return _fit_scaled(LinearSVC(C=1 / strength, random_state=0), points, labels)


def _fit_scaled(model: Any, points: Matrix, labels: Array) -> tuple[Array, Array]:
    """At a typical length of one, a strength means the same for every model's vectors."""
    from sklearn.exceptions import ConvergenceWarning

    from textsmm.smm.running.threads import single_threaded_blas

    scale = float(np.sqrt(np.mean(row_lengths(points) ** 2))) or 1.0
    with single_threaded_blas(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(points / scale, labels)
    coef, intercept = model.coef_.astype(float) / scale, model.intercept_.astype(float)
    if len(coef) == 1:  # Of two classes, scikit-learn keeps only the difference.
        return np.vstack([-coef, coef]) / 2, np.hstack([-intercept, intercept]) / 2
    return coef, intercept
