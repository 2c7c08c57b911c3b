"""Each update written here, against its objective or another library."""

from math import exp, log

import numpy as np
import pytest
from scipy import integrate, optimize, sparse, special, stats
from sklearn.decomposition import non_negative_factorization

from textsmm.baselines.kernels import grouped, stc, threads
from textsmm.baselines.kernels.plsa import fit_plsa, fold_in
from textsmm.baselines.medstc import hinge_pulls
from textsmm.corpus import Documents
from textsmm.models import KINDS

PENALTIES = stc.Penalties(gamma=0.3, lam=0.2, rho=0.05)


def problem(n_documents=30, n_words=12, size=4):
    rng = np.random.default_rng(0)
    topics = np.ascontiguousarray(rng.dirichlet(np.full(n_words, 0.5), size).T, np.float32)
    shares = rng.dirichlet(np.full(size, 0.5), n_documents)
    counts = sparse.csr_matrix(rng.poisson(30 * shares @ topics.T), dtype=np.float32)
    return counts, topics, shares.astype(np.float32)


def word_loss(codes, counts, topics, theta):
    """STC's loss for the words of one document, as published."""
    means = (codes * topics).sum(axis=-1) + 0.001
    fit = (means - counts * np.log(means)).sum()
    return fit + PENALTIES.gamma * ((codes - theta) ** 2).sum() + PENALTIES.rho * codes.sum()


def least(loss, size):
    options = {"ftol": 1e-14, "maxfun": 10**5}
    return optimize.minimize(loss, np.ones(size), bounds=[(0, None)] * size, options=options)


def test_plsa_folds_in_as_scikit_learn_does():
    counts, topics, _ = problem()
    options = {"solver": "mu", "beta_loss": "kullback-leibler", "tol": 0, "max_iter": 7}
    codes = non_negative_factorization(counts, H=topics.T, n_components=4, update_H=False, **options)[0]
    np.testing.assert_allclose(fold_in(counts, topics, 7), codes / codes.sum(1, keepdims=True), atol=1e-5)


def test_plsa_reaches_the_likelihood_that_it_reports():
    counts, truth, shares = problem()
    curve = []
    topics = fit_plsa(counts, shares, 200, lambda _, value: curve.append(value))
    reached = counts.multiply(np.log(fold_in(counts, topics, 500) @ topics.T)).sum()
    assert curve[-1] == pytest.approx(reached, rel=1e-3)
    assert reached > counts.multiply(np.log(shares @ truth.T)).sum()


@pytest.mark.parametrize("seed", range(10))
def test_a_word_code_is_the_minimum(seed):
    rng = np.random.default_rng(seed)
    beta, theta = rng.uniform(size=(2, 6)).astype(np.float32) ** 3 * np.float32([[1], [seed]])
    beta[0] = 0
    count, code = np.float32(rng.integers(1, 6)), np.empty(6, np.float32)
    stc.word_code(count, beta, theta, PENALTIES, 0.0, code)
    np.testing.assert_allclose(code, least(lambda s: word_loss(s, count, beta, theta), 6).x, atol=2e-3)


@pytest.mark.parametrize("pull", [0.0, 0.3])
def test_a_document_code_is_the_joint_minimum(pull):
    counts, topics, shares = problem()
    row, codes, pulls = counts[0], shares[:1].copy(), np.float32([[pull, -pull, 0, pull]])

    def loss(values):
        theta, words = values[:4], values[4:].reshape(-1, 4)
        prior = PENALTIES.lam * theta @ theta - 2 * pulls[0] @ theta
        return word_loss(words, row.data, topics[row.indices], theta) + prior

    best = least(loss, 4 * (row.nnz + 1))
    stc.update_codes(row, topics, codes, PENALTIES, 100, pulls)
    np.testing.assert_allclose(codes[0], best.x[:4], atol=5e-3)
    reported = stc.update_topics(row.T.tocsr(), topics, codes, PENALTIES)[1]
    assert reported - 2 * pulls[0] @ codes[0] == pytest.approx(best.fun, abs=1e-2)


