"""The plot of why ``k="auto"`` chose its k."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neotag.errors import InputError
from neotag.problems import ClusteringProblem
from neotag.report import style
from neotag.report.inputs import cover_of
from neotag.results import Cover, Explanation


def k_evidence(result: Cover | Explanation | ClusteringProblem, *, ax: Axes | None = None) -> Axes:
    """The score of each number of clusters that was tried, beside what data without structure scores.

    A flat top means that the neighbouring values of k are about as good.

    Parameters
    ----------
    result : found with ``k="auto"``; or such a problem after `estimate_parameters`.
    """
    evidence = (result if isinstance(result, ClusteringProblem) else cover_of(result)).k_evidence
    if evidence is None:
        raise InputError("There is no evidence to draw: k was not chosen from the data. Use k='auto'.")
    table = evidence.to_frame()
    ax = style.prepare(ax, 5.2, 3.3)
    lines = [
        *ax.plot(table["k"], table[evidence.criterion], color=style.BLUE, marker="o", markersize=3.5),
        *ax.plot(table["k"], table["chance"], color=style.GREY, linestyle="--", marker="_"),
        ax.axvline(evidence.k, color=style.RED, linewidth=1),
    ]
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="number of clusters", ylabel=evidence.criterion, ylim=(min(0, ax.get_ylim()[0]), None))
    style.open_frame(ax)
    style.legend(ax, lines, ["this data", "by chance", f"chosen: {evidence.k}"], fontsize=9)
    return ax
