"""What the pipeline relies on, for every kind in the registry."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pydantic import ValidationError
from scipy import sparse
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsClassifier

from textsmm import smm
from textsmm.corpus import DiskCounts
from textsmm.errors import InputError
from textsmm.models import KINDS, base
from textsmm.models.smm import SubspaceModel

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def kinds(condition=lambda kind: True):
    return pytest.mark.parametrize("name", [name for name, kind in KINDS.items() if condition(kind)])


def has_size(kind):
    return "n_components" in kind.settings_class.model_fields


def dense(vectors):
    return vectors.toarray() if sparse.issparse(vectors) else vectors


def answer(model, documents):
    return dense(model.transform(documents)) if model.has_vectors else model.log_likelihoods(documents)[0]


@pytest.fixture(scope="module")
def build(request):
    def model(name, **changes):
        kind, small = KINDS[name], {"n_components": 7, "shared_topics": 1, "n_clusters": 3, "sweeps": 50}
        try:
            kind.require_extra()
        except InputError as error:
            pytest.skip(str(error))
        if name == "lstm":
            small |= {"max_tokens": 32, "learning_rate": 0.03}  # few shapes to compile, and few steps
        if kind.pretrained:
            small["model"] = str(request.getfixturevalue("network_folder"))
        return kind(**{k: v for k, v in (small | changes).items() if k in kind.settings_class.model_fields})

    return model


@pytest.fixture(scope="module")
def fitted(build, planted):
    return cache(lambda name: build(name).fit(planted.subset(slice(120))))


@kinds(lambda kind: kind.has_vectors)
def test_vectors_recover_the_planted_classes(name, fitted, planted):
    model = fitted(name)
    vectors, labels = dense(model.transform(replace(planted, labels=None))), planted.labels
    assert vectors.dtype == np.float32
    assert vectors.shape[1] == 7 or not has_size(KINDS[name])
    assert vectors.min() >= 0 or not model.nonnegative
    neighbours = KNeighborsClassifier(metric="cosine").fit(vectors[:120], labels[:120])
    assert neighbours.score(vectors[120:], labels[120:]) > 0.9


@kinds(lambda kind: kind.predict is not base.Model.predict)
def test_own_classifiers_learn_from_some_labels_and_keep_their_codes(name, build, planted):
    for codes in (np.array([5, 0, 2]), np.array([3, 1, 1])):
        truth = codes[planted.labels]
        model = build(name).fit(replace(planted, labels=np.where(np.arange(150) < 60, truth, -1)))
        assert (model.predict(replace(planted, labels=None)) == truth)[60:].mean() > 0.95


def test_mgctm_keeps_a_few_clusters_apart_at_its_default_size(planted):
    model = KINDS["mgctm"](n_clusters=3).fit(planted)
    assert adjusted_rand_score(planted.labels, model.cluster(planted)) > 0.95


def test_mgctm_finds_the_clusters_and_puts_common_words_in_its_global_topic(fitted, planted):
    model = fitted("mgctm")
    assert adjusted_rand_score(planted.labels, model.cluster(planted)) > 0.95
    common = model.word_weights()[:, 30:].sum(axis=1)
    assert common[-1] > common[:-1].max()


@pytest.mark.parametrize("name", ["lda", "nmf", "plsa", "gibbs_lda", "stc", "medstc", "disclda", "mgctm"])
def test_each_planted_theme_leads_a_topic(name, fitted):
    weights = fitted(name).word_weights()
    assert weights.shape == (7, 41)
    themes = np.argsort(-weights, axis=1)[:, :3] // 10
    assert {row[0] for row in themes if len(set(row)) == 1} >= {0, 1, 2}


@kinds()
def test_a_seed_repeats_on_counts_from_disk(name, build, fitted, planted, tmp_path):
    DiskCounts.write(tmp_path / "counts", [planted.counts])
    stored = replace(planted, counts=DiskCounts(tmp_path / "counts"))
    if not KINDS[name].supervised:
        stored.labels = None
    again = build(name).fit(stored.subset(slice(120)))
    np.testing.assert_allclose(answer(again, stored), answer(fitted(name), planted), rtol=1e-4, atol=1e-5)


@kinds()
def test_a_document_gets_the_same_answer_alone(name, fitted, planted):
    model, before = fitted(name), planted.counts.toarray()
    alone = answer(model, planted.subset([77]))[0]
    copies = answer(model, planted.subset(np.arange(1200) % 150))[77::150]  # enough to need several threads
    assert np.linalg.norm(copies - alone, axis=1).max() <= 1e-3 * np.linalg.norm(alone)
    np.testing.assert_array_equal(planted.counts.toarray(), before)


@kinds()
def test_empty_unseen_and_long_documents_stay_finite(name, fitted, written):
    model, odd = fitted(name), written(["", "unseen", "the", "goal", "goal oven " * 20_000])
    found = answer(model, odd)
    assert len(found) == 5
    assert np.isfinite(found).all()
    assert not (model.has_vectors and found[0].any())
    np.testing.assert_array_equal(answer(model, written([""]))[0], found[0])
    for codes in (model.predict(written([""])), model.cluster(written([""]))):
        assert codes is None or codes.tolist() in ([0], [1], [2])


@kinds()
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tiny_corpus_with_k_above_its_rank_stays_finite(name, build, written):
    tiny = written(["goal team goal", "goal team goal", "", "oven", "the"], np.array([0, 0, 1, 1, -1]))
    found = answer(build(name, n_components=50).fit(tiny), tiny)
    assert np.isfinite(found).all()
    assert found.shape == (5, 50) or not has_size(KINDS[name])


@kinds(lambda kind: kind.predicts_words)
def test_predicted_words_are_a_distribution_that_beats_the_unigram(name, fitted, planted):
    probabilities = fitted(name).predict_words(planted.counts[120:135])
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-4)
    assert probabilities.min() > 0
    same_classes, unigram = planted.counts[135:].toarray(), planted.counts.toarray().sum(axis=0) + 1
    assert (same_classes * np.log(probabilities * unigram.sum() / unigram)).sum() > 0


@kinds()
def test_trials_are_valid_and_distinct_and_bad_settings_are_refused(name):
    kind = KINDS[name]
    assert len({kind(**trial).settings for trial in kind.trials}) == 4
    for bad in ({"n_component": 5}, {"n_components": 0}, {"seed": -1}):
        with pytest.raises(ValidationError):
            kind(**bad)


@kinds(lambda kind: has_size(kind) and kind.extra != "tomotopy")
def test_a_huge_k_is_refused_with_its_size(name, build, planted):
    with pytest.raises(InputError, match=r"needs [\d,.]+ GB"):
        build(name, n_components=10**11).fit(planted)


@kinds(lambda kind: kind.supervised)
def test_supervised_kinds_need_two_classes(name, build, planted):
    for labels in (None, np.zeros(150, int)):
        with pytest.raises(InputError, match="two classes"):
            build(name).fit(replace(planted, labels=labels))


@kinds(lambda kind: kind.needs_texts)
def test_kinds_that_need_texts_say_so(name, build, planted):
    with pytest.raises(InputError, match="only counts"):
        build(name).fit(replace(planted, texts=None, tokenizer=None))


@kinds(lambda kind: kind.extra)
def test_a_missing_extra_gives_the_install_command(name, planted, monkeypatch):
    monkeypatch.setattr(base, "find_spec", lambda module: None)
    with pytest.raises(InputError, match=rf'pip install "\.\[{KINDS[name].extra}\]"'):
        KINDS[name]().fit(planted)


@pytest.mark.parametrize("name", ["disclda", "mgctm"])
def test_too_few_components_for_the_groups_are_raised_with_a_warning(name, build, planted):
    with pytest.warns(UserWarning, match="uses 4 components"):
        assert build(name, n_components=2).fit(planted).transform(planted).shape == (150, 4)


@kinds(lambda kind: issubclass(kind, SubspaceModel))
def test_smm_kinds_pass_their_options_through(name, planted, tmp_path):
    options = {"gamma": 3.0, "penalty": "l1", "max_iter": 2, "n_components": 2}
    runtime, steps = {"n_jobs": 1, "checkpoint": tmp_path / "checkpoint"}, []
    model = KINDS[name](runtime, seed=4, **options).fit(planted, lambda step, _: steps.append(step))
    assert model.estimator.get_params().items() >= {**options, **runtime, "random_state": 4}.items()
    assert len(steps) == model.estimator.n_iter_


@kinds(lambda kind: issubclass(kind, SubspaceModel))
def test_smm_kinds_have_their_estimators_options_and_defaults(name):
    options = getattr(smm, KINDS[name].estimator_name)().get_params()
    options["seed"] = options.pop("random_state")
    for runtime in ("n_jobs", "cluster", "checkpoint", "verbose"):
        del options[runtime]
    assert KINDS[name]().settings.model_dump() == options


def test_reading_settings_loads_no_heavy_library():
    code = "import sys, textsmm.models as m; [kind() for kind in m.KINDS.values()]; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    heavy = {"scipy", "sklearn", "gensim", "numba", "onnxruntime", "tomotopy", "jax", "fasttext"}
    assert not heavy & set(loaded.split())


@pytest.mark.parametrize(
    "options", [{}, {"weighting": "counts", "penalty": "l1", "lam": 0.1}, {"solver": "newton"}]
)
def test_the_smm_kind_stores_the_same_with_and_without_its_estimator(options, planted):
    direct, checked = (
        KINDS["smm"](n_components=3, max_iter=2, seed=4, **options).fit(documents)
        for documents in (planted, replace(planted, texts=None))
    )
    np.testing.assert_equal(direct.get_state(), checked.get_state())
    np.testing.assert_array_equal(direct.transform(planted), checked.transform(planted))
    np.testing.assert_array_equal(direct.predict_words(planted.counts), checked.predict_words(planted.counts))
    np.testing.assert_array_equal(direct.word_weights(), checked.word_weights())
    assert "estimator" not in vars(direct) and "estimator" in vars(checked)
