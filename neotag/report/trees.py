"""The tree of some segments, drawn from left to right."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from neotag.drawing.colours import in_turn
from neotag.errors import InputError
from neotag.labels import Label
from neotag.report import style
from neotag.results import Description, Explanation
from neotag.results.rules import Branch

# Lengths are in typographic points, at the full size of the letters.
_FONT = 9
_ROW = 30
_MARGIN = 6  # on each side of a text
_LONGEST_BAR = 80
_BAR_HEIGHT = 13
_LONGEST_LABEL = 48  # characters


@dataclass
class _Node:
    """A branch with its place: its line runs from `start` to `end`, `row` rows from the top."""

    label: str
    size: int
    cluster: Label | None
    children: list["_Node"] = field(default_factory=list)
    start: float = 0.0
    end: float = 0.0
    row: float = 0.0


def tree(result: Explanation | Description, ax: Axes | None = None) -> Axes:
    """The conditions that lead to each segment, with a bar for its size."""
    description = result.description if isinstance(result, Explanation) else result
    if not isinstance(description, Description) or not description.tree:
        raise InputError("There is no tree to draw: only segment finds one, when its rules are not boxes.")
    root, *nodes = _nodes(description.tree)
    _place(root, first_row=0)
    leaves = [node for node in nodes if node.cluster is not None]
    captions = [f"cluster {style.short(leaf.cluster)}: {leaf.size:,}" for leaf in leaves]
    bars_start = max(leaf.end for leaf in leaves)
    width = bars_start + _LONGEST_BAR + max(map(_width, captions))
    height = _ROW * len(leaves)

    ax = style.prepare(ax, width / 72 + 0.1, height / 72 + 0.1)
    ax.set(xlim=(0, width), ylim=(len(leaves) - 0.5, -0.5))
    ax.set_axis_off()
    if engine := style.layout_engine(ax):
        engine.execute(ax.figure.figure)
    points_a_pixel = 72 / ax.figure.dpi
    scale = min(1, ax.bbox.width * points_a_pixel / width, ax.bbox.height * points_a_pixel / height)

    def write(text: str, x: float, row: float, align: str, colour: str = style.INK) -> None:
        ax.text(x + _MARGIN, row, text, va=align, fontsize=_FONT * scale, color=colour, **style.PLAIN)

    for node in [root, *nodes]:
        ax.hlines(node.row, node.start, node.end if node.children else bars_start, style.GREY, linewidth=1)
        write(node.label, node.start, node.row - 0.05, "bottom")
        if node.children:
            ax.vlines(node.end, node.children[0].row, node.children[-1].row, style.GREY, linewidth=1)
            write(f"{node.size:,}", node.start, node.row + 0.08, "top", style.GREY)
    colours = dict(zip(description.descriptors, in_turn(len(description.descriptors)), strict=True))
    largest = max(leaf.size for leaf in leaves)
    for leaf, caption in zip(leaves, captions, strict=True):
        length = max(1, _LONGEST_BAR * leaf.size / largest)
        ax.barh(leaf.row, length, _BAR_HEIGHT / _ROW, bars_start, color=colours[leaf.cluster])
        write(caption, bars_start + length, leaf.row, "center")
    return ax


def _nodes(branches: Sequence[Branch]) -> list[_Node]:
    """The root, and then a node for each branch."""
    root = _Node("all", sum(branch.size for branch in branches if branch.depth == 0), None)
    root.end = max(_width(root.label), _width(f"{root.size:,}"))
    nodes = [root]
    path = [root]
    for branch in branches:
        label = style.short(str(branch).replace(" <= ", " ≤ ").replace(" != ", " ≠ "), _LONGEST_LABEL)
        node = _Node(label, branch.size, branch.cluster)
        path[branch.depth].children.append(node)
        path[branch.depth + 1 :] = [node]
        nodes.append(node)
    return nodes


def _place(node: _Node, first_row: int) -> int:
    """Place a node and those below it, whose leaves take the rows from `first_row`. Returns the next row."""
    if not node.children:
        node.row = first_row
        return first_row + 1
    end = node.end + max(_width(child.label) for child in node.children)
    for child in node.children:
        child.start = node.end
        child.end = end
        first_row = _place(child, first_row)
    node.row = (node.children[0].row + node.children[-1].row) / 2
    return first_row


def _width(text: str) -> float:
    """With its margins."""
    return (
        2 * _MARGIN + text_to_path.get_text_width_height_descent(text, FontProperties(size=_FONT), False)[0]
    )
