"""How a model does on each class: precision and recall, and the confusion matrix as a table or a picture."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from textsmm.evaluation import confusion
from textsmm.evaluation.records import ClassifyResult
from textsmm.report.drawing import as_png, house_style, shorten
from textsmm.report.scores import format_score
from textsmm.report.tables import Cell, Table

MAX_MATRIX_CLASSES = 30
MAX_TABLE_CLASSES = 100


class Confusion(NamedTuple):
    """The matrix of the largest classes, with each row's shares, and the commonest mistakes among all."""

    classes: list[str]
    counts: NDArray[np.int64]
    shares: NDArray[np.float64]
    mistakes: Table
    left_out: int


def class_table(result: ClassifyResult) -> Table:
    classes = result.most_missed(MAX_TABLE_CLASSES)
    rows = [
        {
            "Class": Cell(shorten(row.name, 60)),
            "Documents": Cell(f"{row.documents:,}"),
            "Precision (%)": Cell(format_score("accuracy", row.precision)),
            "Recall (%)": Cell(format_score("accuracy", row.recall)),
        }
        for row in classes
    ]
    baseline = format_score("accuracy", result.majority_accuracy)
    note = (
        "Precision is how often the label is right, and recall how many of the class get it. Always giving "
        f"the commonest label would have an accuracy of {baseline}%."
    )
    if len(classes) < (n_classes := len(result.classes)):
        note += f" These are the {len(classes)} of {n_classes:,} classes that are missed most often."
    return Table(rows, "Each class", note)


def find_confusion(result: ClassifyResult, classes: list[str]) -> Confusion | None:
    if not result.truth:
        return None
    truth, predictions = np.array(result.truth), np.array(result.predictions)
    # A model may decline to name a class, with -1.
    matrix = confusion(truth[predictions >= 0], predictions[predictions >= 0], len(classes))
    sizes = np.bincount(truth, minlength=len(classes))
    present = np.union1d(truth, predictions[predictions >= 0])
    kept = np.sort(present[np.argsort(-sizes[present], kind="stable")[:MAX_MATRIX_CLASSES]])
    counts = matrix[kept][:, kept].toarray()
    errors = Counter({pair: count for pair, count in sorted(matrix.todok().items()) if pair[0] != pair[1]})
    names = [shorten(name, 60) for name in classes]
    mistakes = [
        {
            "True class → mistaken for": Cell(f"{names[true]} → {names[predicted]}"),
            "Documents": Cell(f"{count:,}"),
            "Of the class": Cell(f"{count / sizes[true]:.0%}"),
        }
        for (true, predicted), count in errors.most_common(10)
    ]
    shares = counts / sizes[kept, None].clip(1)
    return Confusion(
        [classes[code] for code in kept], counts, shares, Table(mistakes), len(present) - len(kept)
    )


def confusion_png(result: ClassifyResult, classes: list[str]) -> bytes | None:
    """None for a model that classified nothing."""
    if (found := find_confusion(result, classes)) is None:
        return None
    names = [shorten(name, 26) for name in found.classes]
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
