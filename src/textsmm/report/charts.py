"""The figures that compare models. Call them inside `drawing.house_style`."""

from collections import defaultdict
from collections.abc import Sequence
from math import ceil
from statistics import fmean
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from textsmm.evaluation.records import ModelResult, Param
from textsmm.report.colours import BLUE, COLOURS, GREY, INK
from textsmm.report.drawing import panels, responsive, shorten
from textsmm.report.ranking import Sweep, quality_metrics
from textsmm.report.scores import SCORES, format_score
from textsmm.report.tables import setting, symbol

MAX_CURVES = 16
CURVE_CAPTION = (
    "Test accuracy when only so many training documents of each class keep their labels. Lines join the "
    "means of three draws, and bars show their range. 0 is seed words alone."
)


def mark_style(result: ModelResult) -> dict[str, Any]:
    """SMMs are blue. A model that had more than the corpus's words to learn from is a hollow mark."""
    colour = BLUE if result.is_smm else GREY
    marker = "s" if result.pretrained else "D" if result.supervised else "o"
    return {"color": colour, "marker": marker, "markerfacecolor": colour if marker == "o" else "white"}


def marks_caption(results: Sequence[ModelResult]) -> str:
    """What `mark_style` means, as far as these models show it."""
    marks = {
        "SMMs are blue.": len({result.is_smm for result in results}) > 1,
        "Hollow diamonds are supervised.": any(mark_style(result)["marker"] == "D" for result in results),
        "Hollow squares are pretrained.": any(mark_style(result)["marker"] == "s" for result in results),
    }
    return "".join(f" {mark}" for mark, is_drawn in marks.items() if is_drawn)


def comparison_caption(results: Sequence[ModelResult]) -> str:
    ranges = {"accuracy_low": "the 95% interval of accuracy", "nmi_std": "the spread of NMI"}
    if "accuracy" not in quality_metrics(results):
        del ranges["accuracy_low"]
    lines = " and ".join(text for key, text in ranges.items() if any(key in r.metrics() for r in results))
    return "The models side by side." + (f" Lines show {lines}." if lines else "") + marks_caption(results)


def comparison(results: Sequence[ModelResult]) -> Figure:
    """Each model's scores with their interval or spread, and its time to fit."""
    metrics = [*quality_metrics(results), "fit_seconds"]
    figure, axes = panels(len(metrics), 0.8 + 0.29 * max(len(results), 2))
    names = [shorten(result.name, responsive(36, 22)) for result in results]
    for axis, metric in zip(axes, metrics, strict=True):
        for row, result in enumerate(results):
            scores = result.metrics()
            if (value := scores.get(metric)) is None:
                continue
            spread = scores.get(f"{metric}_std", 0)
            ends = scores.get(f"{metric}_low", value - spread), scores.get(f"{metric}_high", value + spread)
            low, high = (SCORES[metric].scale * end for end in ends)
            if metric == "fit_seconds":
                axis.barh(row, value, 0.55, color=mark_style(result)["color"])
            else:
                axis.plot([low, high], [row, row], color=mark_style(result)["color"], linewidth=1.4)
                axis.plot(SCORES[metric].scale * value, row, **mark_style(result))
            text = format_score(metric, value)
            axis.annotate(text, (high, row), (6, 0), textcoords="offset points", va="center")
        left, right = axis.get_xlim()
        axis.set_xlim(left, right + 0.25 * (right - left))
        axis.set_title(SCORES[metric].heading, loc="left")
        axis.xaxis.set_major_locator(MaxNLocator(4))
        axis.tick_params(axis="y", length=0, labelleft=axis.get_subplotspec().is_first_col())
        axis.set_yticks(range(len(results)), names)
        axis.set_ylim(max(len(results), 1) - 0.4, -0.6)
    return figure


def time_caption(results: Sequence[ModelResult]) -> str:
    timed = [result for result in results if result.train.fit_seconds]
    return f"The time is that of the final fit and of embedding, without tuning.{marks_caption(timed)}"


