"""The paper's tables and figures, from whichever results have the paper's settings."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats
from scipy.optimize import linear_sum_assignment

from textsmm.evaluation.records import Findings, Histogram, ModelResult, Param
from textsmm.report.colours import BLUE, COLOURS, INK, ORANGE
from textsmm.report.drawing import panels, responsive
from textsmm.report.leaderboard import quoted_cell, score_cell
from textsmm.report.quoted import (
    GAMMAS,
    PAPER_CORPUS,
    QUOTES,
    RIVAL_SETTINGS,
    TABLE_2,
    TABLE_4,
    Quote,
    paper_smm,
)
from textsmm.report.scores import BLANK, SCORES
from textsmm.report.tables import Cell, Table, setting

DIMENSIONS = (100, 200, 300)
CAPTIONS = {
    "paper-figure-1": "Figure 1. Test accuracy of L1 and L2 SMM for each γ and K, with λ = 0.0001.",
    "paper-figure-2": "Figure 2. The values of T and of the i-vectors of L1 SMM (γ = 10, K = 100), with "
    "Laplace and Gaussian fits. The last two have a logarithmic scale, which shows the tails.",
}
RIVAL_NOTES = {
    "accuracy": f"They are {RIVAL_SETTINGS}.",
    "nmi": "Its Table 2 has 0.49 for L2 SMM at this γ, and the 0.52 at γ = 1000.",
}


@dataclass
class PaperStudy:
    """On any corpus but the paper's, the tables hold our figures alone."""

    findings: Findings

    @property
    def quoting(self) -> bool:
        return self.findings.corpus.source == PAPER_CORPUS

    def smm(self, penalty: str, gamma: float = 10, size: int = 100, **changes: Param) -> ModelResult | None:
        return self.run_of(paper_smm(penalty, size), gamma=gamma, **changes)

    def run_of(self, quote: Quote, **changes: Param) -> ModelResult | None:
        """The result that has the quote's settings but for `changes`, at the lowest seed."""
        wanted = quote._replace(params={**quote.params, "solver": "fast", **changes})
        matches = filter(wanted.describes, self.findings.results)
        return min(matches, key=lambda result: int(result.params.get("seed") or 0), default=None)

    @property
    def figures(self) -> dict[str, Callable[[], Figure | None]]:
        return dict(zip(CAPTIONS, (self.figure_1, self.figure_2), strict=True))

    def parts(self) -> list[Table | str]:
        """The tables and the names of the figures, in the paper's order."""
        figure_1, figure_2 = CAPTIONS
        table_1 = self.against_paper("accuracy", "Table 1. Classification accuracy")
        table_3 = self.against_paper("nmi", "Table 3. Clustering")
        return list(filter(None, [table_1, figure_1, self.table_2(), table_3, figure_2, self.table_4()]))

    def against_paper(self, metric: str, title: str) -> Table:
        rows = []
        for quote in QUOTES[PAPER_CORPUS]:
            if (published := getattr(quote, metric)) is None:
                continue
            if quote.params:
                newton = self.run_of(quote, solver="newton")
                runs = {quote.model: self.run_of(quote), f"{quote.model}, Newton solver": newton}
            else:
                ours = list(filter(quote.describes, self.findings.results))
                runs = {f"{quote.model}: {r.name}" if len(ours) > 1 else quote.model: r for r in ours}
            published = published if self.quoting else None
            rows += [comparison_row(name, run, metric, published) for name, run in runs.items() if run]
            if not any(runs.values()) and self.quoting:
                rows.append(comparison_row(quote.model, None, metric, published))
        if metric == "nmi" and (mixture := self.smm("l1", clustering="gmm")):
            rows.append(comparison_row("L1 SMM, K = 100, Gaussian mixture", mixture, metric, None))
        note = "Every SMM has γ = 10 and λ = 0.0001, and is scored on raw vectors."
        if self.quoting:
            note += " The paper takes its rivals' figures from other papers, under other preprocessing. "
            note += RIVAL_NOTES[metric]
        return Table(rows, title, note)

    def table_2(self) -> Table:
        rows = []
        for (penalty, metric), published in TABLE_2.items():
            name = f"{penalty.upper()} SMM, {'NMI' if metric == 'nmi' else 'zeros in T (%)'}"
            ours = {f"γ = {setting(at)}": score_cell(self.smm(penalty, at), metric) for at in GAMMAS}
            rows.append({"Model": Cell(name), **ours})
            if self.quoting:
                theirs = {at: quoted_cell(metric, value) for at, value in zip(ours, published, strict=True)}
                rows.append({"Model": Cell("Paper (quoted)", style="quoted"), **theirs})
        return Table(rows, "Table 2. NMI and sparsity against γ, at K = 100")

    def table_4(self) -> Table | None:
        """Each of our clusters stands beside the paper's that shares most words with it."""
        if not (result := self.smm("l1")) or not (clusters := result.cluster.clusters):
            return None
        beside: dict[int, str] = {}
        note = "The words are the largest entries of T (cluster mean − global mean), for L1 SMM."
        if self.quoting:
            shared = np.array([[len({*c.words} & {*words.split()}) for words in TABLE_4] for c in clusters])
            pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
            beside = {ours: TABLE_4[theirs] for ours, theirs in pairs if shared[ours, theirs]}
            note += " Each stands beside the paper's cluster that shares most of its top ten words."
            if rest := [words for words in TABLE_4 if words not in beside.values()]:
                note += f" The paper's other clusters (quoted): {'; '.join(rest)}."
        rows = [
            {
                "Commonest class": Cell(ours.label or BLANK, f"{ours.share:.0%}" if ours.share else ""),
                "Ours": Cell(" ".join(ours.words[:5])),
                "Paper (quoted)": Cell(beside.get(number, BLANK), style="quoted" if number in beside else ""),
            }
            for number, ours in enumerate(clusters)
        ]
        rows.sort(key=lambda row: row["Commonest class"].text)
        return Table(rows, "Table 4. The top five words of each cluster", note, text_columns=3)

    def figure_1(self) -> Figure | None:
        figure, axes = panels(2, 3.4)
        axes[1].sharey(axes[0])
        for axis, penalty in zip(axes, ("l1", "l2"), strict=True):
            for gamma, colour in zip(GAMMAS[:4], COLOURS, strict=False):
                found = {size: self.smm(penalty, gamma, size) for size in DIMENSIONS}
                accuracies = {size: run.classify.accuracy for size, run in found.items() if run}
                points = [(size, 100 * accuracy) for size, accuracy in accuracies.items() if accuracy]
                if points:
                    axis.plot(*zip(*points, strict=True), "o-", color=colour, label=f"γ = {gamma:g}")
            if not axis.lines:
                axis.set_visible(False)
                continue
            quote = next(quote for quote in QUOTES[PAPER_CORPUS] if quote.model == paper_smm(penalty).model)
            if self.quoting and quote.accuracy:
                star = {"color": INK, "markersize": 11, "label": "Paper, Table 1 (quoted)"}
                axis.plot(100, 100 * quote.accuracy, "*", **star)
            axis.set(xticks=DIMENSIONS, xlabel="i-vector dimension K", ylabel="Test accuracy (%)")
            axis.set_title(f"{penalty.upper()} SMM", loc="left")
        legend = {line.get_label(): line for axis in axes for line in axis.lines}
        if not legend:
            return None
        across = responsive(len(legend), 2)
        figure.legend(legend.values(), legend.keys(), loc="outside lower center", ncols=across)
        return figure

    def figure_2(self) -> Figure | None:
        result = self.smm("l1")
        if not (result and result.train.basis_histogram and result.train.vector_histogram):
            return None
        basis, vectors = result.train.basis_histogram, result.train.vector_histogram
        figure, axes = panels(4, 2.4, responsive(2, 1))
        titles = [f"Basis T ({basis.zeros:.0%} exact zeros)", "i-vectors w"]
        for place, axis in enumerate(axes):
            draw_histogram(axis, (basis, vectors)[place % 2], logarithmic=place >= 2)
            axis.set_title(titles[place % 2], loc="left")
        axes[1].legend()
        return figure


