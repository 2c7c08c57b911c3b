"""One entry under `models`, or one point of a sweep."""

from dataclasses import dataclass

from textsmm.models.recipe import Recipe


@dataclass(frozen=True)
class Entry:
    """A model to train. `key` names its stages and folders; `name` is what people see."""

    key: str
    name: str
    recipe: Recipe
    sweep: str | None = None
