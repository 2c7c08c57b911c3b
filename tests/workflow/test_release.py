"""A project folder that version 0.2.0 made and ran, which is taken from the repository's history."""

import io
import shutil
import subprocess
import sys
import tarfile
from contextlib import chdir
from pathlib import Path

import pytest

import textsmm
from textsmm.errors import InputError
from textsmm.workflow.refit import refit

pytestmark = pytest.mark.slow
ROOT = Path(__file__).resolve().parents[2]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_project_of_the_release_runs_on_with_its_rows_whole_and_the_users_files_safe(project, tmp_path):
    archive = shutil.which("git") and subprocess.run(
        ["git", "archive", "0d7b924"], cwd=ROOT, capture_output=True
    )
    if not archive or archive.returncode:
        pytest.skip("the release is not in this copy's Git history")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(tmp_path / "release", filter="data")
    release = {"PYTHONPATH": str(tmp_path / "release/src")}
    project.folder = tmp_path / "earlier"
    subprocess.run([sys.executable, "-m", "textsmm", "init", project.folder], env=release, check=True)
    project.write_corpus(project.planted_rows())
    project.set(models={"smm": project.smm}, sweep={"models": ["smm"], "gamma": [5]}).repro(env=release)
    rows, stage_runs = project.runs(), project.runs("textsmm-stages")
    artifacts, pipeline = contents(project / "mlartifacts"), (project / "dvc.yaml").read_text()
    assert len(rows) == 2 and "persist" not in pipeline

    files = [project.put("reports/draft.md"), project.put("data/models/smm/confusion.csv")]
    assert ": data/models/smm/confusion.csv, reports/draft.md. " in project.dvc("repro", fails=True)
    for file in files:
        assert file.read_text() == "mine"
        file.unlink()

    assert "train@smm" in project.repro()  # by its own dvc.yaml, which is brought up to date at the end
    assert project.runs()[:2] == rows and project.runs("textsmm-stages")[: len(stage_runs)] == stage_runs
    assert artifacts.items() <= contents(project / "mlartifacts").items()
    texts = [row["text"] for row in project.planted_rows(3)]
    for row in project.runs():
        assert textsmm.load(project / row["tags"]["model_file"]).predict(texts) == ["a", "b", "c"]
    assert (project / "dvc.yaml").read_text() == (ROOT / "dvc.yaml").read_text()
    assert project.repro() == set()
    with chdir(project.folder):
        assert refit(rows[1]["run_uuid"]).estimator.gamma_ == 5
        project.set(vocabulary={"ngrams": 2})
        with pytest.raises(InputError, match=r"had `vocabulary\.ngrams: 1`"):
            refit(rows[1]["run_uuid"])

    draft = project.put("reports/draft.md")
    project.dvc("checkout", "--force")
    assert "draft.md" in project.dvc("repro", "-sf", "report", fails=True) and draft.read_text() == "mine"
