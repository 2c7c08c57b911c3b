"""One model's maps of the documents, as the paths that the page draws."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsmm.evaluation.records import DocumentMap
from textsmm.report.drawing import COLOURS

MAP_SIZE = 1000
OTHER_COLOUR = "#b9c0c9"


class Dots(NamedTuple):
    name: str
    colour: str
    path: str


def map_panels(found: DocumentMap | None, classes: list[str]) -> dict[str, list[Dots]]:
    """Each projection's groups. The largest get a colour each, and the others share a grey."""
    if found is None or not found.groups:
        return {}
    codes, sizes = np.unique(found.groups, return_counts=True)
    largest = np.sort(codes[np.argsort(-sizes, kind="stable")[: len(COLOURS)]])
    groups = [(f"{len(codes) - len(largest)} others", OTHER_COLOUR, ~np.isin(found.groups, largest))]
    for code, colour in zip(largest, COLOURS, strict=False):
        name = classes[code] if found.by_class else f"Cluster {code + 1}"
        groups.append((name, colour, np.equal(found.groups, code)))
    projections = {"Principal components": found.pca, "Fisher's projection": found.fisher}
    return {
        title: [dots(name, colour, pixels(points)[rows]) for name, colour, rows in groups if rows.any()]
        for title, points in projections.items()
        if points
    }


def pixels(coordinates: list[tuple[float, float]]) -> NDArray[np.int64]:
    """A few far documents would squeeze the rest into a corner, so they are drawn at the edge."""
    points = np.array(coordinates)
    low, high = np.quantile(points, [0.004, 0.996], axis=0)
    spread = np.divide(points - low, high - low, out=np.full_like(points, 0.5), where=high > low)
    return np.array(MAP_SIZE * np.clip(0.05 + 0.9 * spread, 0.01, 0.99), np.int64)


def dots(name: str, colour: str, points: NDArray[np.int64]) -> Dots:
    return Dots(name, colour, "".join(f"M{x} {y}h0" for x, y in points.tolist()))
