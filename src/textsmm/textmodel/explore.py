"""Finding one's way in a corpus: its clusters, and the documents nearest to a query."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from textsmm.corpus import VocabularyOptions
from textsmm.corpus.counting import checked_texts
from textsmm.errors import InputError
from textsmm.evaluation import cluster_words, postprocess, top_words
from textsmm.textmodel.inputs import as_texts, dataset_of, read_labels
from textsmm.textmodel.model import TextModel
from textsmm.textmodel.topics import learn_topics
from textsmm.topics import find_boilerplate, fit_topics, strip_boilerplate
from textsmm.topics.copies import distinct_texts
from textsmm.topics.model import check_number
from textsmm.topics.terms import is_content_term, stop_words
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
    """The topics of the model's `vectors` alone, largest first. A zero vector belongs to none.

    Their words come from T. `TextModel.fit_topics` has the texts, so it finds better ones, and keeps them.
    """
    if not model.kind.subspace:
        raise InputError("find_topics needs a model of an SMM kind; fit_topics takes others")
    topics = fit_topics(vectors, None, (), n_topics, seed=seed)
    assigned = topics.assign(vectors)
    rows, frequencies = np.flatnonzero(assigned.topic), np.exp(model.estimator.intercept_)
    if len(topics) > 1:
        points, clusters = postprocess(vectors[rows], "unit"), assigned.topic[rows] - 1
        ranked = cluster_words(points, clusters, model.estimator.components_, 10 * n_words)
    else:  # One topic has nothing to differ from, so it gets the corpus's weightiest words.
        ranked = top_words(frequencies[None], len(frequencies))
    stopped, found = stop_words(model.vocabulary, frequencies), []
    for columns, (number, typical) in zip(
        ranked, topics.typical(vectors, assigned, n_documents).items(), strict=True
    ):
        words = [model.vocabulary[column] for column in columns]
        words = [word for word in words if is_content_term(word, stopped)] or words
        found.append(Topic(words[:n_words], np.flatnonzero(assigned.topic == number), typical))
    return found


def fit_with_topics(
    texts: Any,
    n_topics: int | None = None,
    *,
    vocabulary: VocabularyOptions | None = None,
    **settings: Any,
) -> tuple[TextModel, Array]:
    """A new model with the texts' topics, and their `topic_vectors`. `settings` are as for `TextModel.fit`.

    It keeps boilerplate and copies out of the model's own vectors, so the topics never need a second fit.
    """
    check_number(n_topics)
    texts, columns = as_texts(texts)
    strip_html = getattr(vocabulary, "strip_html", True)
    passages = find_boilerplate(list(checked_texts(texts)), strip_html=strip_html)
    texts = [strip_boilerplate(text, passages, strip_html=strip_html) for text in texts]
    dataset = dataset_of(texts, read_labels([None] * len(texts)), columns, vocabulary, validation=False)
    dataset.train = np.isin(np.arange(len(texts)), distinct_texts(texts))
    model = TextModel.fit_dataset(dataset, **settings)
    features = model.kind.features(dataset.documents())
    topics = learn_topics(features, None, n_topics, settings.get("seed", 0))
    model.topics = replace(topics, boilerplate=tuple(passages))
    return model, features.vectors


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
