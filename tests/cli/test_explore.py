import base64
import gzip
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import textsmm


def data_of(path):
    packed = re.search(rb'gzip">(.*?)<', Path(path).read_bytes())[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def test_from_a_corpus_to_a_page_that_says_what_it_holds(run, corpus):
    table = pd.read_csv(corpus, dtype=str)
    table.assign(shop=["north", "south", "west"] * 21, mail=[f"{n}@example.com" for n in range(63)]).to_csv(
        "shops.csv", index=False
    )
    status, out, _ = run("explore", "shops.csv", "-o", "page.html", "-n", 3)
    assert status == 0
    assert "contains the documents' text and these columns: Label, shop." in out
    data = data_of("page.html")
    assert (len(data["tree"]), sorted(data["documents"]["id"])) == (3, sorted(table["id"]))
    assert "Label, shop, mail." in run("explore", "shops.csv", "-o", "page.html", "--keep-columns", "all").out


def test_a_models_saved_topics_are_shown_under_their_names(run, corpus, model):
    saved = textsmm.load(model).fit_topics(textsmm.read_corpus(corpus), 3)
    saved.topics = saved.topics.rename(2, "Second")
    saved.save("named.smm")
    assert run("explore", corpus, "--model", "named.smm", "-o", "page.html").status == 0
    assert {branch["number"]: branch["name"] for branch in data_of("page.html")["tree"]}[2] == "Second"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-o", "page.csv"], "must end in .html"),
        (["-o", "a.html", "-m", "m", "--ngrams", 2], "--ngrams is for"),
    ],
)
def test_a_mistake_is_named_before_any_work(run, corpus, arguments, cause):
    status, _, err = run("explore", corpus, *arguments)
    assert status == 1 and cause in err
    assert not list(Path().iterdir())
