"""Everything that talks to MLflow."""

import gc
import json
import re
import sqlite3
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from shutil import copytree, ignore_patterns
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from sqlalchemy.exc import SQLAlchemyError

from textsmm.errors import InputError
from textsmm.files import atomic_path
from textsmm.workflow import store

store.prepare_environment()  # MLflow reads these as it is imported.
gc.set_threshold(100_000)  # Collecting garbage as often as usual takes a fifth of the import.

import mlflow  # noqa: E402
from mlflow.entities import Metric, Param, Run, RunTag, ViewType  # noqa: E402

_NOT_FOR_SERVING = {"dvc", "gensim", "matplotlib"}


@contextmanager
def optional_tracking() -> Iterator[None]:
    """Turn a failure of the store into one line: results are on disk and can be logged later."""
    try:
        yield
    except (OSError, sqlite3.Error, SQLAlchemyError, mlflow.MlflowException) as error:
        if getattr(error, "error_code", None) == "INVALID_PARAMETER_VALUE":  # The store works, and we erred.
            raise
        cause = " ".join(str(error).split())[:200]
        print(f"warning: not logged to MLflow; the next `dvc repro` adds the rows ({cause})", file=sys.stderr)


def open_client(root: Path) -> mlflow.MlflowClient:
    """The project's store, or the server that MLFLOW_TRACKING_URI names."""
    if server := store.server_uri():
        try:
            return mlflow.MlflowClient(server)
        except mlflow.MlflowException as error:
            raise OSError(f"MLFLOW_TRACKING_URI: {error}") from error

    def client(path: Path) -> mlflow.MlflowClient:
        return mlflow.MlflowClient(store.database_uri(path))

    # Two processes that create the database at once can ruin it, and so can a kill halfway.
    with lock(root, "open"):
        if not (database := root / "mlflow.db").exists():
            with atomic_path(database) as draft:
                client(draft).search_experiments()
        store.follow_move(root)
        return client(database)


def read_row(root: Path, run: str) -> tuple[dict[str, str], dict[str, Any]]:
    """A row's params, and the contents of its JSON files by name."""
    try:
        client = open_client(root)
        params = client.get_run(run).data.params
        with TemporaryDirectory() as scratch:
            files = Path(client.download_artifacts(run, "", scratch)).glob("*.json")
            contents = {file.name: json.loads(file.read_bytes()) for file in files}
    except mlflow.MlflowException as error:
        raise InputError(f"MLflow: {error.message}") from error
    if "result.json" not in contents:
        raise InputError(f"run {run} is not a row of a model: take one from {store.experiment_name()}")
    return params, contents


def lock(root: Path, purpose: str) -> FileLock:
    return FileLock(root / ".dvc" / "tmp" / f"mlflow-{purpose}.lock")


class Experiment:
    """The experiment of the models' rows, or that of the `stages`."""

    def __init__(self, root: Path, *, stages: bool = False) -> None:
        self.client = open_client(root)
        with lock(root, "open"):
            self.id = self._open(store.experiment_name(stages=stages), root)

    def _open(self, name: str, root: Path) -> str:
        if found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage != "deleted":
                return str(found.experiment_id)
            # It holds on to its name, and to use it again would revive all of its runs.
            self.client.restore_experiment(found.experiment_id)
            self.client.rename_experiment(found.experiment_id, f"{name} (deleted {found.experiment_id})")
            self.client.delete_experiment(found.experiment_id)
        # Without the kind, the UI opens in its GenAI mode, which shows no runs.
        tags = dict([("mlflow.experimentKind", "custom_model_development"), store.scores_view()])
        return self.client.create_experiment(
            name, None if store.server_uri() else store.artifact_uri(root), tags
        )

    def runs(self, query: str) -> Iterator[Run]:
        """Newest first, with those that were deleted."""
        token = None
        while True:
            page = self.client.search_runs([self.id], query, ViewType.ALL, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def write(self, run: store.RunRecord, files: Iterable[Path] = (), skip: int = 0) -> str:
        """Make the run, or add to it where it was begun, and return its id. `skip` points are there."""
        found = next(self.runs(f"tags.`run.key` = '{run.key}'"), None) or self.client.create_run(
            self.id, _ms(run.started), {**run.tags, "run.key": run.key}, run.name
        )
        run_id = str(found.info.run_id)
        if found.info.lifecycle_stage == "active":
            self.client.log_batch(
                run_id,
                [Metric(name, value, _ms(when), step) for name, value, when, step in run.points[skip:]],
                [Param(*pair) for pair in run.params.items()],
                [RunTag(*pair) for pair in run.tags.items()],
            )
            for file in files:
                self.client.log_artifact(run_id, str(file))
            if run.status != "RUNNING":
                self.client.set_terminated(run_id, run.status, _ms(run.ended))
        return run_id

    def log_model(self, run: str, name: str, model_file: Path, params: Mapping[str, str]) -> str:
        """Log a model file as a model from code, which takes raw texts, and return the file's URI."""
        from mlflow.models import ModelSignature
        from mlflow.types import ParamSchema, ParamSpec

        # With a schema of its input, MLflow would cut or refuse a table before the model saw it.
        signature = ModelSignature(params=ParamSchema([ParamSpec("output", "string", "vectors")]))
        here = Path(__file__).parent
        # MLflow warns without an example input, from which it would infer the signature given here.
        with self._active(run), TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            unneeded = ignore_patterns("__pycache__", "workflow", "report")
            package = copytree(here.parent, Path(scratch, "textsmm"), ignore=unneeded)
            logged = mlflow.pyfunc.log_model(
                name=re.sub(r"[^\w=-]", "_", name),
                python_model=str(here / "served_model.py"),
                artifacts={"model": str(model_file), "package": str(package)},
                signature=signature,
                params=dict(params),
                pip_requirements=list(_serving_needs()),
            )
        return (
            f"{self.client.get_logged_model(logged.model_id).artifact_location}/artifacts/{model_file.name}"
        )

    @contextmanager
    def _active(self, run: str) -> Iterator[None]:
        """Logging a model goes by MLflow's global state, which is put back afterwards."""
        before = store.server_uri()
        mlflow.set_tracking_uri(self.client.tracking_uri)
        try:
            mlflow.start_run(run)
            yield
        finally:
            mlflow.end_run("RUNNING")  # The row is not whole yet.
            mlflow.set_tracking_uri(before)  # type: ignore[arg-type]


def _serving_needs() -> Iterator[str]:
    """The package's own requirements, pinned. It is not on PyPI, so its source goes with the model."""
    names = {re.split(r"[^\w.-]", need)[0] for need in requires("textsmm") or () if "extra ==" not in need}
    for name in sorted(names - _NOT_FOR_SERVING):
        with suppress(PackageNotFoundError):  # It is for another system.
            yield f"{name}=={version(name)}"


def _ms(seconds: float) -> int:
    return int(1000 * seconds)
