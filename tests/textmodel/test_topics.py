import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from textsmm import TextModel, explore, load
from textsmm.corpus import Documents
from textsmm.errors import InputError
from textsmm.textmodel.archive import read_archive, write_archive
from textsmm.textmodel.explore import fit_with_topics

NEW = ["tax on a loan", "The kitten and the vet", "a rocket in orbit", "xyzzy"]
FOOTERS = [
    "This message and its attachments are private, so please delete them unless they were meant for you.",
    "To leave our mailing list, reply with one word or write to Acme Limited, Harbour Street, Leeds.",
]


@pytest.fixture(scope="module")
def saved(corpus, tmp_path_factory):
    model = TextModel.fit(corpus[0], n_components=4, clustering="topics")
    model.save(path := tmp_path_factory.mktemp("topics") / "model.smm")
    return path


def test_new_texts_get_their_themes_topic(saved, themes):
    model = load(saved)
    table = model.assign_topics(pd.Series(NEW, index=list("wxyz")))
    assert table.columns.tolist() == ["topic", "name", "strength", "outlier", "second", "third"]
    for words, row in zip(themes.values(), "wxy", strict=True):
        assert set(model.topics.to_frame().loc[table.loc[row, "topic"], "words"].split(", ")) <= {
            *words,
            *(f"{first} {second}" for first in words for second in words),
        }
        assert sorted(table.loc[row, ["topic", "second", "third"]]) == [1, 2, 3]
    assert table.loc["z"].isna().tolist() == [True, True, False, False, True, True]
    assert model.assign_topics([]).empty


def test_edits_are_saved(saved, tmp_path):
    model = load(saved)
    model.topics = model.topics.merge(2, 3).rename(2, "<b>Rest</b> 其他")
    model.save(tmp_path / "edited.smm")
    again = load(tmp_path / "edited.smm")
    pd.testing.assert_frame_equal(again.assign_topics(NEW), model.assign_topics(NEW))
    assert again.topics.outline() == model.topics.outline()
    assert again.topics.topics[1].name == "<b>Rest</b> 其他"
    assert "<b>" not in again.topics._repr_html_()


def test_footers_do_not_decide_the_topics(corpus, tmp_path):
    texts, labels = corpus
    texts = [f"{text}\n{FOOTERS[row % 2]}" for row, text in enumerate(texts)]
    TextModel.fit(texts, n_components=6).fit_topics(texts).save(tmp_path / "model.smm")
    made, vectors = fit_with_topics(pd.Series(texts, index=range(5, 95)), n_components=6)
    np.testing.assert_allclose(vectors, made.topic_vectors(texts), atol=1e-4)
    for model in (load(tmp_path / "model.smm"), made):
        assert adjusted_rand_score(labels, model.assign_topics(texts)["topic"]) == 1
        assert "attachments" not in model.topics.lexicon.terms
        signed = model.assign_topics([f"{text} {FOOTERS[0]}" for text in NEW[:3]])
        pd.testing.assert_frame_equal(signed, model.assign_topics(NEW[:3]))


def test_ready_counts_and_lsa_have_topics_and_tfidf_has_none(corpus):
    model = TextModel.fit(corpus[0], kind="lsa", n_components=3)
    counts = model.counts(corpus[0])
    assert adjusted_rand_score(corpus[1], model.fit_topics(counts).assign_topics(counts)["topic"]) == 1
    with pytest.raises(InputError, match="dense vectors"):
        TextModel.fit(corpus[0], kind="tfidf").fit_topics(corpus[0])


def test_topics_are_not_used_once_the_vectors_have_moved(saved, corpus, model):
    with pytest.raises(InputError, match="no topics"):
        model.assign_topics(NEW)
    model = TextModel.fit(corpus[0], n_components=4, clustering="topics")
    model.estimator.partial_fit(model.counts(corpus[0]))
    with pytest.raises(InputError, match="trained further"):
        model.assign_topics(NEW)
    assert model.fit_topics(corpus[0]).assign_topics(NEW)["topic"].nunique() == 3


