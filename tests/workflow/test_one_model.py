"""What is scored is what is saved and served, wherever it was fitted."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.metrics.pairwise import cosine_similarity

import textsmm
from textsmm.cli import main
from textsmm.corpus import Dataset
from textsmm.evaluation import postprocess, score
from textsmm.models import KINDS
from textsmm.models.base import Model
from textsmm.models.settings import SETTINGS
from textsmm.workflow.refit import refit

SMALL = {"n_components": 4, "max_iter": 10}
ENTRIES = {
    "smm": {"kind": "smm", **SMALL},
    "linear": {"kind": "smm", **SMALL, "classifier": "linear"},
    "logistic": {"kind": "smm", **SMALL, "classifier": "logistic", "postprocess": "sqrt"},
    "bayesian": {"kind": "bayesian_smm", **SMALL},
    "supervised": {"kind": "supervised_smm", **SMALL, "classifier": "svm"},
    "lsa": {"kind": "lsa", "n_components": 4},
    "svm": {"kind": "tfidf"},
    "bayes": {"kind": "tfidf", "classifier": "naive_bayes", "tune": True},
}


@pytest.fixture
def noisy(project):
    """A corpus on which no score is perfect, with an id before the text and a test text of unknown words."""
    random = np.random.default_rng(0)
    rows = [
        {"id": number, "text": " ".join(row["text"].split()[:14]), "label": row["label"]}
        for number, row in enumerate(project.planted_rows(240))
    ]
    for row in rows[::5]:
        row["label"] = random.choice(list("abc"))
    rows[-1]["text"] = "xyzzy"
    project.write_corpus([row | {"split": "test" if row["id"] >= 180 else "train"} for row in rows])
    return pd.DataFrame(rows)


def check_scores(reported, truth, labels, probabilities):
    labels = [label or "" for label in labels]
    assert labels[-1] == "" and 0.5 < reported.accuracy < 1
    assert reported.accuracy == pytest.approx(metrics.accuracy_score(truth, labels))
    assert reported.macro_f1 == pytest.approx(
        metrics.f1_score(truth, labels, labels=list("abc"), average="macro")
    )
    if reported.classifier != "svm":
        assert reported.log_loss == pytest.approx(metrics.log_loss(truth, probabilities), rel=1e-4)


def test_each_reported_score_comes_from_the_saved_file(project, noisy):
    with_files = {name for name, kind in KINDS.items() if kind.has_file}
    assert {entry["kind"] for entry in ENTRIES.values()} == with_files == set(SETTINGS)
    results = project.set(models=ENTRIES).run().results()
    train, test, dataset = noisy[:180], noisy[180:], Dataset.load(project / "data/processed")
    for name, result in results.items():
        model, reported = textsmm.load(project / f"data/models/{name}/model.smm"), result.classify
        assert model.classifier.name == result.params["classifier"]
        check_scores(reported, test["label"], model.predict(test), model.predict_proba(test))
        assert score(model, dataset).predictions == reported.predictions

        queries, library = (
            postprocess(model.transform(part), reported.postprocess) for part in (test, train)
        )
        nearest = np.argsort(-cosine_similarity(queries, library), axis=1)[:, :10]
        hits = (train["label"].to_numpy()[nearest] == test["label"].to_numpy()[:, None]).mean(axis=1)
        hits[-1] = np.mean(train["label"] == test["label"].iloc[-1])  # An empty query scores by chance.
        assert reported.precision_at_10 == pytest.approx(hits.mean(), abs=0.004)


@pytest.mark.slow
def test_each_reported_score_comes_from_the_served_model(project, noisy, monkeypatch):
    import mlflow

    results, test = project.set(models=ENTRIES).run("report", "publish").results(), noisy[180:]
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project / 'mlflow.db'}")
    runs = project.runs()
    assert len(runs) == len(ENTRIES)
    for run in runs:
        (logged,) = mlflow.get_run(run["run_uuid"]).outputs.model_outputs
        served, reported = (
            mlflow.pyfunc.load_model(f"models:/{logged.model_id}"),
            results[run["name"]].classify,
        )
        answers = (
            served.predict(test[["id", "text"]], {"output": name}) for name in ("labels", "probabilities")
        )
        check_scores(reported, test["label"], *answers)
        assert run["latest_metrics"]["accuracy"] == reported.accuracy


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({"kind": "smm", "classifier": "linear", "postprocess": "unit", **SMALL}, "-k 4 --max-iter 10"),
        ({"kind": "smm", "classifier": "gaussian", "postprocess": "unit", **SMALL}, "-k 4 --max-iter 10"),
        (
            {"kind": "smm", "classifier": "svm", "postprocess": "best", "tune": True, **SMALL},
            "-k 4 --max-iter 10 --tune",
        ),
        (
            {"kind": "supervised_smm", "classifier": "logistic", "postprocess": "best", **SMALL},
            "-k 4 --max-iter 10",
        ),
        ({"kind": "tfidf", "classifier": "naive_bayes", "postprocess": "best", "tune": True}, "--tune"),
    ],
)
def test_python_the_command_and_the_pipeline_write_the_same_file(project, noisy, settings, flags):
    table = noisy[["text", "label"]]
    project.write_corpus(table.to_dict("records"))
    project.set(corpus={"source": "corpus.csv", "test_size": 0}, models={"one": settings}).run()
    named = [f"--{name}={settings[name]}" for name in ("kind", "classifier", "postprocess")]
    with chdir(project.folder):
        assert not main(["fit", "corpus.csv", "-o", "command.smm", *named, *flags.split()])
    textsmm.TextModel.fit(table[["text"]], table["label"], **settings).save(project / "python.smm")
    files = [project / name for name in ("data/models/one/model.smm", "command.smm", "python.smm")]
    assert len({file.read_bytes() for file in files}) == 1


@pytest.mark.parametrize("limit", [{}, {"tune_documents": 60}])
def test_a_sweep_and_tuning_judge_alike(project, noisy, capsys, limit):
    sizes, entry = [1, 4, 30], ENTRIES["smm"] | limit
    models = {"swept": entry, "tuned": entry | {"tune": {"n_components": sizes}}}
    results = project.set(models=models, sweep={"models": ["swept"], "n_components": sizes}).run().results()
    trials = [
        float(line.split()[-1]) for line in capsys.readouterr().out.splitlines() if line.startswith("Trial")
    ]
    points = [results[name].metrics()["validation_accuracy"] for name in ("swept K=1", "swept", "swept K=30")]
    assert points == pytest.approx(trials, abs=1e-3) and len(set(points)) > 1
    assert results["tuned"].params["n_components"] == sizes[np.argmax(points)]


@pytest.mark.parametrize(
    "entry", [ENTRIES["bayesian"], ENTRIES["supervised"], {"kind": "disclda", "n_components": 7}]
)
def test_another_classifier_or_clustering_needs_no_training(project, entry, monkeypatch):
    project.set(corpus={"source": "corpus.csv", "folds": 3}, models={"one": entry}).run()
    stamp = (project / "data/fingerprints/train/one").read_text()
    project.set(
        models={"one": entry | {"classifier": "logistic", "postprocess": "sqrt", "clustering": "gmm"}}
    )
    monkeypatch.delattr(Model, "fit")
    assert project.stage("check") == project.stage("classify", "one") == project.stage("cluster", "one") == 0
    assert (project / "data/fingerprints/train/one").read_text() == stamp
    result = project.results()["one"]
    assert (result.classify.classifier, result.cluster.method) == ("logistic", "gmm")
    assert result.classify.accuracy > 0.9


@pytest.mark.parametrize(
    "entry", [{"kind": "ngram_lm"}, {"kind": "disclda", "n_components": 7}, ENTRIES["supervised"]]
)
def test_stored_vectors_score_as_the_model_in_memory_does(project, noisy, entry):
    entry = entry | {"tune": True, "postprocess": "best"}
    project.set(corpus={"source": "corpus.csv", "folds": 3}, models={"one": entry}).run()
    dataset, reported = Dataset.load(project / "data/processed"), project.results()["one"]
    model = textsmm.TextModel.fit_dataset(dataset, **entry)
    assert model.tuning.chosen == reported.train.chosen and model.tuning.validation.accuracy > 0.5
    assert score(model, dataset).predictions == reported.classify.predictions
    assert 0.5 < reported.classify.accuracy < 0.95


@pytest.mark.parametrize("content", ['{"results": [{"na', "{}", "[]"])
def test_refit_names_a_damaged_file_of_results(project, monkeypatch, content):
    monkeypatch.chdir(project.folder)
    project.put("reports/results.json", content)
    with pytest.raises(ValueError, match=r"results\.json is damaged"):
        refit("lsa")
