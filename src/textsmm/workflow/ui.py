"""The MLflow UI for the project in the current folder."""

import json
import os
import socket
import sys
from urllib.parse import urlencode

from textsmm.errors import InputError
from textsmm.workflow import store
from textsmm.workflow.layout import Layout

_COLUMNS = (
    "metrics.`accuracy`",
    "metrics.`nmi`",
    "metrics.`validation_accuracy`",
    "metrics.`fit_seconds`",
    "params.`kind`",
    "params.`n_components`",
    "params.`penalty`",
    "params.`gamma`",
    "attributes.`Models`",
)


def runs_link(address: str, experiment_id: str) -> str:
    """The table of models, with the columns that the UI would otherwise hide."""
    query = urlencode({"workflowType": "machine_learning", "selectedColumns": json.dumps(_COLUMNS)})
    return f"{address.rstrip('/')}/#/experiments/{experiment_id}/runs?{query}"


def serve_ui(port: int = 5000) -> None:
    """Print the link to open, and become the server, on 127.0.0.1 only."""
    layout = Layout.here()
    if server := store.server_uri():
        raise InputError(f"MLFLOW_TRACKING_URI is set, so the runs are at {server}: open that, or unset it")
    if not layout.params.exists():
        raise InputError("there is no params.yaml here: start the UI in a project's folder")
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"port {port} cannot be used: choose another with --port or PORT=") from error

    from textsmm.workflow.tracking import Experiment

    models = Experiment(layout.root, store.MODELS_EXPERIMENT)
    print(f"Open {runs_link(f'http://127.0.0.1:{port}', models.id)}\nCtrl-C stops the server.", flush=True)
    # The job runner serves GenAI features only, and starts several processes.
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    options = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    options += ["--backend-store-uri", models.uri, "--no-serve-artifacts"]
    options += ["--default-artifact-root", store.artifact_uri(layout.root)]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", "server", *options])
