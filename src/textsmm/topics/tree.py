"""The tree of topics, and the linear rule that takes a vector to one of its leaves."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from textsmm.topics import defaults
from textsmm.topics.consensus import consensus, random_kmeans, renumber, spherical_kmeans
from textsmm.topics.merging import choose_number, cut, ward
from textsmm.vectors import Array, blocks, group_means, one_hot, postprocess, row_lengths


@dataclass(frozen=True, eq=False)
class Tree:
    """Leaves, grouped into trunks. Every level of topics is a cut of `merges`, and ours has `n_topics`.

    A unit vector goes to the trunk that scores it highest, and then to the best leaf of that trunk. So its
    leaf does not depend on the cut, and the levels nest.
    """

    trunk_weights: Array  # (trunks, K + 1), the last column being the intercept
    leaf_weights: Array  # (leaves, K + 1)
    trunks: Array  # (leaves,)
    merges: Array  # (leaves - 1, 2)
    n_topics: int

    def leaves(self, points: Array) -> Array:
        found = np.zeros(len(points), np.int32)
        for rows in blocks(len(points), len(self.trunks)):
            trunks = _scores(points[rows], self.trunk_weights).argmax(axis=1)
            found[rows] = _best_leaves(points[rows], self.leaf_weights, trunks[:, None] == self.trunks)
        return found

    def cut(self, n_topics: int | None) -> Array:
        """Each leaf's topic, from 0."""
        return cut(self.merges, n_topics or self.n_topics)


def grow_tree(points: Array, seed: int, min_leaves: int = 1) -> Tree:
    """The tree of `points`: distinct unit vectors, of shape (documents, K)."""
    generator = np.random.default_rng(seed)
    centred = postprocess(points - points.mean(axis=0), "unit")
    diffused = consensus(centred, generator)
    trunks, trunk_weights = _refine_by_discriminant(points, _rough_trunks(diffused, generator))

    n_leaves = np.clip(len(points) // defaults.LEAF_SIZE, defaults.MIN_LEAVES, defaults.MAX_LEAVES)
    leaves, parents = _split(centred, trunks, max(n_leaves, 2 * min_leaves), generator)
    leaf_weights = _discriminant(points, leaves)
    # The leaves become what the rule gives, so that a document gets its own leaf again when it is assigned.
    leaves = np.concatenate(
        [
            _best_leaves(points[rows], leaf_weights, trunks[rows, None] == parents)
            for rows in blocks(len(points), len(parents))
        ]
    )
    used = np.unique(leaves)
    parents, topics = parents[used], _join_alike(points, trunks)
    merges, _ = ward(centred, renumber(leaves), [parents, topics[parents]])
    return Tree(trunk_weights, leaf_weights[used], parents, merges, int(topics.max()) + 1)


def _rough_trunks(diffused: Array, generator: np.random.Generator) -> Array:
    """Ward's clusters of the consensus at the number that suits it, the tightest of a few tries."""
    # Ward's method is quadratic, so it merges small k-means clusters and not documents.
    cells = [random_kmeans(diffused, defaults.MAX_LEAVES, generator) for _ in range(defaults.N_TREES)]
    trees = [ward(diffused, groups) for groups in cells]
    number = round(np.mean([choose_number(losses) for _, losses in trees]))

    def sums(clusters: Array) -> Array:
        return np.asarray(one_hot(clusters).T @ diffused)

    tries = [
        spherical_kmeans(diffused, postprocess(sums(cut(merges, number)[groups]), "unit"), 6)
        for groups, (merges, _) in zip(cells, trees, strict=True)
    ]
    return max(tries, key=lambda clusters: row_lengths(sums(clusters)).sum())


def _join_alike(points: Array, trunks: Array) -> Array:
    """Each trunk's topic. Clustering splits a large subject for its size alone, and this mends that."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import pdist

    if not trunks.any():
        return np.zeros(1, int)
    means = group_means(points, trunks, trunks.max() + 1)
    # Seen from zero, what all documents share makes trunks alike. Seen from the mean, so does one vast topic.
    views = (postprocess(means - origin, "unit") for origin in (0, points.mean(axis=0)))
    distances = np.maximum(*(pdist(centres, "sqeuclidean") / 2 for centres in views))
    return np.asarray(fcluster(linkage(distances, "average"), 1 - defaults.SAME_TOPIC_COSINE, "distance") - 1)


def _refine_by_discriminant(points: Array, topics: Array) -> tuple[Array, Array]:
    """Move documents to the topic that a discriminant gives them. Returns the topics and that rule."""
    for _ in range(defaults.BORDER_ITERATIONS):
        weights = _discriminant(points, topics)
        chosen = _scores(points, weights).argmax(axis=1)
        topics, weights = renumber(chosen), weights[np.unique(chosen)]
    return topics, weights


def _split(
    points: Array, trunks: Array, n_leaves: int, generator: np.random.Generator
) -> tuple[Array, Array]:
    """Each document's leaf and each leaf's trunk. A trunk's leaves go by its size."""
    leaves, parents = np.zeros(len(points), int), list[int]()
    for trunk in range(trunks.max() + 1):
        rows = np.flatnonzero(trunks == trunk)
        found = random_kmeans(points[rows], ceil(n_leaves * len(rows) / len(points)), generator)
        leaves[rows] = len(parents) + found
        parents += [trunk] * (found.max() + 1)
    return leaves, np.array(parents, np.int32)


def _discriminant(points: Array, groups: Array) -> Array:
    """Linear discriminant analysis: the log densities of Gaussians that share a covariance."""
    sizes, n_dimensions = np.bincount(groups), points.shape[1]
    means = group_means(points, groups, len(sizes))
    residuals = points - means.astype(np.float32)[groups]
    covariance = (residuals.T @ residuals).astype(float) / len(points)
    # Few documents for their dimensions say little about a covariance.
    ridge = (defaults.SHRINKAGE + 10 * n_dimensions / len(points)) * covariance.trace() / n_dimensions
    slopes = np.linalg.solve(covariance + max(ridge, 1e-4) * np.eye(n_dimensions), means.T).T
    intercepts = np.log(sizes) - (slopes * means).sum(axis=1) / 2
    return np.column_stack([slopes, intercepts]).astype(np.float32)


def _scores(points: Array, weights: Array) -> Array:
    return np.asarray(points @ weights[:, :-1].T + weights[:, -1])


def _best_leaves(points: Array, weights: Array, allowed: Array) -> Array:
    return np.asarray(np.where(allowed, _scores(points, weights), -np.inf).argmax(axis=1))
