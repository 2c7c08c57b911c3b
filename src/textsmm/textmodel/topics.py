"""The part of a `TextModel` that finds and assigns topics, with boilerplate taken out of the texts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from textsmm.classifiers import Features
from textsmm.corpus import Documents
from textsmm.errors import InputError
from textsmm.models.base import Model
from textsmm.models.smm import SubspaceModel
from textsmm.textmodel.embedding import Embedding, Input
from textsmm.topics import Assignment, TopicModel, find_boilerplate, fit_topics, strip_boilerplate
from textsmm.topics.copies import SHAPING_SHARE, distinct_texts
from textsmm.topics.model import check_number
from textsmm.vectors import MAX_DOCUMENTS, Array

if TYPE_CHECKING:
    import pandas as pd

# It gives the features of texts. A kind without a model file has none once its training stage is over.
Embed = Callable[[list[str]], Features] | None


class Clustering(Embedding):
    """What a model does with `topics`."""

    topics: TopicModel | None = None

    def fit_topics(self, documents: Input, n_topics: int | None = None, *, seed: int = 0) -> Self:
        """Find the documents' topics, and keep them in `topics`. By default it chooses how many."""
        if self.classifier:
            self._check_unchanged()
        embed = self.features if self.kind.has_file else None
        self.topics = learn_topics(self.features(documents), embed, n_topics, seed, self.kind)
        self._revision = self.kind.revision
        return self

    def topic_vectors(self, documents: Input) -> Array:
        """The vectors that `topics` takes: those of the texts without the boilerplate that it found."""
        topics = self._need_topics()
        features = without_boilerplate(
            self.features(documents), self.features, topics.boilerplate, topics.min_own_words
        )
        if topics.own_kind and len(features):
            return np.asarray(topics.own_kind.transform(features.documents))
        return np.asarray(features.vectors)

    def assign_topics(self, documents: Input) -> Any:
        """A DataFrame of each document's topic, name, strength, outlier, second and third."""
        topics = self._need_topics()
        return topic_table(topics, topics.assign(self.topic_vectors(documents)), documents)

    def _need_topics(self) -> TopicModel:
        if self.topics is None:
            raise InputError(
                "this model has no topics: give it some with fit_topics, `textsmm topics --save` or "
                "`clustering: topics`"
            )
        self._check_unchanged()
        return self.topics


def learn_topics(
    features: Features, embed: Embed, n_topics: int | None, seed: int, kind: Model[Any] | None = None
) -> TopicModel:
    """The topics of documents that `kind` embedded, whatever boilerplate their texts have."""
    check_number(n_topics)
    if features.vectors is None or sparse.issparse(features.vectors):
        raise InputError("topics need a model with dense vectors, such as one of the kind smm or lsa")
    texts = features.documents.texts
    passages = (
        find_boilerplate(texts, strip_html=_strips_html(features)) if embed and texts is not None else []
    )
    n_words, features = features.counts.sum(), without_boilerplate(features, embed, passages)
    documents = features.documents
    own_kind = _without_repeats(kind, features, n_words)
    topics = fit_topics(
        own_kind.transform(documents) if own_kind else features.vectors,
        features.counts,
        documents.vocabulary,
        n_topics,
        texts=documents.texts,
        tokenizer=documents.tokenizer,
        seed=seed,
    )
    return replace(topics, boilerplate=tuple(passages), own_kind=own_kind)


def _without_repeats(kind: Model[Any] | None, features: Features, n_words: float) -> Model[Any] | None:
    """The SMM fitted again on the distinct texts, if little of their `n_words` is left in those.

    An SMM that learnt a footer has learnt less of the subjects, and taking the footer out does not mend that.
    """
    texts = features.documents.texts
    if not isinstance(kind, SubspaceModel) or kind.supervised or texts is None:
        return None
    # A model of a far larger corpus knows more than these documents could teach.
    if 2 * len(texts) < min(kind.solution.statistics.n_docs, MAX_DOCUMENTS):
        return None
    rows = distinct_texts(texts)
    counts = features.counts[rows]
    if counts.sum() > (1 - SHAPING_SHARE) * n_words or np.count_nonzero(np.diff(counts.indptr)) < 2:
        return None
    return kind.unfitted().fit(Documents(counts))


def without_boilerplate(
    features: Features, embed: Embed, passages: Sequence[str], min_own_words: int = 1
) -> Features:
    """The same documents, of which those with a passage are embedded again without it."""
    if not passages or not embed or features.documents.texts is None:
        return features
    texts, changed = list(features.documents.texts), []
    strip_html = _strips_html(features)
    for row, text in enumerate(texts):
        if (rest := strip_boilerplate(text, passages, min_own_words, strip_html=strip_html)) != text:
            texts[row] = rest
            changed.append(row)
    again = embed([texts[row] for row in changed])
    # One that has no other known word is about its boilerplate.
    known, order = np.flatnonzero(~again.is_empty), np.arange(len(texts))
    order[np.array(changed, int)[known]] = len(texts) + known
    counts = sparse.vstack([features.counts, again.counts], "csr")[order]
    documents = replace(features.documents, counts=counts, texts=texts)
    return Features(documents, np.concatenate([features.vectors, again.vectors])[order])


def _strips_html(features: Features) -> bool:
    return bool((tokenizer := features.documents.tokenizer) and tokenizer.strip_html)


def topic_table(topics: TopicModel, assigned: Assignment, documents: Any = None) -> pd.DataFrame:
    """A row for each document, with their index if they are in pandas. A blank one has no topic."""
    import pandas as pd

    def numbers(values: Any) -> Any:
        return pd.arrays.IntegerArray(values.astype(np.int64), values == 0)

    names = {topic.number: topic.name for topic in topics.topics}
    columns = {
        "topic": numbers(assigned.topic),
        "name": pd.array(list(map(names.get, assigned.topic.tolist())), "string"),
        "strength": assigned.strength.astype(float).round(4),
        "outlier": assigned.outlier,
        "second": numbers(assigned.runners_up[:, 0]),
        "third": numbers(assigned.runners_up[:, 1]),
    }
    return pd.DataFrame(
        columns, index=documents.index if isinstance(documents, pd.Series | pd.DataFrame) else None
    )
