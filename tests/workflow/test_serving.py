"""The logged model, behind MLflow's own parsing of a request."""

import json
import socket
import subprocess
import sys
import urllib.request
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import textsmm
from textsmm.cli import main
from textsmm.workflow.tracking import mlflow


def logged(project, entry, **corpus):
    """The folder of the entry's logged model."""
    project.set(corpus={"source": "corpus.csv", **corpus}, models={"entry": entry}).run("report", "publish")
    return (project / project.runs()[0]["tags"]["model_file"]).parents[1]


def server(folder):
    from mlflow.pyfunc.scoring_server import invocations

    model = mlflow.pyfunc.load_model(str(folder))

    def ask(body, output="labels"):
        kind = "text/csv" if isinstance(body, str) else "application/json"
        data = body if isinstance(body, str) else json.dumps(body | {"params": {"output": output}})
        return json.loads(invocations(data, kind, model, None).response)["predictions"]

    return ask


def test_it_reads_its_own_column_and_keeps_every_row(project):
    ask = server(logged(project, project.smm))
    model = textsmm.load(project / "data/models/entry/model.smm")
    a, b, c = (row["text"] for row in project.planted_rows(3))
    cells, labels = [a, None, b, "", "NA", c], ["a", None, "b", None, None, "c"]
    rows = [{"id": number, "text": cell, "author": c} for number, cell in enumerate(cells)]
    for body in (
        {"inputs": cells},
        {"instances": cells},
        {"inputs": {"id": list(range(6)), "text": cells}},
        {"instances": rows},
        {"dataframe_records": rows},
        {"dataframe_split": {"columns": ["any name"], "data": [[cell] for cell in cells]}},
    ):
        assert ask(body) == labels, body
    assert ask({"inputs": a}) == ask({"inputs": {"id": 1, "text": a}}) == ["a"]
    assert ask({"inputs": [2024, 7]}) == [None, None]
    assert ask({"inputs": []}) == ask({"dataframe_records": []}, "vectors") == []

    texts = [cell or "" for cell in cells]
    table = "id,text\n" + "".join(f"{number},{text}\n" for number, text in enumerate(texts))
    np.testing.assert_allclose(ask(table), model.transform(texts), rtol=1e-5, atol=1e-6)
    assert len(ask("id,text\n1,\n2,NA\n")) == 2
    shares = ask({"dataframe_records": rows}, "probabilities")
    np.testing.assert_allclose([[row[name] for name in "abc"] for row in shares], model.predict_proba(texts))

    with pytest.raises(mlflow.MlflowException, match=r"id, body.*text"):
        ask({"dataframe_records": [{"id": 1, "body": a}]})
    with pytest.raises(mlflow.MlflowException, match="vectors, labels, probabilities"):
        ask({"inputs": [a]}, "label")


def test_several_columns_are_joined_as_in_training(project):
    rows = project.planted_rows()
    project.write_corpus([{"title": row["text"][:60], "body": row["text"][60:], **row} for row in rows])
    ask = server(logged(project, {"kind": "tfidf"}, text_column=["title", "body"]))
    asked = [{"body": None, "title": rows[0]["text"]}, {"body": rows[1]["text"], "title": None}]
    assert ask({"dataframe_records": asked}) == ["a", "b"]
    vectors = textsmm.load(project / "data/models/entry/model.smm").transform([r["text"] for r in rows[:2]])
    np.testing.assert_allclose(ask({"dataframe_records": asked}, "vectors"), vectors.toarray(), rtol=1e-6)


@pytest.mark.parametrize("installed", [True, False])
def test_the_logged_source_serves_only_where_the_package_is_not_installed(project, installed):
    folder, package = logged(project, project.lsa), Path(textsmm.__file__).parent
    script = (
        "import sys, mlflow; from pathlib import Path\n"
        f"sys.path[:] = [p for p in sys.path if {installed} or not Path(p, 'textsmm/files.py').exists()]\n"
        "labels = mlflow.pyfunc.load_model(sys.argv[1]).predict(sys.argv[2:], {'output': 'labels'})\n"
        "import textsmm; print(*labels, textsmm.__path__[0])"
    )
    text = project.planted_rows(1)[0]["text"]
    printed = subprocess.check_output([sys.executable, "-c", script, folder, text], text=True)
    assert printed.strip() == f"a {package if installed else folder / 'artifacts/textsmm'}"


def test_each_registered_file_is_the_next_version_and_answers_as_the_file_does(project, capsys, monkeypatch):
    texts, names = [row["text"] for row in project.planted_rows(3)], ["textsmm", "v2: final.smm"]
    with chdir(project.folder):
        assert main(["refit", "lsa", "-o", names[0]]) == 0
        assert main(["fit", "corpus.csv", "-o", names[1], "--kind", "lsa", "-k", "2"]) == 0
        for version, name in enumerate(names, 1):
            assert main(["register", name, "labeller"]) == 0
            assert capsys.readouterr().out.endswith(f"as models:/labeller/{version}.\n")
        assert main(["register", names[0], "a/b"]) == 1 and "Invalid model name" in capsys.readouterr().err
        assert main(["register", "corpus.csv", "labeller"]) == 1
    assert [run["status"] for run in project.runs("textsmm-stages")] == ["FINISHED"] * 2
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{project / 'mlflow.db'}")
    for version, name in enumerate(names, 1):
        served = mlflow.pyfunc.load_model(f"models:/labeller/{version}")
        np.testing.assert_array_equal(served.predict(texts), textsmm.load(project / name).transform(texts))
        assert served.predict(texts, {"output": "labels"}) == ["a", "b", "c"]


def test_what_cannot_be_shipped_is_refused_before_anything_starts(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sparse.save_npz("counts.npz", sparse.csr_array(np.eye(5, dtype=int) + 1))
    assert main(["fit", "counts.npz", "-o", "counts.smm", "--kind", "lsa", "-k", "2"]) == 0
    capsys.readouterr()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        serve = ["serve", "counts.smm", "--port", str(taken.getsockname()[1])]
        assert main(serve) == 1 and "choose another with --port" in capsys.readouterr().err
    assert main(serve) == 1 and "counts" in capsys.readouterr().err
    assert main(["register", "counts.smm", "labeller"]) == 1 and "no params.yaml" in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"counts.npz", "counts.smm"}


@pytest.mark.slow
def test_a_refitted_file_is_served_and_answers_the_request_that_is_printed(project):
    with chdir(project.folder):
        assert main(["refit", "lsa", "-o", "final.smm"]) == 0
    child, address = project.serve("textsmm", "serve", "final.smm")
    printed = "".join(child.stdout.readline() for _ in range(3))
    assert f"curl {address.removeprefix('http://')}/invocations" in printed
    body = printed.split("'")[-2].replace("Your text", project.planted_rows(2)[1]["text"]).encode()
    request = urllib.request.Request(f"{address}/invocations", body, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as response:
        assert json.load(response) == {"predictions": ["b"]}
    child.terminate()
    assert child.stdout.read() == "textsmm: interrupted\n" and child.wait() == 143
