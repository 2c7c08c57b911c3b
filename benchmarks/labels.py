"""Measure the default classifier beside its peers, and write the tables of docs/labels.md. Run it alone."""

import warnings
from collections.abc import Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from joblib import parallel_config
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

import textsmm
from benchmarks.common import (
    Corpora,
    best_in_turn,
    in_new_process,
    run_sections,
    table,
    timed,
    watching_memory,
)
from benchmarks.label_peers import HAS_FASTTEXT, FastText, fasttext_lines, linear_svm, tfidf
from textsmm import TextModel
from textsmm.evaluation.answers import calibration_error
from textsmm.evaluation.curve import keep_labels
from textsmm.evaluation.training import train

FOUR = ("20NG", "R8", "Stack Overflow", "Banking77")
FIVE = (*FOUR, "IMDB")
UNTUNED = ("SMS", "THUCNews")
DRAWS = 5


class Split(NamedTuple):
    texts: list[str]
    labels: list[Any]
    test_texts: list[str]
    test_labels: list[Any]


@cache
def split(corpora: Corpora, name: str) -> Split:
    """The labelled documents, shuffled: by the corpus's own split, or else 60 to 40 within each class."""
    corpus = textsmm.read_corpus(corpora.source("20NG paper" if name == "20NG" else name))
    rows = [row for row in np.random.default_rng(0).permutation(len(corpus)) if corpus.labels[row]]
    if corpus.split and "test" in corpus.split:
        parts = [[row for row in rows if (corpus.split[row] == "test") == tested] for tested in (False, True)]
    else:
        parts = train_test_split(
            rows, test_size=0.4, stratify=[corpus.labels[r] for r in rows], random_state=0
        )
    return Split(*([cells[row] for row in part] for part in parts for cells in (corpus.texts, corpus.labels)))


@cache
def fitted(corpora: Corpora, name: str) -> tuple[TextModel, float]:
    """The default model and its time. A small fit first loads the libraries and the compiled code."""
    data = split(corpora, name)
    TextModel.fit(data.texts[:300], data.labels[:300]).predict(data.texts[:300])
    return timed(TextModel.fit, data.texts, data.labels)


@cache
def svm(corpora: Corpora, name: str, ngrams: int) -> tuple[Any, float]:
    """The time is the better of its own loop over the classes and of a thread for each core."""
    data = split(corpora, name)
    vectorizer = tfidf(data.texts, ngrams)
    features, counting = timed(vectorizer.fit_transform, data.texts)
    model, alone = timed(linear_svm().fit, features, data.labels)
    with parallel_config(backend="threading"):
        threaded = timed(OneVsRestClassifier(linear_svm(), n_jobs=-1).fit, features, data.labels)[1]
    return make_pipeline(vectorizer, model), counting + min(alone, threaded)


@cache
def fasttext(corpora: Corpora, name: str, ngrams: int) -> tuple[float, float]:
    """Its accuracy, and the time of its fit from text that is tokenised already."""
    if not HAS_FASTTEXT:
        return np.nan, np.nan
    data = split(corpora, name)
    model, seconds = timed(FastText, fasttext_lines(data.texts), data.labels, ngrams)
    return accuracy(model.predict(fasttext_lines(data.test_texts)), data), seconds


def accuracy(predicted: Any, data: Split) -> float:
    return 100 * np.mean(np.array(predicted, object) == np.array(data.test_labels, object))


def judge(classifier: Any, features: Any, data: Split) -> tuple[float, float]:
    """Accuracy and calibration error. A document without a label is wrong, and claims nothing."""
    probabilities = classifier.probabilities(features)
    labels = np.array(classifier.labels_of(probabilities), object)
    confidence = probabilities.max(axis=1) * (classifier.decide(probabilities) >= 0)
    return accuracy(labels, data), calibration_error(confidence, labels == np.array(data.test_labels, object))


