import json
import re
import zipfile
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest
import typer
from pydantic import BaseModel, Field
from scipy import io
from typer.testing import CliRunner

import textsmm
from textsmm.cli.flags import validated, with_flags
from textsmm.corpus import CorpusOptions, VocabularyOptions, dataset, records
from textsmm.models import KINDS


def read_table(path):
    if str(path).endswith(".parquet"):
        return pd.read_parquet(path)
    return pd.read_csv(path, dtype={"id": str}, keep_default_na=False)


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(records, "BATCH_DOCUMENTS", 7)


def test_inspect(run, corpus):
    facts = json.loads(run("inspect", corpus, "--json").out)
    assert [facts[key] for key in ("documents", "classes", "words", "empty_documents")] == [63, 3, 36, 2]
    assert facts["class_sizes"] == {"a": 21, "b": 21, "c": 21}
    assert all(note in run("inspect", corpus).out for note in facts["notes"])
    columns = ["--text-column", "2", "--text-column", "id", "--label-column", "none", "--id-column", "none"]
    facts = json.loads(run("inspect", corpus, "--json", "--min-df", 1, *columns).out)
    assert facts["classes"] == 0
    assert facts["words"] > 96


def test_the_version_is_shown(run):
    assert run("--version") == (0, f"textsmm {version('textsmm')}\n", "")


def test_a_search_without_its_corpus_is_told_the_order(run, model):
    assert "after MODEL and CORPUS" in run("search", model, "a1").err


def test_every_option_of_the_reader_and_the_models_has_a_flag(run):
    kinds = (KINDS[kind].settings_class for kind in ("smm", "bayesian_smm", "supervised_smm"))
    fields = {name for schema in (CorpusOptions, VocabularyOptions, *kinds) for name in schema.model_fields}
    shown = run("fit", "--help").out
    missing = {name for name in fields if f"--{name.replace('_', '-')}" not in shown}
    assert missing == {"source"}


@pytest.mark.parametrize("kind", ["smm", "bayesian_smm", "supervised_smm"])
def test_fit_each_kind(run, corpus, kind):
    result = run("fit", corpus, "-o", "new/m.smm", "-k", 3, "--kind", kind, "--test-size", 0.2)
    assert "test documents: " in result.out
    model = textsmm.load("new/m.smm")
    assert type(model.estimator).__name__.lower() == kind.replace("_", "")
    assert model.predict(["a1 a5", "c2 c3"]) == ["a", "c"]
    assert [path.name for path in Path("new").iterdir()] == ["m.smm"]


@pytest.mark.parametrize(
    "settings",
    [
        {"kind": "tfidf"},
        {"kind": "tfidf", "weighting": "log", "classifier": "naive_bayes"},
        {"kind": "lsa", "n_components": 3, "tune": True},
        {"n_components": 3, "classifier": "logistic", "postprocess": "best"},
        {"n_components": 3, "postprocess": "none", "penalty": None},
    ],
    ids=str,
)
def test_fit_gives_the_model_that_python_does(run, corpus, settings):
    flags = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={str(value).lower()}")
        for name, value in settings.items()
    ]
    assert run("fit", corpus, "-o", "m.smm", *flags).status == 0
    table, model = read_table(corpus), textsmm.load("m.smm")
    expected = textsmm.TextModel.fit(table["text"], table["label"], **settings)
    assert model.settings == expected.settings
    np.testing.assert_allclose(*(m.predict_proba(table["text"]) for m in (model, expected)), atol=1e-5)
    # Only the linear classifier knows the word that one document has.
    right = 62 if model.classifier.name == "linear" else 61
    assert f"Agrees with {right / 63:.2%}" in run("classify", "m.smm", corpus).err


def test_tuning_is_shown_and_leaves_given_flags_alone(run, corpus):
    lines = run("fit", corpus, "-o", "m.smm", "-k", 3, "--tune", "--penalty", "l2").err.splitlines()
    trials = [line.split(": ")[1] for line in lines if line.startswith("Trial")]
    assert len(trials) > 1
    assert not any("penalty" in trial for trial in trials)
    best = max(trials, key=lambda trial: float(trial.split()[-1].rstrip("%).")))
    assert f"Chose {best}" in lines


