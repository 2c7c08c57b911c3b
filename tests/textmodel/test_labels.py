"""The default classifier, as a user meets it."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer

import textsmm
from textsmm import TextClassifier, TextModel
from textsmm.classifiers.words import classifier as words
from textsmm.classifiers.words import inputs, training
from textsmm.classifiers.words.terms import _pieces
from textsmm.corpus import Corpus
from textsmm.errors import InputError
from textsmm.evaluation.answers import calibration_error
from textsmm.textmodel.archive import read_archive, write_archive

fit = TextModel.fit


def noisy(size, seed, n_classes=4, telling=0.25, length=12, shares=None):
    """Texts whose words come from their class's 100 with the chance `telling`, or else from any class's."""
    random = np.random.default_rng(seed)
    labels = random.choice(n_classes, size, p=shares)
    own = random.random((size, length)) < telling
    themes = np.where(own, labels[:, None], random.integers(n_classes, size=own.shape))
    numbers = np.random.default_rng(0).permutation(100 * n_classes)[
        100 * themes + random.integers(100, size=own.shape)
    ]
    return [" ".join(f"w{number}" for number in row) for row in numbers], [f"c{label}" for label in labels]


def accuracy(model, texts, labels):
    return np.mean(np.array(model.predict(texts)) == labels)


@pytest.fixture(scope="module")
def several(themes):
    """Texts of one or two themes each."""
    random = np.random.default_rng(0)
    labels = [sorted(random.choice(list(themes), 1 + n % 2, replace=False).tolist()) for n in range(120)]
    return [
        " ".join(word for name in names for word in random.choice(themes[name], 6)) for names in labels
    ], labels


@pytest.mark.parametrize(
    ("first", "second", "asked", "driver"),
    [
        (["not bad", "is good"], ["not good", "is bad"], ["not bad", "is bad"], "not bad"),
        (["C++"], ["C#"], ["in C++", "in C#"], "++"),
        (["👍"], ["👎"], ["👍", "👎"], "👍"),
        (["refund"], ["delivery"], ["the refnd", "the delivry"], "refnd"),
    ],
)
def test_pairs_symbols_and_typos_count(first, second, asked, driver):
    frames = ["the film {}", "{} in the end", "well {}", "{} today", "in short {}", "so {} then"]
    texts = [frame.format(part) for parts in (first, second) for part in parts for frame in frames]
    model = fit(texts, np.repeat(["first", "second"], len(texts) // 2), n_components=2)
    assert model.predict(asked) == ["first", "second"]
    assert driver in dict(model.explain(asked, 2)[0])


def test_a_name_that_one_document_has_counts(corpus):
    texts, labels = corpus
    model = fit([*texts, "the zaphod", "the trillian"], [*labels, "space", "pets"], n_components=4)
    assert "zaphod" not in model.vocabulary
    assert model.predict(["zaphod", "trillian"]) == ["space", "pets"]


def test_the_file_spells_out_nothing_that_one_document_has(corpus, tmp_path):
    texts, labels = corpus
    fit([*texts, "zaphod 4471902238 kitten orbit"], [*labels, "space"], n_components=4).save(tmp_path / "m")
    content, model = (tmp_path / "m").read_bytes(), textsmm.load(tmp_path / "m")
    assert b"zaphod" not in content and b"4471902238" not in content and b"kitten" in content
    terms = model.classifier._terms
    assert not np.isin(_pieces(["zaphod", "4471902238"])[1], terms.pieces).any()
    pairs = terms.pair_names(len(terms.words) + np.arange(len(terms.pairs)))
    assert pairs and all(sum(f" {pair} " in f" {text} " for text in texts) > 1 for pair in pairs)
    assert model.predict(["Zaphod"]) == ["space"] and model.explain(["Zaphod"]) == [[("zaphod", 1)]]


def test_probabilities_and_the_account_hold_on_new_documents():
    model, (texts, labels) = fit(*noisy(800, 0), n_components=8), noisy(4000, 1)
    probabilities, right = model.predict_proba(texts), np.array(model.predict(texts)) == labels
    assert 0.4 < right.mean() < 0.8
    assert calibration_error(probabilities.max(axis=1), right) < 0.05
    scores = model.quality.scores
    assert scores.documents == 800 and scores.accuracy == pytest.approx(right.mean(), abs=0.06)


def test_copies_do_not_flatter_the_account():
    texts, labels = noisy(100, 0, telling=0)
    model = fit(texts * 4, labels * 4, n_components=4)
    assert model.quality.scores.accuracy < 0.4 < 0.9 < accuracy(model, texts, labels)
    assert model.predict_proba(noisy(100, 1)[0]).max(axis=1).mean() < 0.45


def test_texts_of_one_word_are_not_taken_for_copies(themes):
    single = [(word, label) for label, listed in themes.items() for word in listed]
    texts, labels = zip(*single, ("cat dog", "pets"), strict=True)
    assert fit(texts, labels, n_components=2).quality.scores.documents == len(texts)


def test_mostly_unknown_text_gets_a_low_probability(model):
    texts = ["the cat and the dog", "le cat dort sur notre lit depuis ce matin", "rien du tout"]
    assert model.predict(texts) == ["pets", "pets", None]
    assert model.known_share(texts) == pytest.approx([1, 1 / 9, 0])
    sure, unsure, _ = model.predict_proba(texts).max(axis=1)
    assert sure > 0.9 and unsure < 0.4
    assert model.labels_of(model.predict_proba(texts), 0.5) == ["pets", None, None]


def test_the_driving_terms_add_up_to_the_labels_lead(corpus):
    """LSA's vector is linear in the words, so the sum is exact."""
    model = fit(*corpus, kind="lsa", n_components=4, classifier="linear")
    classifier, features = model.classifier, model.features(["the cat and the kiten of the bank"])
    bag, held = classifier._read(features), classifier.arrays
    scores = (bag.words @ bag.spelling + bag.pairs) @ classifier._weights
    scores = (scores + inputs.dense_features(features)[:, :-1] @ held["vector_weights"][:-1])[0]
    chosen = scores.argmax(keepdims=True)
    pulls, terms = classifier.terms(features, chosen, lambda way: model.kind.word_pulls(features.counts, way))
    assert pulls.sum() == pytest.approx(scores.max() - scores.mean(), rel=1e-3)
    assert model.explain(features, 1)[0][0][0] == terms[pulls.argmax()] == "cat"


