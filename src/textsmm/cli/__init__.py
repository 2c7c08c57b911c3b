"""The `textsmm` command. Only the chosen command is imported, and its libraries only once it runs."""

import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from textsmm.cli.terminal import SectionedCommand, note
from textsmm.errors import InputError, interruption, naming_flags
from textsmm.lazy import collect_garbage_seldom

# Each is the function `run` in the module of its name.
COMMANDS = {
    "inspect": "Say how a corpus is read.",
    "fit": "Train a model, with a classifier if there are labels.",
    "embed": "Write one vector for each document.",
    "topics": "Find, keep and assign topics, or list a word's nearest words.",
    "explore": "Write a page on which to browse a corpus by topic.",
    "search": "Find documents by their words and their meaning.",
    "duplicates": "Group the documents that are the same, or nearly.",
    "classify": "Label documents, with the words that drove each.",
    "serve": "Answer for a model over HTTP, on 127.0.0.1.",
    "init": "Make a folder in which `dvc repro` runs the pipeline.",
    "refit": "Train an entry or MLflow row of this project on all documents.",
    "register": "Add a model to this project's MLflow registry.",
    "ui": "Show this project's runs in the MLflow UI, on 127.0.0.1.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    collect_garbage_seldom()
    # `kill` then unwinds like Ctrl-C, so that drafts are removed.
    before = signal.signal(signal.SIGTERM, _interrupt)
    try:
        with warnings.catch_warnings(), naming_flags():
            warnings.showwarning = lambda message, *_, **__: note(f"Warning: {message}")
            _run(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except typer.Exit as done:
        return done.exit_code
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


def _run(words: list[str]) -> None:
    chosen = next((word for word in words if word in COMMANDS), None)
    about = "Label, cluster and search your own documents, with no pretrained model."
    app = typer.Typer(help=about, add_completion=False, rich_markup_mode=None)
    for name, purpose in COMMANDS.items():
        run = import_module(f"textsmm.cli.{name}").run if name == chosen else lambda: None
        app.command(name, help=purpose, cls=SectionedCommand)(run)
    app.callback()(_options)
    group = typer.main.get_command(app)
    # Calling the app would give `kill` and a closed pipe other exit statuses, and errors several lines.
    try:
        with group.make_context("textsmm", words, help_option_names=["-h", "--help"]) as context:
            group.invoke(context)
    except typer.TyperException as error:
        command = f"textsmm {chosen}" if chosen else "textsmm"
        cause = error.format_message().replace("Value error, ", "")
        note(f"textsmm: error: {cause} (see `{command} --help`)")
        raise typer.Exit(2) from error


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"textsmm {version('textsmm')}")
        raise typer.Exit


def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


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
