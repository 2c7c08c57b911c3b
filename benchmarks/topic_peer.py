"""BERTopic at its best on a CPU. docs/topics.md says how to install it."""

from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.preprocessing import FunctionTransformer, normalize

from benchmarks.common import timed
from textsmm.corpus import Documents
from textsmm.models import KINDS
from textsmm.vectors import Array

HAS_BERTOPIC = find_spec("bertopic") is not None
# Its default, which gives hundreds of topics, and up to what its guide advises for a large corpus.
MIN_TOPIC_SIZES = (10, 40, 150)


class Topics(NamedTuple):
    """Documents' topics count from 0, as does `words`; -1 is an outlier."""

    ami: float
    assigned: Array
    words: list[list[str]]
    seconds: float


def _documents(texts: list[str]) -> Documents:
    return Documents(sparse.csr_matrix((len(texts), 1)), texts)


def _reduce(embeddings: Array, **options: Any) -> Array:
    """With BERTopic's own settings. A seed would hold UMAP to one core."""
    from umap import UMAP

    umap = UMAP(n_neighbors=15, n_components=5, min_dist=0, metric="cosine", low_memory=False, **options)
    return umap.fit_transform(embeddings)


@cache
def _warm_encoder() -> Any:
    """MiniLM, with UMAP compiled. From 4,096 points on, it finds neighbours by other code."""
    for size in (100, 4100):
        _reduce(np.random.default_rng(0).random((size, 8), np.float32), n_epochs=11)
    return KINDS["pretrained"]().fit(_documents(["a first text"]))


def bertopic(texts: list[str], labels: Array) -> tuple[Topics, Topics]:
    """Its best topics by AMI: at its own number, and at the number of classes. All share one UMAP."""
    from bertopic import BERTopic
    from bertopic.backend import BaseEmbedder

    embeddings, embed_seconds = timed(_warm_encoder().transform, _documents(texts))
    embeddings = normalize(embeddings)
    reduced, umap_seconds = timed(_reduce, embeddings)
    print(f"BERTopic: {embed_seconds:.1f} s to embed, {umap_seconds:.1f} s in UMAP", flush=True)

    def fit(**options: Any) -> Any:
        return BERTopic(
            embedding_model=BaseEmbedder(),
            umap_model=FunctionTransformer(lambda _: reduced),
            vectorizer_model=CountVectorizer(stop_words="english"),
            **options,
        ).fit(texts, embeddings)

    def outcomes(model: Any, seconds: float) -> Iterator[Topics]:
        """With its outliers left out, and given to their nearest topics."""
        words = [[word for word, _ in model.get_topic(n) if word] for n in range(max(model.topics_) + 1)]
        found = [(model.topics_, 0.0)]
        if words and -1 in model.topics_:
            nearest = {"strategy": "embeddings", "embeddings": embeddings}
            found.append(timed(model.reduce_outliers, texts, model.topics_, **nearest))
        for assigned, more in found:
            total = embed_seconds + umap_seconds + seconds + more
            yield Topics(adjusted_mutual_info_score(labels, assigned), np.array(assigned), words, total)

    n_classes, own = int(labels.max()) + 1, []
    at_truth = list(outcomes(*timed(fit, hdbscan_model=KMeans(n_classes, n_init=3, random_state=0))))
    for size in MIN_TOPIC_SIZES:
        model, seconds = timed(fit, min_topic_size=size)
        own += outcomes(model, seconds)
        if max(model.topics_) + 1 >= n_classes:
            # Its outliers count as a topic.
            at_truth += outcomes(model.reduce_topics(texts, n_classes + (-1 in model.topics_)), seconds)
    return max(own, key=lambda each: each.ami), max(at_truth, key=lambda each: each.ami)
