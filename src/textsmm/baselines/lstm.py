"""A neural classifier: word embeddings, an LSTM whose states are max-pooled, and a dense layer."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field, PositiveInt

from textsmm.baselines.sequences import UNKNOWN, SequenceModel
from textsmm.baselines.word_vectors import read_vectors, train_vectors
from textsmm.errors import InputError
from textsmm.models.base import Array, Callback, Documents
from textsmm.models.settings import VectorSettings

_BATCH = 32
_VALIDATION_SHARE = 0.1
# The share of training words that are replaced by the unknown word.
_WORD_DROPOUT = 0.1
_EMBEDDING_SCALE = 0.3
_MIN_LOSS_GAIN = 0.01


class LSTMSettings(VectorSettings):
    word_vectors: str = Field(default="word2vec", min_length=1)  # or "random", or a file
    embedding_size: PositiveInt = 100
    max_tokens: int = Field(default=200, ge=1, le=10_000)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    learning_rate: float = Field(default=0.005, gt=0, le=1)
    max_iter: PositiveInt = 30
    patience: PositiveInt = 3


class LSTM(SequenceModel[LSTMSettings]):
    settings_class = LSTMSettings
    extra = "lstm"
    trials = ({}, {"dropout": 0.5}, {"learning_rate": 0.002}, {"max_tokens": 400})
    tuning_documents = 2000

    def pretrained_files(self) -> list[Path]:
        start = self.settings.word_vectors
        return [] if start in ("word2vec", "random") else [Path(start).expanduser()]

    def _fit(self, documents: Documents, callback: Callback) -> None:
        from textsmm.baselines import lstm_network

        settings, labels = self.settings, self._labels(documents)
        rng, self._classes = np.random.default_rng(settings.seed), self._class_sizes(labels)[0]
        self._number_words(documents)
        texts, classes = list(self._sequences(documents)), np.searchsorted(self._classes, labels)
        embedding = self._embedding(documents, texts, rng)
        weights, state = lstm_network.start(embedding, settings.n_components, len(self._classes), rng)
        training, validation = self._split(documents, rng)
        best, least_loss, last_gain = (np.inf, np.inf), np.inf, 0
        for epoch in range(1, settings.max_iter + 1):
            for batch in self._training_batches(texts, classes, training, embedding.shape[1], rng):
                weights, state = lstm_network.step(weights, state, settings.learning_rate, *batch)
            errors, loss = self._validate(weights, [texts[row] for row in validation], classes[validation])
            callback(epoch, -loss)
            # The loss often rises while the errors still fall, and a few documents' errors are noisy.
            if errors < best[0] or loss < least_loss - _MIN_LOSS_GAIN:
                last_gain, least_loss = epoch, min(loss, least_loss)
            if (errors, loss) < best:
                best, self._weights = (errors, loss), weights
            if epoch - last_gain >= settings.patience:
                break

    def transform(self, documents: Documents) -> Array:
        return self._forward(self._weights, list(self._sequences(documents)))[0]

    def predict(self, documents: Documents) -> Array:
        logits = self._forward(self._weights, list(self._sequences(documents)))[1]
        return np.asarray(self._classes[logits.argmax(axis=1)])

    def _embedding(self, documents: Documents, texts: list[list[int]], rng: np.random.Generator) -> Array:
        """Given vectors are brought to one scale, and the other words start near zero."""
        settings, given = self.settings, {}
        if not any(texts):
            raise InputError("the training documents have no words")
        if files := self.pretrained_files():
            assert documents.tokenizer is not None
            given = read_vectors(files[0], self._ids, documents.tokenizer.normalize)
        elif settings.word_vectors == "word2vec":
            shuffled = [texts[row] for row in rng.permutation(len(texts))]
            given = train_vectors(shuffled, settings.embedding_size, settings.seed)
        vectors = np.array(list(given.values()), np.float64)
        size = vectors.shape[1] if given else settings.embedding_size
        embedding = rng.normal(0, 0.05, (len(self._ids) + 1, size))
        if given:
            embedding[list(given)] = vectors * _EMBEDDING_SCALE / np.sqrt(np.mean(vectors**2))
        return embedding

    def _split(self, documents: Documents, rng: np.random.Generator) -> tuple[Array, Array]:
        """The labelled rows to train on and to stop by. Where none can be spared, they are the same."""
        from textsmm.corpus.splits import Splitter, text_groups

        labels = self._labels(documents)
        duplicates = text_groups(list(self._texts(documents)), labels)
        held = Splitter(labels, duplicates, rng).cut(labels >= 0, _VALIDATION_SHARE)
        training = np.flatnonzero((labels >= 0) & ~held)
        return training, np.flatnonzero(held) if held.any() else training

    def _batches(self, texts: list[list[int]], rows: Array) -> Iterator[tuple[Array, Array]]:
        """Rows of like length, with their words, (T, B). Each shape is compiled anew, so there are few."""
        lengths = np.array([max(len(texts[row]), 16) for row in rows])
        padded = np.minimum(2 ** np.ceil(np.log2(lengths)), self.settings.max_tokens).astype(int)
        for length in np.unique(padded):
            alike = rows[padded == length]
            for batch in np.array_split(alike, ceil(len(alike) / _BATCH)):
                words = np.full((length, _BATCH), -1, np.int32)
                for place, row in enumerate(batch):
                    words[: len(texts[row]), place] = texts[row][:length]
                yield batch, words

    def _training_batches(
        self, texts: list[list[int]], classes: Array, rows: Array, width: int, rng: np.random.Generator
    ) -> Iterator[tuple[Array, Array, tuple[Array, Array]]]:
        """One epoch's words, classes and dropout masks, as `lstm_network.loss` takes them."""

        def mask(size: int) -> Array:
            share = 1 - self.settings.dropout
            return np.asarray((rng.random((_BATCH, size)) < share) / share, np.float32)

        batches = list(self._batches(texts, rng.permutation(rows)))
        for number in rng.permutation(len(batches)):
            batch, words = batches[number]
            words[(words >= 0) & (rng.random(words.shape) < _WORD_DROPOUT)] = UNKNOWN
            targets = np.pad(classes[batch], (0, _BATCH - len(batch)), constant_values=-1)
            yield words, targets, (mask(width), mask(self.settings.n_components))

    def _validate(self, weights: Any, texts: list[list[int]], truth: Array) -> tuple[int, float]:
        """The number of errors, and the mean cross-entropy."""
        from scipy.special import log_softmax

        logits = self._forward(weights, texts)[1]
        loss = -log_softmax(logits, axis=1)[np.arange(len(truth)), truth].mean()
        return int((logits.argmax(axis=1) != truth).sum()), float(loss)

    def _forward(self, weights: Any, texts: list[list[int]]) -> tuple[Array, Array]:
        from textsmm.baselines.lstm_network import forward

        vectors, logits = (np.zeros((len(texts), size), np.float32) for size in weights.dense.shape)
        for rows, words in self._batches(texts, np.arange(len(texts))):
            vectors[rows], logits[rows] = (np.asarray(part)[: len(rows)] for part in forward(weights, words))
        return vectors, logits

    def _memory_needed(self, n_documents: int, n_words: int) -> float:
        """Eight copies of the weights, and a batch's gates with their gradients."""
        size, width = self.settings.n_components, self.settings.embedding_size
        batch = _BATCH * self.settings.max_tokens * (16 * size + 2 * width)
        return 32 * (n_words * width + 4 * size * (size + width)) + 4 * batch
