"""Redraw the pictures of the README and the manual: ``python docs/images/draw.py``."""

import io
from pathlib import Path

import networkx as nx
from matplotlib.figure import Figure
from PIL import Image
from sklearn.datasets import load_wine

import neotag
from neotag import plot
from neotag.report import style


def save(figure, name):
    """With a palette of 256 colours, which makes the file a third of the size."""
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=130)
    image = Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    image.save(Path(__file__).with_name(name), optimize=True)


def discoveries():
    """The data of ``neotag demo``: Knuth's co-appearances (1993), and the wines of Forina and others."""
    novel, wines = nx.les_miserables_graph(), load_wine(as_frame=True).data
    figure = Figure(figsize=(13, 6.2), layout="constrained")
    left, right = figure.subfigures(1, 2, width_ratios=(1.45, 1))
    ax = plot.graph(neotag.discover(novel), novel, legend=False, ax=left.subplots())
    ax.set_title("discover(graph): Les Miserables. A pie is in several communities", loc="left")
    found, (above, below) = neotag.discover(wines), right.subplots(2, height_ratios=(2.6, 1))
    shown = ["proline", "flavanoids"]
    plot.scatter(found, wines, positions=wines[shown].to_numpy(), legend=False, ax=above)
    above.set(xlabel=shown[0], ylabel=shown[1])
    above.set_title("discover(table): 178 wines, two of their 13 columns", loc="left")
    below.set_axis_off()
    for at, rules in enumerate(found.description.descriptors.values()):
        height, colour = 0.9 - 0.36 * at, style.FEW_COLOURS[at]
        below.scatter(0.01, height, s=90, color=colour, transform=below.transAxes, clip_on=False)
        below.text(0.05, height, ",\nor ".join(rules), va="center", fontsize=9, transform=below.transAxes)
    save(figure, "cover.png")


def tutorial():
    wines = load_wine(as_frame=True).data
    ax = plot.scatter(neotag.discover(wines).clustering, wines[["flavanoids", "color_intensity"]])
    ax.set(xlabel="flavanoids", ylabel="colour intensity")
    save(ax.figure, "tutorial.png")


def les_miserables():
    """The co-appearances of Knuth (1993)."""
    problem = neotag.ClusteringProblem.from_graph(nx.les_miserables_graph(), 3, 0.2, 0.05, weight=None)
    sdp, lowrank = (neotag.relax(problem, method=name, model="published") for name in ("sdp", "lowrank"))
    cover = neotag.cluster(problem.with_parameters(k=5, overlap=0.1), method="louvain", bound=False)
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
    discoveries()
    tutorial()
    les_miserables()
