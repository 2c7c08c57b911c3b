"""Making a pipeline project in a folder of its own."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from textsmm.errors import InputError
from textsmm.files import atomic_path

_SHARED_FILES = ("dvc.yaml", "stage.sh", ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore")
_CHECKOUT_PYTHON = '"${DVC_ROOT:-.}/.venv/bin/python"'


def _template() -> Path:
    """A wheel carries copies of the checkout's pipeline files; an editable install has the originals."""
    here = Path(__file__).resolve().parent
    return here / "template" if (here / "template").is_dir() else here.parents[2]


def study_names() -> list[str]:
    return sorted(path.stem for path in (_template() / "studies").glob("*.yaml"))


def init_project(folder: str | os.PathLike[str], study: str | None = None) -> list[Path]:
    """Write a project that is ready for `dvc repro`, and return its files.

    `study` names one of the params files under `studies/`. If any of the files is there already,
    nothing is written.
    """
    folder, template = Path(folder), _template()
    if study is not None and study not in study_names():
        raise InputError(f"there is no study named {study!r}: choose from {', '.join(study_names())}")
    sources = {"params.yaml": f"studies/{study}.yaml" if study else "params.yaml"}
    sources |= {name: name for name in _SHARED_FILES}
    if taken := [name for name in sources if os.path.lexists(folder / name)]:
        raise InputError(f"{folder} already has {', '.join(taken)}: choose another folder")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: choose a folder")

    for name, source in sources.items():
        text = (template / source).read_text(encoding="utf-8")
        with atomic_path(folder / name) as draft:
            draft.write_text(text.replace(_CHECKOUT_PYTHON, shlex.quote(sys.executable)), encoding="utf-8")
    _give_git(folder)
    return [folder / name for name in sources]


def _give_git(folder: Path) -> None:
    """DVC needs a Git repository that does not ignore the project, or to be told that there is none."""
    if shutil.which("git") is None:
        with (folder / ".dvc" / "config.local").open("a") as config:
            config.write("[core]\n    no_scm = true\n")
        return
    ignored = subprocess.run(["git", "check-ignore", "-q", "dvc.yaml"], cwd=folder, capture_output=True)
    if ignored.returncode != 1:  # 1: inside a repository, which would track it
        subprocess.run(["git", "init", "-q"], cwd=folder, capture_output=True, check=True)
