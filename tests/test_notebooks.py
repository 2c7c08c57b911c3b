import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from ruamel.yaml import YAML

from textsmm.workflow.project import init_project

FOLDER = Path(__file__).parents[1] / "notebooks"
# What each notebook must have found by its last cell.
FINDINGS = {
    "1-the-model.ipynb": "min(found.accuracy for found in scores.values()) > 0.75",
    "2-comparing-runs.ipynb": "set(scores.index) == {'smm', 'lsa'} and len(curves.smm) > 1",
    "3-exploring-clusters.ipynb": "ami > 0.5",
}


def test_every_notebook_is_run_and_holds_no_output():
    assert {path.name for path in FOLDER.glob("*.ipynb")} == set(FINDINGS)
    for name in FINDINGS:
        cells = nbformat.read(FOLDER / name, as_version=4).cells
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def run_small_pipeline(project):
    init_project(project)
    params = YAML().load(project / "params.yaml")
    params["models"] = {kind: {"kind": kind, "n_components": 20} for kind in ("smm", "lsa")}
    YAML().dump(params, project / "params.yaml")
    subprocess.run([sys.executable, "-m", "dvc", "repro"], cwd=project, check=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", FINDINGS)
def test_notebook_runs_on_the_default_corpus(name, tmp_path, monkeypatch):
    for variable in ("MLFLOW_TRACKING_URI", "DVC_ROOT"):
        monkeypatch.delenv(variable, raising=False)
    for variable in ("DVC_SITE_CACHE_DIR", "IPYTHONDIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    project = tmp_path / "project"
    (project / "notebooks").mkdir(parents=True)
    if "runs" in name:
        run_small_pipeline(project)
    notebook = nbformat.read(FOLDER / name, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(f"print({FINDINGS[name]})"))
    NotebookClient(notebook, resources={"metadata": {"path": project / "notebooks"}}).execute()
    assert notebook.cells[-1].outputs[0].text.strip() == "True"
