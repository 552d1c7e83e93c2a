"""Line plots: the convergence of a relaxation, and tags against coverage."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from neotag.errors import InputError
from neotag.report import style
from neotag.report.inputs import kind_of
from neotag.report.listing import printable
from neotag.report.overview import tag_word
from neotag.results import Cover, Description, Explanation, Relaxation

_COLOURS = (style.BLUE, style.RED, style.GREEN, style.PINK, style.ORANGE, style.SKY)
_DASHES = ("-", "--", "-.", ":")


def convergence(
    *results: Relaxation | Cover | Explanation,
    show: Literal["objective", "violation"] = "objective",
    names: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The objective, or the largest violation of a constraint, against the iterations of a relaxation.

    A result without a history, such as the SDP's, is a level line at its final value. Until its
    violation is small, an iterate's objective can lie below the optimum.

    Parameters
    ----------
    names : one for each result, for the legend; by default the methods.
    """
    if show not in ("objective", "violation"):
        raise InputError(f"show must be 'objective' or 'violation', not {show!r}.")
    runs = [each.clustering if isinstance(each, Explanation) else each for each in results]
    if odd := [each for each in runs if not isinstance(each, Relaxation | Cover)]:
        raise InputError(f"This plot draws the results of relax or cluster, not {kind_of(odd[0])}.")
    if not any(each.history for each in runs):
        raise InputError("There is no history to draw: only the methods lowrank and alm record one.")
    labels = names_for(runs, names)
    ax = style.prepare(ax, 5.2, 3.3)
    lines = []
    texts = []
    for at, (run, label) in enumerate(zip(runs, labels, strict=True)):
        look: dict[str, Any] = {"color": _COLOURS[at % 6], "linestyle": _DASHES[at % 4], "linewidth": 1.4}
        if run.history:
            points = [point for point in run.history if show == "objective" or point.violation > 0]
            steps = [point.iteration for point in points]
            values = [point.objective if show == "objective" else point.violation for point in points]
            lines += ax.plot(steps, values, marker="o" if len(points) <= 40 else "", markersize=3, **look)
        elif (final := _final(run, show)) is not None:
            lines.append(ax.axhline(final, **look))
        else:
            continue
        texts.append(label)
    ends = [each.history[-1].iteration for each in runs if each.history]
    if max(ends) > 10 * max(1, min(ends)):
        ax.set_xscale("symlog", linthresh=10)
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    if show == "objective":
        ax.ticklabel_format(axis="y", useOffset=False)
    elif any(len(line.get_ydata()) for line in lines):  # type: ignore[arg-type]
        ax.set_yscale("log")
    ax.set(xlabel="iteration", ylabel="relaxed objective" if show == "objective" else "largest violation")
    style.open_frame(ax)
    if len(runs) > 1 or names:
        style.legend(ax, lines, texts, fontsize=9)
    return ax


def _final(run: Relaxation | Cover, show: str) -> float | None:
    if isinstance(run, Cover):
        return run.stages.get("relaxed") if show == "objective" else None
    return run.objective if show == "objective" else run.max_violation or None


def names_for(results: Sequence[Relaxation | Cover], names: Sequence[str] | None) -> list[str]:
    if names is None:
        return [style.short(each.parameters.get("method", each.solver.name)) for each in results]
    if isinstance(names, str) or len(names) != len(results):
        raise InputError(f"names must be a list with one name for each of the {len(results)} results.")
    return [printable(name) for name in names]


def tradeoff(result: Any, *, ax: Axes | None = None) -> Axes:
    """The number of tags against the share of cluster members that they cover.

    Filled points are proven best for their budget. Above the others, a band reaches up to the most
    that any description within the budget could cover. For rules the share is that of the errors which
    having no rule would make.

    Parameters
    ----------
    result : what `neotag.tradeoff` returns, or a list of descriptions of one problem.
    """
    points = list(result) if isinstance(result, Iterable) else [result]
    if odd := [each for each in points if not isinstance(each, Description)]:
        raise InputError(f"This plot draws a trade-off or a list of descriptions, not {kind_of(odd[0])}.")
    rows = sorted(_tags_and_coverage(each) for each in points if each.descriptors)
    if not rows:
        raise InputError("There is nothing to draw: no description has an answer.")
    spent, covered, most, proven = (np.array(column) for column in zip(*rows, strict=True))
    ax = style.prepare(ax, 5.2, 3.3)
    ax.plot(spent, covered, color=style.BLUE, linewidth=1.4, gid="coverage")
    handles = []
    texts = []
    for kept, fill, text in ((proven, style.BLUE, "proven optimal"), (~proven, "white", "best found")):
        if kept.any():
            marks = {"color": style.BLUE, "markerfacecolor": fill, "markersize": 4.5, "clip_on": False}
            handles += ax.plot(spent[kept], covered[kept], "o", **marks)  # type: ignore[arg-type]
            texts.append(text)
    if (most > covered + 1e-12).any():
        handles.append(ax.fill_between(spent, covered, most, color=style.SKY, alpha=0.3, linewidth=0))  # type: ignore[arg-type]
        texts.append("not ruled out by the bound")
    options = {name for each in points for name in each.parameters.get("formulation_options", {})}
    by_cost = "costs" in options
    spending = f"{tag_word(points[0])}s"
    if by_cost:
        spending = f"cost of the {spending}"
    if "budget" in options:
        spending += " allowed"
    gained = "errors avoided" if any("errors" in each.objectives for each in points) else "members covered"
    ax.set(xlabel=spending, ylabel=gained, ylim=(0, 1.02), xlim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=not by_cost))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    style.open_frame(ax)
    style.legend(ax, handles, texts, loc="lower right", fontsize=9)
    return ax


def _tags_and_coverage(description: Description) -> tuple[float, float, float, bool]:
    """The tags allowed (or else used), the coverage, its upper bound or NaN, and whether it is optimal."""
    members = sum(description.sizes.values())
    options = description.parameters.get("formulation_options", {})
    used = description.objectives.get("tags", sum(map(len, description.descriptors.values())))
    if "errors" in description.objectives:  # with no rule at all, each cluster counts for 1
        lost = description.objectives["errors"], description.bound or 0
        avoided, most = (1 - each / len(description.sizes) for each in lost)
        return options.get("budget", len(description.scores)), avoided, most, description.status == "optimal"
    bounded = description.bound is not None and next(iter(description.objectives), None) == "forgotten"
    return (
        options.get("budget", used),
        1 - sum(map(len, description.forgotten.values())) / members,
        1 - (description.bound or 0) / members if bounded else np.nan,
        description.status == "optimal",
    )
