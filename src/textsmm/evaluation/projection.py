"""Two-dimensional views of document vectors."""

import numpy as np
from scipy import sparse

from textsmm.classifiers.gaussian import class_moments, whitening
from textsmm.evaluation.records import DocumentMap
from textsmm.vectors import Array, Matrix, dense, sample_rows

MAP_DOCUMENTS = 1500


def principal_components(vectors: Matrix, n_components: int = 2) -> Array:
    """Coordinates along the directions of most variance; columns past the rank are zero."""
    from sklearn.decomposition import PCA

    points = np.zeros((vectors.shape[0], n_components))
    if not dense(vectors.max(axis=0) - vectors.min(axis=0)).any():
        return points
    if sparse.issparse(vectors) and min(vectors.shape) <= n_components:
        vectors = dense(vectors)
    rank = min(n_components, *vectors.shape)
    points[:, :rank] = PCA(rank, random_state=0).fit_transform(vectors)
    return points


def fisher_directions(vectors: Array, groups: Array) -> Array:
    """A (K, 2) matrix of the directions that best part the groups, for their spread within them.

    Two groups have only one such direction. The second is then that of most variance in what is left.
    """
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    means, covariance = class_moments(vectors, codes)
    whiten = whitening(covariance)
    between = np.sqrt(sizes)[:, None] * (means - sizes @ means / sizes.sum()) @ whiten
    axes = np.linalg.svd(between, full_matrices=False)[2][: min(2, len(sizes) - 1)]
    if len(axes) == 1 < whiten.shape[1]:
        widest = np.linalg.eigh(covariance)[1][:, -1] @ covariance @ whiten
        rest = widest - widest @ axes.T @ axes
        axes = np.vstack([axes, rest / (np.linalg.norm(rest) or 1)])
    return np.pad(whiten @ axes.T, ((0, 0), (0, 2 - len(axes))))


def document_map(vectors: Matrix, groups: Array, train: Array, by_class: bool) -> DocumentMap:
    """Fisher's directions are learnt from training documents, and test documents are shown if there are
    enough: with many dimensions, any classes look apart on the documents that chose the directions."""
    grouped = groups >= 0
    learnt = sample_rows(np.flatnonzero(grouped & train), 5000)
    held_out = grouped & ~train
    shown = sample_rows(np.flatnonzero(held_out if held_out.sum() >= 50 else grouped), MAP_DOCUMENTS)
    both = vectors[np.concatenate([learnt, shown])]
    if sparse.issparse(both):
        both = principal_components(both, 50)
    both = np.asarray(both, dtype=float)
    points = both[len(learnt) :]
    pca = _rounded(principal_components(points))
    found = DocumentMap(groups=groups[shown].tolist(), by_class=by_class, pca=pca)
    if len(np.unique(groups[learnt])) > 1:
        found.fisher = _rounded(points @ fisher_directions(both[: len(learnt)], groups[learnt]))
    return found


def _rounded(points: Array) -> list[tuple[float, float]]:
    """The axes of a map have no units, so three decimals of a standard deviation are enough."""
    centred = points - points.mean(axis=0)
    return [(x, y) for x, y in np.round(centred / (centred.std() or 1), 3).tolist()]
