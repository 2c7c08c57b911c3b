import json

import numpy as np
import pandas as pd
import pytest

from textsmm.errors import InputError
from textsmm.topics import groups, shares


def test_shares_are_of_each_groups_documents():
    table = shares(np.array([1, 1, 2, 2, 0, 1]), ["UK", " UK", "UK", "NA", "NA", ""])
    assert table.to_numpy().tolist() == [
        ["NA", 1, 0, 0],
        ["NA", 2, 1, 1],
        ["UK", 1, 2, 2 / 3],
        ["UK", 2, 1, 1 / 3],
    ]


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-01-05", "2024-04-25", None, "2024-12-01"],
        ["2024-01-05T10:00:00Z", "2024-04-25 09:00:00+02:00", "", "2024-12-01"],
        ["05/01/2024", "25/04/2024", "", "01/12/2024"],
        ["1/5/2024", "4/25/2024", "", "12/1/2024"],
        ["5.1.2024", "25.4.2024", "", "1.12.2024"],
        ["5 Jan 2024", "April 25, 2024", "", "1-DEC-2024"],
        pd.to_datetime(["2024-01-05", "2024-04-25", None, "2024-12-01"]),
    ],
)
def test_dates_as_people_write_them_give_the_same_months(dates):
    found = groups(dates)
    assert found.codes.tolist() == [0, 3, -1, 11]
    assert found.categories.tolist() == [f"2024-{month:02}" for month in range(1, 13)]


@pytest.mark.parametrize(
    ("last", "period", "first"),
    [
        ("2024-01-20", None, "2024-01-05"),
        ("2024-05-01", None, "2024-01-01"),
        ("2030-01-01", None, "2024Q1"),
        ("2024-01-20", "year", "2024"),
    ],
)
def test_the_period_suits_the_span(last, period, first):
    assert groups(["2024-01-05", last], period)[0] == first


def test_a_stray_year_does_not_make_thousands_of_groups():
    assert groups(["2024-01-05", "9999-12-31"]).categories.tolist() == ["2024", "9999"]


def test_numbers_are_in_order_and_many_become_ranges():
    assert groups(["10", "9", "", "007", "7"]).categories.tolist() == ["007", "7", "9", "10"]
    assert groups(range(100)).categories[[0, -1]].tolist() == ["0 to 9", "90 to 99"]
    assert len(groups(range(1950, 2020)).categories) == 70


@pytest.mark.parametrize("names", [["May", "June", "April"], ["1.2.3", "1.2.4", "2.0.1"], ["", "", ""]])
def test_other_columns_are_not_taken_for_dates(names):
    assert groups(names).categories.tolist() == sorted(filter(None, names))


def test_mistakes_are_named():
    with pytest.raises(InputError, match="column of dates"):
        groups(["north", "south"], "month")
    with pytest.raises(InputError, match="2 documents and 1 values"):
        shares(np.array([1, 2]), ["north"])


def test_dates_that_could_have_the_day_or_the_month_first_are_not_guessed():
    dates = ["05/01/2025", "06/01/2025", "07/01/2025"]
    with pytest.warns(UserWarning, match="day or the month first"):
        assert groups(dates).categories.tolist() == dates
    with pytest.raises(InputError, match="day or the month first"):
        groups(dates, "month")


@pytest.mark.parametrize("write", [list, np.array, str, json.dumps])
def test_a_document_with_a_list_counts_in_each_of_its_groups(write):
    lists = [["red", "it's, blue", "red"], ["red"], [], ["it's, blue"]]
    table = shares(np.array([1, 2, 2, 1]), [write(cell) for cell in lists])
    assert table.to_numpy().tolist() == [
        ["it's, blue", 1, 2, 1],
        ["it's, blue", 2, 0, 0],
        ["red", 1, 1, 0.5],
        ["red", 2, 1, 0.5],
    ]


def test_brackets_alone_make_no_list():
    cells = ["[0, 10]", "['open", "[urgent]"]
    assert shares(np.array([1, 1, 1]), cells)["group"].tolist() == sorted(cells)


def test_cells_that_are_no_dates_are_not_dropped_silently():
    with pytest.warns(UserWarning, match="such as 'soon', are in no group: 1"):
        assert shares(np.ones(21, int), ["2025-01-05"] * 20 + ["soon"])["documents"].tolist() == [20]
