"""The dot plot of a profile: clusters by the features that mark them."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import Affine2DBase, ScaledTranslation

from neotag.data.table import Roles
from neotag.data.values import is_pandas
from neotag.errors import InputError
from neotag.evaluation.profiles import Profile, check_top
from neotag.labels import Label
from neotag.report import style

if TYPE_CHECKING:
    import pandas as pd

_MOST_CLUSTERS = 40
_MOST_FEATURES = 60
# Without `top`, each cluster gets as many features as make about this many columns, and at most five.
_USUAL_FEATURES = 30
_MOST_PER_CLUSTER = 5
# For a tag, this AUC is a share that is five points higher inside than outside.
_WEAKEST_MARKER = 0.525
_CELL_INCHES = 0.27
_CHARACTER_INCHES = 0.07  # the mean width of a letter at 9 points
_KEY_INCHES = 2.3  # the width of the two keys and the axis's title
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

    The colour is the cluster's mean, beside the highest among the clusters. The area is the share of its
    members that have the tag or count, or that are above the median of a measurement.

    The arguments are those of `neotag.profile`. The table that it returns, or some of its rows, can take
    the place of both clusters and data; the area is then the AUC.
    """
    if top is not None:
        check_top(top)
    if data is not None:
        return draw(Profile.of(clusters, data, roles, features), top, ax=ax)
    if not (
        is_pandas(clusters) and len(clusters) and {"cluster", "feature", "inside", "auc"} <= set(clusters)
    ):
        raise InputError("The dot plot takes the clusters and the data, or the table from neotag.profile.")
    return _drawn(_grid_of_table(clusters, top), ax)


def draw(found: Profile, top: int | None = None, *, ax: Axes | None = None) -> Axes:
    return _drawn(_grid_of_data(found, top), ax)


class _Grid(NamedTuple):
    """`areas` and `shades` are clusters x features, from 0 to 1. `owners` has each feature's cluster."""

    clusters: list[str]
    features: list[str]
    owners: list[int]
    areas: np.ndarray
    shades: np.ndarray
    area_title: str
    rows_title: str


def _grid_of_data(found: Profile, top: int | None) -> _Grid:
    sizes = found.contrasts.membership.sum(axis=0).astype(int)
    rows = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLUSTERS])
    owner_of = _markers(found.auc[rows], top)
    columns = list(owner_of)
    shown = found.contrasts.of_features(columns)
    is_measured = ~found.features.is_share[columns] & (not found.features.are_counts)
    area_title = "members that have it"
    if is_measured.all():
        area_title = "members above\nthe median"
    elif is_measured.any():
        area_title = "members that have it,\nor are above the median"
    return _Grid(
        clusters=[f"{style.short(found.clusters[at])} ({sizes[at]:,})" for at in rows],
        features=[style.short(found.features.names[at]) for at in columns],
        owners=list(owner_of.values()),
        areas=shown.shares_above(np.where(is_measured, shown.overall_medians(), 0))[rows],
        shades=_shades(shown.means()[0][rows], is_measured),
        area_title=area_title,
        rows_title="cluster (size)"
        if len(rows) == len(sizes)
        else f"the {len(rows)} largest of {len(sizes):,}",
    )


def _grid_of_table(table: "pd.DataFrame", top: int | None) -> _Grid:
    clusters = table["cluster"].unique()
    features = table["feature"].unique()
    cells = table.drop_duplicates(["cluster", "feature"]).set_index(["cluster", "feature"])

    def grid_of(figure: str) -> np.ndarray:
        return cells[figure].unstack().loc[clusters[:_MOST_CLUSTERS], features].to_numpy(float)

    auc = grid_of("auc")
    owner_of = _markers(auc, top)
    columns = list(owner_of)
    means = grid_of("inside")[:, columns]
    return _Grid(
        clusters=[style.short(name) for name in clusters[:_MOST_CLUSTERS]],
        features=[style.short(features[at]) for at in columns],
        owners=list(owner_of.values()),
        areas=auc[:, columns],
        shades=_shades(means, is_measured=np.any((means < 0) | (means > 1), axis=0, keepdims=True)),
        area_title="AUC",
        rows_title="cluster" if len(auc) == len(clusters) else f"the first {len(auc)} of {len(clusters):,}",
    )


