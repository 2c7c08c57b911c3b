"""The tables that compare models."""

from collections.abc import Iterator, Sequence

from textsmm.evaluation.records import SEARCH_METRICS, CorpusFacts, ModelResult
from textsmm.report.quoted import CREDITS, QUOTES, Quote
from textsmm.report.ranking import (
    SIGNIFICANCE,
    VALIDATION_SCORES,
    Standing,
    Sweep,
    by_validation,
    choice_metrics,
    quality_metrics,
    signed_score,
)
from textsmm.report.scores import BLANK, SCORES, format_score
from textsmm.report.tables import Cell, Table, setting, symbol

CLUSTER_MATCHES = ("nmi", "ari", "purity")
FURTHER_SCORES = (
    *(score for score in VALIDATION_SCORES if score not in SEARCH_METRICS),
    *("macro_f1", "log_loss", "calibration_error", "precision_at_10", "ari", "purity"),
    *("cluster_coherence", "topic_coherence", "perplexity", "text_perplexity"),
)


def name_cell(result: ModelResult) -> Cell:
    marks = [mark for mark in ("supervised", "pretrained") if getattr(result, mark)]
    return Cell(result.name, ", ".join(marks))


def score_cell(result: ModelResult | None, metric: str, among: Sequence[ModelResult] = ()) -> Cell:
    """A score with its interval or spread, marked if it is the best `among` several."""
    if result is None or metric not in (scores := result.metrics()):
        return Cell()
    detail = ""
    if f"{metric}_low" in scores:
        detail = "–".join(format_score(metric, scores[f"{metric}_{end}"]) for end in ("low", "high"))
    if f"{metric}_std" in scores:
        detail = f"±{format_score(metric, scores[f'{metric}_std'])}"
    if metric in CLUSTER_MATCHES:  # A supervised model's are of other documents.
        among = [] if result.supervised else [other for other in among if not other.supervised]
    rivals = {signed_score(other, metric) for other in among if metric in other.metrics()}
    best = len(rivals) > 1 and signed_score(result, metric) == max(rivals)
    return Cell(format_score(metric, scores[metric]), detail, "best" if best else "")


def score_cells(
    result: ModelResult, metrics: Sequence[str], among: Sequence[ModelResult] = ()
) -> dict[str, Cell]:
    return {SCORES[metric].heading: score_cell(result, metric, among) for metric in metrics}


def quoted_cell(metric: str, value: float | None) -> Cell:
    """A published figure, without digits that its authors did not print."""
    if value is None:
        return Cell()
    printed = f"{100 * value:.2f}" if SCORES[metric].unit == "%" else f"{value:.3f}"
    return Cell(printed.removesuffix("0"), style="quoted")


def quoted_cells(quote: Quote, *metrics: str) -> dict[str, Cell]:
    return {f"{SCORES[m].name}, quoted": quoted_cell(m, getattr(quote, m)) for m in metrics}


def gap_cell(row: Standing) -> Cell:
    if row.p_value is None:
        return Cell("leader" if row.leads else BLANK)
    p_value = "p < 0.001" if row.p_value < 0.001 else f"p = {row.p_value:.3f}"
    return Cell("behind" if row.p_value < SIGNIFICANCE else "not significant", p_value)


def leaderboard(standings: Sequence[Standing], corpus: CorpusFacts) -> Table:
    results = [row.result for row in standings]
    quotes = QUOTES.get(corpus.source, [])
    rows = []
    for result, standing in zip(results, standings, strict=True):
        quote = next((quote for quote in quotes if quote.describes(result)), Quote(result.name))
        postprocess = (result.classify.postprocess or "").replace("none", "")
        rows.append(
            {
                "Model": name_cell(result),
                "Classifier": Cell(result.classify.classifier or BLANK, postprocess),
                "K": Cell(f"{result.train.dimensions:,}" if result.train.dimensions else BLANK),
                **score_cells(result, ["micro_f1", "accuracy"], results),
                **quoted_cells(quote, "accuracy"),
                "Against the leader": gap_cell(standing),
                **score_cells(result, ["nmi"], results),
                **quoted_cells(quote, "nmi"),
                **score_cells(result, [*quality_metrics(results), "fit_seconds", "embed_seconds"], results),
            }
        )
    for quote in quotes:
        if not quote.kinds:
            rows.append({"Model": Cell(quote.model, "not run"), **quoted_cells(quote, "accuracy", "nmi")})
    table = Table(rows, text_columns=2)
    table.note = " ".join(_leaderboard_notes(table, results, corpus.source))
    return table


