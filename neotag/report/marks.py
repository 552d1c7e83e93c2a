"""The marks of a cover on given points: members, shared items, outliers, names and the legend."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from scipy.spatial import KDTree

from neotag.drawing import colours
from neotag.errors import InputError
from neotag.labels import Label, counted, preview, spell
from neotag.report import style
from neotag.report.inputs import Drawing
from neotag.report.lettering import Writer
from neotag.report.overview import has_rules
from neotag.results import Description

_PIES_UP_TO = 600  # items; beyond it a mark is too small for slices
_MOST_NAMED_CLUSTERS = 40  # the lines of a legend that fit beside the plot
_MOST_NAMED_ITEMS = 1000  # far more than find room
_TAG_CHARACTERS = 26  # of a cluster's tags in the legend, which then leaves the plot most of the width
_RULE_CHARACTERS = 56  # a rule of two conditions
_BACKGROUND = "#d4d4d4"
# The area of a mark, in square points, at a few numbers of items.
_AREAS = {20: 130, 100: 70, 600: 26, 3000: 9, 20_000: 2.2}


class CoverMarks:
    """How a cover looks. Only the clusters in `highlight`, if given, get a colour."""

    def __init__(self, drawing: Drawing, highlight: Iterable[Label] | Label | None) -> None:
        self.cover = drawing.cover
        self.names = drawing.names
        self.absent = drawing.absent
        self.description = drawing.description
        self.captions = {} if self.description is None else _captions(self.description)
        self.membership = colours.membership_of(self.cover)
        self.counts = self.membership.sum(axis=1)
        self.sizes = self.membership.sum(axis=0)
        self.shown = _cluster_numbers(highlight, self.names)
        n = len(self.cover.items)
        self.pies = n <= _PIES_UP_TO
        self.area = float(np.exp(np.interp(np.log(n), np.log(list(_AREAS)), np.log(list(_AREAS.values())))))
        # A shared item shows its smallest cluster, which would otherwise vanish inside a larger one.
        self.largest_first = sorted(self.shown, key=lambda cluster: -self.sizes[cluster])
        self.members = self.membership.T.tolil().rows
        self.home = np.full(n, -1)
        for cluster in self.largest_first:
            self.home[self.members[cluster]] = cluster

    def figure_size(self, shape: float, legend: bool) -> tuple[float, float]:
        """Room for points whose height over width is `shape`, and for the legend beside them."""
        width = float(np.interp(len(self.home), (8, 18, 5000), (4.5, 6.4, 6.6)))
        height = max(width * min(max(shape, 0.55), 0.95), 0.15 * min(len(self.shown) + 3, 44))
        if legend:
            longest = max((len(self._entry(cluster)) for cluster in self.shown), default=0)
            width += max(2.6 if self.captions else 1.8, 0.065 * min(longest, 70))
        return width, height

    def _entry(self, cluster: int) -> str:
        """The cluster's line in the legend."""
        name = self.names[cluster]
        entry = f"{style.short(name)} ({self.sizes[cluster]:,})"
        return f"{entry}: {self.captions[name]}" if self.captions.get(name) else entry

    def draw(self, ax: Axes, points: np.ndarray, labels: bool, legend: bool, links: Any = None) -> None:
        """`links` is the adjacency matrix, if the points are the nodes of a graph."""
        chosen = colours.of_clusters(self.membership[:, self.shown], points, links)
        self.looks = dict(zip(self.shown, zip(chosen, _markers(chosen), strict=True), strict=True))
        square_inches = ax.bbox.width * ax.bbox.height / ax.figure.dpi**2
        area = self.area * float(np.clip(square_inches / 22, 0.4, 1))  # smaller in a small panel
        self._draw_points(ax, points, area)
        ax.margins(0.08 if labels else 0.03)
        ax.autoscale_view()
        if legend:
            self._draw_legend(ax)
        numbered = len(self.looks) > len(colours.FEW)
        if not (numbered or labels):
            return
        writer = Writer(ax, points, np.sqrt(area) / 2)
        if numbered:
            self._write_cluster_names(writer, points)
        if labels:
            shared_first = np.argsort(self.counts == 1, kind="stable")
            for at in shared_first[:_MOST_NAMED_ITEMS]:
                writer.name(
                    style.short(self.cover.items[at], 22), points[at], 8 if len(points) <= 40 else 6.5
                )

    def _write_cluster_names(self, writer: Writer, points: np.ndarray) -> None:
        for cluster in self.largest_first[:_MOST_NAMED_CLUSTERS]:
            own = points[self.home == cluster]
            if not len(own):
                own = points[self.members[cluster]]
            colour, _ = self.looks[cluster]
            writer.number(style.short(self.names[cluster], 20), _heart(own), colour, on_top=len(own) > 150)

    def _draw_points(self, ax: Axes, points: np.ndarray, area: float) -> None:
        n = len(points)

        def draw(which: np.ndarray, gid: str, **marks: Any) -> None:
            if which.any():
                ax.scatter(*points[which].T, gid=gid, rasterized=n > 2000, **marks)

        others = (self.home < 0) & (self.counts > 0)
        draw(others, "others", s=0.7 * area, color=_BACKGROUND, linewidths=0, zorder=2)
        for cluster in self.largest_first:
            colour, marker = self.looks[cluster]
            here = self.home == cluster
            # In a crowd, the members of a tiny cluster are drawn larger, or they could not be found.
            own = area * float(np.clip(np.sqrt(n / (40 * self.sizes[cluster])), 1, max(1, 11 / area)))
            marks = {"s": own, "marker": marker, "facecolors": colour, "zorder": 3}
            draw(
                here & (self.counts == 1),
                f"cluster-{cluster}",
                edgecolors="white",
                linewidths=0.5 if self.pies else 0,
                **marks,
            )
            if not self.pies:
                ring = float(np.clip(0.17 * np.sqrt(own), 0.2, 0.7))
                draw(
                    here & (self.counts > 1),
                    f"shared-{cluster}",
                    edgecolors=style.INK,
                    linewidths=ring,
                    **marks,
                )
        if self.pies:
            shared = (self.home >= 0) & (self.counts > 1)
            self._draw_slices(ax, points, np.flatnonzero(shared), 1.4 * area)
            outline = {
                "facecolors": "none",
                "edgecolors": style.INK,
                "linewidths": 0.08 * np.sqrt(area) + 0.1,
            }
            draw(shared, "shared", s=1.4 * area, zorder=3.6, **outline)
        crosses = {"s": 0.55 * area + 3, "linewidths": 0.12 * np.sqrt(area) + 0.2, "zorder": 4}
        draw(self.counts == 0, "outliers", marker="x", color=style.SLATE, **crosses)

    def _draw_slices(self, ax: Axes, points: np.ndarray, shared: np.ndarray, area: float) -> None:
        """An item in several clusters has a slice in the colour of each."""
        slices: dict[tuple[int, int], list[tuple[int, str]]] = {}
        for item, clusters in zip(shared, self.membership[shared].tolil().rows, strict=True):
            for at, cluster in enumerate(clusters):
                colour = self.looks[cluster][0] if cluster in self.looks else _BACKGROUND
                slices.setdefault((at, len(clusters)), []).append((item, colour))
        # Matplotlib scales a marker to its own extent; two far corners give each slice the same one.
        corners = Path([(-1, -1), (1, 1)], [Path.MOVETO, Path.MOVETO])
        for (at, count), parts in slices.items():
            items, colours = zip(*parts, strict=True)
            wedge = Path.wedge(90 + 360 * at / count, 90 + 360 * (at + 1) / count)
            marks: dict[str, Any] = {"marker": Path.make_compound_path(wedge, corners), "facecolors": colours}
            x, y = points[list(items)].T
            ax.scatter(
                x,
                y,
                s=area,
                linewidths=0,
                zorder=3.5,
                gid=f"slice-{at}-of-{count}",
                **marks,
            )

    def _legend_title(self) -> str:
        if self.description is None or not self.captions:
            return "cluster (size)"
        return f"cluster (size): {'rules' if has_rules(self.description) else 'tags'}"

    def _draw_legend(self, ax: Axes) -> None:
        count = len(self.looks)
        entries = []

        def add(text: str, marker: Any, **settings: Any) -> None:
            size = 7 if count <= 12 else 5.5
            entries.append((Line2D([], [], linestyle="", marker=marker, markersize=size, **settings), text))

        for cluster, (colour, marker) in list(self.looks.items())[:_MOST_NAMED_CLUSTERS]:
            add(self._entry(cluster), marker, color=colour, markeredgewidth=0)
        if count > _MOST_NAMED_CLUSTERS:
            add(f"and {counted(count - _MOST_NAMED_CLUSTERS, 'more cluster')}", "")
        if others := len(self.sizes) - count:
            add(counted(others, "other cluster"), "o", color=_BACKGROUND)
        if shared := np.count_nonzero((self.home >= 0) & (self.counts > 1)):
            first, second, *_ = colours.palette(count)
            halves = {"markerfacecolor": first, "markerfacecoloralt": second}
            fill = halves if self.pies else {"markerfacecolor": "white"}
            ring = MarkerStyle("o", "left" if self.pies else "full")
            add(f"in several clusters ({shared:,})", ring, markeredgecolor=style.INK, **fill)
        if self.cover.unassigned:
            add(f"in no cluster ({len(self.cover.unassigned):,})", "x", color=style.SLATE)
        if self.absent:
            add(f"not drawn: {counted(self.absent, 'member')}", "")
        size, spacing = (9, 0.6) if count <= 12 else (7.5, 0.3)
        box = style.legend(
            ax,
            *zip(*entries, strict=True),
            title=self._legend_title(),
            title_fontsize=size,
            fontsize=size,
            labelspacing=spacing,
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            alignment="left",
            handletextpad=0.2,
        )
        box.get_title().set_color(style.GREY)
        if style.layout_engine(ax) is None:
            # Nothing else will make room for the legend, so the axes give some, as for a colour bar.
            left, bottom, width, height = ax.get_position().bounds
            kept = max(0.4, 1 - box.get_window_extent().width / ax.bbox.width)
            ax.set_position((left, bottom, kept * width, height))
            ax.set_in_layout(True)


