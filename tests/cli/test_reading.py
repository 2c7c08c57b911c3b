"""How the commands read: standard input, stop words, advice in flags, and new data as in training."""

import io
import re
import sys
from pathlib import Path

import numpy as np
import pytest

import textsmm

USES = [
    ["embed", "m.smm", "new.csv", "-o", "out.csv"],
    ["topics", "m.smm", "new.csv", "-n", 2, "-o", "out.csv"],
    ["search", "m.smm", "new.csv", "a1 a2", "-o", "out.csv"],
    ["classify", "m.smm", "new.csv", "-o", "out.csv"],
]


def write(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def words(label, n, length=4):
    return " ".join(f"{label}{(n + i) % 7}" for i in range(length))


@pytest.fixture
def pipe(monkeypatch):
    return lambda path: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))


def test_standard_input_is_read_as_its_file_is(run, pipe, corpus, model):
    pipe(corpus)
    assert run("classify", model, "-").out == run("classify", model, corpus).out != ""
    texts = ["a1 b2 b3", "c4"]
    for _ in range(2):  # The second time, there is an output to compare with the inputs.
        pipe(corpus)
        assert run("fit", "-", "-o", "m.smm", "-k", 4).status == 0
        np.testing.assert_array_equal(*(textsmm.load(path).transform(texts) for path in ("m.smm", model)))


@pytest.mark.parametrize("stop_words", ["french", "fr", "stop.txt"])
def test_stop_words_are_a_language_or_a_file(run, stop_words):
    write("stop.txt", "les, dans", "avec")
    write("a.txt", *["les chats dorment dans les jardins avec les chiens"] * 4)
    assert run("fit", "a.txt", "-o", "m.smm", "-k", 2, "--stop-words", stop_words).status == 0
    assert sorted(textsmm.load("m.smm").vocabulary) == ["chats", "chiens", "dorment", "jardins"]
    assert "also an input" in run("fit", "a.txt", "-o", "stop.txt", "--stop-words", "stop.txt").err


def test_several_possible_labels_get_one_line_that_also_serves_topics(run):
    rows = [
        f"{words('ab'[n % 2], n)},{['north', 'south'][n % 2]},{['low', 'high'][n % 3 > 0]}" for n in range(60)
    ]
    write("t.csv", "text,region,priority", *rows)
    refused = run("fit", "t.csv", "-o", "m.smm", "-k", 2)
    assert (refused.status, len(refused.err.splitlines())) == (1, 1)
    assert all(part in refused.err for part in ("region", "priority", "--label-column none"))
    assert "no classifier" in run("fit", "t.csv", "-o", "m.smm", "-k", 2, "--label-column", "none").out
    assert run("topics", "m.smm", "t.csv", "-n", 2).status == 0


@pytest.mark.parametrize(
    ("lines", "flags"),
    [
        (["a,b", "1,2", "3,4", "5,6"], ""),
        (["text", "one two", "three four"], "--min-df 5"),
        (["text", "one two", "one two"], "--stop-words english"),
        (["text", "one two", "one two"], "--text-column body"),
        (["text", "one two", "one two"], "--test-size 0.5 --group-column author"),
        (["text", "one two", "one two"], "--max-df 2"),
        (["text", "one two", "one two"], "-k 100000000"),
        (["text", "one two", "one two"], "--kind tfidf --classifier gaussian"),
        (["text", "one two", "one two"], "--weighting log"),
    ],
)
def test_errors_name_flags_and_not_keys(run, lines, flags):
    write("t.csv", *lines)
    result = run("fit", "t.csv", "-o", "m.smm", *flags.split())
    last = result.err.splitlines()[-1]
    assert (result.status, "--" in last) == (1, True), last
    assert not re.search(r"[a-z]_[a-z]", last), last


@pytest.mark.parametrize("command", USES, ids=lambda command: command[0])
def test_a_guessed_text_column_is_read_again_or_missed(run, command):
    write("old.csv", "description,label", *(f"{words(c, n)},{c}" for n, c in enumerate("ab" * 15)))
    assert run("fit", "old.csv", "-o", "m.smm", "-k", 2).status == 0
    rows = [(words(other, n, 12), words(own, n)) for n, (own, other) in enumerate(["ab", "ab", "ba", "ba"])]
    write("new.csv", "description", *(own for _, own in rows))
    assert run(*command).status == 0
    alone = Path("out.csv").read_text()
    write("new.csv", "comment,Description", *map(",".join, rows))
    assert run(*command).status == 0
    assert Path("out.csv").read_text() == alone
    write("new.csv", "comment,text", *map(",".join, rows))
    refused = run(*command)
    assert refused.status == 1
    assert all(part in refused.err for part in ("description", "--text-column"))


def test_a_text_column_is_remembered_by_number(run):
    rows = [f"{words(c, n)},{words('z', 0, 9)},{c}" for n, c in enumerate("ab" * 15)]
    write("old.csv", *rows)
    reading = ["--no-header", "--text-column", 1, "--label-column", 3]
    assert run("fit", "old.csv", "-o", "m.smm", "-k", 2, *reading).status == 0
    write("new.csv", f"{words('b', 0)},{words('a', 0, 9)}", f"{words('a', 0)},{words('b', 0, 9)}")
    lines = run("classify", "m.smm", "new.csv").out.splitlines()[1:]
    assert [line.split("\t")[1] for line in lines] == ["b", "a"]


def test_new_svmlight_rows_keep_the_first_index_of_training(run):
    write("old.svm", *["7 0:1 1:3 3:2", "8 0:1 2:3 4:2"] * 10)
    assert run("fit", "old.svm", "-o", "m.smm", "-k", 2).status == 0
    write("new.svm", "7 1:3 3:2", "8 2:3 4:2")
    assert "Agrees with 100.00%" in run("classify", "m.smm", "new.svm").err


def test_the_shared_tickets(run):
    faults = Path(__file__).resolve().parents[3] / "shared" / "faults"
    if not faults.exists():
        pytest.skip("needs ../shared/faults")
    assert run("fit", faults / "tickets.csv", "-o", "m.smm", "-k", 2).status == 0
    classify = ["classify", "m.smm", faults / "new-tickets.csv"]
    by_column = [run(*classify, "--text-column", name).out for name in ("description", "comment")]
    assert run(*classify).out == by_column[0] != by_column[1]
