"""How well a model finds the documents that were judged relevant to queries, as trec_eval measures it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from textsmm.corpus import Dataset, Documents, Vectorizer
from textsmm.corpus.arrays import MemoryStore
from textsmm.corpus.judgements import JudgedQuery
from textsmm.corpus.records import batched
from textsmm.models.base import Model
from textsmm.search.building import Embed, build
from textsmm.search.index import Index
from textsmm.search.ranking import Ranking, by_bm25, by_vectors, rank
from textsmm.vectors import Array, Matrix, dense, postprocess

Judgements = Mapping[str, Sequence[JudgedQuery]]
DEPTH = 100


def ndcg(found: Sequence[str], grades: Mapping[str, float], k: int = 10) -> float:
    """Normalised discounted cumulative gain: each grade over log2(rank + 1), against the best order."""

    def gain(values: Sequence[float]) -> float:
        return float(sum(value / np.log2(place + 2) for place, value in enumerate(values[:k])))

    ideal = sorted(grades.values(), reverse=True)
    return gain([grades.get(name, 0) for name in dict.fromkeys(found)]) / gain(ideal)


def recall(found: Sequence[str], grades: Mapping[str, float], k: int = DEPTH) -> float:
    return len(grades.keys() & found[:k]) / len(grades)


def score_bm25(dataset: Dataset, judgements: Judgements) -> dict[str, float]:
    index = _index(dataset)
    return _scores(lambda text: by_bm25(index, index.query(text), DEPTH), dataset.ids, judgements)


def score_search(
    model: Model[Any], dataset: Dataset, vectors: Matrix, judgements: Judgements
) -> dict[str, float]:
    """By the documents' `vectors` alone, and combined with their words as `textsmm search` does."""
    assert dataset.tokenizer is not None
    vectorizer = Vectorizer(dataset.tokenizer, dataset.vocabulary)

    def embed(texts: list[str]) -> Matrix:
        counts = vectorizer.transform(texts)
        return model.transform(Documents(counts, texts, None, dataset.vocabulary, dataset.tokenizer))

    texts = [query.text for queries in judgements.values() for query in queries]
    targets, places = embed(texts), {text: place for place, text in enumerate(texts)}
    # A model that `textsmm search` opens is scored as it searches there, by the vectors of single words.
    searchable = model.has_file and not model.sparse
    index, unit = _index(dataset, embed if searchable else None), postprocess(vectors, "unit")

    def target(text: str) -> Array:
        return dense(targets[[places[text]]]).ravel()

    def alone(text: str) -> Ranking:
        return by_vectors(unit, target(text), DEPTH)

    def combined(text: str) -> Ranking:
        return rank(index, index.query(text), DEPTH, unit, None if searchable else target(text))

    scores = _scores(alone, dataset.ids, {"test": judgements["test"]})
    # Models are chosen by the combined ranking, so its validation score is the only one.
    for name, value in _scores(combined, dataset.ids, judgements).items():
        scores[name if name.startswith("validation") else f"combined_{name}"] = value
    return scores


def _index(dataset: Dataset, embed: Embed | None = None) -> Index:
    store = MemoryStore()
    build(store, ((texts, None) for texts in batched(dataset.texts or (), len)), embed, dataset.vocabulary)
    return Index(store)


def _scores(search: Callable[[str], Ranking], ids: Sequence[str], judgements: Judgements) -> dict[str, float]:
    means = {}
    for split, queries in judgements.items():
        found = [([ids[row] for row in search(query.text).rows], query.grades) for query in queries]
        means[split] = np.mean([(ndcg(*answer), recall(*answer)) for answer in found], axis=0).tolist()
    validation = {"validation_ndcg_at_10": means["validation"][0]} if "validation" in means else {}
    return {"ndcg_at_10": means["test"][0], "recall_at_100": means["test"][1], **validation}
