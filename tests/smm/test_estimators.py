import json

import numpy as np
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from textsmm import SMM, BayesianSMM, SupervisedSMM
from textsmm.errors import InputError
from textsmm.smm import from_state

MAKERS = {
    "default": SMM,
    "ivector": lambda *args, **options: SMM(*args, embedding="ivector", **options),
    "l1": lambda *args, **options: SMM(
        *args, penalty="l1", gamma=10, lam=1e-4, weighting="counts", **options
    ),
    "basic": lambda *args, **options: SMM(*args, penalty=None, weighting="counts", **options),
    "newton": lambda *args, **options: SMM(*args, solver="newton", weighting="counts", **options),
    "bayesian": BayesianSMM,
    "supervised": SupervisedSMM,
}


@pytest.fixture(params=MAKERS)
def fit(request):
    def fit(counts, n_components=3, **options):
        labels = np.arange(np.shape(counts)[0]) % 2
        return MAKERS[request.param](n_components, **{"max_iter": 8, **options}).fit(counts, labels)

    return fit


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["default", "newton", "bayesian", "supervised"])
def test_scikit_learn_checks(name):
    results = check_estimator(MAKERS[name](3, max_iter=5))
    assert sum(result["status"] == "passed" for result in results) > 40


def test_pipeline_and_grid_search():
    rng, topics = np.random.default_rng(0), ["goal match team coach", "vote law party court"]
    labels = np.arange(60) % 2
    texts = [" ".join(rng.choice(f"{topics[label]} the of and".split(), 12)) for label in labels]
    pipeline = make_pipeline(CountVectorizer(), SMM(2), LinearDiscriminantAnalysis())
    assert GridSearchCV(pipeline, {"smm__penalty": ["l1", "l2"]}, cv=2).fit(texts, labels).best_score_ > 0.95


def test_the_seed_fixes_the_model_whatever_the_threads(fit, draw):
    counts = draw(400, 200)
    first, second, other = (
        fit(counts, sample_size=50, max_iter=3, n_jobs=n, random_state=seed)
        for n, seed in ((1, 0), (3, 0), (1, 1))
    )
    np.testing.assert_array_equal(first.components_, second.components_)
    assert not np.array_equal(first.components_, other.components_)


def test_a_vector_does_not_depend_on_its_batch(fit, draw):
    counts = draw(300, 400)
    model = fit(counts, 8, sample_size=100)
    together = model.transform(counts)[::10]
    alone = np.vstack([model.transform(counts[[row]]) for row in range(0, 300, 10)])
    assert (np.linalg.norm(alone - together, axis=1) <= 1e-3 * np.linalg.norm(together, axis=1)).all()


@pytest.mark.parametrize("n_components", [3, 80])
def test_odd_documents_stay_finite(fit, counts, n_components):
    training = np.pad(counts.toarray()[:30], ((0, 3), (0, 1)))
    training[-2, 0], training[-3, :3] = 1, [1e6, 3e5, 1]
    unseen = np.eye(training.shape[1])[[-1]]
    model = fit(training, n_components)
    vectors = model.transform(np.vstack([unseen, 1e6 * unseen, training]))
    assert np.isfinite(vectors).all()
    assert np.isfinite(model.objective_history_).all()
    assert not vectors[-1].any()
    assert vectors[2:-1].any(axis=1).all()


def test_the_form_of_the_matrix_does_not_matter(fit, counts):
    halves = sparse.csr_array(
        (np.repeat(counts.data, 2) / 2, np.repeat(counts.indices, 2), 2 * counts.indptr), counts.shape
    )
    expected = fit(counts).components_
    for form in (counts.toarray().astype(int), sparse.csc_matrix(counts), halves):
        np.testing.assert_array_equal(fit(form).components_, expected)
    assert halves.nnz == 2 * counts.nnz


