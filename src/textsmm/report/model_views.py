"""The shapes of one model's confusion matrix and maps, which the page draws as SVG.

They hold class names in any script, and there is a set for each model: the browser draws them better and
sooner than Matplotlib would.
"""

from typing import NamedTuple

import numpy as np

from textsmm.evaluation import confusion
from textsmm.report.drawing import COLOURS
from textsmm.results import ClassifyResult, DocumentMap

MAX_CLASSES = 30
MAP_SIZE = 1000
OTHER_COLOUR = "#d3d8df"


def short_keys(names: list[str]) -> list[str]:
    """Numbers to stand for long names. Short ones stand for themselves, lest class "0" be called 1."""
    return names if all(len(name) <= 2 for name in names) else [str(i + 1) for i in range(len(names))]


class Square(NamedTuple):
    row: int
    column: int
    documents: int
    share: float


class Mistake(NamedTuple):
    truth: str
    predicted: str
    documents: int
    share: float


class ConfusionView(NamedTuple):
    classes: list[str]
    keys: list[str]
    squares: list[Square]
    mistakes: list[Mistake]
    left_out: int


def confusion_view(result: ClassifyResult, classes: list[str]) -> ConfusionView | None:
    """The matrix of the largest classes, and the commonest mistakes among all of them."""
    if not result.truth:
        return None
    truth, predictions = np.array(result.truth), np.array(result.predictions)
    # A model may decline to name a class, with -1.
    matrix = confusion(truth[predictions >= 0], predictions[predictions >= 0], len(classes))
    sizes = np.bincount(truth, minlength=len(classes))
    present = np.union1d(truth, predictions[predictions >= 0])
    kept = np.sort(present[np.argsort(-sizes[present], kind="stable")[:MAX_CLASSES]])
    squares = [
        Square(row, column, count, count / sizes[kept[row]])
        for (row, column), count in matrix[kept][:, kept].todok().items()
    ]
    errors = sorted((-count, *pair) for pair, count in matrix.todok().items() if pair[0] != pair[1])
    mistakes = [Mistake(classes[t], classes[p], -count, -count / sizes[t]) for count, t, p in errors[:10]]
    names = [classes[code] for code in kept]
    return ConfusionView(names, short_keys(names), squares, mistakes, len(present) - len(kept))


class Group(NamedTuple):
    key: str
    name: str
    colour: str


class Dots(NamedTuple):
    group: Group
    path: str
    x: int
    y: int


class MapView(NamedTuple):
    legend: list[Group]
    panels: dict[str, list[Dots]]
    documents: int
    by_class: bool


def map_view(found: DocumentMap | None, classes: list[str]) -> MapView | None:
    """The largest groups get a colour and a key each, and the others share a grey."""
    if found is None or not found.groups:
        return None
    groups = np.array(found.groups)
    codes, sizes = np.unique(groups, return_counts=True)
    largest = np.sort(codes[np.argsort(-sizes, kind="stable")[: len(COLOURS)]]).tolist()
    names = [classes[code] if found.by_class else str(code + 1) for code in largest]
    members = {
        Group(key, name, colour): groups == code
        for code, key, name, colour in zip(largest, short_keys(names), names, COLOURS, strict=False)
    }
    legend = list(members)
    if len(codes) > len(largest):
        legend.append(Group("", f"{len(codes) - len(largest)} others", OTHER_COLOUR))
        members = {legend[-1]: ~np.isin(groups, largest), **members}
    panels = {}
    for title, coordinates in (("Principal components", found.pca), ("Fisher's projection", found.fisher)):
        if coordinates:
            points = np.array(coordinates)
            # A few far documents would squeeze the rest into a corner, so they are drawn at the edge.
            low, high = np.quantile(points, [0.004, 0.996], axis=0)
            spread = np.divide(points - low, high - low, out=np.full_like(points, 0.5), where=high > low)
            pixels = (MAP_SIZE * np.clip(0.05 + 0.9 * spread, 0.01, 0.99)).astype(int)
            panels[title] = [
                Dots(
                    group,
                    "".join(f"M{x} {y}h0" for x, y in pixels[rows].tolist()),
                    *np.median(pixels[rows], axis=0).astype(int).tolist(),
                )
                for group, rows in members.items()
            ]
    return MapView(legend, panels, len(groups), found.by_class)
