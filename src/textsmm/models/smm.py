"""The three SMM estimators as model kinds. Counts go through as they are, so those on disk stay there."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from textsmm.models.base import Array, Callback, Model, SettingsT, Sparse
from textsmm.models.settings import BayesianSettings, SMMSettings, SupervisedSettings

if TYPE_CHECKING:
    from textsmm.corpus import Documents


class SubspaceModel(Model[SettingsT]):
    """A kind whose fitted `estimator` can go into a model file."""

    estimator_name: ClassVar[str]
    predicts_words = subspace = has_file = True
    trials = ({}, {"weighting": "counts"}, {"penalty": "l1"}, {"penalty": "l1", "weighting": "counts"})
    estimator: Any

    def new_estimator(self) -> Any:
        from textsmm import smm

        options = self.settings.model_dump(exclude={"seed"})
        return getattr(smm, self.estimator_name)(**options, **self.runtime, random_state=self.settings.seed)

    def _fit(self, documents: Documents, callback: Callback) -> None:
        self.estimator = self.new_estimator()
        self.estimator.fit(documents.counts, documents.labels if self.supervised else None, callback=callback)

    def transform(self, documents: Documents) -> Array:
        return np.asarray(self.estimator.transform(documents.counts))

    def word_weights(self) -> Array:
        return np.asarray(self.estimator.components_)

    def predict_words(self, counts: Sparse) -> Array:
        return np.asarray(self.estimator.predict_words(counts))

    def _memory_needed(self, n_documents: int, n_words: int) -> float:
        return 0  # the estimator knows what it keeps on disk, and makes its own check


class SMMModel(SubspaceModel[SMMSettings]):
    settings_class = SMMSettings
    estimator_name = "SMM"


class BayesianModel(SubspaceModel[BayesianSettings]):
    settings_class = BayesianSettings
    estimator_name = "BayesianSMM"
    has_variances = True
    classifier = "gaussian_uncertain"
    trials = ({}, {"weighting": "tfidf"}, {"penalty": "l1"}, {"penalty": "l1", "weighting": "tfidf"})

    def variances(self, documents: Documents) -> Array:
        return np.asarray(self.estimator.transform_posterior(documents.counts)[1])


class SupervisedModel(SubspaceModel[SupervisedSettings]):
    settings_class = SupervisedSettings
    estimator_name = "SupervisedSMM"
    supervised = True
    trials = ({}, {"label_weight": 0.3}, {"label_weight": 3.0}, {"weighting": "counts"})
