import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from textsmm.classifiers import CLASSIFIERS, Features
from textsmm.corpus import Documents
from textsmm.errors import InputError
from textsmm.evaluation import GaussianClassifier, postprocess

NAMES = ["gaussian", "gaussian_uncertain", "naive_bayes", "logistic", "svm"]


def features(vectors, variances=None, prior_precision=1.0):
    variances = np.full(vectors.shape, 0.01) if variances is None else variances
    documents = Documents(sparse.csr_matrix((vectors.shape[0], 1)))
    return Features(documents, vectors, variances, prior_precision=prior_precision)


def fit(name, X, y, *posterior):
    classes, codes = np.unique(y, return_inverse=True)
    return CLASSIFIERS[name].fit(features(X, *posterior), codes, classes.tolist(), postprocess="none")


def predict(classifier, X):
    return classifier.labels_of(classifier.probabilities(features(X)))


@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("shape", ["plain", "proportions", "dead column", "tiny values"])
def test_gaussian_is_linear_discriminant_analysis_on_a_large_corpus(blobs, n_classes, shape):
    X, y = blobs(4000, n_classes=n_classes)
    X = {
        "plain": X,
        "proportions": softmax(X, axis=1),
        "dead column": np.c_[X, np.zeros(len(X))],
        "tiny values": X * 1e-9,
    }[shape]
    ours = GaussianClassifier().fit(X[:3000].astype(np.float32), y[:3000])
    reference = LinearDiscriminantAnalysis().fit(X[:3000], y[:3000])
    np.testing.assert_allclose(ours.predict_proba(X[3000:]), reference.predict_proba(X[3000:]), atol=2e-3)


def test_gaussian_is_a_scikit_learn_classifier():
    check_estimator(GaussianClassifier(), on_skip=None)


@pytest.mark.parametrize("n_documents", [30, 100, 104, 130])
def test_shrinkage_rescues_a_corpus_with_as_many_dimensions_as_documents(blobs, n_documents):
    train, test = blobs(n_documents, 100, distance=0.35), blobs(1000, 100, seed=1, distance=0.35)
    accuracy = GaussianClassifier().fit(*train).score(*test)
    assert accuracy > LinearDiscriminantAnalysis().fit(*train).score(*test) + 0.05
    assert accuracy > 0.6


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("labels", ["abc", "aab"])
def test_classes_of_one_member_are_learnt(name, labels):
    X = np.array([[1.0, 0, 0], [0.9, 0.5, 0], [0, 0, 1]])
    assert "".join(predict(fit(name, X, list(labels)), X)) == labels


@pytest.mark.parametrize("name", NAMES)
def test_identical_vectors_give_finite_probabilities(name):
    model = fit(name, np.zeros((4, 3)), [0, 0, 0, 1])
    np.testing.assert_allclose(model.probabilities(features(np.ones((1, 3)))).sum(), 1)


@pytest.mark.parametrize(
    ("name", "container"), [*((name, np.asarray) for name in NAMES), ("svm", sparse.csr_matrix)]
)
def test_an_empty_document_gets_the_priors(blobs, name, container):
    X, y = blobs(300)
    model = fit(name, container(np.abs(X + 5)), y)
    np.testing.assert_allclose(
        model.probabilities(features(container(np.zeros((1, 8)))))[0], np.bincount(y) / 300
    )


@pytest.mark.parametrize("n_classes", [2, 4])
def test_library_classifiers_predict_as_scikit_learn_does(blobs, n_classes):
    X, y = blobs(300, n_classes=n_classes)
    X = postprocess(sparse.csr_matrix(np.maximum(X + 1, 0)), "unit")
    for name, reference in [("svm", LinearSVC()), ("naive_bayes", MultinomialNB(alpha=0.1))]:
        assert np.array_equal(predict(fit(name, X, y), X), reference.fit(X, y).predict(X))


def test_logistic_regression_does_not_depend_on_the_scale_of_the_vectors(blobs):
    X, y = blobs(300, n_classes=2)
    small, large = (fit("logistic", s * X, y).probabilities(features(s * X)) for s in (1e-3, 1e3))
    np.testing.assert_allclose(small, large, atol=1e-3)
    assert np.mean(small.argmax(axis=1) == y) > 0.85


def test_a_covariance_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="choose the svm"):
        GaussianClassifier().fit(sparse.eye(4, 2_000_000, format="csr"), [0, 0, 1, 1])


def test_fitting_does_not_copy_the_vectors():
    X = np.random.default_rng(0).random((400_000, 100), dtype=np.float32)
    tracemalloc.start()
    GaussianClassifier().fit(X, np.arange(len(X)) % 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2


def posteriors(X, prior_precision, seed):
    """What a Bayesian model makes of noisy sightings of X, some of them very poor."""
    rng = np.random.default_rng(seed)
    precisions = 10 ** rng.uniform(-1.5, 1.5, (len(X), 1)) * rng.uniform(0.8, 1.2, X.shape)
    seen = X + rng.normal(size=X.shape) / np.sqrt(precisions)
    variances = 1 / (precisions + prior_precision)
    return variances * precisions * seen, variances, seen, precisions


def test_uncertain_classifier_recovers_the_classes_behind_the_noise(blobs):
    (X, y), (X_test, y_test) = blobs(4000), blobs(1000, seed=1)
    means, variances, *_ = posteriors(X, 2.0, 2)
    model = fit("gaussian_uncertain", means, y, variances, 2.0)
    truth = LinearDiscriminantAnalysis(store_covariance=True).fit(X, y)
    np.testing.assert_allclose(model.arrays["means"], truth.means_, atol=0.15)
    np.testing.assert_allclose(model.arrays["covariance"], truth.covariance_, atol=0.2)

    test_means, test_variances, seen, precisions = posteriors(X_test, 2.0, 3)
    probabilities = model.probabilities(features(test_means, test_variances, 2.0))
    plain = GaussianClassifier().fit(means, y).predict_proba(test_means)
    assert log_loss(y_test, probabilities) < log_loss(y_test, plain) - 0.03
    for row in range(5):
        covariance = model.arrays["covariance"] + np.diag(1 / precisions[row])
        densities = [
            multivariate_normal(mean, covariance).logpdf(seen[row]) for mean in model.arrays["means"]
        ]
        np.testing.assert_allclose(
            probabilities[row], softmax(densities + np.log(model.arrays["priors"])), atol=1e-9
        )
    np.testing.assert_allclose(
        model.probabilities(features(np.zeros((1, 8)), np.full((1, 8), 0.4), 2.0))[0], model.arrays["priors"]
    )


def test_a_class_of_short_documents_keeps_its_mean(blobs):
    X, y = blobs(6000)
    precisions = np.where(y == 3, 0.05, 20.0)[:, None] * np.ones(8)
    seen = X + np.random.default_rng(2).normal(size=X.shape) / np.sqrt(precisions)
    variances = 1 / (precisions + 1)
    model = fit("gaussian_uncertain", variances * precisions * seen, y, variances)
    np.testing.assert_allclose(model.arrays["means"][3], seen[y == 3].mean(axis=0), atol=0.1)
