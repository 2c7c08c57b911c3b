"""What the three estimators share: they check input and hold state, and leave the numbers to the solvers."""

from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from textsmm.errors import InputError
from textsmm.smm import defaults
from textsmm.smm.arrays import BLOCK_SIZE, Floats, row_dots, slices
from textsmm.smm.constructor import DeclaredEstimator
from textsmm.smm.fitting import solve
from textsmm.smm.inference import Inference, Points, Subspace
from textsmm.smm.likelihood import Words
from textsmm.smm.options import RunOptions, plain
from textsmm.smm.priors import Prior, StandardPrior
from textsmm.smm.running.cluster import workers
from textsmm.smm.running.shards import Shard
from textsmm.smm.running.threads import single_threaded_blas, threads
from textsmm.smm.sampling import Sampler
from textsmm.smm.solution import Solution, State
from textsmm.smm.solvers import fast, newton
from textsmm.smm.solvers.training import Callback
from textsmm.smm.statistics import log_frequencies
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
        check_is_fitted(self, "intercept_")
        solution = self.solution_
        if solution.encoder is not None:
            return solution.encode(check_counts(self, X, reset=False), self.n_jobs)
        vectors: Floats = self._infer(X)[0]
        vectors /= np.float32(np.sqrt(self.lam_))
        return vectors if solution.whitening is None else vectors @ solution.whitening

    def predict_words(self, X: Any) -> Floats:
        """The chance of each word being the document's next, of shape (documents, words). It is dense."""
        logits = self._inference.logits(self._infer(X), self._subspace.basis)
        return np.asarray(softmax(logits + log_frequencies(self.solution_.statistics.word_counts), axis=1))

    @property
    def components_(self) -> Floats:
        """Tᵀ, of shape (K, words), on the paper's scale."""
        check_is_fitted(self)
        basis, whitening = self.solution_.basis, self.solution_.whitening
        if whitening is not None:
            basis = basis @ np.linalg.inv(whitening)
        return basis.T if self.lam_ == 1 else basis.T * np.float32(np.sqrt(self.lam_))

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

    @single_threaded_blas()
    def _adopt(self, solution: Solution) -> None:
        """Become the fitted model, with all that finding i-vectors needs made ready."""
        self.solution_: Solution = solution
        basis, self.weighting_ = solution.basis, solution.weighting
        self.gamma_, self.lam_, self.sample_size_ = solution.gamma, solution.lam, solution.sample_size
        self.objective_history_ = np.array(solution.objective_history)
        self.intercept_, self.n_iter_ = solution.statistics.offsets, len(self.objective_history_)
        self.n_features_in_, self._n_features_out = basis.shape
        self.sparsity_ = np.count_nonzero(basis == 0) / basis.size
        self._subspace = Subspace.of(basis, self.intercept_)
        # A word moves a document's gradient in proportion to its frequency and to ‖t_i‖.
        importance = np.exp(self.intercept_) * np.sqrt(row_dots(basis, basis) + defaults.LEAST_SQUARED_NORM)
        self._words = Words(basis, self.intercept_, Sampler(importance, self.sample_size_).draw(0.5))

    def _infer(self, X: Any) -> Floats:
        """Each document's state on the scale where λ = 1, of shape (parts, documents, K)."""
        check_is_fitted(self, "intercept_")
        counts = self.weighting_.of_corpus(check_counts(self, X, reset=False))
        extract = partial(fast.extract, subspace=self._subspace, words=self._words, inference=self._inference)
        if self.solver == "newton":
            extract = partial(newton.extract, subspace=self._subspace)
        n_docs = counts.shape[0]
        states = np.empty((self._inference.n_parts, n_docs, self._n_features_out), np.float32)
        cluster = self.cluster if n_docs > defaults.MOST_DOCUMENTS_WITHOUT_WORKERS else None
        with threads(self.n_jobs if n_docs > BLOCK_SIZE else 1) as pool, workers(cluster, pool) as mapper:
            for part in slices(n_docs, defaults.DOCUMENTS_PER_ROUND):
                rows = np.arange(part.start, part.stop)
                shards = [Shard(counts, rows[block], StandardPrior()) for block in slices(len(rows))]
                np.concatenate(mapper.map(extract, shards), axis=1, out=states[:, part])
        return states

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
