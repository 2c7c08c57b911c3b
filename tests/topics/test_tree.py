from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import linkage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from textsmm.errors import InputError
from textsmm.topics import consensus, defaults, fit_topics, tree
from textsmm.topics.merging import cut, ward


def topics_of(vectors, n_topics=None, **options):
    return fit_topics(vectors, None, (), n_topics, **options).assign(vectors).topic


def test_ward_is_scipys():
    points = np.random.default_rng(0).normal(size=(40, 5))
    merges, losses = ward(points, np.arange(40))
    np.testing.assert_allclose(losses, linkage(points, "ward")[:, 2] ** 2 / 2 / 40)
    assert losses.sum() == pytest.approx(points.var(axis=0).sum())
    assert [cut(merges, n).max() + 1 for n in (1, 7, 40, 99)] == [1, 7, 40, 40]


def test_the_tree_passes_through_its_families():
    points, fine = normalize(np.random.default_rng(0).normal(size=(24, 3))), np.arange(24) % 6
    merges, _ = ward(points, np.arange(24), [fine, fine % 2])
    assert adjusted_rand_score(cut(merges, 6), fine) == adjusted_rand_score(cut(merges, 2), fine % 2) == 1


def test_the_discriminant_is_scikit_learns(blobs, monkeypatch):
    vectors, _, _, labels = blobs([3000, 1500, 500], noise=1, n_dimensions=3)
    monkeypatch.setattr(defaults, "SHRINKAGE", 0)
    ours = tree._scores(vectors, tree._discriminant(vectors, labels)).argmax(axis=1)
    assert (ours == LinearDiscriminantAnalysis().fit(vectors, labels).predict(vectors)).mean() > 0.995


@pytest.mark.parametrize("sizes", [[40] * 2, [15] * 3, [300] * 5, [900, 100, 60, 50], [35] * 50], ids=len)
def test_our_own_number_is_the_true_one(blobs, sizes):
    vectors, _, _, labels = blobs(sizes)
    found = topics_of(vectors)
    assert found.max() == pytest.approx(len(sizes), rel=0.05)
    assert adjusted_rand_score(labels, found) > 0.95


def test_seeds_agree_and_share_no_restart(blobs, monkeypatch):
    vectors, starts, kmeans = blobs([80] * 10, noise=0.25)[0], [], consensus.spherical_kmeans

    def watched(points, centres, *others):
        starts[-1].add(centres.tobytes())
        return kmeans(points, centres, *others)

    monkeypatch.setattr(consensus, "spherical_kmeans", watched)
    found = [starts.append(set()) or topics_of(vectors, seed=seed) for seed in (0, 1, 0)]
    assert len(starts[0]) >= defaults.N_RUNS
    assert starts[0].isdisjoint(starts[1])
    assert adjusted_rand_score(found[0], found[1]) > 0.95
    np.testing.assert_array_equal(found[0], found[2])


def test_levels_nest_and_are_numbered_by_size(eight):
    model, vectors, _ = eight
    levels = [model.cut(n).assign(vectors).topic for n in (1, 3, 8, 20, 50)]
    assert [len(set(level)) for level in levels] == [1, 3, 8, 20, 50]
    for broad, fine in pairwise(levels):
        assert len(set(zip(broad, fine, strict=True))) == fine.max()
        assert (np.diff(np.bincount(fine)[1:]) <= 0).all()
    np.testing.assert_array_equal(topics_of(vectors, 20), model.cut(20).assign(vectors).topic)


@pytest.mark.parametrize("n_documents", [1, 2, 3, 7, 30])
def test_a_tiny_corpus_gets_as_many_topics_as_it_has_distinct_documents(n_documents):
    vectors = np.tile(np.random.default_rng(0).normal(size=(n_documents, 4)), (3, 1))
    assert 1 <= topics_of(vectors).max() <= n_documents
    assert topics_of(vectors, 5).max() == min(5, n_documents)


def test_topics_learnt_from_a_sample_are_given_to_all(blobs, monkeypatch):
    *given, labels = blobs([500, 400, 300])
    monkeypatch.setattr(defaults, "MAX_DOCUMENTS", 200)
    model = fit_topics(*given)
    assert 150 < model.lexicon.sizes.sum() <= 200
    assert [topic.size for topic in model.topics] == [500, 400, 300]
    np.testing.assert_array_equal(model.assign(given[0]).topic, labels + 1)


@pytest.mark.parametrize("n_topics", [0, -1, 2.5, 10**6])
def test_a_bad_number_is_refused(n_topics):
    with pytest.raises(InputError, match="number of topics"):
        topics_of(np.eye(3), n_topics)


@pytest.mark.parametrize("form", [np.ndarray.tolist, pd.DataFrame])
def test_vectors_may_be_lists_or_a_table(form):
    vectors = np.random.default_rng(0).normal(size=(30, 4))
    np.testing.assert_array_equal(topics_of(form(vectors)), topics_of(vectors))


def test_arrays_that_disagree_are_refused():
    with pytest.raises(InputError, match="a row for each vector"):
        fit_topics(np.eye(4), np.eye(3), list("abc"))
    with pytest.raises(InputError, match="vectors of 4 numbers"):
        fit_topics(np.eye(4), None, ()).assign(np.eye(3))
    with pytest.raises(InputError, match="NaN"):
        topics_of(np.full((5, 3), np.nan))
    with pytest.raises(InputError, match="NaN"):
        fit_topics(np.eye(3), None, ()).assign([[1, np.nan, 0]])
    with pytest.raises(InputError, match="documents × dimensions"):
        topics_of(np.ones(5))
    with pytest.raises(InputError, match="3 vectors and 1 texts"):
        topics_of(np.eye(3), texts=["one"])
    with pytest.raises(InputError, match="no document has a word"):
        topics_of(np.zeros((5, 3)))
