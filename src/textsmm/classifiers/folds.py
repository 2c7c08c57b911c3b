"""Folds for cross-validation, in which a document is not tested against a copy or a quotation of itself."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from textsmm.vectors import Array, Matrix

N_FOLDS = 5
# Two documents have a passage in common if so many of their terms, and such a share of the shorter one's,
# are in both and in at most so many documents.
PASSAGE = 8
PASSAGE_SHARE = 0.08
RARE = 10


def assign_folds(terms: Matrix, strata: Array) -> Array:
    """Each document's fold. Related documents share one, and each stratum is spread over all."""
    groups = related_groups(terms)
    firsts = np.unique(groups, return_index=True)[1]
    order = np.lexsort((np.random.default_rng(0).random(len(firsts)), strata[firsts]))
    return np.asarray(np.argsort(order)[groups] % N_FOLDS)


def related_groups(terms: Matrix) -> Array:
    """Numbers that join each document to its copies, and to the one with which it shares most rare terms.

    Replies quote their thread, and agencies resend their stories. New documents are seldom that close to
    old ones, so testing on these would overstate the accuracy and the probabilities.
    """
    size = terms.shape[0]
    frequency = np.bincount(terms.indices, minlength=terms.shape[1])
    rare = terms[:, (frequency > 1) & (frequency <= RARE)]
    rare.data[:] = 1
    shared = (rare @ rare.T).tocoo()
    lengths = np.diff(terms.indptr)
    needed = np.maximum(PASSAGE, PASSAGE_SHARE * np.minimum(lengths[shared.row], lengths[shared.col]))
    close = np.flatnonzero((shared.data >= needed) & (shared.row != shared.col))
    close = close[np.argsort(shared.data[close], kind="stable")]
    closest = np.arange(size)
    closest[shared.row[close]] = shared.col[close]  # The last assignment, which is the largest, stays.

    fingerprints = (terms @ np.random.default_rng(0).random(terms.shape[1])).round(9)
    fingerprints[lengths == 0] = -1 - np.flatnonzero(lengths == 0)  # Having no terms makes no copy.
    _, originals, copies = np.unique(fingerprints, return_index=True, return_inverse=True)
    links = (np.tile(np.arange(size), 2), np.append(closest, originals[copies]))
    graph = sparse.csr_matrix((np.ones(2 * size), links), (size, size))
    return np.asarray(connected_components(graph, directed=False)[1])
