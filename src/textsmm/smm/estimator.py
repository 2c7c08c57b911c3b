"""The Subspace Multinomial Model as a scikit-learn transformer."""

from collections.abc import Callable
from functools import partial
from typing import Any

from textsmm.errors import InputError
from textsmm.smm import training
from textsmm.smm.arrays import Floats
from textsmm.smm.base import BaseSMM
from textsmm.smm.problem import Problem
from textsmm.smm.shards import Shard


class SMM(BaseSMM):
    """Document vectors w_d under which the words are drawn from softmax(m + T w_d).

    Training maximises Σ_d c_d · log φ_d − penalty(T) − (λ/2) Σ_d ‖w_d‖².

    Parameters
    ----------
    n_components : int
        K, the length of a vector.
    penalty : {"l2", "l1", None}
        (γ/2) ‖T‖², γ ‖T‖₁, or the basic model, which has no optimum in T and stops at `max_iter`.
    gamma, lam : float or "auto"
        The paper's γ and λ. "auto" fixes λ at 1 and sets γ from the corpus's statistics.
    weighting : {"tfidf", "counts"}
        "counts" is the paper's model. "tfidf" damps repeats, weighs rare words up and evens out lengths.
    solver : {"fast", "newton"}
        "newton" is the paper's. It is exact and slow, and runs in memory in this process.
    max_iter : int or "auto"
        Passes over the corpus. "auto" gives larger corpora fewer.
    tol : float
        Stop when three passes' objectives agree this closely, relative.
    sample_size : int or "auto"
        Words drawn for the softmax's normaliser. At the vocabulary's size or above, it is exact.
    batch_size : int or "auto"
        Documents for each update of T. Each 256 of them keep one thread or worker busy.
    random_state : int, RandomState or None
        The same seed gives the same model, whatever `n_jobs` and `cluster` are.
    n_jobs : int or None
        Threads. None uses every core.
    cluster : int, str or None
        A number of local Dask workers, or a scheduler's address.
    checkpoint : path or None
        Where a long fit saves its progress and resumes from. It is removed at the end.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    components_ : ndarray of shape (K, words)
        Tᵀ.
    intercept_ : ndarray of shape (words,)
        m.
    gamma_, lam_ : float
        The γ and λ that were used.
    objective_history_ : ndarray of shape (n_iter_,)
        The objective's gain over T = 0. The fast solver estimates it as it goes.
    sparsity_ : float
        The part of T that is exactly zero.

    Examples
    --------
    >>> counts = [[9, 8, 0, 1], [7, 9, 1, 0], [0, 1, 8, 9], [1, 0, 9, 7]]
    >>> SMM(2, weighting="counts", gamma=1).fit_transform(counts).shape
    (4, 2)
    """

    solver: str

    def __init__(
        self,
        n_components: int = 100,
        *,
        penalty: str | None = "l2",
        gamma: float | str = "auto",
        lam: float | str = "auto",
        weighting: str = "tfidf",
        solver: str = "fast",
        max_iter: int | str = "auto",
        tol: float = 1e-5,
        sample_size: int | str = "auto",
        batch_size: int | str = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
        cluster: int | str | None = None,
        checkpoint: str | None = None,
        verbose: bool = False,
    ) -> None:
        self._keep(locals())

    def _solve(self, problem: Problem, options: training.Options) -> tuple[Floats, list[float]]:
        if self.solver == "fast":
            return super()._solve(problem, options)
        if options.cluster is not None:
            raise InputError(
                'solver="newton" runs in one process: leave `cluster` out, or use the fast solver'
            )
        return training.train_newton(problem, options)

    def _whitens(self) -> bool:
        return self.weighting == "tfidf" and self.penalty == "l2"

    def _extractor(self) -> Callable[[Shard], Floats]:
        if self.solver == "fast":
            return super()._extractor()
        from textsmm.smm.newton import extract

        return partial(extract, subspace=self._subspace)
