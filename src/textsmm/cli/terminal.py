"""Results go to standard output, and notes and progress bars to standard error."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from typer.core import TyperCommand

# Control characters and direction overrides, with which a document could rewrite the screen.
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


class SectionedCommand(TyperCommand):
    """Help in sections, which Typer itself draws only with Rich, a slow import."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {}
        for parameter in self.get_params(ctx):
            title = getattr(parameter, "rich_help_panel", None) or f"{parameter.param_type_name.title()}s"
            sections.setdefault(title, []).append(parameter.get_help_record(ctx))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


def plain(text: str, limit: int | None = None) -> str:
    """`text` on one line, with nothing that a terminal would obey, cut to `limit` characters."""
    line = _UNPRINTABLE.sub(" ", text if limit is None else text[: 20 * limit]).strip()
    return line if limit is None or len(line) <= limit else f"{line[: limit - 3]}..."


def note(*lines: str) -> None:
    for line in lines:
        print(plain(line), file=sys.stderr)


def print_line(text: str) -> None:
    """One line, with its spaces as they are."""
    print(" ".join(map(plain, text.split(" "))))


def print_row(*cells: object) -> None:
    """One line of tab-separated cells."""
    print("\t".join("" if cell is None else plain(str(cell)) for cell in cells))


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the number of documents done so far. Only a terminal gets a bar."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = (activity, BarColumn(), "{task.completed:,.0f} documents", TimeElapsedColumn())
    # Left alone, Rich would send piped results to the terminal as well.
    shared = sys.stdout.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=shared) as bar:
        task = bar.add_task(activity, total=None)
        yield lambda done: bar.update(task, completed=done)
