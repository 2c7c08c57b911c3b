"""Where the MLflow store is and what goes into it, none of which needs MLflow's slow import."""

import json
import os
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from uuid import uuid4

MODELS_EXPERIMENT = "textsmm"
_VIEW_TAG = "mlflow.sharedViewState.scores"
# Every column in which MLflow keeps an absolute artifact path.
_PATH_COLUMNS = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
    ("experiments", "artifact_location"),
)


@dataclass
class RunRecord:
    """A run, which is known by its `key`. Its metrics are `points` of (name, value, time, step)."""

    name: str
    tags: dict[str, str]
    params: dict[str, str] = field(default_factory=dict)
    points: list[tuple[str, float, float, int]] = field(default_factory=list)
    started: float = field(default_factory=time.time)
    ended: float = 0.0
    status: str = "RUNNING"
    key: str = field(default_factory=lambda: uuid4().hex)


def prepare_environment() -> None:
    """Turn telemetry off, and give up on a silent server in seconds rather than minutes."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "5")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")


def experiment_name(*, stages: bool = False) -> str:
    return (os.environ.get("MLFLOW_EXPERIMENT_NAME") or MODELS_EXPERIMENT) + "-stages" * stages


def scores_view(
    search: str = "", *, labelled: bool = True, several: bool = False, judged: bool = False
) -> tuple[str, str]:
    """The experiment's tag that `table_link` opens. The table hides every metric and param without one."""
    score = "accuracy" if labelled else "perplexity"
    tested = ["micro_f1", "macro_f1"] if several else [score, *["nmi"] * labelled]
    names = [f"validation_{score}", *tested]
    searched = ["validation_ndcg_at_10", "combined_ndcg_at_10", "ndcg_at_10"] * judged
    metrics = [f"metrics.`{name}`" for name in (names + searched if labelled else searched + names)]
    view = {
        "selectedColumns": [*metrics, "params.`gamma_used`", "tags.`model_file`"],
        # The one to choose by comes first, or it is off a laptop's screen.
        "columnOrder": metrics,
        "columnWidths": {metrics[0]: 185},
        "searchFilter": search,
        "orderByKey": metrics[0],
        "orderByAsc": not (labelled or judged),
    }
    return _VIEW_TAG, json.dumps(view)


def table_link(experiment_id: str) -> str:
    """The UI's table of runs, with the scores in view."""
    return f"#/experiments/{experiment_id}/runs?workflowType=machine_learning&viewStateShareKey=scores"


def server_uri() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def database_uri(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(path)).render_as_string()


def artifact_uri(root: Path) -> str:
    return (root / "mlartifacts").as_uri()


def follow_move(root: Path) -> None:
    """Point the artifact paths at `root`, in case the project was moved or copied there."""
    with closing(sqlite3.connect(root / "mlflow.db", timeout=60)) as database, database:
        query = (  # Only our experiments have the view.
            "SELECT artifact_location FROM experiments JOIN experiment_tags USING (experiment_id)"
            " WHERE key = ? AND artifact_location LIKE 'file:%/mlartifacts'"
        )
        new = artifact_uri(root)
        for old in {old for (old,) in database.execute(query, [_VIEW_TAG])} - {new}:
            for table, column in _PATH_COLUMNS:
                database.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                    f" WHERE substr({column}, 1, length(:old)) = :old",
                    {"old": old, "new": new},
                )
