"""From texts, a table, a corpus or a prepared dataset to its explorer."""

import os
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from textsmm.corpus import Corpus, Dataset, VocabularyOptions
from textsmm.corpus.formats.cells import kept_text
from textsmm.errors import InputError
from textsmm.evaluation.embedder import Embedder
from textsmm.explorer.columns import is_groupable, with_labels
from textsmm.explorer.contents import Collection
from textsmm.explorer.page import Explorer, make_explorer
from textsmm.textmodel import TextModel, load
from textsmm.textmodel.explore import fit_with_topics
from textsmm.textmodel.inputs import as_texts, flat_labels
from textsmm.topics.model import check_number
from textsmm.vectors import MAX_DOCUMENTS, Array, Matrix, sample_rows

# A document that came as counts is shown as this many of its commonest words.
N_WORDS = 100


def explore(
    documents: Any,
    model: TextModel | str | os.PathLike[str] | None = None,
    *,
    labels: Iterable[Any] | None = None,
    text_column: str | Sequence[str] = (),
    columns: Sequence[str] | None = None,
    n_topics: int | None = None,
    seed: int = 0,
    title: str = "Documents",
    vocabulary: VocabularyOptions | None = None,
) -> Explorer:
    """A page on which to browse the documents by topic. A notebook shows it, and `save` writes it.

    Parameters
    ----------
    documents : iterable of str, DataFrame or Corpus
    model : TextModel or the path of its file, optional
        If it has topics, they are shown. It is not changed. By default one is fitted.
    labels : iterable of shape (documents,), optional
        A label, or a list of them, for each document. They only colour the map and split the shares.
    text_column : str or sequence of str
        The columns of a DataFrame that hold the text.
    columns : sequence of str, optional
        The further columns to put in the page. By default those of dates or of a few values, so that
        addresses and the like stay out.
    n_topics : int, optional
        By default the number that suits the documents.
    seed : int
        Of the model, the topics and the map.
    title : str
    vocabulary : VocabularyOptions, optional
        Which words a model that is fitted here keeps.

    Examples
    --------
    >>> texts = ["cats purr", "cats nap and purr", "stocks fell", "stocks and bonds fell"]
    >>> page = explore(texts, labels=["pets", "pets", "money", "money"], n_topics=2)
    >>> len(page.topics), page.columns
    (2, ['Label'])
    """
    check_number(n_topics)
    if isinstance(labels, str):
        raise InputError(f"expected a label for each document, not one string: pass table[{labels!r:.40}]")
    model = load(model) if isinstance(model, str | os.PathLike) else model
    wanted = [text_column] if isinstance(text_column, str) else list(text_column)
    corpus = _as_corpus(documents, wanted or (model.text_columns if model else []))
    if not len(corpus):
        raise InputError("there are no documents to explore")
    labels = corpus.labels if labels is None else flat_labels(labels).tolist()
    if len(labels) != len(corpus):
        raise InputError(f"there are {len(corpus):,} documents and {len(labels):,} labels")
    # A reader that keeps every column also keeps those that gave the ids, the texts and the labels.
    label_cells = [kept_text(label) if isinstance(label, list | None) else str(label) for label in labels]
    repeated = corpus.ids, corpus.texts, label_cells
    chosen = _chosen_columns(corpus.columns, columns)
    chosen = {name: cells for name, cells in chosen.items() if not _is_among(cells, repeated)}

    if model is None and corpus.texts is not None:
        model, vectors = fit_with_topics(corpus.texts, n_topics, vocabulary=vocabulary, seed=seed)
    else:
        model = copy(model) if model else TextModel.fit_dataset(_counts_dataset(corpus), seed=seed)
        features = model.features(corpus)
        if model.topics is None:
            model.fit_topics(features, n_topics, seed=seed)
        elif n_topics:
            model.topics = model.topics.cut(n_topics)
        vectors = model.topic_vectors(features)
    assert model.topics
    texts = corpus.texts or _bags_of_words(corpus.counts, corpus.vocabulary or [])
    shown = with_labels(list(map(_without_decimal_zero, labels)), chosen)
    collection = Collection(corpus.ids, texts, shown, vectors, strip_html=_strips_html(model))
    return make_explorer(collection, model.topics, title, seed)


