import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textsmm.corpus import CorpusOptions, Dataset, DiskCounts, prepare
from textsmm.corpus.splits import make_splits
from textsmm.errors import InputError
from textsmm.textmodel.inputs import dataset_of, read_labels


@pytest.fixture
def source(write):
    def source(texts, labels, **columns):
        columns = {"text": texts, "label": labels, **columns}
        rows = zip(*columns.values(), strict=True)
        return write("a.jsonl", "\n".join(json.dumps(dict(zip(columns, row, strict=True))) for row in rows))

    return source


def numbered(size):
    return [f"common words n{i}" for i in range(size)]


def test_the_split_is_stratified_and_seeded(source):
    path = source(numbered(201), ["big"] * 150 + ["small"] * 30 + ["alone"] + [None] * 20)
    dataset, same, other = (prepare(CorpusOptions(source=path, seed=seed)) for seed in (0, 0, 1))
    assert np.bincount(dataset.labels[dataset.test]).tolist() == [0, 30, 6]
    assert dataset.validation.sum() == round(0.15 * 144)
    assert (dataset.test == same.test).all()
    assert (dataset.test != other.test).any()


def test_duplicates_and_groups_stay_on_one_side(source):
    texts = numbered(60) + [f" {text.upper()}" for text in numbered(60)]
    authors = [f"a{i // 2}" for i in range(60)] + [None] * 60
    dataset = prepare(CorpusOptions(source=source(texts, ["x", "y"] * 60, by=authors), group_column="by"))
    for mask in (dataset.test, dataset.validation):
        assert mask.any()
        assert (mask[:60] == mask[60:]).all()
        assert (mask[::2] == mask[1::2]).all()


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.lists(st.tuples(st.integers(-1, 3), st.integers(0, 30)), min_size=1), st.floats(0, 0.99))
def test_any_split_is_sound(rows, share):
    labels, groups = np.array(rows).T
    groups = np.unique(groups, return_inverse=True)[1]
    options = CorpusOptions(test_size=share, validation_size=share)
    splits = make_splits(labels, groups, np.zeros(len(rows)), options, [])
    sides = splits["test"] * 2 + splits["validation"]
    assert (splits["train"] == (sides < 2)).all()
    assert all(len(set(sides[groups == group])) == 1 for group in groups)
    assert set(labels[sides == 0]) - {-1} == set(labels) - {-1}


def test_folds(source):
    path = source(numbered(50) + numbered(1) + ["no label"], ["x"] * 30 + ["y"] * 20 + ["x", None])
    dataset = prepare(CorpusOptions(source=path, folds=5))
    assert not dataset.test.any()
    assert np.bincount(dataset.folds[:30]).tolist() == [6] * 5
    assert np.bincount(dataset.folds[30:50]).tolist() == [4] * 5
    assert dataset.folds[50:].tolist() == [dataset.folds[0], -1]
    with pytest.raises(InputError, match="there are 50"):
        prepare(CorpusOptions(source=path, folds=60))


def test_an_unlabelled_corpus_still_holds_documents_out(source):
    dataset = prepare(CorpusOptions(source=source(numbered(20), [None] * 20)))
    assert (dataset.classes, dataset.test.sum()) == ([], 4)


def test_test_documents_give_no_words_or_labels(source):
    texts = ["red blue", "", "blue red", "secret red", "secret"]
    path = source(texts, list("ababa"), split=["train", "train", "dev", "test", "test"])
    dataset = prepare(CorpusOptions(source=path))
    assert dataset.vocabulary == ["blue", "red"]
    assert dataset.counts.toarray().tolist() == [[1, 1], [0, 0], [1, 1], [0, 1], [0, 0]]
    assert dataset.validation.tolist() == [False, False, True, False, False]
    assert dataset.documents(labels=True).labels.tolist() == [0, 1, 0, -1, -1]
    assert dataset.documents(dataset.train, labels=False).labels is None


