import io
import json
import os
import pickle
import subprocess
import sys
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from textsmm import SMM, TextModel, load
from textsmm.corpus import VocabularyOptions
from textsmm.errors import InputError
from textsmm.textmodel.archive import VERSION
from textsmm.vectors import dense

PROBES = ["The cat and the VET", "a rocket to the moon, on credit", "tax", "", "unheard of"]


def npy_bytes(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


class Saved:
    """A model file taken apart, to be changed and loaded."""

    def __init__(self, model, path):
        self.path = path
        model.save(path)
        with zipfile.ZipFile(path) as archive:
            self.members = {name: archive.read(name) for name in archive.namelist()}
        self.header = json.loads(self.members["model.json"])

    def load(self, header=None, members=(), compression=zipfile.ZIP_STORED):
        changed = {**self.members, "model.json": json.dumps(header or self.header), **dict(members)}
        with zipfile.ZipFile(self.path, "w", compression) as archive:
            for name, content in changed.items():
                if content is not None:
                    archive.writestr(name, content)
        return load(self.path)


@pytest.fixture
def saved(model, tmp_path):
    return Saved(model, tmp_path / "model.smm")


def use(model):
    """Everything that a model which loaded must be able to do."""
    assert np.isfinite(dense(model.transform(PROBES))).all()
    if model.classes:
        assert np.isfinite(model.predict_proba(PROBES)).all()
        model.explain(PROBES)


def test_a_reloaded_model_is_identical(any_model, tmp_path):
    any_model.save(tmp_path / "a.smm")
    again = load(tmp_path / "a.smm")
    assert type(again.estimator) is type(any_model.estimator)
    np.testing.assert_array_equal(again.transform(PROBES), any_model.transform(PROBES))
    np.testing.assert_array_equal(again.predict_proba(PROBES), any_model.predict_proba(PROBES))
    assert again.explain(PROBES) == any_model.explain(PROBES)
    again.save(tmp_path / "b.smm")
    assert (tmp_path / "a.smm").read_bytes() == (tmp_path / "b.smm").read_bytes()


def test_the_tokenisers_settings_are_kept(corpus, tmp_path):
    options = VocabularyOptions(stop_words="english", ngrams=2, strip_accents=True)
    model = TextModel.fit(corpus[0], estimator=SMM(3), vocabulary=options)
    model.save(tmp_path / "m.smm")
    assert load(tmp_path / "m.smm").tokenizer("the Cät of the dog") == ["cat", "dog", "cat dog"]


def test_numpy_alone_reads_the_basis(corpus, tmp_path):
    """On plain counts nothing is evened out, so the stored basis is that of `components_`."""
    model = TextModel.fit(corpus[0], estimator=SMM(4, weighting="counts", lam=4))
    model.save(tmp_path / "m.smm")
    with np.load(tmp_path / "m.smm") as file:
        np.testing.assert_array_equal(file["estimator/basis"].T * 2, model.estimator.components_)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_files_of_every_version_still_load(any_model, version):
    """WRITE_MODEL_FILES=1 writes the missing files of a new version."""
    path = Path(__file__).parent / f"version{version}" / f"{type(any_model.estimator).__name__}.smm"
    if os.environ.get("WRITE_MODEL_FILES") and version == VERSION and not path.exists():
        any_model.save(path)
        found = {"vectors": any_model.transform(PROBES).tolist(), "labels": any_model.predict(PROBES)}
        path.with_suffix(".json").write_text(json.dumps(found) + "\n")
    kept, expected = load(path), json.loads(path.with_suffix(".json").read_text())
    errors = np.linalg.norm(kept.transform(PROBES) - expected["vectors"], axis=1)
    assert (errors <= 0.02 * np.linalg.norm(expected["vectors"], axis=1)).all()
    assert kept.predict(PROBES) == expected["labels"]


def test_a_file_cannot_name_a_cluster_or_a_checkpoint(model, tmp_path):
    path = tmp_path / "m.smm"
    model.save(path)
    model = load(path)
    model.estimator.set_params(cluster="tcp://127.0.0.1:1", checkpoint="private/place", n_jobs=3)
    saved = Saved(model, path)
    assert b"127.0.0.1" not in path.read_bytes()
    assert b"private" not in path.read_bytes()
    again = saved.load().estimator
    assert (again.cluster, again.checkpoint, again.n_jobs) == (None, None, None)


def test_a_cut_file_is_refused(saved):
    whole = saved.path.read_bytes()
    for size in [*range(40, len(whole), 97), len(whole) - 1]:
        saved.path.write_bytes(whole[:size])
        with pytest.raises(InputError, match="damaged model file"):
            load(saved.path)


def test_foreign_files_are_refused(saved):
    with pytest.raises(InputError, match="not a textsmm model"):
        saved.load({"format": "another"})
    with pytest.raises(InputError, match="not a textsmm model"):
        saved.load(members={"model.json": None})
    for content in (b"", b"text,label\n", pickle.dumps({"a": 1}), npy_bytes(np.eye(2))):
        saved.path.write_bytes(content)
        with pytest.raises(InputError, match="not a textsmm model"):
            load(saved.path)


def test_a_newer_file_asks_for_an_upgrade(saved):
    with pytest.raises(InputError, match=f"format {VERSION + 1}, newer .* upgrade"):
        saved.load({"format": "textsmm-model", "version": VERSION + 1, "novel": True})


def test_pickled_and_compressed_members_are_refused(saved):
    with pytest.raises(InputError, match="not numbers"):
        saved.load(members={"classifier/coef.npy": npy_bytes(np.array([{}], object))})
    with pytest.raises(InputError, match="compressed"):
        saved.load(compression=zipfile.ZIP_DEFLATED)


def test_a_claim_of_huge_arrays_is_refused_with_the_size(saved):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f4", "fortran_order": False, "shape": (10**6,) * 2}
    )
    with pytest.raises(InputError, match=r"needs 4,000\.0 GB"):
        saved.load(members={"estimator/basis.npy": header.getvalue()})


