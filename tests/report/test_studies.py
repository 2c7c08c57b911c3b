import re
from pathlib import Path

import pytest

from benchmarks.results_page import main, markdown
from textsmm.evaluation.records import CorpusFacts, Findings, ModelResult
from textsmm.report import write_report
from textsmm.report.leaderboard import leaderboard
from textsmm.report.paper import PaperStudy
from textsmm.report.ranking import standings
from textsmm.report.tables import Cell, Table
from textsmm.workflow.params import load_params


def corpus(source):
    return CorpusFacts(source=source, documents=240, words=15, train=168, test=72, classes=list("abc"))


def texts(table):
    return [[cell.text for cell in row] for row in table.rows]


def test_the_papers_cells_are_found_by_their_settings(paper_results):
    study = PaperStudy(Findings(corpus=corpus("20newsgroups-paper"), results=paper_results[::-1]))
    assert texts(study.against_paper("accuracy", ""))[:3] == [
        ["L1 SMM, K = 100", "12.1", "75.46", "-63.36"],
        ["L2 SMM, K = 100", "22.1", "74.95", "-52.85"],
        ["L1 SMM, K = 1000", "–", "78.84", "–"],
    ]
    assert texts(study.table_2())[2:4] == [
        ["L1 SMM, NMI", "0.601", "0.611", "0.621", "0.631", "–"],
        ["Paper (quoted)", "0.56", "0.57", "0.58", "0.58", "0.45"],
    ]
    lines = {line.get_label(): line.get_ydata() for line in study.figure_1().axes[1].lines}
    assert lines["γ = 100"] == pytest.approx([23.1, 23.2, 23.3])


def test_table_4_pairs_clusters_by_their_words(paper_results):
    results = [result.model_copy(deep=True) for result in paper_results]
    study = PaperStudy(Findings(corpus=corpus("20newsgroups-paper"), results=results))
    study.smm("l1").cluster.clusters[1].words = ["nasa", "orbit"]
    assert ["nasa orbit", "spacecraft lunar moon exploration orbit"] in [
        r[1:] for r in texts(study.table_4())
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [("20newsgroups-paper", {"81.0"}), ("20newsgroups-full", {"86.0", "84.6", "0.664"}), ("r8.tsv", set())],
)
def test_quoted_figures_stay_on_their_own_corpus(paper_results, source, expected):
    rival = paper_results[0].model_copy(update={"kind": "medstc", "sweep": None})
    table = leaderboard(standings([rival]), corpus(source))
    assert {cell.text for row in table.rows for cell in row if cell.style == "quoted"} == expected
    parts = PaperStudy(Findings(corpus=corpus(source), results=paper_results)).parts()
    quoting = ["quoted" in markdown(part) for part in parts if isinstance(part, Table)]
    assert quoting == [source == "20newsgroups-paper"] * 4


def test_markdown_cells_stay_text():
    row = markdown(Table([{"Model": Cell("a|b\n<b>*c*_ l1_smm")}])).splitlines()[-1]
    assert row == r"| a\|b \<b\>\*c\*\_ l1_smm |"


def test_the_results_page_changes_only_its_marked_blocks(paper_results, tmp_path, capsys):
    write_report(paper_results, corpus("20newsgroups-paper"), tmp_path / "p" / "reports", quoted="paper")
    rivals = [result.model_copy(update={"sweep": None}) for result in paper_results[:2]]
    write_report(rivals, corpus("/home/me/r8"), tmp_path / "r" / "reports")
    page = tmp_path / "docs" / "results.md"
    page.parent.mkdir()
    page.write_text("Before.\n<!-- begin paper -->\nStale.\n<!-- end paper -->\nAfter.\n")
    arguments = [f"paper={tmp_path / 'p'}", f"r8={tmp_path / 'r'}", "--page", str(page)]
    main(arguments)
    text = page.read_text(encoding="utf-8")
    assert text.startswith("Before.\n<!-- begin paper -->\nMade by `textsmm init DIR --study paper`")
    assert "<!-- end paper -->\nAfter.\n\n<!-- begin r8 -->" in text
    assert "*75.46*" in text
    assert "Stale" not in text
    assert "/home/me" not in text
    assert [(page.parent / path).is_file() for path in re.findall(r"\]\((.+)\)", text)] == [True] * 3
    main(arguments[1:])
    assert page.read_text(encoding="utf-8") == text

    broken = text.replace("<!-- end r8 -->", "")
    page.write_text(broken, encoding="utf-8")
    for study, cause in [(arguments[1], "one <!-- end r8 -->"), (f"paper={tmp_path}", "run `dvc repro`")]:
        with pytest.raises(SystemExit, match="1"):
            main([study, *arguments[2:]])
        assert cause in capsys.readouterr().err
        assert page.read_text(encoding="utf-8") == broken


def test_the_paper_study_has_an_entry_for_every_cell():
    params = load_params(Path(__file__).parents[2] / "studies" / "paper.yaml")
    entries = [*params.models.values(), *params.points.values()]
    results = [ModelResult(name=e.name, kind=e.recipe.kind, params=e.recipe.params()) for e in entries]
    study = PaperStudy(Findings(corpus=corpus("20newsgroups-paper"), results=results))
    for penalty in ("l1", "l2"):
        assert all(
            study.smm(penalty, gamma, size) for gamma in (1e-4, 1, 10, 100) for size in (100, 200, 300)
        )
        assert study.smm(penalty, 1000)
        assert study.smm(penalty, solver="newton")
    assert study.smm("l1", size=1000)
    assert study.smm("l1", clustering="gmm")
