"""Where documents and the names of their topics go on the map."""

import numpy as np

from textsmm.vectors import Array, group_sums, postprocess, sample_rows

# Two fifths of openTSNE's usual iterations. Some exaggeration throughout makes up for that.
TSNE_SETTINGS = {"perplexity": 15, "early_exaggeration_iter": 100, "n_iter": 200, "exaggeration": 1.3}
# Each unit vector moves this far towards the centres of its topic and of its leaf. Without that, the topics
# of short texts are strewn all over the map. Twice as much makes sealed islands of any partition.
TOPIC_PULL, LEAF_PULL = 0.25, 0.1
# A grid a little coarser than openTSNE's keeps the same neighbours, in a quarter of the time.
GRID_SETTINGS = {"min_num_intervals": 10, "ints_in_interval": 1.5}
# Below this many points, a tree on one thread is quicker than interpolation on a grid.
GRID_FROM = 1500
# A name goes in the middle of this share of a branch's points, where they lie closest together.
CORE_SHARE = 0.3


def lay_out(vectors: Array, topics: Array, leaves: Array, seed: int = 0) -> Array:
    """Places in the unit square, by t-SNE on cosines. A zero vector has none, and gets NaN."""
    known = np.flatnonzero(vectors.any(axis=1))
    unit = postprocess(vectors[known], "unit")
    pulled = unit + TOPIC_PULL * _centres(unit, topics[known]) + LEAF_PULL * _centres(unit, leaves[known])
    # Many copies would be each other's only neighbours, and drift off as an island.
    distinct, which, copies = np.unique(
        postprocess(pulled, "unit").astype(np.float32), axis=0, return_inverse=True, return_counts=True
    )
    points = _tsne(distinct, seed)
    points = (points - points.min(axis=0)) / (np.ptp(points, axis=0).max() or 1)
    scatter = np.random.default_rng(seed).normal(scale=0.002, size=(len(known), 2))
    places = np.full((len(vectors), 2), np.nan)
    places[known] = points[which] + scatter * (copies[which, None] > 1)
    return places


def _centres(points: Array, groups: Array) -> Array:
    return np.asarray(postprocess(group_sums(points, groups, groups.max() + 1), "unit")[groups])


def _tsne(points: Array, seed: int) -> Array:
    from joblib import cpu_count
    from openTSNE import TSNE

    if len(points) < 5:
        return np.array([[0.0, 0], [1, 1], [0, 1], [1, 0]])[: len(points)]
    # Each point needs three times the perplexity in neighbours, and the start needs two dimensions.
    perplexity = min(TSNE_SETTINGS["perplexity"], (len(points) - 1) // 3)
    settings = TSNE_SETTINGS | GRID_SETTINGS | {"perplexity": perplexity}
    method, threads = ("fft", cpu_count()) if len(points) >= GRID_FROM else ("bh", 1)
    tsne = TSNE(
        **settings, neighbors="exact", negative_gradient_method=method, n_jobs=threads, random_state=seed
    )
    return np.array(tsne.fit(np.pad(points, ((0, 0), (0, max(0, 2 - points.shape[1]))))))


def anchor(places: Array) -> list[float] | None:
    """Where the points are densest. Their mean could lie in the gap between two islands."""
    if not len(places):
        return None
    places = places[sample_rows(len(places), 200)]
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    reaches = np.quantile(distances, CORE_SHARE, axis=1)
    centre = reaches.argmin()
    return [round(value, 4) for value in places[distances[centre] <= reaches[centre]].mean(axis=0).tolist()]