def test_unlabelled_documents_help_even_where_classes_are_skewed():
    shares = [0.7, 0.1, 0.1, 0.1]
    (texts, labels), test = (
        noisy(size, size, telling=0.45, length=25, shares=shares) for size in (1500, 500)
    )
    shown = np.concatenate([np.flatnonzero(np.array(labels) == name)[:4] for name in sorted(set(labels))])
    few = [label if row in shown else None for row, label in enumerate(labels)]
    alone = fit([texts[row] for row in shown], [labels[row] for row in shown], n_components=8)
    assert accuracy(fit(texts, few, n_components=8), *test) > max(0.9, accuracy(alone, *test) + 0.2)


def test_the_unlabelled_documents_themselves_get_honest_probabilities(tmp_path):
    texts, labels = noisy(1000, 0, telling=0.3, length=15)
    fit(texts, labels[:40] + [None] * 960, n_components=8).save(tmp_path / "m")
    model, texts = textsmm.load(tmp_path / "m"), texts[40:]
    given, confidence = model.predict(texts), model.predict_proba(texts).max(axis=1)
    assert confidence.mean() == pytest.approx(np.mean(np.array(given) == labels[40:]), abs=0.1)
    assert model.predict_proba(texts[:1]).max() == pytest.approx(confidence[0])
    del model.classifier.arrays["guesses"]
    assert model.predict(texts) == given
    assert model.predict_proba(texts).max(axis=1).mean() > confidence.mean() + 0.1


def test_guesses_that_do_harm_are_left_out(monkeypatch):
    monkeypatch.setattr(training, "spread_labels", lambda _, scores, labels: scores.argmin(axis=1))
    texts, labels = noisy(900, 0, telling=0.6)
    model = fit(texts, labels[:200] + [None] * 700, n_components=8)
    assert "did harm" in model.classifier.notes[0] and accuracy(model, *noisy(300, 1, telling=0.6)) > 0.85


