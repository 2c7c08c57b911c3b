import shutil
from pathlib import Path
from urllib.error import URLError

import pytest

from textsmm.corpus import CorpusOptions, prepare, read_corpus, source_fingerprint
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
