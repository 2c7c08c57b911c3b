"""The real DVC, with each stage in a process of its own."""

import json
import shutil
import subprocess
import sys
import urllib.request
from pathlib import Path

import numpy as np
import pytest

import textsmm

pytestmark = pytest.mark.slow
ROOT = Path(__file__).resolve().parents[2]


def stages_of(name):
    return {f"{stage}@{name}" for stage in ("train", "classify", "cluster")}


def test_only_what_changed_runs_again(project):
    project.set(
        models={"smm": project.smm, "lsa": project.lsa}, sweep={"models": ["smm"], "gamma": [1e-4, 1]}
    )
    points = {"sweep@smm-same-0.0001-same-same", "sweep@smm-same-1-same-same"}
    assert project.repro() == {"preprocess", "report"} | stages_of("smm") | stages_of("lsa") | points
    first = project.runs()
    assert [run["name"] for run in first] == ["smm", "lsa", "smm gamma=0.0001"]
    stage_runs = {run["run_uuid"]: run for run in project.runs("textsmm-stages")}
    assert len(stage_runs) == 10 and all(run["status"] == "FINISHED" for run in stage_runs.values())
    assert all(
        run["params"] and run["latest_metrics"] and any(run["artifacts"].iterdir())
        for run in stage_runs.values()
    )
    assert "objective" in stage_runs[first[0]["tags"]["stage_run.train"]]["latest_metrics"]
    shown = json.loads(project.dvc("metrics", "show", "--json"))[""]["data"]["reports/scores.json"]["data"]
    assert shown["smm"]["accuracy"] == round(first[0]["latest_metrics"]["accuracy"], 4)
    assert "ERROR" not in project.dvc("plots", "show")

    assert project.repro() == set() and project.runs() == first

    project.set(models={"smm": project.smm, "lsa": project.lsa | {"n_components": 3}})
    project.set(sweep={"models": ["smm"], "gamma": [1e-4, 1, 5]}, compute={"threads": 1})
    assert project.repro() == stages_of("lsa") | {"sweep@smm-same-5-same-same", "report"}

    other = project.lsa | {"n_components": 3, "classifier": "svm", "clustering": "gmm"}
    project.set(models={"smm": project.smm, "lsa": other})
    assert project.repro() == {"classify@lsa", "cluster@lsa", "report"}

    (project / "mlflow.db").unlink()
    assert project.repro() == set()
    assert {run["name"] for run in project.runs() if "nmi" in run["latest_metrics"]} == {
        "smm", "lsa", "smm gamma=0.0001", "smm gamma=5",
    }  # fmt: skip


def test_moved_then_edited_and_shared(project, tmp_path):
    project.repro()
    project.folder = project.folder.rename(tmp_path / "déplacé ici")
    assert project.repro() == set()
    project.write_corpus(project.planted_rows(90, seed=1))
    assert project.repro() == {"preprocess", "report"} | stages_of("lsa")
    assert json.loads((project / "reports/results.json").read_text())["corpus"]["documents"] == 90
    assert [(run["artifacts"] / "result.json").exists() for run in project.runs()] == [True, True]

    project.dvc("remote", "add", "-d", "shelf", str(tmp_path / "shelf"))
    project.dvc("push")
    project.commit()
    subprocess.run(["git", "clone", "-q", project.folder, tmp_path / "colleague"], check=True)
    project.folder = tmp_path / "colleague"
    project.dvc("pull")
    assert project.repro() == set() and [run["name"] for run in project.runs()] == ["lsa"]


def test_edited_source_and_a_removed_entry_leave_nothing_stale(project, tmp_path):
    package = shutil.copytree(Path(textsmm.__file__).parent, tmp_path / "src" / "textsmm")
    env = {"PYTHONPATH": str(package.parent)}
    project.set(models={"lsa": project.lsa, "other": project.lsa | {"seed": 1}}).repro(env=env)
    assert project.set(models={"lsa": project.lsa}).repro(env=env) == {"report"}
    before = json.loads((project / "reports/metrics.json").read_text())
    assert list(before) == ["lsa"] and before["lsa"]["accuracy"] > 0.9

    with (package / "baselines/lsa.py").open("a") as source:
        source.write("\nLSA._embed = lambda _, counts: np.ones((counts.shape[0], 1))\n")
    assert project.repro(env=env) == stages_of("lsa") | {"report"}
    assert json.loads((project / "reports/metrics.json").read_text())["lsa"]["accuracy"] < 0.5


