"""Whatever stops a command's write, the earlier result stays, nothing else does, and the cause is named."""

import os
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

# Each command, with the file that it writes last.
COMMANDS = [
    "classify m.smm c.csv -o out.csv",
    "classify m.smm c.csv -o out.parquet",
    "topics m.smm c.csv -o out.csv",
    "topics m.smm c.csv --by label --shares out.parquet",
    "topics --save m.smm c.csv",
    "search m.smm c.csv --queries c.csv --index kept.index -o out.csv",
    "search m.smm c.csv a1 --index out.index",
    "duplicates c.csv -o out.parquet",
    "explore c.csv -m m.smm -o out.html",
]


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.name != "kept.index"}


@pytest.fixture(params=COMMANDS)
def command(request, run, corpus, model):
    shutil.copy(model, "m.smm")
    shutil.copy(corpus, "c.csv")
    words = request.param.split()
    if "kept.index" in words:
        assert run(*words).status == 0
    if words[-1].startswith("out."):
        Path(words[-1]).write_text("textsmm index\n")  # Only an index may be replaced by one.
    return words


@contextmanager
def room_for(n_bytes):
    """Writes fail past this size, as they do on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_full_disk(run, command, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = contents()
    with room_for(500):
        status, _, err = run(*command)
    place, _, cause = err.splitlines()[-1].removeprefix("textsmm: error: ").partition(": ")
    assert (status, cause) == (1, "File too large")
    assert place in (*command, str(tmp_path))
    assert contents() == before


def test_ctrl_c_as_the_draft_is_finished(run, command, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    before = contents()
    monkeypatch.setattr(os, "fsync", interrupt)
    assert run(*command).status == 130
    assert contents() == before
