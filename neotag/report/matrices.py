"""The matrix Z of the SDP beside the YY' of a low-rank solution."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.patches import Rectangle
from scipy import sparse

from neotag.errors import InputError
from neotag.report import style
from neotag.report.curves import names_for
from neotag.report.inputs import kind_of, rows_for
from neotag.results import Relaxation

_MOST_CELLS = 400
_GAP = 0.05


def matrix(*relaxations: Relaxation, names: Sequence[str] | None = None, ax: Axes | None = None) -> Axes:
    """Relaxations of one problem side by side: Z for the SDP, and YY' for a low-rank method.

    All have the same order of items, grouped by the first one's factor, and the same colours. Past
    400 items a cell is the mean of a block, so no n x n array is made.

    Parameters
    ----------
    names : a title for each; by default its method, matrix and objective.
    """
    if odd := [each for each in relaxations if not isinstance(each, Relaxation)]:
        raise InputError(f"This plot draws the results of relax, not {kind_of(odd[0])}.")
    if not relaxations:
        raise InputError("Give at least one relaxation.")
    if any(each.objective is None for each in relaxations):
        raise InputError("There is no matrix to draw: a relaxation was stopped before it had a point.")
    titles = names_for(relaxations, names)
    if names is None:
        symbols = ["YYᵀ" if each.matrix is None else "Z" for each in relaxations]
        values = [f"objective {each.objective:.7g}" for each in relaxations]
        titles = [
            f"{z} by {method}\n{value}" for z, method, value in zip(symbols, titles, values, strict=True)
        ]
    first = relaxations[0]
    items = [first.items[at] for at in _grouped(first)]
    panels = [_block_means(each, rows_for(items, each.items, "another relaxation")) for each in relaxations]
    # A few hubs, or one tiny cluster, have entries far above all others.
    entries = np.concatenate([panel[panel > 1e-6 * panel.max()] for panel in panels])
    top = float(np.quantile(entries, 0.99)) if len(entries) else 1.0
    n = len(items)
    norm = PowerNorm(0.5, 0, top)
    ax = style.prepare(
        ax, 1.2 + (4 if len(panels) == 1 else 3.2 * len(panels)), 4.6 if len(panels) == 1 else 3.9
    )
    for at, (panel, title) in enumerate(zip(panels, titles, strict=True)):
        left = at * (1 + _GAP) * n
        extent = (left, left + n, n, 0)
        image = ax.imshow(panel, cmap=style.SHADES, norm=norm, extent=extent, interpolation="none")
        ax.add_patch(
            Rectangle((left, 0), n, n, fill=False, edgecolor=style.GREY, linewidth=0.6, clip_on=False)
        )
        ax.text(left + n / 2, -0.02 * n, title, ha="center", va="bottom", fontsize=9, **style.PLAIN)
    ax.set(xlim=(0, left + n), ylim=(n, 0), xticks=[], yticks=[], xlabel=f"{n:,} items, grouped by cluster")
    ax.spines[:].set_visible(False)
    style.colour_bar(ax, image, "entry" if n <= _MOST_CELLS else "mean entry", extend="max")
    return ax


def _grouped(relaxation: Relaxation) -> np.ndarray:
    """The items that are not isolated, by their strongest column, and within it the purest first."""
    isolated = set(relaxation.isolated)
    kept = np.flatnonzero([item not in isolated for item in relaxation.items])
    # Y_ic times the sum of column c is item i's share of cluster c, up to a factor of its own.
    shares = relaxation.factor[kept] * relaxation.factor.sum(axis=0)
    totals = shares.sum(axis=1)
    strongest = shares.argmax(axis=1)
    purity = (shares.max(axis=1) / np.maximum(totals, 1e-300)).round(1)
    faint = totals <= 1e-3 * np.median(totals)
    return kept[np.lexsort((-totals, -purity, strongest, -np.bincount(strongest)[strongest], faint))]


def _block_means(relaxation: Relaxation, rows: np.ndarray) -> np.ndarray:
    cells = min(len(rows), _MOST_CELLS)
    block = np.arange(len(rows)) * cells // len(rows)
    mean = sparse.csr_array(
        (1 / np.bincount(block)[block], (block, rows)), shape=(cells, len(relaxation.items))
    )
    if relaxation.matrix is not None:
        return np.maximum(mean @ (mean @ relaxation.matrix).T, 0)
    pooled = mean @ relaxation.factor
    return pooled @ pooled.T