def test_a_queued_sweep_with_two_jobs_lands_whole_in_a_new_store(project, tmp_path):
    project.folder = project.folder.rename(tmp_path / "my project")  # DVC's queue needs a path in ASCII.
    project.set(models={"smm": project.smm})
    with (project / ".gitignore").open("a") as ignored:
        ignored.write("corpus.csv\n")  # The experiments' copies of the project lack it.
    project.commit()
    project.dvc("exp", "run", "--queue", "-S", "models.smm.gamma=1e-3,10")
    try:
        project.dvc("exp", "run", "--run-all", "-j", "2", env=project.activated)
    finally:
        project.dvc("queue", "stop", "--kill")
    rows = project.runs()
    assert sorted(run["params"]["gamma"] for run in rows) == ["0.001", "10.0"]
    for run in rows + project.runs("textsmm-stages"):
        assert run["status"] == "FINISHED" and any(run["artifacts"].iterdir())
        assert run["artifacts"].is_relative_to(project / "mlartifacts")
    for run in rows:
        model = textsmm.load(project / run["tags"]["model_file"])
        assert model.estimator.gamma_ == float(run["params"]["gamma"])
    table = project.dvc("exp", "show", "--csv")
    assert "smm.accuracy" in table and "0.001" in table
    header = project.dvc("exp", "show", "--only-changed", "--drop", "^(data|reports)", "--md").splitlines()[0]
    assert header.replace("|", " ").split()[4:] == ["smm.validation", "smm.accuracy", "models.smm.gamma"]


@pytest.mark.parametrize("name", ["a.b", "it's $(touch ran)"])
def test_an_odd_name_stops_the_pipeline_before_any_work(project, name):
    output = project.set(models={name: project.lsa}).dvc("repro", fails=True)
    assert "a name is a letter" in output and "Traceback" not in output
    assert not (project / "data/processed").exists() and not (project / "ran").exists()


def test_make_run_in_a_source_archive_without_git(project):
    shutil.rmtree(project / ".git")
    shutil.copy(ROOT / "Makefile", project.folder)
    bin_folder = Path(sys.executable).parent
    subprocess.run(["make", "-o", "install", "run", f"BIN='{bin_folder}'"], cwd=project.folder, check=True)
    assert (project / "reports/summary.csv").exists() and len(project.runs()) == 1


def test_a_logged_model_is_registered_and_served(project, monkeypatch):
    from textsmm.workflow.tracking import Experiment, mlflow

    project.set(models={"smm": project.smm}).run("report", "publish")
    models = Experiment(project.folder)
    (logged,) = models.client.search_logged_models([models.id])
    monkeypatch.setenv("MLFLOW_TRACKING_URI", models.client.tracking_uri)
    mlflow.register_model(logged.model_uri, "vectors")
    command = [
        "mlflow",
        "models",
        "serve",
        "-m",
        "models:/vectors/1",
        "--env-manager",
        "local",
        "-h",
        "127.0.0.1",
    ]
    _, address = project.serve(*command)

    def ask(body):
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{address}/invocations", json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request) as response:
            return json.load(response)["predictions"]

    texts = [row["text"] for row in project.planted_rows(3)] + [""]
    expected = textsmm.load(project / "data/models/smm/model.smm").transform(texts)
    np.testing.assert_allclose(ask({"inputs": texts}), expected, rtol=1e-5, atol=1e-6)
    assert ask({"inputs": texts, "params": {"output": "labels"}}) == ["a", "b", "c", None]
    rows = [{"id": number, "text": text or None} for number, text in enumerate(texts)]
    shares = ask({"dataframe_records": rows, "params": {"output": "probabilities"}})
    assert [max(row, key=row.get) for row in shares[:3]] == ["a", "b", "c"] and len(shares) == 4
