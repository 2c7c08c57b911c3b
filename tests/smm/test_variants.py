import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from textsmm import SMM, BayesianSMM, SupervisedSMM, TextModel
from textsmm.errors import InputError


def test_uncertainty_falls_with_length_from_the_priors(counts):
    model, rng = BayesianSMM(3, lam=4).fit(counts), np.random.default_rng(0)
    frequencies = np.exp(model.intercept_.astype(float))
    documents = rng.multinomial([0, 3, 30, 300, 3000], frequencies / frequencies.sum())
    means, variances = model.transform_posterior(documents)
    np.testing.assert_allclose(variances[0], 1 / 4)
    assert (np.diff(variances, axis=0) < 0).all()
    np.testing.assert_array_equal(means, model.transform(documents))


def test_posterior_is_close_to_numerical_integration(draw):
    counts = draw(n_components=1, length=30)
    model = BayesianSMM(1).fit(counts)
    grid = np.linspace(-8, 8, 4001)
    logs = np.log(softmax(model.intercept_ + np.outer(grid, model.components_[0]), axis=1))
    posterior = softmax(counts @ logs.T - 0.5 * grid**2, axis=1)
    true_means = posterior @ grid
    true_deviations = np.sqrt(posterior @ grid**2 - true_means**2)
    means, variances = (part.ravel() for part in model.transform_posterior(counts))
    assert np.abs((means - true_means) / true_deviations).max() < 0.5
    assert np.median(np.sqrt(variances) / true_deviations) == pytest.approx(1, abs=0.15)


@pytest.fixture(scope="module")
def faint_classes():
    """Six strong directions that say nothing of the class, and a faint one that does."""
    rng, labels = np.random.default_rng(0), np.arange(900) % 2
    logits = 0.5 * rng.normal(size=(900, 6)) @ rng.normal(size=(6, 150)) + 0.2 * np.outer(
        2 * labels - 1, rng.normal(size=150)
    )
    return rng.multinomial(150, softmax(logits, axis=1)), labels


def accuracy(model, counts, labels):
    vectors = model.transform(counts)
    return LinearDiscriminantAnalysis().fit(vectors[:600], labels[:600]).score(vectors[600:], labels[600:])


@pytest.mark.parametrize("n_labelled", [600, 200])
def test_labels_bring_a_faint_direction_into_the_subspace(faint_classes, n_labelled):
    counts, labels = faint_classes
    shown = np.where(np.arange(600) < n_labelled, labels[:600], -1)
    without = accuracy(SMM(5).fit(counts[:600]), counts, labels)
    assert accuracy(SupervisedSMM(5).fit(counts[:600], shown), counts, labels) > without + 0.15


def test_labels_may_be_names_with_gaps(counts):
    codes = np.arange(120) % 3 - 1
    named = SupervisedSMM(3).fit(counts, [[None, "a", "b"][code + 1] for code in codes])
    assert list(named.classes_) == ["a", "b"]
    np.testing.assert_array_equal(named.components_, SupervisedSMM(3).fit(counts, codes).components_)
    with pytest.raises(InputError, match="'c' was not in the first fit"):
        named.partial_fit(counts, ["c"] * 120)
    with pytest.raises(InputError, match="no document has a label"):
        SupervisedSMM(3).fit(counts, [-1] * 120)


@pytest.mark.parametrize(
    ("names", "classes"),
    [
        ([-1, 1], [-1, 1]),
        ([-1.0, 1.0, np.nan], [-1, 1]),
        (np.array(["-1", "1"]), ["-1", "1"]),
        ([0, 1, -1], [0, 1]),
        (np.array(["a", "b", -1]), ["a", "b"]),
        (np.array(["a", "b", -1.0]), ["a", "b"]),
        (["a", "b", -1], ["a", "b"]),
    ],
)
def test_minus_one_marks_no_label_except_opposite_plus_one(counts, names, classes):
    places = np.arange(120) % len(names)
    labels, codes = [names[place] for place in places], np.array([0, 1, -1])[places]
    labels = np.array(labels) if isinstance(names, np.ndarray) else labels
    model, expected = SupervisedSMM(3).fit(counts, labels), SupervisedSMM(3).fit(counts, codes)
    assert model.classes_.tolist() == classes
    np.testing.assert_array_equal(model.components_, expected.components_)
    # A later batch is read as the first was, though it lacks the first class.
    rows = np.flatnonzero(places)
    model.partial_fit(counts[rows], [labels[row] for row in rows])
    np.testing.assert_array_equal(
        model.components_, expected.partial_fit(counts[rows], codes[rows]).components_
    )


@pytest.mark.parametrize("names", [[0, -1], [1, None], ["a", "a"]])
def test_one_class_is_refused_since_it_would_supervise_nothing(counts, names):
    with pytest.raises(InputError, match="only one class"):
        SupervisedSMM(3).fit(counts, names * 60)


@pytest.mark.parametrize("n_docs", [100, 50])
def test_a_bayesian_model_of_few_documents_labels_nearly_as_the_default_does(shared_data, n_docs):
    table = pd.read_csv(shared_data.parent / "faults/r8-100.csv")[:n_docs]
    test = pd.read_csv(shared_data / "r8/test.txt", sep="\t", names=["label", "text"])[::4]
    default, bayesian = (
        np.mean(TextModel.fit(table.text, table.label, estimator=estimator).predict(test.text) == test.label)
        for estimator in (SMM(), BayesianSMM())
    )
    assert bayesian > default - 0.04 > 0.7
