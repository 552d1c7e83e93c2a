"""Redraw the pictures of the README and the manual: ``python docs/images/draw.py``."""

import io
from pathlib import Path

import networkx as nx
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from PIL import Image
from sklearn.datasets import load_wine

import neotag
from neotag import plot
from neotag.drawing import colours


def save(figure, name):
    """With a palette of 256 colours, which makes the file a third of the size."""
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=130)
    image = Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    image.save(Path(__file__).with_name(name), optimize=True)


# Each step of the layer: its name, what it is, and what can stand there.
STEPS = (
    (
        "Problem",
        "your data",
        ("a graph, vectors or a table", "k, overlap and outliers", "clusters and their tags"),
    ),
    (
        "Formulation",
        "the model, stated first",
        ("NEO-K-Means, modularity", "rules and tags", "or your own, in Pyomo"),
    ),
    (
        "Solver",
        "picked by size, or by you",
        ("HiGHS, CBC, GLPK", "the full SDP: SCS, admm", "low-rank and local search"),
    ),
    (
        "Checked answer",
        "by code that knows no solver",
        ("clusters and their rules", "the objective and a bound", "optimal only if proven"),
    ),
)


def layer():
    """The four steps side by side, with the way out to other solvers and back."""
    figure = Figure(figsize=(11, 3.1))
    ax = figure.add_axes((0, 0, 1, 1), xlim=(-0.03, 3.89), ylim=(-0.36, 1.06))
    ax.set_axis_off()
    width = 0.86
    arrow = {"arrowstyle": "-|>", "color": "#444444", "linewidth": 1.5, "shrinkA": 0, "shrinkB": 0}
    for left, (name, role, choices) in enumerate(STEPS):
        middle = left + width / 2
        shape = "round,pad=0,rounding_size=0.03"
        ax.add_patch(FancyBboxPatch((left, 0), width, 1, shape, facecolor="#eef3f9", edgecolor="#2b5d92"))
        ax.text(middle, 0.85, name, ha="center", va="center", size=15, weight="bold", color="#1d4168")
        ax.text(middle, 0.69, role, ha="center", va="center", size=10.5, style="italic", color="#555555")
        ax.text(middle, 0.31, "\n".join(choices), ha="center", va="center", size=11.5, linespacing=1.6)
        if left > 0:
            ax.annotate("", (left, 0.5), (left - 1 + width, 0.5), arrowprops=arrow)
    leaving = 1 + width / 2
    returning = 3 + width / 2
    ax.plot([leaving, leaving, returning], [0, -0.18, -0.18], color="#444444", linewidth=1.5)
    ax.annotate("", (returning, 0), (returning, -0.18), arrowprops=arrow)
    way_out = "or export it as LP, MPS or SDPA, solve it anywhere, and verify the solution"
    ax.text(2 + width / 2, -0.27, way_out, ha="center", va="center", size=11)
    save(figure, "layer.png")


def discoveries():
    """The data of ``neotag demo``: Knuth's co-appearances (1993), and the wines of Forina and others."""
    novel, wines = nx.les_miserables_graph(), load_wine(as_frame=True).data
    figure = Figure(figsize=(13, 6.2), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=(1.45, 1))
    ax = plot.graph(neotag.discover(novel), novel, legend=False, ax=left.subplots())
    ax.set_title(
        "discover(graph): Les Miserables. A node with several colours is in several communities", loc="left"
    )
    found, (above, below) = neotag.discover(wines), right.subplots(2, height_ratios=(2.6, 1))
    shown = ["proline", "flavanoids"]
    plot.scatter(found, wines, positions=wines[shown].to_numpy(), legend=False, ax=above)
    above.set(xlabel=shown[0], ylabel=shown[1])
    above.set_title("discover(table): 178 wines. A cross is in no cluster", loc="left")
    below.set_axis_off()
    for at, rules in enumerate(found.description.descriptors.values()):
        height, colour = 0.9 - 0.36 * at, colours.FEW[at]
        below.scatter(0.01, height, s=90, color=colour, transform=below.transAxes, clip_on=False)
        below.text(0.05, height, ",\nor ".join(rules), va="center", fontsize=9, transform=below.transAxes)
    save(figure, "cover.png")


def tutorial():
    wines = load_wine(as_frame=True).data
    found = neotag.discover(wines).with_names(["pale", "rich", "thin"])
    ax = plot.scatter(found.clustering, wines[["flavanoids", "color_intensity"]])
    save(ax.figure, "tutorial.png")


def profile():
    wine = load_wine(as_frame=True)
    save(plot.profile(wine.target, wine.data).figure, "profile.png")


def les_miserables():
    """The co-appearances of Knuth (1993)."""
    novel = nx.les_miserables_graph()
    problem = neotag.ClusteringProblem.from_graph(novel, 3, 0.2, 0.05, weight=None)
    sdp, lowrank = (neotag.relax(problem, method=name, model="published") for name in ("sdp", "lowrank"))
    communities = neotag.ClusteringProblem.from_graph(novel, 6, 0.1, objective="communities", weight=None)
    cover = neotag.cluster(communities, bound=False)
    figure = Figure(figsize=(12, 8.8), layout="constrained")
    above, below = figure.subfigures(2, height_ratios=(1.6, 1))
    left, right = above.subfigures(1, 2, width_ratios=(2, 1))
    upper, lower = (half.subplots() for half in right.subfigures(2, height_ratios=(1.2, 1)))
    plot.intersections(cover, ax=upper)
    plot.members(cover, ax=lower)
    matrices, curve = below.subplots(1, 2, width_ratios=(1.7, 1))
    plot.matrix(sdp, lowrank, ax=matrices)
    plot.convergence(lowrank, sdp, ax=curve)
    plot.graph(cover, problem, ax=left.subplots())
    save(figure, "plots.png")


if __name__ == "__main__":
    layer()
    discoveries()
    tutorial()
    profile()
    les_miserables()
