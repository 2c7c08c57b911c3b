import csv

import numpy as np
import pandas as pd
import pytest

from textsmm.export import write_batches, write_table

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", "=a\nb", "-"]
HARMLESS = ["-1", "+2.5e-3", "a=b", "NA", "01", 'say "hi", twice', "北京"]


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("wrap", [dict, pd.DataFrame, lambda table: pd.DataFrame(table).astype("category")])
def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path, wrap):
    cells = FORMULAS + HARMLESS
    write_table(wrap({"=name": cells, "x": [-1.5] * len(cells)}), tmp_path / "t.csv")
    expected = [[cell, "-1.5"] for cell in [f"'{formula}" for formula in FORMULAS] + HARMLESS]
    assert rows_of(tmp_path / "t.csv") == [["'=name", "x"], *expected]


def test_parquet_has_types_and_keeps_text_as_it_is(tmp_path):
    write_table({"id": FORMULAS}, tmp_path / "t.parquet")
    assert pd.read_parquet(tmp_path / "t.parquet")["id"].tolist() == FORMULAS


def test_missing_and_mixed_cells(tmp_path):
    write_table(
        pd.DataFrame({"gamma": [10, "=auto", np.nan], "nmi": [0.5, np.nan, None]}), tmp_path / "t.csv"
    )
    assert rows_of(tmp_path / "t.csv")[1:] == [["10", "0.5"], ["'=auto", ""], ["", ""]]


@pytest.mark.parametrize(("name", "read"), [("t.csv", pd.read_csv), ("t.parquet", pd.read_parquet)])
def test_a_first_batch_of_blanks_does_not_fix_the_type(tmp_path, name, read):
    write_batches([{"n": [1], "label": [None]}, {"n": [2], "label": ["a"]}], tmp_path / name)
    assert read(tmp_path / name)["label"].fillna("").tolist() == ["", "a"]


def test_a_failure_midway_keeps_the_old_table(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_batches(({"x": [1 / n]} for n in (1, 0)), path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]
