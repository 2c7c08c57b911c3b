import sys
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from textsmm.classifiers import CLASSIFIERS
from textsmm.errors import InputError
from textsmm.models import KINDS
from textsmm.models.base import Model
from textsmm.models.settings import CommonSettings
from textsmm.workflow.params import MATRIX, load_params, read_params

ROOT = Path(__file__).resolve().parents[2]
TEXT = (ROOT / "params.yaml").read_text()


def changed(changes):
    document = YAML(typ="safe").load(TEXT)
    for path, value in changes.items():
        *parents, last = path.split("/")
        section = document
        for parent in parents:
            section = section[parent]
        section[last] = value
    return document


def test_the_default_models():
    params = load_params(ROOT / "params.yaml")
    assert list(params.models) == ["smm", "smm_words", "l1_smm", "l2_smm", "lda", "nmf", "lsa", "tfidf_svm"]
    assert params.models["smm"].recipe.settings == KINDS["smm"]().settings.model_dump()
    assert params.models["l1_smm"].recipe.settings["lam"] == 1e-4
    assert not params.points


@pytest.mark.parametrize(("written", "logged"), [({}, 1), ({"vocabulary/min_df": 2}, 2)])
def test_the_vocabulary_is_logged_as_it_is_in_effect(written, logged):
    params = read_params(changed({"corpus/source": "20newsgroups-paper", **written}))
    assert params.data_params()["vocabulary.min_df"] == logged


@pytest.mark.parametrize("study", sorted(ROOT.glob("studies/*.yaml")), ids=lambda path: path.stem)
def test_every_study_is_valid(study, monkeypatch):
    monkeypatch.setattr(Model, "require_extra", classmethod(lambda _: None))
    assert load_params(study).models


def test_a_missing_extra_is_named_when_the_params_are_read(monkeypatch):
    monkeypatch.setitem(sys.modules, "tomotopy", None)
    with pytest.raises(InputError, match=r"models\.x\.kind: .*pip install"):
        read_params(changed({"models/x": {"kind": "gibbs_lda"}}))


def test_the_papers_study_covers_its_grid_and_trains_no_point_twice():
    params = load_params(ROOT / "studies" / "paper.yaml")
    trained = [
        *params.models.values(),
        *(point for point in params.points.values() if not params.same_entry(point)),
    ]
    cells = [
        (e.recipe.settings["penalty"], e.recipe.settings["gamma"], e.recipe.settings["n_components"])
        for e in trained
        if e.recipe.settings.get("solver") == "fast" and e.recipe.clustering == "kmeans"
    ]
    figure = {(p, g, k) for p in ("l1", "l2") for g in (1e-4, 1, 10, 100) for k in (100, 200, 300)}
    assert sorted(cells) == sorted(figure | {("l1", 1e3, 100), ("l2", 1e3, 100), ("l1", 10, 1000)})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"modles": {}}, "modles: unknown section; did you mean models"),
        ({"corpus/test_sise": 0.1}, "corpus.test_sise: unknown key; did you mean test_size"),
        ({"corpus/test_size": 2}, "corpus.test_size: should be less than 1, not 2"),
        ({"vocabulary": "english"}, "vocabulary: expected `key: value`"),
        ({"models": {}}, "models: needs at least one entry"),
        ({"models/smm/min_df": 1}, "models.smm.min_df: unknown key; choose from"),
        ({"models/smm/gama": 1}, "models.smm.gama: unknown key; did you mean gamma"),
        ({"models/smm/clasifier": "svm"}, "models.smm.clasifier: unknown key; did you mean classifier"),
        (
            {"models/smm/gamma": -1},
            "models.smm.gamma: should be greater than or equal to 0 or 'auto', not -1",
        ),
        ({"models/smm/gamma": float("nan")}, "models.smm.gamma"),
        ({"models/smm/n_components": True}, "models.smm.n_components: should not be true"),
        ({"models/smm/kind": "smmm"}, "models.smm.kind: .* did you mean smm"),
        ({"models/smm/classifier": "naive_bayes"}, "models.smm.classifier: .* negative"),
        ({"models/smm/classifier": "own"}, "models.smm.classifier: .* of its own"),
        ({"models/lda/classifier": "gaussian_uncertain"}, "models.lda.classifier: .* uncertainty"),
        ({"models/x": {"kind": "tfidf", "classifier": "gaussian"}}, "models.x.classifier"),
        ({"models/x": {"kind": "tfidf", "clustering": "gmm"}}, "models.x.clustering"),
        ({"models/x": {"kind": "ngram_lm", "classifier": "svm"}}, "models.x.classifier: .* no vectors"),
        ({"models/x": {"kind": "smm", "solver": "newton", "tune": {"gamma": [-1]}}}, "models.x.tune.gamma"),
        ({"models/smm/tune": {"gamma": []}}, "models.smm.tune"),
        ({"models/smm/tune_documents": 0}, "models.smm.tune_documents"),
        ({"models/SMM": {"kind": "smm"}}, "models.SMM: differs from smm only in case"),
        ({"sweep/models": ["sm"]}, "sweep.models: .* did you mean smm"),
        ({"sweep/models": ["lda"], "sweep/gamma": [1]}, "sweep.gamma: lda has no such setting"),
        ({"sweep/models": ["smm"], "sweep/gamma": [1, 1.0]}, "sweep.gamma: has a value twice"),
        ({"sweep/models": ["smm"], "sweep/seed": [-1]}, "sweep.seed"),
        ({"sweep/models": ["smm"], "sweep/seed": []}, "sweep.seed"),
        ({"sweep/models": ["smm"], "sweep/seed": list(range(2000))}, "sweep: has more than"),
        ({"sweep/gamma": 10}, "sweep.gamma: should be a list"),
        ({"sweep/models": ["smm"], "sweep/lamb": [1]}, "sweep.lamb: smm has no such setting"),
        ({"sweep/models": ["smm"], "sweep/classifier": ["own"]}, "sweep.classifier: .* of its own"),
        ({"compute/dask": 0}, "compute.dask"),
    ],
)
def test_a_mistake_gets_one_line_that_names_its_key(changes, message):
    with pytest.raises(InputError, match=f"^params.yaml: {message}[^\n]*$"):
        read_params(changed(changes))


