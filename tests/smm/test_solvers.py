import numpy as np
import pytest

from textsmm import SMM
from textsmm.smm.solvers import training


def fit(counts, **options):
    return SMM(3, **{"weighting": "counts", "tol": 0, **options}).fit(counts)


@pytest.mark.parametrize(("penalty", "gamma", "lam"), [("l1", 2, 1), ("l2", 5, 1), ("l1", 10, 1e-4)])
def test_both_solvers_reach_the_same_gain_and_report_it(penalty, gamma, lam, counts, reference):
    models = [
        fit(counts, penalty=penalty, gamma=gamma, lam=lam, solver=solver, max_iter=120)
        for solver in ("fast", "newton")
    ]
    gains = [reference.gain(model, counts) for model in models]
    assert gains[0] == pytest.approx(gains[1], rel=0.01)
    assert [model.objective_history_[-1] for model in models] == pytest.approx(gains, rel=1e-3)


@pytest.mark.parametrize("penalty", ["l1", "l2", None])
@pytest.mark.parametrize("n_words", [60, 700])
def test_newton_raises_the_objective_at_every_iteration(penalty, n_words, draw):
    model = fit(draw(n_words=n_words), penalty=penalty, gamma=1, solver="newton", max_iter=10)
    assert (np.diff(model.objective_history_) > 0).all()


def test_newton_meets_the_l1_optimality_conditions(draw, reference):
    counts, gamma = draw(60, 30, length=40), 6
    model = fit(counts, penalty="l1", gamma=gamma, solver="newton", max_iter=400)
    basis, vectors = model.components_.T, reference.vectors(model, counts)
    gradient = reference.residuals(counts, model.intercept_, basis, vectors).T @ vectors
    assert 0 < model.sparsity_ < 1
    assert np.abs(gradient[basis == 0]).max() <= 1.02 * gamma
    np.testing.assert_allclose(gradient[basis != 0], gamma * np.sign(basis[basis != 0]), rtol=0.02)


@pytest.mark.parametrize("solver", ["fast", "newton"])
def test_extraction_finds_the_optimum(solver, counts, reference):
    model = fit(counts, gamma=5, solver=solver, max_iter=15)
    exact = reference.vectors(model, counts)
    errors = np.linalg.norm(model.transform(counts) - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert np.median(errors) < 2e-3
    assert errors.max() < 0.03


@pytest.mark.parametrize("solver", ["fast", "newton"])
def test_l1_zeros_are_exact_and_grow_with_gamma(solver, counts):
    zeros = [
        (fit(counts, penalty="l1", gamma=gamma, solver=solver, max_iter=30).components_ == 0).mean()
        for gamma in (0.5, 5, 30)
    ]
    assert 0 < zeros[1] < zeros[2]
    assert zeros[0] < zeros[1]


def test_sampled_training_is_close_to_exact(draw, reference):
    counts = draw(300, 500, length=60)
    exact, sampled = (fit(counts, gamma=10, sample_size=size, max_iter=60) for size in (500, 100))
    assert reference.gain(sampled, counts) == pytest.approx(reference.gain(exact, counts), rel=0.02)


@pytest.mark.parametrize(("penalty", "gamma"), [("l1", 20), ("l2", 200)])
def test_only_one_combination_of_gamma_and_lambda_matters(penalty, gamma, counts):
    paper, unit = (
        fit(counts, penalty=penalty, gamma=gamma, lam=0.01),
        fit(counts, penalty=penalty, gamma=2, lam=1),
    )
    np.testing.assert_allclose(paper.components_, 0.1 * unit.components_, atol=1e-4)
    np.testing.assert_allclose(paper.transform(counts), 10 * unit.transform(counts), atol=1e-2)


@pytest.mark.parametrize("solver", ["fast", "newton"])
def test_stops_when_converged_and_reports_each_iteration(solver, counts):
    seen = []
    model = SMM(3, gamma=5, solver=solver, max_iter=500, tol=1e-3).fit(
        counts, callback=lambda *step: seen.append(step)
    )
    assert 3 <= model.n_iter_ < 500
    assert seen == list(enumerate(model.objective_history_, 1))


@pytest.mark.parametrize("gamma", [1, 4])
def test_the_last_l1_step_zeroes_what_a_proximal_newton_step_would(gamma, draw, reference, monkeypatch):
    counts = draw(150, 400, length=40)
    finished = fit(counts, penalty="l1", gamma=gamma, max_iter=6)
    monkeypatch.setattr(training, "finish_l1", lambda *_: None)
    model = fit(counts, penalty="l1", gamma=gamma, max_iter=6)
    basis, vectors = model.components_.T, reference.vectors(model, counts)
    residuals = reference.residuals(counts, model.intercept_, basis, vectors)
    pull = np.abs((counts.toarray() - residuals).T @ vectors**2 * basis + residuals.T @ vectors)
    assert not finished.components_.T[pull < 0.95 * gamma].any()
    np.testing.assert_array_equal(finished.components_.T[pull > 1.05 * gamma], basis[pull > 1.05 * gamma])
    assert finished.sparsity_ > model.sparsity_
    assert reference.gain(finished, counts) > reference.gain(model, counts)


def test_many_more_passes_under_a_weak_penalty_do_not_fit_rare_words_more_closely(draw):
    counts = draw(100, 3000, length=40)
    usual, long = (fit(counts, penalty="l1", gamma=10, lam=1e-4, max_iter=n) for n in (64, 400))
    assert np.abs(long.components_).sum() < 1.3 * np.abs(usual.components_).sum()
