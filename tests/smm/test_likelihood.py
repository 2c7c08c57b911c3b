import numpy as np
import pytest
from scipy.special import logsumexp

from textsmm.smm.inference import Points, Posteriors, Subspace
from textsmm.smm.kernels import exact
from textsmm.smm.kernels.sparse import as_rows
from textsmm.smm.likelihood import Block, Words, summed
from textsmm.smm.objective import Penalty
from textsmm.smm.priors import ClassPrior, StandardPrior
from textsmm.smm.running.threads import threads
from textsmm.smm.sampling import Sampler, everything


@pytest.fixture
def point(counts):
    rng = np.random.default_rng(1)
    shapes = [(counts.shape[1],), (counts.shape[1], 3), (counts.shape[0], 3)]
    return [0.5 * rng.standard_normal(shape, np.float32) for shape in shapes]


def finite_differences(function, at):
    at, slopes = at.astype(float), np.zeros(at.shape)
    for index in np.ndindex(at.shape):
        nudge = np.zeros(at.shape)
        nudge[index] = 1e-5
        slopes[index] = (function(at + nudge) - function(at - nudge)) / 2e-5
    return slopes


def gradients(counts, offsets, basis, vectors, sample):
    block = Block(as_rows(counts), Words(basis, offsets, sample), vectors)
    residuals = block.residuals(block.all_docs)
    in_basis = summed([block.sum_over_documents(residuals.pairs, vectors)], basis)
    return residuals, block.sum_over_words(block.all_docs, residuals.pairs), in_basis


def test_value_and_gradients_match_finite_differences(counts, point, reference):
    offsets, basis, vectors = point
    residuals, in_vectors, in_basis = gradients(counts, *point, everything(len(basis)))
    assert residuals.likelihoods.sum() == pytest.approx(
        reference.likelihood(counts, offsets, basis.astype(float), vectors), rel=1e-6
    )
    slopes = finite_differences(lambda w: reference.likelihood(counts, offsets, basis, w), vectors)
    np.testing.assert_allclose(in_vectors, slopes, atol=1e-3)
    slopes = finite_differences(lambda t: reference.likelihood(counts, offsets, t, vectors), basis)
    np.testing.assert_allclose(in_basis, slopes, atol=1e-3)


def test_sampled_normaliser_is_unbiased_and_its_gradient_nearly(counts, point, reference):
    offsets, basis, vectors = point
    sampler, rng = Sampler(np.exp(offsets), 25), np.random.default_rng(0)
    draws = [gradients(counts, *point, sampler.draw(rng.random(25))) for _ in range(1000)]
    observed = (counts.toarray() * (offsets + vectors @ basis.T)).sum(axis=1)
    logs = [(observed - residuals.likelihoods) / counts.sum(axis=1) for residuals, _, _ in draws]
    normalisers = np.exp(logs).mean(axis=0)
    np.testing.assert_allclose(normalisers, np.exp(offsets + vectors @ basis.T).sum(axis=1), rtol=0.01)
    true = reference.residuals(counts, *point).T @ vectors
    assert np.linalg.norm(np.mean([draw[2] for draw in draws], axis=0) - true) < 0.05 * np.linalg.norm(true)


@pytest.mark.parametrize(
    ("n_docs", "n_words", "size", "spread"),
    [(1, 1, 1, 1), (5, 129, 1, 1), (64, 128, 7, 1), (1100, 300, 20, 1), (70, 700, 3, 100)],
)
def test_the_tiled_pass_matches_float64(n_docs, n_words, size, spread, draw, reference):
    """The sizes end on and past a tile's edge, and the last case has logits in the hundreds."""
    counts, rng = draw(n_docs, n_words, length=3), np.random.default_rng(0)
    offsets, basis, vectors = (
        rng.standard_normal(shape, np.float32) for shape in [n_words, (n_words, size), (n_docs, size)]
    )
    vectors *= spread
    with threads(2) as pool:
        found = exact.evaluate_on(pool, counts, basis, offsets, vectors, in_vectors=True, in_basis=True)
    point = offsets, basis.astype(float), vectors
    residuals = reference.residuals(counts, *point)
    assert found.likelihoods.sum() == pytest.approx(reference.likelihood(counts, *point), rel=1e-5, abs=1e-5)
    logits = offsets + vectors @ point[1].T
    np.testing.assert_allclose(found.log_normalisers, logsumexp(logits, axis=1), atol=1e-5 * spread)
    np.testing.assert_allclose(found.in_vectors, residuals @ basis, atol=1e-3)
    np.testing.assert_allclose(found.in_basis, residuals.T @ vectors, atol=1e-3 * spread)


@pytest.mark.parametrize("seed", range(20))
def test_chances_fill_the_sample(seed):
    rng = np.random.default_rng(seed)
    importance = rng.pareto(0.7, 50) * (rng.random(50) < 0.8)
    size = int(rng.integers(1, 50))
    sampler = Sampler(importance, size)
    assert sampler.chances.sum() == pytest.approx(size)
    assert 0 < sampler.chances.min() <= sampler.chances.max() <= 1
    assert set(np.flatnonzero(sampler.chances == 1)) <= set(sampler.draw(rng.random(size)).items)


@pytest.mark.parametrize("kind", [Points, Posteriors])
@pytest.mark.parametrize("labelled", [False, True])
def test_objective_and_basis_gradient_of_each_inference_and_prior(kind, labelled, counts, point):
    offsets, basis, vectors = point
    codes = np.arange(len(vectors)) % 3 - 1
    prior = ClassPrior.of(codes, 2, 3, distance=4) if labelled else StandardPrior()
    means = labelled * np.array([[2, -2, 0], [-2, 2, 0], [0, 0, 0]])[codes]
    variances = np.random.default_rng(0).uniform(0.1, 0.9, vectors.shape).astype(np.float32) * (
        kind is Posteriors
    )

    def bound(t):
        logits = offsets + vectors @ t.T
        normalisers = np.log(np.exp(logits + 0.5 * variances @ np.square(t).T).sum(axis=1))
        divergence = np.square(vectors - means).sum() + (
            (variances - np.log(variances) - 1).sum() if variances.any() else 0
        )
        return (counts.toarray() * logits).sum() - counts.sum(axis=1) @ normalisers - 0.5 * divergence

    words, state = Words(basis, offsets, everything(len(basis))), np.stack([vectors, variances])
    documents = kind(as_rows(counts), Subspace.of(basis, offsets), words, state, prior)
    gradient, objective = documents.gradient_and_objective()
    assert objective == pytest.approx(bound(basis.astype(float)), rel=1e-5)
    np.testing.assert_allclose(summed(gradient, basis), finite_differences(bound, basis), atol=5e-3)


def test_pseudo_gradient_is_equation_9():
    basis, gradient = np.array([[0.0, 0, 0, 1, -1]]), np.array([[-3.0, 3, 1, 1, 1]])
    np.testing.assert_array_equal(Penalty(l1=2).pseudo_gradient(basis, gradient), [[-1, 1, 0, -1, 3]])