def quality_against_time(results: Sequence[ModelResult]) -> Figure | None:
    timed = [result for result in results if result.train.fit_seconds]
    metrics = quality_metrics(timed)
    if len(timed) < 2 or not metrics:
        return None
    figure, axes = panels(len(metrics), 3.6 if len(timed) <= 12 else 5)
    labels = []
    for axis, metric in zip(axes, metrics, strict=True):
        points = []
        for result in timed:
            if (value := result.metrics().get(metric)) is not None:
                seconds = result.metrics()["fit_seconds"] + (result.train.embed_seconds or 0)
                point = (seconds, SCORES[metric].scale * value)
                axis.plot(*point, **mark_style(result))
                points.append((shorten(result.name, 26), point))
        axis.set(xscale="log", xlabel="Time to fit and embed (s)", ylabel=SCORES[metric].heading)
        axis.margins(0.16, 0.1)
        left, right = axis.get_xlim()
        steps = (1,) if right > 300 * left else (1, 2, 5)
        axis.xaxis.set_major_locator(LogLocator(subs=steps) if right > 10 * left else MaxNLocator(4))
        axis.xaxis.set_major_formatter("{x:,g}")
        axis.xaxis.set_minor_locator(NullLocator())
        labels.append(points)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for axis, points in zip(axes, labels, strict=True):
        name_points(axis, points)
    return figure


def name_points(axis: Any, points: list[tuple[str, tuple[float, float]]]) -> None:
    """Put each name in the nearest place that covers no other name or point."""
    pixel = axis.figure.dpi / 72
    centres = axis.transData.transform([point for _, point in points])
    taken = [Bbox.from_bounds(x - 3 * pixel, y - 3 * pixel, 6 * pixel, 6 * pixel) for x, y in centres]
    for (name, point), (x, y) in zip(points, centres, strict=True):
        text = axis.annotate(name, point, (0, 0), textcoords="offset points", va="center", fontsize=8)
        width = text.get_window_extent().width / pixel
        places = {
            (dx, dy): Bbox.from_bounds(x + dx * pixel, y + (dy - 4.5) * pixel, width * pixel, 9 * pixel)
            for dy in (0, 8, -8, 17, -17, 26, -26, 35, -35)
            for dx in (6, -6 - width)
        }
        costs = {
            place: box.count_overlaps(taken) + 2 * (not all(axis.bbox.contains(*c) for c in box.corners()))
            for place, box in places.items()
        }
        dx, dy = min(costs, key=costs.__getitem__)
        text.set_position((dx, dy))
        taken.append(places[dx, dy])
        if abs(dy) > 8:
            line = {"arrowstyle": "-", "color": GREY, "linewidth": 0.5, "shrinkA": 0}
            axis.annotate("", point, (5 if dx > 0 else -5, dy), textcoords="offset points", arrowprops=line)


def learning_curves(results: Sequence[ModelResult]) -> Figure | None:
    curved = [result for result in results if result.classify.learning_curve]
    if not curved:
        return None
    sizes = sorted({point.labels_per_class for result in curved for point in result.classify.learning_curve})
    figure, (axis,) = panels(1, 3.4)
    for number, result in enumerate(curved):
        points, colour = result.classify.learning_curve, COLOURS[number % len(COLOURS)]
        places = [sizes.index(point.labels_per_class) for point in points]
        means, lows, highs = 100 * np.array([(p.accuracy, p.lowest, p.highest) for p in points]).T
        axis.plot(places, means, "o-", color=colour, markersize=4, label=shorten(result.name))
        axis.vlines(places, lows, highs, color=colour, linewidth=1)
        if result.classify.accuracy is not None:
            axis.plot(len(sizes), 100 * result.classify.accuracy, "o", color=colour, markersize=4)
    axis.set_xticks(range(len(sizes) + 1), [*map(str, sizes), "all"])
    axis.set(xlabel="Labels for each class", ylabel=SCORES["accuracy"].heading)
    axis.set_ylim(top=min(axis.get_ylim()[1], 100.5))
    figure.legend(loc="outside lower center", ncols=min(len(curved), responsive(4, 2)))
    return figure


def sweep_caption(sweep: Sweep) -> str:
    caption = "Scores along the sweep."
    if sweep.best is not None:
        caption += " The ring marks the best point, chosen on validation data."
    if "seed" in sweep.varied and len(sweep.varied) > 1:
        caption += " Lines join the means over seeds, and bars show their range."
    return caption


