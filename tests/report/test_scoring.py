from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_score

from textsmm.evaluation.clusters import score_clustering
from textsmm.evaluation.description import histogram
from textsmm.evaluation.records import ClassifyResult, ClusterResult
from textsmm.vectors import row_lengths


@pytest.mark.parametrize("unlabelled", [0, 0.3])
def test_accuracy_is_the_references_on_the_labelled_documents(planted, score_classification, unlabelled):
    dataset, vectors, _ = planted()
    known = np.random.default_rng(0).random(240) >= unlabelled
    result = score_classification(replace(dataset, labels=np.where(known, dataset.labels, -1)), vectors)

    def reference(train, test):
        model = LinearDiscriminantAnalysis().fit(vectors[train & known], dataset.labels[train & known])
        return model.score(vectors[test & known], dataset.labels[test & known])

    assert result.accuracy == reference(dataset.train, dataset.test)
    assert result.validation_accuracy == reference(dataset.train & ~dataset.validation, dataset.validation)
    assert ClassifyResult.model_validate_json(result.model_dump_json()) == result


def test_folds_score_every_document_once(planted, score_classification):
    dataset, vectors, _ = planted()
    folds = np.arange(240) % 4
    dataset = replace(dataset, folds=folds, train=folds >= 0, test=folds < 0)
    result = score_classification(dataset, vectors)
    expected = cross_val_score(
        LinearDiscriminantAnalysis(), vectors, dataset.labels, cv=PredefinedSplit(folds)
    )
    assert (len(result.truth), result.accuracy) == (240, pytest.approx(expected.mean()))


@pytest.mark.parametrize("classifier", ["gaussian", "logistic", "svm"])
def test_test_labels_change_no_choice_and_no_prediction(planted, score_classification, classifier):
    dataset, vectors, _ = planted()
    other = replace(dataset, labels=np.where(dataset.test, (dataset.labels + 1) % 3, dataset.labels))
    first, second = (
        score_classification(d, vectors, classifier=classifier, postprocess="best") for d in (dataset, other)
    )
    for field in ("predictions", "postprocess", "strength", "validation_accuracy"):
        assert getattr(first, field) == getattr(second, field)
    assert first.accuracy > 0.8 > 0.2 > second.accuracy


def test_best_postprocessing_follows_the_validation_data(planted, score_classification):
    dataset, vectors, _ = planted()
    only_length_tells = (1 + dataset.labels[:, None] + 0.1 * vectors[:, :1]).astype("f")
    only_angle_tells = (vectors + 2 * np.eye(3)[dataset.labels]) * np.exp(np.arange(240) % 7)[:, None]
    for score in (score_classification, score_clustering):
        assert score(dataset, only_length_tells, postprocess="best").postprocess != "unit"
        assert score(dataset, only_angle_tells, postprocess="best").postprocess == "unit"


def test_a_model_without_vectors_is_scored_on_its_own_answers(planted, score_classification):
    dataset, *_ = planted()
    result = score_classification(dataset, None, classifier="own", predictions=np.zeros(240, int))
    assert (result.accuracy, result.precision_at_10) == (pytest.approx(1 / 3), None)
    assert score_clustering(dataset, None) == ClusterResult()
    clustered = score_clustering(dataset, None, assignments=7 * dataset.labels)
    assert (clustered.nmi, clustered.nmi_std, len(clustered.clusters)) == (pytest.approx(1), None, 3)


