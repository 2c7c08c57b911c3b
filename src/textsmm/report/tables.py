"""Tables of text, built once and shown on the page, in the terminal and in Markdown."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

BLANK = "–"
HEADINGS = {
    "accuracy": "Accuracy (%)",
    "validation_accuracy": "Validation accuracy (%)",
    "macro_f1": "Macro F1 (%)",
    "log_loss": "Log loss",
    "precision_at_10": "Precision at 10 (%)",
    "nmi": "NMI",
    "ari": "ARI",
    "purity": "Purity",
    "cluster_coherence": "Cluster NPMI",
    "topic_coherence": "Topic NPMI",
    "perplexity": "Perplexity",
    "text_perplexity": "Text perplexity",
    "validation_perplexity": "Validation perplexity",
    "sparsity": "Sparsity (%)",
    "fit_seconds": "Fit (s)",
    "embed_seconds": "Embed (s)",
}


class Cell(NamedTuple):
    """`detail` is small print after the text. `style` is "", "best", "quoted", "above" or "below"."""

    text: str
    detail: str = ""
    style: str = ""

    @property
    def plain(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


@dataclass
class Table:
    """The first `text_columns` columns are words, and the rest are numbers."""

    header: list[str]
    rows: list[list[Cell]] = field(default_factory=list)
    title: str = ""
    note: str = ""
    text_columns: int = 1

    def without_blank_columns(self) -> "Table":
        kept = [i for i in range(len(self.header)) if i == 0 or any(r[i].text != BLANK for r in self.rows)]
        return Table(
            [self.header[i] for i in kept],
            [[row[i] for i in kept] for row in self.rows],
            self.title,
            self.note,
            sum(i < self.text_columns for i in kept),
        )

    def markdown(self) -> str:
        rule = ["---" if i < self.text_columns else "--:" for i in range(len(self.header))]
        body = [[markdown_cell(cell) for cell in row] for row in self.rows]
        lines = [f"| {' | '.join(row)} |" for row in [[*map(escape_markdown, self.header)], rule, *body]]
        parts = [
            self.title and f"**{escape_markdown(self.title)}**",
            "\n".join(lines),
            escape_markdown(self.note),
        ]
        return "\n\n".join(filter(None, parts))


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def markdown_cell(cell: Cell) -> str:
    mark = {"best": "**", "quoted": "*"}.get(cell.style, "")
    return Cell(mark + escape_markdown(cell.text) + mark, escape_markdown(cell.detail)).plain


def scale_of(metric: str) -> int:
    return 100 if HEADINGS[metric].endswith("(%)") else 1


def shown(metric: str, value: float | None) -> str:
    """A score, to as many digits as it deserves."""
    if value is None:
        return BLANK
    if metric.endswith("seconds"):
        return f"{value:,.{0 if value >= 100 else 1 if value >= 1 else 2}f}"
    if metric.endswith("perplexity"):
        return f"{value:,.{0 if value >= 100 else 1}f}"
    return f"{100 * value:.1f}" if scale_of(metric) == 100 else f"{value:.3f}"


def setting(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def symbol(parameter: str) -> str:
    return {"gamma": "γ", "lam": "λ", "n_components": "K"}.get(parameter, parameter)