def by_corpus(rows: dict[str, dict[str, float]], averaged: tuple[str, ...]) -> str:
    """A column for each corpus, with the mean of those that settings were chosen on."""
    lines = []
    for title, found in rows.items():
        values = [found[name] for name in averaged]
        values += [np.mean(values), *(found[name] for name in UNTUNED)]
        digits = 3 if "error" in title else 1
        lines.append([title, *("not run" if np.isnan(value) else f"{value:.{digits}f}" for value in values)])
    return table(["", *averaged, "Mean", *UNTUNED], lines)


def all_labels(corpora: Corpora) -> str:
    rows: dict[str, dict[str, float]] = {}
    for name in (*FIVE, *UNTUNED):
        data, model = split(corpora, name), fitted(corpora, name)[0]
        ours = judge(model.classifier, model.features(data.test_texts), data)
        small = TextModel.fit(data.texts[:500], data.labels[:500])
        found = {
            "textsmm": ours[0],
            "tf-idf and SVM": max(
                accuracy(svm(corpora, name, n)[0].predict(data.test_texts), data) for n in (1, 2)
            ),
            "fastText": max(fasttext(corpora, name, n)[0] for n in (1, 2)),
            "textsmm's calibration error": ours[1],
            "That error, from 500 documents": judge(small.classifier, small.features(data.test_texts), data)[
                1
            ],
        }
        for title, value in found.items():
            rows.setdefault(title, {})[name] = value
    return by_corpus(rows, FIVE)


def few_labels(corpora: Corpora) -> str:
    """The vectors see no labels, so each draw refits only the classifier."""
    titles = ("textsmm", "tf-idf and SVM", "textsmm's calibration error")
    rows: dict[str, dict[str, float]] = {title: {} for title in titles}
    for name in (*FOUR, *UNTUNED):
        data, model = split(corpora, name), fitted(corpora, name)[0]
        training, test = model.features(data.texts), model.features(data.test_texts)
        training.documents.labels = np.searchsorted(model.classes, data.labels)
        # The peer's weights of words come from the unlabelled documents too.
        vectorizers = [svm(corpora, name, n)[0][0] for n in (1, 2)]
        tests, ours, peers = [vectorizer.transform(data.test_texts) for vectorizer in vectorizers], [], []
        for seed in range(DRAWS):
            draw = keep_labels(training, 5, seed)
            ours.append(judge(train(type(model.classifier), draw, model.classes, {}), test, data))
            shown = np.flatnonzero(draw.documents.labels >= 0)
            texts, labels = [data.texts[row] for row in shown], [data.labels[row] for row in shown]
            fits = [linear_svm().fit(each.transform(texts), labels) for each in vectorizers]
            peers.append([accuracy(fit.predict(X), data) for fit, X in zip(fits, tests, strict=True)])
        (score, error), peer = np.mean(ours, axis=0), np.mean(peers, axis=0).max()
        for title, value in zip(titles, (score, peer, error), strict=True):
            rows[title][name] = value
    return by_corpus(rows, FOUR)


def seeds(corpora: Corpora) -> str:
    data = split(corpora, "20NG")
    model = TextModel.fit(data.texts, seeds=corpora.data / "20news-paper/seeds.yaml")
    score, error = judge(model.classifier, model.features(data.test_texts), data)
    return (
        f"From one to three seed words for each class and no label, the accuracy on 20NG is "
        f"{score:.1f}%, with a calibration error of {error:.3f}."
    )