@pytest.mark.parametrize(
    "name", ["a.b", "a b", "a/b", "..", "", "-a", "a'b", "$(x)", "a@b", "modèle", "a\n", 1, None]
)
def test_odd_names_are_refused(name):
    with pytest.raises(InputError, match="a name is a letter"):
        read_params(changed({"models": {name: {"kind": "lsa"}}}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"a: [", "line "),
        (b"a: 1\na: 2", "line 2: .*duplicate"),
        (b"\xff\x00\x81", "not YAML"),
        (b"", "missing"),
    ],
)
def test_a_file_that_is_not_params(tmp_path, text, message):
    (tmp_path / "params.yaml").write_bytes(text)
    with pytest.raises(InputError, match=message):
        load_params(tmp_path / "params.yaml")


def test_default_trials_leave_written_settings_alone_and_lists_make_a_grid():
    entries = {
        "own": {"kind": "smm", "penalty": "l1", "tune": True},
        "grid": {"kind": "smm", "gamma": 5, "tune": {"gamma": [1, 2], "penalty": ["l1", "l2"]}},
    }
    models = read_params(changed({"models": entries})).models
    assert len(models["own"].recipe.trials) > 1
    assert not any("penalty" in trial for trial in models["own"].recipe.trials)
    assert models["grid"].recipe.trials == [{"gamma": g, "penalty": p} for g in (1, 2) for p in ("l1", "l2")]


def test_the_schema_agrees_with_dvc_yaml_and_the_evaluator():
    matrix = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]["sweep"]["matrix"]
    assert list(matrix.values()) == [f"${{sweep.{axis}}}" for axis in MATRIX]
    assert set(get_args(get_args(CommonSettings.model_fields["classifier"].annotation)[0])) == {
        *CLASSIFIERS,
        "own",
    }


def keys(section, prefix=""):
    for key, value in section.items():
        yield prefix + key
        if isinstance(value, dict):
            yield from keys(value, f"{prefix}{key}/")


PATHS = [*keys(changed({})), *(f"models/smm/{key}" for key in CommonSettings.model_fields), "report"]
WORDS = st.sampled_from([*KINDS, "same", "auto", "gamma", "kind", "l1", "all"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates() | WORDS
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(SCALARS, inner, max_size=3)
)


@settings(max_examples=300, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(PATHS), VALUES)
def test_any_value_anywhere_gives_params_or_one_line(path, value):
    try:
        params = read_params(changed({"sweep/models": ["smm"], path: value}))
    except InputError as error:
        assert str(error).startswith("params.yaml: ") and "\n" not in str(error)
    else:
        assert all(params.entry_key(entry) for entry in params.models.values())


@settings(max_examples=100, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.integers(0, len(TEXT)), st.integers(0, 9), st.text("\n\t :-[]{}&*!?'\"#|<1a", max_size=4))
def test_any_slip_of_the_keyboard_gives_params_or_one_line(tmp_path, start, length, typed):
    (tmp_path / "params.yaml").write_text(TEXT[:start] + typed + TEXT[start + length :])
    try:
        assert load_params(tmp_path / "params.yaml").models
    except InputError as error:
        assert "\n" not in str(error)
