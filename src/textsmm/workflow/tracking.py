"""Everything that talks to MLflow. Run as a program, it is the other end of `stage_log`."""

import gc
import json
import os
import socket
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from shutil import copytree, ignore_patterns
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from filelock import FileLock

from textsmm.files import atomic_path
from textsmm.workflow import store

store.prepare_environment()  # MLflow reads these as it is imported.
gc.set_threshold(100_000)  # Collecting garbage as often as usual takes a fifth of the import.

import mlflow  # noqa: E402
from mlflow.entities import Metric, Param, Run  # noqa: E402

# What a served model imports. The package itself is logged as code, since it is not on PyPI.
_SERVING_NEEDS = (
    "chardet mlflow numba numpy pandas psutil pyarrow pydantic regex rich scikit-learn scipy threadpoolctl"
)


class Experiment:
    """One experiment in the project's store, or on the server that MLFLOW_TRACKING_URI names."""

    def __init__(self, root: Path, name: str) -> None:
        self.root = root
        server = store.server_uri()
        database = root / "mlflow.db"
        self.uri = server or store.database_uri(database)
        # Two processes that create the database at once can ruin it, and so can a kill halfway.
        with self.lock("open"):
            if not server:
                if not database.exists():
                    with atomic_path(database) as draft:
                        mlflow.MlflowClient(store.database_uri(draft)).search_experiments()
                store.follow_move(root)
            self.client = mlflow.MlflowClient(self.uri)
            self.id = self._open(name, None if server else store.artifact_uri(root))

    def lock(self, purpose: str) -> FileLock:
        return FileLock(self.root / ".dvc" / "tmp" / f"mlflow-{purpose}.lock")

    def _open(self, name: str, artifacts: str | None) -> str:
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            return self.client.create_experiment(name, artifacts, store.experiment_tags())
        if experiment.lifecycle_stage == "deleted":
            self.client.restore_experiment(experiment.experiment_id)
        return str(experiment.experiment_id)

    def runs(self, query: str) -> Iterator[Run]:
        token = None
        while True:
            page = self.client.search_runs([self.id], query, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def start(self, name: str, tags: Mapping[str, str]) -> str:
        owner = {"process.host": socket.gethostname(), "process.id": _identity(os.getpid())}
        return str(self.client.create_run(self.id, tags={**tags, **owner}, run_name=name).info.run_id)

    def dead_runs(self) -> list[str]:
        """The RUNNING runs that this machine started and whose process is gone."""
        return [
            run.info.run_id
            for run in self.runs("attributes.status = 'RUNNING'")
            if run.data.tags.get("process.host") == socket.gethostname()
            and _identity(int((owner := run.data.tags["process.id"]).split()[0])) != owner
        ]

    def log_params(self, run: str, params: Mapping[str, Any]) -> None:
        self.client.log_batch(run, params=[Param(key, str(value)) for key, value in params.items()])

    def log_metrics(
        self, run: str, metrics: Mapping[str, float | None], step: int = 0, when: float | None = None
    ) -> None:
        """Log the scores that the model can give."""
        stamp = int(1000 * (when or time.time()))
        given = [Metric(name, value, stamp, step) for name, value in metrics.items() if value is not None]
        self.client.log_batch(run, metrics=given)

    def log_curve(self, run: str, name: str, curve: Sequence[tuple[int, float]], seconds: float) -> None:
        """Log a finished curve, spread evenly over the `seconds` that it took: the UI plots against time."""
        now, pace = time.time(), seconds / max(len(curve), 1)
        points = [
            Metric(name, value, int(1000 * (now - seconds + pace * number)), step)
            for number, (step, value) in enumerate(curve, 1)
        ]
        self.client.log_batch(run, metrics=points)

    def log_files(self, run: str, paths: Iterable[str | Path]) -> None:
        for path in paths:
            self.client.log_artifact(run, str(path))

    def log_model(self, run: str, name: str, model_file: Path, params: Mapping[str, Any]) -> None:
        """Log a model file as a model from code, which takes raw texts."""
        from mlflow.models import ModelSignature
        from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

        signature = ModelSignature(
            inputs=Schema([ColSpec("string")]), params=ParamSchema([ParamSpec("output", "string", "vectors")])
        )
        here = Path(__file__).parent
        # MLflow warns without an example input, from which it would infer the signature given here.
        with self._active(run), TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            unneeded = ignore_patterns("__pycache__", "workflow", "report")
            code = copytree(here.parent, Path(scratch, "textsmm"), ignore=unneeded)
            mlflow.pyfunc.log_model(
                name=name,
                python_model=str(here / "served_model.py"),
                artifacts={"model": str(model_file)},
                code_paths=[str(code)],
                signature=signature,
                params={key: str(value) for key, value in params.items()},
                pip_requirements=[f"{need}=={version(need)}" for need in _SERVING_NEEDS.split()],
            )

    def model_folder(self, run: str) -> str:
        """The URI under which a run's model file lies, be it a logged model's or a plain artifact."""
        found = self.client.get_run(run)
        for output in found.outputs.model_outputs if found.outputs else []:
            with suppress(mlflow.MlflowException):  # The user may have deleted it.
                return f"{self.client.get_logged_model(output.model_id).artifact_location}/artifacts"
        return str(found.info.artifact_uri)

    @contextmanager
    def _active(self, run: str) -> Iterator[None]:
        """Logging a model goes by MLflow's global state, which is put back afterwards. This ends the run."""
        before = store.server_uri()
        mlflow.set_tracking_uri(self.uri)
        try:
            with mlflow.start_run(run):
                yield
        finally:
            mlflow.set_tracking_uri(before)  # type: ignore[arg-type]


def _identity(pid: int) -> str:
    """A process's id with its age at boot, since ids are reused. Empty if it has ended."""
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        if process.status() != psutil.STATUS_ZOMBIE:
            return f"{pid} {process.create_time() - psutil.boot_time():.1f}"
    return ""


def record_stage(root: Path, events: Iterator[dict[str, Any]]) -> None:
    """Write the events of one `stage_log` to a run. If they just stop, the stage was killed."""
    opening = next(events)
    experiment = Experiment(root, store.STAGES_EXPERIMENT)
    run = experiment.start(opening["name"], opening["tags"])
    _say_idle()
    status = "KILLED"
    for event in events:
        match event:
            case {"params": params}:
                experiment.log_params(run, params)
            case {"tags": tags}:
                for name, value in tags.items():
                    experiment.client.set_tag(run, name, value)
            case {"metrics": metrics, "step": step, "time": when}:
                experiment.log_metrics(run, metrics, step, when)
            case {"artifacts": paths}:
                experiment.log_files(run, paths)
            case {"status": status}:
                break
    experiment.client.set_terminated(run, status)


def _say_idle() -> None:
    """The stage waits for the end of this process's output."""
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())


def main(arguments: Sequence[str]) -> None:
    with store.optional_tracking():
        record_stage(Path(arguments[0]), map(json.loads, sys.stdin))
    os._exit(0)  # The stage is waiting, and unloading MLflow takes a while.


if __name__ == "__main__":
    main(sys.argv[1:])
