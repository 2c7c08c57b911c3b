"""From a sweep to a model that has seen every document."""

import json
from contextlib import chdir

import numpy as np
import pytest

import textsmm
from textsmm.cli import main
from textsmm.corpus import VocabularyOptions
from textsmm.errors import InputError
from textsmm.workflow.refit import refit
from textsmm.workflow.stages import Stages


def test_any_setting_is_swept_and_only_new_points_are_trained(project, monkeypatch, capsys):
    trained, train = [], Stages._point
    monkeypatch.setattr(Stages, "_point", lambda *given: (trained.append(given[1].name), train(*given)))
    sweep = {"models": ["smm"], "gamma": [5], "weighting": ["same", "counts"], "classifier": ["svm"]}
    results = project.set(models={"smm": project.smm}, sweep=sweep).run("report").results()
    assert list(results) == [
        "smm",
        "smm gamma=5 classifier=svm",
        "smm gamma=5 weighting=counts classifier=svm",
    ]
    folder = project / "data/models/smm-same-5-same-same"
    model = textsmm.load(folder / "weighting=counts,classifier=svm/model.smm")
    assert (model.estimator.weighting, model.estimator.gamma, model.classifier.name) == ("counts", 5, "svm")
    scores = json.loads((project / "reports/scores.json").read_text())
    assert {name: list(row) for name, row in scores.items()} == {
        n: ["validation", "accuracy"] for n in results
    }

    def again(**changes):
        trained.clear()
        project.set(**changes).run()
        return len(trained)

    sweep |= {"weighting": ["counts"], "classifier": ["svm", "logistic"]}
    assert again(sweep=sweep) == 1 and trained == ["smm gamma=5 weighting=counts classifier=logistic"]
    assert len(list(folder.iterdir())) == 2
    assert again() == 2  # as under `dvc repro --force`
    assert again(sweep=sweep | {"classifier": ["svm", "gaussian"]}, vocabulary={"ngrams": 2}) == 2
    project.run("report", "publish")
    assert "Validation" in capsys.readouterr().out.rpartition("MLflow experiment")[2]
    assert [run["params"]["classifier"] for run in project.runs()][1:] == ["svm", "gaussian"]


@pytest.mark.parametrize(
    ("entry", "change", "retrained"),
    [
        ({}, {"classifier": "svm", "postprocess": "none", "clustering": "gmm", "n_clusters": 5}, False),
        ({}, {"seed": 1}, True),
        ({"tune": True}, {"clustering": "gmm"}, False),
        ({"tune": True}, {"classifier": "svm"}, True),  # It judges the trials.
    ],
)
def test_only_what_decides_the_vectors_retrains_them(project, entry, change, retrained):
    stamps = []
    for settings in (entry, entry | change):
        assert project.set(models={"lsa": project.lsa | settings}).stage("check") == 0
        stamps.append((project / "data/fingerprints/train/lsa").read_text())
    assert (stamps[0] != stamps[1]) == retrained


def test_an_edited_file_of_stop_words_is_a_change(project):
    stamps = set()
    for words in ("word1", "word2"):
        project.put("stop.txt", words)
        assert project.set(vocabulary={"stop_words": "stop.txt"}).stage("check") == 0
        stamps.add((project / "data/fingerprints/preprocess").read_text())
    assert len(stamps) == 2


def test_an_entry_a_point_and_a_row_are_refitted_on_all_documents(project):
    rows = [row | {"split": "train"} for row in project.planted_rows()]
    rows += [{"text": f"unseen words {n}", "label": "d", "split": "test"} for n in range(9)]
    project.write_corpus(rows)
    entry = project.lsa | {"tune": {"n_components": [1, 5]}, "classifier": "logistic", "postprocess": "unit"}
    project.set(models={"lsa": entry}, sweep={"models": ["lsa"], "n_components": [2]})
    project.set(vocabulary={"stop_words": ["word0"]}).run("report", "publish")
    texts, labels = [row["text"] for row in rows], [row["label"] for row in rows]
    expected = textsmm.TextModel.fit(
        texts,
        labels,
        vocabulary=VocabularyOptions(stop_words=["word0"]),
        **project.lsa | {"n_components": 5, "classifier": "logistic"},
    )
    with chdir(project.folder):
        assert main(["refit", "lsa", "-o", "final.smm"]) == 0
        assert main(["refit", "lsa", "-o", "corpus.csv"]) == 1
        assert refit("lsa K=2").n_components == 2
        assert refit("lsa").tuning.chosen == {}  # The last run's choice stands.
        project.set(models={"lsa": entry | {"tune": {"n_components": [1, 4]}}}, vocabulary={})
        assert refit("lsa").n_components == 4
        of_row = refit(project.runs()[0]["run_uuid"])
        mistakes = {"lsb": "did you mean lsa", "0" * 32: "not found"}
        for name, message in (
            mistakes | {project.runs("textsmm-stages")[0]["run_uuid"]: "not a row"}
        ).items():
            with pytest.raises(InputError, match=message):
                refit(name)
    for model in (textsmm.load(project / "final.smm"), of_row):
        assert model.vocabulary == expected.vocabulary and model.predict(["unseen words"]) == ["d"]
        np.testing.assert_allclose(model.predict_proba(texts), expected.predict_proba(texts), atol=1e-4)
