import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from textsmm.errors import InputError
from textsmm.topics import fit_topics


def test_new_documents_get_the_same_numbers(eight, blobs):
    vectors, _, _, labels = blobs([30] * 8, seed=1)
    assigned = eight[0].assign(vectors)
    np.testing.assert_array_equal(assigned.topic, labels + 1)
    np.testing.assert_array_equal(eight[0].assign(vectors[7:8]).leaf, assigned.leaf[7:8])
    assert assigned.outlier.mean() < 0.05


def test_strength_cohesion_and_runners_up_are_cosines_with_the_centres(eight):
    model, vectors, labels = eight
    points, assigned = normalize(vectors), model.assign(vectors)
    cosines = points @ normalize([points[labels == label].mean(axis=0) for label in range(8)]).T
    np.testing.assert_allclose(assigned.strength, cosines.max(axis=1), atol=1e-5)
    np.testing.assert_array_equal(assigned.runners_up, np.argsort(-cosines)[:, 1:3] + 1)
    means = [assigned.strength[labels == label].mean() for label in range(8)]
    np.testing.assert_allclose(model.to_frame()["cohesion"], means, atol=1e-5)
    assert model.merge(1, 2, 3).topics[0].cohesion < 0.8 * min(means)


def test_what_fits_nothing_is_an_outlier(eight):
    model, vectors, _ = eight
    strays = normalize(np.random.default_rng(1).normal(size=(100, 40))) / 2
    assert model.assign(strays).outlier.mean() > 0.9
    assert model.assign(vectors).outlier.mean() < 0.01
    assert model.assign(vectors / 10).outlier.mean() < 0.05  # as short texts have
    blank = model.assign(np.zeros((1, 40)))
    assert [part.tolist() for part in blank] == [[0], [0], [True], [[0, 0]], [-1]]
    assert model.assign(np.zeros((0, 40))).topic.shape == (0,)


def test_typical_documents_differ(eight):
    model, vectors, _ = eight
    best = model.assign(vectors).strength[:200].argmax()
    copies = vectors[best] + 1e-3 * np.random.default_rng(0).normal(size=(20, 40))
    vectors = np.vstack([vectors, np.tile(vectors[best], (300, 1)), copies])
    assigned = model.assign(vectors)
    rows = model.typical(vectors, assigned, 4)[1]
    assert assigned.topic[rows].tolist() == [1] * 4
    assert assigned.strength[rows].min() > np.median(assigned.strength[:200])
    assert np.triu(normalize(vectors[rows]) @ normalize(vectors[rows]).T, 1).max() < 0.95


def test_merging_and_renaming_leave_the_rest_alone(eight):
    model, vectors, labels = eight
    edited = model.rename(5, " Late\nparcels ").rename(7, "Fees").merge(5, 2)
    assert edited.to_frame().loc[[2, 7], "name"].tolist() == ["Late parcels", "Fees"]
    np.testing.assert_array_equal(edited.assign(vectors).topic, np.where(labels == 4, 2, labels + 1))
    assert 5 not in edited.assign(vectors).runners_up
    assert {word[:2] for word in edited.topics[1].words} == {"t1", "t4"}
    assert edited.cut().names == {7: "Fees"}
    assert (len(model), model.names) == (8, {})


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda model: model.rename(9, "x"), "no topic 9"),
        (lambda model: model.rename(1, " "), "empty"),
        (lambda model: model.merge(1, 1), "two different"),
        (lambda model: model.merge(1, 2).merge(2, 3), "no topic 2"),
    ],
)
def test_a_bad_edit_names_its_cause(eight, edit, cause):
    with pytest.raises(InputError, match=cause):
        edit(eight[0])


def test_the_outline_holds_each_topic_and_document_once(eight):
    model, vectors, _ = eight
    model, numbers = model.cut(12).merge(1, 12), []
    leaves = model.assign(vectors).leaf

    def walk(branches, whole):
        assert sorted(leaf for branch in branches for leaf in branch.leaves) == sorted(whole)
        for branch in branches:
            assert branch.size == np.isin(leaves, branch.leaves).sum()
            numbers.append(branch.number)
            if branch.children:
                walk(branch.children, branch.leaves)

    walk(model.outline(), set(leaves))
    assert sorted(filter(None, numbers)) == list(range(1, 12))
    assert len(model.outline()) < 6


def test_names_differ(eight):
    names = [topic.name for topic in eight[0].cut(60).topics]
    assert len(set(names)) == 60


@pytest.mark.parametrize("noise", [0, 0.01])
def test_heavy_duplicates_do_not_decide_the_topics(blobs, noise):
    vectors, counts, words, labels = blobs([100] * 6)
    copies = vectors[0] + noise * np.random.default_rng(0).normal(size=(3000, 40))
    model = fit_topics(
        np.vstack([vectors, copies]), sparse.vstack([counts, counts[[0] * 3000]], "csr"), words
    )
    assert [topic.size for topic in model.topics] == pytest.approx([3100, *[100] * 5], abs=2)
    assert adjusted_rand_score(labels, model.assign(vectors).topic) > 0.98
    assert {word[:3] for word in model.topics[0].words[:5]} == {"t0w"}
