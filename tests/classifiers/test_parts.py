"""The solver, the folds, the calibration and the spreading of labels, each against a known answer."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from textsmm.classifiers import calibration
from textsmm.classifiers.folds import N_FOLDS, assign_folds
from textsmm.classifiers.thresholds import chosen_labels, fit_thresholds
from textsmm.classifiers.words import svm
from textsmm.classifiers.words.few_labels import does_harm, spread_labels


@pytest.mark.parametrize("odds", [False, True])
def test_the_solver_reaches_liblinears_weights_at_each_cost(odds, monkeypatch):
    monkeypatch.setattr(svm, "MAX_PASSES", 500)
    random = np.random.default_rng(0)
    terms = sparse.random(120, 40, 0.15, "csr", np.float32, random)
    design = svm.Design(terms, 0.3 * random.standard_normal((120, 3), np.float32))
    rows, members = np.arange(20, 120), random.random((100, 3)) < [0.1, 0.3, 0.5]
    factors = svm.penalty_factors(terms, rows, np.where(members, np.float32(1), np.float32(-1)))
    scales = np.sqrt(factors) if odds else np.ones_like(factors)
    costs = [0.2, 2.0]
    for cost, (w, u) in zip(
        costs, svm.train(design, rows, members, costs, odds=odds, tolerance=1e-6), strict=True
    ):
        for c in range(3):
            X = np.hstack([terms[rows].toarray() * scales[:, c], design.vectors[rows]]).astype(float)
            expected = LinearSVC(C=cost, fit_intercept=False, tol=1e-8).fit(X, members[:, c]).coef_[0]
            assert np.allclose(w[:, c], expected[:40] * scales[:, c], atol=1e-3)
            assert np.allclose(u[:, c], expected[40:], atol=1e-3)


def test_a_telling_feature_is_penalised_less_than_a_common_one():
    inside = np.arange(1000) < 200
    terms = sparse.csr_matrix(np.column_stack([inside, np.ones(1000)]), dtype=np.float32)
    telling, common = svm.penalty_factors(
        terms, np.arange(1000), np.where(inside, 1, -1).astype("f4")[:, None]
    )
    assert telling > 1 > 100 * common
    assert (200 * telling + 1000 * common) / 1200 == pytest.approx(1, 1e-4)


def test_copies_and_quotations_share_a_fold_and_the_rest_are_stratified():
    terms = np.kron(np.eye(100), np.ones(20))
    strata = np.arange(100) % 4
    folds = assign_folds(sparse.csr_matrix(terms), strata)
    assert np.unique(folds * 4 + strata, return_counts=True)[1].tolist() == [5] * 4 * N_FOLDS
    terms[50:80] += terms[:30] * (np.arange(2000) % 2)
    terms[80:90] = terms[90:] = terms[90:] * (np.arange(2000) % 20 == 0)
    folds = assign_folds(sparse.csr_matrix(terms), strata)
    assert np.array_equal(folds[50:80], folds[:30]) and np.array_equal(folds[80:90], folds[90:])
    assert len(set(folds)) == N_FOLDS


def test_calibration_finds_the_slopes_that_made_the_labels():
    random, sure = np.random.default_rng(0), np.ones(20_000)
    scores = random.normal(-0.6, 0.5, (20_000, 4))
    probabilities = calibration.multiclass_probabilities(scores, np.array([5.0, 1.5, 0]), sure)
    members = np.eye(4, dtype=bool)[(random.random((20_000, 1)) > probabilities.cumsum(axis=1)).sum(axis=1)]
    found, _ = calibration.fit_scaling(scores, members, sure, calibration.SCALING)
    assert found == pytest.approx([5, 1.5, 0], abs=0.15)

    slopes, priors = np.array([3, 1, 0.5, 1.5]), np.array([0.02, 0.1, 0.3, 0.6])
    members = random.random(scores.shape) < calibration.multilabel_probabilities(scores, slopes, priors, sure)
    assert calibration.fit_slopes(scores, members, priors)[0] == pytest.approx(slopes, abs=0.15)


def test_without_held_out_documents_the_slopes_are_the_usual_ones():
    nothing = np.zeros((0, 3)), np.zeros((0, 3), bool)
    assert calibration.fit_scaling(*nothing, np.zeros(0), calibration.SCALING)[0] == pytest.approx(
        [8, 4, 0.102]
    )
    assert tuple(calibration.fit_slopes(*nothing, np.full(3, 0.5))[0]) == calibration.SLOPES


def test_thresholds_raise_the_f1_of_rare_labels():
    random, sizes = np.random.default_rng(0), np.array([2000, 500, *[8] * 10])
    probabilities = random.random((4000, 12)) ** 8 * np.where(sizes > 8, 1, 0.3)
    probabilities[:, 0] = 0.9
    members = random.random(probabilities.shape) < probabilities
    thresholds = fit_thresholds(probabilities, members, sizes)
    tuned, plain = (
        f1_score(members, chosen_labels(probabilities, at), average="macro", zero_division=0)
        for at in (thresholds, 0.5)
    )
    assert tuned > plain + 0.1


def test_labels_spread_without_a_small_class_taking_over_a_large_one():
    random, truth = np.random.default_rng(0), np.repeat([0, 1, 2], [1800, 100, 100])
    vectors = 3.5 * np.eye(20)[truth] + random.standard_normal((2000, 20))
    labels = np.where(np.isin(np.arange(2000), [0, 1, 1800, 1801, 1900, 1901]), truth, -1)
    means = np.array([vectors[labels == c].mean(axis=0) for c in range(3)])
    scores = -((vectors[:, None] - means) ** 2).sum(axis=2) / 200
    spread = spread_labels(vectors, scores, labels)
    assert np.mean(scores.argmax(axis=1) == truth) < 0.95 < 0.96 < np.mean(spread == truth)
    assert np.bincount(spread)[1:] == pytest.approx([100, 100], abs=40)
    assert np.array_equal(spread[labels >= 0], labels[labels >= 0])


@pytest.mark.parametrize(
    ("won", "lost", "harm"), [(0, 0, False), (9, 2, False), (4, 6, False), (2, 12, True)]
)
def test_harm_is_a_loss_beyond_chance(won, lost, harm):
    right_with = np.repeat([True, False, True], [won, lost, 50])
    assert does_harm(right_with, np.repeat([False, True, True], [won, lost, 50])) == harm
