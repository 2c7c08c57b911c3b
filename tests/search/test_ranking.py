import warnings
from pathlib import Path

import numpy as np
import pytest

from textsmm import SearchIndex, TextModel, read_corpus
from textsmm.corpus.arrays import MemoryStore
from textsmm.errors import InputError
from textsmm.evaluation.searching import ndcg, recall
from textsmm.indexing.searching import UnknownWordWarning
from textsmm.search import bm25, defaults
from textsmm.search.building import build
from textsmm.search.index import Index
from textsmm.search.passages import passage
from textsmm.search.ranking import _best_matches, rank

CRANFIELD = Path(__file__).resolve().parents[3] / "shared" / "data" / "cranfield"


@pytest.fixture(scope="module")
def index(model, texts):
    return SearchIndex(model, texts)


def words_only(*texts):
    store = MemoryStore()
    build(store, [(texts[:2], None), (texts[2:], None)])
    return Index(store)


def found(index, query, n=10):
    return rank(index, index.query(query), n).rows.tolist()


def test_bm25_equals_that_of_bm25s(texts, monkeypatch):
    bm25s = pytest.importorskip("bm25s")
    monkeypatch.setattr(bm25, "_BLOCK_TOKENS", 100)
    index, rival = words_only(*texts), bm25s.BM25()
    rival.index([text.lower().split() for text in texts], show_progress=False)
    for text in ("rugby tour", "the moon moon of pompeii", "bank"):
        query, expected = index.query(text), rival.get_scores(text.split())
        factors = query.repeats * index.exact.idf(index.exact.frequencies(query.words))
        np.testing.assert_allclose(index.exact.scores(query.words, factors), expected, rtol=1e-4)
        some = np.arange(0, len(texts), 7, dtype=np.int32)
        np.testing.assert_allclose(
            index.exact.scores_of(some, query.words, factors), expected[some], rtol=1e-4
        )


def test_the_measures_equal_those_of_trec_eval():
    pytrec_eval = pytest.importorskip("pytrec_eval")
    random = np.random.default_rng(0)
    for _ in range(30):
        judged = random.choice(200, random.integers(1, 40), replace=False)
        grades = {str(name): int(random.integers(1, 4)) for name in judged}
        ranked = list(map(str, random.permutation(200)[: random.integers(1, 150)]))
        evaluator = pytrec_eval.RelevanceEvaluator({"q": grades}, {"ndcg_cut.10", "recall.100"})
        expected = evaluator.evaluate({"q": {name: -float(place) for place, name in enumerate(ranked)}})["q"]
        assert ndcg(ranked, grades) == pytest.approx(expected["ndcg_cut_10"])
        assert recall(ranked, grades) == pytest.approx(expected["recall_100"])


def test_a_name_that_the_model_lacks_leads_and_vectors_alone_miss_it(index, model):
    assert "pompeii" not in model.vocabulary
    assert index.search("Pompeii tour")[0].row == 91
    assert [hit.row for hit in index.search("pompeii", by="words")] == [91]
    with pytest.warns(UnknownWordWarning, match="the model lacks 'pompeii', which"):
        assert {hit.row % 3 for hit in index.search("Pompeii tour", by="vectors")} == {0}


@pytest.mark.parametrize("scanned", [0, 1000])
def test_vectors_add_the_documents_of_a_theme_that_lack_the_word(index, texts, scanned, monkeypatch):
    monkeypatch.setattr(defaults, "SCANNED_DOCUMENTS", scanned)
    assert len(index.search("rocket", 30, by="words")) == sum("rocket" in text for text in texts) < 30
    hits = index.search("rocket", 30)
    assert sorted(hit.row for hit in hits) == list(range(2, 90, 3))
    assert 1 >= hits[0].similarity > hits[-1].similarity
    assert index.rank("rocket", 1000).scores.min() > 0


def test_vectors_alone_give_the_cosine_and_never_an_empty_document(index, model, texts):
    vectors, (target,) = model.transform(texts), model.transform(["moon bank"])
    rows, cosines = index.rank("moon bank", 1000, by="vectors")
    assert sorted(rows) == [*range(90), 91]
    expected = vectors[rows] @ target / np.linalg.norm(vectors[rows], axis=1) / np.linalg.norm(target)
    np.testing.assert_allclose(cosines, expected, atol=1e-5)


def test_the_exact_form_outranks_a_stem_however_long_its_document():
    index = words_only(*["connect connected connection"] * 500, "connecting " + "other things " * 300)
    assert found(index, "Connecting", 2) == [500, 0]


def test_a_quotation_finds_its_source_among_documents_with_the_same_words():
    quotation = "it was the best of times"
    index = words_only(
        *["times of best the was it"] * 5, "it was", "so " * 200 + quotation, "it was the best"
    )
    assert found(index, quotation)[0] == 6


