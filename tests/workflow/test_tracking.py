"""The MLflow store, used from this process."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import chdir

import pytest

import textsmm
from textsmm.errors import InputError
from textsmm.report.scores import SCORES
from textsmm.workflow import publishing, store
from textsmm.workflow.stage_log import send_stage_runs, stage_log, unsent
from textsmm.workflow.tracking import Experiment, mlflow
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
        assert (run["artifacts"] / "confusion.png").read_bytes().startswith(b"\x89PNG")
        duration = (run["end_time"] - run["start_time"]) / 1000
        assert results[run["name"]].classify.classifier_seconds > 0
        assert duration == pytest.approx(results[run["name"]].metrics()["fit_seconds"], abs=0.002)
        (report,) = [r for r in project.runs("textsmm-stages") if r["name"] == "report"]
        assert f"/runs/{report['run_uuid']}/artifacts/report.html" in run["tags"]["mlflow.note.content"]
        assert (report["artifacts"] / "report.html").exists()
    models = Experiment(project.folder)
    curve = models.client.get_metric_history(first[0]["run_uuid"], "objective")
    assert sorted((point.step, point.value) for point in curve) == results["smm"].train.curve
    assert len({point.timestamp for point in curve}) > 1  # or the UI draws an upright line
    requirements, _ = project.folder.glob("mlartifacts/models/*/artifacts/requirements.txt")
    assert "numba==" in requirements.read_text() and "textsmm" not in requirements.read_text()

    project.run("report", "publish")  # The times differ, and the scores do not.
    assert project.runs() == first
    with pytest.MonkeyPatch.context() as patch:
        opened = []
        patch.setattr(Experiment, "__init__", lambda *_: opened.append(True))
        assert project.stage("publish") == 0 and not opened  # Nothing is new, so nobody waits for MLflow.

    project.set(models={"smm": project.smm, "lsa": project.lsa | {"n_components": 3}}).run(
        "report", "publish"
    )
    assert [run["params"]["n_components"] for run in project.runs()] == ["4", "4", "3"]

    users = models.client.create_experiment("the user's own", "file:///shelf/mlartifacts")
    project.folder = project.folder.rename(project.folder.with_name("ailleurs é"))
    assert project.stage("publish") == 0
    moved = project.runs()
    assert len(moved) == 3 and all((run["artifacts"] / "result.json").exists() for run in moved)
    models = Experiment(project.folder)
    logged = models.client.search_logged_models([models.id])
    assert [model.artifact_location.startswith(project.folder.as_uri()) for model in logged] == [True] * 3
    assert models.client.get_experiment(users).artifact_location == "file:///shelf/mlartifacts"


def test_each_row_names_its_own_model_and_the_view_shows_one_corpus(project):
    project.set(models={"smm": project.smm}).run("report", "publish")
    (old,) = project.runs()
    models = Experiment(project.folder)
    project.write_corpus(project.planted_rows(seed=1))
    for size in (3, 2):
        project.set(models={"smm": project.smm | {"n_components": size}}).run("report", "publish")
    rows = project.runs()
    assert [textsmm.load(project / row["tags"]["model_file"]).n_components for row in rows] == [4, 3, 2]
    assert rows[0] == old and rows[0]["params"]["gamma_used"] == "1"

    view = json.loads(models.client.get_experiment(models.id).tags["mlflow.sharedViewState.scores"])
    assert [row.data.params["n_components"] for row in models.runs(view["searchFilter"])] == ["2", "3"]


def test_the_uis_link_has_its_view_before_the_first_run(project):
    models = Experiment(project.folder)
    name = store.table_link(models.id).rpartition("viewStateShareKey=")[2]
    view = json.loads(models.client.get_experiment(models.id).tags[f"mlflow.sharedViewState.{name}"])
    assert "metrics.`accuracy`" in view["selectedColumns"] and not view["searchFilter"]
    assert view["columnOrder"][0] == view["orderByKey"] == "metrics.`validation_accuracy`"


def test_a_score_reads_the_same_in_the_report_and_in_mlflow():
    for key, score in SCORES.items():
        assert key == score.name.lower().replace(" ", "_").replace("-", "_") + "_seconds" * (
            score.unit == "s"
        )


def in_view(project):
    models = Experiment(project.folder)
    view = json.loads(models.client.get_experiment(models.id).tags["mlflow.sharedViewState.scores"])
    return [row.data.params["vocabulary.ngrams"] for row in models.runs(view["searchFilter"])]


@pytest.mark.parametrize(("columns", "shown"), [(["text", "label"], ["2", "1"]), (["text"], ["2"])])
def test_accuracies_of_different_vocabularies_are_ranked_together_and_perplexities_not(
    project, columns, shown
):
    project.write_corpus([{name: row[name] for name in columns} for row in project.planted_rows()])
    for ngrams in (1, 2):
        project.set(vocabulary={"ngrams": ngrams}).run("report", "publish")
    assert len(project.runs()) == 2 and in_view(project) == shown


def test_what_the_user_names_writes_and_deletes_stays_so(project, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "ours")
    project.set(models={"lsa": project.lsa, "smm": project.smm}).run("report", "publish")
    assert len(project.runs("ours")) == 2 and project.runs("ours-stages") and not project.runs()
    models = Experiment(project.folder)
    client, (unwanted, _) = models.client, project.runs("ours")

    def description():
        return client.get_experiment(models.id).tags["mlflow.note.content"]

    client.set_experiment_tag(models.id, "mlflow.note.content", before := f"Ask me first. {description()}")
    client.delete_run(unwanted["run_uuid"])
    project.set(models={"lsa": project.lsa, "other": project.lsa}).run("report", "publish")
    assert [run["name"] for run in project.runs("ours")] == ["smm", "other"]
    assert description().startswith("Ask me first. ") and description() != before  # The link moved on.
    client.set_experiment_tag(models.id, "mlflow.note.content", "All mine.")
    assert project.stage("publish") == 0 and description() == "All mine."

    client.delete_experiment(models.id)
    assert project.stage("publish") == 0
    assert [run["name"] for run in project.runs("ours")] == ["lsa", "other"]
    assert {run.info.lifecycle_stage for run in models.runs("")} == {"deleted"}


def test_dead_runs_are_closed_and_live_ones_left_alone(project):
    project.run("report")
    models = Experiment(project.folder)
    models.client.create_run(models.id, run_name="the user's own")
    models.write(store.RunRecord("half a row", {"result.key": "x"}))
    script = (
        "import os, pathlib, textsmm.workflow.stage_log as s\n"
        "with s.stage_log(pathlib.Path.cwd(), 'dead', {}): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=project.folder, check=True)
    with stage_log(project.folder, "live", {}):
        assert project.stage("publish") == 0
        statuses = {run["name"]: run["status"] for run in project.runs("textsmm-stages")}
    assert statuses.pop("dead") == "KILLED" and "live" not in statuses
    assert set(statuses.values()) == {"FINISHED"} and len(unsent(project.folder)) == 1
    assert [run["name"] for run in project.runs()] == ["the user's own", "lsa"]


def test_a_long_stage_is_logged_as_it_goes_and_once(project, monkeypatch):
    monkeypatch.setattr("textsmm.workflow.stage_log.LIVE_AFTER_SECONDS", 0)
    monkeypatch.setattr("textsmm.workflow.stage_log.SECONDS_BETWEEN_SENDS", 0)
    with stage_log(project.folder, "train x", {}) as log:
        for step in (1, 2):
            log.metrics({"objective": step}, step)
            (run,) = project.runs("textsmm-stages")
            assert (run["status"], run["latest_metrics"]) == ("RUNNING", {"objective": step})
    (run,) = project.runs("textsmm-stages")
    curve = Experiment(project.folder).client.get_metric_history(run["run_uuid"], "objective")
    assert run["status"] == "FINISHED" and len(curve) == 2 and not unsent(project.folder)


def test_sending_is_not_counted_as_fitting(project, monkeypatch):
    project.set(models={"smm": project.smm}).run()
    clock, delays = time.perf_counter, []
    monkeypatch.setattr("textsmm.workflow.stage_log.LIVE_AFTER_SECONDS", 0)
    monkeypatch.setattr(Experiment, "write", lambda *_, **__: delays.append(1000))
    for module in [module for name, module in sys.modules.items() if name.startswith("textsmm")]:
        if "perf_counter" in vars(module):
            monkeypatch.setattr(module, "perf_counter", lambda: clock() + sum(delays))
    assert project.stage("train", "smm") == 0
    assert delays and 0 < project.results()["smm"].train.fit_seconds < 1000


@pytest.mark.parametrize(
    "mistake",
    [lambda publisher, _: publisher.misspelt, lambda publisher, _: next(publisher.models.runs("no query"))],
)
def test_a_programming_error_in_tracking_is_no_warning(project, monkeypatch, mistake):
    project.run("report")
    monkeypatch.setattr(publishing.Publisher, "publish", mistake)
    with pytest.raises((AttributeError, mlflow.MlflowException)):
        project.stage("publish")


def test_a_stage_that_fails_is_logged_as_far_as_it_came(project):
    with pytest.raises(InputError), stage_log(project.folder, "train x", {"stage": "train"}) as log:
        log.params({"gamma": 10})
        log.metrics({"objective": 1.5, "blank": None}, step=1)
        log.artifacts(project / "params.yaml")
        raise InputError("no")
    send_stage_runs(project.folder)
    (run,) = project.runs("textsmm-stages")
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
    env = {"PATH": os.defpath, "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    script = (
        "import sys; from textsmm.workflow.command import main; assert main(['check']) == 0\n"
        "assert not {'mlflow', 'sklearn', 'numba', 'gensim', 'matplotlib', 'pandas'} & set(sys.modules)\n"
        "assert main(['preprocess']) == 0 and 'mlflow' not in sys.modules\n"
        "import textsmm.workflow.tracking\n"
        "from mlflow.environment_variables import MLFLOW_DISABLE_TELEMETRY\n"
        "assert MLFLOW_DISABLE_TELEMETRY.get()"
    )
    subprocess.run([sys.executable, "-c", script], cwd=project.folder, env=env, check=True)
