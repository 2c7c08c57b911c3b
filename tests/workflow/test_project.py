import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from textsmm.errors import InputError
from textsmm.workflow.project import init_project, study_names

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.parametrize("study", [None, *study_names()])
def test_a_project_has_the_one_dvc_yaml_and_the_studys_params(tmp_path, study):
    assert all(path.exists() for path in init_project(tmp_path / "new", study))
    params = ROOT / (f"studies/{study}.yaml" if study else "params.yaml")
    assert (tmp_path / "new/params.yaml").read_bytes() == params.read_bytes()
    assert (tmp_path / "new/dvc.yaml").read_bytes() == (ROOT / "dvc.yaml").read_bytes()
    assert sys.executable in (tmp_path / "new/stage.sh").read_text()


@pytest.mark.parametrize("study", [None, *study_names()])
def test_a_projects_params_mention_nothing_that_only_the_checkout_has(tmp_path, study):
    init_project(tmp_path, study)
    assert not re.search(r"`make |docs/|\.md\b|\.venv|pip install", (tmp_path / "params.yaml").read_text())


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "dvc.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"already has dvc\.yaml"):
        init_project(tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("dvc.yaml", "mine")]


def test_an_unknown_study_lists_the_others(tmp_path):
    with pytest.raises(InputError, match="paper"):
        init_project(tmp_path, "../params")


def test_a_repository_is_made_only_where_none_would_track_the_project(tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / ".gitignore").write_text("ignored/\n")
    for name in ("tracked", "ignored"):
        init_project(tmp_path / name)
    assert [path.parent.name for path in tmp_path.glob("*/.git")] == ["ignored"]


def test_without_git_dvc_is_told_so(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    init_project(tmp_path)
    assert "no_scm = true" in (tmp_path / ".dvc/config.local").read_text()


@pytest.mark.slow
def test_a_built_wheel_makes_a_project_that_runs(project, tmp_path):
    """The wheel is built from the source archive, so that both are shown to be whole."""
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", tmp_path, ROOT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    env = {"PYTHONPATH": str(tmp_path / "site")}
    script = (
        "import textsmm.workflow.project as p; assert 'site' in p.__file__; p.init_project('made', 'paper')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | env, check=True)
    for name in ("params.yaml", "corpus.csv"):
        shutil.copy(project / name, tmp_path / "made")
    project.folder = tmp_path / "made"
    assert "report" in project.repro(env=env)
