"""The package works away from its checkout, installed from a wheel and from a Git URL."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

ROOT = Path(__file__).resolve().parents[1]
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a Git checkout"),
]


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


def copy_of_checkout(folder):
    """A repository of the work tree as it stands, committed or not."""
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", "--force", ".", cwd=folder)
    run(
        "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Copy", cwd=folder
    )
    return folder


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_package_runs_the_commands_and_the_pipeline(route, tmp_path):
    source, venv, work = copy_of_checkout(tmp_path / "source"), tmp_path / "venv", tmp_path / "my work"
    python = venv / "bin" / "python"
    run(sys.executable, "-m", "venv", venv)
    if route == "wheel":
        run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
    package = next(tmp_path.glob("*.whl")) if route == "wheel" else f"git+{source.as_uri()}"
    run(python, "-m", "pip", "install", "--no-deps", package)
    shutil.rmtree(source)
    # The dependencies are borrowed. Their own .pth files, such as the editable install's, are not read.
    (site,) = venv.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-c", "import textsmm; print(textsmm.__file__)", cwd=tmp_path).startswith(str(venv))

    work.mkdir()
    random, labels = np.random.default_rng(0), list("abc" * 30)
    texts = [" ".join(f"{label}{n}" for n in random.integers(20, size=15)) for label in labels]
    pd.DataFrame({"text": texts, "label": labels}).to_csv(work / "corpus.csv", index=False)
    command = venv / "bin" / "textsmm"
    run(command, "fit", "corpus.csv", "-o", "model.smm", "-k", 5, cwd=work)
    run(command, "embed", "model.smm", "corpus.csv", "-o", "vectors.npy", cwd=work)
    assert np.load(work / "vectors.npy").any(axis=1).tolist() == [True] * 90
    run(command, "explore", "corpus.csv", "-o", "page.html", cwd=work)
    assert "Topics of corpus" in (work / "page.html").read_text(encoding="utf-8")
    run(command, "search", "model.smm", "corpus.csv", texts[7], "-o", "found.csv", cwd=work)
    assert pd.read_csv(work / "found.csv")["text"][0] == texts[7]

    run(command, "init", "project", cwd=work)
    project, yaml = work / "project", YAML()
    params = yaml.load(project / "params.yaml")
    params["corpus"]["source"] = "../corpus.csv"
    params["models"] = {"small": {"kind": "smm", "n_components": 5}}
    yaml.dump(params, project / "params.yaml")
    environment = {name: value for name, value in os.environ.items() if name != "MLFLOW_TRACKING_URI"}
    run(python, "-m", "dvc", "repro", cwd=project, env=environment)
    summary = pd.read_csv(project / "reports" / "summary.csv", index_col="model")
    assert summary.loc["small", "accuracy"] > 0.9
    assert (project / "mlflow.db").exists()
