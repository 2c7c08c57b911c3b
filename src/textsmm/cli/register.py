"""`textsmm register`: a model file into the MLflow registry of the project in the current folder."""

from typing import Annotated

from typer import Argument

from textsmm.cli.flags import ModelFile


def run(
    model_file: ModelFile,
    name: Annotated[str, Argument(metavar="NAME", help="The registered model, which gets a new version.")],
) -> None:
    from textsmm.workflow.shipping import register

    print(f"Registered {model_file} as {register(model_file, name)}.")
