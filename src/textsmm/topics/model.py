"""A fitted topic model: what its topics are, and where documents fall among them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from textsmm.errors import InputError
from textsmm.topics.tree import Tree
from textsmm.topics.words import Lexicon, name_of
from textsmm.vectors import Array, blocks, group_sums, number_by_size, postprocess, row_lengths

if TYPE_CHECKING:
    import pandas as pd

MAX_TOPICS = 1000
N_WORDS = 10
N_RUNNERS_UP = 2
# Typical documents come from this many of the strongest, or the stronger half of a small topic. In choosing
# each, its likeness to those already chosen counts this much against its strength.
TYPICAL_POOL = 200
REDUNDANCY = 0.7
COPY_LIKENESS = 0.98
# The outline has so many parts for each topic and, past a few topics, groups by the root of their number.
PARTS_PER_TOPIC = 4
MAX_UNGROUPED = 6
GROUPS_PER_ROOT = 1.3


class Topic(NamedTuple):
    """`size` counts the documents that it was found in. `cohesion` is its members' mean strength."""

    number: int
    name: str
    words: list[str]
    size: int
    cohesion: float


class Branch(NamedTuple):
    """A broad group, a numbered topic or a part of one. It holds the documents of its `leaves`."""

    name: str
    words: list[str]
    size: int
    leaves: tuple[int, ...]
    number: int | None
    children: list[Branch]


class Assignment(NamedTuple):
    """An array for each member, with a row for each document."""

    topic: Array  # 0 for a document without a known word
    strength: Array  # the cosine with the topic's centre, from 0 to 1
    outlier: Array  # it fits no topic, and `topic` is only the least bad, or 0
    runners_up: Array  # the two nearest other topics, or 0
    leaf: Array  # -1 for a document without a known word


@dataclass(frozen=True, eq=False, repr=False)
class TopicModel:
    """Numbered topics, cut from a tree. `cut`, `rename` and `merge` return a new model.

    It is the `topics` of a `TextModel` after `fit_topics`, or what `fit_topics` makes of arrays.
    """

    tree: Tree
    lexicon: Lexicon
    sums: Array  # (leaves, K): of the unit vectors that the tree was grown from
    sizes: Array  # (leaves,): all documents, copies included
    numbers: Array  # (leaves,): each leaf's topic
    outlier_limits: tuple[float, float]  # an outlier's `nearest_centre_scores` are below both
    names: Mapping[int, str] = field(default_factory=dict)  # those that the user gave
    boilerplate: tuple[str, ...] = ()  # passages to take out of a text before it is embedded
    min_own_words: int = 1  # that a text must have beside them
    own_kind: Any = None  # what embeds it, if not the model that holds these topics

    def __len__(self) -> int:
        return len(self._in_use)

    def __repr__(self) -> str:
        return f"<TopicModel: {len(self)} topics of {self.sizes.sum():,} documents>"

    def _repr_html_(self) -> str:
        return str(self.to_frame().to_html(float_format="{:.2f}".format))

    @cached_property
    def topics(self) -> list[Topic]:
        """In order of number, which is largest first until some are merged."""
        return self.describe(N_WORDS)

    def describe(self, n_words: int) -> list[Topic]:
        """The topics, with another number of words."""
        found, taken = [], set(self.names.values())
        for number in self._in_use.tolist():
            leaves = np.flatnonzero(self.numbers == number)
            words = self.lexicon.words(leaves, max(n_words, N_WORDS))
            # Topics that begin alike are told apart by a further word, or at last by their numbers.
            choices = [name_of(words), ", ".join(words[:4]), f"{name_of(words)} ({number})"]
            free = [name for name in choices if name not in taken]
            name = self.names.get(number) or (free[0] if free else choices[-1])
            taken.add(name)
            cohesion = np.linalg.norm(self.sums[leaves].sum(axis=0)) / self.lexicon.sizes[leaves].sum()
            size = int(self.sizes[leaves].sum())
            found.append(Topic(number, name, words[:n_words], size, min(float(cohesion), 1)))
        return found

    def to_frame(self) -> pd.DataFrame:
        """A row for each topic, indexed by its number."""
        import pandas as pd

        frame = pd.DataFrame(self.topics).set_index("number").rename_axis("topic")
        frame["words"] = frame["words"].map(", ".join)
        return frame[["name", "size", "cohesion", "words"]]

    def outline(self) -> list[Branch]:
        """Broad groups, which hold the numbered topics, which hold finer ones. Largest first."""
        fine = self.tree.cut(PARTS_PER_TOPIC * len(self))
        broad = self.tree.cut(round(GROUPS_PER_ROOT * len(self) ** 0.5))
        groups: dict[int, list[Branch]] = {}
        for topic in self.topics:
            leaves = np.flatnonzero(self.numbers == topic.number)
            parts = [self._branch(leaves[fine[leaves] == part], []) for part in np.unique(fine[leaves])]
            branch = self._branch(leaves, parts if len(parts) > 1 else [])
            # A topic that was merged across groups goes where most of it is.
            group = np.bincount(broad[leaves], self.sizes[leaves]).argmax()
            key = int(group) if len(self) > MAX_UNGROUPED else topic.number
            groups.setdefault(key, []).append(branch._replace(name=topic.name, number=topic.number))
        branches = [
            self._branch(np.concatenate([one.leaves for one in kin]), kin) if len(kin) > 1 else kin[0]
            for kin in groups.values()
        ]
        return _largest_first(branches)

    def assign(self, vectors: Array) -> Assignment:
        """The topics of `vectors`, (documents, K). Each depends on its vector and the model alone."""
        vectors, width = np.asarray(vectors), self.sums.shape[1]
        if vectors.shape[1:] != (width,):
            raise InputError(f"these topics take vectors of {width} numbers, not {vectors.shape}")
        size = len(vectors)
        found = Assignment(
            np.zeros(size, np.int32),
            np.zeros(size, np.float32),
            np.ones(size, bool),
            np.zeros((size, N_RUNNERS_UP), np.int32),
            np.full(size, -1, np.int32),
        )
        trunk_centres = self._centres_of(self.tree.trunks)
        for block in blocks(size, len(self.sizes) + width):
            points = unit_vectors(vectors[block])
            known = np.flatnonzero(points.any(axis=1))
            points, rows = points[known], known + block.start
            found.leaf[rows] = self.tree.leaves(points)
            found.topic[rows] = self.numbers[found.leaf[rows]]
            scores = np.transpose(nearest_centre_scores(vectors[rows], trunk_centres))
            found.outlier[rows] = (scores < self.outlier_limits).all(axis=1)
            cosines = points @ self._centres.T
            own = np.arange(len(rows)), np.searchsorted(self._in_use, found.topic[rows])
            found.strength[rows] = cosines[own].clip(0, 1)
            cosines[own] = -np.inf
            others = np.argsort(-cosines, axis=1)[:, : min(N_RUNNERS_UP, len(self) - 1)]
            found.runners_up[rows, : others.shape[1]] = self._in_use[others]
        return found

    def typical(self, vectors: Array, assignment: Assignment, n: int = 3) -> dict[int, Array]:
        """For each topic, the rows of `n` strong members that are unlike each other."""
        found = {}
        for number in self._in_use.tolist():
            rows = np.flatnonzero(assignment.topic == number)
            found[number] = rows[typical_rows(vectors[rows], assignment.strength[rows], n)]
        return found

    def cut(self, n_topics: int | None = None) -> Self:
        """Another level of the same tree, numbered afresh. A topic that stays the same keeps its name."""
        check_number(n_topics)
        numbers, names = number_by_size(self.tree.cut(n_topics), self.sizes) + 1, {}
        for old, name in self.names.items():
            new = int(numbers[self.numbers == old][0])
            if np.array_equal(numbers == new, self.numbers == old):
                names[new] = name
        return replace(self, numbers=numbers, names=names)

    def rename(self, number: int, name: str) -> Self:
        self._check_known(number)
        if not (name := " ".join(name.split())):
            raise InputError(f"the new name of topic {number} is empty")
        return replace(self, names={**self.names, int(number): name})

    def merge(self, *numbers: int) -> Self:
        """Make these one topic, with the lowest of their numbers. No other topic's number changes."""
        self._check_known(*numbers)
        if len(set(numbers)) < 2:
            raise InputError("merging takes two different topics or more")
        kept = int(min(numbers))
        names = {number: name for number, name in self.names.items() if number not in numbers}
        if given := [self.names[number] for number in sorted(numbers) if number in self.names]:
            names[kept] = given[0]
        merged = np.where(np.isin(self.numbers, numbers), kept, self.numbers)
        return replace(self, numbers=merged, names=names)

    @cached_property
    def _in_use(self) -> Array:
        return np.unique(self.numbers)

    @cached_property
    def _centres(self) -> Array:
        return self._centres_of(np.searchsorted(self._in_use, self.numbers))

    def _centres_of(self, groups: Array) -> Array:
        return np.asarray(postprocess(group_sums(self.sums, groups, groups.max() + 1), "unit"), np.float32)

    def _branch(self, leaves: Array, children: list[Branch]) -> Branch:
        words, size = self.lexicon.words(leaves, N_WORDS), int(self.sizes[leaves].sum())
        return Branch(name_of(words), words, size, tuple(leaves.tolist()), None, _largest_first(children))

    def _check_known(self, *numbers: int) -> None:
        for number in numbers:
            if number not in self._in_use.tolist():
                known = ", ".join(map(str, self._in_use))
                raise InputError(f"there is no topic {number!r}: the topics are {known:.200}")