@pytest.mark.parametrize(
    ("value", "message"), [(-1, "Negative"), (np.nan, "NaN"), (np.inf, "infinity"), (1e20, "limit")]
)
def test_impossible_counts_are_refused(counts, value, message):
    bad = counts.copy()
    bad.data[5] = value
    for use in (SMM(3).fit, SMM(3).fit(counts).transform):
        with pytest.raises(ValueError, match=message):
            use(bad)


@pytest.mark.parametrize(
    "option",
    [{"penalty": "l3"}, {"gamma": -1}, {"lam": 0}, {"n_components": 0}, {"max_iter": 2.5}, {"n_jobs": 0}],
)
def test_impossible_settings_are_named(counts, option):
    with pytest.raises(InputError, match=next(iter(option))):
        SMM(**option).fit(counts)


def test_a_complaint_about_a_setting_is_made_once(counts):
    with pytest.raises(InputError, match=r"^n_jobs: should be a valid integer, not 1\.5$"):
        SMM(n_jobs=1.5).fit(counts)


def test_a_model_too_large_for_memory_is_refused(counts):
    with pytest.raises(InputError, match="GB of memory"):
        SMM(10**7).fit(counts)


@pytest.mark.parametrize("solver", ["fast", "newton"])
@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_the_user_is_told_when_the_penalty_wipes_out_the_basis(counts, penalty, solver):
    with pytest.warns(UserWarning, match="wiped out T"):
        SMM(3, penalty=penalty, gamma=1e6, solver=solver).fit(counts)


def test_state_gives_back_the_same_model(fit, counts):
    model = fit(counts, sample_size=30)
    settings, arrays = model.get_state()
    again = from_state(json.loads(json.dumps(settings)), arrays)
    np.testing.assert_array_equal(again.transform(counts), model.transform(counts))
    with pytest.raises(InputError, match="damaged"):
        from_state(settings, {**arrays, "basis": arrays["basis"][1:]})


@pytest.mark.parametrize("change", [{"n_components": 2}, {"weighting": "counts"}])
def test_state_is_that_of_the_fit_whatever_is_set_afterwards(counts, change):
    model = SMM(3).fit(counts).set_params(**change)
    np.testing.assert_array_equal(from_state(*model.get_state()).transform(counts), model.transform(counts))


def test_a_stored_model_cannot_name_a_cluster(counts):
    settings, arrays = SMM(3).fit(counts).get_state()
    settings["parameters"]["cluster"] = 2
    assert from_state(settings, arrays).cluster is None


def test_predicted_words_are_the_models_distribution(counts):
    model = SMM(3, weighting="counts", lam=0.01).fit(counts)
    expected = np.exp(model.intercept_ + model.transform(counts) @ model.components_)
    np.testing.assert_allclose(
        model.predict_words(counts), expected / expected.sum(axis=1, keepdims=True), rtol=1e-3
    )


def test_partial_fit_learns_words_and_documents_that_are_new(draw):
    old, new = draw(300, seed=1), draw(300, seed=2)
    old, new = sparse.hstack([old, 0 * old], "csr"), sparse.hstack([0 * new, new], "csr")
    model = SMM(8, weighting="counts", gamma=10).partial_fit(old)
    for _ in range(3):
        model.partial_fit(new)
    fresh = SMM(8, weighting="counts", gamma=10).fit(sparse.vstack([old, new]))
    for counts in (old, new):
        unigram = np.exp(fresh.intercept_)[None]
        reached, best = (
            counts.multiply(np.log(each.predict_words(counts) / unigram)).sum() for each in (model, fresh)
        )
        assert reached > 0.75 * best > 0


@pytest.mark.parametrize("change", [{"n_components": 3}, {"weighting": "counts"}])
def test_an_update_refuses_options_that_the_fitted_arrays_do_not_have(counts, change):
    model = SMM(2, max_iter=1).fit(counts).set_params(**change)
    with pytest.raises(InputError, match=f"{next(iter(change))} has changed"):
        model.partial_fit(counts)
