"""From vectors to results (`scoring`), and from results to tables, figures and a page (`write_report`)."""

from textsmm.report.outputs import print_summary, write_report
from textsmm.report.results import ClassifyResult, ClusterResult, CorpusFacts, ModelResult, TrainResult

__all__ = [
    "ClassifyResult",
    "ClusterResult",
    "CorpusFacts",
    "ModelResult",
    "TrainResult",
    "print_summary",
    "write_report",
]
