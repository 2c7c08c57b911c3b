import json

import numpy as np
import pandas as pd
import pytest

from textsmm import SearchIndex
from textsmm.corpus import CorpusOptions
from textsmm.corpus.judgements import read_judgements
from textsmm.errors import InputError
from textsmm.evaluation.records import ModelResult, TrainResult
from textsmm.evaluation.searching import ndcg
from textsmm.report.ranking import Sweep

QUERIES = {"a": "word1 word2", "b": "word21 word22", "c": "word41 word42"}


@pytest.fixture
def judged(project):
    """Each class is relevant to a query of its words. The last twenty documents repeat the first, nearly."""
    planted = project.planted_rows()
    planted += [row | {"text": row["text"] + " again"} for row in planted[:20]]
    documents = [
        {"_id": f"d{n}", "text": row["text"], "split": "train" if n < 135 else "test"}
        for n, row in enumerate(planted)
    ]
    queries = [{"_id": name, "text": text} for name, text in QUERIES.items()]
    for name, lines in {"corpus": documents, "queries": queries}.items():
        project.put(f"beir/{name}.jsonl", "\n".join(map(json.dumps, lines)))
    for split, names in {"test": "ab", "dev": "c"}.items():
        lines = [
            f"{row['label']}\td{n}\t{1 + n % 2}" for n, row in enumerate(planted) if row["label"] in names
        ]
        project.put(f"beir/qrels/{split}.tsv", "\n".join(["query-id\tcorpus-id\tscore", *lines]))
    return project.set(corpus={"source": "beir"})


def judgements(project):
    return read_judgements(CorpusOptions(source=project / "beir"), [f"d{n}" for n in range(170)], [])


def test_each_model_is_scored_as_it_searches_beside_bm25(judged):
    models = {"lsa": judged.lsa, "tfidf": {"kind": "tfidf"}, "nmf": {"kind": "nmf", "n_components": 4}}
    judged.set(models=models).run("report", "publish", "publish")
    runs = {run["name"]: run["latest_metrics"] for run in judged.runs()}
    assert sorted(run["name"] for run in judged.runs()) == ["BM25", "lsa", "nmf", "tfidf"]
    assert all(0.3 < run["ndcg_at_10"] <= 1 and run["validation_ndcg_at_10"] > 0.3 for run in runs.values())
    assert runs["nmf"]["combined_recall_at_100"] > runs["BM25"]["recall_at_100"]

    index = SearchIndex(judged / "data/models/lsa/model.smm", judged / "beir")
    for by, metric in {"vectors": "ndcg_at_10", "both": "combined_ndcg_at_10"}.items():
        found = [
            ndcg([hit.id for hit in index.search(q.text, by=by)], q.grades)
            for q in judgements(judged)["test"]
        ]
        assert runs["lsa"][metric] == pytest.approx(np.mean(found))

    summary = pd.read_csv(judged / "reports/summary.csv", index_col="model")
    assert summary["recall_at_100"]["BM25"] == pytest.approx(runs["BM25"]["recall_at_100"])
    page = (judged / "reports/report.html").read_text()
    assert "BM25" in page and "Combined nDCG at 10" in page
    assert "near duplicates of training</dt><dd>20<" in page


def test_a_sweep_without_labels_chooses_by_the_dev_queries():
    def point(size, found, perplexity):
        train = TrainResult(
            validation_ndcg_at_10=found, validation_perplexity=perplexity, ndcg_at_10=1 - found
        )
        return ModelResult(name=f"K={size}", kind="smm", params={"n_components": size}, train=train)

    sweep = Sweep("smm", [point(10, 0.3, 100), point(20, 0.4, 200)])
    assert "best point is K=20, with validation nDCG at 10 40.0" in sweep.verdict


def test_edited_judgements_run_the_stages_again(judged):
    def stamp():
        assert judged.stage("check") == 0
        return (judged / "data/fingerprints/preprocess").read_text()

    before = stamp()
    judged.put("beir/qrels/test.tsv", "a\td0\t1")
    assert stamp() != before


@pytest.mark.parametrize(
    "content",
    [
        "a\td0\t2\na\td1\t0",
        "a 0 d0 2\n",
        '\ufeffq,d,s\r\n\r\n"a","d0",2\r\n',
        "Judged in May\n\nScore\tcorpus-id\tnote\tquery-id\n2\td0\tgood\ta\n",
    ],
)
def test_judgements_as_people_save_them(judged, content):
    judged.put("beir/qrels/test.tsv", content)
    assert [(query.text, query.grades) for query in judgements(judged)["test"]] == [(QUERIES["a"], {"d0": 2})]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("z\td0\t1", "query 'z'"),
        ("a\t0\t1", "none of"),
        ("a\td0\t1\na\td1\thigh", "line 2"),
        ("query-id\tcorpus-id\tscore\n", "no line"),
        ("qid,docid,rel\na,d1,high\na,d0,1", "line 2"),
    ],
)
def test_bad_judgements_name_their_cause(judged, content, cause):
    judged.put("beir/qrels/test.tsv", content)
    with pytest.raises(InputError, match=f"test.tsv.*{cause}"):
        judgements(judged)
