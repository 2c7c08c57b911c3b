"""What a classifier sees of documents, and what it offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from scipy import sparse

from textsmm.errors import InputError
from textsmm.vectors import Array, Matrix, row_lengths

if TYPE_CHECKING:
    from textsmm.corpus import Documents

# From a direction for each document, (D, K), to each word's part of its vector's reach along it, (D, V).
WordPulls = Callable[[Array], Matrix]


@dataclass
class Features:
    """Documents with what a fitted model makes of them. A part that the model does not give is None.

    `variances` are those of a posterior under the prior N(0, I / `prior_precision`), and `predictions`
    are the class codes of a model that classifies by itself.
    """

    documents: Documents
    vectors: Matrix = None
    variances: Matrix = None
    predictions: Matrix = None
    prior_precision: float = 1.0

    def __len__(self) -> int:
        return len(self.documents)

    def __getitem__(self, rows: Any) -> Self:
        parts = (self.vectors, self.variances, self.predictions)
        vectors, variances, predictions = (None if part is None else part[rows] for part in parts)
        documents = self.documents.subset(rows)
        return replace(
            self, documents=documents, vectors=vectors, variances=variances, predictions=predictions
        )

    @cached_property
    def counts(self) -> Matrix:
        """A CSR matrix, read from disk if need be."""
        counts = self.documents.counts
        return counts if sparse.issparse(counts) else counts[:]

    @property
    def is_empty(self) -> Array:
        """Whether each document has the zero vector, as one without a known word has."""
        return (
            np.zeros(len(self), bool) if self.vectors is None else np.asarray(row_lengths(self.vectors) == 0)
        )


@dataclass
class Classifier(ABC):
    """A fitted classifier. Its whole state is `classes`, the JSON `settings` and the numeric `arrays`.

    `arrays["priors"]` holds the classes' shares of training, which a document without evidence gets.
    """

    name: ClassVar[str]
    #: What `postprocess: best` chooses from; a tie goes to the first. A single one overrules the setting.
    postprocessing: ClassVar[tuple[str, ...]] = ("unit", "none", "sqrt")
    #: Other settings to try on the validation documents, with the best post-processing.
    trials: ClassVar[tuple[dict[str, Any], ...]] = ()
    #: Otherwise `fit` gets only labelled documents that are not empty.
    learns_from_unlabelled: ClassVar[bool] = False
    #: Its probabilities mean something, and so does its log loss.
    probabilistic: ClassVar[bool] = True

    classes: list[str]
    settings: dict[str, Any]
    arrays: dict[str, Array]

    @classmethod
    @abstractmethod
    def fit(cls, features: Features, labels: Array, classes: list[str], **settings: Any) -> Self:
        """`labels` index `classes`, each of which occurs, or are -1. `settings` has `postprocess`."""

    @abstractmethod
    def _posterior(self, features: Features) -> Array: ...

    def probabilities(self, features: Features) -> Array:
        """Of shape (documents, classes), and exactly the priors for a document that gets no label."""
        blank = features.is_empty
        if "is_stop_word" in self.arrays:  # Files before version 3 give stop words alone no label.
            blank |= features.counts @ (self.arrays["is_stop_word"] == 0) == 0
        return np.where(blank[:, None], self.arrays["priors"], self._posterior(features))

    def decide(self, probabilities: Array) -> Array:
        """Each row's place in `classes`, or -1 for no label."""
        return np.where(
            (probabilities == self.arrays["priors"]).all(axis=1), -1, probabilities.argmax(axis=1)
        )

    def labels_of(self, probabilities: Array) -> list[Any]:
        return [self.classes[code] if code >= 0 else None for code in self.decide(probabilities).tolist()]

    def terms(self, features: Features, chosen: Array, word_pulls: WordPulls) -> tuple[Matrix, Sequence[str]]:
        """How hard each term pulls each document towards its `chosen` class (CSR), and the terms."""
        return word_pulls(self.directions(features, chosen)), features.documents.vocabulary

    def directions(self, features: Features, chosen: Array) -> Array:
        """For each document, the way that its vector raises its `chosen` class above the average class."""
        raise InputError(f"the classifier {self.name!r} cannot say which words drove a label")

    def shapes(self, n_components: int, n_words: int) -> dict[str, tuple[int, ...]]:
        """The arrays that it must have."""
        optional = {"is_stop_word": (n_words,)} if "is_stop_word" in self.arrays else {}
        return {"priors": (len(self.classes),), **optional}

    def check(self, n_components: int, n_words: int) -> None:
        """Raise `ValueError` if the state, as read from a file, does not suit a model of this size."""
        for name, shape in self.shapes(n_components, n_words).items():
            if name not in self.arrays or self.arrays[name].shape != shape:
                raise ValueError(f"its classifier's {name} should have the shape {shape}")
        if self.arrays["priors"].min() <= 0:
            raise ValueError("its classifier's priors must be positive")
        if self.settings.get("postprocess") not in self.postprocessing:
            raise ValueError("its classifier has no valid postprocess")


def class_shares(labels: Array) -> Array:
    return np.asarray(np.bincount(labels) / len(labels))


def softmax(scores: Array) -> Array:
    """By rows. SciPy's would cost a command a tenth of a second to import."""
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
