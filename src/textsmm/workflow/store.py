"""Where the MLflow store is, and the mending that an embedded one needs."""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

MODELS_EXPERIMENT = "textsmm"
STAGES_EXPERIMENT = "textsmm-stages"

# Every column in which MLflow keeps an absolute artifact path.
_PATH_COLUMNS = (
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
    ("experiments", "artifact_location"),
)


def prepare_environment() -> None:
    """Turn telemetry off, and give up on a silent server in seconds rather than minutes."""
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "5")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "1")


@contextmanager
def optional_tracking() -> Iterator[None]:
    """Turn any failure of the store into one line: results are on disk and can be logged later."""
    try:
        yield
    except Exception as error:
        cause = " ".join(str(error).split())[:200]
        print(f"warning: not logged to MLflow; the next `dvc repro` adds the rows ({cause})", file=sys.stderr)


def experiment_tags() -> dict[str, str]:
    # Without the kind, the UI opens in its GenAI mode, which shows no runs.
    return dict([("mlflow.experimentKind", "custom_model_development"), scores_view()])


def scores_view(corpus_key: str = "", *, labelled: bool = True) -> tuple[str, str]:
    """The experiment's tag that `table_link` opens. The table hides every metric and param without one."""
    # Few enough that the one to choose by is on a laptop's screen.
    scores = (
        ("validation_accuracy", "accuracy", "nmi") if labelled else ("validation_perplexity", "perplexity")
    )
    columns = {"metrics": scores, "params": ("gamma_used",), "tags": ("model_file",)}
    view = {
        "selectedColumns": [f"{group}.`{name}`" for group, names in columns.items() for name in names],
        "searchFilter": corpus_key and f"tags.`corpus.key` = '{corpus_key}'",
        "orderByKey": f"metrics.`{scores[0]}`",
        "orderByAsc": not labelled,
    }
    return "mlflow.sharedViewState.scores", json.dumps(view)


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
        query = "SELECT DISTINCT artifact_location FROM experiments WHERE name IN (?, ?)"
        new = artifact_uri(root)
        for (old,) in database.execute(query, (MODELS_EXPERIMENT, STAGES_EXPERIMENT)).fetchall():
            if old != new and old.endswith("/mlartifacts"):
                for table, column in _PATH_COLUMNS:
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1)"
                        f" WHERE substr({column}, 1, length(:old)) = :old",
                        {"old": old, "new": new},
                    )
