import numpy as np
import pytest
from scipy import sparse

from textsmm.baselines.ppca import PPCA
from textsmm.corpus import Documents
from textsmm.errors import InputError


@pytest.mark.parametrize("shape", [(60, 12), (12, 60)])
def test_vectors_are_the_posterior_means_of_the_published_solution(shape):
    """Tipping and Bishop's equations 6 to 8, from the dense covariance."""
    counts = np.random.default_rng(0).poisson(2, shape).astype(float)
    values, axes = np.linalg.eigh(np.cov(counts.T, bias=True))
    noise = values[:-3].mean()
    loadings = (axes[:, -3:] * np.sqrt(values[-3:] - noise))[:, ::-1]
    means = (
        (counts - counts.mean(axis=0)) @ loadings @ np.linalg.inv(loadings.T @ loadings + noise * np.eye(3))
    )
    documents = Documents(sparse.csr_matrix(counts))
    vectors = PPCA(n_components=3, weighting="counts").fit(documents).transform(documents)
    np.testing.assert_allclose(vectors * np.sign(vectors[0] * means[0]), means, atol=1e-5)


def test_counts_too_large_to_be_dense_are_fitted():
    size = 100_000  # 80 GB as a dense matrix
    counts = sparse.diags(np.r_[900.0, 500.0, np.ones(size - 2)], format="csr")
    weights = PPCA(n_components=2, weighting="counts").fit(Documents(counts)).word_weights()
    assert abs(weights).argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("counts", [[[1, 2]], [[1], [2]], [[1, 2], [1, 2]]])
def test_counts_with_nothing_to_explain_are_refused(counts):
    with pytest.raises(InputError, match="two documents that differ"):
        PPCA().fit(Documents(sparse.csr_matrix(counts)))
