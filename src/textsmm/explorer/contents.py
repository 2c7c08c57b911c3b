"""What the page holds: a sample of the documents, the tree of topics, and counts over the whole corpus."""

import base64
import gzip
import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from textsmm.corpus.markup import without_html
from textsmm.explorer.columns import describe_column
from textsmm.explorer.layout import anchor, lay_out
from textsmm.report.colours import COLOURS, OTHER
from textsmm.topics import Assignment, Branch, TopicModel
from textsmm.vectors import Array

MAX_DOCUMENTS = 20_000
MAX_COLUMNS = 30
# What a browser searches in a blink, and what fits in a page of 25 MB once compressed.
MAX_CHARACTERS = 40_000_000
MAX_PACKED_BYTES = 17_000_000
LONGEST_TEXT = 100_000
LONGEST_CELL = 500


class Collection(NamedTuple):
    """A row for each document. Only the rows of the page's sample are read from `ids` and `texts`."""

    ids: Sequence[str]
    texts: Sequence[str]
    columns: Mapping[str, Sequence[Any]]
    vectors: Array
    #: The size of the corpus, if these are a sample of it.
    sample_of: int = 0
    #: Whether the model read the texts without their HTML. The page shows what it read.
    strip_html: bool = False


class Contents(NamedTuple):
    """`data` is for collection.js: JSON, compressed, in base64. `notes` say what was left out."""

    data: str
    n_shown: int
    columns: list[str]
    notes: list[str]


def gather(collection: Collection, topics: TopicModel, assigned: Assignment, seed: int) -> Contents:
    rows = choose_rows(collection.vectors, topics, assigned, seed)
    places = lay_out(np.asarray(collection.vectors[rows]), assigned.topic[rows], assigned.leaf[rows], seed)
    x, y = np.where(np.isnan(places), None, places.round(5)).T.tolist()  # type: ignore[call-overload]
    columns = [describe_column(*column, assigned.leaf, rows) for column in collection.columns.items()]
    columns = [column for column in columns if any(column["values"])]
    data: dict[str, Any] = {
        "size": len(assigned.topic),
        "outliers": int(assigned.outlier.sum()),
        "colours": COLOURS,
        "otherColour": OTHER,
        "tree": describe_branches(topics.outline(), assigned, assigned.leaf[rows], places),
        "columns": columns[:MAX_COLUMNS],
        "documents": {
            "id": [str(collection.ids[row])[:LONGEST_CELL] for row in rows.tolist()],
            "x": x,
            "y": y,
            "topic": assigned.topic[rows].tolist(),
            "leaf": assigned.leaf[rows].tolist(),
            "strength": assigned.strength[rows].astype(float).round(2).tolist(),
            "outlier": assigned.outlier[rows].tolist(),
            "runnersUp": assigned.runners_up[rows].tolist(),
        },
    }
    as_read = without_html if collection.strip_html else str
    texts = [as_read(collection.texts[row])[: LONGEST_TEXT + 1] for row in rows.tolist()]
    packed, length = pack(data, texts)
    notes = []
    if len(rows) < len(assigned.topic):
        notes.append(f"Sizes and shares count all {len(assigned.topic):,} documents.")
    if max(map(len, texts)) > length:
        notes.append(f"Texts are cut after {length:,} characters.")
    if n_empty := np.count_nonzero(assigned.topic == 0):
        notes.append(f"Documents without a word that the model knows, which are not on the map: {n_empty:,}.")
    if len(columns) > MAX_COLUMNS:
        notes.append(f"Only the first {MAX_COLUMNS} columns are shown.")
    return Contents(packed, len(rows), [column["name"] for column in data["columns"]], notes)


def choose_rows(vectors: Array, topics: TopicModel, assigned: Assignment, seed: int) -> Array:
    """The page's documents in the order that it lists them: each topic's typical ones, then by strength."""
    lottery = np.random.default_rng(seed).random(len(vectors))
    priority = assigned.strength.astype(float)
    for number, typical in topics.typical(vectors, assigned).items():
        lottery[typical] = -1  # Sure to be in the sample.
        # Above any strength: every topic's first, by the topics' numbers, and then every topic's second.
        priority[typical] = 10 - np.arange(len(typical)) + 1 / (1 + number)
    rows = np.argsort(lottery)[:MAX_DOCUMENTS]
    return np.asarray(rows[np.argsort(-priority[rows], kind="stable")])


def describe_branches(
    branches: list[Branch], assigned: Assignment, shown_leaves: Array, places: Array
) -> list[dict[str, Any]]:
    """Those that hold documents, largest first. A saved model's own sizes are of another corpus."""
    described: list[dict[str, Any]] = []
    for branch in branches:
        if (members := np.isin(assigned.leaf, branch.leaves)).any():
            found = {
                "size": int(members.sum()),
                "cohesion": round(float(assigned.strength[members].mean()), 2),
                "anchor": anchor(places[np.isin(shown_leaves, branch.leaves)]),
                "children": describe_branches(branch.children, assigned, shown_leaves, places),
            }
            described.append(branch._asdict() | found)
    return sorted(described, key=lambda branch: -branch["size"])


def pack(data: dict[str, Any], texts: list[str]) -> tuple[str, int]:
    """The data with the texts, and the length that those were cut to so that all would fit."""
    lengths, length = np.array([len(text) for text in texts]), LONGEST_TEXT
    budget = float(MAX_CHARACTERS)
    while True:
        while length > 1 and np.minimum(lengths, length).sum() > budget:
            # A tenth less, to two digits, since the page names it. Rounding alone would stall a short one.
            length = int(float(f"{0.9 * length:.2g}") - (length < 20))
        data["documents"]["text"] = [_cut(text, length) for text in texts]
        for column in data["columns"]:
            column["values"] = [_cut(value, min(length, LONGEST_CELL)) for value in column["values"]]
        whole = json.dumps(data, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
        packed = gzip.compress(whole, compresslevel=3, mtime=0)
        if len(packed) <= MAX_PACKED_BYTES or length <= 1:
            return base64.b64encode(packed).decode(), length
        # In steps, since long texts may compress far worse than the rest.
        budget = np.minimum(lengths, length).sum() * max(0.6, 0.95 * MAX_PACKED_BYTES / len(packed))


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]} […]"
