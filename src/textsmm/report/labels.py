"""Each class's precision and recall, and accuracy against the number of labels."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from textsmm.evaluation.records import ClassifyResult, ModelResult
from textsmm.report.colours import COLOURS
from textsmm.report.drawing import fitting, label, panels
from textsmm.report.scores import SCORES, shown
from textsmm.report.tables import Cell, Table

MAX_CLASSES = 100
CURVE_CAPTION = (
    "Test accuracy when only so many training documents of each class keep their labels. Lines join the "
    "means of three draws, and bars show their range. 0 is seed words alone."
)


def class_table(result: ClassifyResult) -> Table:
    classes = result.most_missed(MAX_CLASSES)
    rows = [
        {
            "Class": Cell(label(row.name, 60)),
            "Documents": Cell(f"{row.documents:,}"),
            "Precision (%)": Cell(shown("accuracy", row.precision)),
            "Recall (%)": Cell(shown("accuracy", row.recall)),
        }
        for row in classes
    ]
    note = (
        "Precision is how often the label is right, and recall how many of the class get it. Always giving "
        f"the commonest label would have an accuracy of {shown('accuracy', result.majority_accuracy)}%."
    )
    if len(classes) < len(result.classes):
        note += (
            f" These are the {len(classes)} of {len(result.classes):,} classes that are missed most often."
        )
    return Table(rows, "Each class", note)


def learning_curves(results: Sequence[ModelResult]) -> Figure | None:
    curved = [result for result in results if result.classify.learning_curve]
    if not curved:
        return None
    sizes = sorted({point.labels_per_class for result in curved for point in result.classify.learning_curve})
    figure, (axis,) = panels(1, 3.4)
    for number, result in enumerate(curved):
        points, colour = result.classify.learning_curve, COLOURS[number % len(COLOURS)]
        places = [sizes.index(point.labels_per_class) for point in points]
        means, lows, highs = zip(
            *((100 * p.accuracy, 100 * p.lowest, 100 * p.highest) for p in points), strict=True
        )
        axis.plot(places, means, "o-", color=colour, markersize=4, label=label(result.name))
        axis.vlines(places, lows, highs, color=colour, linewidth=1)
        if result.classify.accuracy is not None:
            axis.plot(len(sizes), 100 * result.classify.accuracy, "o", color=colour, markersize=4)
    axis.set_xticks(range(len(sizes) + 1), [*map(str, sizes), "all"])
    axis.set(xlabel="Labels for each class", ylabel=SCORES["accuracy"].heading)
    axis.set_ylim(top=min(axis.get_ylim()[1], 100.5))
    figure.legend(loc="outside lower center", ncols=min(len(curved), fitting(4, 2)))
    return figure
