"""The part of a `TextModel` that finds and assigns topics, with boilerplate taken out of the texts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy import sparse

from textsmm.classifiers import Features
from textsmm.errors import InputError
from textsmm.textmodel.embedding import Embedding, Input
from textsmm.topics import Assignment, TopicModel, find_boilerplate, fit_topics, strip_boilerplate
from textsmm.vectors import Array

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
        self.topics = learn_topics(self.features(documents), embed, n_topics, seed)
        self._revision = self.kind.revision
        return self

    def topic_vectors(self, documents: Input) -> Array:
        """The vectors that `topics` takes: those of the texts without the boilerplate that it found."""
        features, passages = self.features(documents), self._need_topics().boilerplate
        return np.asarray(without_boilerplate(features, self.features, passages).vectors)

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


def learn_topics(features: Features, embed: Embed, n_topics: int | None, seed: int) -> TopicModel:
    """The topics of embedded documents, whatever boilerplate their texts have."""
    if features.vectors is None or sparse.issparse(features.vectors):
        raise InputError("topics need a model with dense vectors, such as one of the kind smm or lsa")
    texts = features.documents.texts
    passages = find_boilerplate(texts) if embed and texts is not None else []
    features = without_boilerplate(features, embed, passages)
    documents = features.documents
    topics = fit_topics(
        features.vectors,
        features.counts,
        documents.vocabulary,
        n_topics,
        texts=documents.texts,
        tokenizer=documents.tokenizer,
        seed=seed,
    )
    return replace(topics, boilerplate=tuple(passages))


def without_boilerplate(features: Features, embed: Embed, passages: Sequence[str]) -> Features:
    """The same documents, of which those with a passage are embedded again without it."""
    if not passages or not embed or features.documents.texts is None:
        return features
    texts, changed = list(features.documents.texts), []
    for row, text in enumerate(texts):
        if (rest := strip_boilerplate(text, passages)) != text:
            texts[row] = rest
            changed.append(row)
    again = embed([texts[row] for row in changed])
    # One that has no other known word is about its boilerplate.
    known, order = np.flatnonzero(~again.is_empty), np.arange(len(texts))
    order[np.array(changed, int)[known]] = len(texts) + known
    counts = sparse.vstack([features.counts, again.counts], "csr")[order]
    documents = replace(features.documents, counts=counts, texts=texts)
    return Features(documents, np.concatenate([features.vectors, again.vectors])[order])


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
