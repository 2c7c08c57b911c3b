"""The paper's model on the paper's corpus."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

from textsmm import SMM
from textsmm.corpus import CorpusOptions, VocabularyOptions, prepare

pytestmark = pytest.mark.slow


def test_the_papers_model_reaches_the_papers_scores_with_the_right_vectors(shared_data, reference):
    data = prepare(CorpusOptions(source="20newsgroups-paper"), VocabularyOptions())
    model = SMM(100, penalty="l1", gamma=10, lam=1e-4, weighting="counts").fit(data.counts[data.train])
    vectors = model.transform(data.counts)

    classifier = LinearDiscriminantAnalysis().fit(vectors[data.train], data.labels[data.train])
    assert classifier.score(vectors[data.test], data.labels[data.test]) >= 0.7546
    clusterings = [KMeans(20, n_init=1, random_state=seed).fit_predict(vectors) for seed in range(5)]
    assert np.mean([normalized_mutual_info_score(data.labels, found) for found in clusterings]) >= 0.58

    rows = np.random.default_rng(0).choice(len(vectors), 40, replace=False)
    cosines = (normalize(vectors[rows]) * normalize(reference.vectors(model, data.counts[rows]))).sum(axis=1)
    assert np.median(cosines) >= 0.99
    alone = np.vstack([model.transform(data.counts[[row]]) for row in rows])
    assert (np.linalg.norm(alone - vectors[rows], axis=1) <= 1e-3 * np.linalg.norm(alone, axis=1)).all()
    assert 0.1 < model.sparsity_ < 0.3  # The paper's Table 2 has 0.22.
