"""Texts and labels as Python programs hold them: lists, arrays, Series and tables."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse

from textsmm.corpus import Corpus, CorpusOptions, Dataset, Reading, VocabularyOptions, count_corpus
from textsmm.errors import InputError
from textsmm.vectors import Array

LabelType = Literal["str", "int", "float", "bool"]


def as_pandas(given: Any) -> Any:
    """A table of Arrow or Polars yields its columns, which would pass for the texts."""
    return given.to_pandas() if hasattr(given, "to_pandas") else given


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
    documents = as_pandas(documents)
    if not (hasattr(documents, "iloc") or getattr(documents, "ndim", 1) == 2):
        return list(documents), ()
    import pandas as pd

    table = pd.DataFrame(documents, columns=getattr(documents, "columns", None))
    if columns and set(columns) <= set(table.columns):
        table = table[list(columns)]
    elif table.shape[1] != 1 or (columns and isinstance(table.columns[0], str) and holds_numbers(table)):
        present, wanted = (", ".join(map(str, names)) for names in (table.columns[:10], columns))
        problem = f"lacks the model's ({wanted})" if columns else "no text_column is named"
        raise InputError(f"the table has the columns {present}, and {problem}")
    cells = [_cells(column) for _, column in table.items()]
    names = tuple(name for name in table if isinstance(name, str) and hasattr(documents, "columns"))
    return ["\n".join(row) for row in zip(*cells, strict=True)], names


def check_order(texts: Any) -> None:
    if isinstance(texts, set | frozenset):
        raise InputError("a set of texts has no order to match with labels or rows: pass a list")


def holds_numbers(table: Any) -> bool:
    """Whether a column is one of ids or measurements. pandas takes one of blanks for numbers too."""
    return bool(table.infer_objects().select_dtypes(["number", "bool"]).notna().any(axis=None))


def _cells(column: Any) -> list[str]:
    """A gap turns a column's whole numbers into floats, and `convert_dtypes` turns them back."""
    if column.map(lambda cell: isinstance(cell, bytes | list | tuple | dict | np.ndarray)).any():
        raise InputError(f"the column {column.name!r} holds bytes, lists or dicts, not texts")
    return list(column.convert_dtypes().astype(object).fillna("").map(str))


class Labels(NamedTuple):
    """Each document's labels by name, and what each name was given as."""

    sets: list[tuple[str, ...]]
    values: dict[str, Any]
    type: LabelType
    several: bool


def flat_labels(labels: Iterable[Any]) -> Array:
    """One object for each document, with None for a missing label. A table must have one column."""
    import pandas as pd

    if isinstance(labels := as_pandas(labels), str | Mapping | set):
        raise InputError(f"expected one label for each text, not a {type(labels).__name__}")
    if getattr(labels, "ndim", 1) == 2:
        if (table := pd.DataFrame(labels)).shape[1] != 1:
            raise InputError(
                f"the labels have {table.shape[1]} columns: pass the one that holds them, or a list of "
                "labels for each text"
            )
        labels = table.iloc[:, 0]
    values = pd.Series(list(labels), dtype=object)
    flat: Array = values.to_numpy(copy=True)
    flat[values.isna() | values.map(lambda cell: isinstance(cell, str) and not cell)] = None
    return flat


def read_labels(labels: Iterable[Any], separator: str | None = None, seeded: Iterable[Any] = ()) -> Labels:
    """Labels as strings, and the type that they and the `seeded` classes all have.

    Among whole numbers 1.0 is "1". As in a file, cells that look like measurements or lists are refused.
    """
    from pandas.api.types import is_list_like

    from textsmm.corpus.labels import LabelReader

    cells = flat_labels(labels)
    listed = [is_list_like(cell) for cell in cells]
    rows = [list(cell) if is_list else [cell] for cell, is_list in zip(cells, listed, strict=True)]
    given = flat_labels(list(chain.from_iterable(rows)))
    if any(isinstance(cell, Mapping) for cell in cells) or any(map(is_list_like, given)):
        raise InputError("expected a label or a list of labels for each text, not a dict or lists in a list")
    label_type = _type_of([label for label in given if label is not None])
    names = [None if label is None else str(int(label) if label_type == "int" else label) for label in given]
    values = {name: label for name, label in zip(names, given, strict=True) if name}
    remaining = iter(names)
    sets = [tuple(dict.fromkeys(filter(None, islice(remaining, len(row))))) for row in rows]
    if any(listed) and len(values) == 2 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 2:
        raise InputError("the labels look like rows of 0 and 1: give a list of each text's labels by name")
    reader = LabelReader(CorpusOptions(label_separator=separator))
    as_cells = [each if is_list or not each else each[0] for each, is_list in zip(sets, listed, strict=True)]
    parted = reader.read(as_cells)
    reader.finish([])
    if separator not in (None, "none"):
        sets = [tuple(each if isinstance(each, list) else filter(None, [each])) for each in parted]
        values, label_type = {name: name for each in sets for name in each}, "str"
    if extra := {str(name): name for name in seeded if str(name) not in values}:
        values |= extra
        label_type = _type_of(list(values.values()))
    return Labels(sets, values, label_type, any(listed))


def _type_of(labels: list[Any]) -> LabelType:
    if labels and all(isinstance(label, bool | np.bool_) for label in labels):
        return "bool"
    if labels and all(isinstance(label, Real) for label in labels):
        return "int" if all(isinstance(x, Integral) or float(x).is_integer() for x in labels) else "float"
    return "str"


def dataset_of(
    texts: list[str],
    labels: Labels,
    columns: tuple[str, ...],
    vocabulary: VocabularyOptions | None,
    *,
    validation: bool,
) -> Dataset:
    """All for training. Its `validation` part, if wanted, is the one that `prepare` would cut."""
    from textsmm.corpus.labels import encode_labels

    if len(labels.sets) != len(texts):
        raise InputError(f"there are {len(texts):,} texts and {len(labels.sets):,} labels")
    vectorizer, counts = count_corpus(texts, vocabulary)
    classes, codes, matrix = encode_labels(labels.sets, np.arange(len(texts)), several=labels.several)
    nothing = np.zeros(len(texts), bool)
    splits: dict[str, Any] = {"train": ~nothing, "validation": nothing, "test": nothing}
    if validation:
        from textsmm.corpus.splits import make_splits, text_groups

        groups = text_groups(texts, codes)
        splits = make_splits(codes, groups, nothing.astype(int), CorpusOptions(test_size=0), [], matrix)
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
        label_matrix=matrix,
        **splits,
    )
