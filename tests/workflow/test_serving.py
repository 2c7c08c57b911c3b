"""The logged model, behind MLflow's own parsing of a request."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import textsmm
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
