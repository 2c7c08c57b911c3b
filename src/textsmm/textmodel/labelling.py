"""The part of a `TextModel` that labels documents, and says why."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from textsmm.classifiers import Classifier
from textsmm.errors import InputError
from textsmm.textmodel.embedding import Embedding, Input, Scored
from textsmm.vectors import Array, Matrix

if TYPE_CHECKING:
    from textsmm.evaluation.account import Account


class Labelling(Embedding):
    """What a model with a `classifier` can do."""

    @property
    def classes(self) -> list[str]:
        """The labels that it can give, in the order of `predict_proba`; none without a classifier."""
        return self.classifier.classes if self.classifier else []

    @property
    def quality(self) -> Account | None:
        """How the default classifier did on labels that its fit held out. Print it. It is not saved."""
        from textsmm.evaluation.account import own_account

        return own_account(self.classifier)

    def predict_proba(self, documents: Input) -> Array:
        """Probabilities of shape (documents, classes), or the classes' shares where there is no label."""
        classifier = self._need_classifier()
        return np.vstack([classifier.probabilities(part) for _, part in self.features(documents).parts()])

    def predict(self, documents: Input) -> list[Any]:
        """Each document's likeliest label, or `None` for one without a known word.

        A model that was fitted with lists of labels gives a list for each document.
        """
        return self.labels_of(self.predict_proba(documents))

    def labels_of(self, probabilities: Array, min_probability: float = 0.0) -> list[Any]:
        """What `predict` gives for each row of `predict_proba`, without labels below `min_probability`."""
        return self._need_classifier().labels_of(probabilities, min_probability)

    def known_share(self, documents: Input) -> Array:
        """The share of each document's words that the classifier has seen."""
        classifier = self._need_classifier()
        return np.concatenate([classifier.known(part) for _, part in self.features(documents).parts()])

    def explain(
        self, documents: Input, n_words: int = 5, *, probabilities: Array | None = None
    ) -> list[Scored]:
        """The words of each document that pull it hardest towards its label, with their shares of the pull.

        Pass the documents' `probabilities` if they are at hand.
        """
        classifier, features = self._need_classifier(), self.features(documents)
        chosen = classifier.decide(self.predict_proba(features) if probabilities is None else probabilities)
        found = []
        for rows, part in features.parts(self.n_components) if len(features) else ():
            pulls, terms = classifier.terms(part, chosen[rows], partial(self.kind.word_pulls, part.counts))
            found += _largest(pulls, terms, n_words)
        return [words if code >= 0 else [] for words, code in zip(found, chosen, strict=True)]

    def _need_classifier(self) -> Classifier:
        if self.classifier is None:
            raise InputError("this model has no classifier: fit it on a corpus with two labels or more")
        self._check_unchanged()
        return self.classifier


def _largest(pulls: Matrix, terms: Sequence[str], n_terms: int) -> list[Scored]:
    """Each row's largest positive terms, with their shares of all its positive ones."""
    positive = pulls.data > 0
    owners = np.repeat(np.arange(pulls.shape[0]), np.diff(pulls.indptr))[positive]
    sizes, columns = pulls.data[positive].astype(np.float32), pulls.indices[positive]
    # One key, which sorts far quicker than two: by row, then largest first, since floats sort as their bits.
    keys = (owners << 32) - sizes.view(np.int32)
    totals, starts = np.bincount(owners, sizes), np.searchsorted(owners, np.arange(pulls.shape[0] + 1))
    cuts = np.sort(keys)[(np.minimum(starts[:-1] + n_terms, starts[1:]) - 1)[owners]]
    top = np.flatnonzero(keys <= cuts)
    top = top[np.argsort(keys[top], kind="stable")]
    names, shares = map(terms.__getitem__, columns[top].tolist()), sizes[top] / totals[owners[top]]
    scored = list(zip(names, shares.tolist(), strict=True))
    starts = np.searchsorted(owners[top], np.arange(pulls.shape[0] + 1))
    return [scored[start : min(end, start + n_terms)] for start, end in pairwise(starts.tolist())]
