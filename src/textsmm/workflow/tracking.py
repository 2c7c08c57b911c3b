"""Everything that talks to MLflow."""

import json
import re
import sqlite3
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, requires, version
from pathlib import Path
from shutil import copyfile, copytree, ignore_patterns
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from sqlalchemy.exc import SQLAlchemyError

from textsmm.errors import InputError
from textsmm.files import atomic_path
from textsmm.workflow import store
from textsmm.workflow.layout import MODEL_FILE

store.prepare_environment()  # MLflow reads these as it is imported.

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


@contextmanager
def reporting_failures() -> Iterator[None]:
    """For a command that cannot go on without the store."""
    try:
        yield
    except (sqlite3.Error, SQLAlchemyError, mlflow.MlflowException) as error:
        raise InputError(f"MLflow: {error}") from error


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
    with reporting_failures():
        client = open_client(root)
        params = client.get_run(run).data.params
        with TemporaryDirectory() as scratch:
            files = Path(client.download_artifacts(run, "", scratch)).glob("*.json")
            contents = {file.name: json.loads(file.read_bytes()) for file in files}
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
        logged = self._log_model(run, name, model_file, params)
        return f"{logged.artifact_location}/artifacts/{MODEL_FILE}"

    def _log_model(self, run: str, name: str, model_file: Path, params: Mapping[str, str]) -> Any:
        with self._active(run), _packaging(model_file) as package:
            logged = mlflow.pyfunc.log_model(
                name=re.sub(r"[^\w=-]", "_", name), params=dict(params), **package
            )
        return self.client.get_logged_model(logged.model_id)

    def register_model(self, run: store.RunRecord, name: str, model_file: Path) -> str:
        """Log a model file under a run of its own, and return the version of `name` that it became."""
        try:
            self.client.create_registered_model(name)
        except mlflow.MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        run_id, status = self.write(run), "FAILED"
        try:
            logged = self._log_model(run_id, name, model_file, {})
            with self._active(run_id):
                added = self.client.create_model_version(
                    name, logged.model_uri, run_id, model_id=logged.model_id
                )
            status = "FINISHED"
        finally:
            self.client.set_terminated(run_id, status)
        return str(added.version)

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


def scoring_app(model_file: Path) -> Any:
    """The ASGI app that `mlflow models serve` would run on the logged file."""
    from mlflow.pyfunc import scoring_server

    with TemporaryDirectory() as scratch, _packaging(model_file) as package:
        mlflow.pyfunc.save_model(scratch, **package)
        return scoring_server.init(mlflow.pyfunc.load_model(scratch))


@contextmanager
def _packaging(model_file: Path) -> Iterator[dict[str, Any]]:
    """The arguments from which MLflow saves or logs a model file as a model from code."""
    from mlflow.models import ModelSignature
    from mlflow.types import ParamSchema, ParamSpec

    here = Path(__file__).parent
    # MLflow warns without an example input, from which it would infer the signature given here.
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        unneeded = ignore_patterns("__pycache__", "workflow", "report")
        package = copytree(here.parent, Path(scratch, "textsmm"), ignore=unneeded)
        # MLflow keeps the name, and would take one with a colon for a URI, or "textsmm" for the package.
        copy = copyfile(model_file, Path(scratch, MODEL_FILE))
        yield {
            "python_model": str(here / "served_model.py"),
            "artifacts": {"model": str(copy), "package": str(package)},
            # With a schema of its input, MLflow would cut or refuse a table before the model saw it.
            "signature": ModelSignature(params=ParamSchema([ParamSpec("output", "string", "vectors")])),
            "pip_requirements": list(_serving_needs()),
        }


def _serving_needs() -> Iterator[str]:
    """The package's own requirements, pinned. It is not on PyPI, so its source goes with the model."""
    names = {re.split(r"[^\w.-]", need)[0] for need in requires("textsmm") or () if "extra ==" not in need}
    for name in sorted(names - _NOT_FOR_SERVING):
        with suppress(PackageNotFoundError):  # It is for another system.
            yield f"{name}=={version(name)}"


def _ms(seconds: float) -> int:
    return int(1000 * seconds)
