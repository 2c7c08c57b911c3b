"""A document's label and words do not depend on how many documents come with it."""

import numpy as np
import pytest
from scipy import sparse

import textsmm
from textsmm.textmodel.labelling import _largest


@pytest.mark.parametrize("n_terms", [0, 1, 3, 50])
def test_the_largest_terms_are_those_of_a_plain_sort(n_terms):
    pulls = np.random.default_rng(n_terms).integers(-3, 4, (40, 12)).astype(np.float32)
    pulls[[0, 7, -1]] = 0
    terms = list("abcdefghijkl")
    expected = []
    for row in pulls.tolist():
        total = sum(pull for pull in row if pull > 0)
        ranked = sorted(zip(terms, row, strict=True), key=lambda pair: -pair[1])
        expected.append([(term, pull / total) for term, pull in ranked[:n_terms] if pull > 0])
    assert _largest(sparse.csr_matrix(pulls), terms, n_terms) == expected
    assert _largest(sparse.csr_matrix((2, 12), dtype=np.float32), terms, n_terms) == [[], []]


def test_blocks_of_documents_and_two_models_do_not_mix(monkeypatch):
    texts = ["wheat harvest", "oil wells", "harvest of wheat", "", "oil prices fall", "wheat prices"] * 4
    labels = ["grain", "crude", "grain", "grain", "crude", "grain"] * 4
    model = textsmm.TextModel.fit(texts, labels, n_components=2)
    other = textsmm.TextModel.fit([*texts[:12], "zinc mines"], [*labels[:12], "crude"], n_components=2)
    features = model.features(texts)
    whole, by_other = model.predict_proba(features), other.predict_proba(model.features(texts))
    np.testing.assert_array_equal(other.predict_proba(features), by_other)

    fives = [slice(start, start + 5) for start in range(0, len(texts), 5)]
    monkeypatch.setattr("textsmm.classifiers.base.blocks", lambda *_: fives)
    np.testing.assert_allclose(model.predict_proba(texts), whole, atol=1e-6)
