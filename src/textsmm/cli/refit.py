"""`textsmm refit`: from a result of the pipeline to a model file that has seen every document."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from textsmm.cli.flags import output_option
from textsmm.cli.outputs import check_model_output, save_model


def run(
    name: Annotated[str, Argument(metavar="NAME", help="An entry, a sweep point or an MLflow run id.")],
    output: Annotated[Path, output_option("The model file to write, such as model.smm.")],
) -> None:
    from textsmm.workflow.refit import refit

    check_model_output(output)
    save_model(refit(name), output)
