"""Errors that users are meant to read, whose advice names an option as they would type it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_AS_FLAGS = ContextVar("as_flags", default=False)


class InputError(ValueError):
    """Something that the user can mend. The message is one line and names the cause."""


@contextmanager
def naming_flags() -> Iterator[None]:
    """Within this, messages name the command line's flags, and not the keys of Python and the pipeline."""
    token = _AS_FLAGS.set(True)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)


def option(name: str) -> str:
    """An option as the user would write it: `text_column` or `--text-column`."""
    return f"--{name.replace('_', '-')}" if _AS_FLAGS.get() else name


def remedy(name: str, value: object = None) -> str:
    """The advice to set an option: "set header to false" or "give --no-header"."""
    if not _AS_FLAGS.get():
        shown = str(value).lower() if isinstance(value, bool) else value
        return f"set {name}" if value is None else f"set {name} to {shown}"
    if value is None or isinstance(value, bool):
        return f"give {option(f'no_{name}' if value is False else name)}"
    return f"give {option(name)} {value}"


def interruption(error: BaseException | None) -> KeyboardInterrupt | None:
    """Compiled code that is interrupted, while imported or called, reports some other error on top."""
    while error is not None and not isinstance(error, KeyboardInterrupt):
        error = error.__cause__ or error.__context__
    return error