def unit_vectors(vectors: Array) -> Array:
    if not np.isfinite(vectors).all():
        raise InputError("the vectors hold NaN or infinity")
    return np.asarray(postprocess(np.asarray(vectors, np.float32), "unit"))


def nearest_centre_scores(vectors: Array, centres: Array) -> tuple[Array, Array]:
    """Each vector's cosine with the nearest of the unit `centres`, and its projection on that one."""
    projections = (vectors @ centres.T).max(axis=1)
    return projections / row_lengths(vectors), projections


def check_number(n_topics: int | None) -> None:
    if n_topics is not None and not (isinstance(n_topics, int | np.integer) and 1 <= n_topics <= MAX_TOPICS):
        raise InputError(f"the number of topics must be from 1 to {MAX_TOPICS:,}, not {n_topics!r}")


def typical_rows(vectors: Array, strengths: Array, n: int) -> Array:
    """Maximal marginal relevance among the strongest. Near copies of a chosen row come last."""
    # Equal strengths are copies, which could fill the pool.
    distinct = np.unique(-strengths, return_index=True)[1]
    pool = distinct[: max(n, min(TYPICAL_POOL, len(distinct) // 2))]
    points = unit_vectors(vectors[pool])
    merit, likeness, chosen = strengths[pool].astype(float), np.zeros(len(pool)), list[int]()
    for _ in range(min(n, len(pool))):
        chosen.append(int((merit - REDUNDANCY * likeness - (likeness > COPY_LIKENESS)).argmax()))
        likeness = np.maximum(likeness, points @ points[chosen[-1]])
        merit[chosen[-1]] = -np.inf
    return np.asarray(pool[chosen])


def _largest_first(branches: list[Branch]) -> list[Branch]:
    return sorted(branches, key=lambda branch: -branch.size)
