"""The MLflow UI for the project in the current folder."""

import os
import sys

from textsmm.errors import InputError
from textsmm.workflow import store
from textsmm.workflow.layout import Layout
from textsmm.workflow.shipping import listen
from textsmm.workflow.stage_log import send_stage_runs


def serve_ui(port: int = 5000) -> None:
    """Print the link to open, and become the server, on 127.0.0.1 only."""
    layout = Layout.here()
    if server := store.server_uri():
        raise InputError(f"MLFLOW_TRACKING_URI is set, so the runs are at {server}: open that, or unset it")
    if not layout.params.exists():
        raise InputError("there is no params.yaml here: start the UI in a project's folder")
    listen(port).close()

    from textsmm.workflow.tracking import Experiment

    models = Experiment(layout.root)
    send_stage_runs(layout.root)
    print(f"Open http://127.0.0.1:{port}/{store.table_link(models.id)}\nCtrl-C stops the server.", flush=True)
    # These serve GenAI features only: they start several processes, and fetch a list from the internet.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = os.environ["MLFLOW_ENABLE_AI_GATEWAY"] = "false"
    os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
    options = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    options += ["--backend-store-uri", models.client.tracking_uri, "--no-serve-artifacts"]
    options += ["--uvicorn-opts", "--log-level warning"]
    options += ["--default-artifact-root", store.artifact_uri(layout.root)]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options])
