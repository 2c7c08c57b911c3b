import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from textsmm.corpus import CorpusOptions, VocabularyOptions, prepare, read_corpus


@pytest.mark.parametrize(
    ("name", "documents", "test", "classes"),
    [
        ("r8", 5485 + 2189, 2189, 8),
        ("r8/train.txt", 5485, 0, 8),
        ("stackoverflow/titles.tsv", 20_000, 0, 20),
        ("sms-spam", 5572, 0, 2),
        ("thucnews", 20_000, 10_000, 10),
        ("banking77", 10_003 + 3080, 3080, 77),
        ("reuters", 7770 + 3019, 3019, 90),
        ("cranfield", 1400, 0, 0),
        ("cranfield/queries.jsonl", 225, 0, 0),
        pytest.param("imdb/reviews.jsonl.xz", 100_000, 25_000, 2, marks=pytest.mark.slow),
    ],
)
def test_texts(shared_data, name, documents, test, classes):
    corpus = read_corpus(shared_data / name)
    assert (len(corpus), (corpus.split or []).count("test"), len(corpus.classes)) == (
        documents,
        test,
        classes,
    )
    assert corpus.labels.count(None) == (50_000 if "imdb" in name else 0 if classes else documents)


def test_stories_with_several_labels(shared_data):
    data = prepare(CorpusOptions(source=shared_data / "reuters", keep_columns="date"))
    assert (data.label_matrix.shape, (data.label_matrix.sum(axis=1) > 1).sum()) == ((10_789, 90), 1628)
    assert (sum(not text.strip() for text in data.texts), data.columns["date"][0]) == (61, "1987-02-26")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("docword.kos.txt.gz", (3430, 6906)),
        ("reuters.ldac", (395, 4258)),
        ("testcorpus.mm", (9, 12)),
        ("testcorpus.svmlight", (9, 12)),
    ],
)
def test_counts(shared_data, name, shape):
    dataset = prepare(CorpusOptions(source=shared_data / "bag-of-words" / name))
    assert (dataset.counts.shape, dataset.classes) == (shape, [])


def test_text_messages_keep_their_pound_signs(shared_data):
    assert "£" in read_corpus(shared_data / "sms-spam/spam.csv").texts[5]


def test_chinese_headlines_can_be_classified(shared_data):
    data = prepare(CorpusOptions(source=shared_data / "thucnews"))
    classifier = MultinomialNB().fit(data.counts[data.train], data.labels[data.train])
    assert classifier.score(data.counts[data.test], data.labels[data.test]) > 0.8


def test_the_paper_protocol(shared_data):
    data = prepare(CorpusOptions(source="20newsgroups-paper"))
    assert (data.train.sum(), data.test.sum(), len(data.vocabulary)) == (11_273, 7511, 53_353)
    assert set(data.vocabulary) <= set((shared_data / "20news-paper/vocabulary.txt").read_text().split())


@pytest.mark.slow
def test_the_full_protocol_and_its_validation_threads(shared_data):
    data = prepare(CorpusOptions(source="20newsgroups-full"))
    reference = CountVectorizer(strip_accents="ascii", min_df=2).fit(data.documents(data.train).texts)
    assert (data.train.sum(), data.test.sum(), len(data.vocabulary)) == (11_314, 7532, 56_433)
    assert (reference.transform(data.texts) != data.counts).nnz == 0
    subjects = np.array([subject.strip() for subject in read_corpus("20newsgroups-full").groups])
    assert set(subjects[data.validation]) & set(subjects[data.train & ~data.validation]) <= {""}


@pytest.mark.slow
def test_leaving_a_protocol_is_noted(shared_data):
    data = prepare(CorpusOptions(source="20newsgroups-paper"), VocabularyOptions(min_df=2))
    assert np.bincount(data.counts[data.train].indices).min() == 2
    assert any("departs from the protocol" in note for note in data.notes)
