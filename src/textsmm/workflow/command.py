"""Running the stage that the command line names, with its outputs guarded and its errors in one line."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from textsmm.errors import InputError, interruption
from textsmm.report.outputs import EXPLORER_FILE, NO_EXPLORER
from textsmm.workflow.guard import Guard
from textsmm.workflow.layout import Layout
from textsmm.workflow.params import Params, load_params
from textsmm.workflow.stages import Stages

# `dvc.yaml` names these, and DVC fails a stage that leaves an output out.
_OPTIONAL_FILES = {
    "preprocess": {f"{n}.{part}": "None.\n" for n in ("texts", "columns") for part in ("utf8", "offsets")},
    "report": {EXPLORER_FILE: NO_EXPLORER},
}


def outputs(layout: Layout, params: Params) -> dict[tuple[str, ...], Path]:
    """The folder that each stage writes, by the stage's name and key."""
    of_entry = {"train": layout.trained, "classify": layout.model, "cluster": layout.clusters}
    return {
        ("check",): layout.fingerprints,
        ("preprocess",): layout.processed,
        **{(stage, key): folder(key) for stage, folder in of_entry.items() for key in params.models},
        **{("sweep", key): layout.model(key) for key in params.grid},
        ("report",): layout.reports,
    }


def run_stage(layout: Layout, stage: str, *key: str) -> None:
    params = load_params(layout.params)
    stages = Stages(layout, replace(params, corpus=layout.without_outputs(params.corpus)))
    if stage == "publish":
        stages.publish()
        return
    guard, folders = Guard(layout.workspace), outputs(layout, params)
    if (stage, *key) not in folders:
        raise InputError(f"params.yaml makes no stage named {'@'.join([stage, *key])}")
    if stage == "check":  # Before any work, and before DVC clears a folder, as an older dvc.yaml lets it.
        guard.own_files(*folders.values())
    with guard.replacing(folders[stage, *key]) as out:
        getattr(stages, stage)(*key, out)
        for name, stand_in in _OPTIONAL_FILES.get(stage, {}).items():
            if not (out / name).exists():
                (out / name).write_text(stand_in)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = ArgumentParser("python -m textsmm.workflow", description="Run one stage of dvc.yaml.")
    parser.add_argument("stage", choices=[name for name in vars(Stages) if not name.startswith("_")])
    parser.add_argument("key", nargs="*", help="an entry under `models`, or a point of the sweep")
    given, layout = parser.parse_args(arguments), Layout.here()
    try:
        # Paths in the params mean the project's own files, which an experiment's copy may lack.
        with chdir(layout.root):
            run_stage(layout, given.stage, *given.key)
    except BaseException as error:
        if interruption(error):
            print("Interrupted. `dvc repro` goes on from the last finished stage.", file=sys.stderr)
            return 130
        if not isinstance(error, InputError | OSError | MemoryError):
            raise
        print(f"error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    return 0
