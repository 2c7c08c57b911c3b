"""The MLflow store, used from this process."""

import json
import os
import socket
import subprocess
import sys
from contextlib import chdir

import pytest

import textsmm
from textsmm.errors import InputError
from textsmm.workflow import store
from textsmm.workflow.stage_log import stage_log
from textsmm.workflow.tracking import Experiment, record_stage
from textsmm.workflow.ui import serve_ui


def test_one_row_for_each_result_whatever_happens_to_the_store(project):
    project.set(models={"smm": project.smm, "lsa": project.lsa}).run("report", "publish")
    first = project.runs()
    results = project.results()
    assert [run["name"] for run in first] == ["smm", "lsa"]
    for run in first:
        assert run["status"] == "FINISHED" and run["params"]["n_components"] == "4"
        assert results[run["name"]].metrics().items() <= run["latest_metrics"].items()
        assert (run["artifacts"] / "confusion.csv").exists()
    models = Experiment(project.folder, store.MODELS_EXPERIMENT)
    curve = models.client.get_metric_history(first[0]["run_uuid"], "objective")
    assert sorted((point.step, point.value) for point in curve) == results["smm"].train.curve
    assert len({point.timestamp for point in curve}) > 1  # or the UI draws an upright line
    (requirements,) = project.folder.glob("mlartifacts/models/*/artifacts/requirements.txt")
    assert "numba==" in requirements.read_text() and "textsmm" not in requirements.read_text()

    project.run("report", "publish")  # The times differ, and the scores do not.
    assert project.runs() == first
    with pytest.MonkeyPatch.context() as patch:
        opened = []
        patch.setattr(Experiment, "__init__", lambda *_: opened.append(True))
        assert project.stage("publish") == 0 and not opened  # Nothing is new, so nobody waits for MLflow.

    models.client.delete_experiment(models.id)
    project.set(models={"smm": project.smm, "lsa": project.lsa | {"n_components": 3}}).run(
        "report", "publish"
    )
    assert [run["params"]["n_components"] for run in project.runs()] == ["4", "4", "3"]

    project.folder = project.folder.rename(project.folder.with_name("ailleurs é"))
    assert project.stage("publish") == 0
    moved = project.runs()
    assert len(moved) == 3 and all((run["artifacts"] / "result.json").exists() for run in moved)
    models = Experiment(project.folder, store.MODELS_EXPERIMENT)
    (model,) = models.client.search_logged_models([models.id])
    assert model.artifact_location.startswith(project.folder.as_uri())


def test_each_row_names_its_own_model_and_the_view_shows_one_corpus(project):
    project.set(models={"smm": project.smm}).run("report", "publish")
    (old,) = project.runs()
    models = Experiment(project.folder, store.MODELS_EXPERIMENT)
    models.client.set_tag(old["run_uuid"], "model_file", "data/models/smm/model.smm")  # as 0.1.0 stored it
    project.write_corpus(project.planted_rows(seed=1))
    for size in (3, 2):
        project.set(models={"smm": project.smm | {"n_components": size}}).run("report", "publish")
    rows = project.runs()
    assert [textsmm.load(project / row["tags"]["model_file"]).n_components for row in rows] == [4, 3, 2]
    assert rows[0] == old and rows[0]["params"]["gamma_used"] == "1"

    view = json.loads(models.client.get_experiment(models.id).tags["mlflow.sharedViewState.scores"])
    assert [row.data.params["n_components"] for row in models.runs(view["searchFilter"])] == ["2", "3"]


def test_the_uis_link_has_its_view_before_the_first_run(project):
    models = Experiment(project.folder, store.MODELS_EXPERIMENT)
    name = store.table_link(models.id).rpartition("viewStateShareKey=")[2]
    view = json.loads(models.client.get_experiment(models.id).tags[f"mlflow.sharedViewState.{name}"])
    assert "metrics.`accuracy`" in view["selectedColumns"] and not view["searchFilter"]


def test_dead_runs_are_closed_and_live_ones_left_alone(project):
    project.run("report")
    stages = Experiment(project.folder, store.STAGES_EXPERIMENT)
    models = Experiment(project.folder, store.MODELS_EXPERIMENT)
    reused_id = f"{os.getpid()} 0.0"
    stages.start("live", {})
    stages.client.set_tag(stages.start("dead", {}), "process.id", reused_id)
    elsewhere = {"process.host": "another machine", "process.id": reused_id}
    stages.client.create_run(stages.id, tags=elsewhere, run_name="elsewhere")
    models.client.create_run(models.id, run_name="the user's own")
    models.client.set_tag(models.start("half a row", {"result.key": "x"}), "process.id", reused_id)
    record_stage(project.folder, iter([{"name": "cut short", "tags": {}}]))

    assert project.stage("publish") == 0
    assert {run["name"]: run["status"] for run in project.runs(store.STAGES_EXPERIMENT)} == {
        "live": "RUNNING", "dead": "KILLED", "elsewhere": "RUNNING", "cut short": "KILLED",
        "report": "FINISHED",
    }  # fmt: skip
    assert [run["name"] for run in project.runs()] == ["the user's own", "lsa"]


def test_a_stage_that_fails_is_logged_as_far_as_it_came(project):
    with pytest.raises(InputError), stage_log(project.folder, "train x", {"stage": "train"}) as log:
        log.params({"gamma": 10})
        log.metrics({"objective": 1.5, "blank": None}, step=1)
        log.artifacts(project / "params.yaml")
        raise InputError("no")
    (run,) = project.runs(store.STAGES_EXPERIMENT)
    assert (run["status"], run["params"], run["latest_metrics"]) == (
        "FAILED",
        {"gamma": "10"},
        {"objective": 1.5},
    )
    assert (run["artifacts"] / "params.yaml").exists()


def test_a_damaged_store_costs_no_result(project, capsys):
    (project / "mlflow.db").write_bytes(b"not a database" * 100)
    project.run("report", "publish")
    output = capsys.readouterr()
    assert "not logged to MLflow" in output.err and "report.html" in output.out


def test_the_ui_refuses_a_busy_port(project):
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        chdir(project.folder),
        pytest.raises(InputError, match="port"),
    ):
        serve_ui(busy.getsockname()[1])


def test_nothing_phones_home_and_checking_the_params_is_light(project):
    assert "analytics = false" in (config := (project / ".dvc/config").read_text())
    assert "check_update = false" in config
    script = (
        "import sys; from textsmm.workflow.__main__ import main; assert main(['check']) == 0\n"
        "assert not {'mlflow', 'sklearn', 'numba', 'gensim', 'matplotlib', 'pandas'} & set(sys.modules)\n"
        "import textsmm.workflow.tracking\n"
        "from mlflow.environment_variables import MLFLOW_DISABLE_TELEMETRY\n"
        "assert MLFLOW_DISABLE_TELEMETRY.get()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=project.folder, env={"PATH": os.defpath}, check=True)