def explore_dataset(model: TextModel, embedder: Embedder, title: str) -> Explorer | None:
    """The explorer of the embedder's dataset, or None if no document has a vector."""
    dataset = embedder.dataset
    rows = sample_rows(len(dataset), MAX_DOCUMENTS)
    features = embedder.features(rows)
    if not np.any(features.vectors):
        return None
    model = model if model.topics else copy(model).fit_topics(features)
    assert model.topics
    columns = {name: [cells[row] for row in rows.tolist()] for name, cells in dataset.columns.items()}
    texts = features.documents.texts
    collection = Collection(
        [dataset.ids[row] for row in rows.tolist()],
        _bags_of_words(features.counts, dataset.vocabulary) if texts is None else texts,
        with_labels(_label_names(dataset, rows), columns),
        model.topic_vectors(features),
        sample_of=len(dataset),
        strip_html=_strips_html(model),
    )
    return make_explorer(collection, model.topics, title)


def _strips_html(model: TextModel) -> bool:
    return bool(model.tokenizer and model.tokenizer.strip_html)


def _without_decimal_zero(label: Any) -> Any:
    """pandas makes floats of a column of whole numbers that has gaps."""
    if isinstance(label, list):
        return list(map(_without_decimal_zero, label))
    return int(label) if isinstance(label, float | np.floating) and label.is_integer() else label


def _as_corpus(documents: Any, text_columns: list[str]) -> Corpus:
    if isinstance(documents, Corpus):
        return documents
    is_table = isinstance(documents, pd.DataFrame)
    if is_table and not text_columns and documents.shape[1] > 1:
        names = ", ".join(map(str, documents.columns[:10]))
        raise InputError(f"set text_column to the one that holds the text, of {names}")
    texts, used = as_texts(documents, text_columns)
    ids = documents.index if hasattr(documents, "iloc") else range(len(texts))
    corpus = Corpus(list(map(str, ids)), texts, [None] * len(texts))
    if is_table and documents.shape[1] > 1:
        others = documents.drop(columns=list(used or text_columns)).convert_dtypes()
        return replace(corpus, columns={str(name): list(cells) for name, cells in others.items()})
    return corpus


def _chosen_columns(columns: Mapping[str, Sequence[Any]], names: Sequence[str] | None) -> dict[str, Any]:
    if names is None:
        return {name: cells for name, cells in columns.items() if is_groupable(cells)}
    names = [names] if isinstance(names, str) else names
    for name in names:
        if name not in columns:
            raise InputError(
                f"there is no column {name!r} beside the text, only: {', '.join(columns) or 'none'}"
            )
    return {name: columns[name] for name in names}


def _is_among(cells: Sequence[Any], columns: Iterable[Sequence[str] | None]) -> bool:
    return any(
        all(str(a).strip() == b.strip() for a, b in zip(cells, other, strict=True))
        for other in columns
        if other
    )


def _counts_dataset(corpus: Corpus) -> Dataset:
    nothing = np.zeros(len(corpus), bool)
    return Dataset(
        ids=corpus.ids,
        texts=None,
        labels=np.full(len(corpus), -1),
        classes=[],
        counts=corpus.counts,
        vocabulary=corpus.vocabulary or [],
        tokenizer=None,
        notes=[],
        train=~nothing,
        validation=nothing,
        test=nothing,
    )


def _label_names(dataset: Dataset, rows: Array) -> list[Any]:
    if dataset.label_matrix is None:
        return [dataset.classes[code] if code >= 0 else None for code in dataset.labels[rows]]
    return [[dataset.classes[code] for code in codes] for codes in dataset.label_matrix[rows].tolil().rows]


def _bags_of_words(counts: Matrix, vocabulary: Sequence[str]) -> list[str]:
    ends = counts.indptr[1:-1]
    return [
        " ".join(vocabulary[word] for word in words[np.argsort(-times, kind="stable")[:N_WORDS]])
        for words, times in zip(np.split(counts.indices, ends), np.split(counts.data, ends), strict=True)
    ]
