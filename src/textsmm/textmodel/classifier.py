"""The classifiers in a model file: Gaussian ones over the estimator's vectors, with their classes' names."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from textsmm.corpus import DiskCounts, Tokenizer
from textsmm.corpus.disk import row_blocks
from textsmm.evaluation import GaussianClassifier, UncertainGaussianClassifier, postprocess
from textsmm.smm import BayesianSMM
from textsmm.vectors import MAX_DOCUMENTS, Array, blocks, row_lengths, sample_rows

TEMPERING_DOCUMENTS = 5000
SHORT_PERCENTILE = 5


class Classifier(ABC):
    """Its whole state is `arrays`, whose `SHAPES` count classes (C), dimensions (K) and words (V)."""

    SHAPES: tuple[tuple[str, str], ...] = (("priors", "C"), ("is_stop_word", "V"))

    def __init__(self, estimator: Any, classes: list[str], method: str, arrays: dict[str, Array]) -> None:
        sizes = {"C": len(classes), "K": estimator.n_components, "V": len(estimator.intercept_)}
        expected = {name: tuple(sizes[axis] for axis in axes) for name, axes in self.SHAPES}
        if {name: array.shape for name, array in arrays.items()} != expected:
            raise ValueError(f"its classifier should have arrays of the shapes {expected}")
        if arrays["priors"].min() <= 0:
            raise ValueError("its classifier's priors must be positive")
        self.estimator, self.classes, self.postprocess = estimator, classes, method
        self.arrays = {name: array.astype(float) for name, array in arrays.items()}

    def probabilities(self, counts: Any) -> Array:
        """Exactly the priors for a document with a zero vector, or with stop words alone.

        A vector cannot show the second: among short texts, a few stop words move it as far as any others.
        """
        vectors, found = self._posterior(counts)
        rows = counts if isinstance(counts, DiskCounts) else sparse.csr_matrix(counts)
        content = np.concatenate(
            [block @ (self.arrays["is_stop_word"] == 0) for _, block in row_blocks(rows)]
        )
        return np.where((vectors.any(axis=1) & (content > 0))[:, None], found, self.arrays["priors"])

    def is_decided(self, probabilities: Array) -> Array:
        return np.asarray((probabilities != self.arrays["priors"]).any(axis=1))

    @abstractmethod
    def _posterior(self, counts: Any) -> tuple[Array, Array]:
        """The documents' vectors, and the classes' probabilities given those."""

    @abstractmethod
    def directions(self, counts: Any, chosen: Array) -> Array:
        """For each document, the way that its vector raises its `chosen` class above the average class."""


class Tempered(Classifier):
    """The Gaussian linear classifier, with its scores scaled down. That changes no label.

    Text is not Gaussian, so `sharpness` is fitted to the training labels. And a vector under `short_length`
    has little evidence behind it, which unit length would hide.
    """

    SHAPES = (*Classifier.SHAPES, ("coef", "CK"), ("intercept", "C"), ("sharpness", ""), ("short_length", ""))

    @classmethod
    def fit(
        cls,
        estimator: Any,
        vectors: Array,
        codes: Array,
        classes: list[str],
        method: str,
        is_stop_word: Array,
    ) -> "Tempered":
        gaussian = GaussianClassifier().fit(postprocess(vectors, method), codes)
        short = np.percentile(row_lengths(vectors), SHORT_PERCENTILE)
        found = {name: getattr(gaussian, f"{name}_") for name in ("priors", "coef", "intercept")}
        found |= {"is_stop_word": is_stop_word, "sharpness": np.ones(()), "short_length": np.asarray(short)}
        classifier = cls(estimator, classes, method, found)
        rows = sample_rows(len(codes), TEMPERING_DOCUMENTS)
        classifier.arrays["sharpness"] = np.asarray(
            _sharpness(classifier._scores(vectors[rows]), codes[rows])
        )
        return classifier

    def _posterior(self, counts: Any) -> tuple[Array, Array]:
        vectors = self.estimator.transform(counts)
        return vectors, softmax(self._scores(vectors), axis=1)

    def directions(self, counts: Any, chosen: Array) -> Array:
        coef = self.arrays["coef"]
        return np.asarray(coef[chosen] - coef.mean(axis=0))

    def _scores(self, vectors: Array) -> Array:
        held = self.arrays
        evidence = np.minimum(row_lengths(vectors) / max(held["short_length"], 1e-30), 1) ** 2
        scores = postprocess(vectors, self.postprocess) @ held["coef"].T + held["intercept"]
        return np.asarray(scores * (held["sharpness"] * evidence[:, None]))


class Uncertain(Classifier):
    """For a Bayesian estimator: the Gaussian classifier that uses each raw vector's variances."""

    SHAPES = (*Classifier.SHAPES, ("means", "CK"), ("covariance", "KK"))
    FITTED = ("priors", "means", "covariance")

    def __init__(self, estimator: Any, classes: list[str], method: str, arrays: dict[str, Array]) -> None:
        super().__init__(estimator, classes, method, arrays)
        variances = np.linalg.eigvalsh(self.arrays["covariance"])
        if variances[0] < -1e-6 * variances[-1]:
            raise ValueError("its classifier's covariance must be positive")
        self._gaussian = UncertainGaussianClassifier()
        for name in self.FITTED:
            setattr(self._gaussian, f"{name}_", self.arrays[name])
        self._gaussian.classes_, self._gaussian.prior_precision_ = np.arange(len(classes)), estimator.lam_

    @classmethod
    def fit(
        cls,
        estimator: Any,
        means: Array,
        variances: Array,
        codes: Array,
        classes: list[str],
        is_stop_word: Array,
    ) -> "Uncertain":
        gaussian = UncertainGaussianClassifier()
        gaussian.fit(means, codes, variances=variances, prior_precision=estimator.lam_)
        found = {name: getattr(gaussian, f"{name}_") for name in cls.FITTED}
        return cls(estimator, classes, "none", found | {"is_stop_word": is_stop_word})

    def _posterior(self, counts: Any) -> tuple[Array, Array]:
        means, variances = self.estimator.transform_posterior(counts)
        return means, self._gaussian.predict_proba(means, variances)

    def directions(self, counts: Any, chosen: Array) -> Array:
        """The gradient in ν of μᵀ (I + GS)⁻¹ σ⁻² ν, in the notation of `evaluation.uncertain`."""
        means, S = self.arrays["means"], self.arrays["covariance"]
        precisions = 1 / self.estimator.transform_posterior(counts)[1]
        G, leads = np.maximum(precisions - self.estimator.lam_, 0), means[chosen] - means.mean(axis=0)
        for rows in blocks(len(chosen), S.size):
            leads[rows] = np.linalg.solve(np.eye(len(S)) + S * G[rows, None], leads[rows, :, None])[..., 0]
        return np.asarray(leads * precisions)


