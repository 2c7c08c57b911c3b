"""The three SMM estimators as model kinds. Counts go through as they are, so those on disk stay there."""

from __future__ import annotations

from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from textsmm import smm
from textsmm.errors import InputError
from textsmm.models.base import Array, Callback, Documents, Model, SettingsT, Sparse, State
from textsmm.models.settings import BayesianSettings, SMMSettings, SupervisedSettings
from textsmm.smm.options import RunOptions, plain

if TYPE_CHECKING:
    from textsmm.classifiers import Features
    from textsmm.models.words import WordSpace
    from textsmm.smm.extraction import Extractor
    from textsmm.smm.solution import Solution


class SubspaceModel(Model[SettingsT]):
    """A kind that holds a fitted `estimator`. With only a solution, it makes that when it is needed."""

    estimator_name: ClassVar[str]
    predicts_words = subspace = has_file = True
    trials = ({}, {"weighting": "counts"}, {"penalty": "l1"}, {"penalty": "l1", "weighting": "counts"})
    _word_space: tuple[int, WordSpace] | None = None
    # What stands in for the estimator, whose making imports scikit-learn, until something needs it.
    _state: State
    _solution: Solution

    @cached_property
    def estimator(self) -> Any:
        return smm.from_state(*self._state).set_params(**self.runtime)

    @property
    def _has_estimator(self) -> bool:
        return "estimator" in vars(self)

    @property
    def solution(self) -> Solution:
        solution: Solution = self.estimator.solution_ if self._has_estimator else self._solution
        return solution

    def _fit(self, documents: Documents, callback: Callback) -> None:
        options = self.settings.model_dump(exclude={"seed"}) | self.runtime
        self.estimator = getattr(smm, self.estimator_name)(**options, random_state=self.settings.seed)
        self.estimator.fit(documents.counts, documents.labels if self.supervised else None, callback=callback)

    def run_with(self, **runtime: Any) -> None:
        super().run_with(**runtime)
        if self._has_estimator:
            self.estimator.set_params(**runtime)

    def transform(self, documents: Documents) -> Array:
        # Counts that we made of texts need no checking.
        if not self._has_estimator and self.solution.encoder is not None and documents.texts is not None:
            return self.solution.encode(documents.counts, self.runtime.get("n_jobs"))
        # scikit-learn may be set to give a table.
        return np.require(self.estimator.transform(documents.counts), requirements=["C", "W", "E"])

    def word_weights(self) -> Array:
        return self.solution.components

    def predict_words(self, counts: Sparse) -> Array:
        return np.asarray(self.estimator.predict_words(counts))

    def word_pulls(self, counts: Sparse, directions: Array) -> Sparse:
        from textsmm.models.words import linear_pulls

        if (solution := self.solution).encoder is None:
            return self._words().pulls(counts, directions)
        return linear_pulls(solution.weighting(counts), solution.encoder, directions / solution.lam**0.5)

    def nearest_words(self, column: int, n_words: int) -> tuple[Array, Array]:
        return self._words().nearest(column, n_words)

    @property
    def shape(self) -> tuple[int, int]:
        n_words, size = self.solution.basis.shape
        return size, n_words

    @property
    def revision(self) -> int:
        return hash((self.solution.statistics.n_docs, *self.solution.objective_history))

    def get_state(self) -> State:
        state: State = self.estimator.get_state() if self._has_estimator else self._state
        return state

    @classmethod
    def from_state(cls, facts: dict[str, Any], arrays: dict[str, Array]) -> Self:
        from textsmm.smm.solution import Solution

        solution, options = Solution.from_state(facts, arrays), facts["parameters"]
        random_state = options.get("random_state")
        if facts["estimator"] != cls.estimator_name or (cls.supervised and not facts["classes"]):
            raise ValueError("its kind and its estimator disagree")
        settings = {k: v for k, v in options.items() if k not in ("random_state", *RunOptions.model_fields)}
        model = cls(**settings, seed=as_seed(random_state))
        model._state = facts | {"parameters": settings | {"random_state": random_state}}, arrays
        model._solution = solution
        return model

    def _words(self) -> WordSpace:
        from textsmm.models.words import WordSpace

        if self._word_space is None or self._word_space[0] != self.revision:
            self._word_space = self.revision, WordSpace(self.estimator)
        return self._word_space[1]

    def _memory_needed(self, n_documents: int, n_words: int) -> float:
        return 0  # the estimator knows what it keeps on disk, and makes its own check


