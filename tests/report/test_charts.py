import tracemalloc
from dataclasses import replace
from itertools import pairwise

import matplotlib
import numpy as np
import pytest

import neotag
from neotag import plot
from neotag.results.clustering import Checkpoint
from tests.drawing import AWKWARD, drawn_texts, make_cover, make_relaxation, new_axes

COVER = make_cover(["abcde", "def", "e"], "abcdefg")
TAGS = {"a": ["x"], "b": ["x"], "c": ["x", "y"], "d": ["z"], "e": ["y"], "f": []}
PROBLEM = neotag.DescriptionProblem.from_tags(TAGS, {"A": list("abcd"), "B": list("ef")})


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_intersections_count_shared_items():
    ax = plot.intersections(COVER, ax=new_axes())
    counts = {text.get_position()[::-1]: int(text.get_text()) for text in ax.texts}
    assert [[counts[row, column] for column in range(3)] for row in range(3)] == [
        [3, 2, 1],
        [2, 1, 1],
        [1, 1, 0],
    ]
    assert ax.collections[0].get_array().tolist() == [
        [None, 2 / 5, 1 / 5],
        [2 / 3, None, 1 / 3],
        [1, 1, None],
    ]


def test_members_shows_the_shared_or_the_forgotten():
    for result, shares in ((COVER, [2 / 5, 2 / 3, 1]), (neotag.describe(PROBLEM), [0, 1 / 2])):
        bars = plot.members(result, ax=new_axes()).containers[1]
        assert [bar.get_width() for bar in bars] == pytest.approx(shares)


def test_the_heat_map_has_each_tag_in_every_cluster():
    ax = plot.tags(neotag.describe(PROBLEM), ax=new_axes())
    assert (ticks(ax.xaxis), ticks(ax.yaxis)) == (["x", "z", "y"], ["A (4)", "B (2)"])
    assert ax.collections[0].get_array().tolist() == [[0.75, 0.25, 0.25], [0, 0, 0.5]]
    framed = [path.vertices[:4].mean(axis=0).round().tolist() for path in ax.collections[1].get_paths()]
    assert framed == [[0, 0], [1, 0], [2, 1]]


def test_a_cut_plot_says_so():
    ax = plot.tags(neotag.describe(PROBLEM), max_tags=1, ax=new_axes())
    assert ticks(ax.xaxis) == ["x", "y"]
    assert "2 of 3" in ax.get_xlabel()
    many = make_cover([[at] for at in range(5000)], range(5000))
    assert "64 largest of 5,000" in plot.intersections(many, ax=new_axes()).get_ylabel()


def test_32_clusters_have_labels_that_do_not_collide():
    tags = {item: [f"a tag of some length {item}"] for item in range(160)}
    problem = neotag.DescriptionProblem.from_tags(tags, [range(5 * c, 5 * c + 5) for c in range(32)])
    ax = plot.tags(neotag.describe(problem), ax=new_axes(11, 7))
    ax.figure.draw_without_rendering()
    for axis, count in ((ax.xaxis, 64), (ax.yaxis, 32)):
        boxes = [label.get_window_extent() for label in axis.get_ticklabels()]
        assert len(boxes) == count
        assert not any(one.overlaps(other) for one, other in pairwise(boxes))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_tags_and_cluster_names_stay_text():
    texts = [*AWKWARD, "bell\a"]
    result = neotag.describe(
        neotag.DescriptionProblem.from_tags({t: [t] for t in texts}, {t: [t] for t in texts})
    )
    drawn = drawn_texts(plot.tags(result, ax=new_axes()))
    assert {*AWKWARD, *(f"{name} (1)" for name in AWKWARD), "bell\\x07"} <= set(drawn)
    ax = new_axes()
    ax.figure.set_layout_engine("none")
    with matplotlib.rc_context({"text.usetex": True}):
        plot.tags(result, ax=ax)
        assert not any(label.get_usetex() for label in ax.get_xticklabels() + ax.get_yticklabels())


def test_matrices_share_an_order_and_a_scale():
    factor = np.array([[3, 0], [0, 1], [2, 0], [0, 0], [1, 0]])
    full = make_relaxation(factor, "abcde", matrix=factor @ factor.T, isolated=("d",))
    ax = plot.matrix(full, make_relaxation(factor[::-1], "edcba", isolated=("d",)), ax=new_axes())
    left, right = ax.images
    assert left.get_array().tolist() == [[9, 6, 3, 0], [6, 4, 2, 0], [3, 2, 1, 0], [0, 0, 0, 1]]
    assert right.get_array().tolist() == left.get_array().tolist()
    assert left.norm is right.norm


def test_a_large_matrix_is_averaged_without_being_formed():
    factor = np.random.default_rng(0).random((20_000, 4))
    relaxation, ax = make_relaxation(factor), new_axes()
    tracemalloc.start()
    cells = plot.matrix(relaxation, ax=ax).images[0].get_array()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert cells.shape == (400, 400)
    assert cells.mean() == pytest.approx((factor.mean(axis=0) ** 2).sum())


def test_convergence_draws_histories_and_levels():
    history = (Checkpoint(10, -3.0, 0.1), Checkpoint(20, -2.1, 1e-4), Checkpoint(21, -2.0, 0.0))
    runs = (make_relaxation([[1]], history=history), make_relaxation([[1]], objective=-2.05))
    ax = plot.convergence(*runs, names=["_mine", "$sdp$"], ax=new_axes())
    assert [list(line.get_ydata()) for line in ax.lines] == [[-3, -2.1, -2], [-2.05, -2.05]]
    assert {"_mine", "$sdp$"} <= set(drawn_texts(ax))
    ax = plot.convergence(runs[0], show="violation", ax=new_axes())
    assert (ax.get_yscale(), list(ax.lines[0].get_ydata())) == ("log", [0.1, 1e-4])


def test_the_tradeoff_tells_proven_points_from_others():
    curve = neotag.tradeoff(PROBLEM, budgets=[1, 2, 3])
    ax = plot.tradeoff(curve, ax=new_axes())
    assert ax.lines[0].get_xydata() == pytest.approx(np.array([[1, 3 / 6], [2, 4 / 6], [3, 5 / 6]]))
    assert not ax.collections
    ax = plot.tradeoff([curve[0], replace(curve[1], status=neotag.Status.FEASIBLE, bound=0)], ax=new_axes())
    assert [list(line.get_xdata()) for line in ax.lines[1:]] == [[1], [2]]
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == 1


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.tags(COVER), "describe or explain"),
        (lambda: plot.tags(neotag.describe(PROBLEM, neotag.Basic())), "status is infeasible"),
        (lambda: plot.tags(neotag.describe(PROBLEM, neotag.Budgeted(0))), "every descriptor is empty"),
        (lambda: plot.tags(neotag.describe(PROBLEM), max_tags=0), "at least 1"),
        (lambda: plot.convergence(COVER), "no history"),
        (lambda: plot.convergence(COVER, show="time"), "'objective' or 'violation'"),
        (lambda: plot.matrix(COVER), "results of relax"),
        (lambda: plot.matrix(make_relaxation([[1]]), names=["a", "b"]), "one name for each"),
        (lambda: plot.matrix(make_relaxation([[1], [1]]), make_relaxation([[1]])), "another relaxation"),
        (lambda: plot.tradeoff(COVER), "list of descriptions"),
    ],
)
def test_refusals(draw, message):
    with pytest.raises(neotag.InputError, match=message):
        draw()
