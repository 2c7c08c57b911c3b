"""Texts and labels as Python programs hold them: lists, arrays, Series and tables."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from scipy import sparse

from textsmm.corpus import Corpus, CorpusOptions, Dataset, Reading, VocabularyOptions, count_corpus
from textsmm.errors import InputError
from textsmm.vectors import Array

LabelType = Literal["str", "int", "float", "bool"]


def as_texts(documents: Any, columns: Sequence[str | int] = ()) -> tuple[list[str], tuple[str, ...]]:
    """The texts, and the names of the columns that they came from.

    A table gives its `columns` joined, or else its only one. A missing cell, there or in a Series, is empty.
    """
    if isinstance(documents, str):
        raise InputError("expected a list of texts, not one string: write [text]")
    if isinstance(documents, Mapping):
        raise InputError("expected a list of texts, not a dict: pass its values, or the list under one key")
    if isinstance(documents, Corpus):
        raise InputError("expected texts, not a corpus: pass corpus.texts and corpus.labels")
    if sparse.issparse(documents):
        raise InputError("expected texts, not counts: textsmm.SMM takes those")
    if not (hasattr(documents, "iloc") or getattr(documents, "ndim", 1) == 2):
        return list(documents), ()
    import pandas as pd

    table = pd.DataFrame(documents, columns=getattr(documents, "columns", None))
    if columns and set(columns) <= set(table.columns):
        table = table[list(columns)]
    elif table.shape[1] != 1 or (columns and isinstance(table.columns[0], str) and holds_numbers(table)):
        wanted = (
            f"lacks the model's ({', '.join(map(str, columns))})" if columns else "no text_column is named"
        )
        raise InputError(f"the table has the columns {', '.join(map(str, table.columns[:10]))}, and {wanted}")
    cells = [_cells(column) for _, column in table.items()]
    names = tuple(name for name in table if isinstance(name, str) and hasattr(documents, "columns"))
    return ["\n".join(row) for row in zip(*cells, strict=True)], names


def holds_numbers(table: Any) -> bool:
    """Whether a column is one of ids or measurements. pandas takes one of blanks for numbers too."""
    return bool(table.infer_objects().select_dtypes(["number", "bool"]).notna().any(axis=None))


def _cells(column: Any) -> list[str]:
    """A gap turns a column's whole numbers into floats, and `convert_dtypes` turns them back."""
    if column.map(lambda cell: isinstance(cell, bytes | list | tuple | dict | np.ndarray)).any():
        raise InputError(f"the column {column.name!r} holds bytes, lists or dicts, not texts")
    return list(column.convert_dtypes().astype(object).fillna("").map(str))


def flat_labels(labels: Iterable[Any]) -> Array:
    """One object for each document, with None for a missing label. A table must have one column."""
    import pandas as pd

    if isinstance(labels, str | Mapping):
        raise InputError(f"expected one label for each text, not a {type(labels).__name__}")
    if getattr(labels, "ndim", 1) == 2:
        if (table := pd.DataFrame(labels)).shape[1] != 1:
            raise InputError(f"the labels have {table.shape[1]} columns: pass the one that holds them")
        labels = table.iloc[:, 0]
    values = pd.Series(list(labels), dtype=object)
    if values.map(pd.api.types.is_list_like).any():
        raise InputError("expected one label for each text, not a list of them")
    flat: Array = values.to_numpy(copy=True)
    flat[values.isna() | (values == "")] = None
    return flat


def name_labels(labels: Array) -> tuple[list[str | None], LabelType]:
    """Each label as a string, and the type that they all have. 1.0 among whole numbers is "1"."""
    given = [label for label in labels if label is not None]
    label_type: LabelType = "str"
    if given and all(isinstance(label, bool | np.bool_) for label in given):
        label_type = "bool"
    elif given and all(isinstance(label, Real) for label in given):
        whole = all(isinstance(label, Integral) or float(label).is_integer() for label in given)
        label_type = "int" if whole else "float"
    return [
        None if label is None else str(int(label) if label_type == "int" else label) for label in labels
    ], label_type


def dataset_of(
    texts: list[str],
    labels: Sequence[str | None],
    columns: tuple[str, ...],
    vocabulary: VocabularyOptions | None,
    *,
    validation: bool,
) -> Dataset:
    """All for training. Its `validation` part, if wanted, is the one that `prepare` would cut."""
    if len(labels) != len(texts):
        raise InputError(f"there are {len(texts):,} texts and {len(labels):,} labels")
    vectorizer, counts = count_corpus(texts, vocabulary)
    classes = sorted({label for label in labels if label is not None})
    places: dict[str | None, int] = {name: place for place, name in enumerate(classes)}
    codes, nothing = np.array([places.get(label, -1) for label in labels]), np.zeros(len(texts), bool)
    splits: dict[str, Any] = {"train": ~nothing, "validation": nothing, "test": nothing}
    if validation:
        from textsmm.corpus.splits import link, make_splits, text_keys

        groups = link(np.frombuffer(text_keys(texts), np.uint64))
        splits = make_splits(codes, groups, nothing.astype(int), CorpusOptions(test_size=0), [])
    return Dataset(
        ids=[str(number + 1) for number in range(len(texts))],
        texts=texts,
        labels=codes,
        classes=classes,
        counts=counts,
        vocabulary=vectorizer.vocabulary,
        tokenizer=vectorizer.tokenizer,
        notes=[],
        reading=Reading(text_columns=columns),
        **splits,
    )
