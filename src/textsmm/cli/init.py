"""`textsmm init`: a folder in which `dvc repro` runs the pipeline."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from textsmm.workflow.project import init_project


def run(
    folder: Annotated[Path, Argument(metavar="DIR", help="Made if need be; nothing is overwritten.")],
    study: Annotated[str | None, Option(metavar="NAME", help="Start from a study, such as paper.")] = None,
) -> None:
    init_project(folder, study)
    print(f"Made a project in {folder}. Its params.yaml names the corpus and the models. Next:")
    print(f"  cd {shlex.quote(str(folder))}\n  dvc repro\n  textsmm ui")
