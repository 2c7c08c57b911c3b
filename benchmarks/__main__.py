"""Measure speed and memory, and write the tables of docs/performance.md. Run nothing else meanwhile."""

from benchmarks import comparison, explorer, interfaces, quality, scale, waits
from benchmarks.common import run_sections
from textsmm.report.outputs import hardware

SECTIONS = {
    "hardware": lambda _: f"The figures on this page were measured on {hardware()}.",
    "against-lsa": quality.against_lsa_in_time,
    "peers": comparison.peers,
    "other-corpora": comparison.other_corpora,
    "dimensions": comparison.dimensions,
    "interfaces": interfaces.interfaces,
    "cores": scale.cores,
    "documents": scale.documents,
    "explorer": explorer.explorer,
    "waits": waits.waits,
}

if __name__ == "__main__":
    run_sections(SECTIONS, "performance.md", __doc__, interfaces.add_options)
