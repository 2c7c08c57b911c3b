"""`textsmm explore` from text to page: its time and memory, the page's size, and how true its map is."""

import base64
import gzip
import json
import re
import shlex
from pathlib import Path

import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.common import Corpora, table
from benchmarks.processes import Cost, run
from textsmm.corpus import read_corpus
from textsmm.vectors import sample_rows


def explorer(corpora: Corpora) -> str:
    reviews, tenth = read_corpus(corpora.source("IMDB")), corpora.scratch / "tenth.jsonl"
    records = (
        {"text": reviews.texts[i], "label": reviews.labels[i]} for i in sample_rows(len(reviews), 10_000)
    )
    tenth.write_text("\n".join(map(json.dumps, records)))
    sources = {name: corpora.source(name) for name in ("20NG paper", "R8", "Stack Overflow")}
    sources |= {"IMDB, a tenth": str(tenth), "IMDB": corpora.source("IMDB")}
    page, rows = corpora.scratch / "page.html", []
    _explore(corpora.source("R8"), page)  # Numba compiles once for each installation.
    for name, source in sources.items():
        seconds, megabytes = _explore(source, page)
        data = json.loads(
            gzip.decompress(base64.b64decode(re.search(rb'gzip">(.*?)<', page.read_bytes())[1]))
        )
        size, share = page.stat().st_size / 1e6, same_class_neighbours(data)
        rows.append(
            [name, f"{data['size']:,}", f"{seconds:.1f}", f"{megabytes:,.0f}", f"{size:.1f}", f"{share:.2f}"]
        )
    header = [
        "Corpus",
        "Documents",
        "Seconds",
        "Peak memory (MB)",
        "Page (MB)",
        "Neighbours of the same class",
    ]
    return table(header, rows)


def _explore(source: str, page: Path) -> Cost:
    return run(f"textsmm explore {shlex.quote(source)} -o {page.name}", page.parent)


def same_class_neighbours(data: dict) -> float:
    """Among the map's labelled points, the share of each one's 10 nearest that have its class."""
    labels = np.array(data["columns"][0]["values"])
    places = np.array([data["documents"]["x"], data["documents"]["y"]], float).T
    kept = (labels != "") & ~np.isnan(places[:, 0])
    nearest = NearestNeighbors(n_neighbors=10).fit(places[kept]).kneighbors(return_distance=False)
    return float((labels[kept][nearest] == labels[kept, None]).mean())