def test_seeds_alone_define_the_classes(corpus, tmp_path):
    texts, labels = corpus
    (path := tmp_path / "seeds.yaml").write_text(
        "money: [Bank]\nno: cat, unicorn\nspace:\n  - moon\n", "utf-16"
    )
    with pytest.warns(UserWarning, match="lack these seeds: unicorn$"):
        model = fit(texts, seeds=path, n_components=4)
    assert model.predict(texts) == [label.replace("pets", "no") for label in labels]
    assert model.quality is None and "rough" in model.classifier.notes[-1]
    assert model.settings["seeds"]["no"] == ["cat", "unicorn"]


def test_seeds_add_a_class_to_the_labels_and_keep_its_type(corpus):
    texts, labels = corpus
    numbers = [{"money": 2, "pets": 10, "space": 3}[label] for label in labels]
    few = [number if row < 12 and number != 3 else None for row, number in enumerate(numbers)]
    assert TextClassifier(4, seeds={3: ["moon"]}).fit(texts, few).predict(texts).tolist() == numbers


def test_seeds_join_the_label_that_differs_only_in_case(corpus):
    assert fit(*corpus, seeds={"Pets": ["cat"]}, n_components=4).classes == ["money", "pets", "space"]


@pytest.mark.filterwarnings("ignore:the training documents lack")
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seeds": {"pets": ["cat"]}}, "at least two classes"),
        ({"seeds": {"pets": ["cat"], "myth": ["unicorn"]}}, r"myth \(unicorn\)"),
        ({"seeds": {"pets": ["cat"], "myth": []}}, "'myth' needs a list of words"),
        ({"seeds": ["cat", "moon"]}, "expected classes with their words"),
        ({"seeds": "absent.yaml"}, "absent.yaml: No such file or directory$"),
        ({"seeds": "{a: [cat], b: [moon"}, "is not YAML"),
        ({"seeds": {"a": "cat", "b": "moon"}, "classifier": "gaussian"}, "only the linear classifier"),
    ],
)
def test_bad_seeds_are_named(corpus, settings, message):
    with pytest.raises(InputError, match=message):
        fit(corpus[0], n_components=4, **settings)


@pytest.mark.parametrize("settings", [{}, {"classifier": "gaussian"}, {"kind": "tfidf"}])
def test_several_labels_go_through_the_file(several, settings, tmp_path):
    texts, labels = several
    fit(texts, labels, **settings if "kind" in settings else {"n_components": 4, **settings}).save(
        tmp_path / "m"
    )
    model = textsmm.load(tmp_path / "m")
    assert [sorted(found) for found in model.predict([*texts, "", "zzz"])] == [*labels, [], []]
    assert model.predict_proba(["cat dog moon orbit"]).sum() > 1.5
    again = fit(texts, labels, **model.settings)
    assert np.array_equal(again.predict_proba(texts), model.predict_proba(texts))
    assert again.quality.scores.documents == len(texts)


def test_with_several_labels_text_on_no_subject_is_not_sure_of_any(themes):
    random, common = np.random.default_rng(0), [f"common{n}" for n in range(30)]
    labels = [
        random.choice(list(themes), 1 + (n % 5 == 0), False, [0.7, 0.2, 0.1]).tolist() for n in range(60)
    ]
    texts = [
        " ".join(
            [*random.choice(common, 12), *(word for name in names for word in random.choice(themes[name], 3))]
        )
        for names in labels
    ]
    model, vague = (
        fit(texts, labels, n_components=4),
        [" ".join(random.choice(common, 8)) for _ in range(100)],
    )
    assert model.predict_proba(vague).max(axis=1).mean() < 0.35  # 0.67 without the made-up documents
    assert model.predict_proba(texts).max(axis=1).mean() > 0.85
    assert model.quality.scores.documents == 60
    shares = [np.mean([name in names for names in labels]) for name in model.classes]
    assert model.predict_proba([""])[0] == pytest.approx(shares)


def test_several_labels_keep_their_type_and_are_scored_by_micro_f1(several):
    texts, labels = several
    numbers = [[{"money": 2, "pets": 10, "space": 3}[name] for name in names] for names in labels]
    estimator = TextClassifier(4).fit(texts, numbers)
    assert [sorted(found) for found in estimator.predict(["cat dog bank loan", "moon"])] == [[2, 10], [3]]
    assert estimator.score(["cat dog bank loan", "moon"], [[10], [3]]) == pytest.approx(4 / 5)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_scikit_learns_matrix_of_labels_works_with_its_splitters_and_scorers(several, container):
    matrix = MultiLabelBinarizer(classes=["money", "never", "pets", "space"]).fit_transform(several[1])
    estimator = TextClassifier(4).fit(several[0], container(matrix))
    assert np.array_equal(estimator.predict(several[0]), matrix)
    assert estimator.score(several[0], container(matrix)) == 1
    assert cross_val_score(estimator, several[0], matrix, cv=2, scoring="f1_micro").min() > 0.95