def test_folds_score_every_document_and_the_model_has_them_all(run, corpus, model):
    result = run("fit", corpus, "-o", "m.smm", "-k", 4, "--folds", 3)
    assert f"Accuracy on 63 documents, by cross-validation: {61 / 63:.2%}" in result.out
    assert Path("m.smm").read_bytes() == model.read_bytes()


def test_the_rivals_models_in_the_other_commands(run, corpus):
    run("fit", corpus, "-o", "lsa", "--kind", "lsa", "-k", 3)
    assert "63 vectors of 3 dimensions" in run("embed", "lsa", corpus, "-o", "v.npy", "--jobs", 1).out
    assert run("search", "lsa", corpus, "b1 b2", "-n", 1).out.split("\t")[2].startswith("b")
    run("fit", corpus, "-o", "tfidf", "--kind", "tfidf")
    assert "a dimension for each word" in run("embed", "tfidf", corpus, "-o", "v.npy").err


def test_fit_passes_its_options_on(run, corpus):
    Path("stop.txt").write_text("\ufeffa0\r\nA1\r\n", encoding="utf-8")
    paper = (
        "--penalty l1 --gamma 0.5 --lam 1e-2 --weighting counts --max-iter 3 --solver newton --seed 7 -k 2"
    )
    assert run("fit", corpus, "-o", "m.smm", "--stop-words", "stop.txt", *paper.split()).status == 0
    model = textsmm.load("m.smm")
    expected = {
        "penalty": "l1",
        "gamma": 0.5,
        "lam": 0.01,
        "max_iter": 3,
        "solver": "newton",
        "random_state": 7,
    }
    assert model.estimator.get_params().items() >= expected.items()
    assert {"a0", "a1", "a2"} & set(model.vocabulary) == {"a2"}


def test_fit_never_sees_test_documents(run, corpus, model):
    Path("test.csv").write_text("id,text,label\nx,secret a1 a2,b\ny,secret b1 b2,b\nz,secret c1,new\n")
    result = run("fit", corpus, "--test-source", "test.csv", "-o", "m.smm", "-k", 4)
    assert "Accuracy on 3 test documents: 33.33%" in result.out
    assert Path("m.smm").read_bytes() == model.read_bytes()


def test_fit_from_disk_gives_the_same_model(run, corpus, model, monkeypatch):
    monkeypatch.setattr(dataset, "IN_MEMORY_NONZEROS", 0)
    assert run("fit", corpus, "-o", "m.smm", "-k", 4).status == 0
    texts = ["a1 b2 b3", "c4"]
    np.testing.assert_allclose(*(textsmm.load(path).transform(texts) for path in ("m.smm", model)), atol=1e-3)


@pytest.mark.parametrize("name", ["v.npy", "v.csv", "v.parquet"])
def test_embed_writes_a_row_for_each_document_in_order(run, corpus, model, name, small_batches):
    result = run("embed", model, corpus, "-o", name)
    assert "vectors are zero: 2." in result.err
    source = read_table(corpus)
    if name == "v.npy":
        found = np.load(name)
    else:
        table = read_table(name)
        escaped = source["id"].replace("=cmd()", "'=cmd()") if name == "v.csv" else source["id"]
        assert table.pop("id").tolist() == escaped.tolist()
        found = table.to_numpy()
    expected = textsmm.load(model).transform(source["text"])
    np.testing.assert_allclose(found, expected, atol=1e-3 * abs(expected).max())


def test_embed_carries_the_inputs_columns(run, corpus, model, small_batches):
    kept = ("--keep-columns", "label", "--keep-columns", "id")
    run("embed", model, corpus, "-o", "v.parquet", *kept)
    table, source = read_table("v.parquet"), read_table(corpus)
    assert table["label"].tolist() == source["label"].tolist()
    assert table["input_id"].tolist() == table["id"].tolist()
    assert "holds only the vectors" in run("embed", model, corpus, "-o", "v.npy", *kept).err


def test_columns_stay_with_their_rows_on_the_way_to_a_cluster(corpus, model, tmp_path):
    from textsmm.cli.embed import _on_cluster

    whole = textsmm.read_corpus(corpus, keep_columns="label")
    ((batch, vectors),) = _on_cluster(textsmm.load(model), [whole, whole], tmp_path)
    assert (batch.ids, batch.columns) == (2 * whole.ids, {"label": 2 * whole.columns["label"]})
    assert len(vectors) == 2 * len(whole)


