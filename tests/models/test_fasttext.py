import numpy as np
import pytest

from textsmm.baselines.fasttext import FastText
from textsmm.corpus import Documents, Tokenizer, Vectorizer
from textsmm.errors import InputError

pytest.importorskip("fasttext")


def test_pairs_tell_apart_classes_that_single_words_cannot(written):
    labels = np.arange(40) // 20
    documents = written(["goal oven"] * 20 + ["oven goal"] * 20, labels)
    for word_ngrams, accuracy in [(1, 0.5), (2, 1)]:
        model = FastText(n_components=5, word_ngrams=word_ngrams).fit(documents)
        assert (model.predict(documents) == labels).mean() == accuracy


def test_a_word_that_looks_like_a_label_is_a_word():
    words, labels = ["__label__1", "__label__0"], np.arange(20) % 2
    texts = words * 10
    documents = Documents(Vectorizer(Tokenizer(), words).transform(texts), texts, labels, words, Tokenizer())
    np.testing.assert_array_equal(FastText(n_components=5).fit(documents).predict(documents), labels)


def test_a_rate_that_diverges_is_named(planted):
    with pytest.raises(InputError, match="lower learning_rate"):
        FastText(n_components=5, learning_rate=1e9).fit(planted)