def _drawn(grid: _Grid, ax: Axes | None) -> Axes:
    rows, columns = grid.areas.shape
    width = _CELL_INCHES * max(columns, 6) + _CHARACTER_INCHES * max(map(len, grid.clusters)) + _KEY_INCHES
    height = max(_CELL_INCHES * rows, _LEAST_GRID_INCHES) + _CHARACTER_INCHES * max(map(len, grid.features))
    ax = style.prepare(ax, width, height + 0.3)
    size = style.fitting_font(ax, rows, columns)
    largest = (1.8 * size) ** 2
    across, down = np.meshgrid(range(columns), range(rows))
    dots = ax.scatter(
        across.ravel(),
        down.ravel(),
        s=largest * np.nan_to_num(grid.areas).ravel(),
        c=grid.shades.ravel(),
        cmap="Reds",
        vmin=0,
        vmax=1,
        edgecolors=style.GREY,
        linewidths=0.4,
    )
    _shade_own_features(ax, grid.owners)
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), ylabel=grid.rows_title)
    ax.grid(False)
    ax.spines[:].set_color(style.GREY)
    style.label_ticks(ax.xaxis, grid.features, size, **_SLANTED)
    style.label_ticks(ax.yaxis, grid.clusters, size)
    _add_keys(ax, dots, largest, grid.area_title)
    return ax


def _markers(auc: np.ndarray, top: int | None) -> dict[int, int]:
    """Features with the cluster that each marks, grouped by cluster. As in scanpy, markers are high inside.

    A feature marks only the cluster where its AUC is highest. A cluster without a marker gets its strongest
    feature, be that high or low.
    """
    if top is None:
        top = int(np.clip(_USUAL_FEATURES // len(auc), 1, _MOST_PER_CLUSTER))
    auc = np.nan_to_num(auc, nan=0.5)
    best_cluster = auc.argmax(axis=0)
    picks = []
    for cluster, of_cluster in enumerate(auc):
        order = np.argsort(-of_cluster, kind="stable")
        is_marker = (best_cluster == cluster) & (of_cluster >= _WEAKEST_MARKER)
        highest = order[is_marker[order]][:top].tolist()
        highest = highest or [int(np.abs(of_cluster - 0.5).argmax())]
        picks += [(place, cluster, at) for place, at in enumerate(highest)]
    picks = sorted(picks)[:_MOST_FEATURES]
    owner_of: dict[int, int] = {}
    for _, cluster, at in sorted(picks, key=lambda pick: -auc[pick[1:]]):
        owner_of.setdefault(at, cluster)
    return dict(sorted(owner_of.items(), key=lambda pair: pair[1]))


def _shades(means: np.ndarray, is_measured: np.ndarray) -> np.ndarray:
    """Each feature up to 1 at its highest mean: from zero, or for a measurement from its lowest mean."""
    lowest = np.fmin.reduce(means)
    lowest = np.where(is_measured, lowest, np.minimum(lowest, 0))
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


def _add_keys(ax: Axes, dots: Any, largest: float, title: str) -> None:
    handles = [
        Line2D([], [], linestyle="", marker="o", markersize=(largest * share) ** 0.5, color=style.GREY, mew=0)
        for share in _KEY_SHARES
    ]
    place = {"loc": "upper left", "bbox_to_anchor": (1, 1), "alignment": "left", "labelspacing": 1.2}
    style.legend(
        ax, handles, [f"{share:.0%}" for share in _KEY_SHARES], title=title, title_fontsize=8, **place
    )
    # In inches from the lower right corner, so that the bar keeps its size however large the grid is.
    corner = ax.figure.dpi_scale_trans + ScaledTranslation(1, 0, cast(Affine2DBase, ax.transAxes))
    bar_axes = ax.inset_axes((0.3, 0.2, 0.9, 0.1), transform=corner)
    bar = ax.figure.colorbar(dots, cax=bar_axes, orientation="horizontal")
    bar.set_ticks([0, 1], labels=["low", "highest"], fontsize=8)
    bar_axes.set_title("mean in the cluster", fontsize=8)
