import errno
import shutil
from pathlib import Path

import pandas as pd
import pytest

from textsmm import load, read_corpus


@pytest.fixture
def saved(run, corpus, model):
    shutil.copy(model, "m.smm")
    assert run("topics", "m.smm", corpus, "--save", "-o", "first.csv").status == 0
    return "m.smm"


@pytest.fixture
def new(run):
    rows = {"text": ["c1 c2 c3", "c4 c5", "a1 a7", "b2 b3"], "name": ["=Ann", "Bo", "Cy", "Di"]}
    pd.DataFrame(rows | {"Sent": ["2024-01-05", "2024-12-01", "2024-12-02", ""]}).to_csv(
        "new.csv", index=False
    )
    return "new.csv"


def test_the_model_changes_only_when_asked(run, corpus, model):
    before = model.read_bytes()
    assert run("topics", model, corpus).status == 0
    assert model.read_bytes() == before


def test_new_documents_get_the_saved_numbers_as_in_python(run, saved, new):
    assert "saved in the model" in run("topics", saved, new, "-o", "t.csv").err
    first, table = pd.read_csv("first.csv"), pd.read_csv("t.csv")
    assert list(table) == ["id", "cluster", "words", "name", "strength", "outlier", "second", "third"]
    assert table["cluster"].tolist() == first["cluster"][[2, 2, 0, 1]].tolist()
    assert (
        table["strength"].tolist() == load(saved).assign_topics(pd.read_csv(new)["text"])["strength"].tolist()
    )
    refitted = run("topics", saved, new, "--refit")
    assert (refitted.status, "saved in the model" in refitted.err) == (0, False)


def test_renaming_and_merging_are_saved(run, saved, corpus):
    classes = load(saved).classes
    assert run("topics", saved, "--rename", "3=Fees = costs, etc.", "--merge", "2,3").status == 0
    assert "Cluster 2 Fees = costs, etc. (40 documents" in run("topics", saved).out
    assert "2. Fees = costs, etc. (40)\n  - " in run("topics", saved, "--tree").out
    run("topics", saved, corpus, "-o", "t.csv")
    assert pd.read_csv("t.csv")["cluster"].equals(pd.read_csv("first.csv")["cluster"].replace(3, 2))
    assert run("topics", saved, "-n", 6).out.count("Cluster") == 6
    assert (len(load(saved).topics), load(saved).classes) == (2, classes)


def test_own_columns_and_shares(run, saved, new):
    run("topics", saved, new, "--keep-columns", "name", "--by", "sent", "--shares", "s.csv", "-o", "t.csv")
    table, shares = pd.read_csv("t.csv"), pd.read_csv("s.csv")
    assert list(table)[8:] == ["input_name"]
    assert table["input_name"].tolist() == ["'=Ann", "Bo", "Cy", "Di"]
    assert list(shares) == ["sent", "cluster", "name", "documents", "share"]
    of_c = shares[shares["cluster"] == table["cluster"][0]]
    assert of_c[["sent", "share"]].to_numpy().tolist() == [["2024-01", 1], ["2024-12", 0.5]]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--rename Fees", "not a topic's number"),
        ("--rename 1=Fees --merge 1,9", "no topic 9"),
        ("-n 2 --merge 1,2", "--save these first"),
        ("-o t.csv", "for a CORPUS"),
        ("new.csv --by Sent", "both"),
        ("new.csv --by region --shares s.csv", "region"),
        ("new.csv --by name --period year --shares s.csv", "column of dates"),
        ("new.csv --by Sent --shares new.csv", "also an input"),
        ("new.csv --by Sent --shares s.csv -o s.csv", "different files"),
        ("new.csv -n 5000 --save", "from 1 to 1,000"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(run, saved, new, tmp_path, arguments, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = run("topics", saved, *arguments.split())
    assert result.status == 1
    assert cause in result.err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("file", ["new.jsonl", "new.csv", "parted.csv --label-separator |"])
def test_shares_by_a_column_of_lists(run, saved, file):
    table = pd.DataFrame({"text": ["c1 c2 c3", "a1 a7", "a2 a3"], "label": [["x", "y"], ["y"], ["y"]]})
    table.to_json("new.jsonl", orient="records", lines=True)
    table.to_csv("new.csv", index=False)
    table.assign(label=["x|y", "y", "y"]).to_csv("parted.csv", index=False)
    assert run("topics", saved, *file.split(), "--by", "label", "--shares", "s.csv").status == 0
    assert pd.read_csv("s.csv").groupby("label")["documents"].sum().to_dict() == {"x": 1, "y": 3}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_tables_saved_in_the_corpuss_folder_are_not_read_as_part_of_it(run, saved, new, suffix):
    Path("mail").mkdir()
    shutil.move(new, "mail")
    outputs = ("--by", "Sent", "--shares", f"mail/shares.{suffix}", "-o", f"mail/topics.{suffix}")
    assert run("topics", saved, "mail", *outputs).status == 0
    assert len(read_corpus("mail")) == 4


@pytest.mark.parametrize(("by", "kept"), [("Sent", 3), (3, "Sent"), (3, 3), (3, "all")])
def test_a_column_can_be_both_kept_and_shared_by_however_it_is_named(run, saved, new, by, kept):
    arguments = ("--by", by, "--keep-columns", kept, "--shares", "s.csv", "-o", "t.csv")
    assert run("topics", saved, new, *arguments).status == 0
    assert pd.read_csv("t.csv")["Sent"][0] == "2024-01-05"
    assert pd.read_csv("s.csv").iloc[0, 0] == "2024-01"


def test_files_are_written_though_the_reader_of_the_output_has_gone(run, model, corpus, monkeypatch):
    def closed(*_):
        raise OSError(errno.EIO, "the reader has gone")

    monkeypatch.setattr("textsmm.cli.topics._print_topics", closed)
    shutil.copy(model, "own.smm")
    assert run("topics", "own.smm", corpus, "--save", "-o", "t.csv").status == 1
    assert load("own.smm").topics and len(pd.read_csv("t.csv")) == 63
