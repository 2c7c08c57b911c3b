"""`python -m textsmm.workflow STAGE [NAME]`, which `dvc.yaml` runs through `stage.sh`."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import chdir

from textsmm.errors import InputError, interruption
from textsmm.workflow.layout import Layout
from textsmm.workflow.params import load_params
from textsmm.workflow.stages import Stages


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser("python -m textsmm.workflow", description="Run one stage of dvc.yaml.")
    commands = parser.add_subparsers(dest="stage", required=True)
    for stage in ("check", "preprocess", "report", "publish"):
        commands.add_parser(stage)
    for stage in ("train", "classify", "cluster", "sweep"):
        commands.add_parser(stage).add_argument(
            "key", help="an entry under `models`, or a point of the sweep"
        )
    given = vars(parser.parse_args(arguments))

    layout = Layout.here()
    try:
        stages = Stages(layout, load_params(layout.params))
        # Paths in the params mean the project's own files, which an experiment's copy may lack.
        with chdir(layout.root):
            getattr(stages, given.pop("stage"))(**given)
    except BaseException as error:
        if interruption(error):
            print("Interrupted. `dvc repro` goes on from the last finished stage.", file=sys.stderr)
            return 130
        if not isinstance(error, InputError | OSError | MemoryError):
            raise
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
