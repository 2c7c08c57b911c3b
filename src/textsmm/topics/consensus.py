"""What many k-means runs agree on, as a space in which documents that keep landing together are close."""

import numpy as np
from scipy import sparse

from textsmm.topics import defaults
from textsmm.vectors import Array, one_hot, postprocess


def renumber(clusters: Array) -> Array:
    """The same partition without empty numbers."""
    return np.asarray(np.cumsum(np.bincount(clusters) > 0) - 1)[clusters]


def spherical_kmeans(points: Array, centres: Array, n_iterations: int, sample: Array | None = None) -> Array:
    """Each unit vector's cluster after a few rounds of k-means by cosine. Empty clusters are dropped.

    The centres are moved by the `sample` of the points alone, if one is given.
    """
    sample = points if sample is None else sample
    for _ in range(n_iterations - 1):
        centres = postprocess(one_hot(renumber((sample @ centres.T).argmax(axis=1))).T @ sample, "unit")
    return renumber((points @ centres.T).argmax(axis=1))


def random_kmeans(points: Array, n_clusters: int, generator: np.random.Generator) -> Array:
    sample = points[generator.permutation(len(points))[: defaults.RUN_DOCUMENTS * n_clusters]]
    return spherical_kmeans(points, sample[:n_clusters], defaults.RUN_ITERATIONS, sample)


def consensus(points: Array, generator: np.random.Generator) -> Array:
    """Unit rows of the diffusion map of a walk that goes from a document to another in one of its clusters.

    With H the memberships of all R runs and S their clusters' sizes, a step is P = H S⁻¹ Hᵀ / R. Its
    eigenvectors are the left singular vectors of H (R S)^-½, so no documents × documents matrix is made.
    """
    from sklearn.utils.extmath import randomized_svd

    # A small corpus cannot fill the finest runs, which would only pair off its documents.
    most = np.clip(len(points) / defaults.LEAF_SIZE, 2, defaults.MOST_CLUSTERS)
    fewest = np.clip(most / 8, 2, defaults.FEWEST_CLUSTERS)
    sizes = np.geomspace(fewest, most, defaults.N_RUNS).round().astype(int)
    runs = sparse.hstack([one_hot(random_kmeans(points, size, generator)) for size in sizes], "csr")
    runs.data /= np.sqrt(defaults.N_RUNS * np.bincount(runs.indices))[runs.indices]
    rank = min(defaults.CONSENSUS_DIMENSIONS, *runs.shape)
    axes, values, _ = randomized_svd(runs, rank, n_iter=3, random_state=generator.integers(2**31))
    coordinates = axes * values ** (2 * defaults.WALK_STEPS)
    # The constant eigenvector says nothing. It need not come first: each island has an eigenvalue of one.
    return np.asarray(postprocess(coordinates - coordinates.mean(axis=0), "unit"), np.float32)
