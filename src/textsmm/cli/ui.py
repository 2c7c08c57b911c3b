"""`textsmm ui`: the MLflow UI for the project in the current folder."""

from argparse import Namespace

from textsmm.workflow.ui import serve_ui


def run(arguments: Namespace) -> None:
    serve_ui(arguments.port)
