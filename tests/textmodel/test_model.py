from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import log_loss
from sklearn.preprocessing import normalize

from textsmm import SMM, SupervisedSMM, TextModel
from textsmm.corpus import Corpus, CorpusOptions, prepare
from textsmm.errors import InputError
from textsmm.evaluation import score, training
from textsmm.models.recipe import Recipe
from textsmm.textmodel.explore import find_topics, search
from textsmm.textmodel.inputs import dataset_of, read_labels

MIXED = ["cat dog star moon", "loan tax vet paw", "rocket bank orbit debt fur"]


def as_corpus(counts, words):
    n = counts.shape[0]
    return Corpus(list(map(str, range(n))), None, [None] * n, None, sparse.csr_matrix(counts), list(words))


def test_texts_get_the_estimators_vectors_of_their_counts(any_model):
    counts = CountVectorizer(vocabulary=any_model.vocabulary).transform(MIXED)
    np.testing.assert_array_equal(any_model.transform(MIXED), any_model.estimator.transform(counts))
    np.testing.assert_array_equal(any_model.transform(iter(MIXED)), any_model.transform(counts))


def test_new_texts_get_their_theme(any_model):
    texts = ["The Kitten and the VET", "a rocket in orbit", "tax on a loan"]
    assert any_model.predict(texts) == ["pets", "space", "money"]


def test_a_text_without_known_words_keeps_its_row_and_gets_no_class(corpus):
    texts, labels = corpus
    skewed = TextModel.fit(texts, [label == "pets" for label in labels], estimator=SMM(4))
    probes = ["", "cat", "xyzzy", " ? "]
    assert skewed.transform(probes).any(axis=1).tolist() == [False, True, False, False]
    assert skewed.predict(probes) == [None, "True", None, None]
    np.testing.assert_allclose(skewed.predict_proba(probes)[[0, 2, 3]], [[2 / 3, 1 / 3]] * 3)
    assert [len(words) for words in skewed.explain(probes)] == [0, 1, 0, 0]


def test_no_texts_and_only_empty_texts(any_model):
    assert any_model.transform([]).shape == (0, 4)
    assert any_model.predict([]) == any_model.explain([]) == []
    assert (any_model.predict([""]), any_model.explain([""])) == ([None], [[]])


def test_the_classifier_is_tempered_linear_discriminant_analysis(corpus):
    texts, labels = corpus[0], ["pets"] * 6 + corpus[1][6:]  # Wrong labels are what tempering is for.
    model = TextModel.fit(texts, labels, estimator=SMM(2))
    points = normalize(model.transform(texts)).astype(float)
    reference = LinearDiscriminantAnalysis().fit(points, labels)
    assert model.predict(texts) == reference.predict(points).tolist()
    assert log_loss(labels, model.predict_proba(texts)) < 0.9 * log_loss(
        labels, reference.predict_proba(points)
    )


def test_the_commonest_words_of_any_language_get_no_confident_class(corpus):
    texts = [" ".join(f"{word}x" for word in text.split()) for text in corpus[0]]
    model = TextModel.fit(texts, corpus[1], estimator=SMM(4))
    vague, clear = model.predict_proba(["thex ofx andx", "catx dogx vetx pawx furx leashx puppyx"]).max(
        axis=1
    )
    assert vague < 0.6 < 0.9 < clear


def test_bayesian_directions_are_the_gradient_of_the_classs_lead(fitted):
    model = fitted("BayesianSMM")
    features = model.features(MIXED[:1])
    moved = replace(features[[0] * 5], vectors=features.vectors + 1e-3 * np.vstack([np.zeros(4), np.eye(4)]))
    scores = model.classifier.scores(moved)
    leads = scores[:, 1] - scores.mean(axis=1)
    (found,) = model.classifier.directions(features, np.array([1]))
    np.testing.assert_allclose(found, (leads[1:] - leads[0]) / 1e-3, atol=1e-3 * abs(found).max())


def test_missing_labels_and_classes_without_words_are_left_out(corpus):
    texts, labels = corpus
    model = TextModel.fit(
        [*texts, "", "cat"], [None, np.nan, "", *labels[3:], "mute", "01"], estimator=SMM(4)
    )
    assert model.classes == ["01", "money", "pets", "space"]


def test_a_sample_of_a_large_corpus_keeps_rare_classes(monkeypatch, model, corpus):
    monkeypatch.setattr(training, "MAX_DOCUMENTS", 5)
    dataset = dataset_of(corpus[0], read_labels(list("a" * 88 + "bc")), (), None, validation=False)
    again = TextModel(model.estimator, model.vocabulary).fit_classifier(dataset, Recipe.of())
    assert again.classes == ["a", "b", "c"]


@pytest.mark.parametrize("labels", [None, ["same"] * 90])
def test_no_classifier_without_two_classes(corpus, labels):
    model = TextModel.fit(corpus[0], labels, estimator=SMM(4))
    with pytest.raises(InputError, match="no classifier"):
        model.predict(["cat"])
    with pytest.raises(InputError, match="two classes"):
        TextModel.fit(corpus[0], labels, estimator=SupervisedSMM(4))


@pytest.mark.parametrize(("texts", "cause"), [("cat", "not one string"), (["cat", None], "index 1")])
def test_what_is_not_a_list_of_texts_is_refused(model, texts, cause):
    with pytest.raises(InputError, match=cause):
        model.transform(texts)


