"""`fit`'s account of its classifier, seeds, several labels, and the table of `classify`."""

import json
from pathlib import Path

import pandas as pd
import pytest


@pytest.mark.parametrize("flags", [[], ["--classifier", "gaussian"]])
def test_fit_says_how_good_it_is_and_keeps_every_document(run, write_corpus, flags):
    wrong = [
        (f"odd{n}", " ".join(f"b{(4 * n + i) % 12}" for i in range(0, 15 * (n + 3), n + 3)), "a")
        for n in range(3)
    ]
    result = run("fit", write_corpus(Path("c.csv"), extra=wrong), "-o", "m.smm", "-k", 4, *flags)
    assert "Training on 63 documents" in result.err
    assert result.out.splitlines()[1:] == [
        "Accuracy on 63 training documents, each held out in turn: 95.24% (95% interval 86.9% to 98.4%)",
        "Always giving the commonest label would get 36.5%.",
        "",
        "Documents  Precision  Recall  Class",
        "       23     100.0%   87.0%  a",
        "       20      87.0%  100.0%  b",
        "       20     100.0%  100.0%  c",
        "",
        "Commonest confusions:",
        "        3  a taken for b",
    ]


def test_fit_names_the_classes_that_it_cannot_score(run, write_corpus):
    corpus = write_corpus(Path("c.csv"), extra=[("one", "zebra crossing", "rare")])
    assert "Too few documents to be scored: rare." in run("fit", corpus, "-o", "m.smm", "-k", 4).out


def test_fit_takes_seeds_and_names_those_that_the_corpus_lacks(run, corpus):
    Path("seeds.yaml").write_text("first: [a1]\nsecond: [b1, unicorn]\nthird: [c1]\n")
    flags = ("-k", 4, "--label-column", "none", "--seeds", "seeds.yaml")
    assert "lack these seeds: unicorn" in run("fit", corpus, "-o", "m.smm", *flags).err
    assert run("classify", "m.smm", "--text", "b7 b8").out.splitlines()[1].startswith("1\tsecond\t")
    assert "is also an input" in run("fit", corpus, "-o", "seeds.yaml", *flags).err
    assert (
        "--seeds: absent.yaml: No such file"
        in run("fit", corpus, "-o", "m.smm", "--seeds", "absent.yaml").err
    )


def test_seeds_alone_show_each_class_with_its_share_and_its_words(run, write_corpus):
    Path("seeds.yaml").write_text("first: [a1]\nrest: [b1, c1]\n")
    flags = ("-k", 4, "--label-column", "none", "--seeds", "seeds.yaml")
    first, rest = run("fit", write_corpus(Path("c.csv")), "-o", "m.smm", *flags).out.splitlines()[3:]
    assert first.startswith(" 33.3%  first: ") and rest.startswith(" 66.7%  rest: ")
    initials = [{word[0] for word in line.partition(": ")[2].split(", ")} for line in (first, rest)]
    assert initials == [{"a"}, {"b", "c"}]


def test_unsure_rows_are_blank_and_the_inputs_columns_are_carried(run, model):
    Path("new.csv").write_text("text,date,words\na1 a2 a3,2020-01-02,3\na1 qq rr ss tt,,5\n")
    flags = ("--min-probability", 0.8, "--keep-columns", "all", "--text-column", "text")
    assert "--min-probability: 1." in run("classify", model, "new.csv", "-o", "out.csv", *flags).err
    table = pd.read_csv("out.csv", keep_default_na=False)
    assert table["label"].tolist() == ["a", ""] and table["words"][1] == ""
    assert table["known"].tolist() == pytest.approx([1, 0.2])
    assert table["probability"][1] < 0.5 < 0.8 < table["probability"][0]
    assert table["date"].tolist() == ["2020-01-02", ""] and table["input_words"].tolist() == [3, 5]
    assert table["text"][0] == "a1 a2 a3"
    assert run("classify", model, "new.csv", "--min-probability", 80).status == 2


def test_several_labels(run):
    sets = [["a"], ["b"], ["c"], ["a", "b"], ["b", "c"]] * 12
    texts = [
        " ".join(f"{name}{(row + n * n) % 13}" for name in names for n in range(5))
        for row, names in enumerate(sets)
    ]
    rows = (json.dumps({"text": text, "labels": names}) for text, names in zip(texts, sets, strict=True))
    Path("c.jsonl").write_text("\n".join(rows))
    assert "100.0% micro, 100.0% macro" in run("fit", "c.jsonl", "-o", "m.smm", "-k", 4).out
    assert "Agrees with 100.00%" in run("classify", "m.smm", "c.jsonl", "-o", "out.parquet").err
    assert [sorted(found) for found in pd.read_parquet("out.parquet")["label"]] == sets
    run("classify", "m.smm", "--text", texts[3], "--text", "zzz", "-o", "out.csv")
    assert pd.read_csv("out.csv", keep_default_na=False)["label"].tolist() in (["a, b", ""], ["b, a", ""])


def test_a_model_remembers_what_parts_its_labels(run):
    rows = [("wheat harvest", "grain"), ("oil wells", "crude"), ("wheat harvest oil wells", "grain;crude")]
    Path("c.csv").write_text("text,label\n" + "".join(f"{t} n{n},{c}\n" for n in range(8) for t, c in rows))
    run("fit", "c.csv", "-o", "m.smm", "-k", 2, "--label-separator", ";")
    assert "Agrees with 100.00% of the corpus's own 24 labels" in run("classify", "m.smm", "c.csv").err


def test_later_files_get_the_columns_of_the_first(run, model):
    Path("c").mkdir()
    Path("c/part-1.csv").write_text("text,p(x)\na1 a2 a3,one\n")
    Path("c/part-2.csv").write_text("text,other\nb1 b2 b3,two\n")
    lines = run("classify", model, "c", "--keep-columns", "all").out.splitlines()
    assert [line.split("\t")[5:] for line in lines] == [
        ["text", "p(x)"],
        ["a1 a2 a3", "one"],
        ["b1 b2 b3", ""],
    ]


def test_a_first_file_without_columns_leaves_none_to_keep(run, model):
    Path("c").mkdir()
    Path("c/train.txt").write_text("a1 a2 a3\n")
    Path("c/test.txt").write_text("text\tother\nb1 b2 b3\ttwo\n")
    assert run("classify", model, "c", "--keep-columns", "all", "-o", "out.csv").status == 0
    assert pd.read_csv("out.csv")["label"].tolist() == ["a", "b"]
