"""Any model file as an MLflow model: served from this process, or put in the project's registry."""

import json
import socket
from pathlib import Path

from textsmm.errors import InputError
from textsmm.workflow import store
from textsmm.workflow.layout import Layout


def serve(model_file: Path, port: int) -> None:
    """Answer MLflow's scoring protocol on 127.0.0.1 until stopped."""
    with listen(port) as listener:
        request = {"inputs": ["Your text"], "params": {"output": _chief_output(model_file)}}

        import uvicorn

        from textsmm.workflow.tracking import scoring_app

        server = uvicorn.Server(uvicorn.Config(scoring_app(model_file), log_level="warning"))
        print(
            f"Serving {model_file}. Ctrl-C stops it. Ask it from another terminal:\n"
            f"  curl 127.0.0.1:{port}/invocations -H 'Content-Type: application/json' \\\n"
            f"    -d '{json.dumps(request)}'",
            flush=True,
        )
        server.run([listener])


def register(model_file: Path, name: str) -> str:
    """Add the file as the next version of `name`, and return that version's URI."""
    layout = Layout.here()
    if not layout.params.exists():
        raise InputError("there is no params.yaml here: register a model in a project's folder")
    _chief_output(model_file)

    from textsmm.workflow.tracking import Experiment, reporting_failures

    with reporting_failures():
        stages = Experiment(layout.root, stages=True)
        run = store.RunRecord(f"register {name}", {"stage": "register"}, {"file": model_file.name})
        return f"models:/{name}/{stages.register_model(run, name, model_file)}"


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"port {port} cannot be used: choose another with --port (for make, PORT=)"
        ) from error


def _chief_output(model_file: Path) -> str:
    """What a client most likely wants. A model that cannot read texts is refused here, not at a request."""
    from textsmm.textmodel import load

    model = load(model_file)
    model.transform(["text"])
    return "labels" if model.classes else "vectors" if model.topics is None else "topics"
