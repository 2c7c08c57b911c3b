"""Kills, servers that go away, and several processes on one store."""

import errno
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request

import pytest

import textsmm
from textsmm.workflow.stage_log import send_stage_runs

pytestmark = pytest.mark.slow


def read_until(child, text):
    """Whether the child printed `text` before it ended."""
    return any(text in line for line in child.stdout)


def test_kills_and_interrupts_at_random_moments_of_each_stage(project):
    project.set(models={"smm": project.smm}).repro()
    earlier = (project / "data/models/smm/model.smm").read_bytes()
    project.write_corpus(project.planted_rows(seed=1))
    project.set(sweep={"models": ["smm"], "gamma": [5]})

    def stop(stage, seconds, *, gently):
        """Whether the stage was still running."""
        child = project.start("dvc", "repro", stage)
        assert read_until(child, f"Running stage '{stage}'")
        time.sleep(seconds)
        if (running := child.poll() is None) and gently:
            os.killpg(child.pid, signal.SIGINT)
            child.communicate()
        project.kill(child)
        assert (project / project.runs()[0]["tags"]["model_file"]).read_bytes() == earlier
        return running

    moments, stopped = random.Random(0), []
    of_a_model = ["train@smm", "classify@smm", "cluster@smm", "sweep@smm-same-5-same-same"]
    for number, stage in enumerate(["check", "preprocess", *of_a_model, "report", "publish"]):
        if stage == "classify@smm":
            assert stop(stage, 0.2, gently=False)
            assert (project / "data/models/smm/model.smm").read_bytes() == earlier
        seconds = moments.uniform(0.1, 0.3 if stage == "check" else 1.5)
        stopped.append(stop(stage, seconds, gently=bool(number % 2)))
    assert sum(stopped) >= 4
    assert project.repro() == set()  # What had finished before the last kill is kept.
    assert [(run["name"], run["status"]) for run in project.runs()] == [
        (name, "FINISHED") for name in ("smm", "smm", "smm gamma=5")
    ]
    assert "RUNNING" not in {run["status"] for run in project.runs("textsmm-stages")}
    assert (project / "data/models/smm/model.smm").read_bytes() != earlier
    assert textsmm.load(project / "data/models/smm/model.smm").classes == ["a", "b", "c"]


# The project is copied to a small disk that only this script sees, and copied back at the end.
ON_A_SMALL_DISK = """
set -e
mount -t tmpfs -o size=30m disk "$1" && cp -a . "$1" && cd "$1"
fails() { if "$PYTHON" -m "$@" >> "$LOG" 2>&1; then echo "did not fail: $*"; exit 1; fi; }
for fault in "mount -o remount,ro ." "mount -o remount,rw . && cat /dev/zero > filler"; do
    eval "$fault" || true
    for stage in check preprocess "train lsa" "classify lsa" "cluster lsa" report; do
        fails textsmm.workflow $stage
    done
    diff -r data "$OLDPWD/data" && diff -r reports "$OLDPWD/reports" || exit 1
    fails dvc repro
done
rm filler
"$PYTHON" -m dvc repro
cp -a . "$OLDPWD"
"""


def test_a_really_full_and_then_read_only_disk_spoils_nothing(project, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    private = ["unshare", "--map-root-user", "--mount"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*private, "mount", "-t", "tmpfs", "x", disk]).returncode
    ):
        pytest.skip("this system lets no process mount a disk of its own")
    project.repro()
    project.set(corpus={"source": "corpus.csv", "seed": 1}, models={"lsa": project.lsa | {"seed": 1}})
    env = os.environ | {"PYTHON": sys.executable, "LOG": str(tmp_path / "log")}
    done = subprocess.run([*private, "sh", "-c", ON_A_SMALL_DISK, "sh", disk], cwd=project.folder, env=env)
    log = (tmp_path / "log").read_text()
    assert done.returncode == 0 and "Traceback" not in log, log
    assert min(log.count(os.strerror(code)) for code in (errno.ENOSPC, errno.EROFS)) >= 6
    assert [run["params"]["seed"] for run in project.runs()] == ["0", "1"]


def test_two_pipelines_at_once_in_one_folder_leave_one_whole_result(project):
    both = [project.start("dvc", "repro") for _ in range(2)]
    outputs = "".join(child.communicate()[0] for child in both)
    assert "Traceback" not in outputs
    project.repro()
    assert [(run["name"], run["status"]) for run in project.runs()] == [("lsa", "FINISHED")]
    assert "RUNNING" not in {run["status"] for run in project.runs("textsmm-stages")}
    assert project.results()["lsa"].classify.accuracy > 0.9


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
    send_stage_runs(project.folder)
    assert [run["status"] for run in project.runs("textsmm-stages")] == ["FINISHED", "KILLED"]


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
    while not project.runs("textsmm-stages", "team.db"):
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
        child = project.run("report").start("textsmm.workflow", "publish", env=env)
        output = child.communicate(timeout=110)[0]  # MLflow by itself waits two minutes, several times over.
    assert child.returncode == 0 and "not logged to MLflow" in output
    assert "report.html" in output
