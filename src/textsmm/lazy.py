"""Starting quickly: a command or a stage pays only for the libraries that it needs, and little for those."""

import ast
import atexit
import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def on_first_use(package: str) -> None:
    """Make the imports under `if TYPE_CHECKING` in its `__init__.py` work, and be its `__all__`."""
    module = sys.modules[package]
    block = next(s for s in ast.parse(Path(str(module.__file__)).read_bytes()).body if isinstance(s, ast.If))
    imports = (statement for statement in block.body if isinstance(statement, ast.ImportFrom))
    homes = {alias.name: str(statement.module) for statement in imports for alias in statement.names}

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name]), name)

    vars(module).update(__getattr__=find, __all__=list(homes), __dir__=lambda: list(homes))


def collect_garbage_seldom() -> None:
    """For a process of our own. Walking the libraries' objects, as they load and at exit, adds half again."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