def _leaderboard_notes(table: Table, results: Sequence[ModelResult], source: str) -> Iterator[str]:
    if any(result.classify.accuracy_low is not None for result in results):
        yield "Accuracy comes with its 95% interval."
    if any(result.cluster.nmi_std is not None for result in results):
        yield "NMI with ± is the mean and spread of 5 clusterings."
    if any(result.supervised and result.cluster.nmi is not None for result in results):
        yield "A supervised model's NMI is of the test documents alone, and does not compete."
    if any(cell.style == "best" for row in table.rows for cell in row):
        yield "The best of a column is bold."
    if any(heading.endswith("quoted") for heading in table.header):
        yield CREDITS[source]


def scores_table(results: Sequence[ModelResult], metrics: Sequence[str], title: str = "") -> Table:
    return Table([{"Model": name_cell(r), **score_cells(r, metrics, results)} for r in results], title)


def search_table(results: Sequence[ModelResult], bm25: ModelResult | None) -> Table:
    """Empty unless the corpus has judged queries."""
    scored = [result for result in (*results, bm25) if result and result.train.ndcg_at_10 is not None]
    return scores_table(scored, SEARCH_METRICS, "Search")


def brief_table(results: Sequence[ModelResult]) -> Table:
    """Every model, best first by the score to choose by, in few enough columns for a terminal."""
    return scores_table(by_validation(results), [*choice_metrics(results), "fit_seconds"])


def sweep_table(sweep: Sweep) -> Table:
    criterion = sweep.criterion or "validation_accuracy"
    scores = [criterion, "micro_f1", "accuracy", "nmi", "perplexity", "fit_seconds"]
    rows = [
        {
            "Point": Cell(point.name, style="best" if point is sweep.best else ""),
            **{symbol(name): Cell(setting(point.params.get(name))) for name in sweep.varied},
            **score_cells(point, scores),
        }
        for point in sweep.points
    ]
    return Table(rows)


def lead_sentence(rows: Sequence[Standing]) -> str:
    """What the leaderboard comes to, in a sentence or two."""
    sentences = []
    if leader := next((row.result for row in rows if row.leads), None):
        tested = [row for row in rows if row.p_value is not None]
        close = [row.result.name for row in tested if (row.p_value or 0) >= SIGNIFICANCE]
        if (f1 := leader.classify.micro_f1) is not None:
            sentences.append(f"{leader.name} has the highest micro F1, {format_score('micro_f1', f1)}%.")
        else:
            accuracy = format_score("accuracy", leader.classify.accuracy)
            article = "the highest" if tested else "an"
            sentences.append(f"{leader.name} has {article} accuracy of {accuracy}%.")
        if close:
            names = ", ".join(close) if len(close) <= 4 else f"{len(close)} other models"
            sentences.append(f"Its lead over {names} is not significant.")
        elif tested:
            sentences.append("Its lead over every other model in this table is significant.")
    results = [row.result for row in rows]
    clustered = [result for result in results if result.cluster.nmi is not None and not result.supervised]
    if len(clustered) > 1:
        best = max(clustered, key=lambda result: result.cluster.nmi or 0)
        lead = "Of the models that saw no labels, " if any(result.supervised for result in results) else ""
        nmi = format_score("nmi", best.cluster.nmi)
        sentences.append(f"{lead}{best.name} has the clusters that match the classes best (NMI {nmi}).")
    return " ".join(sentences)