def test_ready_counts_are_aligned_and_can_be_searched(run, corpus, model):
    loaded, texts = textsmm.load(model), read_table(corpus)["text"]
    io.mmwrite("counts.mtx", loaded.counts(texts)[:, ::-1])
    Path("vocab.txt").write_text("\n".join(loaded.vocabulary[::-1]))
    assert run("embed", model, "counts.mtx", "-o", "v.npy").status == 0
    np.testing.assert_array_equal(np.load("v.npy"), loaded.transform(texts))
    assert "also an input" in run("fit", "counts.mtx", "-o", "vocab.txt").err
    assert "no classifier" in run("fit", "counts.mtx", "-o", "m.smm", "-k", 3).out
    assert len(run("search", "m.smm", "counts.mtx", "B1 b2").out.splitlines()) == 10
    assert "has no classifier" in run("classify", "m.smm", "--text", "a1").err


def test_topics(run, corpus, model):
    result = run("topics", model, corpus, "-n", 3, "--words", 4, "-o", "t.csv")
    headings = [line.split(": ")[1] for line in result.out.splitlines() if line.startswith("Cluster")]
    assert sorted("".join(word[0] for word in line.split(", ")) for line in headings) == [
        "aaaa",
        "bbbb",
        "cccc",
    ]
    clusters = read_table("t.csv")["cluster"].tolist()
    assert clusters[:60] == clusters[:3] * 20
    assert (sorted(clusters[:3]), clusters[61:]) == (["1", "2", "3"], ["", ""])
    assert "Chose 3 clusters" in run("topics", model, corpus).err
    nearest = run("topics", model, "--word", "b3", "--words", 3).out.splitlines()
    assert [line.split("\t")[1][0] for line in nearest] == ["b"] * 3


def test_classify(run, corpus, model, small_batches):
    printed = run("classify", model, "--text", "b4 b4 b4 xyzzy", "--text", "xyzzy").out.splitlines()
    chance = textsmm.load(model).predict_proba(["b4 b4 b4 xyzzy"]).max()
    assert printed[0] == "id\tlabel\tprobability\twords\tknown" and printed[2] == "2\t\t\t\t0.00"
    assert re.fullmatch(f"1\tb\t{chance:.3f}\tb4(, b4 b4)?\t0.75", printed[1])
    result = run("classify", model, corpus, "-o", "c.csv")
    assert "no label: 1." in result.err
    assert f"Agrees with {62 / 63:.2%}" in result.err
    table = read_table("c.csv")
    assert table["label"].tolist() == [*"abc" * 20, "a", "", "c"]
    np.testing.assert_allclose(table[["p(a)", "p(b)", "p(c)"]].sum(axis=1), 1)
    assert (table["words"].str[:1] == table["label"])[:60].all() and table["words"].iloc[-1] == "unheard"


