"""The classifier in a model file: a Gaussian one over the estimator's vectors, with its classes' names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from textsmm.corpus import DiskCounts
from textsmm.evaluation import GaussianClassifier, LinearClassifier, UncertainGaussianClassifier, postprocess
from textsmm.evaluation.vectors import MAX_DOCUMENTS, Array, sample_rows
from textsmm.smm import BayesianSMM


def _teaching_rows(labels: Array) -> Array:
    """The labelled rows: all, or in a large corpus a sample in which every class still appears."""
    labelled = np.flatnonzero(labels >= 0)
    firsts = labelled[np.unique(labels[labelled], return_index=True)[1]]
    return np.union1d(sample_rows(labelled, MAX_DOCUMENTS), firsts)


def _shapes(n_classes: int, n_components: int, uncertain: bool) -> dict[str, tuple[int, ...]]:
    """The fitted attributes that make up a classifier."""
    shapes = {"priors": (n_classes,), "coef": (n_classes, n_components), "intercept": (n_classes,)}
    more = {"means": (n_classes, n_components), "covariance": (n_components, n_components)}
    return shapes | more if uncertain else dict(shapes)


@dataclass(frozen=True)
class Classifier:
    """For a Bayesian estimator, `gaussian` also uses each vector's uncertainty, and the vectors stay raw."""

    gaussian: Any
    classes: list[str]
    postprocess: str

    @classmethod
    def fit(
        cls,
        estimator: Any,
        counts: Any,
        labels: Array,
        classes: Sequence[str],
        method: str,
        vectors: Array | None,
    ) -> Self | None:
        """A classifier, unless fewer than two classes have a document with a known word."""
        rows, variances = _teaching_rows(labels), None
        if len(np.unique(labels[rows])) < 2:
            return None
        counts = counts.select(rows) if isinstance(counts, DiskCounts) else counts[rows]
        if isinstance(estimator, BayesianSMM):
            (vectors, variances), method = estimator.transform_posterior(counts), "none"
        else:
            vectors = estimator.transform(counts) if vectors is None else vectors[rows]
        known = vectors.any(axis=1)
        present, codes = np.unique(labels[rows][known], return_inverse=True)
        if len(present) < 2:
            return None
        points = postprocess(vectors[known], method)
        gaussian: Any = GaussianClassifier() if variances is None else UncertainGaussianClassifier()
        extra = (
            {} if variances is None else {"variances": variances[known], "prior_precision": estimator.lam_}
        )
        return cls(gaussian.fit(points, codes, **extra), [classes[code] for code in present], method)

    def probabilities(self, estimator: Any, counts: Any) -> Array:
        """Equal for every class where the vector is zero: the priors could pass for a confident answer."""
        if isinstance(estimator, BayesianSMM):
            vectors, variances = estimator.transform_posterior(counts)
            found = self.gaussian.predict_proba(vectors, variances)
        else:
            vectors = estimator.transform(counts)
            found = self.gaussian.predict_proba(postprocess(vectors, self.postprocess))
        return np.where(vectors.any(axis=1, keepdims=True), found, 1 / len(self.classes))

    def arrays(self) -> dict[str, Array]:
        names = _shapes(0, 0, isinstance(self.gaussian, UncertainGaussianClassifier))
        return {name: getattr(self.gaussian, f"{name}_") for name in names}

    @classmethod
    def restore(cls, estimator: Any, classes: list[str], method: str, arrays: dict[str, Array]) -> Self:
        """The inverse of `arrays`. Raises `ValueError` unless they fit the estimator and the classes."""
        uncertain = isinstance(estimator, BayesianSMM)
        expected = _shapes(len(classes), estimator.n_components, uncertain)
        if {name: array.shape for name, array in arrays.items()} != expected:
            raise ValueError(f"its classifier should have arrays of the shapes {expected}")
        if not (arrays["priors"] > 0).all():
            raise ValueError("its classifier's priors are not all positive")
        gaussian: Any = UncertainGaussianClassifier() if uncertain else LinearClassifier()
        for name, array in arrays.items():
            setattr(gaussian, f"{name}_", array.astype(float))
        gaussian.classes_ = np.arange(len(classes))
        if uncertain:
            gaussian.prior_precision_ = float(estimator.lam_)
        return cls(gaussian, classes, method)
