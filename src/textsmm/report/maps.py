"""One model's maps of the documents, as the paths that the page draws."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from textsmm.evaluation.records import ClusterResult
from textsmm.report.colours import COLOURS, OTHER

MAP_SIZE = 1000


class Dots(NamedTuple):
    """`middle` is where the name goes. The rest, which are no one group, have none."""

    name: str
    colour: str
    size: int
    path: str
    middle: list[int] | None


def map_panels(result: ClusterResult, classes: list[str]) -> dict[str, list[Dots]]:
    """Each projection's groups. The largest get a colour each, and the others share a grey."""
    if (found := result.map) is None or not found.groups:
        return {}
    # A bare number would be taken for that of a cluster.
    classes = [f"class {name}" if name.isdigit() else name for name in classes]
    names = [f"{number}: {', '.join(cluster.words[:2])}" for number, cluster in enumerate(result.clusters, 1)]
    names.append("no topic")  # `score_topics` numbers the documents without one after the last topic.
    codes, sizes = np.unique(found.groups, return_counts=True)
    largest = np.sort(codes[np.argsort(-sizes, kind="stable")[: len(COLOURS)]])
    groups = [(f"{len(codes) - len(largest)} others", OTHER, ~np.isin(found.groups, largest))]
    for code, colour in zip(largest, COLOURS, strict=False):
        groups.append(((classes if found.by_class else names)[code], colour, np.equal(found.groups, code)))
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
    path = "".join(f"M{x} {y}h0" for x, y in points.tolist())
    middle = None if colour == OTHER else np.median(points, axis=0).astype(int).tolist()
    return Dots(name, colour, len(points), path, middle)
