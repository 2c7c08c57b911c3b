"""The part of a `TextModel` that turns any input into counts and vectors."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from textsmm.classifiers import Classifier, Features
from textsmm.corpus import Corpus, Dataset, Documents, Reading, Tokenizer, Vectorizer
from textsmm.errors import InputError
from textsmm.evaluation.embedder import Embedder
from textsmm.models.base import Model
from textsmm.textmodel.alignment import align, are_numbered
from textsmm.textmodel.inputs import as_texts
from textsmm.vectors import MAX_DOCUMENTS, Matrix

# Texts in a list, Series or table, a `Corpus`, a matrix of counts in the model's columns, or `Features`.
Input = Iterable[str] | Corpus | Features | Any
Scored = list[tuple[str, float]]


class Embedding:
    """A fitted kind of model, with the vocabulary and the tokeniser that it was fitted under."""

    def __init__(
        self, kind: Model[Any], vocabulary: list[str], tokenizer: Tokenizer | None, reading: Reading
    ) -> None:
        self.kind, self.vocabulary, self.tokenizer, self.reading = kind, vocabulary, tokenizer, reading
        self.classifier: Classifier | None = None
        self._revision = kind.revision

    @property
    def estimator(self) -> Any:
        """The fitted SMM, or None for another kind."""
        return self.kind.estimator

    @property
    def n_components(self) -> int:
        return self.kind.shape[0] if self.kind.has_file else int(self.transform([]).shape[1])

    @property
    def text_columns(self) -> list[str]:
        return [column for column in self.reading.text_columns if isinstance(column, str)]

    def embedder(self, dataset: Dataset) -> Embedder:
        """Its view of a dataset, which is counted again if it was prepared with other words."""
        if (dataset.vocabulary, dataset.tokenizer) != (self.vocabulary, self.tokenizer):
            if dataset.texts is None:
                counts = align(dataset.counts[:], dataset.vocabulary, self.vocabulary)
            else:
                counts = self._vectorizer.transform(dataset.texts)
            dataset = replace(dataset, counts=counts, vocabulary=self.vocabulary, tokenizer=self.tokenizer)
        return Embedder(self.kind, dataset)

    def documents(self, documents: Input) -> Documents:
        """Any input as counts of the model's words, with its texts if it has any."""
        texts = tokens = None
        if isinstance(documents, Features):
            return documents.documents
        if isinstance(documents, Corpus) and documents.counts is not None:
            counts = align(documents.counts, documents.vocabulary or [], self.vocabulary)
        elif _are_counts(documents, len(self.vocabulary)):
            counts = documents if hasattr(documents, "select") else sparse.csr_matrix(documents)
        else:
            given = documents.texts or [] if isinstance(documents, Corpus) else documents
            texts = as_texts(given, self.text_columns)[0]
            if self.classifier and self.classifier.reads_texts and len(texts) <= MAX_DOCUMENTS:
                counts, tokens = self._vectorizer.transform_with_tokens(texts)
            else:
                counts = self._vectorizer.transform(texts)
        return Documents(counts, texts, None, self.vocabulary, self.tokenizer, tokens=tokens)

    def features(self, documents: Input) -> Features:
        """The documents embedded. The other methods take this too, and then do not embed them again."""
        if isinstance(documents, Features):
            return documents
        counted = self.documents(documents)
        return self.kind.features(counted) if len(counted) else self.kind.features(self._empty_document())[:0]

    def counts(self, documents: Input) -> Matrix:
        """The documents' counts of the model's words. Other words are left out."""
        return self.documents(documents).counts

    def transform(self, documents: Input) -> Matrix:
        """Float32 vectors of shape (documents, n_components). No known word gives the zero vector."""
        if not self.kind.has_vectors:
            raise InputError("this kind of model classifies texts, and has no vectors")
        return self.features(documents).vectors

    def nearest_words(self, word: str, n_words: int = 10) -> Scored:
        """The words whose rows of T are most like that of `word`, with similarities of at most 1."""
        columns, terms = self._vectorizer.columns, self._vectorizer.tokenizer(word)
        column = columns.get(word, columns.get(terms[0] if len(terms) == 1 else word.casefold()))
        if column is None:
            raise InputError(f"{word!r} is not one of the model's {len(self.vocabulary):,} words")
        nearest, scores = self.kind.nearest_words(column, n_words)
        return [(self.vocabulary[i], score) for i, score in zip(nearest, scores.tolist(), strict=True)]

    def fingerprint(self) -> str:
        """Equal for two models that give texts the same vectors, whatever their classifiers."""
        facts, arrays = self.kind.get_state()
        described = [facts, self.tokenizer and self.tokenizer.model_dump(), self.vocabulary]
        digest = hashlib.sha256(json.dumps(described, sort_keys=True).encode())
        for name in sorted(arrays):
            digest.update(np.ascontiguousarray(arrays[name]).data)
        return digest.hexdigest()

    @cached_property
    def _vectorizer(self) -> Vectorizer:
        if self.tokenizer is None and are_numbered(self.vocabulary):
            raise InputError("this model was fitted on counts without a vocabulary, so it cannot read texts")
        tokenizer = self.tokenizer or Tokenizer(lowercase=all(w == w.lower() for w in self.vocabulary))
        return Vectorizer(tokenizer, self.vocabulary)

    def _empty_document(self) -> Documents:
        """It stands in for no documents, as estimators refuse a matrix without rows."""
        counts = sparse.csr_matrix((1, len(self.vocabulary)), dtype=np.float32)
        return Documents(counts, [""], None, self.vocabulary, self.tokenizer)

    def _check_unchanged(self) -> None:
        if self.kind.revision != self._revision:
            raise InputError(
                "the estimator has been trained further, so its vectors no longer suit what was fitted on "
                "them: call fit_classifier, or make a new model with TextModel.fit"
            )


def _are_counts(documents: Any, n_words: int) -> bool:
    """Whether this is a matrix of numbers. A table is one only with a number for each of the words."""
    if hasattr(documents, "select_dtypes"):
        return bool(documents.select_dtypes("number").shape[1] == documents.shape[1] == n_words)
    return getattr(documents, "ndim", 1) == 2 and np.dtype(getattr(documents, "dtype", object)).kind in "biuf"
