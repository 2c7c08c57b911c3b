import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from textsmm.corpus import CorpusOptions, Dataset, prepare, read_corpus, records
from textsmm.corpus.splits import make_splits
from textsmm.errors import InputError

SETS = [["grain"], ["wheat"], ["grain", "wheat"], []] * 10


@pytest.fixture
def saved(tmp_path):
    def saved(labels, name="a.csv", **columns):
        frame = pd.DataFrame(
            {"text": [f"common words n{i}" for i in range(len(labels))], "label": labels, **columns}
        )
        save = {"a.csv": frame.to_csv, "a.parquet": frame.to_parquet, "a.json": frame.to_json}[name]
        save(tmp_path / name, **({} if name == "a.json" else {"index": False}))
        return tmp_path / name

    return saved


def test_invisible_differences_are_folded_and_visible_ones_noted(saved):
    corpus = read_corpus(saved(["a b", "a\u00a0 b", "spam", "\ufeffspam\u200b", "é", "e\u0301", "1", "1.0"]))
    assert corpus.classes == ["1", "1.0", "a b", "spam", "é"]
    assert "such as '1' and '1.0'" in corpus.notes[-1]


def test_several_labels_in_any_form(saved, write, monkeypatch):
    monkeypatch.setattr(records, "BATCH_DOCUMENTS", 2)
    lines = [" ".join([*(f"__label__{label}" for label in labels), "some words"]) for labels in SETS]
    for source, options in [
        (saved(SETS, "a.json"), {}),
        (saved(SETS, "a.parquet"), {}),
        (write("a.txt", "\n".join(lines)), {}),
        (saved(SETS), {"label_separator": ","}),
    ]:
        corpus = read_corpus(source, **options)
        assert (corpus.labels, corpus.classes, corpus.multilabel) == (SETS, ["grain", "wheat"], True)
    assert read_corpus(saved(list(map(" | ".join, SETS))), label_separator="|").labels == SETS
    assert read_corpus(saved([["a"], [], None], "a.json")).labels == ["a", None, None]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (list(map(",".join, SETS)), "'grain,wheat' seem to hold several labels: set label_separator to ','"),
        (SETS, "several labels"),
        (["grain", "grain,wheat", "wheat,corn", "corn"] * 5, "set label_separator to ','"),
        (["grain", "grain|wheat", "corn"] * 5, "'grain.wheat' seem to hold several"),
        ([f"{a};{b}" for a in "abcd" for b in "efgh"] * 2, "set label_separator to ';'"),
        ([i / 8 for i in range(30)] * 3, "30 different numbers, which look like measurements"),
        ([i * i for i in range(200)], "measurements"),
    ],
)
def test_what_would_become_many_classes_is_refused(saved, labels, message):
    with pytest.raises(InputError, match=message):
        read_corpus(saved(labels), label_column="label")
    assert not read_corpus(saved(labels), label_column="label", label_separator="none").multilabel


@pytest.mark.parametrize("labels", [["Food, drink", "Food", "Arts, crafts"], [0.5, 1.5], list(range(300))])
def test_true_classes_are_not_refused(saved, labels):
    assert len(read_corpus(saved(labels * 3)).classes) == len(labels)


def test_cells_of_several_labels_need_not_repeat(saved):
    cells = [f"{a};{b}" for a in "abcd" for b in "efgh"]
    assert read_corpus(saved(cells), label_separator=";").classes == list("abcdefgh")


def test_a_dataset_keeps_several_labels_and_columns(saved, tmp_path):
    days = pd.date_range("2024-01-01", periods=40)
    source = saved(SETS, "a.parquet", day=days, size=range(40))
    options = CorpusOptions(source=source, keep_columns=["Day", "size"])
    expected = np.array([[1, 0], [0, 1], [1, 1], [0, 0]] * 10, bool)
    prepare(options, folder=tmp_path / "saved")
    for data in (prepare(options), Dataset.load(tmp_path / "saved")):
        np.testing.assert_array_equal(data.label_matrix.toarray(), expected)
        assert (data.test.sum(), (data.labels < 0).sum()) == (6, 10)
        shown = data.documents(slice(4, None), labels=True).label_matrix.toarray()
        np.testing.assert_array_equal(shown, (expected & ~data.test[:, None])[4:])
        assert data.documents().label_matrix is None
        assert (data.columns["day"][1][:10], list(data.columns["size"])) == (
            "2024-01-02",
            list(map(str, range(40))),
        )
    assert list(read_corpus(source, keep_columns="all").columns) == ["text", "label", "day", "size"]
    with pytest.raises(InputError, match="keep_columns 'month' matches no column"):
        read_corpus(source, keep_columns="month")


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.lists(st.booleans(), min_size=5, max_size=5), min_size=1), st.floats(0, 0.99))
def test_each_of_several_labels_keeps_a_training_document(rows, share):
    matrix = np.array(rows)
    labels = np.where(matrix.any(axis=1), matrix.argmax(axis=1), -1)
    options = CorpusOptions(test_size=share, validation_size=share)
    splits = make_splits(
        labels, np.arange(len(rows)), np.zeros(len(rows)), options, [], sparse.csr_matrix(matrix)
    )
    assert (matrix[splits["train"] & ~splits["validation"]].any(axis=0) == matrix.any(axis=0)).all()


@pytest.mark.parametrize("typed", ["SPAM", "spam.", "ｓｐａｍ"])
def test_a_label_that_was_typed_another_way_is_named(saved, typed):
    assert f"such as 'spam' and {typed!r}" in read_corpus(saved(["spam", "spam", typed])).notes[-1]
