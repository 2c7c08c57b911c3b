import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from textsmm.baselines.tfidf import TfIdf
from textsmm.corpus import Documents


def test_the_rivals_tfidf_is_scikit_learns_but_for_one_document_of_smoothing():
    counts = sparse.csr_matrix(np.random.default_rng(0).poisson(3 / np.arange(1, 61), (500, 60)))
    found = TfIdf().fit(Documents(counts)).transform(Documents(counts))
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    np.testing.assert_allclose(found.toarray(), expected.toarray(), rtol=1 / 500)
