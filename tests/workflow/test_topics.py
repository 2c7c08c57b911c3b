"""With `clustering: topics`, the topics that are scored are those that are saved and served."""

import json

import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

import textsmm
from textsmm.errors import InputError
from textsmm.models.recipe import Recipe

ENTRY = {"kind": "smm", "n_components": 4, "max_iter": 10, "clustering": "topics", "n_clusters": 5}


@pytest.fixture
def table(project):
    rows = project.planted_rows()
    project.write_corpus(rows)
    return pd.DataFrame(rows)


def test_the_scored_topics_are_the_saved_ones(project, table):
    rival = {"kind": "nmf", "n_components": 4, "clustering": "topics"}
    results = project.set(models={"ours": ENTRY, "rival": rival}).run("report").results()
    model, reported = textsmm.load(project / "data/models/ours/model.smm"), results["ours"].cluster
    assigned = model.assign_topics(table["text"])
    assert reported.nmi == pytest.approx(normalized_mutual_info_score(table["label"], assigned["topic"]))
    assert [(cluster.name, cluster.words, cluster.size) for cluster in reported.clusters] == [
        (topic.name, topic.words, (assigned["topic"] == topic.number).sum()) for topic in model.topics.topics
    ]
    assert (reported.method, len(reported.clusters), len(results["rival"].cluster.clusters)) == (
        "topics",
        5,
        3,
    )


@pytest.mark.slow
def test_the_served_model_assigns_topics(project, table, monkeypatch):
    import mlflow
    from mlflow.pyfunc.scoring_server import predictions_to_json

    project.set(models={"ours": ENTRY}).run("report", "publish")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project / 'mlflow.db'}")
    (logged,) = mlflow.get_run(project.runs()[0]["run_uuid"]).outputs.model_outputs
    texts, answer = [*table["text"][:9], "xyzzy"], project / "answer.json"
    with answer.open("w") as file:
        served = mlflow.pyfunc.load_model(f"models:/{logged.model_id}")
        predictions_to_json(served.predict(texts, {"output": "topics"}), file)
    rows = json.loads(answer.read_text(), parse_constant=pytest.fail)["predictions"]
    expected = textsmm.load(project / "data/models/ours/model.smm").assign_topics(texts)
    assert [row["topic"] for row in rows] == [*expected["topic"][:9], None]


def test_sparse_vectors_are_refused_before_training():
    with pytest.raises(InputError, match="topics needs dense vectors"):
        Recipe.read({"kind": "tfidf", "clustering": "topics"})
