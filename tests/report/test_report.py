import base64
import csv
import json
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from textsmm.evaluation.clusters import score_topics
from textsmm.evaluation.description import corpus_facts
from textsmm.evaluation.records import ClassifyResult, ClusterResult, ModelResult, TrainResult
from textsmm.report import print_summary, write_report
from textsmm.report.charts import sweep_curves
from textsmm.report.confusion import confusion_png, find_confusion
from textsmm.report.leaderboard import brief_table, lead_sentence, scores_table
from textsmm.report.maps import map_panels
from textsmm.report.ranking import standings, sweeps
from textsmm.topics import fit_topics

MARKUP = '"><script>a("&")</script>'


def test_users_words_stay_text_everywhere(planted, assess, read_page, tmp_path, capsys):
    dataset, vectors, basis = planted((MARKUP, "体育", "</svg>\0"), word="<i>词", text="<iframe src=x>")
    names = ["=1+1", r"$\nope$ [/b] <u>:x:模型"]
    results = [
        assess(
            name,
            dataset,
            vectors,
            basis,
            "lda",
            sweep=names[1],
            is_entry=True,
            params={"p": name, "q": len(name)},
        )
        for name in names
    ]
    page = read_page(write_report(results, corpus_facts(dataset, "<em>.csv"), tmp_path))
    assert not page.tags.keys() & {"iframe", "i", "u", "em"}
    assert page.tags["script"] == 1
    for text in (MARKUP, "体育", "<i>词0", "<iframe src=x> id", "<em>.csv", *names):
        assert text in page.text
    addresses = [value for name, value in page.attributes if name in ("src", "srcset", "href")]
    assert all(address.startswith(("#", "data:")) for address in addresses)
    figures = [base64.b64decode(address.split(",")[1]) for address in addresses if "svg" in address[:20]]
    assert names[1] in "".join(ElementTree.fromstring(figures[0]).itertext())

    with (tmp_path / "summary.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["model"] for row in rows] == ["'=1+1", names[1]]
    scores = results[0].classify.accuracy, results[0].cluster.nmi
    assert (float(rows[0]["accuracy"]), float(rows[0]["nmi"])) == scores
    assert json.loads((tmp_path / "metrics.json").read_bytes())["=1+1"] == results[0].metrics()
    assert (tmp_path / "comparison.png").read_bytes().startswith(b"\x89PNG")
    print_summary(results, tmp_path)
    printed = capsys.readouterr().out
    assert names[1] in printed
    assert str(tmp_path / "report.html") in printed


def test_blank_scores_make_a_report_without_their_columns(planted, assess, read_page, tmp_path):
    dataset, vectors, basis = planted()
    dataset = replace(dataset, labels=np.full(240, -1), classes=[], texts=None)
    results = [assess("smm", dataset, vectors, basis), ModelResult(name="bare", kind="ngram_lm")]
    page = read_page(write_report(results, corpus_facts(dataset, "kos"), tmp_path, quoted="paper"))
    assert "Cluster coherence (NPMI)" in page.text
    assert "Accuracy" not in page.text
    assert "None" not in page.text
    with (tmp_path / "summary.csv").open() as file:
        assert [(row["accuracy"], row["nmi"]) for row in csv.DictReader(file)] == [("", "")] * 2


def test_many_classes_and_points_make_a_small_page(planted, assess, read_page, tmp_path):
    dataset, vectors, basis = planted([f"class {i}" for i in range(120)], 720)
    base = assess("smm", dataset, vectors, basis, sweep="smm", supervised=True)
    results = [
        base.model_copy(update={"name": f"point {i}", "params": {"gamma": i % 8 or "auto", "seed": i // 8}})
        for i in range(40)
    ]
    path = write_report(results, corpus_facts(dataset, "many"), tmp_path)
    text = read_page(path).text
    assert all(words in text for words in ("point 39", "90 more are left out", "supervised"))
    assert path.stat().st_size < 400_000


def scored(name, n_wrong, **fields):
    predictions = [1] * n_wrong + [0] * (200 - n_wrong)
    classify = ClassifyResult(accuracy=1 - n_wrong / 200, truth=[0] * 200, predictions=predictions)
    return ModelResult(name=name, kind="smm", classify=classify, **fields)


def test_the_paired_test_tells_a_real_gap_from_luck():
    rows = standings(
        [scored("far", 30), ModelResult(name="blank", kind="x"), scored("near", 12), scored("top", 10)]
    )
    assert [row.result.name for row in rows] == ["top", "near", "far", "blank"]
    assert [row.p_value for row in rows] == [None, pytest.approx(0.5), pytest.approx(2 * 2 * 0.5**20), None]
    assert (
        lead_sentence(rows) == "top has the highest accuracy of 95.0%. Its lead over near is not significant."
    )


@pytest.mark.parametrize(("criterion", "sign"), [("validation_accuracy", 1), ("validation_perplexity", -1)])
def test_a_sweeps_best_point_ignores_test_scores_and_lucky_seeds(criterion, sign):
    validation = {(1, 0): 0.9, (1, 1): 0.5, (2, 0): 0.8, (2, 1): 0.8}
    points = [
        scored(
            f"{gamma}/{seed}",
            10 * gamma,
            sweep="smm",
            params={"gamma": gamma, "seed": seed, "tuned": seed},
            train=TrainResult(**{criterion: sign * value}, chosen={"tuned": seed}),
        )
        for (gamma, seed), value in validation.items()
    ]
    assert sweeps(points)[0].best.name == "2/0"
    assert [row.result.name for row in standings(points) if row.leads] == ["2/0"]
    assert "no best point" in sweeps([scored("a", 1, sweep="smm")])[0].verdict


def test_a_sweep_names_its_ties_and_draws_auto_at_its_value():
    points = [
        scored(
            str(gamma),
            10,
            sweep="smm",
            params={"gamma": gamma},
            train=TrainResult(validation_accuracy=accuracy, gamma=used),
        )
        for gamma, used, accuracy in (("auto", 35, 0.9), (10, 10, 0.8), (100, 100, 0.9))
    ]
    (sweep,) = sweeps(points)
    assert sweep.verdict.endswith("is auto, with validation accuracy 90.0%. It ties with 100.")
    assert [tick.get_text() for tick in sweep_curves(sweep).axes[0].get_xticklabels()] == [
        "10",
        "auto",
        "100",
    ]


def test_a_supervised_models_nmi_does_not_compete():
    models = [
        scored(name, 10, cluster=ClusterResult(nmi=nmi), supervised=name == "taught")
        for name, nmi in (("taught", 0.9), ("good", 0.6), ("poor", 0.3))
    ]
    assert [row[1].style for row in scores_table(models, ["nmi"]).rows] == ["", "best", ""]
    assert "good has the clusters" in lead_sentence(standings(models))


def test_the_confusion_matrix_counts_a_declined_document_against_its_class():
    result = ClassifyResult(truth=[0, 0, 1, 1, 1], predictions=[0, -1, 0, 0, 1])
    found = find_confusion(result, ["ham", "spam"])
    assert found.counts.tolist() == [[1, 0], [2, 1]]
    assert found.shares.tolist() == [[1 / 2, 0], [2 / 3, 1 / 3]]
    assert [[cell.text for cell in row] for row in found.mistakes.rows] == [["spam → ham", "2", "67%"]]
    assert confusion_png(result, ["$a$", "体育"]).startswith(b"\x89PNG")
    assert confusion_png(ClassifyResult(), []) is None


@pytest.mark.parametrize(
    ("criterion", "values", "heading"),
    [
        ("validation_accuracy", (0.7, 0.8), "Validation accuracy (%)"),
        ("validation_perplexity", (900.0, 800.0), "Validation perplexity"),
    ],
)
def test_the_closing_table_is_ordered_by_the_score_to_choose_by(criterion, values, heading):
    lucky, sound = (TrainResult(**{criterion: value}) for value in values)
    table = brief_table([scored("none", 0), scored("lucky", 1, train=lucky), scored("sound", 9, train=sound)])
    assert table.header[:3] == ["Model", heading, "Accuracy (%)"]
    assert [row[0].text for row in table.rows] == ["sound", "lucky", "none"]


def test_the_closing_table_keeps_a_long_name_whole(capsys, tmp_path):
    name = "smm gamma=1000 K=300 classifier=logistic weighting=counts postprocess=sqrt"
    print_summary([scored(name, 10, train=TrainResult(validation_accuracy=0.9))], tmp_path)
    assert [*name.split(), "90.0", "95.0"] in map(str.split, capsys.readouterr().out.splitlines())


def test_printing_the_summary_loads_no_heavy_library():
    script = (
        "import sys, pathlib; from textsmm.report import print_summary;"
        "from textsmm.evaluation.records import ModelResult;"
        "print_summary([ModelResult(name='a', kind='smm')], pathlib.Path());"
        "sys.exit(bool({'sklearn', 'matplotlib'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_documents_without_a_topic_are_a_group_of_the_map(planted):
    dataset, vectors, _ = planted()
    dataset = replace(dataset, labels=np.full(240, -1), classes=[])
    vectors[-5:] = 0
    topics = fit_topics(vectors, dataset.counts, dataset.vocabulary, 3)
    *named, rest = map_panels(score_topics(dataset, topics, vectors), [])["Principal components"]
    assert [group.name[:3] for group in named] == ["1: ", "2: ", "3: "]
    assert (rest.name, rest.size) == ("no topic", 5)
