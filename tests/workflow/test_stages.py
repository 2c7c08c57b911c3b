"""The stages, called in this process."""

import csv
import errno
import os
import shutil

import numpy as np
import pytest
from scipy import sparse

import textsmm
from textsmm.corpus import Dataset, DiskCounts, dataset
from textsmm.models.base import Model
from textsmm.report.ranking import standings
from textsmm.smm.fitting import solve
from textsmm.workflow import fingerprints, stored, training
from textsmm.workflow.layout import Layout
from textsmm.workflow.outputs import gather
from textsmm.workflow.params import load_params

SUPERVISED = {"kind": "supervised_smm", "n_components": 4, "max_iter": 10}


@pytest.fixture
def fits(monkeypatch):
    """The model and documents of every fit but the warm-ups."""
    seen, fit = [], Model.fit

    def spy(model, documents, callback=None):
        seen.append((model, documents))
        return fit(model, documents, callback)

    monkeypatch.setattr(Model, "fit", spy)
    monkeypatch.setattr(training, "_warm_up", lambda *_: None)
    return seen


def summary(project):
    with (project / "reports/summary.csv").open(encoding="utf-8-sig") as file:
        return {row["model"]: row for row in csv.DictReader(file)}


def test_from_corpus_to_report_and_a_renamed_entry_leaves_no_row(project):
    tfidf = {"kind": "tfidf", "classifier": "naive_bayes"}
    bayes = project.smm | {"kind": "bayesian_smm", "clustering": "gmm"}
    models = {"smm": project.smm, "bayes": bayes, "tfidf": tfidf, "lm": {"kind": "ngram_lm"}}
    results = project.set(models=models).run().results()
    assert all(result.classify.accuracy > 0.9 for result in results.values())
    assert results["lm"].cluster.nmi is None and results["lm"].train.text_perplexity > 1
    scores = results["smm"].metrics()
    assert scores["nmi"] > 0.8 and scores["precision_at_10"] > 0.8 and 1 < scores["perplexity"] < 80
    assert results["smm"].train.curve[-1][1] > results["smm"].train.curve[0][1]

    rows = project.planted_rows()
    model = textsmm.load(project / "data/models/smm/model.smm")
    vectors = np.load(project / "data/trained/smm/vectors.npy")
    np.testing.assert_allclose(model.transform([row["text"] for row in rows]), vectors, rtol=1e-3, atol=1e-3)
    assert model.predict([row["text"] for row in rows[:3]]) == ["a", "b", "c"]

    project.set(models={"renamed": project.lsa}).run("report")
    assert list(summary(project)) == ["renamed"]


def test_test_labels_reach_only_the_scorer(project):
    """With random test labels, some of a class of their own, nothing changes but the test scores."""
    tuned = {"tune": {"gamma": [0.1, 10]}}
    models = {"smm": project.smm | tuned, "taught": SUPERVISED | tuned, "lm": {"kind": "ngram_lm"}}
    project.set(models=models | {"mgctm": {"kind": "mgctm", "n_components": 7, "shared_topics": 1}})
    rows = [row | {"split": "test" if i >= 120 else "train"} for i, row in enumerate(project.planted_rows())]
    labels = np.random.default_rng(0).choice(list("abcz"), 30)
    scrambled = rows[:120] + [row | {"label": label} for row, label in zip(rows[120:], labels, strict=True)]
    outcomes, accuracies = [], []
    for corpus in (rows, scrambled):
        project.write_corpus(corpus)
        results = project.run().results().values()
        arrays = {path: path.read_bytes() for path in project.folder.glob("data/trained/*/*.npy")}
        saved = (
            textsmm.load(project / "data/models/taught/model.smm").predict_proba([rows[-1]["text"]]).tolist()
        )
        choices = [
            (
                r.train.chosen,
                r.classify.postprocess,
                r.cluster.postprocess,
                r.classify.predictions,
            )
            for r in results
        ]
        outcomes.append((arrays, saved, choices, [r.metrics()["validation_accuracy"] for r in results]))
        accuracies.append([result.classify.accuracy for result in results])
    assert len(outcomes[0][0]) == 7 and outcomes[0] == outcomes[1]
    assert min(accuracies[0]) > 0.9 and max(accuracies[1]) < 0.5


def texts_of(project, part):
    data = Dataset.load(project / "data/processed")
    return set(data.documents(getattr(data, part)).texts)


