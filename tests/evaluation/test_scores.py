import numpy as np
import pytest
from scipy import sparse
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from textsmm import evaluation
from textsmm.errors import InputError
from textsmm.evaluation.answers import Answers, calibration_error, summarise
from textsmm.evaluation.clustering import CLUSTERERS
from textsmm.vectors import dense, one_hot

CONTAINERS = pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])


@CONTAINERS
def test_postprocessing_keeps_zeros_and_sparsity(container):
    X = np.array([[0, 0, 0], [4, -9, 0]], np.float32)
    for method, expected in [("none", X), ("unit", normalize(X)), ("sqrt", [[0, 0, 0], [2, -3, 0]])]:
        result = evaluation.postprocess(container(X), method)
        assert (type(result), result.dtype) == (type(container(X)), np.float32)
        np.testing.assert_allclose(dense(result), expected, rtol=1e-6)
    with pytest.raises(InputError, match="none, unit, sqrt"):
        evaluation.postprocess(X, "log")


@pytest.mark.parametrize("error_rate", [0, 0.3, 1])
def test_classification_scores_match_the_libraries(error_rate):
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 5, 200)
    predictions = truth + (rng.random(200) < error_rate)
    found = summarise(
        Answers(one_hot(truth, 6, bool), one_hot(predictions, 6, bool)), "abcdef", multilabel=False
    )
    scores = evaluation.classification_scores(truth, predictions)
    assert scores == (found.accuracy, found.accuracy_low, found.accuracy_high, found.macro_f1)
    interval = binomtest(int(np.sum(truth == predictions)), 200).proportion_ci(method="wilson")
    f1 = metrics.f1_score(truth, predictions, average="macro")
    assert scores == pytest.approx((metrics.accuracy_score(truth, predictions), *interval, f1))
    table = metrics.precision_recall_fscore_support(truth, predictions, zero_division=np.nan)
    ours = np.array([(row.precision, row.recall, row.documents) for row in found.classes], float)
    np.testing.assert_allclose(ours.T, np.array(table)[[0, 1, 3]])
    assert found.majority_accuracy == np.bincount(truth).max() / 200
    expected = metrics.confusion_matrix(truth, predictions, labels=range(6))
    assert np.array_equal(evaluation.confusion(truth, predictions, 6).toarray(), expected)


def test_scores_of_several_labels_match_the_librarys():
    rng = np.random.default_rng(0)
    truth = rng.random((200, 6)) < [0.6, 0.3, 0.2, 0.1, 0.1, 0.02]
    chosen = truth ^ (rng.random(truth.shape) < 0.1)
    found = summarise(Answers(sparse.csr_matrix(truth), sparse.csr_matrix(chosen)), "abcdef", multilabel=True)
    f1 = [metrics.f1_score(truth, chosen, average=how) for how in ("micro", "macro")]
    expected = (*f1, metrics.accuracy_score(truth, chosen))
    assert (found.micro_f1, found.macro_f1, found.accuracy) == pytest.approx(expected)


def test_calibration_error_weighs_each_bins_gap_by_its_size():
    confidence, right = np.array([1, 1, 1, 1, 0.5, 0.5]), np.array([1, 1, 1, 0, 1, 1], bool)
    assert calibration_error(confidence, right) == pytest.approx(4 / 6 * 0.25 + 2 / 6 * 0.5)


def test_paired_test_counts_only_the_documents_that_differ():
    truth = np.zeros(100, int)
    first, second = truth.copy(), truth.copy()
    first[:43], second[3:55] = 1, 2
    assert evaluation.paired_test(truth, first, second) == pytest.approx(binomtest(3, 15).pvalue)
    assert evaluation.paired_test(truth, first, first) == 1
    assert evaluation.paired_test(truth, first, first[::-1]) == 1
    assert evaluation.holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@CONTAINERS
def test_clustering_scores_are_those_of_five_plain_kmeans_runs(blobs, container):
    X, y = blobs(600, n_classes=6)
    fits = [KMeans(6, n_init=1, random_state=seed).fit(container(X)) for seed in range(5)]
    runs = evaluation.cluster_runs(container(X), 6)
    known = np.arange(600) % 3 > 0
    scores = evaluation.clustering_scores(np.where(known, y, -1), runs)
    pairs = [(y[known], fit.labels_[known]) for fit in fits]
    nmi = [metrics.normalized_mutual_info_score(*pair) for pair in pairs]
    ari = np.mean([metrics.adjusted_rand_score(*pair) for pair in pairs])
    purity = np.mean([sum(np.bincount(t[c == k]).max() for k in range(6)) / 400 for t, c in pairs])
    assert scores == pytest.approx((np.mean(nmi), np.std(nmi), ari, purity))
    assert metrics.adjusted_rand_score(runs[0], min(fits, key=lambda fit: fit.inertia_).labels_) == 1
    assert np.all(np.diff(np.bincount(runs[0])) <= 0)