def test_labels_must_match_texts(corpus):
    with pytest.raises(InputError, match="90 texts and 2 labels"):
        TextModel.fit(corpus[0], ["a", "b"])


@pytest.mark.parametrize("kind", ["SMM", "BayesianSMM", "SupervisedSMM"])
def test_the_words_that_drove_a_label_are_those_whose_removal_costs_most(kind, fitted, corpus, themes):
    """Of the classifiers that see only the vector. test_labels.py has the default one."""
    any_model = (
        TextModel.fit(*corpus, n_components=4, classifier="gaussian") if kind == "SMM" else fitted(kind)
    )
    words = ["the", "cat", "of", "leash", "puppy", "and", "comet", "vet", "loan"]
    pets = any_model.classes.index("pets")
    texts = [" ".join(words), *(" ".join(w for w in words if w != word) for word in words)]
    (direction,) = any_model.classifier.directions(any_model.features(texts[:1]), np.array([pets]))
    scores = any_model.transform(texts) @ direction
    costliest = {words[i] for i in np.argsort(scores[1:])[:4]}
    (found,) = any_model.explain(texts[:1], 4)
    assert {word for word, _ in found} == costliest <= set(themes["pets"])
    shares = [share for _, share in any_model.explain(texts[:1], 100)[0]]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1)


def test_nearest_words_share_the_theme(model, themes):
    found = [word for word, _ in model.nearest_words("Moon", 3)]
    assert len(found) == 3
    assert set(found) <= set(themes["space"]) - {"moon"}
    with pytest.raises(InputError, match="'xyzzy' is not one of"):
        model.nearest_words("xyzzy")


def test_ready_counts_are_matched_by_word(model):
    words = ["unheard", *reversed(model.vocabulary)]
    counts = CountVectorizer(vocabulary=words).transform([f"{text} unheard" for text in MIXED])
    np.testing.assert_array_equal(model.transform(as_corpus(counts, words)), model.transform(MIXED))
    with pytest.raises(InputError, match="no word in common"):
        model.transform(as_corpus(np.ones((1, 2)), ["un", "deux"]))


def test_unnamed_columns_are_matched_by_position_only_at_the_same_width(model):
    counts, numbers = model.counts(MIXED), list(map(str, range(len(model.vocabulary))))
    np.testing.assert_array_equal(model.transform(as_corpus(counts, numbers)), model.transform(MIXED))
    with pytest.raises(InputError, match="vocabulary file"):
        model.transform(as_corpus(counts[:, :-1], numbers[:-1]))
    with pytest.raises(InputError, match="cannot read texts"):
        TextModel(model.estimator, numbers).transform(["12 13"])


def test_topics_recover_the_themes(model, corpus, themes):
    texts, labels = ["", *corpus[0]], np.array([None, *corpus[1]])
    topics = find_topics(model, model.transform(texts), n_words=5)
    assert [len(topic.members) for topic in topics] == [30, 30, 30]
    for topic in topics:
        (label,) = set(labels[topic.members]) | set(labels[topic.typical])
        assert len(set(topic.words) & set(themes[label])) == 5


def test_a_single_topic_has_words(model, corpus):
    (topic,) = find_topics(model, model.transform(corpus[0]), 1)
    assert len(topic.words) == 10


def test_search_ranks_by_cosine_in_one_block_or_many(model, corpus):
    vectors = model.transform(["", *corpus[0]])
    expected = (normalize(vectors) @ normalize(model.transform(["moon rocket"])).T).ravel()
    rows, cosines = search(model, "moon rocket", np.array_split(vectors, 7), 1000)
    assert sorted(rows) == list(range(1, 91))
    np.testing.assert_allclose(cosines, np.sort(expected[1:])[::-1], atol=1e-5)
    np.testing.assert_allclose(cosines, expected[rows], atol=1e-5)
    with pytest.raises(InputError, match="none of the words"):
        search(model, "xyzzy", vectors)


@pytest.mark.parametrize(
    "settings", [{"kind": "lsa", "n_components": 4}, {"kind": "tfidf", "stop_words": True}]
)
def test_a_linear_rivals_word_pulls_add_up_to_its_vectors_reach(corpus, themes, settings):
    model = TextModel.fit(*corpus, **settings)
    directions = np.random.default_rng(0).normal(size=(3, model.n_components))
    pulls = model.kind.word_pulls(model.counts(MIXED), directions)
    reach = (sparse.csr_matrix(model.transform(MIXED)).toarray() * directions).sum(axis=1)
    np.testing.assert_allclose(pulls.toarray().sum(axis=1), reach, atol=1e-5)
    assert {word for word, _ in model.explain(["the cat of the vet"], 2)[0]} == {"cat", "vet"}


def test_a_model_is_scored_on_a_corpus_of_other_words_and_classes(model, tmp_path):
    rows = ["cat vet,pets", "moon star,space", "loan tax,other", "xyzzy,pets"]
    lines = [*(f"{row},test" for row in rows), "un deux,pets,train", "deux un un,space,train"]
    (tmp_path / "new.csv").write_text("\n".join(["text,label,split", *lines]))
    result = score(model, prepare(CorpusOptions(source=tmp_path / "new.csv")))
    assert (result.accuracy, result.predictions) == (0.5, [1, 2, -1, -1])
