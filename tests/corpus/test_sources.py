import shutil
from pathlib import Path
from urllib.error import URLError

import pytest

from textsmm.corpus import (
    CorpusOptions,
    VocabularyOptions,
    input_files,
    prepare,
    read_corpus,
    source_fingerprint,
    vocabulary_in_effect,
)
from textsmm.errors import InputError


def test_class_folders_without_litter(write, tmp_path):
    for name in ["cat/1.txt", "cat/deep/2.txt", "train/3", "loose.txt", "README.md", "cat/photo.jpg"]:
        write(name, "some text")
    for name in [".DS_Store", "cat/._1.txt", "cat/Thumbs.db", ".git/HEAD", "cat/1.txt~"]:
        write(name, b"\0\1")
    write("cat/empty.txt", "")
    (tmp_path / "cat/loop").symlink_to(tmp_path)
    corpus = read_corpus(tmp_path)
    assert corpus.ids == ["cat/1.txt", "cat/deep/2.txt", "cat/empty.txt", "loose.txt", "train/3"]
    assert (corpus.labels, corpus.split) == (["cat", "cat", "cat", None, "train"], None)
    assert "'README.md', 'cat/photo.jpg'" in corpus.notes[0]


def test_split_folders_inside_a_wrapper(write, tmp_path):
    for name in ["train/pos/1.txt", "train/unsup/2.txt", "test/neg/3.txt", "train/urls.txt", "words.txt"]:
        write(f"archive/{name}", "some text")
    corpus = read_corpus(tmp_path)
    assert (corpus.labels, corpus.split) == (["neg", "pos", None], ["test", "train", "train"])


@pytest.mark.parametrize("names", [["only.txt"], ["a.txt", "test.txt"], [*"abcdef", "test.txt", "train.txt"]])
def test_a_flat_folder_has_one_document_a_file(write, tmp_path, names):
    for name in names:
        write(name, "line one\r\nline two")
    assert read_corpus(tmp_path).texts == ["line one\nline two"] * len(names)


def test_a_test_folder_may_have_one_class(write, tmp_path):
    for name in ["a/x/1.txt", "a/y/2.txt", "b/x/3.txt"]:
        write(name, name)
    assert read_corpus(tmp_path / "a", test_source=tmp_path / "b").labels == ["x", "y", "x"]


def test_train_and_test_files(write, tmp_path):
    train, test = write("train.csv", "text,label\none,a\ntwo,b\n"), write("test.csv", "label,text\na,three\n")
    for corpus in (read_corpus(tmp_path), read_corpus(train, test_source=test)):
        assert corpus.ids == ["train.csv:1", "train.csv:2", "test.csv:1"]
        assert (corpus.texts, corpus.split) == (["one", "two", "three"], ["train", "train", "test"])
    with pytest.raises(InputError, match="are both"):
        read_corpus(train, test_source=train)
    with pytest.raises(InputError, match="of its own"):
        read_corpus(tmp_path, test_source=test)
    with pytest.raises(InputError, match="of its own"):
        read_corpus(write("both.csv", "text,split\none,train\ntwo,test\n"), test_source=test)


def test_shards_are_joined_but_other_tables_are_not(write, tmp_path):
    for number in (0, 1):
        write(f"part-{number}.jsonl", f'{{"text": "number {number}"}}')
    assert read_corpus(tmp_path).texts == ["number 0", "number 1"]
    write("other.csv", "text\nmore\n")
    with pytest.raises(InputError, match="several corpora"):
        read_corpus(tmp_path)


