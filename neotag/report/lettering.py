"""Names and cluster numbers beside points, placed so that none covers another."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from neotag.report import style

# Directions from a point in which its name may go, in order of preference.
_DIRECTIONS = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (0.8, 0.8), (-0.8, 0.8), (0.8, -0.8), (-0.8, -0.8)])


class Writer:
    """Puts each text at the first free spot near its point. All lengths are in typographic points."""

    def __init__(self, ax: Axes, points: np.ndarray, radius: float) -> None:
        self.ax = ax
        self.radius = radius
        # Matplotlib lays a figure out as it saves it; the free spots depend on that layout.
        if engine := style.layout_engine(ax):
            engine.execute(ax.figure.figure)
        self.taken = np.empty((0, 4))
        self.frame = ax.bbox.get_points() * 72 / ax.figure.dpi
        self.marks = self._on_page(points)

    def _on_page(self, points: np.ndarray) -> np.ndarray:
        return self.ax.transData.transform(points) * 72 / self.ax.figure.dpi

    def _claim(
        self, point: np.ndarray, half: np.ndarray, offsets: np.ndarray, spare: bool
    ) -> np.ndarray | None:
        """The offset that is clear of other texts, and hides fewest marks if they are to be spared."""
        centres = self._on_page(point) + offsets
        gaps = abs(centres[:, None] - self.taken[None, :, :2]) - half - self.taken[None, :, 2:]
        inside = ((centres - half >= self.frame[0]) & (centres + half <= self.frame[1])).all(axis=1)
        free = np.flatnonzero(inside & (gaps.max(axis=2) >= 0).all(axis=1))
        if not len(free):
            return None
        best = free[0]
        if spare:
            hidden = (
                (abs(centres[free, None] - self.marks) < half + 0.8 * self.radius).all(axis=2).sum(axis=1)
            )
            best = free[hidden.argmin()]
        self.taken = np.vstack([self.taken, [*centres[best], *half]])
        return offsets[best]

    def _write(self, text: str, point: np.ndarray, offset: np.ndarray, **settings: Any) -> None:
        place: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center"}
        written = self.ax.annotate(text, tuple(point), tuple(offset), **place, **style.PLAIN, **settings)
        written.set_in_layout(False)

    def name(self, text: str, point: np.ndarray, size: float) -> None:
        width = text_to_path.get_text_width_height_descent(text, FontProperties(size=size), False)[0]
        half = np.array([width / 2 + 1, size / 2])
        offset = self._claim(point, half, _DIRECTIONS * (half + self.radius + 1.5), spare=True)
        if offset is not None:
            # A box, not an outline of the letters, which would turn them into paths in a PDF or an SVG.
            pad = {"boxstyle": "round,pad=0.05", "facecolor": "white", "edgecolor": "none", "alpha": 0.6}
            self._write(text, point, offset, fontsize=size, color=style.INK, bbox=pad, zorder=5)

    def number(self, cluster: str, point: np.ndarray, colour: str, on_top: bool) -> None:
        half = np.array([3.5 + 2.4 * len(str(cluster)), 6])
        rings = [_DIRECTIONS * (distance + self.radius) for distance in (15, 28, 42, 58)]
        offset = self._claim(point, half, np.vstack([np.zeros((int(on_top), 2)), *rings]), spare=False)
        if offset is not None:
            tag = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": colour, "linewidth": 1.1}
            line = {"arrowstyle": "-", "color": style.INK, "linewidth": 0.5, "shrinkA": 0, "shrinkB": 1}
            arrow = line if offset.any() else None
            self._write(
                str(cluster), point, offset, fontsize=7, color=style.INK, bbox=tag, arrowprops=arrow, zorder=6
            )
