"""`textsmm serve`: a model file behind MLflow's scoring server."""

from textsmm.cli.flags import ModelFile
from textsmm.cli.ui import Port


def run(model_file: ModelFile, port: Port = 5002) -> None:
    from textsmm.workflow.shipping import serve

    serve(model_file, port)
