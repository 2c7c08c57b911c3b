"""What the three estimators share: they check input and hold state, and leave the numbers to the solvers."""

import warnings
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from textsmm.errors import InputError, option
from textsmm.memory import require_memory
from textsmm.smm import defaults
from textsmm.smm.arrays import BLOCK_SIZE, Counts, Floats, row_dots, slices
from textsmm.smm.encoder import fit_encoder, merged
from textsmm.smm.inference import Inference, Points, Subspace
from textsmm.smm.likelihood import Words
from textsmm.smm.objective import Penalty, Problem
from textsmm.smm.options import RunOptions, SubspaceOptions, given, plain
from textsmm.smm.priors import Prior, StandardPrior
from textsmm.smm.running.cluster import workers
from textsmm.smm.running.shards import Shard
from textsmm.smm.running.threads import single_threaded_blas, threads
from textsmm.smm.sampling import Sampler
from textsmm.smm.solution import Solution, State
from textsmm.smm.solvers import fast, newton, training
from textsmm.smm.solvers.training import Callback
from textsmm.smm.statistics import Statistics, log_frequencies
from textsmm.smm.validation import DeclaredEstimator, check_counts


class BaseSMM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, DeclaredEstimator):
    """A variant names its options, what it infers for a document, and how much of the usual γ it wants."""

    _inference: ClassVar[Inference] = Points
    _penalty_factor: ClassVar[float] = 1.0
    solver = "fast"
    embedding = "ivector"

    def fit(self, X: Any, y: Any = None, *, callback: Callback | None = None) -> Self:
        """Learn T from `X`, documents × words. `callback(iteration, objective)` follows each pass."""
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
        # The arrays are read by these two, which `set_params` may have changed since the fit.
        parameters |= {"n_components": self._n_features_out, "weighting": self.solution_.weighting_name}
        classes = {"classes": self.classes_.tolist()} if hasattr(self, "classes_") else {}
        return {"estimator": type(self).__name__, "parameters": parameters, **facts, **classes}, arrays

    def _prior(self, y: Any, n_docs: int, *, afresh: bool) -> Prior:
        return StandardPrior()

    @single_threaded_blas()
    def _learn(self, X: Any, y: Any, callback: Callback | None, *, afresh: bool) -> Self:
        options, run = self._options.among(vars(self)), RunOptions.among(vars(self))
        counts = check_counts(self, X, reset=afresh)
        (n_docs, n_words), size = counts.shape, options.n_components
        if not afresh and size != self._n_features_out:
            raise InputError("n_components has changed since the last fit: call `fit` to start again")
        require_memory(
            4.0 * size * (8 * n_words + 6 * size + 4 * min(n_docs, defaults.MOST_STARTING_DOCUMENTS)),
            f"a model of {size:,} components and {n_words:,} words",
            f"lower {option('n_components')}, or keep fewer words",
        )
        before = Statistics(0, *np.zeros((3, n_words))) if afresh else self.solution_.statistics
        statistics, weighted = before.with_documents(counts, options.weighting)
        offsets, lam = statistics.offsets, given(options.lam) or 1.0
        gamma = self._gamma(options, statistics, weighted, lam)
        problem = Problem(
            weighted,
            offsets,
            float((statistics.weighted_counts - before.weighted_counts) @ offsets),
            size,
            Penalty.from_paper(options.penalty, gamma, lam),
            self._prior(y, n_docs, afresh=afresh),
            self._inference,
            n_docs / statistics.n_docs,
        )
        seed = int(check_random_state(self.random_state).randint(2**31))
        sample_size = given(options.sample_size) or defaults.extraction_sample(options.weighting, size)
        settled = statistics, options.weighting, gamma, lam, sample_size
        if afresh:
            train = training.train_newton if self.solver == "newton" else training.train_fast
            basis, history = train(problem, options, run, seed, callback)
            if problem.penalty.l1:
                training.finish_l1(problem, options, run, seed, basis)
            is_linear = (
                options.weighting == "tfidf" if self.embedding == "auto" else self.embedding == "linear"
            )
            encoder = fit_encoder(weighted, basis, seed, run.n_jobs) if is_linear else None
            self._adopt(Solution(*settled, history, basis, encoder))
        else:
            old = self.solution_
            basis, encoder = training.update(problem, options, run, seed, old.basis), old.encoder
            if encoder is not None:
                new = fit_encoder(weighted, basis, seed, run.n_jobs)
                encoder = merged(encoder, new, before.document_counts, statistics.document_counts)
            self._adopt(Solution(*settled, old.objective_history, basis, encoder, old.whitening))
        # N · trace(C) is what a document of the usual length tells about w, against 1 from the prior.
        if statistics.mean_length * self._subspace.curvature.values.sum() < 1e-3:
            cause = (
                "the documents do not differ" if options.gamma == "auto" else f"gamma={gamma:g} is too high"
            )
            warnings.warn(f"the penalty wiped out T, so every vector is about zero: {cause}", stacklevel=4)
        return self

    def _gamma(self, options: SubspaceOptions, statistics: Statistics, weighted: Counts, lam: float) -> float:
        if options.penalty is None:
            return 0.0
        if options.gamma != "auto":
            return options.gamma
        signal = statistics.largest_signal(weighted)
        l2 = self._penalty_factor * defaults.l2_strength(statistics.n_docs, statistics.mean_length, signal)
        return l2 / lam if options.penalty == "l2" else float(l2**0.5 / defaults.L1_DIVISOR / lam**0.5)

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
