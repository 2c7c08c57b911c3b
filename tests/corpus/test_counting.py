import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from textsmm.corpus import (
    DiskCounts,
    Tokenizer,
    Vectorizer,
    VocabularyOptions,
    count_corpus,
    counting,
    records,
)
from textsmm.errors import InputError


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("It's a snake_case 42!", ["it", "snake_case", "42"]),
        ("Cafe\u0301 CAFÉ Straße İstanbul", ["café", "café", "straße", "istanbul"]),
        ("हिन्दी भाषा है", ["हिन्दी", "भाषा", "है"]),
        ("مَرْحَبًا بالعالم", ["مَرْحَبًا", "بالعالم"]),
        ("买iPhone手机。好", ["买", "iphone", "手", "机", "手机", "好"]),
        ("コーヒ", ["コ", "ー", "ヒ", "コー", "ーヒ"]),
        ("ที่นี่", ["ที่", "นี่", "ที่นี่"]),
        ("물 한국어", ["물", "한국어"]),
        ("ｆｕｌｌ co\u00adop one\u00a0two\u200bsix ❤️", ["full", "coop", "one", "two", "six", "❤"]),
    ],
)
def test_scripts(text, tokens):
    assert Tokenizer()(text) == tokens


def test_settings_survive_json_with_their_stop_words_spelt_out():
    tokenizer = Tokenizer(stop_words="english", strip_accents=True, ngrams=2)
    again = Tokenizer.model_validate_json(tokenizer.model_dump_json())
    assert "the" in again.stop_words
    assert again("The crème of Brûlée") == ["creme", "brulee", "creme brulee"]
    assert Tokenizer(stop_words=["ÜBER"])("über alles") == ["alles"]


@pytest.mark.parametrize("pattern", ["(", "(a)b"])
def test_bad_patterns_are_refused(pattern):
    with pytest.raises(ValueError, match="pattern"):
        VocabularyOptions(pattern=pattern)


def random_texts(size):
    random = np.random.default_rng(0)
    words = ["The", "of", "a", "x_1", "end.", "café", *(f"w{i}" for i in range(200))]
    return [" ".join(words[i % 206] for i in random.zipf(1.3, random.integers(30)) - 1) for _ in range(size)]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {}),
        ({"lowercase": False, "max_df": 0.3}, {"lowercase": False, "max_df": 0.3}),
        ({"stop_words": "english"}, {"stop_words": "english"}),
        ({"stop_words": ["of"], "ngrams": 3}, {"stop_words": ["of"], "ngram_range": (1, 3)}),
        ({"pattern": "[a-z]+"}, {"token_pattern": "[a-z]+"}),
        ({"ascii_only": True}, {"strip_accents": "ascii"}),
    ],
)
def test_counts_equal_scikit_learns(ours, theirs, monkeypatch):
    monkeypatch.setattr(records, "BATCH_DOCUMENTS", 70)
    texts = random_texts(300)
    vectorizer, counts = count_corpus(texts[:200], VocabularyOptions(**ours))
    reference = CountVectorizer(min_df=2, **theirs).fit(texts[:200])
    assert vectorizer.vocabulary == list(reference.get_feature_names_out())
    for found, size in ((counts, 200), (vectorizer.transform(texts), 300)):
        assert (found != reference.transform(texts[:size])).nnz == 0
        assert found.dtype == np.float32
        assert found.has_canonical_format


def test_workers_give_the_same_counts(monkeypatch):
    texts = random_texts(500)
    alone = count_corpus(texts)[1]
    monkeypatch.setattr(records, "BATCH_DOCUMENTS", 40)
    monkeypatch.setattr(counting, "SECONDS_BEFORE_WORKERS", -1)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    assert (count_corpus(texts)[1] != alone).nnz == 0


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.lists(st.text(st.characters() | st.sampled_from("ab AB\0\x1c北é")), max_size=5),
    st.sampled_from([{}, {"ngrams": 2}, {"pattern": r"\S+"}, {"stop_words": ["ab"], "strip_accents": True}]),
)
def test_one_text_counts_as_in_a_batch(texts, options):
    tokenizer = Tokenizer(**options)
    vectorizer = Vectorizer(tokenizer, sorted({"a", "ab"}.union(*map(tokenizer, texts))))
    few, streamed = vectorizer.transform(texts), vectorizer.transform(iter(texts))
    assert (few != streamed).nnz == 0
    assert few.sum() == sum(len(tokenizer(text)) for text in texts)


