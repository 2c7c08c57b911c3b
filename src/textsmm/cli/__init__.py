"""The `textsmm` command. Nothing heavy is imported until a command's arguments have been accepted."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from textsmm.cli.arguments import build_parser
from textsmm.cli.terminal import note
from textsmm.errors import InputError, interruption


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    # The libraries' many objects are no garbage: walking them while importing, and at exit, only delays.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # `kill` then unwinds like Ctrl-C, so that drafts are removed.
    before = signal.signal(signal.SIGTERM, _interrupt)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            import_module(f"textsmm.cli.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; Python's last flush must not complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + 13
    except BaseException as error:
        if (stop := interruption(error)) is not None:
            note("textsmm: interrupted")
            return 128 + int(stop.args[0] if stop.args else signal.SIGINT)
        if not isinstance(error, InputError | OSError | MemoryError):
            raise
        note(f"textsmm: error: {_describe(error)}")
        return 1
    finally:
        signal.signal(signal.SIGTERM, before)
    return 0


class _Terminated(KeyboardInterrupt):
    """Python exits as if by Ctrl-C once a plain KeyboardInterrupt has passed through an `exec`."""


def _interrupt(number: int, _frame: Any) -> None:
    raise _Terminated(number)


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory; try fewer dimensions or words. {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
