"""The pipeline watches the files that a model starts from."""

import pytest

pytest.importorskip("optax")

LSTM = {"kind": "lstm", "n_components": 4, "max_tokens": 16, "max_iter": 1, "word_vectors": "words.vec"}


def stamps(project):
    assert project.stage("check") == 0
    files = (project / "data/fingerprints").glob("*/*")
    return {(file.parent.name, file.name.partition("-")[0]): file.read_text() for file in files}


def test_a_changed_file_changes_the_stamps_of_its_entries_alone(project, capsys):
    tuned = {"kind": "lstm", "tune": {"word_vectors": ["random", "words.vec"]}}
    project.set(models={"file": LSTM, "tuned": tuned, "own": {"kind": "lstm"}}, sweep={"models": ["file"]})
    assert project.stage("check") == 1
    assert "file starts from words.vec, and there is no such file" in capsys.readouterr().err
    project.put("words.vec", "1 2\nword1 1 2\n")
    before = stamps(project)
    project.put("words.vec", "1 2\nword1 1 3\n")
    changed = {name for name, stamp in stamps(project).items() if stamp != before[name]}
    assert changed == {("train", "file"), ("train", "tuned"), ("sweep", "file")}


def test_only_the_model_that_starts_from_a_file_is_marked_as_pretrained(project, monkeypatch):
    monkeypatch.setattr("textsmm.workflow.training._warm_up", lambda *_: None)
    project.put("words.vec", "1 2\nword1 1 2\n")
    own = LSTM | {"word_vectors": "random", "embedding_size": 2}
    results = project.set(models={"file": LSTM, "own": own}).run().results()
    assert {name: result.pretrained for name, result in results.items()} == {"file": True, "own": False}
    assert all(result.supervised and result.train.curve for result in results.values())
