"""`textsmm ui`: the MLflow UI for the project in the current folder."""

from typing import Annotated

from typer import Option


def run(port: Annotated[int, Option(min=1, max=65535, metavar="N", help="To listen on.")] = 5000) -> None:
    from textsmm.workflow.ui import serve_ui

    serve_ui(port)