def test_a_supervised_models_clusters_are_scored_on_test_documents(planted):
    dataset, *_ = planted()
    memorised = np.where(dataset.train, dataset.labels, np.arange(240) // 3 % 3)
    assert score_clustering(dataset, None, assignments=memorised).nmi > 0.3
    assert score_clustering(dataset, None, assignments=memorised, supervised=True).nmi < 0.01


@pytest.mark.parametrize("with_basis", [True, False])
def test_clusters_are_described_by_their_planted_words(planted, with_basis):
    dataset, vectors, basis = planted()
    for cluster in score_clustering(dataset, vectors, basis=basis if with_basis else None).clusters:
        code = dataset.classes.index(cluster.label)
        assert set(cluster.words[:5]) == set(dataset.vocabulary[5 * code : 5 * code + 5])
        assert int(cluster.typical[0].text.split()[-1]) % 3 == code


def test_an_unlabelled_corpus_has_clusters_and_blank_scores(planted, score_classification):
    dataset, vectors, _ = planted()
    dataset = replace(dataset, labels=np.full(240, -1), classes=[], texts=None)
    assert score_classification(dataset, vectors) == ClassifyResult()
    result = score_clustering(dataset, vectors)
    assert (result.nmi, len(result.clusters), result.map.by_class) == (None, 3, False)


def test_wide_sparse_vectors_are_never_made_dense(planted, score_classification):
    dataset, *_ = planted(n_documents=90)
    wide = sparse.hstack([dataset.counts, sparse.csr_matrix((90, 20_000), dtype="f")], format="csr")
    with pytest.MonkeyPatch.context() as patch:
        to_array = sparse.csr_matrix.toarray

        def narrow_only(matrix, *arguments, **options):
            assert matrix.shape[0] <= 3 or matrix.shape[1] < 20_000
            return to_array(matrix, *arguments, **options)

        patch.setattr(sparse.csr_matrix, "toarray", narrow_only)
        assert (
            score_classification(dataset, wide, classifier="naive_bayes", postprocess="best").accuracy > 0.9
        )
        assert score_clustering(dataset, wide, postprocess="unit").nmi > 0.7


@pytest.mark.parametrize("n_documents", [2, 3, 4, 7])
@pytest.mark.parametrize("form", ["plain", "zero", "one column", "sparse"])
def test_the_smallest_corpora_are_scored_or_left_blank(planted, score_classification, n_documents, form):
    dataset, vectors, _ = planted(n_documents=n_documents)
    vectors = {"plain": vectors, "zero": 0 * vectors, "one column": vectors[:, :1], "sparse": dataset.counts}[
        form
    ]
    accuracy = score_classification(dataset, vectors, postprocess="best").accuracy
    teachable = len(set(dataset.labels[dataset.train & (row_lengths(vectors) > 0)])) > 1
    assert (accuracy is not None) == (dataset.test.any() and teachable)
    result = score_clustering(dataset, vectors, postprocess="best")
    assert sum(cluster.size for cluster in result.clusters) == n_documents
    assert np.isfinite(result.map.pca + result.map.fisher).all()


def test_a_sampled_corpus_says_so(planted, score_classification, monkeypatch):
    dataset, vectors, _ = planted()
    for module in ("scorer", "training", "clusters"):
        monkeypatch.setattr(f"textsmm.evaluation.{module}.MAX_DOCUMENTS", 60)
    classified, clustered = score_classification(dataset, vectors), score_clustering(dataset, vectors)
    assert len(classified.truth) == sum(cluster.size for cluster in clustered.clusters) == 60
    assert "60 documents" in classified.notes[0]
    assert "60 documents" in clustered.notes[0]
    assert clustered.nmi > 0.4


def test_training_is_described_by_topics_or_by_the_subspace(planted, describe_training):
    dataset, vectors, basis = planted()
    topics = describe_training(dataset, vectors * [1, 9, 3], word_weights=basis)
    assert [words[0] for words in topics.topics] == ["word5", "word10", "word0"]
    subspace = describe_training(
        dataset, vectors, word_weights=basis, subspace=True, predict_words=lambda c: np.full(c.shape, 1 / 15)
    )
    assert (subspace.sparsity, subspace.perplexity) == pytest.approx((2 / 3, 15))
    assert subspace.topics == []


def test_histogram_fits_recover_a_laplace_distribution():
    found = histogram(np.random.default_rng(0).laplace(0, 2, 100_000))
    assert (found.laplace_scale, found.deviation) == pytest.approx((2, 8**0.5), rel=0.02)
    assert np.diff(found.edges) @ found.density == pytest.approx(0.995, abs=1e-3)


def test_uncertain_vectors_are_scored_raw_and_with_their_variances(planted, score_classification):
    dataset, vectors, _ = planted()
    vague = np.arange(240)[:, None] % 2 == 0
    variances = np.where(vague, 0.99, 0.01) * np.ones(3)
    means = np.where(vague, 0.1 * np.random.default_rng(1).normal(size=(240, 3)), vectors)
    options = {"classifier": "gaussian_uncertain", "postprocess": "unit"}
    result = score_classification(dataset, means, variances=variances, **options)
    assert result.postprocess == "none"
    assert result.log_loss < score_classification(dataset, means).log_loss


def test_the_same_clusters_are_as_coherent_whichever_model_made_them(planted):
    dataset, vectors, basis = planted()
    other_words = np.random.default_rng(0).normal(size=basis.shape)
    with_basis, without = (score_clustering(dataset, vectors, basis=given) for given in (other_words, None))
    assert with_basis.clusters[0].words != without.clusters[0].words
    assert with_basis.cluster_coherence == without.cluster_coherence
