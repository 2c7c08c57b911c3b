"""Kills, servers that go away, and several processes on one store."""

import json
import os
import random
import signal
import socket
import time
import urllib.request

import pytest

import textsmm

pytestmark = pytest.mark.slow


def read_until(child, text):
    """Whether the child printed `text` before it ended."""
    return any(text in line for line in child.stdout)


def test_kills_and_interrupts_at_random_moments_of_each_stage(project):
    project.set(models={"kept": project.smm}).repro()
    kept = (project / "data/models/kept/model.smm").read_bytes()
    project.set(models={"kept": project.smm, "new": project.smm | {"seed": 1}})
    moments = random.Random(0)
    for number, stage in enumerate(
        ["check", "train@new", "classify@new", "cluster@new", "report", "publish"]
    ):
        child = project.start("dvc", "repro")
        read_until(child, f"Running stage '{stage}'")
        time.sleep(moments.uniform(0.1, 2.5))
        if number % 2 == 0:
            os.killpg(child.pid, signal.SIGINT)
            child.communicate()
        project.kill(child)
        assert (project / "data/models/kept/model.smm").read_bytes() == kept
    assert not project.repro() & {"preprocess", "train@kept"}
    assert [(run["name"], run["status"]) for run in project.runs()] == [
        ("kept", "FINISHED"),
        ("new", "FINISHED"),
    ]
    assert "RUNNING" not in {run["status"] for run in project.runs("textsmm-stages")}
    assert textsmm.load(project / "data/models/new/model.smm").classes == ["a", "b", "c"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_fit_that_is_stopped_is_recorded_as_killed(project, sent):
    project.set(models={"long": project.smm | {"max_iter": 10**6, "tol": 0}}).stage("preprocess")
    child = project.start("textsmm.workflow", "train", "long")
    while not (
        (project / "mlflow.db").exists() and any(r["latest_metrics"] for r in project.runs("textsmm-stages"))
    ):
        assert child.poll() is None, child.stdout.read()
        time.sleep(0.2)
    os.killpg(child.pid, sent)
    assert "Traceback" not in child.communicate()[0]
    assert [run["status"] for run in project.runs("textsmm-stages")] == ["KILLED"]


def test_two_processes_on_a_new_store_and_the_ui_open_meanwhile(project):
    project.run("report")
    both = [project.start("textsmm.workflow", "publish") for _ in range(2)]
    outputs = "".join(child.communicate()[0] for child in both)
    assert "1 added" in outputs and "0 added" in outputs and len(project.runs()) == 1

    ui, address = project.serve("textsmm", "ui")
    assert read_until(ui, f"Open {address}/#/experiments/1/runs?workflowType=machine_learning")
    child = project.set(models={"other": project.lsa}).start("dvc", "repro")
    body, headers = json.dumps({"experiment_ids": ["1"]}).encode(), {"Content-Type": "application/json"}
    running = True
    while running:
        running = child.poll() is None
        with urllib.request.urlopen(
            urllib.request.Request(f"{address}/api/2.0/mlflow/runs/search", body, headers)
        ) as page:
            rows = json.load(page)["runs"]
        time.sleep(0.5)
    assert child.returncode == 0 and "not logged" not in child.stdout.read()
    assert [row["info"]["run_name"] for row in rows] == ["other", "lsa"]
    with urllib.request.urlopen(
        f"{address}/get-artifact?path=result.json&run_uuid={rows[0]['info']['run_id']}"
    ) as file:
        assert json.load(file)["name"] == "other"


def test_a_server_that_goes_away_costs_no_model_and_is_filled_in_later(project):
    command = [
        "mlflow",
        "server",
        "--host",
        "127.0.0.1",
        "--workers",
        "1",
        "--backend-store-uri",
        "sqlite:///team.db",
    ]
    server, address = project.serve(*command)
    child = project.set(models={"smm": project.smm}).start(
        "dvc", "repro", env={"MLFLOW_TRACKING_URI": address}
    )
    while "train smm" not in {run["name"] for run in project.runs("textsmm-stages", "team.db")}:
        assert child.poll() is None, child.stdout.read()
        time.sleep(0.05)
    project.kill(server)
    output = child.communicate()[0]
    assert child.returncode == 0 and "not logged to MLflow" in output and "Traceback" not in output
    assert textsmm.load(project / "data/models/smm/model.smm").classes == ["a", "b", "c"]

    _, address = project.serve(*command)
    assert project.repro(env={"MLFLOW_TRACKING_URI": address}) == set()
    assert [run["name"] for run in project.runs(database="team.db")] == ["smm"]
    assert "RUNNING" not in {run["status"] for run in project.runs("textsmm-stages", "team.db")}
    assert not (project / "mlflow.db").exists()


def test_a_server_that_never_answers_is_given_up(project):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {"MLFLOW_TRACKING_URI": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        child = project.start("textsmm.workflow", "preprocess", env=env)
        output = child.communicate(timeout=110)[0]  # MLflow by itself waits two minutes, several times over.
    assert child.returncode == 0 and "not logged to MLflow" in output
    assert (project / "data/processed/dataset.json").exists()
