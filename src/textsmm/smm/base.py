"""What the three estimators share: they check input and hold state, and leave the numbers to the solvers."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from textsmm.errors import InputError
from textsmm.memory import require_memory
from textsmm.smm import defaults, training
from textsmm.smm.arrays import BLOCK_SIZE, Counts, Floats, slices
from textsmm.smm.cluster import workers
from textsmm.smm.inference import Points, Subspace
from textsmm.smm.parallel import single_threaded_blas, threads
from textsmm.smm.penalties import Penalty
from textsmm.smm.problem import ClassMeans, Problem
from textsmm.smm.sampling import Sampler
from textsmm.smm.settings import check_counts, check_parameters
from textsmm.smm.shards import Shard, extract
from textsmm.smm.statistics import Statistics
from textsmm.smm.vectors import Effort
from textsmm.smm.weighting import log_frequencies

Callback = Callable[[int, float], None]

# With a sampled normaliser, going on would only fit the sample's noise.
SAMPLED_EXTRACTION, EXACT_EXTRACTION = Effort(60, tolerance=0.03), Effort(100, tolerance=0.002)
DOCUMENTS_PER_ROUND = 256 * BLOCK_SIZE


class BaseSMM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    _kind: ClassVar[type[Points]] = Points
    _penalty_factor: ClassVar[float] = 1.0

    n_components: int
    penalty: str | None
    gamma: float | str
    lam: float | str
    weighting: str
    sample_size: int | str
    random_state: Any
    n_jobs: int | None
    cluster: int | str | None

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store a constructor's arguments. scikit-learn wants each class to spell out its own signature."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def fit(self, X: Any, y: Any = None, *, callback: Callback | None = None) -> Self:
        """Learn T from `X`, documents × words. `callback(iteration, objective)` follows each pass."""
        return self._learn(X, y, callback, afresh=True)

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Update the model with new documents, in proportion to their part of all that it has seen."""
        return self._learn(X, y, None, afresh=not hasattr(self, "intercept_"))

    def transform(self, X: Any) -> Floats:
        """The i-vectors, of shape (documents, K). Each depends on the model and its own document alone."""
        vectors: Floats = self._infer(X)[0]
        vectors /= np.float32(np.sqrt(self.lam_))
        return vectors if self._whitening is None else vectors @ self._whitening

    def predict_words(self, X: Any) -> Floats:
        """The chance of each word being the document's next, of shape (documents, words). It is dense."""
        logits = self._logits(self._infer(X)) + log_frequencies(self._statistics.word_counts)
        chances: Floats = softmax(logits, axis=1)
        return chances

    @property
    def components_(self) -> Floats:
        """Tᵀ, of shape (K, words), on the paper's scale."""
        check_is_fitted(self)
        basis = self._subspace.basis
        if self._whitening is not None:
            basis = basis @ np.linalg.inv(self._whitening)
        return basis.T if self.lam_ == 1 else basis.T * np.float32(np.sqrt(self.lam_))

    def get_state(self) -> tuple[dict[str, Any], dict[str, Floats]]:
        """The fitted model as JSON and arrays, for `textsmm.smm.from_state`."""
        from textsmm.smm.state import state_of

        check_is_fitted(self)
        return state_of(self)

    @single_threaded_blas()
    def _learn(self, X: Any, y: Any, callback: Callback | None, *, afresh: bool) -> Self:
        check_parameters(self.get_params())
        counts = check_counts(self, X, reset=afresh)
        (n_docs, n_words), n_components = counts.shape, int(self.n_components)
        if not afresh and n_components != self._n_features_out:
            raise InputError("n_components has changed since the last fit: call `fit` to start again")
        require_memory(
            4.0 * n_components * (4 * n_words + 6 * n_components + 4 * min(n_docs, 16_384)),
            f"a model of {n_components:,} components and {n_words:,} words",
            "lower n_components, or keep fewer words",
        )
        before = Statistics.empty(n_words) if afresh else self._statistics
        statistics, weighted = before.with_documents(counts, self.weighting)
        lam = 1.0 if self.lam == "auto" else float(self.lam)
        gamma = self._gamma(statistics, weighted, lam)
        offsets = statistics.offsets
        problem = Problem(
            weighted,
            offsets,
            float((statistics.weighted_counts - before.weighted_counts) @ offsets),
            Penalty.from_paper(self.penalty, gamma, lam),
            n_components,
            self._kind,
            self._class_means(y, statistics, n_docs, afresh=afresh),
        )
        options = training.Options.of(
            self, int(check_random_state(self.random_state).randint(2**31)), callback
        )
        if afresh:
            basis, history = self._solve(problem, options)
        else:
            basis = training.nudge(problem, options, self._subspace.basis, n_docs / statistics.n_docs)
            history = list(self.objective_history_)
        sample_size = (
            defaults.extraction_sample(self.weighting, n_components)
            if self.sample_size == "auto"
            else int(self.sample_size)
        )
        self._adopt(basis, statistics, gamma=gamma, lam=lam, history=history, sample_size=sample_size)
        self._warn_if_wiped_out()
        return self

    def _warn_if_wiped_out(self) -> None:
        # N · trace(C) is what a document of the usual length tells about w, against 1 from the prior.
        if self._statistics.mean_length * self._subspace.curvature.values.sum() < 1e-3:
            cause = (
                "the documents do not differ"
                if self.gamma == "auto"
                else f"gamma={self.gamma_:g} is too high"
            )
            warnings.warn(f"the penalty wiped out T, so every vector is about zero: {cause}", stacklevel=5)

    def _gamma(self, statistics: Statistics, weighted: Counts, lam: float) -> float:
        if self.penalty is None:
            return 0.0
        if self.gamma != "auto":
            return float(self.gamma)
        strength = defaults.strength(self.penalty, statistics, weighted, self._penalty_factor)
        return strength / max(Penalty.from_paper(self.penalty, 1.0, lam))

    def _whitens(self) -> bool:
        return False

    def _class_means(self, y: Any, statistics: Statistics, n_docs: int, *, afresh: bool) -> ClassMeans | None:
        return None

    def _solve(self, problem: Problem, options: training.Options) -> tuple[Floats, list[float]]:
        return training.train_fast(problem, options)

    @single_threaded_blas()
    def _adopt(
        self,
        basis: Floats,
        statistics: Statistics,
        *,
        gamma: float,
        lam: float,
        history: list[float],
        sample_size: int,
    ) -> None:
        """Become the fitted model, with all that `transform` needs made ready."""
        self._statistics, self.weighting_ = statistics, statistics.weighting(self.weighting)
        self.gamma_, self.lam_, self.sample_size_ = gamma, lam, sample_size
        self.objective_history_, self.n_iter_ = np.array(history), len(history)
        self.intercept_ = statistics.offsets
        self.n_features_in_, self._n_features_out = basis.shape
        self.sparsity_ = np.count_nonzero(basis == 0) / basis.size
        subspace = Subspace.of(basis, self.intercept_)
        self._whitening = defaults.whitening(basis, statistics) if self._whitens() else None
        # A word moves a document's gradient in proportion to its frequency and to ‖t_i‖.
        importance = np.exp(self.intercept_) * np.sqrt(np.einsum("ik,ik->i", basis, basis) + 1e-3)
        self._subspace = subspace.with_fixed_sample(Sampler(importance, sample_size).draw(0.5))

    def _infer(self, X: Any) -> Floats:
        """Each document's state on the scale where λ = 1, of shape (parts, documents, K)."""
        check_is_fitted(self, "intercept_")
        counts = self.weighting_.of_corpus(check_counts(self, X, reset=False))
        n_docs = counts.shape[0]
        states = np.empty((self._kind.n_parts, n_docs, self._n_features_out), np.float32)
        # A cluster takes seconds to reach, which a few documents would never win back.
        cluster = self.cluster if n_docs > 4 * BLOCK_SIZE else None
        with threads(self.n_jobs if n_docs > BLOCK_SIZE else 1) as pool, workers(cluster, pool) as mapper:
            for part in slices(n_docs, DOCUMENTS_PER_ROUND):
                rows = np.arange(part.start, part.stop)
                shards = [Shard(counts, rows[block]) for block in slices(len(rows))]
                np.concatenate(mapper.map(self._extractor(), shards), axis=1, out=states[:, part])
        return states

    def _extractor(self) -> Callable[[Shard], Floats]:
        effort = EXACT_EXTRACTION if self.sample_size_ >= self.n_features_in_ else SAMPLED_EXTRACTION
        return partial(extract, subspace=self._subspace, kind=self._kind, effort=effort)

    def _logits(self, states: Floats) -> Floats:
        logits: Floats = states[0] @ self._subspace.basis.T
        return logits

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
