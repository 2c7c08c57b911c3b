"""Nothing that the pipeline did not write is deleted or replaced."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from dvc.repo import Repo
from ruamel.yaml import YAML

from textsmm.corpus import Dataset
from textsmm.workflow.command import outputs
from textsmm.workflow.guard import Guard
from textsmm.workflow.layout import Layout
from textsmm.workflow.params import load_params

SWEEP = {"models": ["lsa"], "seed": [1]}
# A user's file, and the stage whose folder it is in. Half of them have the name of one of ours.
PLACES = {
    "data/fingerprints/notes.txt": ["check"],
    "data/fingerprints/train/lsa": ["check"],
    "data/processed/a/b/.corpus.csv": ["preprocess"],
    "data/processed/dataset.json": ["preprocess"],
    "data/trained/lsa/vectors.npy": ["train", "lsa"],
    "data/models/lsa/old/model.smm": ["classify", "lsa"],
    "data/clusters/lsa/.draft-of-mine": ["cluster", "lsa"],
    "data/models/lsa-same-same-same-1/classify.json": ["sweep", "lsa-same-same-same-1"],
    "reports/ébauche 1.docx": ["report"],
    "reports/summary.csv": ["report"],
}


@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_users_file_stops_the_check_and_its_own_stage(project, capsys, after_a_run):
    project.set(sweep=SWEEP)
    if after_a_run:
        project.run("report")
    for name, stage in PLACES.items():
        file = project.put(name)
        for step in (["check"], stage):
            assert project.stage(*step) == 1 and f": {name}. " in capsys.readouterr().err
        assert file.read_text() == "mine"
        file.unlink()
    project.run("report")


def test_links_and_files_in_the_place_of_folders_are_the_users(project, capsys, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (project / "reports").mkdir()
    (project / "reports/folder").symlink_to(tmp_path / "elsewhere")
    (project / "reports/broken").symlink_to("nowhere")
    project.put("data/processed")
    assert project.stage("check") == 1
    assert ": data/processed, reports/broken, reports/folder. " in capsys.readouterr().err


def test_a_whole_corpus_is_named_in_one_line(project, capsys):
    for number in range(50):
        project.put(f"data/processed/{number:02}.txt")
    assert project.stage("check") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "data/processed/19.txt and 30 more" in line


def test_what_stands_in_nobodys_way_is_left_alone(project):
    index = "data/models/lsa/.model.smm.0a1b2c3d.index"
    names = ("reports/.DS_Store", "data/models/mine.pt", "data/models/x/a", index)
    kept = [project.put(name) for name in names]
    (empty := project / "reports/empty").mkdir()
    project.run("report").run("report")
    assert empty.is_dir() and [file.read_text() for file in kept] == ["mine"] * 4


def test_a_file_in_the_place_of_a_checkpoint_is_kept(project, capsys):
    file = project.set(models={"smm": project.smm}).put("data/checkpoints/smm.npz")
    assert project.stage("preprocess") == 0 and project.stage("train", "smm") == 1
    assert file.read_text() == "mine" and "smm.npz" in capsys.readouterr().err


def write(guard, folder, **files):
    with guard.replacing(folder) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


def test_own_files_are_replaced_and_stale_ones_removed_in_a_copy_too(tmp_path):
    write(Guard(tmp_path / "one"), tmp_path / "one/out", a="1", b="1")
    copy = shutil.copytree(tmp_path / "one", tmp_path / "two", copy_function=shutil.copy)
    write(Guard(copy), copy / "out", a="2", c="2")
    assert {file.name: file.read_text() for file in (copy / "out").iterdir()} == {"a": "2", "c": "2"}


def test_a_file_that_comes_while_a_stage_works_is_kept(tmp_path):
    guard, out = Guard(tmp_path), tmp_path / "out"
    write(guard, out, a="old")
    with pytest.raises(ValueError, match=r"out/a\. "), guard.replacing(out) as draft:
        (draft / "a").write_text("new")
        (out / "a").write_text("own")
    assert (out / "a").read_text() == "own"


KILLED_AFTER_ONE_MOVE = """
import os
from pathlib import Path
from textsmm.workflow.guard import Guard
move = Path.replace
Path.replace = lambda *paths: (move(*paths), os._exit(0))
with Guard(Path.cwd()).replacing(Path.cwd() / "out") as draft:
    for name in "ab":
        (draft / name).write_text("2")
