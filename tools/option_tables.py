"""Write the tables of docs/options.md from the options' declarations: `python -m tools.option_tables`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from benchmarks.results_page import replace_block
from textsmm.corpus.options import CorpusOptions, VocabularyOptions
from textsmm.files import atomic_path
from textsmm.models.settings import SETTINGS, CommonSettings
from textsmm.smm.options import RunOptions
from textsmm.workflow.params import Compute, Report

PAGE = Path(__file__).resolve().parents[1] / "docs" / "options.md"
# Each block's declarations, by the name that tells them apart where they differ.
BLOCKS: dict[str, dict[str, type[BaseModel]]] = {
    "corpus": {"": CorpusOptions},
    "vocabulary": {"": VocabularyOptions},
    "entry": {"": CommonSettings},
    "smm": {kind: schema for kind, schema in SETTINGS.items() if kind.endswith("smm")},
    "running": {"": RunOptions},
    "compute": {"": Compute},
    "report": {"": Report},
}


def filled(text: str) -> str:
    for block, schemas in BLOCKS.items():
        text = replace_block(text, block, table(schemas))
    return text


def table(schemas: dict[str, type[BaseModel]]) -> str:
    declared: dict[str, dict[str, FieldInfo]] = {}
    for kind, schema in schemas.items():
        for name, field in schema.model_fields.items():
            declared.setdefault(name, {})[kind] = field
    rows = ["| Option | Default | Meaning |", "|---|---|---|"]
    for name, fields in declared.items():
        first = next(iter(fields.values()))
        if not first.description:
            raise ValueError(f"the option {name} has no description")
        defaults = [_as_yaml(first.default)] if first.default is not None else []
        defaults += [
            f"{_as_yaml(field.default)} for `{kind}`"
            for kind, field in fields.items()
            if field.default != first.default
        ]
        meaning = [first.description.rstrip(".")]
        if len(choices := list(_choices(first.annotation))) > 1:
            meaning.append(f"Choices: {', '.join(map(_as_yaml, choices))}")
        if len(fields) < len(schemas):
            meaning.append(f"Only for `{'`, `'.join(fields)}`")
        rows.append(f"| `{name}` | {'; '.join(defaults)} | {'. '.join(meaning)} |")
    return "\n".join(rows)


def _choices(annotation: Any) -> Iterator[Any]:
    for part in get_args(annotation):
        yield from [part] if get_origin(annotation) is Literal else _choices(part)


def _as_yaml(value: Any) -> str:
    return f"`{str(value).lower()}`"


if __name__ == "__main__":
    with atomic_path(PAGE) as draft:
        draft.write_text(filled(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