def test_a_file_larger_than_memory_is_refused_with_the_size(saved, monkeypatch):
    monkeypatch.setattr("textsmm.memory.memory_limit", lambda: 1000)
    with pytest.raises(InputError, match=r"loading .* needs .* GB of memory"):
        load(saved.path)


def test_parts_that_disagree_are_refused(any_model, tmp_path):
    saved = Saved(any_model, tmp_path / "m.smm")
    fewer = saved.header["classifier"] | {"classes": ["a", "b"]}
    for change in ({"vocabulary": ["one"]}, {"classifier": fewer}, {"tokenizer": {"pattern": "("}}):
        with pytest.raises(InputError, match="damaged"):
            saved.load(saved.header | change)
    for name in saved.members.keys() - {"model.json"}:
        array = np.load(io.BytesIO(saved.members[name]))
        for content in (None, npy_bytes(np.full(array.shape, np.nan)), npy_bytes(np.ones((2, 1, 2)))):
            with pytest.raises(InputError, match="damaged"):
                saved.load(members={name: content})


def odd_arrays(array):
    """Of the right shape, so that only its type or values give it away."""
    yield from (
        0 * array,
        -array.astype(np.result_type(array, "i1")),
        np.flip(array),
        *map(array.astype, (bool, "u1", "i8", "f2", ">f8")),
    )
    for value in (-1, 10**9) if array.size and array.dtype.itemsize > 2 else ():
        for last in (array.flat[-1], 0):
            changed = array.copy()
            changed.flat[-1], changed.flat[array.size // 2] = last, value
            yield changed


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_any_values_in_the_arrays_give_a_working_model_or_a_message(corpus, tmp_path):
    """With right checksums. An index out of bounds would crash compiled code, and this test with it."""
    model = TextModel.fit(*corpus, n_components=4)
    model.fit_topics(corpus[0])
    saved, refused = Saved(model, tmp_path / "m.smm"), 0
    for name in sorted(saved.members.keys() - {"model.json"}):
        for array in odd_arrays(np.load(io.BytesIO(saved.members[name]))):
            try:
                use(again := saved.load(members={name: npy_bytes(array)}))
            except InputError:
                refused += 1
            else:
                assert again.topics.cut(2).outline()
                again.topics.assign(again.transform(PROBES))
    assert refused > 50


def test_changed_bytes_give_the_same_model_or_a_message(model, saved):
    whole, expected, random = saved.path.read_bytes(), model.transform(PROBES), np.random.default_rng(0)
    refused = 0
    for _ in range(400):
        content = bytearray(whole)
        content[random.integers(len(content))] = random.integers(256)
        saved.path.write_bytes(content)
        try:
            np.testing.assert_array_equal(load(saved.path).transform(PROBES), expected)
        except InputError as error:
            refused += "\n" not in str(error)
    assert refused > 250


def variants(value):
    """Copies of a JSON value with one part replaced or removed."""
    yield from (None, -1, 0, 10**30, 1e308, True, "x", [], {})
    if isinstance(value, dict):
        for key, part in value.items():
            yield {name: rest for name, rest in value.items() if name != key}
            yield from (value | {key: variant} for variant in variants(part))


def test_any_header_gives_a_working_model_or_a_message(any_model, tmp_path):
    saved, refused = Saved(any_model, tmp_path / "m.smm"), 0
    for header in variants(saved.header):
        try:
            use(saved.load(members={"model.json": json.dumps(header)}))
        except InputError:
            refused += 1
    assert refused > 50


def test_the_files_of_earlier_versions_answer_as_their_release_did(tmp_path):
    """The answers were written by 0.2.0. Saving such a model again changes none."""
    kept = json.loads((Path(__file__).parent / "answers-0.2.0.json").read_text())
    for name, expected in kept["files"].items():
        load(Path(__file__).parent / name).save(tmp_path / "again.smm")
        for model in (load(Path(__file__).parent / name), load(tmp_path / "again.smm")):
            assert model.predict(kept["texts"]) == expected["labels"]
            np.testing.assert_allclose(
                model.predict_proba(kept["texts"]), expected["probabilities"], atol=2e-3
            )


@pytest.fixture(params=[{"kind": "lsa", "n_components": 4}, {"kind": "tfidf", "stop_words": True}], ids=str)
def rival(request, corpus):
    return TextModel.fit(*corpus, **request.param)


def test_a_rival_reloads_identically_and_labels_without_scikit_learn(rival, tmp_path):
    check_reloading(rival, tmp_path)


def test_so_does_the_default_model(corpus, tmp_path):
    check_reloading(TextModel.fit(*corpus), tmp_path)


def check_reloading(model, tmp_path):
    model.save(tmp_path / "m.smm")
    again = load(tmp_path / "m.smm")
    np.testing.assert_array_equal(again.predict_proba(PROBES), model.predict_proba(PROBES))
    assert (again.settings, again.fingerprint()) == (model.settings, model.fingerprint())
    code = "import sys, textsmm; print(*textsmm.load(sys.argv[1]).predict(['cat']), *sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "m.smm"], capture_output=True, text=True, check=True
    )
    label, *modules = done.stdout.split()
    assert label == "pets"
    assert not {"sklearn", "pandas", "numba", "scipy.stats", "scipy.optimize"} & set(modules)


