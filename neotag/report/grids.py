"""Plots with a row for each cluster: members, intersections and tags."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import PowerNorm
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from neotag.drawing.colours import membership_of
from neotag.errors import InputError
from neotag.labels import Label
from neotag.report import style
from neotag.report.inputs import cover_of, description_of
from neotag.report.overview import tag_word
from neotag.results import Cover, Description, Explanation

_MOST_ROWS = 64
_MOST_COLUMNS = 64
_CHARACTER_INCHES = 0.075  # the mean width of a letter at 9 points
_SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
_ABOVE = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0, "handlelength": 1, "handleheight": 1}


def members(result: Cover | Description | Explanation, *, ax: Axes | None = None) -> Axes:
    """A bar for each cluster, with the share of its members that are also in another.

    For a description, with the share that its tags leave uncovered. Each bar is a whole cluster and
    has its size beside it, so that a giant does not hide the others.
    """
    if isinstance(result, Description):
        description = description_of(result)
        names = list(description.sizes)
        totals = np.array(list(description.sizes.values()))
        parts = np.array([len(description.forgotten[name]) for name in names])
        meanings = ("matched", "not matched")
    else:
        cover = cover_of(result)
        membership = membership_of(cover)
        names = list(cover.named_clusters())
        totals = membership.sum(axis=0)
        parts = (membership.sum(axis=1) > 1) @ membership
        meanings = ("only in this cluster", "also in another")
    kept = _largest(totals)
    ax = style.prepare(ax, 5.2, 1.2 + len(kept) * (0.28 if len(kept) <= 12 else 0.17))
    rows = range(len(kept))
    shares = (parts / totals)[kept]
    size = style.fitting_font(ax, len(kept))
    bars = [
        ax.barh(rows, 1 - shares, 0.75, color=style.SKY),
        ax.barh(rows, shares, 0.75, 1 - shares, color=style.RED),
    ]
    ax.set(xlim=(0, 1), ylim=(len(kept) - 0.5, -0.5), ylabel=_rows_title(kept, totals))
    ax.set_xlabel("share of the cluster's members")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    style.label_ticks(ax.yaxis, [f"{style.short(names[c])} ({totals[c]:,})" for c in kept], size)
    ax.spines[["top", "right", "left"]].set_visible(False)
    style.legend(
        ax,
        [each[0] for each in bars],
        meanings,
        ncols=2 if ax.bbox.width > 3.5 * ax.figure.dpi else 1,
        **_ABOVE,
    )
    return ax


def intersections(result: Cover | Explanation, *, ax: Axes | None = None) -> Axes:
    """A grid of how many items each two clusters share.

    The colour is that number as a share of the row's cluster, so a small cluster inside a giant
    shows as a dark cell. The grey diagonal counts the items that are in that cluster only.
    """
    cover = cover_of(result)
    membership = membership_of(cover)
    totals = membership.sum(axis=0)
    only = (membership.sum(axis=1) == 1) @ membership
    kept = _largest(totals)
    k = len(kept)
    all_names = list(cover.named_clusters())
    names = [style.short(all_names[cluster]) for cluster in kept]
    shared = (membership[:, kept].T @ membership[:, kept]).toarray()
    np.fill_diagonal(shared, only[kept])
    side = float(np.clip(1.8 + 0.42 * k, 3.2, 7.6))
    name_inches = _CHARACTER_INCHES * max(map(len, names)) if cover.names else 0
    ax = style.prepare(ax, side + 1.3 + name_inches, side + 0.7 * name_inches)
    shares = np.ma.masked_array(shared / totals[kept, None], np.eye(k, dtype=bool))
    image = _draw_cells(ax, shares, PowerNorm(0.5, 0, 1))
    size = style.fitting_font(ax, k, k)
    column_size = min(size, style.fitting_font(ax, 1, int(1.3 * k)))
    style.label_ticks(ax.xaxis, names, column_size, **(_SLANTED if cover.names else {}))
    style.label_ticks(
        ax.yaxis, [f"{name} ({totals[c]:,})" for name, c in zip(names, kept, strict=True)], size
    )
    ax.set(xlabel="cluster", ylabel=_rows_title(kept, totals))
    if k <= 32:
        spell = "{:,}".format if k <= 10 else _compact
        for row, column in np.argwhere((shared > 0) | shares.mask):
            dark = row != column and shares[row, column] > 0.36
            _write_cell(
                ax,
                row,
                column,
                spell(shared[row, column]),
                dark,
                min(9, style.fitting_font(ax, 1, int(2.2 * k))),
            )
    style.legend(ax, [Patch(color=style.FAINT)], ["only in this cluster"], **_ABOVE)
    ticks = (0, 0.01, 0.05, 0.1, 0.25, 0.5, 1)
    style.colour_bar(ax, image, "share of the row's cluster", ticks=ticks, format=PercentFormatter(1, 0))
    return ax


def tags(result: Description | Explanation, *, max_tags: int | None = None, ax: Axes | None = None) -> Axes:
    """A cluster-by-tag heat map of the share of each cluster's members that have each chosen tag.

    A frame marks the cluster that a tag describes. A tag that sets its cluster apart is dark only
    there; one that is dark all the way down covers much and tells little.

    Parameters
    ----------
    max_tags : show at most this many tags of each cluster, those that cover most. By default as many
        as fit in 64 columns.
    """
    description = description_of(result)
    if max_tags is not None and (not isinstance(max_tags, int | np.integer) or max_tags < 1):
        raise InputError(f"max_tags must be a whole number of at least 1, not {max_tags!r}.")
    word = tag_word(description)
    names = list(description.sizes)
    totals = np.array(list(description.sizes.values()))
    kept = _largest(totals)
    chosen = [_mentioned(description, names[c]) for c in kept]
    if not any(chosen):
        raise InputError("There are no tags to draw: every descriptor is empty.")
    lengths = np.array([len(each) for each in chosen])
    fitting = (
        most for most in range(_MOST_COLUMNS, 0, -1) if np.minimum(lengths, most).sum() <= _MOST_COLUMNS
    )
    limit = max_tags or next(fitting)
    columns = {
        tag: at for at, tag in enumerate(dict.fromkeys(tag for each in chosen for tag in each[:limit]))
    }
    shares = np.array([description.tag_coverage[tag] for tag in columns]).T[kept]
    row_labels = [f"{style.short(names[c])} ({totals[c]:,})" for c in kept]
    column_labels = [style.short(tag) for tag in columns]
    across = _CHARACTER_INCHES * max(map(len, row_labels))
    down = _CHARACTER_INCHES * max(map(len, column_labels))
    cell = float(np.clip(8.4 / max(shares.shape), 0.15, 0.45))
    ax = style.prepare(
        ax, 1.3 + across + max(2, cell * len(columns)), 0.7 + down + max(1.6, cell * len(kept))
    )
    image = _draw_cells(ax, shares, PowerNorm(1, 0, 1))
    marked = np.array(
        [(columns[tag], row) for row, each in enumerate(chosen) for tag in each if tag in columns]
    )
    corners = 0.46 * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
    frame: dict[str, Any] = {
        "facecolor": "none",
        "edgecolor": style.RED,
        "linewidth": 1.6 if cell > 0.25 else 1,
    }
    ax.add_collection(
        PolyCollection(marked[:, None] + corners, zorder=3, gid="chosen", **frame), autolim=False
    )
    size = style.fitting_font(ax, *shares.shape)
    cell = min(cell, ax.bbox.width / ax.figure.dpi / len(columns))  # the caller's axes may be narrower
    upright = down > 0.9 * cell
    slant = {"rotation": 90} if cell < 0.25 else _SLANTED
    style.label_ticks(ax.xaxis, column_labels, size, len(columns), **(slant if upright else {}))
    style.label_ticks(ax.yaxis, row_labels, size)
    every = len(description.tag_coverage)
    ax.set_xlabel(
        word
        if len(columns) == every
        else f"{word} (the first {limit} of each cluster: {len(columns)} of {every:,})"
    )
    ax.set_ylabel(_rows_title(kept, totals))
    if max(shares.shape) <= 26 and cell > 0.2:
        for row, column in np.ndindex(shares.shape):
            share = shares[row, column]
            _write_cell(
                ax,
                row,
                column,
                f"{100 * share:.0f}",
                share > 0.6,
                style.fitting_font(ax, 1, 2 * len(columns)),
            )
    meaning = "members with the tag" if word == "tag" else "members that meet the condition"
    style.colour_bar(ax, image, meaning, format=PercentFormatter(1, 0))
    negates = any(rule.none for rules in description.rules.values() for rule in rules)
    style.legend(
        ax,
        [Patch(**frame)],
        ["in this cluster's rules, present or absent" if negates else "chosen for this cluster"],
        **_ABOVE,
    )
    return ax


def _mentioned(description: Description, cluster: Label) -> list[Label]:
    return list(dict.fromkeys(tag for rule in description.rules[cluster] for tag in rule.tags))


def _largest(totals: np.ndarray) -> np.ndarray:
    """The clusters that get a row, in their own order."""
    return np.sort(np.argsort(-totals, kind="stable")[:_MOST_ROWS])


def _rows_title(kept: np.ndarray, totals: np.ndarray) -> str:
    if len(kept) == len(totals):
        return "cluster (size)"
    return f"cluster (size): the {len(kept)} largest of {len(totals):,}"


def _compact(count: int) -> str:
    """At most four characters, such as ``1.2k``."""
    if count < 1000:
        return str(count)
    thousands = round(count / 1000, 1)
    return f"{thousands:.1f}k" if thousands < 10 else f"{thousands:.0f}k"


def _draw_cells(ax: Axes, shares: np.ndarray, norm: PowerNorm) -> Any:
    rows, columns = shares.shape
    edges = (np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5)
    image = ax.pcolormesh(*edges, shares, cmap=style.SHADES, norm=norm, edgecolors="white", linewidth=0.4)
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), facecolor=style.FAINT)
    ax.spines[:].set_visible(False)
    ax.grid(False)
    return image


def _write_cell(ax: Axes, row: int, column: int, text: str, dark: bool, size: float) -> None:
    colour = "white" if dark else style.INK
    ax.text(
        column, row, text, ha="center", va="center_baseline", fontsize=size, color=colour, in_layout=False
    )
