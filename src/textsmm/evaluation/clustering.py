"""Clustering document vectors (section 3.2 of the paper), and scoring clusters against labels."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from textsmm.errors import InputError
from textsmm.vectors import MAX_DOCUMENTS, Array, Matrix, blocks, number_by_size, sample_rows

CLUSTERERS = ("kmeans", "gmm")


class ClusteringScores(NamedTuple):
    nmi: float
    nmi_std: float
    ari: float
    purity: float


def cluster_runs(
    vectors: Matrix, n_clusters: int, *, method: str = "kmeans", runs: int = 5, seed: int = 0
) -> list[Array]:
    """Each run's cluster number for every document, with the run that fits the vectors best first.

    "kmeans" is `KMeans(n_init=1)` with seeds from `seed * runs` on; "gmm" is a Gaussian mixture with one
    shared covariance. They learn from at most 100,000 documents. Clusters are numbered from the largest
    down, and there are fewer than `n_clusters` if there are fewer distinct vectors.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    if method not in CLUSTERERS:
        raise InputError(f"unknown clustering {method!r}: choose from {', '.join(CLUSTERERS)}")
    if method == "gmm" and sparse.issparse(vectors):
        raise InputError("a Gaussian mixture needs dense vectors: cluster this model with kmeans")
    if n_clusters < 1:
        raise InputError(f"the number of clusters must be 1 or more, not {n_clusters}")
    n_documents = vectors.shape[0]
    n_clusters = min(n_clusters, n_documents)
    if n_clusters <= 1:
        return [np.zeros(n_documents, np.int32)] * runs
    sample = vectors[sample_rows(n_documents, MAX_DOCUMENTS)]
    if method == "gmm":
        sample = sample.astype(float)
    row_size = n_clusters + (0 if sparse.issparse(vectors) else vectors.shape[1])
    found = []
    for run in np.arange(seed * runs, (seed + 1) * runs) % 2**32:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            if method == "kmeans":
                model = KMeans(n_clusters, n_init=1, random_state=run).fit(sample)
                misfit = model.inertia_
            else:
                ridge = 1e-4 * (sample.var(axis=0).mean() or 1)
                model = GaussianMixture(
                    n_clusters, covariance_type="tied", reg_covar=ridge, tol=0.01, random_state=run
                ).fit(sample)
                misfit = -model.lower_bound_
        clusters = np.concatenate([model.predict(vectors[rows]) for rows in blocks(n_documents, row_size)])
        found.append((misfit, number_by_size(clusters)))
    return [clusters for _, clusters in sorted(found, key=lambda pair: pair[0])]


def clustering_scores(labels: Array, runs: Sequence[Array]) -> ClusteringScores:
    """Means over the runs, and NMI's standard deviation, on the documents whose label is not -1."""
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
    from sklearn.metrics.cluster import contingency_matrix

    labelled = labels >= 0
    pairs = [(labels[labelled], clusters[labelled]) for clusters in runs]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        nmi = [normalized_mutual_info_score(*pair) for pair in pairs]
        ari = [adjusted_rand_score(*pair) for pair in pairs]
    purity = [contingency_matrix(*pair, sparse=True).max(axis=0).sum() / labelled.sum() for pair in pairs]
    return ClusteringScores(*map(float, (np.mean(nmi), np.std(nmi), np.mean(ari), np.mean(purity))))


def choose_n_clusters(vectors: Matrix, *, seed: int = 0) -> int:
    """The number of k-means clusters, up to 30, with the best cosine silhouette on 2,000 documents.

    The silhouette of text keeps creeping up with more clusters, so the fewest within 5% of the best win.
    """
    from sklearn.metrics import silhouette_score
    from sklearn.metrics.pairwise import cosine_distances

    sample = vectors[sample_rows(vectors.shape[0], 2000, seed)]
    n_documents = sample.shape[0]
    distances = cosine_distances(sample)
    silhouettes = {}
    for n_clusters in (2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30):
        if n_clusters < n_documents and n_clusters <= max(2, 1.5 * np.sqrt(n_documents)):
            clusters = cluster_runs(sample, n_clusters, runs=2, seed=seed)[0]
            if clusters.any():
                silhouettes[n_clusters] = silhouette_score(distances, clusters, metric="precomputed")
    best = max(silhouettes.values(), default=0)
    return min((n for n, value in silhouettes.items() if value >= best - 0.05 * abs(best)), default=1)