def test_trials_never_see_validation_and_the_final_fit_sees_all_of_training(project, fits):
    entry = project.lsa | {"tune": {"n_components": [1, 4]}, "tune_documents": 60, "postprocess": "unit"}
    result = project.set(models={"lsa": entry}).run().results()["lsa"]
    *trials, final = [set(documents.texts) for _, documents in fits]
    assert [len(trial) for trial in trials] == [60, 60]
    assert not any(trial & texts_of(project, "validation") for trial in trials)
    assert final == texts_of(project, "train")
    assert result.params["n_components"] == result.train.dimensions == 4
    assert all(documents.labels is None for _, documents in fits)


@pytest.mark.parametrize("trials", [{}, {"tune": {"gamma": [1, 10]}, "tune_documents": 40}])
def test_a_supervised_model_is_validated_by_a_fit_on_all_other_documents(project, fits, trials):
    result = project.set(models={"taught": SUPERVISED | trials}).run().results()["taught"]
    *_, final, held_out = [set(documents.texts) for _, documents in fits]
    assert held_out == final - texts_of(project, "validation") != final
    assert result.metrics()["validation_accuracy"] > 0.9


def test_a_supervised_model_chooses_its_settings_by_the_fit_without_validation_labels(project):
    """In that fit's vectors, as planted here, only the length tells the classes apart."""
    project.set(models={"taught": SUPERVISED}).run()
    labels = Dataset.load(project / "data/processed").labels
    lengths = 1 + labels[:, None] + 0.01 * np.random.default_rng(0).normal(size=(150, 1))
    np.save(project / "data/trained/taught/without-validation-vectors.npy", lengths * np.ones(4, "f"))
    before = project.results()["taught"]
    assert project.stage("classify", "taught") == project.stage("cluster", "taught") == 0
    after = project.results()["taught"]
    assert before.classify.postprocess == before.cluster.postprocess == "unit"
    assert "unit" not in (after.classify.postprocess, after.cluster.postprocess)


def test_entries_keep_their_own_rows_when_sweeps_cross_them(project):
    models = {"one": project.smm | {"penalty": "l1"}, "two": project.smm}
    project.set(models=models, sweep={"models": ["one", "two"], "penalty": ["l2", "same"]}).run()
    results = [
        result for _, result in gather(load_params(project / "params.yaml"), Layout(*[project.folder] * 2))
    ]
    assert sorted(result.name for result in results) == ["one", "one penalty=l2", "two", "two penalty=l2"]

    project.set(sweep={"models": ["one"], "penalty": ["l1", "l2"]}).run()
    assert [row.headline for row in standings(list(project.results().values()))] == [True, True]


def test_an_entry_that_the_corpus_cannot_serve_is_refused_before_any_training(project, capsys):
    project.write_corpus([{"text": row["text"]} for row in project.planted_rows()])
    assert project.set(models={"lsa": project.lsa, "taught": SUPERVISED}).stage("preprocess") == 1
    assert "models.taught: supervised_smm needs labelled" in capsys.readouterr().err


def test_the_papers_solver_runs_beside_entries_on_workers(project):
    newton = project.smm | {"solver": "newton", "max_iter": 3}
    result = project.set(models={"newton": newton}, compute={"dask": 2}).run().results()["newton"]
    assert len(result.train.curve) == 3


def test_an_interrupt_inside_another_error_is_an_interrupt(project, monkeypatch):
    def interrupted(*_):
        raise ImportError from KeyboardInterrupt()

    monkeypatch.setattr("textsmm.workflow.stages.Stages.preprocess", interrupted)
    assert project.stage("preprocess") == 130


def test_cross_validation_refits_a_supervised_model_for_each_fold(project):
    """Random labels can be learnt by heart, but not predicted."""
    labels = np.random.default_rng(0).choice(list("abc"), 150)
    project.write_corpus(
        [row | {"label": label} for row, label in zip(project.planted_rows(), labels, strict=True)]
    )
    models = {"taught": SUPERVISED | {"n_components": 30}, "lsa": project.lsa}
    results = project.set(corpus={"source": "corpus.csv", "folds": 3}, models=models).run().results()
    for result in results.values():
        assert len(result.classify.truth) == 150 and 0.2 < result.classify.accuracy < 0.5


def test_an_unlabelled_sweep_of_counts_is_judged_on_documents_left_out(project, fits):
    words = [[int(word[4:]) for word in row["text"].split()] for row in project.planted_rows()]
    sparse.save_npz(project / "counts.npz", sparse.csr_matrix([np.bincount(w, minlength=80) for w in words]))
    sweep = {"models": ["smm"], "n_components": [1, 4]}
    project.set(corpus={"source": "counts.npz"}, models={"smm": project.smm}, sweep=sweep).run(
        "report", "publish"
    )
    results = project.results()
    assert list(results) == ["smm", "smm K=1"]
    assert all(result.train.validation_perplexity > 1 for result in results.values())
    assert results["smm"].classify.accuracy is None and results["smm"].cluster.clusters
    assert [(model.settings.n_components, len(documents)) for model, documents in fits] == [
        (4, 120), (1, 120), (1, 102), (4, 102),
    ]  # fmt: skip
    assert all((run["artifacts"] / "model.smm").exists() for run in project.runs())