def test_a_name_and_a_path_are_never_swapped(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no file or folder"):
        read_corpus(Path("api-docs"))
    with pytest.raises(InputError, match="20newsgroups-paper"):
        read_corpus("20newsgroups")
    with pytest.raises(InputError, match="text_column cannot be used"):
        read_corpus("api-docs", text_column="body")
    write("api-docs/mine.txt", "my own text")
    with pytest.raises(InputError, match="both a built-in"):
        read_corpus("api-docs")
    assert read_corpus("./api-docs").texts == read_corpus(Path("api-docs")).texts == ["my own text"]


def test_the_fingerprint_follows_what_is_read(write, tmp_path):
    def fingerprint(name="a/docs"):
        return source_fingerprint(CorpusOptions(source=tmp_path / name))

    write("a/docs/x/1.txt", "one")
    first = fingerprint()
    write("a/docs/.DS_Store", "litter")
    shutil.copytree(tmp_path / "a", tmp_path / "moved")
    assert fingerprint() == fingerprint("moved/docs") == first
    write("a/docs/x/1.txt", "two")
    (tmp_path / "moved/docs/x").rename(tmp_path / "moved/docs/y")
    assert len({first, fingerprint(), fingerprint("moved/docs")}) == 3
    write("c.ldac", "1 0:1\n")
    without_words = fingerprint("c.ldac")
    write("c.vocab", "word\n")
    assert fingerprint("c.ldac") != without_words


def test_a_failed_download_says_what_to_do(monkeypatch):
    def offline(**_):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", offline)
    with pytest.raises(InputError, match=r"no route.*SCIKIT_LEARN_DATA.*api-docs"):
        read_corpus("20newsgroups-paper")


def test_the_default_corpus():
    dataset = prepare()
    assert len(dataset.classes) == 17
    assert 2000 < len(dataset) == len(set(dataset.texts))
    assert not any("\nExamples\n---" in text or len(text.split()) < 50 for text in dataset.texts)


@pytest.mark.parametrize(
    ("folders", "labels", "split"),
    [
        (["dev-team", "test-team"], ["dev-team", "test-team"], None),
        (["test-results/x", "train-delays/y"], ["test-results", "train-delays"], None),
        (["news-bydate-test/x", "news-bydate-train/y"], ["x", "y"], ["test", "train"]),
        (["Test Set", "Training Set"], [None, None], ["test", "train"]),
    ],
)
def test_a_folder_is_a_split_only_if_nothing_else_tells_it_apart(write, tmp_path, folders, labels, split):
    for folder in folders:
        write(f"{folder}/1.txt", "some text")
    corpus = read_corpus(tmp_path)
    assert (corpus.labels, corpus.split) == (labels, split)


def test_folders_that_could_be_classes_or_splits(write, tmp_path):
    for folder in ("test-team", "training-team"):
        write(f"{folder}/1.txt", "some text")
    with pytest.raises(InputError, match="classes or splits: set split_column to none"):
        read_corpus(tmp_path)
    assert read_corpus(tmp_path, split_column="none").labels == ["test-team", "training-team"]


@pytest.mark.parametrize(
    ("names", "split"),
    [
        (["r8-train.csv", "r8-test.csv", "sample.csv"], ["train", "test"]),
        (["data/train-00000-of-00001-a1b2.csv", "data/test-00000-of-00001-77ff.csv"], ["train", "test"]),
        (["train/part-0.csv", "train/part-1.csv", "dev/part-0.csv"], ["train", "train", "validation"]),
        (["cooking.train", "cooking.valid"], ["train", "validation"]),
        (["dev-team.csv", "test-team.csv"], None),
        (["train-delays.csv", "test-results.csv"], None),
    ],
)
def test_a_file_is_a_split_only_if_nothing_else_tells_it_apart(write, tmp_path, names, split):
    for name in names:
        write(name, "some words here\n")
    if split:
        assert read_corpus(tmp_path).split == split
    else:
        with pytest.raises(InputError, match="several corpora"):
            read_corpus(tmp_path)


def test_a_file_for_each_class(write, tmp_path):
    for name in ("neg", "pos"):
        write(f"{name}.txt", "one line\nanother line\n")
    assert "set format to lines" in read_corpus(tmp_path).notes[-1]
    assert read_corpus(tmp_path, format="lines").labels == ["neg", "neg", "pos", "pos"]


def test_skipped_paths_are_neither_read_nor_fingerprinted(write, tmp_path):
    mine = write("raw/a.csv", "text\nmy own words\n")
    options = CorpusOptions(source=tmp_path).skipping([tmp_path / "processed", tmp_path / "scores.csv"])
    before = source_fingerprint(options)
    write("processed/b.csv", "text\nour output\n")
    write("scores.csv", "text\nour output\n")
    assert (prepare(options).texts, input_files(options)) == (["my own words"], [mine])
    assert source_fingerprint(options) == before


def test_an_explicit_option_overrules_a_protocol():
    paper = CorpusOptions(source="20newsgroups-paper")
    given = (VocabularyOptions(), VocabularyOptions(min_df=2))
    assert [vocabulary_in_effect(paper, options).min_df for options in given] == [1, 2]


def test_a_table_of_queries_is_not_taken_for_search_results(write, tmp_path):
    write("train.csv", "query,id,label\nwhere is my parcel,1,post\nwhen do you open,2,hours\n")
    write("found.csv", '"query","id","similarity","text"\n"1","2",0.5,"when do you open"\n')
    assert read_corpus(tmp_path).labels == ["post", "hours"]
