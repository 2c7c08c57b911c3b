"""Each topic's share of the documents in each group of a column, or in each period of its dates."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from textsmm.errors import InputError
from textsmm.topics.grouping import groups, items
from textsmm.vectors import Array

if TYPE_CHECKING:
    import pandas as pd


def shares(topics: Array, values: Iterable[Any], period: str | None = None) -> pd.DataFrame:
    """The columns `group`, `topic`, `documents` and `share`, with a row for each topic in each group.

    A group's shares sum to one. Documents without a topic (0 or missing) or with a blank value are left out,
    and one with a list counts in each of its groups.

    Parameters
    ----------
    topics : array of shape (documents,)
    values : iterable of shape (documents,)
        Names, numbers or dates, which `groups` reads.
    period : {"day", "week", "month", "quarter", "year"}, optional
        By default the one that suits the dates' span.

    Examples
    --------
    >>> shares([1, 2, 2], ["2024-01-05", "2024-01-20", "2024-02-01"], "month").to_numpy().tolist()
    [['2024-01', 1, 1, 0.5], ['2024-01', 2, 1, 0.5], ['2024-02', 1, 0, 0.0], ['2024-02', 2, 1, 1.0]]
    """
    import pandas as pd

    cells = list(values)
    if len(cells) != len(topics):
        raise InputError(f"there are {len(topics):,} documents and {len(cells):,} values")
    found = items(cells)
    grouped = values[found.index] if isinstance(values, pd.Categorical) else groups(found, period)
    if len(unread := found[pd.isna(grouped)]):
        message = f"cells that are not dates or numbers like the rest, such as {unread.iloc[0]!r:.40}"
        warnings.warn(f"{message}, are in no group: {len(unread):,}", stacklevel=2)
    numbers = pd.array(topics, "Int64").to_numpy(int, na_value=0)
    frame = pd.DataFrame({"row": found.index, "group": grouped, "topic": numbers[found.index]})
    frame = frame[frame["topic"] > 0].dropna().drop_duplicates()
    table = pd.crosstab(frame["group"], frame["topic"]).stack().rename("documents").reset_index()
    table["share"] = table["documents"] / table.groupby("group", observed=True)["documents"].transform("sum")
    return table
