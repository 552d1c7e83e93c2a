"""Results made by hand, so that the tests of plots and reports know what each must show."""

import io
import xml.etree.ElementTree as ElementTree

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import neotag
from neotag.results import Cover, Explanation, Relaxation, SolverChoice, Status

BY_HAND = {"status": Status.FEASIBLE, "solver": SolverChoice("test", "made up")}
AWKWARD = ["$x^$", "$5 or $6", "_hidden", "#1 & 50%", "<b>bold</b>", "{{ 7 * 7 }}", "\\alpha", "東京"]


def make_cover(clusters, items, **fields):
    covered = {item for members in clusters for item in members}
    unassigned = tuple(item for item in items if item not in covered)
    clusters = tuple(map(tuple, clusters))
    return Cover(
        objective=-1.5, clusters=clusters, items=tuple(items), unassigned=unassigned, **BY_HAND, **fields
    )


def make_explanation(cover, tags):
    description = neotag.describe(neotag.DescriptionProblem.from_tags(tags, cover))
    return Explanation(clustering=cover, description=description, objective=description.objective, **BY_HAND)


def make_relaxation(factor, items=None, **fields):
    items = tuple(range(len(factor)) if items is None else items)
    fields = {"objective": -1.0, "max_violation": 1e-7, "iterations": 9} | fields
    return Relaxation(factor=np.array(factor, dtype=float), items=items, **BY_HAND, **fields)


def new_axes(width=8, height=6):
    return Figure(figsize=(width, height), layout="constrained").subplots()


def svg_texts(svg):
    """The pieces of text in an SVG image. One that was read as a formula is split into letters."""
    return [each.text for each in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def drawn_texts(ax):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(image := io.BytesIO(), format="svg")
    return svg_texts(image.getvalue())