def test_topic_steps_alone_lower_the_stc_loss_and_stay_on_the_simplex():
    counts, topics, codes = problem()
    losses = []
    for _ in range(6):
        topics, loss = stc.update_topics(counts.T.tocsr(), topics, codes, PENALTIES)
        losses.append(loss)
    assert (np.diff(losses) < 0).all()
    np.testing.assert_allclose(topics.sum(axis=0), 1, rtol=1e-5)


def test_the_pull_is_minus_half_the_hinge_gradient():
    rng = np.random.default_rng(0)
    codes, weights, classes = rng.uniform(size=(20, 4)), rng.normal(size=(3, 4)), rng.integers(3, size=20)
    for code, label, pull in zip(codes, classes, hinge_pulls(codes, classes, weights, 0.7, 0.5), strict=True):

        def hinge(theta, label=label):
            return 0.7 * max(0.5 * (y != label) + (weights[y] - weights[label]) @ theta for y in range(3))

        np.testing.assert_allclose(-2 * pull, optimize.approx_fprime(code, hinge), atol=1e-5)


def test_the_grouped_bound_is_just_below_the_true_evidence():
    counts, topics, _ = problem(n_documents=3, size=3)
    layout = grouped.Layout(2, 1, 1, 0.5, 2.0, 3.0)
    bounds = grouped.infer(counts, topics, layout, 200, np.full(3, -1)).bounds
    for (row, group), bound in np.ndenumerate(bounds):

        def density(omega, row=row, group=group, bound=bound):
            mixed = omega * topics[:, group] + (1 - omega) * topics[:, 2]
            return stats.beta.pdf(omega, 2, 3) * exp((counts[row] @ np.log(mixed))[0] - bound)

        assert 0 < log(integrate.quad(density, 0, 1, epsrel=1e-3)[0]) < 1


def test_the_grouped_posterior_is_ldas_when_the_priors_form_one_dirichlet():
    counts, topics, _ = problem(size=6)
    layout, columns = grouped.Layout(2, 2, 2, 0.5, 1.0, 1.0), [2, 3, 4, 5]
    posterior = grouped.infer(counts, topics, layout, 300, np.ones(30))
    dense, beta = counts.toarray(), topics[:, columns].astype(float)
    gamma = 0.5 + np.tile(dense.sum(axis=1, keepdims=True) / 4, 4)
    for _ in range(300):
        logs = special.digamma(gamma) - special.digamma(gamma.sum(axis=1, keepdims=True))
        ratios = dense / (np.exp(logs) @ beta.T)
        gamma = 0.5 + np.exp(logs) * (ratios @ beta)
    bounds = (dense * np.log(np.exp(logs) @ beta.T)).sum(axis=1) + ((0.5 - gamma) * logs).sum(axis=1)
    bounds += (special.gammaln(gamma) - special.gammaln(0.5)).sum(axis=1) - special.gammaln(gamma.sum(axis=1))
    np.testing.assert_allclose(posterior.masses[:, 1], gamma - 0.5, atol=1e-2)
    np.testing.assert_allclose(posterior.bounds[:, 1], bounds, atol=1e-2)
    assert np.isneginf(posterior.bounds[:, 0]).all()
    expected = grouped.count_words(counts.T.tocsr(), topics, layout, np.tile([0.0, 1.0], (30, 1)), posterior)
    np.testing.assert_allclose(expected[:, columns], beta * (ratios.T @ np.exp(logs)), atol=2e-2)


@pytest.mark.parametrize("kind", ["plsa", "stc", "disclda", "mgctm"])
def test_training_improves_the_objective_on_any_number_of_threads(kind, monkeypatch):
    counts, _, shares = problem(n_documents=700, n_words=300)
    documents = Documents(counts, labels=shares.argmax(axis=1))
    options = {"n_clusters": 4} if kind == "mgctm" else {}
    curves = {1: [], 3: []}
    for n_threads, curve in curves.items():
        monkeypatch.setattr(threads, "cpu_count", lambda n=n_threads: n)
        model = KINDS[kind](n_components=10, max_iter=6, **options)
        model.fit(documents, lambda _, value, curve=curve: curve.append(value))
    assert curves[1] == curves[3]
    assert len(curve) == 6
    assert (np.diff(curve) > 0).all()
