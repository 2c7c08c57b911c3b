"""Saying what a cluster or topic is about, and how well its words belong together."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from textsmm.vectors import Array, Matrix, blocks, group_means, group_sums, postprocess, sample_rows

MAX_COUNTED = 20_000


def top_words(weights: Array, n_words: int = 10) -> list[Array]:
    """For each row of weights over the vocabulary, the columns of its largest positive ones, in order."""
    found = []
    for row in weights:
        largest = np.argpartition(-row, min(n_words, len(row)) - 1)[:n_words]
        largest = largest[np.lexsort((largest, -row[largest]))]
        found.append(largest[row[largest] > 0])
    return found


def cluster_words(vectors: Matrix, clusters: Array, basis: Array, n_words: int = 10) -> list[Array]:
    """The paper's Table 4: the top columns of T (cluster mean − global mean). `basis` is Tᵀ, (K, V)."""
    sizes = np.bincount(clusters)
    means = group_means(vectors, clusters, len(sizes))
    offsets = (means - sizes @ means / sizes.sum()).astype(basis.dtype)
    return [
        words
        for rows in blocks(len(sizes), basis.shape[1])
        for words in top_words(offsets[rows] @ basis, n_words)
    ]


def distinctive_words(counts: Matrix, clusters: Array, n_words: int = 10) -> list[Array]:
    """Cluster words for any model: the top columns of p log(p / q), on at most 20,000 documents.

    p is a word's share of the cluster's words and q its share of the corpus's. A word counts once in
    a document, so that neither stop words nor one long document decide.
    """
    rows = sample_rows(len(clusters), MAX_COUNTED)
    present, members = sparse.csr_matrix(counts[rows] > 0), clusters[rows]
    overall = np.asarray(present.sum(axis=0)).ravel() / max(1, present.nnz)
    found = []
    for cluster in range(int(clusters.max()) + 1):
        inside = present[members == cluster]
        share = group_sums(inside, np.zeros(inside.shape[0], int), 1) / max(1, inside.nnz)
        # A cluster that is the whole corpus has nothing to differ from.
        lift = np.log((share + 1e-12) / (overall + 1e-12)) if clusters.any() else 1
        found += top_words(share * lift, n_words)
    return found


def typical_documents(vectors: Matrix, clusters: Array, n_documents: int = 3) -> list[Array]:
    """For each cluster, the rows of its members nearest in angle to its mean, nearest first."""
    centres = postprocess(group_means(vectors, clusters, int(clusters.max()) + 1), "unit")
    closeness = np.empty(len(clusters))
    for rows in blocks(len(clusters), len(centres) + min(vectors.shape[1], 1000)):
        cosines = postprocess(vectors[rows], "unit") @ centres.T
        closeness[rows] = cosines[np.arange(len(cosines)), clusters[rows]]
    order = np.lexsort((-closeness, clusters))
    return [members[:n_documents] for members in np.split(order, np.cumsum(np.bincount(clusters))[:-1])]


def npmi_coherence(word_lists: Sequence[Array], counts: Matrix) -> float | None:
    """The mean over lists of their word pairs' normalised pointwise mutual information, from -1 to 1.

    Two words occur together when one document has both; at most 20,000 documents are counted.
    The result is `None` if no list has two words.
    """
    rows = sample_rows(counts.shape[0], MAX_COUNTED)
    present = sparse.csc_matrix(counts[rows] > 0, dtype=float)
    scores = []
    for words in word_lists:
        if len(words) < 2:
            continue
        columns = present[:, words]
        joint = (columns.T @ columns).toarray() / len(rows)
        first, second = np.triu_indices(len(words), 1)
        both, chance = joint[first, second], joint[first, first] * joint[second, second]
        with np.errstate(divide="ignore", invalid="ignore"):
            npmi = np.log(both / chance) / -np.log(both)
        scores.append(np.select([both == 0, both == 1], [-1, 0], npmi).mean())
    return float(np.mean(scores)) if scores else None
