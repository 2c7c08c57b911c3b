"""Turning pydantic's findings into one line that names the key."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from textsmm.errors import InputError

Schema = TypeVar("Schema", bound=BaseModel)


class SettingError(InputError):
    """A wrong setting. The caller knows whether its `key` is in `params.yaml`, a flag or an argument."""

    key: str
    problem: str


def refusal(key: str, problem: str) -> SettingError:
    key = key.removeprefix(".")
    error = SettingError(" ".join((f"{key}: {problem}" if key else problem).split()))
    error.key, error.problem = key, problem
    return error


def unknown(what: str, name: object, choices: Iterable[str]) -> str:
    names = list(choices)
    close = get_close_matches(str(name), names, n=1, cutoff=0.65)
    return f"unknown {what}; " + (f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}")


def mapping(values: Any, key: str) -> dict[str, Any]:
    """A section's keys and values. A section with nothing under it is empty."""
    if values is None:
        return {}
    if not isinstance(values, dict):
        raise refusal(key, f"expected `key: value` lines under it, not {values!r:.60}")
    return {str(name): value for name, value in values.items()}


def validate(
    schema: type[Schema], values: Any, key: str, also_known: Iterable[str] = (), *, strict: bool | None = None
) -> Schema:
    """Check the section at `key`. `also_known` are further keys to suggest for a misspelt one."""
    values = mapping(values, key)
    for name in values:
        if name not in schema.model_fields:
            raise refusal(f"{key}.{name}", unknown("key", name, [*schema.model_fields, *also_known]))
    try:
        section = schema.model_validate(values, strict=strict)
    except ValidationError as error:
        problems = error.errors()
        place = problems[0]["loc"][:1]
        # A value with several allowed forms has one complaint for each.
        forms = dict.fromkeys(problem["msg"] for problem in problems if problem["loc"][:1] == place)
        message = " or ".join(forms).replace(" or Input should be", " or").replace("Value error, ", "")
        given = f", not {values[str(place[0])]!r:.60}" if place and place[0] in values else ""
        if given and isinstance(value := values[str(place[0])], str) and f"{value}:" in message:
            given = ""  # It is a file, and the message is about that.
        where = ".".join([key, *map(str, place)])
        raise refusal(where, message.replace("Input should", "should") + given) from error
    for name, value in values.items():
        if isinstance(value, bool) and not isinstance(getattr(section, name), bool):
            raise refusal(f"{key}.{name}", f"should not be {str(value).lower()}")
    return section
