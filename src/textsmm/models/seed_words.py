"""Reading seed words, as people write them."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

_EXAMPLE = "such as `sport: [goal, match]`"
MAX_FILE_BYTES, MAX_SEEDS = 1_000_000, 100_000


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
            return _classes(_parse(source if source.startswith("{") else _read(Path(source).expanduser())))
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error
    return _classes(given)


def _classes(given: Any) -> dict[str, list[str]]:
    if not isinstance(given, Mapping) or not given:
        raise ValueError(f"expected classes with their words, {_EXAMPLE}")
    classes, total = dict[str, list[str]](), 0
    for key, words in given.items():
        if not (name := str(key).strip()) or name in classes:
            raise ValueError(f"each class needs a name of its own, and {name!r:.60} is blank or comes twice")
        classes[name] = _words(name, words)
        # YAML's aliases can repeat a list, so a small file is no bound.
        if (total := total + len(classes[name])) > MAX_SEEDS:
            raise ValueError(f"there are over {MAX_SEEDS:,} seeds, which is the limit")
    return classes


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            written = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise ValueError(error.strerror) from error
    if len(written) > MAX_FILE_BYTES:
        raise ValueError(f"it has over {MAX_FILE_BYTES / 1e6:g} MB, which is the limit for a file of seeds")
    return written


def _parse(written: str | bytes) -> Any:
    from ruamel.yaml import YAML

    try:
        # The base loader leaves `no`, `null` and `007` as they were typed.
        return YAML(typ="base", pure=True).load(written)
    except Exception as error:  # Beside its own errors, it lets TypeError, RecursionError and more through.
        problem = " ".join(str(getattr(error, "problem", None) or error).split())
        line = f"line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else "it"
        raise ValueError(f"{line} is not YAML in UTF-8, {_EXAMPLE}: {problem:.200}") from error


def _words(name: str, given: Any) -> list[str]:
    listed = re.split("[,;，；、]", given) if isinstance(given, str) else given
    listed = sorted(listed, key=str) if isinstance(listed, set) else listed
    plain = isinstance(listed, list | tuple) and all(isinstance(word, str | int) for word in listed)
    if plain and (words := list(dict.fromkeys(filter(None, (str(word).strip() for word in listed))))):
        return words
    raise ValueError(f"the class {name!r:.60} needs a list of words, {_EXAMPLE}")