def test_a_corpus_on_disk_stays_there_and_gives_the_same_vectors(project, fits, monkeypatch):
    project.set(models={"smm": project.smm, "lsa": project.lsa}).run()
    in_memory = [np.load(project / f"data/trained/{name}/vectors.npy") for name in ("smm", "lsa")]
    monkeypatch.setattr(dataset, "IN_MEMORY_NONZEROS", 0)
    monkeypatch.setattr(stored, "_BLOCK_NUMBERS", 4 * 37)
    project.run("report")
    assert isinstance(fits[-1][1].counts, DiskCounts)
    for name, expected in zip(("smm", "lsa"), in_memory, strict=True):
        found = np.load(project / f"data/trained/{name}/vectors.npy")
        assert np.linalg.norm(found - expected) < 0.01 * np.linalg.norm(expected)


def test_compute_settings_reach_the_solver(project, monkeypatch):
    seen = []

    def spy(counts, options, run, *rest):
        seen.append((run.cluster, run.n_jobs, run.checkpoint))
        return solve(counts, options, run.model_copy(update={"cluster": None}), *rest)

    monkeypatch.setattr("textsmm.smm.fitting.solve", spy)
    project.set(models={"smm": project.smm}, compute={"dask": 2, "threads": 1}).run()
    assert seen == [(None, 1, None), (2, 1, str(project / "data/checkpoints/smm.npz"))]


def test_a_models_warning_becomes_a_note(project):
    wiped = project.smm | {"penalty": "l1", "gamma": 1e12}
    result = project.set(models={"smm": wiped}).run("report").results()["smm"]
    assert result.train.sparsity == 1 and any("gamma" in note for note in result.train.notes)


@pytest.mark.parametrize("kind", ["smm", "lda"])
def test_a_model_too_large_for_memory_is_refused_with_its_size(project, capsys, kind):
    project.set(models={"huge": {"kind": kind, "n_components": 10**10}})
    assert project.stage("preprocess") == 0 and project.stage("train", "huge") == 1
    assert " GB of memory" in capsys.readouterr().err


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_gets_one_line_and_spoils_nothing(project, capsys, monkeypatch, code):
    project.set(models={"smm": project.smm}).run("report")

    def outputs():
        paths = [*(project / "data").rglob("*"), *(project / "reports").rglob("*")]
        return {path: path.is_file() and path.read_bytes() for path in paths}

    before = outputs()

    def refuse(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", refuse)
    for step in (["train", "smm"], ["classify", "smm"], ["cluster", "smm"], ["report"]):
        capsys.readouterr()
        assert project.stage(*step) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert os.strerror(code) in line
    assert before == outputs()


def stamps(project):
    fingerprints._code.cache_clear()
    assert project.stage("check") == 0
    folder = project / "data/fingerprints"
    return {
        path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()
    }


POINT = "sweep/smm-same-5-same-same"


@pytest.mark.parametrize(
    ("edited", "stale"),
    [
        ("smm/likelihood.py", {"train/smm", POINT}),
        ("baselines/lsa.py", {"train/lsa"}),
        ("report/outputs.py", {"report"}),
        ("export.py", {"score", "report", POINT}),
        ("corpus/tokenizer.py", {"preprocess", "train/smm", "train/lsa", POINT, "score", "report"}),
        ("cli/fit.py", set()),
    ],
)
def test_edited_source_changes_the_fingerprints_that_depend_on_it(
    project, tmp_path, monkeypatch, edited, stale
):
    package = shutil.copytree(
        fingerprints.PACKAGE, tmp_path / "copy", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(fingerprints, "PACKAGE", package)
    project.set(models={"smm": project.smm, "lsa": project.lsa}, sweep={"models": ["smm"], "gamma": [5]})
    before = stamps(project)
    with (package / edited).open("a") as file:
        file.write("# edited\n")
    assert {name for name, stamp in stamps(project).items() if stamp != before[name]} == stale


def test_an_edited_file_in_a_folder_outside_the_project_changes_its_fingerprint(project, tmp_path):
    (tmp_path / "texts").mkdir()
    (tmp_path / "texts/a.txt").write_text("one text")
    before = stamps(project.set(corpus={"source": str(tmp_path / "texts")}))
    (tmp_path / "texts/a.txt").write_text("one test")
    assert stamps(project)["preprocess"] != before["preprocess"]
