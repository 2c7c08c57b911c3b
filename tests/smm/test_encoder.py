import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from textsmm import SMM, read_corpus
from textsmm.smm import defaults, encoder
from textsmm.smm.running.threads import threads

FILLERS, SUBJECT_WORDS = 30, 40


def titles(n_docs, subjects=range(6), seed=0):
    """Five common words that say nothing, and three of the title's subject."""
    rng = np.random.default_rng(seed)
    labels = rng.choice(subjects, n_docs)
    own = FILLERS + SUBJECT_WORDS * labels[:, None] + rng.integers(SUBJECT_WORDS, size=(n_docs, 3))
    words = np.hstack([rng.integers(FILLERS, size=(n_docs, 5)), own])
    entries = np.ones(words.size, np.float32), (np.arange(n_docs).repeat(8), words.ravel())
    return sparse.csr_array(entries, shape=(n_docs, FILLERS + 6 * SUBJECT_WORDS)), labels


def precision(model, counts, labels):
    search = NearestNeighbors(n_neighbors=10, metric="cosine").fit(model.transform(counts))
    return (labels[search.kneighbors(return_distance=False)] == labels[:, None]).mean()


def test_real_titles_get_better_neighbours_than_from_ivectors_or_lsa(shared_data):
    corpus = read_corpus(shared_data / "stackoverflow/titles.tsv")
    rows = np.random.default_rng(0).permutation(len(corpus))[:8000]
    counts = CountVectorizer(min_df=2).fit_transform(corpus.texts)[rows]
    new = counts[5000:], np.array(corpus.labels)[rows[5000:]]
    lsa = make_pipeline(TfidfTransformer(sublinear_tf=True), TruncatedSVD(100, random_state=0))
    ours, *others = (precision(m.fit(counts[:5000]), *new) for m in (SMM(), SMM(embedding="ivector"), lsa))
    assert ours > max(others) + 0.05


def test_words_that_say_nothing_get_short_rows():
    model = SMM(40).fit(titles(1500)[0])
    lengths = np.linalg.norm(model.encoder_, axis=0)
    assert lengths[:FILLERS].max() < 0.5 * np.median(lengths[FILLERS:])


@pytest.mark.parametrize("seed", range(3))
def test_topicality_is_the_mean_cosine_between_a_words_contexts(seed, draw):
    counts = draw(50, 25, length=4, seed=seed)
    table = np.random.default_rng(seed).normal(size=(25, 4)).astype(np.float32)
    dense, contexts = counts.toarray().astype(float), []
    for word in range(25):
        others = dense[(dense[:, word] > 0) & (np.count_nonzero(dense, axis=1) > 1)] * (np.arange(25) != word)
        contexts.append(normalize(others @ table) if len(others) else np.zeros((0, 4)))
    centre, n = np.vstack(contexts).mean(axis=0), np.array([len(each) for each in contexts])
    cosines = np.maximum([((each - centre) @ (each - centre).T).sum() for each in contexts] - n, 0)
    average, prior = (cosines / np.maximum(n - 1, 1)).sum() / n.sum(), defaults.TOPICALITY_PRIOR_DOCUMENTS**2
    with threads(1) as pool:
        found = encoder._topicality(counts, table, pool)
    np.testing.assert_allclose(found**2, (cosines / average + prior) / (n * (n - 1) + prior), rtol=2e-3)


def test_the_regression_converges_to_scikit_learns(counts, monkeypatch):
    monkeypatch.setattr(defaults, "RIDGE_ITERATIONS", 15)
    targets = np.random.default_rng(0).normal(size=(counts.shape[0], 4)).astype(np.float32)
    with threads(1) as pool:
        regression = encoder._Ridge(counts, pool)
        found = regression.fit(targets)
    expected = Ridge(regression.ridge, fit_intercept=False).fit(normalize(counts.toarray()), targets)
    np.testing.assert_allclose(found, expected.coef_.T, atol=1e-3)


def test_words_outside_the_encoders_sample_still_move_a_vector(monkeypatch):
    monkeypatch.setattr(defaults, "MOST_ENCODER_DOCUMENTS", 60)
    model = SMM(10).fit(titles(1500)[0])
    assert model.encoder_.any(axis=0).all()
    assert precision(model, *titles(400, seed=1)) > 0.8


def test_partial_fit_learns_new_subjects_and_keeps_the_old():
    model, new = SMM(20).fit(titles(800, range(3))[0]), titles(400, seed=1)
    before = precision(model, *new)
    for seed in (2, 3, 4):
        model.partial_fit(titles(800, seed=seed)[0])
    assert before < 0.75
    assert precision(model, *new) > 0.9


def test_plain_counts_keep_the_papers_vectors(counts):
    assert SMM(3, weighting="counts", max_iter=2).fit(counts).encoder_ is None