@pytest.mark.parametrize(
    "name", ["trunk_weights", "leaf_weights", "trunks", "merges", "frequencies", "members", "sums", "numbers"]
)
def test_damaged_topics_are_refused(saved, tmp_path, name):
    _, header, arrays = read_archive(saved)
    array = arrays[f"topics/{name}"]
    for changed in [array[1:], *([array - 1000] if array.dtype.kind == "i" else [])]:
        write_archive(tmp_path / "damaged.smm", header, arrays | {f"topics/{name}": changed})
        with pytest.raises(InputError, match="damaged model file: topics/"):
            load(tmp_path / "damaged.smm")


def test_heavy_footers_give_the_topics_the_vectors_of_a_fit_without_them(corpus, tmp_path):
    texts = [f"{text}\n{FOOTERS[row % 2]}" for row, text in enumerate(corpus[0])]
    model = TextModel.fit(texts, n_components=6)
    before = model.transform(texts)
    model.fit_topics(texts)
    model.topics = model.topics.cut(2).rename(1, "First")
    model.save(tmp_path / "model.smm")
    again = load(tmp_path / "model.smm")
    counts = model.counts(corpus[0])
    clean = model.kind.unfitted().fit(Documents(counts)).transform(Documents(counts))
    np.testing.assert_allclose(again.topic_vectors(texts), clean, atol=1e-4)
    np.testing.assert_allclose(again.transform(texts), before, atol=1e-5)
    assert again.assign_topics([]).empty
    # Neither an ordinary corpus nor a few documents is worth a second fit.
    assert model.fit_topics(corpus[0]).topics.own_kind is None
    assert model.fit_topics(texts[:40]).topics.own_kind is None


def test_a_bad_seed_or_text_is_named(model, corpus):
    with pytest.raises(InputError, match="the seed must be"):
        model.fit_topics(corpus[0], seed=-1)
    with pytest.raises(InputError, match="index 1 is None"):
        fit_with_topics(["cats purr", None])


def test_explore_takes_a_models_path_and_refuses_a_name_for_labels(saved, corpus):
    assert explore(corpus[0][:4], saved).topics.topics == load(saved).topics.topics
    with pytest.raises(InputError, match="not one string"):
        explore(corpus[0][:5], saved, labels="label")


def test_a_corpus_that_saved_topics_cannot_place_is_refused(saved):
    with pytest.raises(InputError, match="no document has a word that the model knows"):
        explore(["xyzzy", ""], saved)


def test_one_word_above_a_footer_decides_its_topic_except_in_a_file_that_asks_for_three(corpus, tmp_path):
    texts = [f"{text}\n{FOOTERS[row % 2]}" for row, text in enumerate(corpus[0])]
    model = TextModel.fit(texts, n_components=6).fit_topics(texts)
    model.save(tmp_path / "model.smm")
    signed, alone = load(tmp_path / "model.smm").topic_vectors([f"kitten {FOOTERS[0]}", "kitten"])
    np.testing.assert_allclose(signed, alone, atol=1e-6)
    _, header, arrays = read_archive(tmp_path / "model.smm")
    del header["topics"]["min_own_words"]
    write_archive(tmp_path / "earlier.smm", header, arrays)
    signed, alone = load(tmp_path / "earlier.smm").topic_vectors([f"kitten {FOOTERS[0]}", "kitten"])
    assert not np.allclose(signed, alone, atol=1e-3)


def test_mail_in_html_has_the_topics_of_its_text(corpus):
    style = "font-family: Arial, Helvetica; font-size: 12px; margin: 0 auto; color:"
    plain = [f"{text} {FOOTERS[row % 2]}" for row, text in enumerate(corpus[0])]
    marked = [
        f'<div style="{style} {("red", "blue", "grey")[row // 2 % 3]}" id=m{row // 2}>{text}</div>'
        for row, text in enumerate(plain)
    ]
    made, vectors = fit_with_topics(marked, n_components=6)
    expected, expected_vectors = fit_with_topics(plain, n_components=6)
    assert (made.vocabulary, made.topics.boilerplate) == (expected.vocabulary, expected.topics.boilerplate)
    np.testing.assert_allclose(vectors, expected_vectors, atol=1e-4)
    np.testing.assert_allclose(made.topic_vectors(marked), expected_vectors, atol=1e-4)
    assert expected.fit_topics(marked).topics.boilerplate == made.topics.boilerplate
