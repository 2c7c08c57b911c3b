"""Reading seed words, as people write them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_EXAMPLE = "such as `sport: [goal, match]`"


def read_seeds(given: Any) -> dict[str, list[str]] | None:
    """Classes with their words, from a mapping, a YAML file or the JSON of a run's parameters.

    >>> read_seeds({"sport": "goal, own goal", 7: ["seven"]})
    {'sport': ['goal', 'own goal'], '7': ['seven']}
    """
    if given is None:
        return None
    if isinstance(given, str | os.PathLike):
        source = os.fspath(given)
        try:
            return _classes(_parse(source))
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error
    return _classes(given)


def _classes(given: Any) -> dict[str, list[str]]:
    if not isinstance(given, Mapping) or not given:
        raise ValueError(f"expected classes with their words, {_EXAMPLE}")
    return {str(name).strip(): _words(name, words) for name, words in given.items()}


def _parse(source: str) -> Any:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        written = source if source.startswith("{") else Path(source).expanduser().read_bytes()
        # The base loader leaves `no`, `null` and `007` as they were typed.
        return YAML(typ="base", pure=True).load(written)
    except OSError as error:
        raise ValueError(error.strerror) from error
    except YAMLError as error:
        problem = " ".join(str(getattr(error, "problem", None) or error).split())
        line = f"line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else "it"
        raise ValueError(f"{line} is not YAML in UTF-8, {_EXAMPLE}: {problem}") from error


def _words(name: Any, given: Any) -> list[str]:
    listed = given.split(",") if isinstance(given, str) else given
    listed = sorted(listed, key=str) if isinstance(listed, set) else listed
    plain = isinstance(listed, list | tuple) and all(isinstance(word, str | int) for word in listed)
    if plain and (words := list(dict.fromkeys(filter(None, (str(word).strip() for word in listed))))):
        return words
    raise ValueError(f"the class {str(name)!r:.60} needs a list of words, {_EXAMPLE}")
