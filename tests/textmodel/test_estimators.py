"""`TextEmbedder`, `TextClassifier`, and `TextModel` in the hands of a scikit-learn user."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from textsmm import SMM, TextClassifier, TextEmbedder, TextModel, load
from textsmm.corpus import Corpus, CorpusOptions, prepare
from textsmm.errors import InputError

PROBES = ["a loan from the bank", "the cat and the vet", "a rocket in orbit"]
THEMES = ["money", "pets", "space"]
FORMS = {
    "list": list,
    "iterator": iter,
    "array": lambda texts: np.array(texts, object),
    "column": lambda texts: np.array(texts, object)[:, None],
    "series": lambda texts: pd.Series(texts, index=range(len(texts), 0, -1), name="body"),
    "nullable": lambda texts: pd.Series(texts, dtype="string"),
    "categorical": lambda texts: pd.Series(texts, dtype="category"),
    "table": lambda texts: pd.DataFrame({"body": texts}),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_texts_gives_the_vectors_of_a_list(corpus, form):
    texts = [None, np.nan, *corpus[0]]
    expected = TextModel.fit(["", "", *corpus[0]], n_components=4).transform(["", *PROBES])
    embedder = TextEmbedder(4).fit(form(texts))
    np.testing.assert_array_equal(embedder.transform(form([None, *PROBES])), expected)
    assert embedder.transform(form([None])).tolist() == [[0] * 4]


def test_they_work_in_pipelines_searches_and_cross_validation(corpus):
    texts, labels = corpus
    pipeline = make_pipeline(TextEmbedder(4), LogisticRegression())
    assert cross_val_score(pipeline, texts, labels, cv=3).min() > 0.9
    assert cross_val_score(TextClassifier(4), texts, labels, cv=3, scoring="neg_log_loss").min() > -0.5
    search = GridSearchCV(
        TextClassifier(estimator=SMM(4)), {"estimator__n_components": np.array([3, 5])}, cv=2
    )
    assert search.fit(texts, labels).predict(PROBES).tolist() == THEMES
    assert search.best_estimator_.model_.n_components == search.best_params_["estimator__n_components"]
    assert pickle.loads(pickle.dumps(search)).predict(PROBES).tolist() == THEMES


@pytest.mark.parametrize("columns", ["body", ["body"], ["title", "body"]])
def test_an_embedder_takes_columns_of_a_table_beside_others(corpus, columns):
    texts, labels = corpus
    table = pd.DataFrame({"title": [None, "notes"] * 45, "body": texts, "stars": range(90)})
    both = make_column_transformer((TextEmbedder(4), columns), ("passthrough", ["stars"]))
    found = both.set_output(transform="pandas").fit_transform(table, labels)
    assert list(found.columns[[0, -1]]) == ["textembedder__textembedder0", "passthrough__stars"]
    assert LogisticRegression().fit(found.iloc[:, :4], labels).score(found.iloc[:, :4], labels) > 0.9


def test_a_table_is_read_by_its_trained_columns_and_never_by_a_guess(corpus):
    table = pd.DataFrame({"id": range(90), "text": corpus[0], "label": corpus[1]})
    for columns, named in ((["id", "text"], "'id'"), (["text", "label"], "'label'")):
        with pytest.raises(InputError, match=f"{named} .* text_column"):
            TextClassifier(4).fit(table[columns], table["label"])
    with pytest.raises(InputError, match=r"id, text, label.*text_column"):
        TextModel.fit(table)
    new = pd.DataFrame({"text": PROBES, "id": [7, 8, 9]})
    assert TextClassifier(4, text_column="text").fit(table, table["label"]).predict(new).tolist() == THEMES
    model = TextModel.fit(table, table[["label"]], text_column="text", n_components=4)
    assert model.predict(new) == model.predict(new[["text"]].rename(columns={"text": "body"})) == THEMES
    with pytest.raises(InputError, match=r"columns body, id.*\(text\)"):
        model.predict(new.rename(columns={"text": "body"}))
    with pytest.raises(InputError, match="no column 'txet'"):
        TextModel.fit(table[["text"]], text_column="txet")


def test_a_lone_column_of_ids_is_not_taken_for_the_trained_one(corpus):
    classifier = TextClassifier(4).fit(pd.DataFrame({"text": corpus[0]}), corpus[1])
    for predict in (classifier.predict, classifier.model_.predict):
        with pytest.raises(InputError, match=r"columns id, .*\(text\)"):
            predict(pd.DataFrame({"id": [1, 2]}))
        for texts in ({"text": [12, 13]}, {"body": [np.nan, np.nan]}, {"body": [12, PROBES[0]]}):
            assert len(predict(pd.DataFrame(texts))) == 2


@pytest.mark.parametrize("place", [0, 1])
def test_a_column_of_an_array_is_named_by_its_place(corpus, place):
    table = np.roll(np.column_stack([corpus[0], ["decoy words"] * 90]), place, axis=1)
    words = TextEmbedder(4, text_column=place).fit(table).model_.vocabulary
    assert words == TextEmbedder(4).fit(corpus[0]).model_.vocabulary


def test_an_estimator_that_was_trained_on_a_column_is_refitted_on_a_list(corpus, tmp_path):
    TextClassifier(4).fit(pd.Series(corpus[0], name="body"), corpus[1]).save(tmp_path / "m.smm")
    assert clone(TextClassifier.load(tmp_path / "m.smm")).fit(*corpus).predict(PROBES).tolist() == THEMES


@pytest.mark.parametrize("fit", [TextModel.fit, TextClassifier(4).fit])
def test_texts_and_labels_without_an_order_are_not_paired(corpus, fit):
    with pytest.raises(InputError, match="no order"):
        fit(set(corpus[0]), corpus[1])
    with pytest.raises(InputError, match="not a set"):
        fit(PROBES, set(THEMES))


def test_an_arrow_table_is_read_by_rows(corpus):
    table = pa.table({"id": range(90), "text": corpus[0], "label": [1, 2, 3] * 30})
    new = pa.table({"id": [1, 2, 3], "text": PROBES})
    classifier = TextClassifier(4, text_column="text").fit(table, table["label"])
    assert classifier.predict(new).tolist() == [1, 2, 3]
    model = TextModel.fit(table, table["label"], text_column="text", n_components=4)
    assert model.predict(new) == ["1", "2", "3"]


@pytest.mark.parametrize("vocabulary", [{"min_df": 1}, ["cat", "bank"]])
def test_a_vocabulary_of_another_type_is_named(corpus, vocabulary):
    with pytest.raises(InputError, match="VocabularyOptions"):
        TextEmbedder(4, vocabulary=vocabulary).fit(corpus[0])


@pytest.mark.parametrize("fit", [TextModel.fit, TextEmbedder().fit])
@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ({"a": "cats", "b": "cats"}, "not a dict"),
        ("cats", "one string"),
        (sparse.eye(3, format="csr"), "not counts"),
        (Corpus(["1"], ["cats"], [None]), "corpus.texts"),
        ([["cats", "purr"]] * 2, "list|not a string"),
    ],
)
def test_what_holds_no_texts_is_refused(fit, texts, cause):
    with pytest.raises(InputError, match=cause):
        fit(texts)


@pytest.mark.parametrize("values", [[2, 10, -1], [0.5, 2.0, 10.0], ["02", "10", "x"], [True, False, True]])
def test_labels_keep_their_type_and_order_in_memory_and_in_the_file(corpus, values, tmp_path):
    labels = np.array(values * 30)
    classifier = TextClassifier(4).fit(corpus[0], labels)
    classifier.save(tmp_path / "m.smm")
    for fitted in (classifier, TextClassifier.load(tmp_path / "m.smm")):
        assert fitted.classes_.tolist() == sorted(set(values))
        found = fitted.predict([*PROBES, None]).tolist()
        assert found[:3] == values and {type(label) for label in found} == {type(values[0])}
        probabilities = fitted.predict_proba(corpus[0])
        assert probabilities[labels[:, None] == fitted.classes_].mean() > 0.7
    assert load(tmp_path / "m.smm").predict(PROBES) == list(map(str, values))


@pytest.mark.parametrize(
    "form",
    [pd.Series, pd.DataFrame, np.array, lambda y: np.array(y)[:, None], lambda y: pd.array(y, "Int64")],
)
def test_whole_numbers_with_a_gap_or_in_a_column_stay_whole(corpus, form):
    labels = form([np.nan, 2, 3] + [1, 2, 3] * 29)
    assert TextModel.fit(corpus[0], labels, n_components=4).predict(PROBES) == ["1", "2", "3"]
    assert TextClassifier(4).fit(corpus[0], labels).predict(PROBES).tolist() == [1, 2, 3]


def test_a_class_of_empty_texts_keeps_its_column(corpus):
    classifier = TextClassifier(4, classifier="gaussian").fit([*corpus[0], None], [*corpus[1], "mute"])
    assert classifier.classes_.tolist() == ["money", "mute", "pets", "space"]
    assert classifier.predict_proba(PROBES).argmax(axis=1).tolist() == [0, 2, 3]


def test_misuse_gets_scikit_learns_errors_or_ours(corpus):
    with pytest.raises(NotFittedError):
        TextClassifier().predict(PROBES)
    with pytest.raises(InputError, match="two classes"):
        TextClassifier(4).fit(corpus[0], ["same"] * 90)
    with pytest.raises(InputError, match="2 columns"):
        TextClassifier(4).fit(corpus[0], np.ones((90, 2)))
    with pytest.raises(InputError, match="holds numbers"):
        TextEmbedder().fit(np.arange(90))
    with pytest.raises(InputError, match="must be an SMM"):
        TextEmbedder(estimator=LogisticRegression()).fit(corpus[0])


def test_only_a_supervised_embedder_reads_the_targets(corpus):
    assert not TextEmbedder(4).fit(corpus[0], np.linspace(0, 1, 90)).model_.classes
    assert TextEmbedder(4, kind="supervised_smm").fit(*corpus).model_.kind.supervised


def test_a_fitted_model_in_a_pipeline_is_refused_and_the_advice_works(model, corpus, tmp_path):
    with pytest.raises(InputError, match="FrozenEstimator"):
        make_pipeline(model, LogisticRegression()).fit(*corpus)
    model.save(tmp_path / "m.smm")
    frozen = make_pipeline(FrozenEstimator(TextEmbedder.load(tmp_path / "m.smm")), LogisticRegression())
    assert cross_val_score(frozen, *corpus, cv=2).min() > 0.9
    np.testing.assert_array_equal(frozen[0].transform(PROBES), model.transform(PROBES))


@pytest.mark.parametrize(
    "settings", [{"n_components": 3, "gamma": 2.0}, {"kind": "lsa", "n_components": 3, "min_df": 9}]
)
def test_a_clone_of_a_loaded_estimator_fits_the_same_model(corpus, settings, tmp_path):
    model = TextModel.fit(*corpus, classifier="logistic", **settings)
    model.save(tmp_path / "m.smm")
    assert clone(TextClassifier.load(tmp_path / "m.smm")).fit(*corpus).model_.settings == model.settings


def test_an_estimator_can_be_used_again(corpus):
    texts, labels = corpus
    estimator = SMM(4)
    first = TextModel.fit(texts, labels, estimator=estimator)
    wrapped = TextModel(estimator.fit(first.counts(texts)), first.vocabulary)
    before = first.predict_proba(PROBES), wrapped.transform(PROBES)
    TextModel.fit(texts[:40], labels[:40], estimator=estimator)
    estimator.fit(first.counts(texts[:9]))
    np.testing.assert_array_equal(first.predict_proba(PROBES), before[0])
    np.testing.assert_array_equal(wrapped.transform(PROBES), before[1])


@pytest.mark.parametrize("seed", [None, np.random.RandomState(1), 2**32 - 1])
def test_an_estimator_may_have_any_random_state(corpus, seed):
    assert TextModel.fit(*corpus, estimator=SMM(4, random_state=seed)).predict(PROBES) == THEMES
    assert TextClassifier(4, random_state=seed).fit(*corpus).predict(PROBES).tolist() == THEMES


def test_training_the_estimator_further_needs_a_new_classifier(corpus, tmp_path):
    model = TextModel.fit(*corpus, n_components=4)
    model.estimator.partial_fit(model.counts(corpus[0]))
    for use in (model.predict, model.explain, lambda _: model.save(tmp_path / "m.smm")):
        with pytest.raises(InputError, match=r"trained further.*fit_classifier"):
            use(PROBES)
    table = pd.DataFrame({"text": corpus[0][:30], "label": corpus[1][:30]})
    table.to_csv(tmp_path / "new.csv", index=False)
    dataset = prepare(CorpusOptions(source=tmp_path / "new.csv", test_size=0))
    assert model.fit_classifier(dataset).predict(PROBES) == THEMES


@pytest.mark.parametrize("kind", ["smm", "bayesian_smm", "supervised_smm", "lsa"])
def test_asking_scikit_learn_for_tables_changes_nothing(corpus, kind):
    expected = TextModel.fit(*corpus, kind=kind, n_components=4)
    with sklearn.config_context(transform_output="pandas"):
        model = TextModel.fit(*corpus, kind=kind, n_components=4)
        assert type(model.transform(PROBES)) is np.ndarray
        assert model.explain(PROBES) == expected.explain(PROBES)
        assert isinstance(TextEmbedder(4).fit_transform(corpus[0]), pd.DataFrame)


def test_a_kind_without_a_file_names_its_columns_and_refuses_to_explain(corpus):
    assert TextEmbedder(3, kind="plsa").set_output(transform="pandas").fit_transform(corpus[0]).shape == (
        90,
        3,
    )
    with pytest.raises(InputError, match="cannot say which words"):
        TextModel.fit(*corpus, kind="disclda", n_components=7).explain(PROBES)
