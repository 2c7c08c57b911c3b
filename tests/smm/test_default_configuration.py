"""SMM as users get it, with tf-idf and a sampled normaliser, against float64 and the whole vocabulary."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import normalize

from textsmm import SMM


def weighted(training, counts):
    """The weighting as docs/model.md gives it."""
    frequencies = np.bincount(training.indices, minlength=training.shape[1])
    idf = np.log((2 + training.shape[0]) / (1 + frequencies)) * (frequencies > 0)
    dense = counts.toarray().astype(float)
    dense = (
        np.where(dense > 0, 1 + np.log(np.maximum(dense, 1)), 0) * idf / np.average(idf, weights=frequencies)
    )
    usual_length = training.nnz / training.shape[0]
    return sparse.csr_array(dense * np.sqrt(usual_length / dense.sum(axis=1, keepdims=True)))


@pytest.fixture(scope="module", params=["drawn", pytest.param("r8", marks=pytest.mark.slow)])
def fitted(request, draw):
    """A model, its training counts, and documents to check: seen, new, and the shortest and longest."""
    if request.param == "drawn":
        counts, size = sparse.vstack([draw(200, 8000, 8, length) for length in (20, 100, 600)], "csr"), 12
    else:
        lines = (request.getfixturevalue("shared_data") / "r8/train.txt").read_text().splitlines()
        counts, size = CountVectorizer().fit_transform(line.split("\t")[1] for line in lines[:2500]), 100
    rng = np.random.default_rng(0)
    training = counts[rng.random(counts.shape[0]) < 0.7]
    by_length = np.argsort(counts @ np.ones(counts.shape[1]))
    rows = [*by_length[:10], *by_length[-10:], *rng.choice(counts.shape[0], 80, replace=False)]
    model = SMM(size).fit(training)
    assert model.sample_size_ < counts.shape[1] / 3
    return model, training, counts[rows]


def test_the_weighting_is_the_documented_one(fitted):
    model, training, counts = fitted
    np.testing.assert_allclose(model.weighting_(counts).toarray(), weighted(training, counts).toarray(), 1e-5)


def test_every_vector_is_the_weighted_counts_times_the_encoder(fitted):
    model, training, counts = fitted
    exact = weighted(training, counts) @ model.encoder_.T.astype(float)
    errors = np.linalg.norm(model.transform(counts) - exact, axis=1) / np.linalg.norm(exact, axis=1)
    assert errors.max() < 1e-5


def test_the_median_and_the_worst_document_get_nearly_their_exact_ivector(fitted, reference):
    default, training, counts = fitted
    model = SMM(default.n_components, embedding="ivector").fit(training)
    np.testing.assert_array_equal(model.components_, default.components_)
    found, exact = model.transform(counts), reference.vectors(model, weighted(training, counts))
    errors = np.linalg.norm(found - exact, axis=1) / np.linalg.norm(exact, axis=1)
    cosines = (normalize(found) * normalize(exact)).sum(axis=1)
    assert np.median(errors) < 0.03
    assert errors.max() < 0.08
    assert cosines.min() > 0.997


def test_training_gains_nearly_what_it_would_with_every_word(fitted, reference):
    model, training, counts = fitted
    exact = SMM(model.n_components, sample_size=training.shape[1]).fit(training)
    gains = [reference.document_gains(each, weighted(training, counts)) for each in (model, exact)]
    ratios = gains[0] / gains[1]
    assert gains[0].sum() == pytest.approx(gains[1].sum(), rel=0.005)
    assert np.median(ratios) > 0.995
    assert ratios.min() > 0.93