"""


def test_a_kill_halfway_through_the_move_leaves_nothing_that_looks_foreign(tmp_path):
    guard, out = Guard(tmp_path), tmp_path / "out"
    write(guard, out, a="1", b="1")
    subprocess.run([sys.executable, "-c", KILLED_AFTER_ONE_MOVE], cwd=tmp_path, check=True)
    assert [file.read_text() for file in guard.own_files(out)] == ["2", "1"]
    write(guard, out, a="3")
    assert [path.name for path in tmp_path.glob("[!.]*/*")] == ["a"] and not any(tmp_path.glob(".draft*"))


@pytest.mark.parametrize(
    ("key", "path"),
    [
        ("source", "data/processed/corpus.csv"),
        ("source", "data/raw/../models"),
        ("source", "link/corpus.csv"),
        ("test_source", "reports/test.csv"),
        ("labels_file", "data/trained/x/labels.txt"),
    ],
)
def test_an_input_in_an_output_folder_is_refused(project, capsys, key, path):
    (project / "link").symlink_to("reports")
    project.set(corpus={"source": "corpus.csv", key: path})
    for stage in ("check", "preprocess"):
        assert project.stage(stage) == 1 and f"corpus.{key}: {path} is in " in capsys.readouterr().err


@pytest.mark.parametrize(("source", "folder"), [("data", "data/"), (".", "")])
def test_a_source_that_holds_the_outputs_does_not_read_them(project, source, folder):
    (project / "corpus.csv").unlink()
    for number, row in enumerate(project.planted_rows(60)):
        project.put(f"{folder}{row['label']}/{number}.txt", row["text"])
    project.set(corpus={"source": source}).run("report", "publish")
    fingerprint = (project / "data/fingerprints/corpus").read_text()
    dataset = Dataset.load(project.run() / "data/processed")
    assert (len(dataset), dataset.classes) == (60, ["a", "b", "c"])
    assert (project / "data/fingerprints/corpus").read_text() == fingerprint


def test_dvc_clears_no_folder_and_sees_all_of_our_files_and_no_others(project):
    """A new file that a stage writes needs a line in `dvc.yaml` or `.dvcignore`, or DVC would not keep it."""
    models = {
        "lsa": project.lsa,
        "bayes": project.smm | {"kind": "bayesian_smm"},
        "tfidf": {"kind": "tfidf"},
        "lm": {"kind": "ngram_lm"},
        "mgctm": {"kind": "mgctm", "n_components": 7, "shared_topics": 1},
    }
    sweep = {"models": ["lsa"], "n_components": [3], "postprocess": ["same", "none"]}
    project.set(models=models, sweep=sweep, report={"quoted": "paper"}).run("report")
    repo = Repo(str(project.folder))
    folders = outputs(Layout(project.folder, project.folder), load_params(project / "params.yaml")).values()
    outs = [Path(out.fs_path) for out in repo.index.outs]
    assert all(out.persist and out.exists for out in repo.index.outs)
    shared = (project / "reports", project / "data/processed", project / "data/clusters")
    assert all(out.is_file() for out in outs if any(map(out.is_relative_to, shared)))
    ours = set(Guard(project.folder).own_files(*folders)) - set(project.folder.glob("reports/figures/*"))
    for folder in {file.parent for file in ours} - {project / "data/fingerprints/sweep"}:
        project.put(folder / "mine.csv")
    seen = {Path(file) for out in outs if out.is_dir() for file in repo.dvcignore.find(repo.fs, str(out))}
    assert seen | set(filter(Path.is_file, outs)) == ours


@pytest.mark.slow
def test_no_way_of_running_dvc_costs_a_file(project):
    draft = project.put("reports/draft.md")
    assert "reports/draft.md" in project.dvc("repro", fails=True) and draft.read_text() == "mine"
    draft.unlink()
    project.repro()
    project.commit()
    names = (
        "data/fingerprints/notes",
        "data/processed/a/corpus.csv",
        "data/models/lsa/a",
        "reports/draft.md",
    )
    files = [project.put(name) for name in names]
    for command in (["repro"], ["repro", "-sf", "report"], ["exp", "run", "-S", "models.lsa.n_components=3"]):
        assert "reports/draft.md" in project.dvc(*command, fails=True)
        assert [file.read_text() for file in files] == ["mine"] * 4
    assert "draft" not in str(YAML().load(project / "dvc.lock"))

    # As after pulling a colleague's dvc.lock, and not yet the outputs that it names.
    lock = project / "dvc.lock"
    lock.write_text(re.sub("md5: ..", "md5: 00", lock.read_text()))
    files = [project.put(name) for name in (*names[1::2], "reports/figures/a.png", "data/clusters/lsa/a")]
    assert "reports/draft.md" in project.dvc("exp", "run", fails=True)
    assert [file.read_text() for file in files] == ["mine"] * 4
