"""The report as one HTML page that needs no other file, no script and no network."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from textsmm.evaluation.records import Findings
from textsmm.report import charts
from textsmm.report.confusion import find_confusion
from textsmm.report.drawing import as_data_uri, as_png, house_style, label
from textsmm.report.leaderboard import FURTHER_SCORES, lead_sentence, leaderboard, scores_table, sweep_table
from textsmm.report.maps import MAP_SIZE, map_panels
from textsmm.report.paper import CAPTIONS, PaperStudy
from textsmm.report.quoted import PAPER
from textsmm.report.ranking import standings, sweeps
from textsmm.report.scores import shown
from textsmm.report.tables import Table, setting


def render_page(findings: Findings) -> tuple[str, bytes, dict[str, bytes]]:
    """The page, the comparison as a PNG, and further PNGs by their paths in the report's folder."""
    rows = [row for row in standings(findings.results) if row.headline]
    models = [row.result for row in rows]
    classes = findings.corpus.classes
    paper: list[Table | tuple[str, str]] = []
    with house_style():
        comparison = charts.comparison(models)
        comparison_png, pictures = as_png(comparison), {}
        for part in PaperStudy(findings).parts() if findings.quoted == "paper" else []:
            if isinstance(part, Table):
                paper.append(part)
            else:
                name, figure = part
                pictures[f"figures/{name}.png"] = as_png(figure)
                paper.append((as_data_uri(figure), CAPTIONS[name]))
        environment = Environment(
            loader=PackageLoader("textsmm.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        environment.filters.update(picture=as_data_uri, label=label, setting=setting, thousands="{:,}".format)
        environment.globals.update(shown=shown, map_size=MAP_SIZE)
        page = environment.get_template("report.html").render(
            corpus=findings.corpus,
            hardware=findings.hardware,
            version=version("textsmm"),
            n_results=len(findings.results),
            lead=lead_sentence(rows),
            leaderboard=leaderboard(rows, findings.corpus),
            further_scores=scores_table(models, FURTHER_SCORES),
            comparison=comparison,
            timing=charts.quality_against_time(models),
            paper=paper,
            paper_authors=PAPER,
            sweeps=[(s, charts.sweep_curves(s), sweep_table(s)) for s in sweeps(findings.results)],
            training=charts.training_curves(models),
            featured=max(models, key=lambda model: model.is_smm, default=None),
            max_curves=charts.MAX_CURVES,
            models=[
                (m, find_confusion(m.classify, classes), map_panels(m.cluster.map, classes)) for m in models
            ],
        )
    return page, comparison_png, pictures
