"""One look for every Matplotlib figure, and figures as bytes."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import ceil
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from textsmm.report.colours import GREY, INK

# Matplotlib's own font has no Chinese, Japanese or Korean. Each system has one of these.
CJK_FONTS = {"Noto Sans CJK JP", "Noto Sans CJK SC", "Arial Unicode MS", "Microsoft YaHei"}
STYLE: dict[Any, Any] = {
    # Names are the user's: dollar signs in them are not mathematics.
    "text.parse_math": False,
    # The browser sets the text, with its fonts for scripts that Matplotlib's font lacks.
    "svg.fonttype": "none",
    "svg.hashsalt": "textsmm",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebef",
    "text.color": INK,
    "legend.frameon": False,
    "lines.markersize": 5,
}
_NARROW = ContextVar("narrow", default=False)


@contextmanager
def house_style() -> Iterator[None]:
    """Make and save figures inside this. It also sets aside the user's `matplotlibrc`."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        matplotlib.rcParams["font.family"] = ["DejaVu Sans", *sorted(CJK_FONTS & {*get_font_names()})]
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


@contextmanager
def narrow_figures() -> Iterator[None]:
    """Inside this, figures are laid out for a phone."""
    token = _NARROW.set(True)
    try:
        yield
    finally:
        _NARROW.reset(token)


def responsive(wide: int, narrow: int) -> int:
    """The one of these that suits the figure being drawn: for a wide screen, or for a phone."""
    return narrow if _NARROW.get() else wide


def panels(count: int, height: float, columns: int | None = None) -> tuple[Figure, list[Any]]:
    """Panels of this height in inches: by default side by side, or on a phone one under the other."""
    columns = columns or responsive(count, 1)
    rows = ceil(count / columns)
    figure = Figure((responsive(10, 4), rows * height), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, place + 1) for place in range(count)]


def shorten(name: str, length: int = 36) -> str:
    """A name that fits in a figure, without the control characters that SVG forbids."""
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def as_png(figure: Figure) -> bytes:
    return _saved(figure, format="png", dpi=110, metadata={"Software": None})


def as_data_uri(figure: Figure) -> str:
    svg = _saved(
        figure, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _saved(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    # Left to `savefig`, laying out would cost a second drawing, and again for each format.
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(buffer, **options)
    return buffer.getvalue()
