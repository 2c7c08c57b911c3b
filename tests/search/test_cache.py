import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import textsmm
from textsmm import SearchIndex
from textsmm.cli.search import _default_index
from textsmm.corpus import CorpusOptions
from textsmm.errors import InputError
from textsmm.indexing import cache, file, inputs


@pytest.fixture
def files(tmp_path, model, texts):
    model.save(tmp_path / "m.smm")
    (tmp_path / "c.txt").write_text("\n".join(texts))
    time.sleep(0.03)  # Files changed a moment ago are not trusted by their times.
    return tmp_path / "m.smm", tmp_path / "c.txt", tmp_path / "c.index"


def forbid(monkeypatch, *names):
    for name in names:
        monkeypatch.setattr(inputs.Inputs, name, property(lambda _, name=name: pytest.fail(name)))


def test_a_kept_index_answers_alike_without_reading_the_corpus_or_the_model(files, model, texts, monkeypatch):
    expected = SearchIndex(model, texts).search("moon and Pompeii")
    assert SearchIndex(*files).was_built
    forbid(monkeypatch, "model", "content_hash", "batches")
    index = SearchIndex(*files)
    assert not index.was_built and index.search("moon and Pompeii") == expected


@pytest.mark.parametrize("wait", [0, 0.03])
def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(files, wait):
    corpus = files[1]
    SearchIndex(*files)
    before = corpus.stat()
    corpus.write_text(corpus.read_text().replace("Pompeii", "Stabiae"))
    os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(wait)
    assert SearchIndex(*files).search("stabiae")[0].row == 91


def test_touching_the_corpus_costs_one_hash_and_no_build(files, monkeypatch):
    SearchIndex(*files)
    files[1].touch()
    time.sleep(0.03)
    assert not SearchIndex(*files).was_built
    forbid(monkeypatch, "content_hash")
    assert not SearchIndex(*files).was_built


def test_another_model_or_reading_builds_it_again(files, texts):
    opened = SearchIndex(*files) and SearchIndex(*files)
    textsmm.TextModel.fit(texts, n_components=3).save(files[0])
    assert SearchIndex(*files).was_built
    assert SearchIndex(files[0], CorpusOptions(source=files[1], encoding="cp1252"), files[2]).was_built
    assert opened.search("Pompeii")[0].row == 91
    with pytest.raises(InputError, match="has changed"):
        opened.search("moon", by="vectors")


def test_texts_in_memory_are_known_by_their_contents(model, texts, tmp_path):
    corpora = texts, texts, [*texts[:-1], "changed"]
    assert [SearchIndex(model, c, tmp_path / "a.index").was_built for c in corpora] == [True, False, True]


def test_a_folder_is_followed_and_never_reads_its_own_index(files, tmp_path):
    (folder := tmp_path / "documents").mkdir()
    for number in range(3):
        (folder / f"{number}.txt").write_text(f"moon name{number}")
    arguments = files[0], folder, folder / "kept.index"
    assert [SearchIndex(*arguments).was_built for _ in range(2)] == [True, False]
    assert textsmm.read_corpus(folder).ids == ["0.txt", "1.txt", "2.txt"]
    (folder / "1.txt").rename(folder / "new.txt")
    assert SearchIndex(*arguments).search("name1")[0].id == "new.txt"
    (folder / "0.txt").unlink()
    assert len(SearchIndex(*arguments)) == 2


def test_an_edit_during_the_build_keeps_nothing(files, monkeypatch):
    build = cache._build
    monkeypatch.setattr(cache, "_build", lambda *given: (files[1].write_text("moon\nstar"), build(*given)))
    with pytest.raises(InputError, match="changed while"):
        SearchIndex(*files)
    assert not files[2].exists()


def test_any_damage_builds_it_again(files, monkeypatch):
    monkeypatch.setattr(file, "ALWAYS_CHECKED_BYTES", 0)
    expected, whole = SearchIndex(*files).search("moon tour"), files[2].read_bytes()
    random = np.random.default_rng(0)
    damaged = [whole[:size] for size in (0, 5, 40, 100, len(whole) // 2, len(whole) - 1)] + [whole + b"x"]
    for place in [*range(16, 72, 4), 55, 63, 67, 100, *random.integers(72, len(whole), 8)]:
        damaged.append(whole[:place] + bytes([whole[place] ^ 255]) + whole[place + 1 :])
    for content in damaged:
        files[2].write_bytes(content)
        index = SearchIndex(*files)
        assert index.search("moon tour") == expected
        assert index.was_built or (len(content), content[56:]) == (len(whole), whole[56:])


def test_a_file_that_is_not_ours_is_left_alone(files, tmp_path):
    files[2].write_text("my notes")
    (tmp_path / "folder.index").mkdir()
    for name in ("c.index", "folder.index", "m.smm", "c.txt"):
        with pytest.raises(InputError, match=r"not a textsmm index|must end in"):
            SearchIndex(*files[:2], tmp_path / name)
    assert files[2].read_text() == "my notes"


@pytest.mark.parametrize("victim", ["cache.write_index", "os.fsync"])
def test_a_kill_leaves_the_earlier_index_and_nothing_visible(files, tmp_path, victim):
    SearchIndex(*files)
    earlier = files[2].read_bytes()
    files[1].write_text("moon\nnovelty")
    code = (
        "import os, sys, textsmm; from textsmm.indexing import cache\n"
        f"{victim} = lambda *_: os.kill(os.getpid(), 9)\ntextsmm.SearchIndex(*sys.argv[1:])"
    )
    assert subprocess.run([sys.executable, "-c", code, *files]).returncode == -signal.SIGKILL
    assert files[2].read_bytes() == earlier
    assert set(tmp_path.glob("[!.]*")) == set(files)
    assert SearchIndex(*files).search("novelty")[0].row == 1


def test_a_cold_search_loads_little(files):
    SearchIndex(*files)
    code = "import sys, textsmm.cli as c; assert not c.main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "search", *files[:2], "moon", "--index", files[2]]
    subprocess.run(command, capture_output=True, check=True)
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "Stemmer" in loaded
    assert not loaded & {"numba", "pandas", "pyarrow", "rapidfuzz", "sklearn", "textsmm.textmodel"}


def test_only_its_owner_can_read_an_index_even_if_the_last_one_was_shared(files):
    _, corpus, index = files
    SearchIndex(*files)
    assert index.stat().st_mode & 0o077 == 0
    index.chmod(0o644)
    corpus.write_text("a private note about the moon\n")
    assert SearchIndex(*files).was_built and index.stat().st_mode & 0o077 == 0


def test_the_command_does_without_another_users_index(files, monkeypatch, capsys):
    def refuse(path):  # Permissions do not bind root, as whom CI may run.
        raise PermissionError(path)

    options = CorpusOptions(source=str(files[1]))
    assert _default_index(files[0], options)
    monkeypatch.setattr(file, "may_replace", refuse)
    assert _default_index(files[0], options) is None
    assert "give --index" in capsys.readouterr().err
