from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, log_softmax

from textsmm.baselines.lstm import LSTM

pytest.importorskip("optax")

from textsmm.baselines import lstm_network

# The shapes of test_every_kind.py, so that they are compiled once.
SMALL = {"n_components": 7, "max_tokens": 32, "learning_rate": 0.03}


def reference(weights, text):
    """The textbook LSTM in float64, a word at a time and without padding."""
    embedding, inputs, recurrent, bias, dense, dense_bias = (np.asarray(part, float) for part in weights)
    hidden, cell, states = np.zeros(7), np.zeros(7), []
    for word in text:
        i, f, g, o = (embedding[word] @ inputs + hidden @ recurrent + bias).reshape(4, 7)
        cell = expit(f) * cell + expit(i) * np.tanh(g)
        hidden = expit(o) * np.tanh(cell)
        states.append(hidden)
    return np.max(states, axis=0), np.max(states, axis=0) @ dense + dense_bias


def test_vectors_and_labels_are_those_of_the_textbook_network(planted):
    model = LSTM(**SMALL, max_iter=1, word_vectors="random").fit(planted)
    texts = [[planted.vocabulary.index(word) + 1 for word in text.split()[:32]] for text in planted.texts]
    vectors, logits = zip(*(reference(model._weights, text) for text in texts), strict=True)
    np.testing.assert_allclose(model.transform(planted), vectors, atol=1e-5)
    np.testing.assert_array_equal(model.predict(planted), np.argmax(logits, axis=1))


def test_the_loss_is_the_cross_entropy_without_the_padding():
    rng = np.random.default_rng(0)
    weights = lstm_network.start(rng.normal(size=(42, 100)), 7, 3, rng)[0]
    words, classes = np.full((32, 32), -1, np.int32), np.r_[2, np.full(31, -1)]
    words[:3, 0] = 5, 0, 9
    expected = -log_softmax(reference(weights, [5, 0, 9])[1])[2] / 32
    assert float(lstm_network.loss(weights, words, classes, (1, 1))) == pytest.approx(expected, rel=1e-4)


def test_it_learns_classes_that_differ_only_in_word_order(written):
    rng, labels = np.random.default_rng(0), np.arange(400) % 3
    orders = ["goal oven moon", "oven moon goal", "moon goal oven"]
    texts = [" ".join([*rng.choice(["the", "and", "of"], 14), orders[label]]) for label in labels]
    documents = written(texts, labels)
    model = LSTM(**SMALL, word_vectors="random").fit(documents.subset(slice(300)))
    assert (model.predict(documents) == labels)[300:].mean() > 0.95


def test_on_random_labels_it_stops_early_and_keeps_an_earlier_epoch(planted):
    noise, curve = replace(planted, labels=np.random.default_rng(0).integers(3, size=150)), []
    settings = SMALL | {"word_vectors": "random", "patience": 5}
    model = LSTM(**settings).fit(noise, lambda _, objective: curve.append(objective))
    assert 5 < len(curve) < 30
    shorter = LSTM(**settings, max_iter=len(curve) - 1).fit(noise)
    np.testing.assert_array_equal(model.transform(noise), shorter.transform(noise))


def test_it_stops_by_labelled_documents_that_it_has_not_trained_on(planted):
    twice = replace(planted, labels=np.where(np.arange(150) < 100, planted.labels, -1))
    twice = twice.subset(np.arange(300) % 150)
    training, validation = LSTM()._split(twice, np.random.default_rng(0))
    assert len(validation) == 20
    assert sorted([*training, *validation]) == np.flatnonzero(twice.labels >= 0).tolist()
    assert not {twice.texts[row] for row in training} & {twice.texts[row] for row in validation}


def test_a_files_vectors_carry_a_class_to_words_that_no_training_text_has(planted, written, tmp_path):
    themes = np.random.default_rng(0).normal(size=(3, 100))
    lines = [" ".join([w.title(), *map(str, themes[n // 10])]) for n, w in enumerate(planted.vocabulary[:30])]
    (tmp_path / "words.vec").write_text("\n".join(["30 100", *lines]))
    labels = np.arange(150) % 3
    texts = [f"{planted.vocabulary[10 * label + n // 3 % 10]} " * 20 for n, label in enumerate(labels)]
    documents, seen = written(texts, labels), np.arange(150) // 3 % 10 < 7
    model = LSTM(**SMALL, word_vectors=str(tmp_path / "words.vec")).fit(documents.subset(seen))
    np.testing.assert_array_equal(model.predict(documents)[~seen], labels[~seen])
