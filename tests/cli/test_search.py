import io
import json
from pathlib import Path

import pandas as pd

import textsmm


def rows(result):
    assert result.status == 0, result.err
    return [line.split("\t") for line in result.out.splitlines()]


def test_one_query(run, corpus, model):
    found = rows(run("search", model, corpus, "a1 a2 a3", "-n", 21))
    assert [row[2][0] for row in found] == ["a"] * 21
    assert ["1.000", "=cmd()", "a1 a2 [2J [bold]a3"] in rows(
        run("search", model, corpus, "a1 a2 a3", "--by", "vectors")
    )
    assert "Indexed" not in run("search", model, corpus, "bold", "-n", 1, "-o", "s.csv").err
    table = pd.read_csv("s.csv")
    assert (list(table), table["id"].tolist()) == (["id", "similarity", "text"], ["'=cmd()"])
    assert "'unhaerd'; the nearest spelling is 'unheard'" in run("search", model, corpus, "a1 unhaerd").err


def test_a_file_of_queries_and_kept_columns(run, corpus, model):
    Path("q.csv").write_text("id,text\nfirst,unheard\nnone,zzzz\nlast,b1 b2\n")
    options = ["--queries", "q.csv", "-n", 3, "--index", "c.index", "--keep-columns", "label"]
    result = run("search", model, corpus, *options, "-o", "o.parquet")
    table = pd.read_parquet("o.parquet")
    assert list(table) == ["query", "id", "similarity", "text", "label"]
    assert table[["query", "label"]].to_numpy().tolist() == [["first", "c"], *[["last", "b"]] * 3]
    assert "Query none: no document has 'zzzz'" in result.err
    assert [row[2] for row in rows(run("search", model, corpus, *options))] == table["id"].tolist()
    assert "also an input" in run("search", model, corpus, *options, "-o", "q.csv").err


def test_more_like_this(run, corpus, model):
    assert [row[2][0] for row in rows(run("search", model, corpus, "--like", "doc1"))] == ["b"] * 10


def test_standard_input_and_a_foreign_file_keep_no_index(run, corpus, model, monkeypatch):
    Path("m.smm").write_bytes(model.read_bytes())
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a1 a2\nb1 b2\n")))
    assert rows(run("search", "m.smm", "-", "b1"))[0][1] == "2"
    assert not list(Path().glob(".*"))
    run("search", "m.smm", corpus, "b1")
    (kept,) = Path().glob(".*")
    kept.write_text("mine")
    assert "give --index" in run("search", "m.smm", corpus, "b1").err
    assert kept.read_text() == "mine"


def test_duplicates_and_their_count_in_inspect(run):
    text = "the quick brown fox jumps over the lazy dog today"
    texts = [text, "the dog is something else", text, text.replace("lazy", "idle"), "the fox is unrelated"]
    Path("c").mkdir()
    pd.DataFrame({"text": texts, "split": ["train"] * 2 + ["test"] * 3}).to_csv("c/c.csv", index=False)
    assert run("duplicates", "c").out.startswith("3 of 5 documents have a duplicate, 2 of them an exact one")
    run("duplicates", "c", "-o", "c/d.csv")
    assert pd.read_csv("c/d.csv")[["id", "group", "exact"]].to_numpy().tolist() == [
        [1, 1, 1],
        [3, 1, 1],
        [4, 1, 0],
    ]
    assert len(textsmm.read_corpus("c")) == 5
    assert run("duplicates", "c", "--threshold", 1).out.startswith("2 of 5")
    assert json.loads(run("inspect", "c", "--json").out)["test_near_duplicates"] == 2
    Path("none.txt").write_text("one text\nanother thing\n")
    assert run("duplicates", "none.txt", "-o", "none.csv").status == 0 and pd.read_csv("none.csv").empty