@pytest.mark.parametrize("method", CLUSTERERS)
def test_a_large_corpus_is_clustered_from_a_sample(blobs, method, monkeypatch):
    monkeypatch.setattr("textsmm.evaluation.clustering.MAX_DOCUMENTS", 200)
    (X, y), fit, sizes = blobs(2000, distance=6), KMeans.fit, set()

    def watched(model, sample):  # A mixture starts from k-means too.
        sizes.add(len(sample))
        return fit(model, sample)

    monkeypatch.setattr(KMeans, "fit", watched)
    assert metrics.adjusted_rand_score(y, evaluation.cluster_runs(X, 4, method=method)[0]) > 0.99
    assert sizes == {200}


@pytest.mark.parametrize("method", CLUSTERERS)
@pytest.mark.parametrize("n_documents", [1, 2, 9])
def test_identical_documents_make_one_cluster(method, n_documents):
    X = np.zeros((n_documents, 3))
    assert evaluation.cluster_runs(X, 5, method=method)[0].tolist() == [0] * n_documents
    assert evaluation.choose_n_clusters(X) == 1


@pytest.mark.parametrize("n_classes", [3, 8])
def test_the_planted_number_of_clusters_is_chosen(blobs, n_classes):
    assert evaluation.choose_n_clusters(blobs(300, 30, n_classes, distance=3)[0]) == n_classes


def test_cluster_words_project_the_offset_of_the_cluster_mean(blobs):
    X, clusters = blobs(200)
    basis = np.random.default_rng(1).normal(size=(8, 50))
    for cluster, words in enumerate(evaluation.cluster_words(X + 7, clusters, basis, 5)):
        lift = (X[clusters == cluster].mean(axis=0) - X.mean(axis=0)) @ basis
        assert words.tolist() == np.argsort(-lift)[:5].tolist()


def test_distinctive_words_leave_out_what_every_cluster_says():
    counts = sparse.csr_matrix([[90, 2, 0], [80, 1, 0], [9, 0, 1], [9, 0, 3]])
    words = evaluation.distinctive_words(counts, np.array([0, 0, 1, 1]))
    assert [found.tolist() for found in words] == [[1], [2]]


@CONTAINERS
def test_typical_documents_are_the_members_nearest_the_mean(container):
    X = container(np.array([[1, 1.0], [0, 0], [1, 0], [-1, 0], [1, -1.2]]))
    found = evaluation.typical_documents(X, np.array([0, 0, 0, 1, 0]), 2)
    assert [rows.tolist() for rows in found] == [[2, 4], [3]]


def test_npmi_runs_from_never_together_to_always_together():
    counts = sparse.csr_matrix([[1, 5, 0, 1], [2, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 0]])
    scores = [evaluation.npmi_coherence([np.array(pair)], counts) for pair in ([0, 1], [0, 2], [0, 3])]
    assert scores == pytest.approx([1, -1, 0])
    assert evaluation.npmi_coherence([np.array([1])], counts) is None


def test_completion_perplexity_is_the_sources_and_hides_what_it_scores():
    truth = np.random.default_rng(0).dirichlet(np.ones(300))
    counts = sparse.csr_matrix(np.random.default_rng(1).multinomial(60, truth, 500))
    perplexity = evaluation.completion_perplexity

    assert perplexity(lambda shown: np.full(shown.shape, 1 / 300), counts) == pytest.approx(300)
    best = perplexity(lambda shown: np.tile(truth, (shown.shape[0], 1)), counts)
    assert best == pytest.approx(np.exp(-truth @ np.log(truth)), rel=0.02)
    assert 10 * best < perplexity(lambda shown: normalize(shown, "l1").toarray(), counts) < np.inf
    assert perplexity(dense, sparse.csr_matrix((3, 300))) is None


@CONTAINERS
def test_precision_at_10_matches_a_nearest_neighbour_search(blobs, container):
    (queries, wanted), (library, labels) = blobs(50), blobs(300, seed=1)
    nearest = NearestNeighbors(n_neighbors=10, metric="cosine").fit(library).kneighbors(queries)[1]
    precision = evaluation.precision_at_k(container(queries), wanted, container(library), labels)
    assert precision == pytest.approx(np.mean(labels[nearest] == wanted[:, None]))
    empty = evaluation.precision_at_k(container(np.zeros((1, 8))), np.array([2]), container(library), labels)
    assert empty == pytest.approx(np.mean(labels == 2))


@pytest.mark.parametrize("n_classes", [2, 5])
def test_fishers_projection_matches_scikit_learn(blobs, n_classes):
    X, y = blobs(1000, n_classes=n_classes)
    ours = X @ evaluation.fisher_directions(X, y)
    reference = LinearDiscriminantAnalysis().fit_transform(X, y)
    for axis in range(min(2, n_classes - 1)):
        assert abs(np.corrcoef(ours[:, axis], reference[:, axis])[0, 1]) == pytest.approx(1)
    assert np.linalg.matrix_rank(ours) == 2


def test_the_interval_is_the_published_one():
    """Newcombe (1998), Table II: the score interval for 81 of 263."""
    scores = evaluation.classification_scores(np.ones(263, int), (np.arange(263) < 81).astype(int))
    assert (scores.accuracy_low, scores.accuracy_high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def test_neighbouring_seeds_share_no_run():
    points = np.random.default_rng(0).random((200, 8))
    first, second = (
        {run.tobytes() for run in evaluation.cluster_runs(points, 9, seed=seed)} for seed in (0, 1)
    )
    assert first.isdisjoint(second)
