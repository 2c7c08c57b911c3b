"""From results to tables, figures and a page."""

from textsmm.report.outputs import print_summary, write_report

__all__ = ["print_summary", "write_report"]
