"""From checked counts to a `Solution`. It needs no scikit-learn, so a command starts sooner."""

import warnings
from collections.abc import Callable

import numpy as np

from textsmm.errors import option
from textsmm.memory import require_memory
from textsmm.smm import defaults
from textsmm.smm.arrays import Counts
from textsmm.smm.encoder import fit_encoder, merged
from textsmm.smm.inference import Inference, Points, Subspace
from textsmm.smm.objective import Penalty, Problem
from textsmm.smm.options import RunOptions, SMMOptions, SubspaceOptions, given
from textsmm.smm.priors import Prior, StandardPrior
from textsmm.smm.running.threads import single_threaded_blas
from textsmm.smm.solution import Solution
from textsmm.smm.solvers import training
from textsmm.smm.statistics import Statistics


@single_threaded_blas()
def solve(
    counts: Counts,
    options: SubspaceOptions,
    run: RunOptions,
    random: np.random.RandomState,
    callback: training.Callback | None = None,
    *,
    make_prior: Callable[[], Prior] = StandardPrior,
    inference: Inference = Points,
    penalty_factor: float = 1.0,
    old: Solution | None = None,
) -> Solution:
    """Fit afresh, or update `old` with these documents. The defaults are the plain SMM's."""
    (n_docs, n_words), size = counts.shape, options.n_components
    require_memory(
        4.0 * size * (8 * n_words + 6 * size + 4 * min(n_docs, defaults.MOST_STARTING_DOCUMENTS)),
        f"a model of {size:,} components and {n_words:,} words",
        f"lower {option('n_components')}, or keep fewer words",
    )
    before = old.statistics if old else Statistics(0, *np.zeros((3, n_words)))
    statistics, weighted = before.with_documents(counts, options.weighting)
    offsets, lam = statistics.offsets, given(options.lam) or 1.0
    gamma = _gamma(options, statistics, weighted, lam, penalty_factor)
    problem = Problem(
        weighted,
        offsets,
        float((statistics.weighted_counts - before.weighted_counts) @ offsets),
        size,
        Penalty.from_paper(options.penalty, gamma, lam),
        make_prior(),
        inference,
        n_docs / statistics.n_docs,
    )
    seed = int(random.randint(2**31))
    sample_size = given(options.sample_size) or defaults.extraction_sample(options.weighting, size)
    settled = statistics, options.weighting, gamma, lam, sample_size
    if old:
        basis, encoder = training.update(problem, options, run, seed, old.basis), old.encoder
        if encoder is not None:
            new = fit_encoder(weighted, basis, seed, run.n_jobs)
            encoder = merged(encoder, new, before.document_counts, statistics.document_counts)
        solution = Solution(*settled, old.objective_history, basis, encoder, old.whitening)
    else:
        is_newton = isinstance(options, SMMOptions) and options.solver == "newton"
        train = training.train_newton if is_newton else training.train_fast
        basis, history = train(problem, options, run, seed, callback)
        if problem.penalty.l1:
            training.finish_l1(problem, options, run, seed, basis)
        encoder = fit_encoder(weighted, basis, seed, run.n_jobs) if _is_linear(options) else None
        solution = Solution(*settled, history, basis, encoder)
    # N · trace(C) is what a document of the usual length tells about w, against 1 from the prior.
    if statistics.mean_length * Subspace.of(basis, offsets).curvature.values.sum() < 1e-3:
        cause = "the documents do not differ" if options.gamma == "auto" else f"gamma={gamma:g} is too high"
        warnings.warn(f"the penalty wiped out T, so every vector is about zero: {cause}", stacklevel=5)
    return solution


def _is_linear(options: SubspaceOptions) -> bool:
    if not isinstance(options, SMMOptions):
        return False
    return options.weighting == "tfidf" if options.embedding == "auto" else options.embedding == "linear"


def _gamma(
    options: SubspaceOptions, statistics: Statistics, weighted: Counts, lam: float, factor: float
) -> float:
    if options.penalty is None:
        return 0.0
    if options.gamma != "auto":
        return options.gamma
    signal = statistics.largest_signal(weighted)
    l2 = factor * defaults.l2_strength(statistics.n_docs, statistics.mean_length, signal)
    return l2 / lam if options.penalty == "l2" else float(l2**0.5 / defaults.L1_DIVISOR / lam**0.5)