def comparison_row(
    name: str, run: ModelResult | None, metric: str, published: float | None
) -> dict[str, Cell]:
    row = {
        "Model": Cell(name, "" if run else "not run here"),
        f"{SCORES[metric].heading}, ours": score_cell(run, metric),
        "Paper (quoted)": quoted_cell(metric, published),
    }
    if run and metric in run.metrics() and published is not None:
        gap = SCORES[metric].scale * (run.metrics()[metric] - published)
        side = "above" if gap >= 0 else "below"
        row["Difference"] = Cell(f"{gap:+.{3 if metric == 'nmi' else 2}f}", style=side)
    return row


def draw_histogram(axis: Any, histogram: Histogram, logarithmic: bool) -> None:
    axis.stairs(histogram.density, histogram.edges, fill=True, color="#c5ccd6")
    axis.set_ylabel("Density")
    axis.locator_params(axis="x", nbins=5)
    if not histogram.deviation:
        return
    x = np.linspace(histogram.edges[0], histogram.edges[-1], 401)
    laplace = stats.laplace.pdf(x, histogram.median, histogram.laplace_scale)
    gaussian = stats.norm.pdf(x, histogram.mean, histogram.deviation)
    axis.plot(x, laplace, color=ORANGE, linewidth=1.3, label="Laplace fit")
    axis.plot(x, gaussian, "--", color=BLUE, linewidth=1.3, label="Gaussian fit")
    if logarithmic:
        axis.set(yscale="log", ylim=(min(filter(None, histogram.density)) / 2, None))
        axis.yaxis.set_major_formatter("{x:g}")
        axis.minorticks_off()
