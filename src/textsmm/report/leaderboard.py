"""The tables that compare models."""

from collections.abc import Sequence

from textsmm.report.quoted import CREDITS, QUOTES
from textsmm.report.ranking import SIGNIFICANCE, Standing, Sweep, rank
from textsmm.report.tables import BLANK, HEADINGS, Cell, Table, scale_of, setting, shown, symbol
from textsmm.results import CorpusFacts, ModelResult

LOWER_IS_BETTER = ("log_loss", "perplexity", "seconds")  # the ends of the names
CLUSTER_MATCHES = ("nmi", "ari", "purity")
FURTHER_SCORES = (
    *("validation_accuracy", "macro_f1", "log_loss", "precision_at_10", "ari", "purity"),
    *("cluster_coherence", "topic_coherence", "perplexity", "text_perplexity"),
)


def name_cell(result: ModelResult) -> Cell:
    marks = [mark for mark in ("supervised", "pretrained") if getattr(result, mark)]
    return Cell(result.name, ", ".join(marks))


def score_cell(result: ModelResult, metric: str, among: Sequence[ModelResult] = ()) -> Cell:
    """A score with its interval or spread, marked if it is the best `among` several."""
    scores = result.metrics()
    detail = ""
    if metric == "accuracy" and "accuracy_low" in scores:
        detail = f"{shown(metric, scores['accuracy_low'])}–{shown(metric, scores['accuracy_high'])}"
    if metric == "nmi" and "nmi_std" in scores:
        detail = f"±{scores['nmi_std']:.3f}"
    if metric in CLUSTER_MATCHES:  # A supervised model's are of other documents.
        among = [] if result.supervised else [other for other in among if not other.supervised]
    others = [value for other in among if (value := other.metrics().get(metric)) is not None]
    pick = min if metric.endswith(LOWER_IS_BETTER) else max
    best = len(set(others)) > 1 and scores.get(metric) == pick(others)
    return Cell(shown(metric, scores.get(metric)), detail, "best" if best else "")


def quoted_cell(metric: str, value: float | None) -> Cell:
    """A published figure, without digits that its authors did not print."""
    if value is None:
        return Cell(BLANK)
    least = 1 if scale_of(metric) == 100 else 2
    printed = f"{value * scale_of(metric):.{least + 1}f}"
    return Cell(printed.removesuffix("0"), style="quoted")


def gap_cell(row: Standing) -> Cell:
    if row.p_value is None:
        return Cell("leader" if row.leads else BLANK)
    p_value = "p < 0.001" if row.p_value < 0.001 else f"p = {row.p_value:.3f}"
    return Cell("behind" if row.p_value < SIGNIFICANCE else "not significant", p_value)


