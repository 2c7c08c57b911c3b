"""The report as one HTML page that needs no other file and no network."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from matplotlib.figure import Figure

from textsmm.evaluation.records import Findings, ModelResult
from textsmm.report import charts
from textsmm.report.confusion import class_table, find_confusion
from textsmm.report.drawing import as_data_uri, as_png, house_style, narrow_figures, shorten
from textsmm.report.leaderboard import (
    FURTHER_SCORES,
    lead_sentence,
    leaderboard,
    scores_table,
    search_table,
    sweep_table,
)
from textsmm.report.maps import MAP_SIZE, map_panels
from textsmm.report.paper import CAPTIONS, PaperStudy
from textsmm.report.quoted import PAPER
from textsmm.report.ranking import Sweep, quality_metrics, standings, sweeps
from textsmm.report.rendering import environment, render
from textsmm.report.scores import MEANINGS, format_score
from textsmm.report.tables import Cell, Table, setting


def comparison_tables(models: Sequence[ModelResult], bm25: ModelResult | None) -> list[Table]:
    """The tables that follow the leaderboard. One that has only its first column is not shown."""
    further = [score for score in FURTHER_SCORES if score not in quality_metrics(models)]
    return [search_table(models, bm25), scores_table(models, further, "Further scores")]


def model_tables(model: ModelResult) -> list[Table]:
    """The tables that follow one model's confusion matrix. One that has no rows is not shown."""
    chosen = [{"Setting": Cell(name), "Chosen": Cell(setting(to))} for name, to in model.train.chosen.items()]
    return [class_table(model.classify), Table(chosen, "What tuning chose")]


class Chart(NamedTuple):
    """One figure, laid out for a wide screen and for a phone."""

    wide: Figure
    narrow: Figure
    caption: str


def chart(draw: Callable[[], Figure | None], caption: str) -> Chart | None:
    wide = draw()
    with narrow_figures():
        narrow = draw()
    return Chart(wide, narrow, caption) if wide and narrow else None


def render_page(findings: Findings, explored: str | None) -> tuple[str, bytes, dict[str, bytes]]:
    """The page, the comparison as a PNG, and further PNGs by their paths in the report's folder."""
    rows = [row for row in standings(findings.results) if row.headline]
    models, classes = [row.result for row in rows], findings.corpus.classes
    templates = environment("textsmm.report")
    templates.filters.update(picture=as_data_uri, shorten=shorten, setting=setting)
    templates.globals.update(format_score=format_score, map_size=MAP_SIZE, meanings=MEANINGS)
    with house_style():
        comparison = chart(partial(charts.comparison, models), charts.comparison_caption(models))
        assert comparison
        paper, pictures = paper_parts(PaperStudy(findings)) if findings.quoted == "paper" else ([], {})
        page = render(
            templates,
            "report",
            findings=findings,
            explored=explored,
            lead=lead_sentence(rows),
            leaderboard=leaderboard(rows, findings.corpus),
            tables=comparison_tables(models, findings.corpus.bm25),
            comparison=comparison,
            timing=chart(partial(charts.quality_against_time, models), charts.time_caption(models)),
            learning=chart(partial(charts.learning_curves, models), charts.CURVE_CAPTION),
            paper=paper,
            paper_authors=PAPER,
            sweeps=[sweep_parts(sweep) for sweep in sweeps(findings.results)],
            training=chart(partial(charts.training_curves, models), charts.training_caption(models)),
            featured=max(models, key=lambda model: model.is_smm, default=None),
            models=[
                (m, find_confusion(m.classify, classes), model_tables(m), map_panels(m.cluster, classes))
                for m in models
            ],
        )
        return page, as_png(comparison.wide), pictures


def sweep_parts(sweep: Sweep) -> tuple[Sweep, Chart | None, Table]:
    return sweep, chart(partial(charts.sweep_curves, sweep), charts.sweep_caption(sweep)), sweep_table(sweep)


def paper_parts(study: PaperStudy) -> tuple[list[Table | Chart], dict[str, bytes]]:
    parts: list[Table | Chart] = []
    pictures = {}
    for part in study.parts():
        if isinstance(part, Table):
            parts.append(part)
        elif found := chart(study.figures[part], CAPTIONS[part]):
            parts.append(found)
            pictures[f"figures/{part}.png"] = as_png(found.wide)
    return parts, pictures
