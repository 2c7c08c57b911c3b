"""What the three estimators share: they check input and hold state, and leave the numbers to the solvers."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from textsmm.errors import InputError
from textsmm.smm.arrays import Counts, Floats
from textsmm.smm.constructor import DeclaredEstimator
from textsmm.smm.extraction import Extractor
from textsmm.smm.fitting import solve
from textsmm.smm.inference import Inference, Points
from textsmm.smm.options import RunOptions, plain
from textsmm.smm.priors import Prior, StandardPrior
from textsmm.smm.solution import Solution, State
from textsmm.smm.solvers.training import Callback
from textsmm.smm.validation import check_counts


class BaseSMM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DeclaredEstimator):
    """A variant names its options, what it infers for a document, and how much of the usual γ it wants."""

    _inference: ClassVar[Inference] = Points
    _penalty_factor: ClassVar[float] = 1.0
    solver = "fast"

    def fit(self, X: Any, y: Any = None, *, callback: Callback | None = None) -> Self:
        """Learn T afresh.

        Parameters
        ----------
        X : array or sparse matrix of shape (documents, words)
            Counts, which may be fractions. Those of a prepared dataset may stay on disk.
        y : array of shape (documents,), optional
            Only `SupervisedSMM` reads it.
        callback : callable, optional
            Called as `callback(iteration, objective)` after each pass.
        """
        return self._learn(X, y, callback, afresh=True)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Update the model with new documents, in proportion to their part of all that it has seen."""
        return self._learn(X, y, None, afresh=not self.__sklearn_is_fitted__())

    def transform(self, X: Any) -> Floats:
        """The vectors, of shape (documents, K). Each depends on the model and its own document alone."""
        counts, solution = self._checked(X), self.solution_
        if solution.encoder is not None:
            return solution.encode(counts, self.n_jobs)
        return self._extractor().vectors(counts)

    def predict_words(self, X: Any) -> Floats:
        """The chance of each word being the document's next, of shape (documents, words). It is dense."""
        counts = self._checked(X)
        return self._extractor().next_words(counts)

    @property
    def components_(self) -> Floats:
        """Tᵀ, of shape (K, words), on the paper's scale."""
        check_is_fitted(self)
        return self.solution_.components

    @property
    def encoder_(self) -> Floats | None:
        """Eᵀ, of shape (K, words), if `transform(X)` is `weighting_(X) @ encoder_.T`."""
        check_is_fitted(self)
        encoder = self.solution_.encoder
        return None if encoder is None else encoder.T / self.lam_**0.5

    def get_state(self) -> State:
        """The fitted model as JSON and arrays, for `textsmm.smm.from_state`."""
        check_is_fitted(self)
        parameters = {name: plain(getattr(self, name)) for name in self._options.model_fields}
        seed, (facts, arrays) = plain(self.random_state), self.solution_.get_state()
        parameters["random_state"] = seed if isinstance(seed, int) else None
        parameters |= self._fixed_by_fit()
        classes = {"classes": self.classes_.tolist()} if hasattr(self, "classes_") else {}
        return {"estimator": type(self).__name__, "parameters": parameters, **facts, **classes}, arrays

    def _fixed_by_fit(self) -> dict[str, Any]:
        """The options by which the arrays are read, whatever `set_params` has made of them since."""
        return {"n_components": self._n_features_out, "weighting": self.solution_.weighting_name}

    def _prior(self, y: Any, n_docs: int, *, afresh: bool) -> Prior:
        return StandardPrior()

    def _learn(self, X: Any, y: Any, callback: Callback | None, *, afresh: bool) -> Self:
        options, run = self._options.among(vars(self)), RunOptions.among(vars(self))
        counts = check_counts(self, X, reset=afresh)
        if not afresh:
            for name, fitted in self._fixed_by_fit().items():
                if getattr(options, name) != fitted:
                    raise InputError(f"{name} has changed since the last fit: call `fit` to start again")
        solution = solve(
            counts,
            options,
            run,
            check_random_state(self.random_state),
            callback,
            make_prior=partial(self._prior, y, counts.shape[0], afresh=afresh),
            inference=self._inference,
            penalty_factor=self._penalty_factor,
            old=None if afresh else self.solution_,
        )
        self._adopt(solution)
        return self

    def _adopt(self, solution: Solution) -> None:
        """Become the fitted model, with all that finding i-vectors needs made ready."""
        self.solution_: Solution = solution
        basis, self.weighting_ = solution.basis, solution.weighting
        self.gamma_, self.lam_, self.sample_size_ = solution.gamma, solution.lam, solution.sample_size
        self.objective_history_ = np.array(solution.objective_history)
        self.intercept_, self.n_iter_ = solution.statistics.offsets, len(self.objective_history_)
        self.n_features_in_, self._n_features_out = basis.shape
        self.sparsity_ = np.count_nonzero(basis == 0) / basis.size
        self._prepared = Extractor.of(solution, self._inference)

    def _checked(self, X: Any) -> Counts:
        check_is_fitted(self, "intercept_")
        return check_counts(self, X, reset=False)

    def _extractor(self) -> Extractor:
        return self._prepared._replace(solver=self.solver, n_jobs=self.n_jobs, cluster=self.cluster)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
