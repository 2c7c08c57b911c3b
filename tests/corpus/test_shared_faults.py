"""Small files that were once misread, with the right result for each."""

import pytest

from textsmm.corpus import CorpusOptions, VocabularyOptions, prepare, read_corpus
from textsmm.errors import InputError


@pytest.fixture
def faults(shared_data):
    if not (folder := shared_data.parent / "faults").is_dir():
        pytest.skip("needs the files in ../shared/faults")
    return folder


@pytest.mark.parametrize(
    "name",
    ["pandas-unnamed.csv", "article-numbers.csv", "zipped-table.zip", "pandas-default.json", "fasttext.txt"],
)
def test_the_same_tickets(faults, name):
    corpus, tickets = read_corpus(faults / name), read_corpus(faults / "tickets.csv")
    assert (corpus.texts, corpus.labels, len(corpus)) == (tickets.texts, tickets.labels, 6)


@pytest.mark.parametrize(
    ("name", "last_text", "classes"),
    [
        ("unquoted-commas.csv", "Friendly people and fair prices", ["bad", "good"]),
        ("one-column.csv", "Okay, nothing special here", []),
        ("departments", "Ajax loading node fields in drupal with jQuery", ["dev-team", "test-team"]),
        ("mail", "hi\nHibernate: ID generator using increment and Oracle Schema café", ["a", "b"]),
        ("merged-cells.xlsx", "What's the equivalent of SHGetFolderPath on OSX?\nsecond line", ["a", "b"]),
        ("look-alike-labels.csv", "My password expired last night", ["1", "1.0", "a b", "spam"]),
    ],
)
def test_texts_and_classes(faults, name, last_text, classes):
    corpus = read_corpus(faults / name)
    assert (corpus.texts[-1], corpus.classes, corpus.split) == (last_text, classes, None)
    assert all(corpus.labels) == bool(classes)


@pytest.mark.parametrize(
    ("name", "message"), [("one-bad-byte.csv", r"line \d+"), ("words-in-rows", "each row")]
)
def test_stops(faults, name, message):
    with pytest.raises(InputError, match=message):
        read_corpus(faults / name)


def test_the_rest(faults):
    russian = faults / "russian-after-english.csv"
    assert read_corpus(russian).texts == read_corpus(russian, encoding="cp1251").texts
    assert "set format to lines" in read_corpus(faults / "pos-neg").notes[-1]
    new = CorpusOptions(source=faults / "new-tickets.csv").for_model(
        read_corpus(faults / "tickets.csv").reading
    )
    assert read_corpus(new).texts == ["The printer has no paper"]
    stopped = VocabularyOptions(stop_words=faults / "apostrophes/stop.txt")
    words = prepare(CorpusOptions(source=faults / "apostrophes/docs.txt", test_size=0), stopped).vocabulary
    assert words == ["card", "charged", "need", "printer", "refund", "toner"]