def test_frequency_cuts():
    texts = ["aa bb cc", "bb cc", "cc aa bb", "cc"]
    assert count_corpus(texts, VocabularyOptions(max_words=2))[0].vocabulary == ["bb", "cc"]
    assert count_corpus(["one", "two"])[0].vocabulary == ["one", "two"]
    with pytest.raises(InputError, match="min_df=9"):
        count_corpus(texts, VocabularyOptions(min_df=9))


@pytest.mark.parametrize("texts", ["one string", ["fine", None], [], ["", "?"]])
def test_what_is_not_text_is_refused(texts):
    with pytest.raises(InputError):
        count_corpus(texts)


def test_disk_counts_index_like_a_matrix(tmp_path):
    matrix = sparse.random(50, 9, density=0.15, format="csr", dtype=np.float32, random_state=0)
    disk = DiskCounts.write(tmp_path, [matrix[:20], matrix[:0], matrix[20:]])
    assert (disk.shape, disk.nnz) == (matrix.shape, matrix.nnz)
    for rows in [
        slice(None),
        slice(45, 99),
        slice(None, None, -3),
        [7, 7, 8, -1, 0],
        [],
        np.arange(50) % 3 == 0,
    ]:
        expected = matrix.toarray()[rows]
        np.testing.assert_array_equal(disk[rows].toarray(), expected)
        np.testing.assert_array_equal(
            pickle.loads(pickle.dumps(disk.select(rows)))[1:].toarray(), expected[1:]
        )
    with pytest.raises(IndexError):
        disk[[50]]
    (tmp_path / "counts.data").write_bytes(b"")
    with pytest.raises(InputError, match="cut short"):
        disk[:]


def test_one_query_loads_no_heavy_library():
    script = (
        "import sys; from textsmm.corpus import *; Vectorizer(Tokenizer(), ['aa']).transform(['aa']);"
        "print({'sklearn', 'pandas', 'gensim', 'pyarrow', 'joblib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_terms_that_outgrow_memory_are_refused_with_their_size(monkeypatch):
    monkeypatch.setattr("textsmm.memory.memory_limit", lambda: 100_000)
    with pytest.raises(InputError, match=r"Counting [\d,]+ distinct terms needs .* lower ngrams"):
        count_corpus([f"w{n} v{n} u{n}" for n in range(2000)], VocabularyOptions(ngrams=3))


@pytest.mark.parametrize(
    ("stop_words", "text"),
    [
        (["isn't", "we'll"], "Isn’t we'll"),
        (["我们"], "我们"),
        (["из-за"], "Из-за"),
        ("de", "und"),
        ("French", "les"),
    ],
)
def test_stop_words_leave_no_piece_behind(stop_words, text):
    options = VocabularyOptions(stop_words=stop_words)
    assert count_corpus([f"{text} paper toner"] * 2, options)[0].vocabulary == ["paper", "toner"]


def test_a_saved_tokenizer_stops_exactly_its_words():
    assert Tokenizer(stop_words=["isn't"])("isn't") == ["isn"]


@pytest.mark.parametrize(
    "content",
    [
        "the, my, café",
        "the\r\nmy\r\n\r\ncafé\r\n".encode("utf-16"),
        "# common words\nthe;my # mine\ncafé | a paper cup\n".encode("cp1252"),
        '["the", "my", "café"]',
    ],
)
def test_a_file_of_stop_words_as_people_write_it(write, content):
    assert VocabularyOptions(stop_words=write("stop.txt", content)).stop_words == ("the", "my", "café")


def test_an_unknown_language_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"neither a file nor .* german"):
        VocabularyOptions(stop_words="klingon")


def test_emoji_are_words_by_every_way_of_counting():
    texts = ["😀👍🏽", "great😀 © &#128077;", "👍 ❤️❤️", "❤ great"] * 100
    vectorizer, counts = count_corpus(texts)
    assert vectorizer.vocabulary == ["great", "❤", "👍", "😀"]
    assert counts[:4].toarray().tolist() == [[0, 0, 1, 1], [1, 0, 1, 1], [0, 2, 1, 0], [1, 1, 0, 0]]
    for some in (texts, texts[:4]):
        for found in (vectorizer.transform(some), vectorizer.transform_with_tokens(some)[0]):
            assert (found != counts[: len(some)]).nnz == 0
    assert Tokenizer(ngrams=2)("love 😀 it") == ["love", "it", "😀", "love it"]
