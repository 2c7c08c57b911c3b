import numpy as np
import pytest
from nltk.lm import KneserNeyInterpolated, Lidstone, Vocabulary

from textsmm.baselines.ngram_lm import NgramLM
from textsmm.corpus import Documents, Tokenizer, Vectorizer

WORDS = ["the", "cat", "dog", "sat", "on", "mat"]


def documents(texts, labels=None, ngrams=1):
    tokenizer = Tokenizer(ngrams=ngrams)
    return Documents(Vectorizer(tokenizer, WORDS).transform(texts), texts, labels, WORDS, tokenizer)


def random_texts(seed, size):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice([*WORDS, "unlisted"], rng.integers(0, 12))) for _ in range(size)]


def grams(text, order):
    words = ["<s>"] * (order - 1) + text.split() + ["</s>"]
    return [tuple(words[end - order : end]) for end in range(order, len(words) + 1)]


class Outcomes(Vocabulary):
    def __len__(self):
        return super().__len__() - 1  # the start symbol is never predicted


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        *[({"order": n, "smoothing": "add_k", "k": k}, Lidstone) for n in (1, 2, 3) for k in (1.0, 0.1)],
        # NLTK leaves Kneser-Ney's lowest order unsmoothed.
        *[({"order": n, "discount": 0.6, "k": 1e-9}, KneserNeyInterpolated) for n in (2, 3, 4)],
    ],
)
def test_likelihoods_and_perplexity_equal_nltks(settings, reference):
    train, test, order = random_texts(0, 24), random_texts(1, 8), settings["order"]
    expected = np.zeros((8, 2))
    for label in (0, 1):
        smoothing = {"gamma": settings["k"]} if reference is Lidstone else {"discount": 0.6}
        lm = reference(order=order, vocabulary=Outcomes([*WORDS, "<s>", "</s>"]), **smoothing)
        lm.fit([gram[n:] for gram in grams(text, order) for n in range(order)] for text in train[label::2])
        expected[:, label] = [
            sum(np.log(lm.score(gram[-1], gram[:-1])) for gram in grams(text, order)) for text in test
        ]
    model = NgramLM(**settings).fit(documents(train, np.arange(24) % 2))
    np.testing.assert_allclose(model.log_likelihoods(documents(test))[0], expected, rtol=1e-5)
    n_words = sum(len(text.split()) + 1 for text in test)
    perplexity = np.exp(-np.log(np.exp(expected).mean(axis=1)).sum() / n_words)
    assert model.perplexity(documents(test)) == pytest.approx(perplexity, rel=1e-5)


@pytest.mark.parametrize("ngrams", [1, 2])
def test_word_order_alone_tells_classes_apart(ngrams):
    texts = ["the cat sat on dog", "the dog sat on cat", "mat mat"]
    model = NgramLM().fit(documents(texts, np.array([4, 2, -1]), ngrams))
    assert model.predict(documents(["cat sat", "dog sat"], ngrams=ngrams)).tolist() == [4, 2]
    assert model.log_likelihoods(documents(["cat sat"], ngrams=ngrams))[1] == 3


def test_phrases_in_the_vocabulary_take_no_probability():
    texts, labels = random_texts(0, 24), np.arange(24) % 2
    plain, phrased = documents(texts, labels), documents(texts, labels, ngrams=2)
    phrased.vocabulary = [*WORDS, "the cat", "dog sat"]
    assert NgramLM().fit(phrased).perplexity(phrased) == NgramLM().fit(plain).perplexity(plain)
