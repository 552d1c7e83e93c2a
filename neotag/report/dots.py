"""The dot plot of a profile: clusters by the features that mark them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2DBase, ScaledTranslation

from neotag.data.table import Roles
from neotag.errors import InputError
from neotag.evaluation.profiles import Profile, check_top
from neotag.labels import Label
from neotag.report import style

_MOST_CLUSTERS = 40
_MOST_FEATURES = 60
# Without `top`, each cluster gets as many features as make about this many columns, and at most five.
_USUAL_FEATURES = 30
_MOST_PER_CLUSTER = 5
_CELL_INCHES = 0.27
_CHARACTER_INCHES = 0.07  # the mean width of a letter at 9 points
_KEY_INCHES = 1.7  # the width of the two keys
_LEAST_GRID_INCHES = 2.3  # the height of the two keys
_KEY_SHARES = (0.25, 0.5, 0.75, 1.0)
_SLANTED: dict[str, Any] = {"rotation": 50, "ha": "right", "rotation_mode": "anchor"}


def profile(
    clusters: Any,
    data: Any = None,
    *,
    top: int | None = None,
    roles: Roles | None = None,
    features: Sequence[Label] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A dot for each cluster and each of the `top` features that mark some cluster, as in scanpy's dot plot.

    The colour is the cluster's mean, from the lowest to the highest among the clusters. The area is the
    share of its members that have the tag or count, or that are above the median of a measurement.
    The arguments are those of `neotag.profile`.
    """
    if top is not None:
        check_top(top)
    if data is None:
        raise InputError("The dot plot takes the clusters and the data, as neotag.profile does.")
    return draw(Profile.of(clusters, data, roles, features), top, ax=ax)


def draw(found: Profile, top: int | None = None, *, ax: Axes | None = None) -> Axes:
    sizes = found.contrasts.membership.sum(axis=0).astype(int)
    rows = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLUSTERS])
    if top is None:
        top = int(np.clip(_USUAL_FEATURES // len(rows), 1, _MOST_PER_CLUSTER))
    owner_of = _markers(found.auc[rows], top)
    columns = list(owner_of)
    shown = found.contrasts.of_features(columns)
    is_measured = ~found.features.is_share[columns] & (not found.features.are_counts)
    shares = shown.shares_above(np.where(is_measured, shown.overall_medians(), 0))[rows]
    names = [style.short(found.features.names[at], 32) for at in columns]
    labels = [f"{style.short(found.clusters[at])} ({sizes[at]:,})" for at in rows]

    width = _CELL_INCHES * max(len(columns), 6) + _CHARACTER_INCHES * max(map(len, labels)) + _KEY_INCHES
    height = max(_CELL_INCHES * len(rows), _LEAST_GRID_INCHES) + 0.8 * _CHARACTER_INCHES * max(
        map(len, names)
    )
    ax = style.prepare(ax, width + 0.6, height + 0.5)
    size = style.fitting_font(ax, len(rows), len(columns))
    largest = (1.8 * size) ** 2
    across, down = np.meshgrid(range(len(columns)), range(len(rows)))
    dots = ax.scatter(
        across.ravel(),
        down.ravel(),
        s=largest * np.nan_to_num(shares).ravel(),
        c=_from_lowest_to_highest(shown.means()[0][rows]).ravel(),
        cmap="Reds",
        vmin=0,
        vmax=1,
        edgecolors=style.GREY,
        linewidths=0.4,
    )
    _shade_own_features(ax, list(owner_of.values()))
    ax.set(xlim=(-0.6, len(columns) - 0.4), ylim=(len(rows) - 0.4, -0.6))
    ax.set_ylabel(
        "cluster (size)" if len(rows) == len(sizes) else f"the {len(rows)} largest of {len(sizes):,} clusters"
    )
    ax.grid(False)
    ax.spines[:].set_color(style.GREY)
    style.label_ticks(ax.xaxis, names, size, **_SLANTED)
    style.label_ticks(ax.yaxis, labels, size)
    _add_keys(ax, dots, largest, is_measured)
    return ax


def _markers(auc: np.ndarray, top: int) -> dict[int, int]:
    """Features with the cluster that each marks, grouped by cluster. As in scanpy, markers are high inside.

    A feature among the best of several clusters goes to the one where it is highest. A cluster that is high
    in nothing gets its lowest feature.
    """
    auc = np.nan_to_num(auc, nan=0.5)
    picks = []
    for cluster, of_cluster in enumerate(auc):
        order = np.argsort(-of_cluster, kind="stable")
        highest = [at for at in order[:top].tolist() if of_cluster[at] > 0.5] or [int(order[-1])]
        picks += [(place, cluster, at) for place, at in enumerate(highest)]
    picks = sorted(picks)[:_MOST_FEATURES]
    owner_of: dict[int, int] = {}
    for _, cluster, at in sorted(picks, key=lambda pick: -auc[pick[1:]]):
        owner_of.setdefault(at, cluster)
    return dict(sorted(owner_of.items(), key=lambda pair: pair[1]))


def _from_lowest_to_highest(means: np.ndarray) -> np.ndarray:
    """Each column from 0 to 1. A cluster without a value has no dot, so its colour does not matter."""
    lowest = np.fmin.reduce(means)
    spread = np.fmax.reduce(means) - lowest
    return np.nan_to_num((means - lowest) / np.where(spread > 0, spread, 1))


def _shade_own_features(ax: Axes, owners: list[int]) -> None:
    start = 0
    for cluster, own in groupby(owners):
        count = len(list(own))
        ax.add_patch(
            Rectangle((start - 0.5, cluster - 0.5), count, 1, color=style.FAINT, linewidth=0, zorder=0)
        )
        start += count


def _add_keys(ax: Axes, dots: Any, largest: float, is_measured: np.ndarray) -> None:
    title = "members that have it"
    if is_measured.all():
        title = "members above\nthe median"
    elif is_measured.any():
        title = "members that have it,\nor are above the median"
    handles = [
        Line2D([], [], linestyle="", marker="o", markersize=(largest * share) ** 0.5, color=style.GREY, mew=0)
        for share in _KEY_SHARES
    ]
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "left", "labelspacing": 0.9}
    style.legend(
        ax, handles, [f"{share:.0%}" for share in _KEY_SHARES], title=title, title_fontsize=8, **place
    )
    # In inches from the lower right corner, so that the bar keeps its size however large the grid is.
    corner = ax.figure.dpi_scale_trans + ScaledTranslation(1, 0, cast(Affine2DBase, ax.transAxes))
    bar_axes = ax.inset_axes((0.2, 0.2, 1.0, 0.1), transform=corner)
    bar = ax.figure.colorbar(dots, cax=bar_axes, orientation="horizontal")
    bar.set_ticks([0, 1], labels=["lowest", "highest"], fontsize=8)
    bar_axes.set_title("mean in the cluster", fontsize=8)
