"""Ward's method on groups of documents, cutting its tree, and choosing where to cut."""

from collections.abc import Sequence

import numpy as np

from textsmm.topics import defaults
from textsmm.topics.consensus import renumber
from textsmm.vectors import Array, group_means, row_lengths

# Added to the cost of a merge for each family that it would cross. No cost among unit vectors reaches it.
BARRIER = 5.0


def ward(points: Array, groups: Array, families: Sequence[Array] = ()) -> tuple[Array, Array]:
    """The pairs of groups in the order that they merge, and the variance that each merge loses.

    A merged pair goes on under the first one's number. `families` are ever coarser partitions of the groups,
    which the tree passes through. (SciPy's linkage takes neither those nor sizes.) Above the last of them,
    the groups' sizes and the lengths of their means count only to the power `defaults.BROAD_POWER`.
    """
    sizes = np.bincount(groups) / len(points)
    means = group_means(points, groups, len(sizes))
    barriers = sum(
        (BARRIER * (family[:, None] != family) for family in families), np.zeros((len(sizes),) * 2)
    )
    is_broad = (barriers > 0) & (barriers == BARRIER * len(families))

    def costs_of(group: int) -> Array:
        weights = sizes * sizes[group] / (sizes + sizes[group])
        found = weights * ((means - means[group]) ** 2).sum(axis=1)
        if is_broad[group].any():
            scaled = means * np.maximum(row_lengths(means), 1e-9)[:, None] ** (defaults.BROAD_POWER - 1)
            broad = weights**defaults.BROAD_POWER * ((scaled - scaled[group]) ** 2).sum(axis=1)
            found = np.where(is_broad[group], broad, found)
        found[group] = np.inf
        return np.where(sizes > 0, found + barriers[group], np.inf)

    costs = np.array([costs_of(group) for group in range(len(sizes))])
    merges, losses = np.zeros((len(sizes) - 1, 2), np.int32), np.zeros(len(sizes) - 1)
    for step in range(len(merges)):
        a, b = merges[step] = divmod(int(costs.argmin()), len(sizes))
        losses[step] = costs[a, b]
        means[a] = np.average(means[[a, b]], axis=0, weights=sizes[[a, b]])
        sizes[[a, b]] = sizes[a] + sizes[b], 0
        costs[a] = costs[:, a] = costs_of(a)
        costs[b] = costs[:, b] = np.inf
    return merges, losses


def cut(merges: Array, n_clusters: int) -> Array:
    """Each group's cluster when `n_clusters` are left."""
    clusters = np.arange(len(merges) + 1)
    for kept, absorbed in merges[: max(0, len(clusters) - n_clusters)]:
        clusters[clusters == absorbed] = kept
    return renumber(clusters)


def choose_number(losses: Array) -> int:
    """The number of clusters that best repays its cost, among those that explain half the variance."""
    explained = np.concatenate([[0], np.cumsum(losses[::-1])])
    numbers = np.arange(1, len(explained) + 1)
    merit = explained - defaults.TOPIC_COST * numbers**defaults.COST_POWER
    merit[explained < explained[-1] / 2] = -np.inf
    weights = np.exp((merit - merit.max()) / defaults.TIE)
    return round(float(np.exp(np.average(np.log(numbers), weights=weights))))
