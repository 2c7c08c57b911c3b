"""Which model leads, whose gap to it is real, and which point of each sweep is best."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from textsmm.evaluation.records import ModelResult
from textsmm.report.scores import SCORES, format_score

SIGNIFICANCE = 0.05
# The first that the models have is the one to choose by.
VALIDATION_SCORES = ("validation_accuracy", "validation_ndcg_at_10", "validation_perplexity")
# Only documents with several labels have a micro F1, which then stands in for accuracy.
NEED_LABELS = ("micro_f1", "accuracy", "nmi")
QUALITY = (*NEED_LABELS, "perplexity", "cluster_coherence")


def signed_score(result: ModelResult, metric: str) -> float:
    """A score, signed so that more is better. A blank is worst."""
    if (value := result.metrics().get(metric)) is None:
        return float("-inf")
    return -value if SCORES[metric].lower_is_better else value


def best_first(results: Sequence[ModelResult], metrics: Sequence[str]) -> list[ModelResult]:
    """By the first of the metrics, with the others to break ties."""
    return sorted(results, key=lambda result: [-signed_score(result, metric) for metric in metrics])


def quality_metrics(results: Sequence[ModelResult]) -> list[str]:
    """The two scores that sum a model up: those that need labels, if there are any."""
    found = [metric for metric in QUALITY if any(metric in result.metrics() for result in results)]
    if "micro_f1" in found and "accuracy" in found:
        found.remove("accuracy")
    return [metric for metric in found if metric in NEED_LABELS] or found


def choice_metrics(results: Sequence[ModelResult]) -> list[str]:
    """The validation score to choose by, if there is one, and then the scores that break its ties."""
    found = [score for score in VALIDATION_SCORES if any(score in result.metrics() for result in results)]
    return [*found[:1], *quality_metrics(results)]


def by_validation(results: Sequence[ModelResult]) -> list[ModelResult]:
    return best_first(results, choice_metrics(results))


@dataclass
class Sweep:
    name: str
    points: list[ModelResult]

    @cached_property
    def varied(self) -> list[str]:
        """The settings that the sweep varies. What each point's own tuning chose is not one of them."""
        tuned = {name for point in self.points for name in point.train.chosen}
        names = dict.fromkeys(name for point in self.points for name in point.params if name not in tuned)
        return [name for name in names if len({point.params.get(name) for point in self.points}) > 1]

    @cached_property
    def criterion(self) -> str | None:
        """Never a test score."""
        return next((s for s in VALIDATION_SCORES if all(s in p.metrics() for p in self.points)), None)

    @cached_property
    def winners(self) -> list[ModelResult]:
        """The first point of each setting that validates best on average over its seeds."""
        if (criterion := self.criterion) is None:
            return []
        repeats = defaultdict(list)
        for point in self.points:
            repeats[tuple(point.params.get(name) for name in self.varied if name != "seed")].append(point)
        means = [
            (fmean(signed_score(p, criterion) for p in points), points[0]) for points in repeats.values()
        ]
        top = max(mean for mean, _ in means)
        return [point for mean, point in means if mean == top]

    @property
    def best(self) -> ModelResult | None:
        return next(iter(self.winners), None)

    @property
    def verdict(self) -> str:
        if self.best is None or self.criterion is None:
            return f"Sweep of {self.name}: no best point, since not every point has a validation score."
        score = format_score(self.criterion, self.best.metrics()[self.criterion])
        measure = (
            f"{self.criterion.replace('_', ' ').replace('ndcg', 'nDCG')} {score}{SCORES[self.criterion].unit}"
        )
        tied = [point.name for point in self.winners[1:]]
        others = ", ".join(tied) if len(tied) <= 3 else f"{len(tied)} others"
        ties = f" It ties with {others}." if tied else ""
        return f"Sweep of {self.name}: the best point is {self.best.name}, with {measure}.{ties}"


def sweeps(results: Sequence[ModelResult]) -> list[Sweep]:
    names = dict.fromkeys(result.sweep for result in results if result.sweep)
    return [Sweep(name, [result for result in results if result.sweep == name]) for name in names]


@dataclass
class Standing:
    """`headline` is false for a sweep's lesser points. `p_value` is against the leader, corrected by Holm."""

    result: ModelResult
    headline: bool
    leads: bool = False
    p_value: float | None = None


def standings(results: Sequence[ModelResult]) -> list[Standing]:
    """Best first: by accuracy, then NMI, perplexity and coherence.

    Of a sweep, only entries and the best point by validation compete. Otherwise the test set would choose.
    """
    import numpy as np

    from textsmm.evaluation import holm, paired_test

    chosen = {(sweep.best or sweep.points[0]).name for sweep in sweeps(results)}
    table = [
        Standing(result, result.sweep is None or result.is_entry or result.name in chosen)
        for result in best_first(results, QUALITY)
    ]
    scored = [row for row in table if row.headline and row.result.classify.accuracy is not None]
    if scored:
        scored[0].leads = True
        leader = scored[0].result.classify
        rivals = [row for row in scored[1:] if leader.truth and row.result.classify.truth == leader.truth]
        truth, best = np.array(leader.truth), np.array(leader.predictions)
        p_values = [paired_test(truth, best, np.array(row.result.classify.predictions)) for row in rivals]
        for row, p_value in zip(rivals, holm(p_values), strict=True):
            row.p_value = p_value
    return table
