"""`textsmm ui`: the MLflow UI for the project in the current folder."""

from typing import Annotated

from typer import Option

Port = Annotated[int, Option(min=1, max=65535, metavar="N", help="To listen on.")]


def run(port: Port = 5000) -> None:
    from textsmm.workflow.ui import serve_ui

    serve_ui(port)