def sweep_curves(sweep: Sweep) -> Figure | None:
    """Scores along one swept setting, with a line for each choice of the others. Seeds are averaged."""
    swept = [name for name in sweep.varied if name != "seed"] or sweep.varied
    metrics = ([sweep.criterion] if sweep.criterion else []) + quality_metrics(sweep.points)
    if not swept or not metrics:
        return None
    along = max(swept, key=lambda name: len({point.params.get(name) for point in sweep.points}))
    # γ = auto takes its place among the numbers.
    sizes = {p.params.get(along): p.train.gamma if along == "gamma" else None for p in sweep.points}
    steps = sorted(sizes, key=lambda step: numbers_first(sizes[step] or step))
    others = [name for name in swept if name != along]
    lines = defaultdict(list)
    for point in sorted(sweep.points, key=lambda p: [numbers_first(p.params.get(name)) for name in others]):
        choice = ", ".join(f"{symbol(name)} = {setting(point.params.get(name))}" for name in others)
        lines[choice].append(point)
    figure, axes = panels(len(metrics), responsive(3, 2))
    for axis, metric in zip(axes, metrics, strict=True):
        for number, (name, points) in enumerate(lines.items()):
            places = [steps.index(point.params.get(along)) for point in points]
            style = {"color": COLOURS[number % len(COLOURS)], "label": shorten(name, 50)}
            means = _draw_means(axis, places, points, metric, style)
            if sweep.best in points and (step := places[points.index(sweep.best)]) in means:
                axis.plot(step, means[step], "o", markersize=13, markerfacecolor="none", color=INK)
        every = ceil(len(steps) / responsive(8, 6))
        axis.set_xticks(range(0, len(steps), every), [shorten(setting(step), 10) for step in steps[::every]])
        axis.set_xlabel(symbol(along))
        axis.set_title(SCORES[metric].heading, loc="left")
        axis.margins(0.07, 0.1)
    if others:
        across = min(len(lines), responsive(4, 2) if len(others) == 1 else responsive(3, 1))
        figure.set_figheight(figure.get_figheight() + 0.2 * ceil(len(lines) / across))
        figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=across)
    return figure


def _draw_means(
    axis: Any, places: list[int], points: list[ModelResult], metric: str, style: dict[str, str]
) -> dict[int, float]:
    """A line through the mean score at each place, with a bar over the seeds' range. Returns the means."""
    values = defaultdict(list)
    for place, point in zip(places, points, strict=True):
        if (value := point.metrics().get(metric)) is not None:
            values[place].append(SCORES[metric].scale * value)
    means = {place: fmean(values[place]) for place in sorted(values)}
    axis.plot(list(means), list(means.values()), "o-", markersize=4, **style)
    for place, repeats in values.items():
        if len(repeats) > 1:
            axis.vlines(place, min(repeats), max(repeats), color=style["color"], linewidth=1)
    return means


def numbers_first(value: Param) -> tuple[bool, float, str]:
    return (False, value, "") if isinstance(value, int | float) else (True, 0, str(value))


def training_caption(results: Sequence[ModelResult]) -> str:
    curved = [result for result in results if len(result.train.curve) > 1]
    caption = "The objective during training."
    if len(curved) > MAX_CURVES:
        caption += f" These are the first {MAX_CURVES} models."
    if any(result.is_smm for result in curved):
        caption += " An SMM's is its gain over the unigram model."
    if len(curved) > 1:
        caption += " Objectives differ, so compare shapes and not heights."
    return caption


def training_curves(results: Sequence[ModelResult]) -> Figure | None:
    """A panel for each model, since no two kinds have the same objective."""
    curved = [result for result in results if len(result.train.curve) > 1][:MAX_CURVES]
    if not curved:
        return None
    columns = responsive(3 if len(curved) in (1, 2, 3, 5, 6, 9) else 4, min(len(curved), 2))
    figure, axes = panels(len(curved), 1.9, columns)
    for axis, result in zip(axes, curved, strict=True):
        axis.plot(*zip(*result.train.curve, strict=True), color=mark_style(result)["color"])
        axis.set_title(shorten(result.name, responsive(26, 16)), loc="left")
        axis.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        axis.yaxis.set_major_locator(MaxNLocator(4))
        axis.yaxis.set_major_formatter(EngFormatter(sep=""))
    for axis in axes[-columns:]:
        axis.set_xlabel("Iteration")
    return figure
