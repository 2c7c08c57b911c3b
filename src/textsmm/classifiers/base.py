"""What a classifier sees of documents, and what it offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from textsmm.corpus.tokenizer import Tokenizer
from textsmm.corpus.tokens import Tokens, known_share, read_tokens
from textsmm.errors import InputError
from textsmm.vectors import Array, Matrix, blocks, row_lengths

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
    #: The classifier that last read these documents, and what it made of them.
    reading: tuple[Classifier, Any] | None = field(default=None, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.documents)

    def __getitem__(self, rows: Any) -> Self:
        parts = (self.vectors, self.variances, self.predictions)
        vectors, variances, predictions = (None if part is None else part[rows] for part in parts)
        return type(self)(self.documents.subset(rows), vectors, variances, predictions, self.prior_precision)

    def parts(self, row_size: int = 100) -> Iterator[tuple[slice, Self]]:
        """Blocks of rows, to bound the memory of an answer. They keep what has been read."""
        if len(slices := list(blocks(len(self), row_size, 5_000_000))) <= 1:
            yield slice(None), self
            return
        for rows in slices:
            part = self[rows]
            if tokens := self.documents.tokens:
                part.tokens = tokens[rows]
            yield rows, part

    @cached_property
    def counts(self) -> Matrix:
        """A CSR matrix, read from disk if need be."""
        counts = self.documents.counts
        return counts if sparse.issparse(counts) else counts[:]

    @cached_property
    def tokens(self) -> Tokens:
        """Those of the texts, unless they were read already for the counts."""
        documents = self.documents
        return documents.tokens or read_tokens(documents.tokenizer or Tokenizer(), documents.texts or [])

    @property
    def is_empty(self) -> Array:
        """Whether each document has the zero vector, as one without a known word has."""
        if self.vectors is None:
            return np.zeros(len(self), bool)
        return np.asarray(row_lengths(self.vectors) == 0)


class HeldOut(NamedTuple):
    """The true and the chosen labels of documents that a fit was tested on: documents × classes, bool CSR."""

    truth: Matrix
    chosen: Matrix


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
    # What the fit found, which is not saved.
    notes: list[str] = field(default_factory=list)
    held_out: HeldOut | None = None
    candidates: list[dict[str, Any]] = field(default_factory=list)  # if validation chose its settings
    seconds: float = 0.0

    @property
    def multilabel(self) -> bool:
        """Whether a document may get several labels, each with a probability of its own."""
        return False

    @property
    def reads_texts(self) -> bool:
        return False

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
        blank = (probabilities == self.arrays["priors"]).all(axis=1)
        return np.where(blank, -1, probabilities.argmax(axis=1))

    def chosen(self, probabilities: Array) -> Array:
        """Whether each row gets each class."""
        return np.asarray(self.decide(probabilities)[:, None] == np.arange(len(self.classes)))

    def known(self, features: Features) -> Array:
        """The share of each document's words that the model knows. Counts have lost their unknown words."""
        if features.documents.texts is None:
            return np.asarray(np.diff(features.counts.indptr) > 0, float)
        tokens = features.tokens
        is_known = tokens.numbers(dict.fromkeys(features.documents.vocabulary, 0)) == 0
        return known_share(tokens.terms, tokens.counts, is_known)

    def labels_of(self, probabilities: Array, least: float = 0.0) -> list[Any]:
        """A label or None for each row, or else a list, likeliest first. None is less likely than `least`."""
        chosen = self.chosen(probabilities) & (probabilities >= least)
        if self.multilabel:
            ranked = (
                sorted(np.flatnonzero(row), key=(-p).__getitem__)
                for row, p in zip(chosen, probabilities, strict=True)
            )
            return [[self.classes[code] for code in codes] for codes in ranked]
        codes = np.where(chosen.any(axis=1), chosen.argmax(axis=1), -1)
        return [self.classes[code] if code >= 0 else None for code in codes.tolist()]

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