@pytest.mark.parametrize("large", [False, True])
def test_saved_datasets_load_the_same(source, tmp_path, monkeypatch, large):
    if large:
        monkeypatch.setattr("textsmm.corpus.dataset.IN_MEMORY_NONZEROS", 0)
    options = CorpusOptions(source=source([*numbered(19), "北京\n北京"], ["x", "y"] * 10), folds=2)
    expected = prepare(options)
    prepare(options, folder=tmp_path / "saved")
    loaded = Dataset.load(tmp_path / "saved")
    assert isinstance(loaded.counts, DiskCounts) == large
    assert (list(loaded.ids), loaded.tokenizer) == (expected.ids, expected.tokenizer)
    assert (loaded.folds == expected.folds).all()
    some = loaded.documents([19, 3, 4], labels=True).subset([0, 2])
    assert list(some.texts) == [expected.texts[19], loaded.texts[4]]
    assert (some.counts[:] != expected.counts[[19, 4]]).nnz == 0


def test_a_failure_leaves_the_earlier_dataset_whole(source, tmp_path):
    folder = tmp_path / "out"
    prepare(CorpusOptions(source=source(numbered(10), [None] * 10)), folder=folder)
    before = {file: file.read_bytes() for file in folder.iterdir()}
    with pytest.raises(InputError, match="no words"):
        prepare(CorpusOptions(source=source(["?", "!"], [None] * 2)), folder=folder)
    assert {file: file.read_bytes() for file in folder.iterdir()} == before
    with pytest.raises(InputError, match="prepared corpus"):
        Dataset.load(tmp_path)


def retold(n_stories, seed=0):
    """Three versions of each story, which differ in one word of thirty."""
    stories = np.random.default_rng(seed).integers(500, size=(n_stories, 29))
    return [" ".join(f"w{n}" for n in story) + f" {end}" for story in stories for end in ("aa", "bb", "cc")]


@pytest.mark.parametrize("options", [{}, {"folds": 3}])
def test_near_duplicates_stay_on_one_side_of_every_cut(source, tmp_path, options):
    path = source(retold(100), ["a"] * 150 + ["b"] * 150)
    dataset = prepare(CorpusOptions(source=path, **options), folder=tmp_path / "prepared")
    for part in (dataset.validation, dataset.folds if options else dataset.test):
        assert part.any() and (part.reshape(-1, 3) == part[::3, None]).all()
    assert options or np.bincount(dataset.labels[dataset.test]).tolist() == [30, 30]
    assert np.bincount(dataset.duplicates).tolist() == [0] + [3] * 100


def test_texts_in_memory_get_the_same_validation_part(source):
    texts, labels = retold(60), ["a", "b"] * 90
    in_memory = dataset_of(texts, read_labels(labels), (), None, validation=True)
    on_disk = prepare(CorpusOptions(source=source(texts, labels), test_size=0))
    assert on_disk.validation.any() and (in_memory.validation == on_disk.validation).all()


def test_a_class_written_to_a_template_is_still_split(source):
    form = [f"your order {n} has been sent and should be with you in a few days" for n in range(100)]
    dataset = prepare(CorpusOptions(source=source(retold(50) + form, ["story"] * 150 + ["form"] * 100)))
    assert dataset.test[150:].sum() == 20
    assert (dataset.test[:150].reshape(-1, 3) == dataset.test[:150:3, None]).all()
    assert any(note.startswith("100 documents are in chains") for note in dataset.notes)


def test_near_duplicates_do_not_chain_all_authors_into_one_group(source):
    authors = [f"author {(n + 1) // 3}" for n in range(300)]
    path = source(retold(100), ["a"] * 300, author=authors)
    dataset = prepare(CorpusOptions(source=path, group_column="author"))
    assert abs(dataset.test.sum() - 60) <= 2
    assert not set(np.array(authors)[dataset.test]) & set(np.array(authors)[dataset.train])


def test_duplicates_are_not_looked_for_when_nothing_is_cut(source):
    path = source(retold(10), ["a"] * 30, split=["train", "test"] * 15)
    assert prepare(CorpusOptions(source=path, validation_size=0)).duplicates is None
