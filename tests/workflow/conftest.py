import csv
import json
import os
import socket
import sqlite3
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import chdir, closing, suppress
from pathlib import Path
from types import MappingProxyType

import numpy as np
import psutil
import pytest
from ruamel.yaml import YAML

from textsmm.workflow.command import main
from textsmm.workflow.params import load_params
from textsmm.workflow.project import init_project

SMM = {"kind": "smm", "n_components": 4, "gamma": 1, "max_iter": 15}
LSA = {"kind": "lsa", "n_components": 4}
NO_SWEEP = {"models": [], **{axis: ["same"] for axis in ("penalty", "gamma", "n_components", "seed")}}


def planted_rows(n=150, seed=0):
    """Three classes that each favour their own twenty of eighty words."""
    random = np.random.default_rng(seed)
    rows = []
    for number in range(n):
        weights = np.ones(80)
        weights[20 * (number % 3) :][:20] = 6
        words = random.choice(80, 40, p=weights / weights.sum())
        rows.append({"text": " ".join(f"word{word}" for word in words), "label": "abc"[number % 3]})
    return rows


class Project:
    """A project made by `init_project`, on a tiny corpus."""

    smm, lsa, planted_rows = SMM, LSA, staticmethod(planted_rows)
    activated = MappingProxyType({"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"})

    def __init__(self, folder):
        self.folder = folder
        self.document = {
            "corpus": {"source": "corpus.csv"},
            "vocabulary": {},
            "models": {"lsa": LSA},
            "sweep": NO_SWEEP,
        }
        self.children = []
        init_project(folder)
        self.write_corpus(planted_rows())
        self.set()

    def __truediv__(self, name):
        return self.folder / name

    def set(self, sweep=None, **sections):
        self.document |= sections | ({"sweep": NO_SWEEP | sweep} if sweep else {})
        YAML().dump(json.loads(json.dumps(self.document)), self / "params.yaml")
        return self

    def write_corpus(self, rows):
        with (self / "corpus.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)

    def stage(self, *arguments):
        """One stage in this process. Returns the exit code."""
        with chdir(self.folder):
            return main(arguments)

    def run(self, *last):
        """The stages up to the scores, in this process, and then those named."""
        params = load_params(self / "params.yaml")
        steps = [("check",), ("preprocess",)]
        steps += [(stage, key) for key in params.models for stage in ("train", "classify", "cluster")]
        for step in [*steps, *(("sweep", key) for key in params.grid), *((stage,) for stage in last)]:
            assert self.stage(*step) == 0, step
        return self

    def put(self, name, text="mine"):
        (self / name).parent.mkdir(parents=True, exist_ok=True)
        (self / name).write_text(text)
        return self / name

    def results(self):
        from textsmm.workflow.layout import Layout
        from textsmm.workflow.outputs import gather

        found = gather(load_params(self / "params.yaml"), Layout(self.folder, self.folder))
        return {result.name: result for _, result in found}

    def start(self, *command, env=None):
        """`python -m COMMAND` in a session of its own, with no Python environment on PATH."""
        child = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=self.folder,
            env=os.environ | {"PATH": os.defpath, "PYTHONUNBUFFERED": "1"} | dict(env or {}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        watchdog = threading.Timer(500, self.kill, [child])  # A hang fails the test, not the whole run.
        watchdog.daemon = True
        watchdog.start()
        self.children.append(child)
        return child

    def dvc(self, *arguments, fails=False, env=None):
        child = self.start("dvc", *arguments, env=env)
        output = child.communicate()[0]
        assert bool(child.returncode) == fails, output
        return output

    def repro(self, **options):
        """The stages that ran, but for the two that always do."""
        lines = self.dvc("repro", **options).splitlines()
        assert not [line for line in lines if "not logged" in line]
        return {line.split("'")[1] for line in lines if line.startswith("Running stage")} - {
            "check",
            "publish",
        }

    def commit(self):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["add", "-A"], [*identity, "commit", "-qm", "Start"]):
            subprocess.run(["git", *command], cwd=self.folder, check=True)

    def runs(self, experiment="textsmm", database="mlflow.db"):
        """The runs that MLflow shows, read without it."""
        with closing(sqlite3.connect(self / database, timeout=60)) as connection:
            connection.row_factory = sqlite3.Row
            query = (
                "SELECT runs.* FROM runs JOIN experiments USING (experiment_id)"
                " WHERE experiments.name = ? AND runs.lifecycle_stage = 'active' ORDER BY start_time"
            )
            runs = [dict(row) for row in connection.execute(query, [experiment])]
            for run in runs:
                for table in ("latest_metrics", "params", "tags"):
                    query = f"SELECT key, value FROM {table} WHERE run_uuid = ?"
                    run[table] = dict(map(tuple, connection.execute(query, [run["run_uuid"]])))
                run["artifacts"] = Path(
                    urllib.request.url2pathname(run["artifact_uri"].removeprefix("file://"))
                )
        return runs

    def serve(self, *command):
        """Start a server on a free port of 127.0.0.1, and return it with its address once it answers."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        env = {
            **self.activated,
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        }
        server, address = self.start(*command, "--port", str(port), env=env), f"http://127.0.0.1:{port}"
        for _ in range(900):
            assert server.poll() is None, server.stdout.read()
            with suppress(OSError), urllib.request.urlopen(f"{address}/health", timeout=5):
                return server, address
            time.sleep(0.2)
        raise AssertionError("the server never answered")

    @staticmethod
    def kill(child):
        """End a child and everything that it started, with no chance to tidy up."""
        if child.poll() is None:
            top = psutil.Process(child.pid)
            for process in [top, *top.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        child.wait()
        child.stdout.close()


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("DVC_ROOT", "MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc-site"))
    made = Project(tmp_path / "mön projet 100%")
    yield made
    for child in made.children:
        made.kill(child)