def test_cells_that_are_not_classes_are_refused(several):
    texts, labels = several
    cells = [",".join(names) for names in labels]
    with pytest.raises(InputError, match="label_separator"):
        fit(texts, cells)
    with pytest.raises(InputError, match="measurements"):
        fit(texts, np.linspace(0, 1, len(texts)))
    with pytest.raises(InputError, match="rows of 0 and 1"):
        fit(texts, [[int(name in names) for name in ("money", "pets", "space")] for names in labels])
    assert len(fit(texts, cells, label_separator=",", n_components=4).classes) == 3
    assert len(fit(texts, cells, label_separator="none", n_components=4).classes) == 6


def test_counts_stand_in_for_texts(corpus, model):
    texts, labels = corpus
    assert model.predict(model.counts(texts)) == labels
    halves = Corpus(["1"], None, [None], counts=sparse.csr_matrix([[0.5, 2]]), vocabulary=["moon", "orbit"])
    assert model.predict(halves) == ["space"]


@pytest.mark.parametrize(
    "labels",
    [["a", "b", None, None], ["a", "b", "c", "d"], ["a", "a", "a", "b"], [["a"], ["b"], [], ["a", "b"]]],
)
@pytest.mark.filterwarnings("ignore:1 documents without")
def test_the_least_of_corpora_give_valid_probabilities(labels):
    model = fit(["cats purr", "stocks fell", "cats fell", "stocks purr stocks"], labels)
    probabilities = model.predict_proba(["cats purr", "stocks fell", "", "?"])
    assert ((probabilities > 0) & (probabilities < 0.99)).all()
    assert probabilities[0, 0] > probabilities[1, 0]
    assert model.predict([]) == model.explain([]) == [] and not len(model.known_share([]))


def test_threads_change_nothing_and_sparse_weights_no_label(monkeypatch, tmp_path):
    texts, labels = noisy(800, 0, n_classes=40, telling=0.8)
    for jobs in (1, 3):
        (model := fit(texts, labels, n_components=8, n_jobs=jobs)).save(tmp_path / str(jobs))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    expected, drivers = model.predict_proba(texts), model.explain(texts[:20], 1)
    monkeypatch.setattr(words, "DENSE_WEIGHTS", 0)
    loaded = textsmm.load(tmp_path / "1")
    assert np.allclose(loaded.predict_proba(texts), expected, atol=1e-5)
    assert [found[0][0] for found in loaded.explain(texts[:20], 1)] == [found[0][0] for found in drivers]
    monkeypatch.setattr(training, "MAX_WEIGHTS", 8000)
    pruned = fit(texts, labels, n_components=8)
    assert len(pruned.classifier.arrays["term_weights"]) <= 8000 and accuracy(pruned, texts, labels) > 0.95


@pytest.mark.parametrize(
    "name", ["words", "pairs", "idf", "term_weights", "term_numbers", "term_starts", "scaling"]
)
@pytest.mark.parametrize("harm", [lambda array: array[:-1], lambda array: array[None]])
def test_a_damaged_classifier_is_refused(model, name, harm, tmp_path):
    model.save(path := tmp_path / "m")
    _, header, arrays = read_archive(path)
    write_archive(path, header, arrays | {f"classifier/{name}": harm(arrays[f"classifier/{name}"])})
    with pytest.raises(InputError, match="damaged"):
        textsmm.load(path)


def test_the_classifier_predicts_with_numpy_and_scipy_alone(corpus, tmp_path):
    fit(*corpus, kind="tfidf", classifier="linear").save(tmp_path / "m")
    code = "import sys, textsmm; print(textsmm.load(sys.argv[1]).predict(['a cat']), *sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "m"], capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith("['pets']") and not {"numba", "sklearn", "pyarrow"} & set(
        done.stdout.split()
    )
