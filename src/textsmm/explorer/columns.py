"""The labels and the input's own columns, as the page shows them, colours by them and counts them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from textsmm.report.colours import COLOURS
from textsmm.topics import groups, items
from textsmm.vectors import Array

LABEL = "Label"
MAX_GROUPS = 100


def with_labels(labels: Sequence[Any], columns: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """The labels, if there are any, as the first column. Another of their name must not replace them."""
    if items(labels).empty:
        return dict(columns)
    renamed = {f"{name} (column)" if name == LABEL else name: cells for name, cells in columns.items()}
    return {LABEL: labels, **renamed}


def is_groupable(cells: Sequence[Any]) -> bool:
    """Whether the column is of dates or of a few values, and so is no name, address or account number."""
    values = items(cells)
    if values.nunique() <= min(MAX_GROUPS, len(values) / 2):
        return bool(values.nunique() > 1)
    return bool(pd.to_numeric(values, errors="coerce").isna().all() and groups(values).ordered)


def describe_column(name: str, cells: Sequence[Any], leaves: Array, rows: Array) -> dict[str, Any]:
    """The values of `rows` and, if the column parts documents into groups, each group's count in each leaf.

    A cell may be a list. Its document then counts in each of those groups, and is coloured as the rarest.
    """
    values = items(cells)
    shown = _lists(values, rows)
    column = {"name": name, "values": [", ".join(parts) for parts in shown]}
    # Classes that are named by numbers have no order.
    grouped = pd.Series(pd.Categorical(values) if name == LABEL else groups(values), values.index).dropna()
    sizes = grouped.value_counts(sort=False)
    are_names = not grouped.cat.ordered and len(sizes) > max(10, len(grouped) / 2)
    if len(sizes) < 2 or are_names:
        return column
    if not grouped.cat.ordered and len(sizes) > len(COLOURS):
        sizes = sizes.nlargest(MAX_GROUPS)
    codes = pd.Series(pd.Index(list(sizes.index)).get_indexer(grouped), grouped.index)
    codes = codes[codes >= 0].sort_values(key=lambda code: sizes.to_numpy()[code], kind="stable")
    # The last column takes the leaf -1, of documents that have no topic.
    counts = np.zeros((len(sizes), leaves.max() + 2), int)
    np.add.at(counts, (codes, leaves[codes.index]), 1)
    return column | {
        "groups": list(sizes.index),
        "ordered": bool(grouped.cat.ordered),
        "sizes": sizes.tolist(),
        "counts": counts[:, :-1].tolist(),
        "codes": _lists(codes, rows),
    }


def _lists(values: pd.Series, rows: Array) -> list[list[Any]]:
    """For each of the rows, the values that have it as their index."""
    found: dict[int, list[Any]] = {row: [] for row in rows.tolist()}
    for row, value in values[values.index.isin(rows)].items():
        found[row].append(value)
    return list(found.values())