def _sharpness(scores: Array, codes: Array) -> float:
    """The factor, up to 1, with the least log loss. As in Platt scaling, each label is doubted a little,
    so that a few documents that separate perfectly do not give certainty."""
    n_documents, n_classes = scores.shape
    doubt = 1 / (n_documents / n_classes + 2)

    def loss(exponent: float) -> float:
        logs = log_softmax(np.exp(exponent) * scores, axis=1)
        return float(-(1 - doubt) * logs[np.arange(n_documents), codes].mean() - doubt * logs.mean())

    return float(np.exp(minimize_scalar(loss, bounds=(-20, 0), options={"xatol": 0.01}).x))


def classifier_type(estimator: Any) -> type[Classifier]:
    return Uncertain if isinstance(estimator, BayesianSMM) else Tempered


def fit_classifier(
    estimator: Any,
    vocabulary: Sequence[str],
    counts: Any,
    labels: Array,
    classes: Sequence[str],
    method: str,
    vectors: Array | None,
) -> Classifier | None:
    """A classifier, unless fewer than two classes have a document with a known word."""
    rows, variances = _teaching_rows(labels), None
    if len(np.unique(labels[rows])) < 2:
        return None
    counts = counts.select(rows) if isinstance(counts, DiskCounts) else counts[rows]
    if classifier_type(estimator) is Uncertain:
        vectors, variances = estimator.transform_posterior(counts)
    else:
        vectors = estimator.transform(counts) if vectors is None else vectors[rows]
    known = vectors.any(axis=1)
    present, codes = np.unique(labels[rows][known], return_inverse=True)
    names = [classes[code] for code in present]
    if len(names) < 2:
        return None
    english = Tokenizer.model_validate({"stop_words": "english"}).stopped
    is_stop_word = np.array([english.issuperset(term.lower().split(" ")) for term in vocabulary])
    if variances is None:
        return Tempered.fit(estimator, vectors[known], codes, names, method, is_stop_word)
    return Uncertain.fit(estimator, vectors[known], variances[known], codes, names, is_stop_word)


def _teaching_rows(labels: Array) -> Array:
    """The labelled rows: all, or in a large corpus a sample in which every class still appears."""
    labelled = np.flatnonzero(labels >= 0)
    firsts = labelled[np.unique(labels[labelled], return_index=True)[1]]
    return np.union1d(sample_rows(labelled, MAX_DOCUMENTS), firsts)
