"""What the plots share: colours, markers, new axes, and text that stays text."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.legend import Legend

from neotag.drawing import colours
from neotag.errors import InputError
from neotag.report.listing import printable

MARKERS = ("o", "s", "^", "D", "v", "P", "<", ">")
SKY, ORANGE, GREEN, PINK, BLUE, RED = colours.FEW
INK = "#1a1a1a"
SLATE = "#404040"
GREY = "#707070"
FAINT = "#e6e6e6"
SHADES = "Blues"

# Without these, a tag such as $x$ or 50% would be read as a formula or as LaTeX.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


class FittedFigure(Figure):
    """A figure outside pyplot, which takes the size that its plot asks for."""


def prepare(ax: Axes | None, width: float, height: float) -> Axes:
    """The caller's axes, or new ones in a figure of this many inches."""
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not a value of type {type(ax).__name__}.")
    if isinstance(ax.figure, FittedFigure):
        ax.figure.set_size_inches(width, height)
    return ax


def layout_engine(ax: Axes) -> Any:
    """That of the whole figure, also for axes in a subfigure; None if it has none."""
    whole: Any = ax.figure.figure
    return whole.get_layout_engine()


def short(label: object, limit: int = 28) -> str:
    """The label for a plot. A long one loses its middle, since similar labels tend to differ at an end."""
    text = printable(label)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[-((limit - 1) // 2) :]}"


def fitting_font(ax: Axes, rows: int, columns: int = 1) -> float:
    """A font size at which one line of text fits each row, and each column if turned upright."""
    width, height = (72 * pixels / ax.figure.dpi for pixels in (ax.bbox.width, ax.bbox.height))
    return float(np.clip(0.8 * min(height / max(rows, 1), width / max(columns, 1)), 4, 9))


def label_ticks(axis: Any, labels: Sequence[str], size: float, limit: int = 80, **text: Any) -> None:
    """A label at 0, 1, ...; of more than `limit`, evenly spaced ones."""
    step = math.ceil(len(labels) / limit)
    axis.set_ticks(range(0, len(labels), step), labels[::step], fontsize=size, **PLAIN, **text)
    axis.set_tick_params(length=0)


def legend(ax: Axes, handles: Sequence[Artist], labels: Sequence[str], **settings: Any) -> Legend:
    # The labels are set afterwards, because Matplotlib may drop one that starts with an underscore.
    box = ax.legend(handles, [" "] * len(handles), **{"frameon": False, "fontsize": 8} | settings)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, **PLAIN)
    return box


def colour_bar(ax: Axes, image: ScalarMappable, label: str, **settings: Any) -> Colorbar:
    place: dict[str, Any] = {"ax": ax, "pad": 0.02, "aspect": max(12, 7 * ax.bbox.height / ax.figure.dpi)}
    if ax.get_aspect() != "auto":  # such axes shrink inside their slot, and the bar must follow
        place = {"cax": ax.inset_axes((1.025, 0, 0.025, 1))}
    bar = ax.figure.colorbar(image, **place, **settings)
    bar.set_label(label, fontsize=9)
    bar.ax.tick_params(labelsize=8, length=2)
    bar.ax.spines[:].set_visible(False)
    return bar


def open_frame(ax: Axes, grid: Any = "y") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis=grid, color=FAINT, linewidth=0.6)
    ax.set_axisbelow(True)