def _cluster_numbers(highlight: Any, names: list[str]) -> list[int]:
    if highlight is None:
        return list(range(len(names)))
    several = isinstance(highlight, Iterable) and not isinstance(highlight, str)
    wanted = list(dict.fromkeys(spell(highlight if several else [highlight])))
    if not wanted or not set(wanted) <= set(names):
        numbered = names == spell(range(len(names)))
        choice = (
            f"numbers of clusters, from 0 to {len(names) - 1}" if numbered else f"some of {preview(names)}"
        )
        raise InputError(f"highlight takes {choice}; not {highlight!r}.")
    return list(map(names.index, wanted))


def _heart(members: np.ndarray) -> np.ndarray:
    """The member with the most others close by. The mean of a scattered cluster may lie in another."""
    sample = members[:: math.ceil(len(members) / 1000)]
    reach = KDTree(sample).query(sample, [max(1, len(sample) // 4)])[0]
    return sample[reach.argmin()]


def _markers(chosen: list[str]) -> list[str]:
    """Clusters of one colour differ in their markers."""
    repeats = (chosen[:at].count(colour) for at, colour in enumerate(chosen))
    return [style.MARKERS[repeat % len(style.MARKERS)] for repeat in repeats]


def _captions(description: Description) -> dict[str, str]:
    """As many of each cluster's tags or rules as fit in the legend."""
    of_rules = has_rules(description)
    joint = " or " if of_rules else ", "
    captions = {}
    for name, tags in description.descriptors.items():
        shown: list[str] = []
        for tag in tags:
            text = style.short(tag, _RULE_CHARACTERS) if of_rules else style.short(tag)
            if shown and len(joint.join([*shown, text])) > _TAG_CHARACTERS:
                break
            shown.append(text)
        more = f" +{len(tags) - len(shown)}" if len(shown) < len(tags) else ""
        captions[str(name)] = joint.join(shown) + more
    return captions