def several_labels(corpora: Corpora) -> str:
    data = split(corpora, "Reuters")
    binarizer = MultiLabelBinarizer().fit(data.labels + data.test_labels)
    found = {"textsmm": binarizer.transform(fitted(corpora, "Reuters")[0].predict(data.test_texts))}
    for ngrams, name in enumerate(["SVM on words", "SVM with pairs"], 1):
        vectorizer = tfidf(data.texts, ngrams)
        peer = OneVsRestClassifier(linear_svm())
        peer.fit(vectorizer.fit_transform(data.texts), binarizer.transform(data.labels))
        margins = peer.decision_function(vectorizer.transform(data.test_texts))
        found |= {name: margins > 0, f"{name}, its threshold at −0.25": margins > -0.25}
    truth = binarizer.transform(data.test_labels)
    rows = [
        [
            title,
            *(
                f"{100 * f1_score(truth, chosen, average=how, zero_division=0):.1f}"
                for how in ("micro", "macro")
            ),
        ]
        for title, chosen in found.items()
    ]
    return table([f"Reuters, {len(binarizer.classes_)} labels", "Micro F1", "Macro F1"], rows)


def speed(corpora: Corpora) -> str:
    """Fits are timed once, and predictions as the best of three."""
    rows = []
    for name in (*FIVE, *UNTUNED):
        model, seconds = fitted(corpora, name)
        model.save(path := corpora.scratch / "model.smm")
        peers, svm_fits = zip(*(svm(corpora, name, n) for n in (1, 2)), strict=True)
        texts = split(corpora, name).test_texts
        ours, *theirs = best_in_turn(
            *(partial(each.predict, texts) for each in (textsmm.load(path), *peers)), rounds=3
        )
        fasttext_fits = (
            _both([fasttext(corpora, name, n)[1] for n in (1, 2)], 1) if HAS_FASTTEXT else "not run"
        )
        fits = [f"{seconds:.1f}", _both(svm_fits, 1), fasttext_fits]
        rows.append([name, *fits, f"{ours:.3f}", _both(theirs, 3), f"{path.stat().st_size / 1e6:.0f}"])
    header = [
        "Fit (s)",
        "SVM: words / with pairs",
        "fastText: the same",
        "Predict (s)",
        "SVM: words / with pairs",
    ]
    return table(["", *header, "File (MB)"], rows)


def _both(seconds: Sequence[float], digits: int) -> str:
    return " / ".join(f"{each:.{digits}f}" for each in seconds)


def _fit_many(n_classes: int, per_class: int, path: Any) -> tuple[float, float, float]:
    """Made-up texts of 30 words: 24 from one Zipf law, and 6 from the 20 words of their class."""
    random, size = np.random.default_rng(0), n_classes * (per_class + 2)
    words = np.array(
        ["".join(letters) for letters in random.choice(list("abcdefghiklmnoprstu"), (50_000, 7))]
    )
    labels, own = np.arange(size) % n_classes, random.integers(100, len(words), (n_classes, 20))
    common, telling = (
        random.zipf(1.2, (size, 24)) % len(words),
        own[labels[:, None], random.integers(20, size=(size, 6))],
    )
    texts = [" ".join(row) for row in words[random.permuted(np.hstack([common, telling]), axis=1)]]
    names, cut = [f"class {label}" for label in labels], n_classes * per_class
    with watching_memory() as megabytes:
        model, seconds = timed(TextModel.fit, texts[:cut], names[:cut])
    model.save(path)
    return seconds, megabytes[1], 100 * np.mean(np.array(model.predict(texts[cut:])) == names[cut:])


def many_classes(corpora: Corpora) -> str:
    seconds, peak, score = in_new_process(_fit_many, 1000, 30, path := corpora.scratch / "many.smm")
    return (
        f"On 30,000 made-up texts of 1,000 classes, a fit takes {seconds:.0f} s and at most {peak:,.0f} MB. "
        f"Its file has {path.stat().st_size / 1e6:.0f} MB, and labels {score:.1f}% of new texts correctly."
    )


SECTIONS = {
    "all-labels": all_labels,
    "few-labels": few_labels,
    "seeds": seeds,
    "several-labels": several_labels,
    "speed": speed,
    "many-classes": many_classes,
}

if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        run_sections(SECTIONS, "labels.md", __doc__)
