"""The paper's classifier as a scikit-learn estimator, for vectors from any source."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from textsmm.classifiers.base import class_shares, softmax
from textsmm.classifiers.gaussian import discriminants
from textsmm.vectors import Array, Matrix, row_lengths

_ACCEPTED = {"accept_sparse": "csr", "dtype": (np.float64, np.float32)}


class GaussianClassifier(ClassifierMixin, BaseEstimator):
    """The Gaussian linear classifier, untempered. A zero vector (an empty document) gets the class priors.

    Attributes
    ----------
    classes_, priors_ : ndarray of shape (classes,)
    coef_ : ndarray of shape (classes, dimensions)
    intercept_ : ndarray of shape (classes,)

    Examples
    --------
    >>> GaussianClassifier().fit([[1, 0], [2, 0], [0, 1], [0, 2]], list("aabb")).predict([[3, 1]]).tolist()
    ['a']
    """

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = validate_data(self, X, y, **_ACCEPTED)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.priors_ = class_shares(codes)
        self.coef_, self.intercept_ = discriminants(X, codes)
        return self

    def predict_proba(self, X: Matrix) -> Array:
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, **_ACCEPTED)
        scores = X @ self.coef_.T + self.intercept_
        scores[row_lengths(X) == 0] = np.log(self.priors_)
        return softmax(scores)

    def predict(self, X: Matrix) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
