"""From vectors and counts to a topic model."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from textsmm.corpus.tokenizer import Tokenizer
from textsmm.errors import InputError
from textsmm.topics import defaults
from textsmm.topics.model import TopicModel, best_fit, check_number, number_by_size
from textsmm.topics.repeats import distinct_rows, without_near_copies
from textsmm.topics.terms import DOCUMENT_CHARACTERS, READ_CHARACTERS, count_terms
from textsmm.topics.tree import grow_tree
from textsmm.topics.words import Lexicon, useful_terms
from textsmm.vectors import Array, Matrix, group_sums, postprocess


def fit_topics(
    vectors: Array,
    counts: Matrix | None,
    vocabulary: Sequence[str],
    n_topics: int | None = None,
    *,
    texts: Sequence[str] | None = None,
    tokenizer: Tokenizer | None = None,
    seed: int = 0,
) -> TopicModel:
    """Grow the documents' tree of topics, and cut it.

    Parameters
    ----------
    vectors : array of shape (documents, K)
        A zero vector is a document without a known word, and belongs to no topic.
    counts : sparse matrix of shape (documents, words), or None
        Without it, topics have no words.
    vocabulary : sequence of str
        The word of each column of `counts`.
    n_topics : int, optional
        By default the number that suits the corpus. There are fewer if there are fewer distinct documents.
    texts : sequence of str, optional
        With them, topics get phrases too, and lose the words that are pieces of addresses.
    """
    check_number(n_topics)
    if not (isinstance(seed, int | np.integer) and seed >= 0):
        raise InputError(f"the seed must be a whole number from 0, not {seed!r}")
    if counts is not None and counts.shape != (len(vectors), len(vocabulary)):
        raise InputError(
            f"the counts need a row for each vector and a column for each word, not {counts.shape}"
        )
    if not np.isfinite(vectors).all():
        raise InputError("the vectors hold NaN or infinity")
    if not np.any(vectors):
        raise InputError(
            "no document has a word that the model knows, or its training documents were all alike"
        )
    points = postprocess(np.asarray(vectors, np.float32), "unit")
    rows = distinct_rows(points)
    kept = np.arange(len(rows))
    if counts is None:
        counts, vocabulary = sparse.csr_matrix(np.ones((len(rows), 1))), [""]
    else:
        counts = sparse.csr_matrix(counts[rows])
        if len(thinned := without_near_copies(points[rows], counts)) >= (n_topics or 1):
            kept = thinned
    # In random order, so that the first few are a sample.
    kept = np.random.default_rng(0).permutation(kept)
    rows, counts = rows[kept], counts[kept]

    tree = grow_tree(points[rows], seed, n_topics or 1)
    all_leaves, n_leaves = tree.leaves(points), len(tree.trunks)
    leaves = all_leaves[rows]
    terms, frequencies = count_terms(
        counts, vocabulary, leaves, _openings(texts, rows), tokenizer or Tokenizer()
    )
    members = np.bincount(leaves, minlength=n_leaves)
    columns = useful_terms(frequencies, members, tree.trunks)
    table = frequencies[:, columns].toarray().round().astype(np.uint16)
    sizes = np.bincount(all_leaves[points.any(axis=1)], minlength=n_leaves)
    return TopicModel(
        tree,
        Lexicon([terms[column] for column in columns], table, members),
        sums=group_sums(points[rows], leaves, n_leaves).astype(np.float32),
        sizes=sizes,
        numbers=number_by_size(tree.cut(n_topics), sizes),
        outlier_limits=_outlier_limits(np.asarray(vectors[rows]), tree.trunks[leaves]),
    )


def _openings(texts: Sequence[str] | None, rows: Array) -> list[str]:
    openings, length = list[str](), 0
    while texts is not None and len(openings) < len(rows) and length < READ_CHARACTERS:
        openings.append(texts[int(rows[len(openings)])][:DOCUMENT_CHARACTERS])
        length += len(openings[-1])
    return openings


def _outlier_limits(vectors: Array, trunks: Array) -> tuple[float, float]:
    centres = postprocess(group_sums(postprocess(vectors, "unit"), trunks, trunks.max() + 1), "unit")
    cosines, reaches = best_fit(vectors, centres)
    cosine = defaults.OUTLIER_COSINE * np.median(cosines)
    suspects = np.sort(np.where(cosines < cosine, reaches, np.inf))
    reach = min(
        suspects[int(defaults.MAX_OUTLIERS * len(suspects))], defaults.OUTLIER_REACH * np.median(reaches)
    )
    return float(cosine), float(reach)
