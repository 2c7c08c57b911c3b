"""How well the nearest documents match a query's class."""

import numpy as np
from scipy import sparse

from textsmm.vectors import Array, Matrix, blocks, dense, postprocess, row_lengths, sample_rows


def precision_at_k(
    queries: Matrix, query_labels: Array, library: Matrix, library_labels: Array, k: int = 10
) -> float:
    """The share of each query's `k` nearest library documents, by cosine, that have its label.

    At most 2,000 queries are used. An empty query has no neighbours, and scores what chance would.
    """
    chosen = sample_rows(len(query_labels), 2000)
    queries, query_labels = postprocess(queries[chosen], "unit"), query_labels[chosen]
    columns = postprocess(library, "unit").T
    if sparse.issparse(columns):
        columns = columns.tocsr()
    k = min(k, len(library_labels))
    precision = np.empty(len(chosen))
    for rows in blocks(len(chosen), len(library_labels)):
        nearest = np.argpartition(-dense(queries[rows] @ columns), k - 1, axis=1)[:, :k]
        precision[rows] = (library_labels[nearest] == query_labels[rows, None]).mean(axis=1)
    empty = row_lengths(queries) == 0
    precision[empty] = [np.mean(library_labels == label) for label in query_labels[empty]]
    return float(precision.mean())
