"""The groups of a column's cells: its values, ranges of its numbers, or periods of its dates."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from textsmm.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

# The finest period that gives at most MAX_PERIODS is used, and each is labelled so that labels sort.
PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
MAX_PERIODS = 40
# Past so many periods, as with a stray year 9999, the empty ones are left out.
MAX_SPAN = 1000
# A column with more different numbers than MAX_PERIODS is cut into ranges.
N_RANGES = 10
# A column is of dates or numbers if this share of its filled cells are. The rest then count as blank.
MOSTLY = 0.9
LONGEST_DATE = 60  # In characters. Searching whole texts for a date takes time with their length squared.
# A list of strings, as JSON or pandas writes it in a cell.
_WRITTEN_LIST = r"""\[(?:(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')(?:, ?|(?=\])))*+\]"""
_HAS_DATE = (
    r"\d{4}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2}|\d[ -][A-Za-z]{3,9}[ ,.-]+\d{2}|[A-Za-z]{3}.* \d{4}"
)


def items(cells: Iterable[Any]) -> pd.Series:
    """The values that are not blank, as text, indexed by their rows. A list gives each of its items once."""
    import pandas as pd

    values = pd.Series(list(map(_as_list, cells)), dtype=object).explode().dropna().astype(str).str.strip()
    return values[(values != "") & ~pd.MultiIndex.from_arrays([values.index, values]).duplicated()]


def _as_list(cell: Any) -> Any:
    if isinstance(cell, str) and cell.startswith("[") and re.fullmatch(_WRITTEN_LIST, cell):
        with suppress(SyntaxError, ValueError):
            return ast.literal_eval(cell)
    return cell


def groups(values: Iterable[Any], period: str | None = None) -> pd.Categorical:
    """Each value's group, or NaN for a blank. Dates become periods; they and numbers are ordered."""
    import pandas as pd

    if period is not None and period not in PERIODS:
        raise InputError(f"unknown period {period!r}: choose from {', '.join(PERIODS)}")
    cells = pd.Series(list(values), dtype=object).map(lambda cell: str(cell).strip(), na_action="ignore")
    cells = cells.mask(cells == "").astype("string")
    enough = max(1, MOSTLY * cells.count())
    numbers = pd.to_numeric(cells, errors="coerce").astype(float).replace([np.inf, -np.inf], np.nan)
    if numbers.count() >= enough and period is None:
        return _ranges(cells, numbers)
    dated = period or cells[cells.str.len().fillna(0) <= LONGEST_DATE].str.contains(_HAS_DATE).sum() >= enough
    if dated and (dates := _dates(cells)).count() >= enough:
        if not _could_be_day_first(cells, dates):
            return _periods(dates, period)
        doubt = f"dates such as {cells.dropna().iloc[0]} could have the day or the month first"
        if period:
            raise InputError(f"{doubt}: write them as 2025-01-31")
        warnings.warn(f"{doubt}, so each is a group of its own: write them as 2025-01-31", stacklevel=2)
    if period:
        raise InputError(f"a period needs a column of dates, and this has {cells.dropna()[:3].tolist()}")
    return pd.Categorical(cells)


def _ranges(cells: pd.Series, numbers: pd.Series) -> pd.Categorical:
    import pandas as pd

    are_years = numbers.dropna().between(1500, 2200).all() and (numbers.dropna() % 1 == 0).all()
    if numbers.nunique() > MAX_PERIODS and not are_years:
        ranges = numbers.groupby(pd.qcut(numbers, N_RANGES, duplicates="drop"), observed=True)
        low, high = (ranges.transform(end).map("{:.12g}".format) for end in ("min", "max"))
        cells = low + " to " + high
    in_order = cells[numbers.dropna().sort_values(kind="stable").index]
    return pd.Categorical(cells.where(numbers.notna()), in_order.unique(), ordered=True)


def _dates(cells: pd.Series) -> pd.Series:
    """Read as ISO dates, or else in the one order of day and month that reads the most."""
    import pandas as pd

    readings = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        for options in ({"format": "ISO8601"}, {"dayfirst": False}, {"dayfirst": True}, {"format": "mixed"}):
            readings.append(pd.to_datetime(cells, errors="coerce", utc=True, **options).dt.tz_localize(None))
            if readings[-1].count() >= 0.99 * cells.count():
                break
    return max(readings, key=lambda dates: dates.count())


def _could_be_day_first(cells: pd.Series, dates: pd.Series) -> bool:
    """Whether every date is of numbers with the year last, and none rules either order out."""
    read = dates.dropna().dt
    return bool(
        cells[dates.notna()].str.match(r"\d{1,2}[-/.]\d{1,2}[-/.]\d{2}").all()
        and read.day.max() <= 12
        and (read.day != read.month).any()
    )


def _periods(dates: pd.Series, period: str | None) -> pd.Categorical:
    import pandas as pd

    for code in [PERIODS[period]] if period else PERIODS.values():
        periods = dates.dt.to_period(code)
        if (periods.max() - periods.min()).n < MAX_PERIODS:
            break
    # Empty periods stay, or an axis of time would close its gaps.
    span = pd.PeriodIndex(periods.dropna().unique()).sort_values()
    if (span[-1] - span[0]).n < MAX_SPAN:
        span = pd.period_range(span[0], span[-1])
    labels = span.start_time.strftime("%Y-%m-%d") if code == "W" else span.astype(str)
    return pd.Categorical.from_codes(span.get_indexer(periods), labels, ordered=True)
