import csv
from typing import NamedTuple

import numpy as np
import pytest

from textsmm.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def write_corpus():
    """Writes a CSV in which documents of the class `a` use the words a0, a1..., and likewise `b` and `c`."""

    def write(path, n_documents=60, n_words=12, extra=()):
        random = np.random.default_rng(0)
        rows = [
            (f"doc{i}", " ".join(f"{label}{n}" for n in random.integers(n_words, size=15)), label)
            for i, label in enumerate("abc" * (n_documents // 3))
        ]
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([("id", "text", "label"), *rows, *extra])
        return path

    return write


@pytest.fixture(scope="session")
def corpus(tmp_path_factory, write_corpus):
    extra = [("=cmd()", "a1 a2 \x1b[2J [bold]a3", "a"), ("blank", "", "b"), ("007", "unheard", "c")]
    return write_corpus(tmp_path_factory.mktemp("my données") / "corpus.csv", extra=extra)


@pytest.fixture(scope="session")
def model(corpus):
    path = corpus.with_name("model.smm")
    assert main(["fit", str(corpus), "-o", str(path), "-k", "4"]) == 0
    return path


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capsys.readouterr()
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return run