def leaderboard(rows: Sequence[Standing], corpus: CorpusFacts) -> Table:
    results = [row.result for row in rows]
    quotes = QUOTES.get(corpus.source, [])
    # Without labels, these are the only measures of quality.
    labelled = any({"accuracy", "nmi"} & result.metrics().keys() for result in results)
    scores = (*(() if labelled else ("perplexity", "cluster_coherence")), "fit_seconds", "embed_seconds")
    header = [
        "Model",
        "Classifier",
        "K",
        HEADINGS["accuracy"],
        "Quoted",
        "Against the leader",
        "NMI",
        "Quoted",
    ]
    table = Table(header + [HEADINGS[score] for score in scores], text_columns=2)
    for row in rows:
        result = row.result
        quote = next((quote for quote in quotes if quote.describes(result)), None)
        postprocess = (result.classify.postprocess or "").replace("none", "")
        table.rows.append(
            [
                name_cell(result),
                Cell(result.classify.classifier or BLANK, postprocess),
                Cell(f"{result.train.dimensions:,}" if result.train.dimensions else BLANK),
                score_cell(result, "accuracy", results),
                quoted_cell("accuracy", quote.accuracy if quote else None),
                gap_cell(row),
                score_cell(result, "nmi", results),
                quoted_cell("nmi", quote.nmi if quote else None),
                *(score_cell(result, score, results) for score in scores),
            ]
        )
    for quote in quotes:
        if not quote.kinds:
            blank = Cell(BLANK)
            accuracy, nmi = quoted_cell("accuracy", quote.accuracy), quoted_cell("nmi", quote.nmi)
            cells = [Cell(quote.model, "not run"), blank, blank, blank, accuracy, blank, blank, nmi]
            table.rows.append(cells + [blank] * len(scores))
    table = table.without_blank_columns()
    notes = {
        HEADINGS["accuracy"]: "Accuracy comes with its 95% interval.",
        "Against the leader": "The test against the leader is McNemar's, on the same documents, with Holm's "
        "correction and a level of 5%.",
        "NMI": "NMI is the mean and spread of 5 clusterings, or that of a model's own clusters."
        + " A supervised model's is of the test documents alone, and does not compete."
        * any(result.supervised for result in results),
        "Perplexity": "Lower perplexity is better.",
        "Cluster NPMI": "NPMI, from -1 to 1, says how well each cluster's words belong together.",
        "Quoted": CREDITS.get(corpus.source, ""),
    }
    table.note = " ".join(note for heading, note in notes.items() if heading in table.header)
    return table


def scores_table(results: Sequence[ModelResult], metrics: Sequence[str]) -> Table:
    rows = [[name_cell(result), *(score_cell(result, m, results) for m in metrics)] for result in results]
    return Table(["Model", *(HEADINGS[metric] for metric in metrics)], rows).without_blank_columns()


def brief_table(results: Sequence[ModelResult]) -> Table:
    """Every model, in few enough columns for a terminal."""
    ranked = sorted(results, key=rank)
    labelled = any({"accuracy", "nmi"} & result.metrics().keys() for result in results)
    scores = ("accuracy", "nmi") if labelled else ("perplexity", "cluster_coherence")
    return scores_table(ranked, (*scores, "fit_seconds"))


def sweep_table(sweep: Sweep) -> Table:
    scores = [sweep.criterion or "validation_accuracy", "accuracy", "nmi", "perplexity", "fit_seconds"]
    rows = [
        [
            Cell(point.name, style="best" if point is sweep.best else ""),
            *(Cell(setting(point.params.get(name))) for name in sweep.varied),
            *(score_cell(point, score) for score in scores),
        ]
        for point in sweep.points
    ]
    header = ["Point", *map(symbol, sweep.varied), *(HEADINGS[score] for score in scores)]
    return Table(header, rows).without_blank_columns()


def lead_sentence(rows: Sequence[Standing]) -> str:
    """What the leaderboard comes to, in a sentence or two."""
    sentences = []
    if leader := next((row.result for row in rows if row.leads), None):
        tested = [row for row in rows if row.p_value is not None]
        close = [row.result.name for row in tested if (row.p_value or 0) >= SIGNIFICANCE]
        accuracy = shown("accuracy", leader.classify.accuracy)
        sentences.append(f"{leader.name} has {'the highest' if tested else 'an'} accuracy of {accuracy}%.")
        if close:
            names = ", ".join(close) if len(close) <= 4 else f"{len(close)} other models"
            sentences.append(f"Its lead over {names} is not significant.")
        elif tested:
            sentences.append("Its lead over every other model in this table is significant.")
    clustered = [
        row.result for row in rows if row.result.cluster.nmi is not None and not row.result.supervised
    ]
    if len(clustered) > 1:
        best = max(clustered, key=lambda result: result.cluster.nmi or 0)
        lead = "Of the models that saw no labels, " if any(row.result.supervised for row in rows) else ""
        sentences.append(
            f"{lead}{best.name} has the clusters that match the classes best (NMI {best.cluster.nmi:.3f})."
        )
    return " ".join(sentences)
