"""A tokeniser, a vocabulary, an SMM and perhaps a classifier, used as one model."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from textsmm.corpus import Corpus, Dataset, Documents, Tokenizer, Vectorizer, VocabularyOptions, count_corpus
from textsmm.errors import InputError
from textsmm.textmodel.columns import align, are_numbered

# These load scikit-learn and Numba, which neither writing a table nor refusing a file should wait for.
if TYPE_CHECKING:
    from textsmm.textmodel.classifier import Classifier
    from textsmm.textmodel.words import WordSpace

Array = NDArray[Any]
# Raw texts, a `Corpus` of texts or counts, or a matrix of counts in the model's own columns.
Input = Iterable[str] | Corpus | Any
Scored = list[tuple[str, float]]


class TextModel:
    """A fitted SMM that takes raw texts.

    Parameters
    ----------
    estimator : SMM, BayesianSMM or SupervisedSMM
        Fitted on counts of `vocabulary`.
    vocabulary : sequence of str
        The word of each column.
    tokenizer : Tokenizer, optional
        What made the counts. Without one, as for ready counts, texts go through the default tokeniser.
    text_columns : sequence of str, optional
        The columns that the training texts came from, which the commands look for in a new table.

    Examples
    --------
    >>> texts = ["cats purr", "cats nap and purr", "stocks fell", "stocks and bonds fell"]
    >>> model = TextModel.fit(texts, ["pets", "pets", "money", "money"])
    >>> model.predict(["my cats", "unheard of"])
    ['pets', None]
    """

    def __init__(
        self,
        estimator: Any,
        vocabulary: Sequence[str],
        tokenizer: Tokenizer | None = None,
        text_columns: Sequence[str] = (),
    ) -> None:
        if (n_columns := len(estimator.intercept_)) != len(vocabulary):
            raise InputError(f"the vocabulary has {len(vocabulary):,} words and the estimator {n_columns:,}")
        self.estimator = estimator
        self.vocabulary = list(vocabulary)
        self.tokenizer = tokenizer
        self.text_columns = list(text_columns)
        self.classifier: Classifier | None = None

    def __repr__(self) -> str:
        sizes = f"{self.n_components} dimensions, {len(self.vocabulary):,} words, {len(self.classes)} classes"
        return f"<TextModel: {type(self.estimator).__name__}, {sizes}>"

    @property
    def n_components(self) -> int:
        return int(self.estimator.n_components)

    @property
    def classes(self) -> list[str]:
        """The labels that it can give, in the order of `predict_proba`; none without a classifier."""
        return self.classifier.classes if self.classifier else []

    @classmethod
    def fit(
        cls,
        texts: Iterable[str],
        labels: Iterable[Any] | None = None,
        *,
        estimator: Any = None,
        vocabulary: VocabularyOptions | None = None,
    ) -> Self:
        """Learn a vocabulary, fit `estimator` (by default `SMM()`) and, given labels, a classifier.

        Labels become strings. `None`, NaN and "" mark a document without one.
        """
        vectorizer, counts = count_corpus(texts, vocabulary)
        classes, codes = _encode([None] * counts.shape[0] if labels is None else labels)
        if len(codes) != counts.shape[0]:
            raise InputError(f"there are {counts.shape[0]:,} texts and {len(codes):,} labels")
        documents = Documents(counts, None, codes, vectorizer.vocabulary, vectorizer.tokenizer)
        return cls._fit(documents, classes, estimator)

    @classmethod
    def fit_dataset(cls, dataset: Dataset, estimator: Any = None, **options: Any) -> Self:
        """Fit on the training documents of a prepared corpus, whose counts may stay on disk.

        `options`, such as `callback`, go to the estimator's `fit`.
        """
        model = cls._fit(dataset.documents(dataset.train, labels=True), dataset.classes, estimator, **options)
        model.text_columns = list(dataset.text_columns)
        return model

    @classmethod
    def _fit(cls, documents: Documents, classes: list[str], estimator: Any, **options: Any) -> Self:
        from textsmm.smm import SMM, SupervisedSMM

        estimator = SMM() if estimator is None else estimator
        labels = np.asarray(documents.labels)
        supervised = isinstance(estimator, SupervisedSMM)
        if supervised and len(np.unique(labels[labels >= 0])) < 2:
            raise InputError("a supervised model needs training documents of two classes or more")
        estimator.fit(documents.counts, labels if supervised else None, **options)
        model = cls(estimator, documents.vocabulary, documents.tokenizer)
        return model.fit_classifier(documents.counts, labels, classes)

    def fit_classifier(
        self,
        counts: Any,
        labels: Array,
        classes: Sequence[str],
        postprocess: str = "unit",
        vectors: Array | None = None,
    ) -> Self:
        """Fit the classifier, if two classes or more have documents. `labels` index `classes`, or are -1.

        Pass the rows' `vectors` if they are at hand.
        """
        from textsmm.textmodel.classifier import fit_classifier

        labels = np.asarray(labels)
        self.classifier = fit_classifier(
            self.estimator, self.vocabulary, counts, labels, classes, postprocess, vectors
        )
        return self

    def counts(self, documents: Input) -> Any:
        """The documents' counts of the model's words. Other words are left out."""
        if isinstance(documents, Corpus):
            if documents.counts is not None:
                return align(documents.counts, documents.vocabulary or [], self.vocabulary)
            documents = documents.texts or []
        if getattr(documents, "ndim", 1) == 2:
            return documents
        return self._vectorizer.transform(documents)

    def transform(self, documents: Input) -> Array:
        """Float32 vectors of shape (documents, n_components). No known word gives the zero vector."""
        counts = self.counts(documents)
        if not counts.shape[0]:
            return np.zeros((0, self.n_components), np.float32)
        return np.asarray(self.estimator.transform(counts))

    def predict_proba(self, documents: Input) -> Array:
        """Probabilities of shape (documents, classes), or the classes' shares where there is no label."""
        classifier, counts = self._need_classifier(), self.counts(documents)
        if not counts.shape[0]:
            return np.zeros((0, len(self.classes)))
        return classifier.probabilities(counts)

    def predict(self, documents: Input) -> list[str | None]:
        """Each document's likeliest label, or `None` for one with no known word but stop words."""
        return self.labels_of(self.predict_proba(documents))

    def labels_of(self, probabilities: Array) -> list[str | None]:
        """The label for each row of `predict_proba`."""
        decided = self._need_classifier().is_decided(probabilities)
        pairs = zip(probabilities.argmax(axis=1).tolist(), decided.tolist(), strict=True)
        return [self.classes[best] if sure else None for best, sure in pairs]

    def explain(
        self, documents: Input, n_words: int = 5, *, probabilities: Array | None = None
    ) -> list[Scored]:
        """The words of each document that pull it hardest towards its label, with their shares of the pull.

        Pass the documents' `probabilities` if they are at hand.
        """
        classifier, counts = self._need_classifier(), self.counts(documents)
        if not counts.shape[0]:
            return []
        probabilities = self.predict_proba(counts) if probabilities is None else probabilities
        directions = classifier.directions(counts, probabilities.argmax(axis=1))
        found = self._words.drivers(
            counts, directions * classifier.is_decided(probabilities)[:, None], n_words
        )
        return [self._named(*pair) for pair in found]

    def nearest_words(self, word: str, n_words: int = 10) -> Scored:
        """The words whose rows of T are most like that of `word`, with similarities of at most 1."""
        columns, terms = self._vectorizer.columns, self._vectorizer.tokenizer(word)
        column = columns.get(word, columns.get(terms[0] if len(terms) == 1 else word.casefold()))
        if column is None:
            raise InputError(f"{word!r} is not one of the model's {len(self.vocabulary):,} words")
        return self._named(*self._words.nearest(column, n_words))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all."""
        from textsmm.textmodel.contents import save_model

        save_model(self, path)

    @cached_property
    def _vectorizer(self) -> Vectorizer:
        if self.tokenizer is None and are_numbered(self.vocabulary):
            raise InputError("this model was fitted on counts without a vocabulary, so it cannot read texts")
        lowercase = all(word == word.lower() for word in self.vocabulary) if self.tokenizer is None else True
        return Vectorizer(self.tokenizer or Tokenizer(lowercase=lowercase), self.vocabulary)

    @cached_property
    def _words(self) -> WordSpace:
        from textsmm.textmodel.words import WordSpace

        return WordSpace(self.estimator)

    def _named(self, columns: Array, scores: Array) -> Scored:
        return [
            (self.vocabulary[i], score) for i, score in zip(columns.tolist(), scores.tolist(), strict=True)
        ]

    def _need_classifier(self) -> Classifier:
        if self.classifier is None:
            raise InputError("this model has no classifier: fit it on a corpus with two labels or more")
        return self.classifier


def _encode(labels: Iterable[Any]) -> tuple[list[str], Array]:
    """The sorted classes, and each label's place among them or -1."""
    import pandas as pd

    names = pd.Series(list(labels), dtype=object).map(str, na_action="ignore")
    codes, classes = pd.factorize(names.mask(names == ""), sort=True)
    return list(classes), codes


def load(path: str | os.PathLike[str]) -> TextModel:
    """Open a model file. Nothing in it is run, and one that is cut, foreign or newer raises `InputError`."""
    from textsmm.textmodel.contents import load_model

    return load_model(path)
