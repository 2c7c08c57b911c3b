"""The files of a report."""

import json
import platform
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from textsmm.evaluation.records import METRICS, CorpusFacts, Findings, ModelResult
from textsmm.files import atomic_path
from textsmm.memory import memory_limit

FINDINGS_FILE, EXPLORER_FILE = "results.json", "explorer.html"
NO_EXPLORER = "<!doctype html><title>No explorer</title><p>No model of this run has vectors to map.\n"
PAGE_FILE, SUMMARY_FILE, COMPARISON_FILE = "report.html", "summary.csv", "comparison.png"


def write_report(
    results: Sequence[ModelResult],
    corpus: CorpusFacts,
    folder: Path,
    *,
    quoted: str | None = None,
    explored: str | None = None,
) -> Path:
    """Write the summary, the metrics, the curves, the figures and the page, and return the page's path.

    `quoted="paper"` adds the paper's tables and figures. Published figures appear only on their own corpus.
    `explored` names the model whose explorer lies in the folder.
    """
    from textsmm.export import write_table
    from textsmm.report.page import render_page

    findings = Findings(corpus=corpus, results=list(results), quoted=quoted, hardware=hardware())
    metrics = {result.name: result.metrics() for result in results}
    write_table(summary_columns(findings), folder / SUMMARY_FILE)
    curves = [(result.name, *point) for result in results for point in result.train.curve]
    names = ("model", "iteration", "objective")
    write_table({name: [row[i] for row in curves] for i, name in enumerate(names)}, folder / "curves.csv")
    page, comparison, pictures = render_page(findings, explored)
    files = {
        COMPARISON_FILE: comparison,
        **pictures,
        "metrics.json": json.dumps(metrics, indent=2, ensure_ascii=False).encode(),
        FINDINGS_FILE: findings.model_dump_json().encode(),
        PAGE_FILE: page.encode(),
    }
    for name, content in files.items():
        with atomic_path(folder / name) as draft:
            draft.write_bytes(content)
    return folder / PAGE_FILE


def summary_columns(findings: Findings) -> dict[str, list[object]]:
    from textsmm.report.ranking import Standing, standings

    baseline = [Standing(findings.corpus.bm25, False)] if findings.corpus.bm25 else []
    rows = [
        {
            "model": (result := standing.result).name,
            **dict.fromkeys(METRICS),
            **result.metrics(),
            "p_against_leader": standing.p_value,
            "kind": result.kind,
            "dimensions": result.train.dimensions,
            "classifier": result.classify.classifier,
            "postprocess": result.classify.postprocess,
            "clustering": result.cluster.method,
            "cluster_postprocess": result.cluster.postprocess,
            "supervised": result.supervised,
            "pretrained": result.pretrained,
            "sweep": result.sweep,
        }
        for standing in standings(findings.results) + baseline
    ]
    return {name: [row[name] for row in rows] for name in (rows[0] if rows else ("model", *METRICS))}


def print_summary(results: Sequence[ModelResult], folder: Path, bm25: ModelResult | None = None) -> None:
    """Print the leaderboard, and where to look next."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from textsmm.report.leaderboard import brief_table, search_table
    from textsmm.report.ranking import sweeps

    # A name is never folded, since `textsmm refit` takes it as it is shown.
    console = Console(markup=False, highlight=False, emoji=False, width=1000)
    for table in (brief_table(results), *([search_table(results, bm25)] if bm25 else [])):
        first, *rest = table.header or ["Model"]
        figures = [Column(textwrap.fill(name, 12), justify="right") for name in rest]
        grid = Table(first, *figures, box=box.SIMPLE_HEAD, pad_edge=False)
        for name, *scores in table.rows:
            grid.add_row(Text(name.plain), *(score.text for score in scores))
        console.print(grid)
    lines = [
        *(sweep.verdict for sweep in sweeps(results)),
        f"The report:    {folder / PAGE_FILE}",
        *[f"The documents: {folder / EXPLORER_FILE}"] * _is_explorer(folder / EXPLORER_FILE),
        f"Every score:   {folder / SUMMARY_FILE}",
        "Compare runs:  textsmm ui (or make ui)",
        "Ship one:      textsmm refit MODEL -o model.smm",
    ]
    console.print("\n".join(lines), soft_wrap=True)


def hardware() -> str:
    from joblib import cpu_count

    cores, processor = cpu_count(), platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if line.startswith("model name")).split(":", 1)[1].strip()
    return (
        f"{cores} core{'s' * (cores > 1)} ({processor}), {memory_limit() / 2**30:.0f} GiB of memory, "
        f"{platform.system()}, Python {platform.python_version()}"
    )


def _is_explorer(page: Path) -> bool:
    return page.exists() and page.stat().st_size > len(NO_EXPLORER)
