"""Tokens and terms, against plain Python and scikit-learn."""

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from textsmm.classifiers.words import terms as terms_module
from textsmm.classifiers.words.terms import PAIR_WEIGHT, Terms
from textsmm.corpus import Tokenizer, count_corpus
from textsmm.corpus.options import VocabularyOptions
from textsmm.corpus.tokens import FEW_TEXTS, read_tokens

PARTS = [*"aB7_ .,-+#!?'\n\0é北京😀«", "not", "Bad", " ", " ", "the", "ß", "\ud800", "\u200d", "한", "İ"]
TOKENIZERS = [Tokenizer(), Tokenizer(lowercase=False, stop_words=("the",)), Tokenizer(pattern=r"[a-z+]+")]


def random_texts(seed, size):
    random = np.random.default_rng(seed)
    return [
        "".join(PARTS[i] for i in random.integers(len(PARTS), size=random.integers(15))) for _ in range(size)
    ]


def listed(tokens):
    return [[tokens.terms[code] for code in part] for part in np.split(tokens.codes, tokens.offsets[1:-1])]


def read(*texts):
    return read_tokens(Tokenizer(), texts)


def test_symbols_single_letters_and_emoji_are_tokens():
    expected = ["c", "++", "or", "c", "#?", "isn", "t", "bad", ":)", "👍"]
    assert listed(read("C++ or C#? Isn't bad :) 👍", "", "...")) == [expected, [], []]


@pytest.mark.parametrize("tokenizer", TOKENIZERS)
def test_many_texts_are_read_as_each_one_alone(tokenizer):
    texts = random_texts(0, FEW_TEXTS + 200)
    assert listed(read_tokens(tokenizer, texts)) == [listed(read_tokens(tokenizer, [t]))[0] for t in texts]


@pytest.mark.parametrize(
    "options", [{}, {"stop_words": ["the", "not"]}, {"pattern": "[a-z+]+"}, {"ngrams": 2}]
)
@pytest.mark.parametrize("size", [0, 3, FEW_TEXTS + 50])
def test_tokens_give_the_vocabularys_counts(options, size):
    vectorizer, _ = count_corpus(random_texts(1, 400), VocabularyOptions(**options))
    texts = random_texts(2, size)
    counts, _ = vectorizer.transform_with_tokens(texts)
    assert counts.has_sorted_indices
    assert np.array_equal(counts.toarray(), vectorizer.transform(texts).toarray())


def test_words_and_pairs_are_scikit_learns_tfidf():
    random = np.random.default_rng(0)
    texts = [" ".join(random.choice(["aa", "bb", "cc", "dd", "ee"], random.integers(9))) for _ in range(40)]
    terms, bag = Terms.learn(read(*texts))
    words = TfidfVectorizer(sublinear_tf=True, vocabulary=bag.names).fit_transform(texts)
    assert np.allclose(bag.words.toarray(), words.toarray(), atol=1e-6)
    features = len(terms.words) + np.arange(len(terms.pairs))
    reference = TfidfVectorizer(sublinear_tf=True, ngram_range=(2, 2)).fit(texts)
    names = terms.pair_names(features)
    assert sorted(names) == sorted(reference.vocabulary_)
    pairs = reference.transform(texts)[:, [reference.vocabulary_[name] for name in names]]
    assert np.allclose(bag.pairs[:, features].toarray(), PAIR_WEIGHT * pairs.toarray(), atol=1e-6)
    assert abs(terms.features(terms.read(read(*texts))) - terms.features(bag)).max() == 0


def test_a_misspelt_word_shares_exactly_its_common_pieces():
    def pieces(word):
        return {f" {word} "[i : i + n] for n in (3, 4, 5) for i in range(len(word) + 3 - n)}

    terms, _ = Terms.learn(read("transfer", "balance"))
    assert len(terms.pieces) == len(pieces("transfer") | pieces("balance"))
    rows = terms.features(terms.read(read("transfer", "tranfser", "balance")))
    shared = len(pieces("transfer") & pieces("tranfser")) / len(pieces("transfer"))
    assert (rows[1] @ rows.T).toarray()[0, [0, 2]] == pytest.approx([shared, 0])


def test_unknown_words_lower_the_known_share_and_the_known_words_weights():
    terms, _ = Terms.learn(read("good film!", "bad film"))
    bag = terms.read(read("good", "good zzz yyy xxx", "zzz!", "!", "", "good 1984"))
    assert bag.known.tolist() == [1, 0.25, 0, 1, 0, 1]
    assert bag.words[:2, 0].toarray().ravel() == pytest.approx([1, 0.5])


def test_only_the_commonest_terms_are_kept_beyond_the_limits(monkeypatch):
    monkeypatch.setattr(terms_module, "MAX_WORDS", 3)
    monkeypatch.setattr(terms_module, "MAX_PAIRS", 1)
    terms, _ = Terms.learn(read("aa bb cc", "aa bb dd", "bb aa ee", "x" * 100))
    assert (terms.words, terms.pair_names(np.array([2]))) == (["aa", "bb"], ["aa bb"])
