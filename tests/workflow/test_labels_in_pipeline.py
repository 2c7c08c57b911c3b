"""Seeds, the learning curve and several labels, from params.yaml to the report, MLflow and serving."""

import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

import textsmm
from textsmm.workflow.refit import refit


@pytest.fixture
def seeded(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    (project / "seeds.yaml").write_text(
        "a: [word1, word2]\nb: [word21, word22]\nc: [word41, word42, unicorn]\n"
    )
    return project.set(models={"few": project.smm | {"seeds": "seeds.yaml", "learning_curve": [0, 2]}})


@pytest.fixture
def several(project):
    """Every third document joins two, and every seventh has a wrong label as well."""
    single, rows = project.planted_rows(300), []
    for number in range(150):
        parts = single[2 * number : 2 * number + 1 + (number % 5 < 2)]
        labels = {row["label"] for row in parts} | ({"c"} if number % 7 == 0 else set())
        text, split = " ".join(row["text"] for row in parts), "test" if number >= 110 else "train"
        rows.append({"text": text, "label": ";".join(sorted(labels)), "split": split})
    project.write_corpus(rows)
    models = {"words": project.smm | {"classifier": "linear"}, "lsa": project.lsa}
    project.set(corpus={"source": "corpus.csv", "label_separator": ";"}, models=models)
    return pd.DataFrame(rows[110:])


def f1(test, labels, average):
    binarize = MultiLabelBinarizer(classes=list("abc")).fit_transform
    return pytest.approx(f1_score(binarize(test["label"].str.split(";")), binarize(labels), average=average))


def test_seeds_give_a_learning_curve_and_a_changed_file_is_noticed(seeded):
    result = seeded.run().results()["few"]
    assert [point.labels_per_class for point in result.classify.learning_curve] == [0, 2]
    assert all(point.lowest > 0.9 for point in result.classify.learning_curve)
    assert "the training documents lack these seeds: unicorn" in result.notes
    assert result.metrics()["fit_seconds"] > result.train.fit_seconds
    stamps = [seeded / f"data/fingerprints/{name}" for name in ("score", "train/few")]
    before = [stamp.read_text() for stamp in stamps]
    (seeded / "seeds.yaml").write_text("b: [word1, word2]\nc: [word21, word22]\na: [word41, word42]\n")
    curve = seeded.run().results()["few"].classify.learning_curve
    assert curve[0].accuracy < 0.1
    assert [stamp.read_text() == old for stamp, old in zip(stamps, before, strict=True)] == [False, True]
    assert refit("few").settings["seeds"]["b"] == ["word1", "word2"]


def test_the_f1_of_several_labels_comes_from_the_saved_file(project, several):
    for name, result in project.run().results().items():
        labels = textsmm.load(project / f"data/models/{name}/model.smm").predict(several)
        assert 0.8 < result.classify.micro_f1 < 1
        assert result.classify.micro_f1 == f1(several, labels, "micro")
        assert result.classify.macro_f1 == f1(several, labels, "macro")


@pytest.mark.slow
def test_the_learning_curve_is_in_mlflow_and_the_report(seeded):
    import mlflow

    curve = seeded.run("report", "publish").results()["few"].classify.learning_curve
    client, (run,) = mlflow.MlflowClient(f"sqlite:///{seeded / 'mlflow.db'}"), seeded.runs()
    history = client.get_metric_history(run["run_uuid"], "accuracy_by_labels_per_class")
    assert sorted((point.step, point.value) for point in history) == [
        (0, curve[0].accuracy),
        (2, curve[1].accuracy),
    ]
    page = (seeded / "reports/report.html").read_text()
    assert "Accuracy against labels" in page and "Precision (%)" in page


@pytest.mark.slow
def test_several_labels_are_reported_and_served(project, several, monkeypatch):
    import mlflow

    results = project.run("report", "publish").results()
    assert "has the highest micro F1" in (project / "reports/report.html").read_text()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project / 'mlflow.db'}")
    run = next(run for run in project.runs() if run["name"] == "words")
    (logged,) = mlflow.get_run(run["run_uuid"]).outputs.model_outputs
    labels = mlflow.pyfunc.load_model(f"models:/{logged.model_id}").predict(several, {"output": "labels"})
    assert (
        run["latest_metrics"]["micro_f1"]
        == results["words"].classify.micro_f1
        == f1(several, labels, "micro")
    )
