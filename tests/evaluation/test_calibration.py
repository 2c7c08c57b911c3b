"""The probabilities of the classifiers of vectors hold on new documents, and folds choose for themselves."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from textsmm import TextModel
from textsmm.classifiers import CLASSIFIERS, Features
from textsmm.corpus import CorpusOptions, Documents, prepare
from textsmm.evaluation import score
from textsmm.evaluation.answers import calibration_error
from textsmm.evaluation.selection import settings_of_folds


def essays(size, seed, telling=0.08):
    """Texts of 60 words by Zipf's law, some of which come from their class's own order of the words."""
    random, orders = np.random.default_rng(seed), np.argsort(np.random.default_rng(9).random((4, 3000)))
    labels, ranks = random.integers(4, size=size), random.zipf(1.15, (size, 60)) % 3000
    words = np.where(random.random(ranks.shape) < telling, orders[labels[:, None], ranks], ranks)
    return [" ".join(f"w{word}" for word in row) for row in words], [f"c{label}" for label in labels]


@pytest.mark.parametrize(
    "settings",
    [
        {"classifier": "gaussian", "n_components": 40},
        {"kind": "supervised_smm", "n_components": 10},
        {"kind": "bayesian_smm", "n_components": 10},
        {"kind": "tfidf"},
        {"kind": "tfidf", "classifier": "naive_bayes"},
    ],
    ids=str,
)
def test_probabilities_hold_on_new_documents_and_change_no_label(settings):
    model, (texts, labels) = TextModel.fit(*essays(600, 0), **settings), essays(1500, 1)
    features = model.features(texts)
    probabilities, right = model.predict_proba(features), np.array(model.predict(features)) == labels
    assert np.array_equal(probabilities.argmax(axis=1), model.classifier.scores(features).argmax(axis=1))
    assert 0.35 < right.mean() < 0.95
    assert probabilities.max(axis=1).mean() < right.mean() + 0.07
    # Raw vectors are longer in training than later, which leaves the probabilities on the low side.
    limit = 0.15 if model.classifier.settings["postprocess"] == "none" else 0.08
    assert calibration_error(probabilities.max(axis=1), right) < limit


def test_calibration_finds_the_numbers_that_made_the_labels():
    random = np.random.default_rng(0)
    features = Features(Documents(sparse.csr_matrix((20_000, 1))), random.normal(0, 5, (20_000, 4)))
    arrays = {"priors": np.full(4, 0.25), "coef": np.eye(4), "intercept": np.zeros(4)}
    made = {"sharpness": np.array(1.5), "bend": np.array(2.0)}
    true, found = (CLASSIFIERS["svm"](list("abcd"), {"postprocess": "none"}, arrays | a) for a in (made, {}))
    labels = (random.random((20_000, 1)) > true.probabilities(features).cumsum(axis=1)).sum(axis=1)
    found.calibrate(features, features.vectors, np.ones(20_000), labels)
    assert [found.arrays[name] for name in made] == pytest.approx([1.5, 2], rel=0.15)


def test_a_folds_labels_change_neither_its_settings_nor_its_predictions(tmp_path):
    rows = map(",".join, zip(*essays(200, 0), strict=True))
    (path := tmp_path / "essays.csv").write_text("\n".join(["text,label", *rows]))
    dataset, chosen, predicted, overall = prepare(CorpusOptions(source=str(path), folds=2)), [], [], []
    inside = dataset.folds == 0
    for shift in range(4):
        other = replace(dataset, labels=np.where(inside, (dataset.labels + shift) % 4, dataset.labels))
        model = TextModel.fit_dataset(other, kind="lsa", n_components=10, postprocess="best")
        overall.append(model.classifier.settings)
        chosen.append(settings_of_folds(model.classifier, model.embedder(dataset))["fold-0"])
        predicted.append(score(model, dataset).predictions[: inside.sum()])
    assert overall != overall[:1] * 4
    assert chosen == chosen[:1] * 4 and predicted == predicted[:1] * 4
