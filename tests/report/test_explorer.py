import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import textsmm
from benchmarks.explorer import same_class_neighbours
from textsmm.corpus import Corpus, VocabularyOptions
from textsmm.errors import InputError
from textsmm.explorer import contents
from textsmm.explorer.columns import LABEL, describe_column
from textsmm.explorer.layout import anchor, lay_out
from textsmm.explorer.page import make_explorer


@pytest.fixture(scope="module")
def model(themed):
    return textsmm.TextModel.fit(themed[0].texts, n_components=4)


def test_a_sample_is_announced_and_sizes_and_shares_still_count_everything(themed, unpack, monkeypatch):
    monkeypatch.setattr(contents, "MAX_DOCUMENTS", 60)
    page = make_explorer(*themed, "notes")
    assert "240 documents in 3 topics" in page.html and "a random sample of 60." in page.html
    data = unpack(page.html)
    documents, labels = data["documents"], data["columns"][0]
    assert [themed[0].texts[int(name[1:])] for name in documents["id"]] == documents["text"]
    assert (len(documents["id"]), documents["topic"][:3]) == (60, [1, 2, 3])
    assert [branch["size"] for branch in data["tree"]] == [120, 80, 40]
    assert labels["groups"] == ["money", "pets", "space"]
    shares = [
        [sum(counts[leaf] for leaf in b["leaves"]) for b in data["tree"]] for counts in labels["counts"]
    ]
    assert shares == [[0, 80, 0], [120, 0, 0], [0, 0, 40]]
    assert same_class_neighbours(data) > 0.9


def test_the_longest_texts_are_cut_until_the_page_fits(themed, unpack, monkeypatch):
    monkeypatch.setattr(contents, "MAX_PACKED_BYTES", 30_000)
    noise = ["".join(map(chr, row)) for row in np.random.default_rng(0).integers(0x4E00, 0x9FFF, (9, 9000))]
    page = make_explorer(themed[0]._replace(texts=noise + themed[0].texts[9:]), themed[1], "notes")
    assert len(page.html.partition('gzip">')[2].partition("<")[0]) * 3 / 4 <= 30_000
    assert any(note.startswith("Texts are cut after") and note in page.html for note in page.notes)
    texts = unpack(page.html)["documents"]["text"]
    assert sum(text.endswith("[…]") and len(text) > 200 for text in texts) == 9
    assert set(themed[0].texts[9:]) <= set(texts)


def test_a_table_brings_its_dates_and_groups_but_not_its_addresses(themed, model, unpack):
    texts = [*themed[0].texts[:-2], None, "unheard of"]
    table = pd.DataFrame({"text": pd.Series(texts, dtype=object), "stars": [1, 2, None] * 80})
    table = table.assign(sent=pd.date_range("2024-01-01", periods=240), phone=range(240)).set_axis(
        range(7, 247)
    )
    table["mail"] = [f"user{row}@example.com" for row in range(240)]
    page = textsmm.explore(table, model, text_column="text", n_topics=3)
    assert model.topics is None and len(page.topics) == 3
    data = unpack(page.html)
    assert {column["name"]: column["groups"][0] for column in data["columns"]} == {
        "stars": "1",
        "sent": "2024-01-01",
    }
    unplaced = {
        name for name, x in zip(data["documents"]["id"], data["documents"]["x"], strict=True) if x is None
    }
    assert unplaced == {"245", "246"}
    assert textsmm.explore(table, model, text_column="text", columns=["mail"]).columns == ["mail"]


@pytest.mark.parametrize(
    ("documents", "options", "cause"),
    [
        ([], {}, "no documents"),
        ("a text", {}, "not one string"),
        (["a", "b"], {"labels": ["x"]}, "2 documents and 1 labels"),
        (["a", "b"], {"labels": {0: "x", 1: "y"}}, "not a dict"),
        (["a", "b"], {"n_topics": 0}, "number of topics"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), {}, "set text_column"),
        (pd.DataFrame({"a": ["x"], "b": ["y"]}), {"text_column": "a", "columns": ["c"]}, "no column 'c'"),
    ],
)
def test_bad_input_is_named(documents, options, cause):
    with pytest.raises(InputError, match=cause):
        textsmm.explore(documents, **options)


def test_counts_are_shown_as_their_commonest_words(unpack):
    counts = sparse.csr_matrix(np.array([[1, 5, 0], [0, 2, 3], [4, 0, 1]], "f"))
    corpus = Corpus(list("abc"), None, [None] * 3, counts=counts, vocabulary=["tea", "milk", "rum"])
    documents = unpack(textsmm.explore(corpus).html)["documents"]
    assert sorted(zip(documents["id"], documents["text"], strict=True)) == [
        ("a", "milk tea"),
        ("b", "rum milk"),
        ("c", "tea rum"),
    ]


def test_a_document_counts_under_each_of_its_labels_and_is_coloured_as_the_rarest():
    column = describe_column(LABEL, [["1", "2"], ["1"], [], ["1"]], np.array([0, 1, 1, -1]), np.array([2, 0]))
    assert (column["groups"], column["sizes"], column["ordered"]) == (["1", "2"], [3, 1], False)
    assert (column["counts"], column["codes"], column["values"]) == (
        [[1, 1], [1, 0]],
        [[], [1, 0]],
        ["", "1, 2"],
    )


@pytest.mark.parametrize(("n_distinct", "width"), [(1, 3), (2, 1), (4, 3), (5, 2), (9, 3), (50, 8)])
def test_any_few_documents_and_their_copies_get_places_of_their_own(n_distinct, width):
    vectors = np.random.default_rng(0).normal(size=(n_distinct, width))
    vectors = np.vstack([np.zeros(width), vectors, *[vectors[:1]] * 20])
    groups = np.zeros(len(vectors), int)
    places = lay_out(vectors, groups, groups)
    assert np.isnan(places[0]).all() and np.isfinite(places[1:]).all()
    assert len(np.unique(places[1:], axis=0)) == len(vectors) - 1
    assert np.abs(places[-20:] - places[1]).max() < 0.02


def test_a_name_goes_on_the_larger_of_two_islands():
    places = np.random.default_rng(0).normal(np.repeat([[0, 0], [1, 1]], [60, 40], axis=0), 0.02)
    assert anchor(places) == pytest.approx([0, 0], abs=0.02)


def test_a_column_called_label_does_not_replace_the_labels(themed, model, unpack):
    table = pd.DataFrame({"text": themed[0].texts, LABEL: ["old", "new"] * 120})
    page = textsmm.explore(table, model, text_column="text", labels=themed[0].columns[LABEL])
    assert [column["groups"] for column in unpack(page.html)["columns"]] == [
        ["money", "pets", "space"],
        ["new", "old"],
    ]


def test_whole_labels_that_came_as_floats_are_named_as_fit_names_them(themed, model, unpack):
    labels = pd.Series([1, 2, None] * 80)
    shown = unpack(textsmm.explore(themed[0].texts, model, labels=labels).html)["columns"][0]["groups"]
    assert shown == list(textsmm.TextModel.fit(themed[0].texts, labels, kind="tfidf").classes) == ["1", "2"]


@pytest.mark.parametrize("strip_html", [True, False])
def test_html_is_shown_as_the_model_read_it(themed, unpack, strip_html):
    texts = [f"<b>{text}</b> &amp; List<String>" for text in themed[0].texts]
    page = textsmm.explore(texts, vocabulary=VocabularyOptions(strip_html=strip_html))
    expected = [f"{text} & List<String>" for text in themed[0].texts] if strip_html else texts
    assert sorted(unpack(page.html)["documents"]["text"]) == sorted(expected)
