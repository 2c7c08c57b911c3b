"""From vectors and counts to a topic model."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from textsmm.corpus.tokenizer import Tokenizer
from textsmm.errors import InputError
from textsmm.topics import defaults
from textsmm.topics.copies import distinct_rows, without_near_copies
from textsmm.topics.model import TopicModel, check_number, nearest_centre_scores, unit_vectors
from textsmm.topics.terms import DOCUMENT_CHARACTERS, READ_CHARACTERS, count_terms
from textsmm.topics.tree import grow_tree
from textsmm.topics.words import Lexicon, useful_terms
from textsmm.vectors import Array, Matrix, group_sums, number_by_size, postprocess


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
    tokenizer : Tokenizer, optional
        What made the counts of the texts.
    seed : int

    Examples
    --------
    >>> vectors = np.array([[1, 0.1], [1, 0], [1, -0.1], [0, 1], [0.1, 1]])
    >>> counts = np.array([[2, 0], [1, 0], [1, 0], [0, 3], [0, 1]])
    >>> topics = fit_topics(vectors, counts, ["cats", "stocks"], n_topics=2)
    >>> [(topic.name, topic.size) for topic in topics.topics]
    [('cats', 3), ('stocks', 2)]
    >>> topics.assign(np.array([[0.2, 3], [0, 0]])).topic.tolist()
    [2, 0]
    """
    check_number(n_topics)
    if not (isinstance(seed, int | np.integer) and seed >= 0):
        raise InputError(f"the seed must be a whole number from 0, not {seed!r}")
    vectors = np.asarray(vectors)
    if vectors.ndim != 2:
        raise InputError(f"the vectors must be a dense array of documents × dimensions, not {vectors.shape}")
    if texts is not None and len(texts) != len(vectors):
        raise InputError(f"there are {len(vectors):,} vectors and {len(texts):,} texts")
    if counts is not None and counts.shape != (len(vectors), len(vocabulary)):
        raise InputError(
            f"the counts need a row for each vector and a column for each word, not {counts.shape}"
        )
    if not np.any(vectors):
        raise InputError(
            "no document has a word that the model knows, or its training documents were all alike"
        )
    points = unit_vectors(vectors)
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
        numbers=number_by_size(tree.cut(n_topics), sizes) + 1,
        outlier_limits=_outlier_limits(vectors[rows], tree.trunks[leaves]),
    )


def _openings(texts: Sequence[str] | None, rows: Array) -> list[str]:
    """The start of each of the first rows' texts, until there is enough to find phrases in."""
    if texts is None:
        return []
    openings, length = [], 0
    for row in rows.tolist():
        openings.append(texts[row][:DOCUMENT_CHARACTERS])
        length += len(openings[-1])
        if length >= READ_CHARACTERS:
            break
    return openings


def _outlier_limits(vectors: Array, trunks: Array) -> tuple[float, float]:
    centres = postprocess(group_sums(postprocess(vectors, "unit"), trunks, trunks.max() + 1), "unit")
    cosines, projections = nearest_centre_scores(vectors, centres)
    cosine_limit = defaults.OUTLIER_COSINE * np.median(cosines)
    suspects = np.sort(np.where(cosines < cosine_limit, projections, np.inf))
    highest_limit = suspects[int(defaults.MAX_OUTLIERS * len(suspects))]
    return float(cosine_limit), float(
        min(highest_limit, defaults.OUTLIER_PROJECTION * np.median(projections))
    )
