"""One look for every Matplotlib figure, and figures as bytes."""

import base64
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

BLUE, ORANGE, GREY, INK = "#1f63b5", "#d9730d", "#7d8794", "#1d2530"
COLOURS = (
    *(BLUE, ORANGE, "#2a9461", "#c8374d", "#7d55b8", "#8c5a3c", "#d663b0", "#19a7b8", "#9aa01e", "#34405a"),
    *("#86b6ee", "#f4b169", "#8fd19e", "#f09a9a", "#bfa6e6"),
    *("#c9a58c", "#7a1f5c", "#0b6b6b", "#e3c51c", "#5b6b12"),
)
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


@contextmanager
def house_style() -> Iterator[None]:
    """Make and save figures inside this. It also sets aside the user's `matplotlibrc`."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE)
        matplotlib.rcParams["font.family"] = ["DejaVu Sans", *sorted(CJK_FONTS & {*get_font_names()})]
        warnings.filterwarnings("ignore", "Glyph .* missing from font|Matplotlib currently does not support")
        yield


def panels(columns: int, height: float, rows: int = 1, **sharing: Any) -> tuple[Figure, list[Any]]:
    figure = Figure((10, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)


def label(name: str, length: int = 36) -> str:
    """A name that fits in a figure, without the control characters that SVG forbids."""
    name = "".join(character if character.isprintable() else " " for character in name)
    return name if len(name) <= length else f"{name[: length // 2]}…{name[1 - length // 2 :]}"


def as_png(figure: Figure) -> bytes:
    return _saved(figure, format="png", dpi=110, metadata={"Software": None})


def as_data_uri(figure: Figure) -> str:
    svg = _saved(figure, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _saved(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, **options)
    # Laying out is half the cost of saving, and once is enough.
    figure.set_layout_engine("none")
    return buffer.getvalue()
