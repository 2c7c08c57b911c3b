"""A fitted model's view of a dataset, with or without the labels of a part of it."""

from typing import Any

import numpy as np

from textsmm.classifiers import Features
from textsmm.corpus import Dataset
from textsmm.models.base import Model
from textsmm.vectors import Array

VALIDATION = "validation"


def fold_masks(dataset: Dataset) -> dict[str, Array]:
    folds = dataset.folds
    return {} if folds is None else {f"fold-{number}": folds == number for number in range(folds.max() + 1)}


def has_validation_labels(dataset: Dataset) -> bool:
    rest = dataset.labels[dataset.train & ~dataset.validation]
    return len(np.unique(rest[rest >= 0])) > 1 and bool((dataset.labels[dataset.validation] >= 0).any())


class Embedder:
    """Gives the features of any of a dataset's rows, from a model that was fitted on its training part.

    A supervised model has seen every training label. So to judge it on the validation part or on a fold,
    the features must come from a fit `without` that part. For other models, `without` changes nothing.
    """

    def __init__(self, model: Model[Any], dataset: Dataset) -> None:
        self.model, self.dataset = model, dataset
        self._last: tuple[str | None, Array, Features] | None = None

    @property
    def held_out(self) -> dict[str, Array]:
        """The parts for which the model has to be fitted again."""
        validation = {VALIDATION: self.dataset.validation} if has_validation_labels(self.dataset) else {}
        return validation | fold_masks(self.dataset) if self.model.supervised else {}

    def refit(self, without: str) -> Model[Any]:
        documents = self.dataset.documents(self.dataset.train & ~self.held_out[without], labels=True)
        return self.model.unfitted().fit(documents)

    def features(self, rows: Array, without: str | None = None) -> Features:
        """The last answer is kept, since choosing a classifier, fitting it and each fold ask alike."""
        without = without if without in self.held_out else None
        if not (self._last and self._last[0] == without and np.array_equal(self._last[1], rows)):
            self._last = without, rows, self._compute(rows, without)
        return self._last[2]

    def _compute(self, rows: Array, without: str | None) -> Features:
        model = self.refit(without) if without else self.model
        return model.features(self.dataset.documents(rows, labels=True))
