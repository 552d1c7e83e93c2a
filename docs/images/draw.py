"""Redraw the pictures of the README and docs/plots.md: ``python docs/images/draw.py``."""

import io
from pathlib import Path

import networkx as nx
from matplotlib.figure import Figure
from PIL import Image

import neotag
from neotag import plot


def save(figure, name):
    """With a palette of 256 colours, which makes the file a third of the size."""
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=130)
    image = Image.open(drawn).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
    image.save(Path(__file__).with_name(name), optimize=True)


def southern_women():
    """The graph and tags of ``neotag demo`` (Davis, Gardner and Gardner, 1941)."""
    attendance = nx.davis_southern_women_graph()
    women = attendance.graph["top"]
    ties = nx.bipartite.weighted_projected_graph(attendance, women)
    problem = neotag.ClusteringProblem.from_graph(ties, k=2, overlap=0.15)
    explanation = neotag.explain(problem, {woman: list(attendance[woman]) for woman in women})
    figure = Figure(figsize=(10.5, 3.9), layout="constrained")
    panels = figure.subplot_mosaic(
        [["graph", "."], ["graph", "tags"]], width_ratios=(2.5, 1), height_ratios=(1, 1.1)
    )
    plot.graph(explanation, problem, ax=panels["graph"])
    panels["graph"].get_legend().set_bbox_to_anchor((0.68, 0.8), figure.transFigure)
    panels["graph"].get_legend().set_in_layout(False)
    plot.tags(explanation, ax=panels["tags"])
    panels["tags"].set_xlabel("event")
    save(figure, "cover.png")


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
    southern_women()
    les_miserables()
