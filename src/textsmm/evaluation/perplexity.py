"""Held-out perplexity by document completion, computed the same way for every model."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from textsmm.vectors import Array, Matrix, blocks, sample_rows

# Some models give a word that training never saw no probability at all.
UNIFORM_SHARE = 1e-4


def completion_perplexity(
    predict_words: Callable[[Matrix], Array], counts: Matrix, *, limit: int = 2000, seed: int = 0
) -> float | None:
    """Show the model a random half of each document's words, and measure its surprise at the other half.

    `predict_words` maps a CSR block of counts to (documents, V) probabilities. At most `limit` documents
    are used. The result is `None` if no word was held out.
    """
    whole = sparse.csr_matrix(counts[sample_rows(counts.shape[0], limit, seed)], dtype=np.float32)
    whole.sum_duplicates()
    hidden = whole.copy()
    hidden.data[:] = np.random.default_rng(seed).binomial(np.rint(whole.data).astype(np.int64), 0.5)
    shown = (whole - hidden).maximum(0)
    n_hidden = hidden.data.sum(dtype=float)
    if not n_hidden:
        return None
    n_documents, n_words = whole.shape
    log_likelihood = 0.0
    for rows in blocks(n_documents, n_words, budget=10_000_000):
        cells = hidden[rows].tocoo()
        probabilities = np.asarray(predict_words(shown[rows]))[cells.row, cells.col].astype(float)
        log_likelihood += cells.data @ np.log((1 - UNIFORM_SHARE) * probabilities + UNIFORM_SHARE / n_words)
    return float(np.exp(-log_likelihood / n_hidden))
