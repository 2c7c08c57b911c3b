"""Keeping copies and near copies of a document from deciding the topics."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from textsmm.topics import defaults
from textsmm.vectors import Array, Matrix, blocks, sample_rows

# Where boilerplate and copies are this share of a corpus's words, they have shaped the vectors fitted on it.
SHAPING_SHARE = 0.2

# Near copies have this cosine between their sets of words. A few of each are kept, because a corpus of
# short texts can repeat itself honestly.
COPY_COSINE = 0.8
KEPT_COPIES = 10
N_PROBES = 200


def distinct_texts(texts: Sequence[str]) -> Array:
    """The row of one of each set of equal texts."""
    return np.sort(np.fromiter({text: row for row, text in enumerate(texts)}.values(), int))


def distinct_rows(points: Array) -> Array:
    """A bounded sample of the rows that are not zero, with one of each set of equal rows."""
    # One number stands for each row, which sorts far faster than the rows do.
    direction = np.random.default_rng(0).normal(size=points.shape[1])
    keys = np.concatenate([(points[rows] * direction).sum(axis=1) for rows in blocks(*points.shape)])
    rows = np.unique(keys, return_index=True)[1]
    # The sample is the same for every seed, so that only the clustering is left to chance.
    return sample_rows(np.sort(rows[keys[rows] != 0]), defaults.MAX_DOCUMENTS)


def without_near_copies(points: Array, counts: Matrix) -> Array:
    """The rows left when each large set of near copies is thinned to a few.

    Such a set is sure to hold one of some random probes, and that is then its members' nearest probe.
    """
    present = sparse.csr_matrix(counts > 0, dtype=np.float32)
    lengths, rows = np.sqrt(np.diff(present.indptr)), np.arange(len(points))
    while len(rows) > N_PROBES:
        probes = sample_rows(rows, min(N_PROBES, len(rows) // (4 * KEPT_COPIES)), len(rows))
        nearest = probes[(points[rows] @ points[probes].T).argmax(axis=1)]
        shared = np.asarray(present[rows].multiply(present[nearest]).sum(axis=1)).ravel()
        copies = np.flatnonzero(shared >= COPY_COSINE * lengths[rows] * lengths[nearest])
        copies = copies[np.argsort(nearest[copies], kind="stable")]
        ranks = np.arange(len(copies)) - np.searchsorted(nearest[copies], nearest[copies])
        surplus = copies[ranks >= KEPT_COPIES]
        rows = np.delete(rows, surplus)
        if len(surplus) < 0.005 * len(rows):
            break
    return rows