def test_neighbours_do_not_run_from_one_document_into_the_next():
    assert (
        found(words_only("york and new", "york is not new", "they all went to new york"), "new york")[0] == 2
    )


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("北京大学", "他在北京大学读书", "大学在北京"),
        ("東京", "私は東京に住む", "京都の東"),
        ("กรุงเทพ", "ฉันอยู่กรุงเทพมหานคร", "ฉันชอบเทพนิยาย"),
        ("книгами", "он и я читали не одну книгу", "он и я не были в кино"),
        ("Häuser", "das ist nicht das Haus und der Hof", "das ist nicht der Baum"),
        ("भारत", "मैं भारत में हूँ", "मैं घर में हूँ"),
        ("cafe", "a café in Paris", "a bar in Paris"),
        ("C++", "written in C++ today", "written in C"),
        ("don’t stop", "so we don't stop here", "stop, don"),
        ("ＩＢＭ", "shares of IBM", "shares"),
        ("😀", "so good 😀", "so good"),
        ("really", "it is _really_ good", "it is good"),
    ],
)
def test_any_script_and_spelling(query, wanted, other):
    index = words_only(other, wanted, other)
    assert found(index, query)[0] == 1
    padding = "- " * 200
    index = words_only(other, padding + wanted + " " + padding)
    (matches,) = index.matches(index.query(query), np.array([1]))
    assert wanted in passage(padding + wanted + " " + padding, matches)


def test_unknown_words_are_named_with_the_nearest_spelling(index):
    assert index.unknown_words("Pompei rokcet zzzz moon") == {
        "pompei": "pompeii",
        "rokcet": "rocket",
        "zzzz": None,
    }
    with pytest.warns(UnknownWordWarning, match="'pompei'.*'pompeii'"):
        assert index.search("pompei tour")
    with warnings.catch_warnings(action="error"):
        index.search("Pompeii, tour?")
    assert words_only("我在北京", "大学很好").unknown("北京大学") == []


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("by", ["both", "words", "vectors"])
def test_queries_that_find_nothing(index, by):
    assert [index.search(query, by=by) for query in ("", " ?! ", "zzzz yyyy", "\ud800")] == [[]] * 4


def test_bad_arguments(index, model):
    for call, cause in [
        (lambda: index.search(["moon"]), "one string"),
        (lambda: index.search("moon", 0), "1 or more"),
        (lambda: index.search("moon", by="luck"), "not 'luck'"),
        (lambda: index.like("0"), "no document has the id '0'"),
        (lambda: SearchIndex(model, ["", "?"]), "none of the 2 documents"),
        (lambda: SearchIndex(model, []), "nothing to search"),
        (lambda: SearchIndex(model, ["a", None]), "index 1"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()


@pytest.mark.parametrize("by", ["both", "words", "vectors"])
def test_more_like_this_leaves_the_document_out(index, by):
    rows = [hit.row for hit in index.like("2", 10, by=by)]
    assert (len(rows), {row % 3 for row in rows}, 1 in rows) == (10, {1}, False)
    with pytest.raises(InputError, match="has no words"):
        index.like("91", by=by)


def test_a_whole_text_as_the_query_finds_itself():
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.integers(2000, size=400)) for _ in range(20)]
    assert found(words_only(*texts), texts[7])[0] == 7


@pytest.mark.parametrize("start", ["", "İﬁ… e\u0301 "])
def test_the_passage_is_where_most_of_the_query_stands(start):
    text = start + "Tours. " + "Contour lines. " * 40 + "A guided\ntour of Pompeii." + " More follows." * 40
    shown = passage(text, {"tour": (0, 1.3), "tours": (0, 1), "pompeii": (1, 2)})
    assert "guided tour of pompeii" in shown.lower()
    assert shown.startswith("... ") and shown.endswith(" ...") and len(shown) <= 168
    assert passage("word " * 100, {}).startswith("word word")


@pytest.mark.skipif(not CRANFIELD.exists(), reason="needs ../shared")
def test_on_cranfields_dev_queries_it_beats_bm25():
    from textsmm.corpus import CorpusOptions
    from textsmm.corpus.judgements import read_judgements

    corpus = read_corpus(CRANFIELD)
    queries = read_judgements(CorpusOptions(source=CRANFIELD), corpus.ids, [])["validation"]
    index = SearchIndex(TextModel.fit(corpus.texts), corpus)
    scores = [ndcg([corpus.ids[row] for row in index.rank(q.text).rows], q.grades) for q in queries]
    assert np.mean(scores) > 0.43  # bm25s with stems has 0.39.


@pytest.mark.parametrize("seed", range(20))
def test_the_best_matches_are_those_of_a_full_sort(seed):
    random = np.random.default_rng(seed)
    size, n = random.integers(1, 5000), int(random.integers(1, 60))
    # Many ties, and from almost no match to all.
    scores = (random.integers(-2, 30, size) * (random.random(size) < random.random() ** 4)).astype(np.float32)
    order = np.argsort(-scores, kind="stable")
    assert _best_matches(scores, n).tolist() == order[scores[order] > 0][:n].tolist()
