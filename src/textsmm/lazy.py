"""A package's names, imported on first use, so that a command pays only for the libraries that it needs."""

from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any


def on_first_use(package: str, homes: Mapping[str, str], under: str = "textsmm") -> Callable[[str], Any]:
    """A `__getattr__` for `package`. `homes` gives each name's module, inside the package `under`."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{under}.{homes[name]}"), name)

    return find
