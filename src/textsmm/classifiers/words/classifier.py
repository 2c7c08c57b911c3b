"""The default classifier: linear in a document's words, pairs and pieces of words, and in its vector."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from textsmm.classifiers import calibration
from textsmm.classifiers.base import Classifier, Features, WordPulls
from textsmm.classifiers.thresholds import chosen_labels
from textsmm.classifiers.words.inputs import VECTOR_WEIGHT, dense_features, known_shares
from textsmm.classifiers.words.terms import Bag, Terms
from textsmm.vectors import Array, Matrix, dense, row_lengths

# Up to so many weights are unpacked into a dense array, which is faster.
DENSE_WEIGHTS = 30_000_000


class WordsAndVector(Classifier):
    """One SVM for each class, with calibrated probabilities. docs/labels.md has the method.

    `settings` says what it `reads`, and `arrays` has `thresholds` if a document may have several labels.
    """

    name = "linear"
    postprocessing = ("unit",)
    learns_from_unlabelled = True

    @classmethod
    def fit(cls, features: Features, labels: Matrix, classes: list[str], **settings: Any) -> Self:
        """`labels` may also be a bool CSR matrix, documents × classes. `settings` may have `seeds`."""
        from textsmm.classifiers.words.fitting import fit_words

        return cls(*fit_words(features, labels, classes, **settings))

    @property
    def multilabel(self) -> bool:
        return "thresholds" in self.arrays

    @property
    def reads_texts(self) -> bool:
        return bool(self.settings["reads"] == "texts")

    def known(self, features: Features) -> Array:
        return self._read(features).known if self.reads_texts else super().known(features)

    def probabilities(self, features: Features) -> Array:
        """A zero vector does not make a document blank, since it may have words that the vocabulary lacks."""
        return self._posterior(features)

    def _posterior(self, features: Features) -> Array:
        arrays, bag = self.arrays, self._read(features)
        scores = bag.words @ (bag.spelling @ self._weights) + bag.pairs @ self._weights
        scores = dense(scores)
        scores += dense_features(features) @ arrays["vector_weights"]
        known = known_shares(bag, features, self.settings["reads"])
        trusted = calibration.trust(known, float(arrays["familiar"]))
        if self.multilabel:
            found = calibration.multilabel_probabilities(scores, arrays["scaling"], arrays["priors"], trusted)
        else:
            found = calibration.multiclass_probabilities(scores, arrays["scaling"], trusted)
        if "guesses" in arrays:
            (guessed, support), fingerprints = arrays["guesses"], bag.fingerprints
            places = np.searchsorted(guessed[:-1], fingerprints)
            found = calibration.capped(found, np.where(guessed[places] == fingerprints, support[places], 1))
        found[known == 0] = arrays["priors"]
        return found

    def chosen(self, probabilities: Array) -> Array:
        if not self.multilabel:
            return super().chosen(probabilities)
        chosen = chosen_labels(probabilities, self.arrays["thresholds"])
        return np.asarray(chosen & (self.decide(probabilities) >= 0)[:, None])

    def terms(self, features: Features, chosen: Array, word_pulls: WordPulls) -> tuple[Matrix, Sequence[str]]:
        """The terms of the sum that puts the class above the average class.

        A word's term has those of its pieces, and its part of the vector's.
        """
        bag, vocabulary = self._read(features), features.documents.vocabulary
        words = _contributions(bag.words, bag.spelling @ self._weights, chosen)
        pairs = _contributions(bag.pairs, self._weights, chosen)
        used, columns = np.unique(pairs.indices, return_inverse=True)
        names = {name: place for place, name in enumerate(bag.names)}
        if len(weights := self.arrays["vector_weights"][:-1]):
            scale = VECTOR_WEIGHT / np.maximum(row_lengths(features.vectors), 1e-30)
            pulls = word_pulls((weights.T[chosen] - weights.mean(axis=1)) * scale[:, None])
            found, places = np.unique(pulls.indices, return_inverse=True)
            numbers = np.array([names.setdefault(vocabulary[i], len(names)) for i in found.tolist()], int)
            words.resize(len(chosen), len(names))
            words += sparse.csr_matrix((pulls.data, numbers[places], pulls.indptr), words.shape)
        pairs = sparse.csr_matrix((pairs.data, columns, pairs.indptr), (len(chosen), len(used)))
        return sparse.hstack([words, pairs], "csr"), [*names, *self._terms.pair_names(used)]

    def shapes(self, n_components: int, n_words: int) -> dict[str, tuple[int, ...]]:
        n_classes, terms = len(self.classes), self._terms
        # A sparse vector is left out, and only the constant's weights remain.
        n_dense = 1 if self.arrays["vector_weights"].shape[:1] == (1,) else n_components + 1
        return super().shapes(n_components, n_words) | {
            "words": (self.arrays["words"].size,),
            "pairs": (terms.pairs.size,),
            "pieces": (terms.pieces.size,),
            "idf": (len(terms.words) + terms.pairs.size + 1,),
            "vector_weights": (n_dense, n_classes),
            "familiar": (),
            **(
                {"guesses": (2, max(self.arrays["guesses"].size // 2, 1))} if "guesses" in self.arrays else {}
            ),
            "scaling": (len(calibration.SLOPES if self.multilabel else calibration.SCALING),),
            **({"thresholds": (n_classes,)} if self.multilabel else {}),
        }

    def check(self, n_components: int, n_words: int) -> None:
        super().check(n_components, n_words)
        terms = self._terms
        if self.settings["reads"] not in ("texts", "counts", "nothing") or self.arrays["familiar"] <= 0:
            raise ValueError("its classifier's settings are impossible")
        for keys in (terms.pairs, terms.pieces):
            if keys.dtype != np.int64 or (keys[1:] <= keys[:-1]).any():
                raise ValueError("its classifier's pairs and pieces must be sorted whole numbers")
        if len(terms.pairs) and not 0 <= terms.pairs[0] <= terms.pairs[-1] < len(terms.words) ** 2:
            raise ValueError("its classifier has pairs of words that it lacks")
        # SciPy checks nothing more if the last start is not positive, and then reads out of bounds.
        if (np.diff(self._by_class().indptr) < 0).any():
            raise ValueError("its classifier's term_starts must not decrease")
        self._by_class().check_format()

    @cached_property
    def _terms(self) -> Terms:
        words = self.arrays["words"].tobytes().decode(errors="surrogatepass").split("\0")[:-1]
        return Terms(words, *(self.arrays[name] for name in ("pairs", "pieces", "idf")))

    def _by_class(self) -> Matrix:
        values, *places = (self.arrays[f"term_{name}"] for name in ("weights", "numbers", "starts"))
        return sparse.csc_matrix((values.astype(np.float32), *places), (len(self._terms), len(self.classes)))

    @cached_property
    def _weights(self) -> Matrix:
        """Features × classes. A word's weights include those of its pieces."""
        weights = self._by_class()
        return weights.toarray("C") if np.prod(weights.shape) <= DENSE_WEIGHTS else weights.tocsr()

    def _read(self, features: Features) -> Bag:
        """Read once for a label, its words and the known share."""
        if features.reading is None or features.reading[0] is not self:
            if self.reads_texts and features.documents.texts is not None:
                features.reading = self, self._terms.read(features.tokens)
            else:
                features.reading = (
                    self,
                    self._terms.read_counts(features.counts, features.documents.vocabulary),
                )
        bag: Bag = features.reading[1]
        return bag


def _contributions(values: Matrix, weights: Matrix, chosen: Array) -> Matrix:
    """Each of the values times its weight for its row's class, less its mean weight."""
    if not values.nnz:
        return values.copy()
    own = np.asarray(weights[values.indices, np.repeat(chosen, np.diff(values.indptr))]).ravel()
    means = weights @ np.full(weights.shape[1], 1 / weights.shape[1], np.float32)
    products = values.data * (own - means[values.indices])
    return sparse.csr_matrix((products, values.indices, values.indptr), values.shape, copy=True)
