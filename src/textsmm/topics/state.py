"""A topic model as JSON and plain arrays, and the checks that these agree. See docs/model-file.md."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from textsmm.topics.model import TopicModel
from textsmm.topics.tree import Tree
from textsmm.topics.words import Lexicon
from textsmm.vectors import Array


class TopicsHeader(BaseModel):
    model_config = ConfigDict(extra="forbid")

    own_number: PositiveInt
    outlier_limits: tuple[float, float]
    names: dict[int, str]
    boilerplate: list[Annotated[str, Field(min_length=1)]]
    min_own_words: PositiveInt = 3
    terms: list[str] = Field(min_length=1)


def get_state(model: TopicModel) -> tuple[dict[str, Any], dict[str, Array]]:
    tree, lexicon = model.tree, model.lexicon
    header = TopicsHeader(
        own_number=tree.n_topics,
        outlier_limits=model.outlier_limits,
        names=dict(model.names),
        boilerplate=list(model.boilerplate),
        min_own_words=model.min_own_words,
        terms=lexicon.terms,
    )
    return header.model_dump(mode="json"), {
        "trunk_weights": tree.trunk_weights,
        "leaf_weights": tree.leaf_weights,
        "trunks": tree.trunks,
        "merges": tree.merges,
        "frequencies": lexicon.frequencies,
        "members": lexicon.sizes,
        "sums": model.sums,
        "sizes": model.sizes,
        "numbers": model.numbers,
    }


def from_state(header: TopicsHeader, arrays: Mapping[str, Array], n_dimensions: int) -> TopicModel:
    """Raises `ValueError` or `KeyError` if the parts disagree."""
    _check(header, arrays, n_dimensions)
    tree = Tree(
        arrays["trunk_weights"], arrays["leaf_weights"], arrays["trunks"], arrays["merges"], header.own_number
    )
    return TopicModel(
        tree,
        Lexicon(header.terms, arrays["frequencies"], arrays["members"]),
        arrays["sums"],
        arrays["sizes"],
        arrays["numbers"],
        header.outlier_limits,
        header.names,
        tuple(header.boilerplate),
        header.min_own_words,
    )


def _check(header: TopicsHeader, arrays: Mapping[str, Array], n_dimensions: int) -> None:
    n_leaves, n_trunks = arrays["trunks"].size, len(np.unique(arrays["trunks"]))
    shapes = {
        "trunk_weights": (n_trunks, n_dimensions + 1),
        "leaf_weights": (n_leaves, n_dimensions + 1),
        "merges": (n_leaves - 1, 2),
        "frequencies": (n_leaves, len(header.terms)),
        "sums": (n_leaves, n_dimensions),
    } | dict.fromkeys(("trunks", "members", "sizes", "numbers"), (n_leaves,))
    for name, shape in shapes.items():
        if arrays[name].shape != shape:
            raise ValueError(f"topics/{name} has the shape {arrays[name].shape}, not {shape}")
    ranges = {"trunks": (0, n_trunks - 1), "merges": (0, n_leaves - 1), "numbers": (1, n_leaves)}
    for name, (low, high) in (ranges | {"members": (1, np.inf), "sizes": (0, np.inf)}).items():
        if arrays[name].dtype.kind != "i" or ((arrays[name] < low) | (arrays[name] > high)).any():
            raise ValueError(f"topics/{name} must hold whole numbers from {low} to {high}")
    if unknown := set(header.names) - set(arrays["numbers"].tolist()):
        raise ValueError(f"there is a name for topic {min(unknown)}, and no such topic")
