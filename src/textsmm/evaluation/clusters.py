"""Clustering scores, and what each cluster is about."""

import numpy as np

from textsmm import vectors as postprocessing
from textsmm.corpus import Dataset
from textsmm.evaluation.clustering import choose_n_clusters, cluster_runs, clustering_scores
from textsmm.evaluation.projection import document_map
from textsmm.evaluation.records import Cluster, ClusterResult, Excerpt
from textsmm.evaluation.words import (
    MAX_COUNTED,
    cluster_words,
    distinctive_words,
    npmi_coherence,
    typical_documents,
)
from textsmm.topics import TopicModel
from textsmm.vectors import MAX_DOCUMENTS, Array, Matrix, number_by_size, sample_rows

# In this order, so that a tie goes to unit length.
CANDIDATES = ("unit", "none", "sqrt")
EXCERPT_LENGTH = 2000


def score_clustering(
    dataset: Dataset,
    vectors: Matrix | None,
    *,
    method: str = "kmeans",
    postprocess: str = "none",
    n_clusters: int | None = None,
    basis: Array | None = None,
    assignments: Array | None = None,
    supervised: bool = False,
) -> ClusterResult:
    """Cluster training and test documents together, five times, and describe the run that fits best.

    There is a cluster for each class, or without labels as many as suit the vectors. `basis` is an SMM's
    `components_`. `assignments` are the clusters of a model that makes its own. A `supervised` model has
    seen the training labels, so only test documents count towards its scores.
    """
    if vectors is None and assignments is None:
        return ClusterResult()
    rows = sample_rows(len(dataset.labels), MAX_DOCUMENTS)
    labels = np.asarray(dataset.labels)[rows]
    n_classes = len(np.unique(labels[labels >= 0]))
    result = ClusterResult(method=method if assignments is None else "own")
    raw = points = None
    if vectors is not None:
        raw = vectors[rows]
        if postprocess == "best":
            postprocess = choose_cluster_postprocessing(dataset, rows, raw, n_clusters, method)
        result.postprocess = postprocess
        points = postprocessing.postprocess(raw, postprocess)
    if assignments is None:
        n_clusters = n_clusters or (n_classes if n_classes > 1 else choose_n_clusters(points))
        runs = cluster_runs(points, n_clusters, method=method)
    else:
        runs = [number_by_size(assignments[rows])]
    clusters = runs[0]
    result, words = _score(result, dataset, rows, runs, points, supervised)
    if basis is not None and raw is not None and clusters.any():
        words = cluster_words(raw, clusters, basis)
    typical = [] if points is None else typical_documents(points, clusters, 2)
    for number in range(clusters.max() + 1):
        cluster = _describe_members(labels[clusters == number], dataset.classes)
        cluster.words = [dataset.vocabulary[word] for word in words[number]] if number < len(words) else []
        cluster.typical = [_excerpt(dataset, int(row)) for row in rows[typical[number]]] if typical else []
        result.clusters.append(cluster)
    return result


def score_topics(
    dataset: Dataset, topics: TopicModel, vectors: Array, *, supervised: bool = False
) -> ClusterResult:
    """The same for a topic model. `vectors` are those of `sample_rows(len(dataset), MAX_DOCUMENTS)`."""
    rows, assigned = sample_rows(len(dataset), MAX_DOCUMENTS), topics.assign(vectors)
    labels, typical = np.asarray(dataset.labels)[rows], topics.typical(vectors, assigned, 2)
    result = ClusterResult(method="topics", postprocess="unit")
    points = postprocessing.postprocess(vectors, "unit")
    # Documents without a topic are scored as one further cluster.
    clusters = np.where(assigned.topic > 0, assigned.topic - 1, assigned.topic.max())
    result, _ = _score(result, dataset, rows, [clusters], points, supervised)
    for topic in topics.topics:
        cluster = _describe_members(labels[assigned.topic == topic.number], dataset.classes)
        cluster.name, cluster.words, cluster.cohesion = topic.name, topic.words, topic.cohesion
        cluster.typical = [_excerpt(dataset, int(row)) for row in rows[typical[topic.number]]]
        result.clusters.append(cluster)
    return result


def _score(
    result: ClusterResult,
    dataset: Dataset,
    rows: Array,
    runs: list[Array],
    points: Matrix | None,
    supervised: bool,
) -> tuple[ClusterResult, list[Array]]:
    """`result` with the runs' scores and the first run's map, and the words that it was scored on."""
    if len(rows) < len(dataset.labels):
        result.notes.append(f"The clusters are those of a random {MAX_DOCUMENTS:,} documents.")
    labels = np.asarray(dataset.labels)[rows]
    scored = np.where(dataset.test[rows], labels, -1) if supervised else labels
    if len(np.unique(scored[scored >= 0])) > 1:
        result = result.model_copy(update=clustering_scores(scored, runs)._asdict())
        if len(runs) == 1:
            result.nmi_std = None
        if supervised:
            result.notes.append("NMI, ARI and purity count only test documents, whose labels it never saw.")
    # Every model is scored on words that are found the same way, though some show their own.
    counted = sample_rows(len(rows), MAX_COUNTED)
    words = distinctive_words(dataset.counts[rows[counted]], runs[0][counted])
    result.cluster_coherence = npmi_coherence(words, dataset.counts)
    if points is not None:
        by_class = len(np.unique(labels[labels >= 0])) > 1
        result.map = document_map(points, labels if by_class else runs[0], dataset.train[rows], by_class)
    return result, words


def choose_cluster_postprocessing(
    dataset: Dataset, rows: Array, vectors: Matrix, n_clusters: int | None, method: str
) -> str:
    """The one whose clusters of the training documents among `rows` best match the validation labels."""
    places = sample_rows(np.flatnonzero(dataset.train[rows]), 10_000)
    labels = np.where(dataset.validation, dataset.labels, -1)[rows[places]]
    if len(np.unique(labels[labels >= 0])) < 2:
        return CANDIDATES[0]
    size = n_clusters or dataset.n_training_classes

    def nmi(candidate: str) -> float:
        points = postprocessing.postprocess(vectors[places], candidate)
        runs = cluster_runs(points, size, method=method, runs=2)
        return clustering_scores(labels, runs).nmi

    return max(CANDIDATES, key=nmi)


def _describe_members(labels: Array, classes: list[str]) -> Cluster:
    cluster = Cluster(size=len(labels), words=[])
    if (tally := np.bincount(labels[labels >= 0])).size:
        cluster.label, cluster.share = classes[tally.argmax()], float(tally.max() / tally.sum())
    return cluster


def _excerpt(dataset: Dataset, row: int) -> Excerpt:
    text = "" if dataset.texts is None else " ".join(dataset.texts[row][: 5 * EXCERPT_LENGTH].split())
    if len(text) > EXCERPT_LENGTH:
        text = text[:EXCERPT_LENGTH] + "…"
    return Excerpt(id=str(dataset.ids[row]), text=text)
