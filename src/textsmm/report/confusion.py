"""A model's confusion matrix, for the page and as a picture."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from textsmm.evaluation import confusion
from textsmm.evaluation.records import ClassifyResult
from textsmm.report.drawing import as_png, house_style, label
from textsmm.report.tables import Cell, Table

MAX_CLASSES = 30


class Confusion(NamedTuple):
    """The matrix of the largest classes, with each row's shares, and the commonest mistakes among all."""

    classes: list[str]
    counts: NDArray[np.int64]
    shares: NDArray[np.float64]
    mistakes: Table
    left_out: int


def find_confusion(result: ClassifyResult, classes: list[str]) -> Confusion | None:
    if not result.truth:
        return None
    truth, predictions = np.array(result.truth), np.array(result.predictions)
    # A model may decline to name a class, with -1.
    matrix = confusion(truth[predictions >= 0], predictions[predictions >= 0], len(classes))
    sizes = np.bincount(truth, minlength=len(classes))
    present = np.union1d(truth, predictions[predictions >= 0])
    kept = np.sort(present[np.argsort(-sizes[present], kind="stable")[:MAX_CLASSES]])
    counts = matrix[kept][:, kept].toarray()
    errors = sorted((-count, *pair) for pair, count in matrix.todok().items() if pair[0] != pair[1])
    mistakes = [
        {
            "True class → mistaken for": Cell(
                f"{label(classes[true], 60)} → {label(classes[predicted], 60)}"
            ),
            "Documents": Cell(f"{-count:,}"),
            "Of the class": Cell(f"{-count / sizes[true]:.0%}"),
        }
        for count, true, predicted in errors[:10]
    ]
    names, shares = [classes[code] for code in kept], counts / sizes[kept, None].clip(1)
    return Confusion(names, counts, shares, Table(mistakes), len(present) - len(kept))


def confusion_png(result: ClassifyResult, classes: list[str]) -> bytes | None:
    """None for a model that classified nothing."""
    if (found := find_confusion(result, classes)) is None:
        return None
    names = [label(name, 26) for name in found.classes]
    with house_style():
        figure = Figure((4 + 0.27 * len(names),) * 2, layout="constrained")
        axis = figure.subplots()
        axis.imshow(np.sqrt(found.shares), cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(found.counts):
            colour = "white" if found.shares[row, column] > 0.35 else "black"
            axis.text(column, row, found.counts[row, column], ha="center", va="center", size=7, color=colour)
        axis.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axis.set_yticks(range(len(names)), names)
        title = f"The {len(names)} largest classes" if found.left_out else ""
        axis.set(xlabel="Predicted class", ylabel="True class", title=title)
        axis.grid(False)
        return as_png(figure)