def test_a_damaged_rival_gives_a_working_model_or_a_message(rival, tmp_path):
    saved = Saved(rival, tmp_path / "m.smm")
    for header in variants(saved.header):
        with suppress(InputError):
            use(saved.load(members={"model.json": json.dumps(header)}))
    for name in saved.members.keys() - {"model.json"}:
        for content in (None, npy_bytes(np.ones((2, 1, 2))), npy_bytes(np.zeros(0))):
            with pytest.raises(InputError, match="damaged"):
                saved.load(members={name: content})


def test_a_kind_without_a_file_works_in_memory_and_says_so(corpus, tmp_path):
    model = TextModel.fit(*corpus, kind="ngram_lm")
    assert model.predict(["the cat and the vet"]) == ["pets"]
    with pytest.raises(InputError, match="has no model file"):
        model.save(tmp_path / "m.smm")
    assert not list(tmp_path.iterdir())


def test_the_fingerprint_follows_the_vectors_and_not_the_classifier(corpus):
    texts, labels = corpus
    plain, labelled = (TextModel.fit(texts, given, n_components=4) for given in (None, labels))
    assert (
        plain.fingerprint()
        == labelled.fingerprint()
        != TextModel.fit(texts, n_components=4, seed=1).fingerprint()
    )


def test_a_version_2_model_of_short_texts_keeps_its_evened_vectors_when_saved_again(tmp_path):
    path = Path(__file__).parent / "version2" / "titles.smm"
    expected = json.loads(path.with_suffix(".json").read_text())
    load(path).save(tmp_path / "again.smm")
    for model in (load(path), load(tmp_path / "again.smm")):
        np.testing.assert_allclose(model.transform(expected["texts"]), expected["vectors"], atol=2e-3)
        assert model.predict(expected["texts"]) == expected["labels"]
