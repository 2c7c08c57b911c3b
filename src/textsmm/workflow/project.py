"""Making a pipeline project in a folder of its own."""

import hashlib
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from textsmm.errors import InputError
from textsmm.files import atomic_path
from textsmm.workflow.guard import md5

_SHARED_FILES = ("dvc.yaml", "stage.sh", ".dvc/config", ".dvc/.gitignore", ".dvcignore", ".gitignore")
# The SHA-256 of the dvc.yaml that 0.2.0 gave its projects.
_EARLIER_PIPELINE = "df1eebbf0e84dca4653c7d5ee926e72223010f0dd3f18436a7ed3b9748467722"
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
    if taken := [name for name in (*sources, "dvc.lock") if os.path.lexists(folder / name)]:
        raise InputError(f"{folder} already has {', '.join(taken)}: choose another folder")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: choose a folder")

    for name, source in sources.items():
        text = (template / source).read_text(encoding="utf-8")
        with atomic_path(folder / name) as draft:
            draft.write_text(text.replace(_CHECKOUT_PYTHON, shlex.quote(sys.executable)), encoding="utf-8")
    _give_git(folder)
    return [folder / name for name in sources]


def upgrade_project(folder: Path) -> None:
    """Replace an earlier release's `dvc.yaml`, which lets DVC clear folders, unless it was edited."""
    pipeline = folder / "dvc.yaml"
    if "DVC_EXP_NAME" in os.environ or not pipeline.exists():
        return
    if hashlib.sha256(pipeline.read_bytes()).hexdigest() == _EARLIER_PIPELINE:
        with (folder / ".dvcignore").open("a", encoding="utf-8") as ignored:
            ignored.write(
                "\n" + (_template() / ".dvcignore").read_text(encoding="utf-8").partition("\n\n")[2]
            )
        with atomic_path(pipeline) as draft:
            shutil.copyfile(_template() / "dvc.yaml", draft)
        _lock_files_instead_of_folders(folder)
        print("Updated dvc.yaml, dvc.lock and .dvcignore, so that DVC leaves your files alone. Commit them.")


def _lock_files_instead_of_folders(project: Path) -> None:
    """Where `dvc.yaml` now names a folder's files, so that no stage runs again. The cache has them."""
    if not (path := project / "dvc.lock").exists():
        return
    lock = YAML().load(path)
    for name, stage in lock["stages"].items():
        if name.partition("@")[0] in ("preprocess", "cluster", "report"):
            files = sorted(filter(Path.is_file, project.glob(f"{stage['outs'][0]['path']}/*")))
            stage["outs"] = [
                {"path": file.relative_to(project).as_posix(), "hash": "md5", "md5": md5(file)}
                for file in files
            ] or stage["outs"]
    with atomic_path(path) as draft:
        YAML().dump(lock, draft)


def _give_git(folder: Path) -> None:
    """DVC needs a Git repository that does not ignore the project, or to be told that there is none."""
    if shutil.which("git") is None:
        with (folder / ".dvc" / "config.local").open("a") as config:
            config.write("[core]\n    no_scm = true\n")
        return
    ignored = subprocess.run(["git", "check-ignore", "-q", "dvc.yaml"], cwd=folder, capture_output=True)
    if ignored.returncode != 1:  # 1: inside a repository, which would track it
        subprocess.run(["git", "init", "-q"], cwd=folder, capture_output=True, check=True)
