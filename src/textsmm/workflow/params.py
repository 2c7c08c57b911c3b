"""Reading `params.yaml`: all of it is checked before any work starts."""

import hashlib
import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field, PositiveInt
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from textsmm.corpus import CorpusOptions, VocabularyOptions, vocabulary_in_effect
from textsmm.errors import InputError
from textsmm.models.recipe import Recipe
from textsmm.validation import SettingError, mapping, refusal, unknown, validate

MAX_POINTS = 1000
SAME = "same"
# A name becomes a folder, a DVC stage, a key that DVC looks up by dots, and a word in a shell command.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_SECTIONS = ("corpus", "vocabulary", "models", "sweep", "compute", "report")
# The axes of the `matrix` in `dvc.yaml`, from which DVC names a sweep's stages.
MATRIX = ("models", "penalty", "gamma", "n_components", "seed")


class Compute(BaseModel):
    """Where SMM runs. Changing these retrains nothing."""

    dask: PositiveInt | Annotated[str, Field(pattern=r"^\S+:\d+$")] | None = Field(
        default=None, description="A number of local Dask workers, or a scheduler's address."
    )
    threads: PositiveInt | None = Field(default=None, description="By default, one for each core.")
    checkpoints: bool = Field(default=True, description="An interrupted fit resumes from data/checkpoints.")

    def runtime(self, recipe: Recipe) -> dict[str, Any]:
        """The paper's solver has only one process, whatever the other entries do."""
        cluster = None if recipe.settings.get("solver") == "newton" else self.dask
        return {"cluster": cluster, "n_jobs": self.threads, "verbose": sys.stderr.isatty()}


class Report(BaseModel):
    quoted: Literal["paper"] | None = Field(
        default=None, description="Add the paper's tables and figures, with its values beside ours."
    )


@dataclass(frozen=True)
class Entry:
    """An entry of `models` or a point of the sweep. `key` names its stages and folders; people see `name`."""

    key: str
    name: str
    recipe: Recipe
    sweep: str | None = None


@dataclass(frozen=True)
class Params:
    corpus: CorpusOptions
    vocabulary: VocabularyOptions
    models: dict[str, Entry]
    grid: dict[str, list[Entry]]  # the points of each of the sweep's stages
    compute: Compute
    report: Report

    @property
    def points(self) -> dict[str, Entry]:
        return {point.key: point for points in self.grid.values() for point in points}

    def data_params(self) -> dict[str, Any]:
        """The corpus and vocabulary settings, flat."""
        sections = {"corpus": self.corpus, "vocabulary": vocabulary_in_effect(self.corpus, self.vocabulary)}
        return {
            f"{name}.{key}": value
            for name, section in sections.items()
            for key, value in section.model_dump(mode="json", exclude_none=True).items()
        }

    def entry_key(self, entry: Entry) -> str:
        """What ties a row in MLflow to the runs of its stages."""
        return digest([entry.name, self.data_params(), entry.recipe.params()])

    def same_entry(self, point: Entry) -> Entry | None:
        """The entry that already is this point of the sweep, which is then not trained again."""
        own_first = sorted(self.models.values(), key=lambda entry: entry.name != point.sweep)
        return next((entry for entry in own_first if entry.recipe.params() == point.recipe.params()), None)


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


@contextmanager
def in_params() -> Iterator[None]:
    """Say in which file a wrong setting is."""
    try:
        yield
    except SettingError as error:
        raise InputError(f"params.yaml: {error}") from error


@in_params()
def load_params(path: Path) -> Params:
    """Read the file as DVC does, by YAML 1.2, where `1e-4` is a number."""
    try:
        document = YAML(typ="safe").load(path.read_bytes())
    except FileNotFoundError as error:
        raise InputError(f"there is no {path}: `textsmm init DIR` makes a project") from error
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"line {mark.line + 1}" if mark else "not YAML"
        raise refusal(where, str(getattr(error, "problem", None) or error)[:200]) from error
    return read_params(document)


@in_params()
def read_params(document: Any) -> Params:
    sections = mapping(document, "the top level")
    for name in sections:
        if name not in _SECTIONS:
            raise refusal(name, unknown("section", name, _SECTIONS))
    for name in ("corpus", "vocabulary", "models", "sweep"):
        if name not in sections:
            raise refusal(name, "this section is missing, and dvc.yaml refers to it")
    written = mapping(sections["models"], "models")
    _check_names(list(sections["models"] or ()))
    models = {
        name: Entry(name, name, Recipe.read(values, where=f"models.{name}"))
        for name, values in written.items()
    }
    return Params(
        corpus=validate(CorpusOptions, sections["corpus"], "corpus"),
        vocabulary=validate(VocabularyOptions, sections["vocabulary"], "vocabulary"),
        models=models,
        grid=_grid(mapping(sections["sweep"], "sweep"), written),
        compute=validate(Compute, sections.get("compute"), "compute"),
        report=validate(Report, sections.get("report"), "report"),
    )


def _check_names(names: list[Any]) -> None:
    if not names:
        raise refusal("models", "needs at least one entry, such as `smm: {kind: smm}`")
    seen: dict[str, str] = {}
    for name in names:
        if not isinstance(name, str) or not _NAME.fullmatch(name):
            rule = "a name is a letter and then up to 63 of A-Z, a-z, 0-9, _ and -"
            raise refusal(f"models.{name!s:.80}", rule)
        if (first := seen.setdefault(name.lower(), name)) != name:
            raise refusal(f"models.{name}", f"differs from {first} only in case, which some disks ignore")


def _grid(sweep: dict[str, Any], written: dict[str, Any]) -> dict[str, list[Entry]]:
    """A point with further axes than DVC's matrix has is a folder within its stage's."""
    axes: dict[str, Any] = dict.fromkeys(MATRIX) | sweep
    for axis, values in axes.items():
        if not isinstance(values, list) or not (values or axis == "models"):
            raise refusal(f"sweep.{axis}", f"should be a list, such as [{SAME * (axis != 'models')}]")
    if prod(map(len, axes.values())) > MAX_POINTS:
        raise refusal("sweep", f"has more than {MAX_POINTS} points")
    for axis, values in axes.items():
        if any(value in values[:place] for place, value in enumerate(values)):
            raise refusal(f"sweep.{axis}", "has a value twice")
    for name in (names := axes.pop("models")):
        if name not in list(written):
            raise refusal("sweep.models", unknown(f"entry {name!r:.70}", name, written))

    grid: dict[str, list[Entry]] = {}
    for name, *values in product(names, *axes.values()):
        swept = {axis: value for axis, value in zip(axes, values, strict=True) if value != SAME}
        recipe = Recipe.read(written[name], swept, f"models.{name}")
        stage = "-".join(map(str, [name, *values[: len(MATRIX) - 1]]))
        if stage in written:
            raise refusal(f"models.{stage}", "is also the name of a point of the sweep")
        further = ",".join(f"{axis}={value}" for axis, value in swept.items() if axis not in MATRIX)
        key = f"{stage}/{quote(further, safe='=,')}".removesuffix("/")
        label = " ".join([name, *(f"{axis}={value}" for axis, value in swept.items())])
        point = Entry(key, label.replace(" n_components=", " K="), recipe, sweep=name)
        grid.setdefault(stage, []).append(point)
    return grid
