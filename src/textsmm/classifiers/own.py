"""The answers of a model that classifies by itself, as a classifier."""

from typing import Any, Self

import numpy as np

from textsmm.classifiers.base import Classifier, Features, class_shares
from textsmm.vectors import Array


class Own(Classifier):
    name = "own"
    postprocessing = ("none",)
    probabilistic = False

    @classmethod
    def fit(cls, features: Features, labels: Array, classes: list[str], **settings: Any) -> Self:
        """The model answers in the codes of the labels that it was shown."""
        codes = np.unique(np.asarray(features.documents.labels))
        return cls(classes, settings, {"priors": class_shares(labels), "codes": codes})

    def _posterior(self, features: Features) -> Array:
        named = features.predictions[:, None] == self.arrays["codes"]
        return np.where(named.any(axis=1, keepdims=True), named, self.arrays["priors"])
