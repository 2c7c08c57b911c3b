"""The arguments that commands share, and a flag for each field of the library's pydantic options."""

import sys
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from inspect import Parameter, Signature, signature
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo
from typer import Argument, BadParameter, Option

from textsmm.corpus.options import CorpusOptions, VocabularyOptions
from textsmm.errors import InputError, option
from textsmm.models.settings import DEFAULTS, SETTINGS, CommonSettings
from textsmm.validation import SettingError, validate

Options = TypeVar("Options", bound=BaseModel)
Command = Callable[..., None]
Sections = Mapping[str, Mapping[str, FieldInfo]]

CORPUS = Argument(metavar="CORPUS", help=CorpusOptions.model_fields["source"].description)
Source = Annotated[str, CORPUS]
ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model file, as made by `textsmm fit`.")]
Count = Annotated[int, Field(ge=1, lt=2**31)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]

_SPLITTING = ("test_source", "test_size", "validation_size", "folds", "group_column", "seed")
# Unlike the pipeline, a command holds nothing out unless it is asked to.
_HELD_OUT: dict[str, Any] = {"test_size": 0}
_SHORT = {"n_components": ["-k"]}


class Machines(BaseModel, defer_build=True):
    jobs: Count | None = Field(default=None, description="Threads for the model.")
    workers: Count | None = Field(default=None, description="Start this many local Dask workers.")
    scheduler: str | None = Field(default=None, description="A Dask cluster that sees the output's folder.")

    @property
    def runtime(self) -> dict[str, Any]:
        """The estimators' arguments for these, with a progress bar on a terminal."""
        if self.workers and self.scheduler:
            raise BadParameter("--scheduler is not allowed with --workers")
        cluster = self.workers or self.scheduler
        return {"n_jobs": self.jobs, "cluster": cluster, "verbose": sys.stderr.isatty()}


def _model_fields() -> dict[str, FieldInfo]:
    """The settings of every kind that has a file. One that several declare takes the values of them all."""
    kinds: Any = Literal[*SETTINGS]
    fields = {"kind": FieldInfo(annotation=kinds, default="smm", description="The kind of model.")}
    schemas: list[type[BaseModel]] = [CommonSettings, *SETTINGS.values()]
    left_out = {"kind", "clustering", "n_clusters", "learning_curve", *VocabularyOptions.model_fields}
    for schema in schemas:
        for name, field in schema.model_fields.items():
            if name not in left_out:
                fields.setdefault(name, copy(field)).annotation |= field.annotation  # type: ignore[operator, assignment]
    return fields


MODEL: Sections = {"Model": _model_fields()}
READING: Sections = {
    "Reading the corpus (worked out when left out)": {
        name: field
        for name, field in CorpusOptions.model_fields.items()
        if name not in ("source", *_SPLITTING)
    }
}
PREPARING: Sections = {
    "Held-out documents (none unless asked for)": {
        name: CorpusOptions.model_fields[name] for name in _SPLITTING
    },
    "Vocabulary": VocabularyOptions.model_fields,
}
MACHINES: Sections = {"Where it runs (by default here, on all cores)": Machines.model_fields}


def output_option(purpose: str) -> Any:
    return Option("-o", "--output", metavar="OUTPUT", help=purpose)


def with_flags(*groups: Sections) -> Callable[[Command], Command]:
    """Give a command a flag for each field. Its `**flags` gets only those that were given."""

    def decorate(run: Command) -> Command:
        own = {name: p for name, p in signature(run).parameters.items() if p.kind != p.VAR_KEYWORD}
        parameters = dict(own)
        for sections in groups:
            for title, fields in sections.items():
                parameters |= {key: _flag(key, fields[key], title) for key in fields if key not in parameters}

        def command(**values: Any) -> None:
            try:
                run(**{name: value for name, value in values.items() if name in own or value is not None})
            except SettingError as error:
                flag = "CORPUS" if error.key == "source" else option(error.key)
                raise InputError(f"{flag}: {error.problem}" if error.key else error.problem) from error

        command.__signature__ = Signature(list(parameters.values()))  # type: ignore[attr-defined]
        return command

    return decorate


def validated(schema: type[Options], flags: Mapping[str, Any]) -> Options:
    """Those of `flags` that `schema` has, checked."""
    fields = schema.model_fields
    given = {name: value for name, value in {**_HELD_OUT, **flags}.items() if name in fields}
    nulls = {name: None for name, value in given.items() if value == "none" and _takes_none(fields[name])}
    return validate(schema, given | nulls, "")


def model_settings(flags: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `flags` that go to a `Recipe`. What is left out stays open to tuning."""
    given = {name: value for name, value in flags.items() if name in MODEL["Model"]}
    schema = SETTINGS[given.get("kind", DEFAULTS["kind"])]
    common = {name: given.pop(name) for name in CommonSettings.model_fields if name in given}
    for name in given.keys() - schema.model_fields.keys():
        if (name, given[name]) != ("solver", "fast"):  # which every SMM kind uses
            kinds = [kind for kind, other in SETTINGS.items() if name in other.model_fields]
            raise InputError(f"{option(name)} is only for --kind {' or '.join(kinds)}")
    return common | validated(schema, given).model_dump(exclude_unset=True)


def _flag(name: str, field: FieldInfo, section: str) -> Parameter:
    """Typer parses switches, numbers and choices. Anything else is text, for the field to validate."""
    members = [member for member in _members(field.annotation) if member is not type(None)]
    kind: Any = str
    if members[0] is bool or members == [float]:
        kind = members[0]
    elif members == [int]:
        kind = field.rebuild_annotation()
    elif all(get_origin(member) is Literal for member in members):
        choices = dict.fromkeys(choice for member in members for choice in get_args(member))
        kind = Literal[*choices, *["none"] * _takes_none(field)]
    elif any(get_origin(member) is list for member in members):
        kind = list[str]
    flag = name.replace("_", "-")
    default = (DEFAULTS | _HELD_OUT).get(name, field.default)
    shown = "" if default is None else f"  [default: {default}]"
    metavar = "N" if members == [int] else name.split("_")[-1].upper()
    declared = Option(
        *_SHORT.get(name, ()),
        f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}",
        metavar=None if get_origin(kind) is Literal else metavar,
        help=f"{(field.description or '').rstrip('.')}.{shown}",
        show_default=False,
        rich_help_panel=section,
    )
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, declared])


def _members(annotation: Any) -> Iterator[Any]:
    """The types of a union, without their constraints."""
    if get_origin(annotation) is Annotated:
        yield from _members(get_args(annotation)[0])
    elif get_origin(annotation) in (Union, UnionType):
        yield from (member for part in get_args(annotation) for member in _members(part))
    else:
        yield annotation


def _takes_none(field: FieldInfo) -> bool:
    """Whether None is a choice, as of no penalty, and not just what leaving the flag out means."""
    return field.default is not None and type(None) in get_args(field.annotation)
