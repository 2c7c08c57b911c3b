"""Measure speed and memory, and write the tables of docs/performance.md. Run nothing else meanwhile."""

from benchmarks import comparison, explorer, interfaces, scale, waits
from benchmarks.common import run_sections
from textsmm.report.outputs import hardware

SECTIONS = {
    "hardware": lambda _: f"The figures on this page were measured on {hardware()}.",
    "against-lsa": comparison.against_lsa,
    "dimensions": comparison.dimensions,
    "interfaces": interfaces.interfaces,
    "cores": scale.cores,
    "documents": scale.documents,
    "explorer": explorer.explorer,
    "waits": waits.waits,
}

if __name__ == "__main__":
    run_sections(SECTIONS, "performance.md", __doc__, interfaces.add_options)