def test_init_overwrites_nothing(run):
    assert "dvc repro" in run("init", "my project").out
    Path("my project/params.yaml").write_text("mine")
    assert run("init", "my project").status == 1
    assert Path("my project/params.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "Missing command"),
        ("fit CORPUS", "--output"),
        ("fit missing.csv -o m", "no file or folder"),
        ("fit CORPUS -o m -k 0", "--n-components"),
        ("fit CORPUS -o m -k 100000000", "GB of memory"),
        ("fit CORPUS -o m --gamma much", "--gamma: should be a valid number"),
        ("fit CORPUS -o m --lam nan", "--lam: should be"),
        ("fit CORPUS -o m --max-df 2", "--max-df"),
        ("fit CORPUS -o m --pattern (", "not a regular expression"),
        ("fit CORPUS -o m --encoding klingon", "klingon"),
        ("fit CORPUS -o m --text-column body", "body"),
        ("fit CORPUS -o m --stop-words klingon", "klingon"),
        ("fit CORPUS -o m --kind bayesian_smm --solver newton", "only for --kind smm"),
        ("fit CORPUS -o m --kind supervised_smm --label-column none", "two classes"),
        ("fit CORPUS -o m --label-weight 2", "only for --kind supervised_smm"),
        ("fit CORPUS -o m --kind tfidf -k 100", "--n-components is only for --kind smm or"),
        ("fit CORPUS -o m --classifier naive_bayes", "--classifier: naive_bayes cannot be used"),
        ("fit CORPUS -o m --workers 2 --scheduler x", "not allowed with"),
        ("fit CORPUS -o CORPUS", "also an input"),
        ("fit CORPUS -o .", "folder"),
        ("fit CORPUS -o CORPUS/m", "Not a directory"),
        ("embed MODEL CORPUS -o CORPUS", "also an input"),
        ("embed MODEL CORPUS -o v.txt", ".npy or .csv or .parquet"),
        ("embed MODEL missing.csv -o v.npy", "no file or folder"),
        ("embed CORPUS MODEL -o v.npy", "not a textsmm model"),
        ("embed missing.smm CORPUS -o v.npy", "missing.smm: No such file"),
        ("topics MODEL", "either"),
        ("topics MODEL --word unheard", "not one of"),
        ("search MODEL CORPUS zzzz", "none of the words"),
        ("search MODEL CORPUS a1 --index CORPUS", "must end in .index"),
        ("search MODEL CORPUS", "either"),
        ("search MODEL CORPUS --like nobody", "no document has the id"),
        ("duplicates CORPUS --threshold 0.1", "--threshold must"),
        ("classify MODEL CORPUS --text a1", "either"),
        ("init here --study nothing", "no study"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing(run, corpus, model, command, cause):
    before = corpus.read_bytes()
    result = run(
        *(word.replace("CORPUS", str(corpus)).replace("MODEL", str(model)) for word in command.split())
    )
    last = result.err.splitlines()[-1]
    assert result.status in (1, 2)
    assert last.startswith("textsmm: error: ")
    assert cause in last
    assert (list(Path().iterdir()), corpus.read_bytes()) == ([], before)


@pytest.mark.parametrize(
    "command",
    [
        "nothing",
        "fit CORPUS",
        "fit CORPUS -o m -k 0",
        "fit CORPUS -o m --penalty l3",
        "fit CORPUS -o m --max",
    ],
)
def test_wrong_arguments_have_their_own_status(run, corpus, command):
    result = run(*(corpus if word == "CORPUS" else word for word in command.split()))
    assert (result.status, result.out, len(result.err.splitlines())) == (2, "", 1)


def test_a_new_field_becomes_a_flag_and_only_given_flags_arrive():
    class Options(BaseModel):
        top_share: float = Field(default=0.5, description="Of the best")
        fold: bool = True
        loss: Literal["hinge"] | None = "hinge"
        columns: str | list[str] | None = None

    app, seen = typer.Typer(rich_markup_mode=None), []

    @app.command()
    @with_flags({"New": Options.model_fields})
    def command(**flags):
        seen.append(flags)

    assert "Of the best.  [default: 0.5]" in CliRunner().invoke(app, "--help").output
    CliRunner().invoke(app, "--no-fold --loss none --columns a --columns b")
    assert seen == [{"fold": False, "loss": "none", "columns": ["a", "b"]}]
    assert validated(Options, seen[0]) == Options(fold=False, loss=None, columns=["a", "b"])


def test_fit_replaces_only_a_model(run, corpus, model):
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr("model.json", '{"format": "layers-model"}')
    Path("notes.smm").write_text("my only copy")
    for name in ("other.zip", "notes.smm"):
        before = Path(name).read_bytes()
        assert "is not a model file" in run("fit", corpus, "-o", name).err
        assert Path(name).read_bytes() == before
    for earlier in (b"", model.read_bytes()[:500], model.read_bytes()):
        Path("m.smm").write_bytes(earlier)
        assert run("fit", corpus, "-o", "m.smm", "-k", 2).status == 0
        assert textsmm.load("m.smm").n_components == 2


def test_an_input_is_known_under_another_name(run, corpus, model):
    Path("link.csv").symlink_to(corpus)
    assert "also an input" in run("embed", model, "link.csv", "-o", corpus).err
    Path("docs").mkdir()
    for name in "abc":
        Path(f"docs/{name}.txt").write_text("some words")
    assert "also an input" in run("fit", "docs", "-o", "docs/a.txt").err


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_our_outputs_inside_a_folder_of_documents_are_not_documents(run, suffix):
    for name in ["a/1", "a/2", "b/3", "b/4"]:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"{name[0]}one {name[0]}two")
    for command in 2 * [
        ["fit", ".", "-k", 2, "-o", "model"],
        ["embed", "model", ".", "-o", "vectors.npy"],
        ["embed", "model", ".", "-o", f"a/vectors.{suffix}"],
        ["classify", "model", ".", "-o", f"test.{suffix}"],
        ["topics", "model", ".", "-o", f"topics.{suffix}"],
        ["search", "model", ".", "aone", "-o", f"found.{suffix}"],
    ]:
        assert run(*command).status == 0
        assert textsmm.read_corpus(".").ids == ["a/1", "a/2", "b/3", "b/4"]


@pytest.mark.parametrize(
    ("name", "content", "filled"),
    [
        ("a.txt", "\na1 a2\n\n  \nb1 b2\n\n", "010010"),
        ("a.csv", 'text\na1 a2\n\n""\nb1 b2\n""\n\n', "10010"),
        ("a.csv", "text,label\n,a\na1 a2,\n\n,\nb1 b2,b\n,b\n", "0110"),
        ("a.csv", "id,text\n1,a1 a2\n2,\n3,b1\n", "101"),
        ("a.jsonl", '{"text": null}\n\n{"text": "a1"}\n{}\n', "010"),
    ],
)
def test_empty_documents_keep_their_rows_and_spacing_is_announced(run, model, name, content, filled):
    Path(name).write_text(content)
    result = run("embed", model, name, "-o", "v.npy")
    assert "".join(str(int(row.any())) for row in np.load("v.npy")) == filled
    assert ("get no output row: 2, the first being row 4" in result.err) == ("label" in content)


@pytest.mark.slow
@pytest.mark.parametrize("embedding", ["ivector", "linear"])
def test_dask_workers_give_the_same_vectors(embedding, run, corpus, model, write_corpus, tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    assert run("fit", corpus, "-o", "m.smm", "-k", 4, "--embedding", embedding, "--workers", 2).status == 0
    corpus = write_corpus(tmp_path_factory.mktemp("many") / "corpus.csv", 3000)  # A few would stay here.
    local = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**local) as cluster:
        result = run("embed", "m.smm", corpus, "-o", "far.parquet", "--scheduler", cluster.scheduler_address)
        assert result.status == 0
        assert bool(cluster.scheduler.n_tasks) == (embedding == "ivector")
    far, source = read_table("far.parquet"), read_table(corpus)
    assert far.pop("id").tolist() == source["id"].tolist()
    expected = textsmm.load("m.smm").transform(source["text"])
    np.testing.assert_allclose(far, expected, atol=1e-3 * abs(expected).max())
    assert textsmm.load("m.smm").predict(source["text"]) == textsmm.load(model).predict(source["text"])
    assert sorted(path.name for path in Path().iterdir()) == ["far.parquet", "m.smm"]


def test_new_documents_are_read_from_the_columns_of_training(run, tmp_path):
    """The class shows in the subject alone, and the other columns look like labels and are not."""
    rows = [f"{label}1 {label}2,the same old words,{label}" for label in "ab" * 15]
    (tmp_path / "old.csv").write_text("\n".join(["subject,body,label", *rows]))
    columns = ["--text-column", "subject", "--text-column", "body"]
    assert run("fit", "old.csv", "-o", "m.smm", "-k", 2, *columns).status == 0
    for extra in (["priority"], ["priority", "channel"]):
        rows = [
            ",".join(["the same old words", f"{label}1 {label}2", *["low"] * len(extra)]) for label in "bab"
        ]
        (tmp_path / "new.csv").write_text("\n".join([",".join(["Body", "Subject", *extra]), *rows]))
        result = run("classify", "m.smm", "new.csv")
        assert [line.split()[1] for line in result.out.splitlines()[1:]] == list("bab")
        assert "Agrees" not in result.err
    (tmp_path / "other.csv").write_text("id,text\n1,b1 b2\n")
    refused = run("classify", "m.smm", "other.csv")
    assert (refused.status, refused.out) == (1, "")
    assert "subject" in refused.err
    assert run("classify", "m.smm", "other.csv", "--text-column", "text").out.split()[6] == "b"