class SMMModel(SubspaceModel[SMMSettings]):
    settings_class = SMMSettings
    estimator_name = "SMM"

    def _fit(self, documents: Documents, callback: Callback) -> None:
        """Counts that we made of texts need none of the estimator's checks, and so no scikit-learn."""
        from scipy import sparse

        from textsmm.smm.fitting import solve

        if documents.texts is None:
            super()._fit(documents, callback)
            return
        counts = sparse.csr_array(documents.counts) if sparse.issparse(documents.counts) else documents.counts
        settings, run = self.settings, RunOptions.among(self.runtime)
        solution = solve(counts, settings, run, np.random.RandomState(settings.seed), callback)
        parameters = settings.model_dump(exclude={"seed"}) | {"random_state": settings.seed}
        facts, arrays = solution.get_state()
        self._state = {"estimator": self.estimator_name, "parameters": parameters, **facts}, arrays
        self._solution = solution
        for made in ("estimator", "_prepared"):
            vars(self).pop(made, None)

    def transform(self, documents: Documents) -> Array:
        if self._has_estimator or self.solution.encoder is not None or documents.texts is None:
            return super().transform(documents)
        return self._extractor().vectors(documents.counts)

    def predict_words(self, counts: Sparse) -> Array:
        # The estimator says what is wrong with counts of another width.
        if self._has_estimator or counts.shape[1] != self.shape[1]:
            return super().predict_words(counts)
        return self._extractor().next_words(counts)

    @cached_property
    def _prepared(self) -> Extractor:
        from textsmm.smm.extraction import Extractor

        return Extractor.of(self.solution)

    def _extractor(self) -> Extractor:
        n_jobs, cluster = self.runtime.get("n_jobs"), self.runtime.get("cluster")
        return self._prepared._replace(solver=self.settings.solver, n_jobs=n_jobs, cluster=cluster)


class BayesianModel(SubspaceModel[BayesianSettings]):
    settings_class = BayesianSettings
    estimator_name = "BayesianSMM"
    has_variances = True
    classifier = "gaussian_uncertain"
    trials = ({}, {"weighting": "tfidf"}, {"penalty": "l1"}, {"penalty": "l1", "weighting": "tfidf"})

    @property
    def prior_precision(self) -> float:
        return float(self.estimator.lam_)

    def variances(self, documents: Documents) -> Array:
        return np.asarray(self.estimator.transform_posterior(documents.counts)[1])

    def features(self, documents: Documents) -> Features:
        from textsmm.classifiers import Features

        means, variances = self.estimator.transform_posterior(documents.counts)
        return Features(documents, means, variances, prior_precision=self.prior_precision)


class SupervisedModel(SubspaceModel[SupervisedSettings]):
    settings_class = SupervisedSettings
    estimator_name = "SupervisedSMM"
    supervised = True
    trials = ({}, {"label_weight": 0.3}, {"label_weight": 3.0}, {"weighting": "counts"})


def as_seed(random_state: Any) -> int:
    """A whole number as it is, or one drawn from any other of scikit-learn's random states."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**31:
        return int(random_state)
    return int(np.random.default_rng(random_state).integers(2**31))


def describe(estimator: Any) -> tuple[type[SubspaceModel[Any]], dict[str, Any]]:
    """An estimator's kind, and those of its parameters that are not the default, as the kind's settings."""
    kinds = (SMMModel, BayesianModel, SupervisedModel)
    kind = next((kind for kind in kinds if isinstance(estimator, getattr(smm, kind.estimator_name))), None)
    if kind is None:
        raise InputError(f"the estimator must be an SMM, BayesianSMM or SupervisedSMM, not {estimator!r:.60}")
    parameters = estimator.get_params()
    seed = as_seed(parameters.pop("random_state"))
    defaults = {name: field.default for name, field in kind.settings_class.model_fields.items()}
    given = {name: plain(value) for name, value in (parameters | {"seed": seed}).items()}
    return kind, {name: value for name, value in given.items() if value != defaults.get(name)}


def wrap(estimator: Any) -> SubspaceModel[Any]:
    """The model that holds an estimator which is already fitted."""
    kind, given = describe(estimator)
    if not hasattr(estimator, "intercept_"):
        raise InputError("this estimator is not fitted: fit it, or pass it to TextModel.fit")
    model = kind(**{name: value for name, value in given.items() if name in kind.settings_class.model_fields})
    model.estimator = estimator
    return model
