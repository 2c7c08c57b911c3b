"""`textsmm init`: a folder in which `dvc repro` runs the pipeline."""

import shlex
from argparse import Namespace

from textsmm.workflow.project import init_project


def run(arguments: Namespace) -> None:
    init_project(arguments.folder, arguments.study)
    print(f"Made a project in {arguments.folder}. Its params.yaml names the corpus and the models. Next:")
    print(f"  cd {shlex.quote(str(arguments.folder))}\n  dvc repro\n  textsmm ui")
