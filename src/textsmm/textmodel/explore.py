"""Finding one's way in a corpus: its clusters, and the documents nearest to a query."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textsmm.errors import InputError
from textsmm.evaluation import (
    choose_n_clusters,
    cluster_runs,
    cluster_words,
    postprocess,
    top_words,
    typical_documents,
)
from textsmm.textmodel.model import TextModel
from textsmm.vectors import Array


class Topic(NamedTuple):
    """A cluster: its words, and the row numbers of all its members and of the typical ones."""

    words: list[str]
    members: Array
    typical: Array


def find_topics(
    model: TextModel,
    vectors: Array,
    n_topics: int | None = None,
    *,
    n_words: int = 10,
    n_documents: int = 3,
    seed: int = 0,
) -> list[Topic]:
    """k-means clusters of the model's `vectors`, largest first. A zero vector belongs to none."""
    if not model.kind.subspace:
        raise InputError("topics need a model of an SMM kind")
    rows = np.flatnonzero(vectors.any(axis=1))
    if not len(rows):
        raise InputError("no document has a word that the model knows")
    points = postprocess(vectors[rows], "unit")
    clusters = cluster_runs(points, n_topics or choose_n_clusters(points, seed=seed), runs=3, seed=seed)[0]
    if clusters.any():
        words = cluster_words(points, clusters, model.estimator.components_, n_words)
    else:  # One cluster has nothing to differ from, so it gets the corpus's weightiest words.
        words = top_words(np.exp(model.estimator.intercept_)[None], n_words)
    typical = typical_documents(points, clusters, n_documents)
    return [
        Topic([model.vocabulary[column] for column in columns], rows[clusters == number], rows[nearest])
        for number, (columns, nearest) in enumerate(zip(words, typical, strict=True))
    ]


def search(
    model: TextModel, query: str, vectors: Array | Iterable[Array], n: int = 10
) -> tuple[Array, Array]:
    """The rows of the `n` vectors nearest to `query`, nearest first, and their cosines.

    `vectors` is one array, or blocks of rows of which one is held at a time. A zero vector is never found.
    """
    target = postprocess(model.transform([query]), "unit")[0]
    if not target.any():
        raise InputError(f"the model knows none of the words in {query!r:.80}")
    cosines = np.concatenate(
        [
            np.where(block.any(axis=1), postprocess(block, "unit") @ target, -np.inf)
            for block in ([vectors] if isinstance(vectors, np.ndarray) else vectors)
        ]
    )
    best = np.argsort(-cosines, kind="stable")[:n]
    best = best[np.isfinite(cosines[best])]
    return best, cosines[best]
