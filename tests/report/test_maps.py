from itertools import combinations

import matplotlib
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from sklearn.metrics import silhouette_score

import neotag
from neotag import plot
from neotag.drawing import colours, layout, projection
from neotag.problems.encoding import table_vectors
from tests.drawing import AWKWARD, drawn_texts, make_cover, make_explanation, new_axes

LINE = {node: (node, node % 2) for node in range(6)}
COVER = make_cover([[0, 1, 2], [2, 3, 4]], range(6))


def marks(ax):
    """The points of each kind of mark."""
    return {each.get_gid(): each.get_offsets().tolist() for each in ax.collections if each.get_gid()}


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_members_overlap_and_outliers_get_their_own_marks():
    ax = new_axes()
    assert plot.graph(COVER, nx.path_graph(6), positions=LINE, ax=ax) is ax
    assert marks(ax) == {
        "cluster-0": [[0, 0], [1, 1]],
        "cluster-1": [[3, 1], [4, 0]],
        **dict.fromkeys(("shared", "slice-0-of-2", "slice-1-of-2"), [[2, 0]]),  # noqa: RUF024
        "outliers": [[5, 1]],
    }
    assert legend(ax) == ["0 (3)", "1 (3)", "in several clusters (1)", "in no cluster (1)"]
    assert len(ax.collections[0].get_segments()) == 5


def test_highlight_greys_the_other_clusters():
    ax = plot.graph(COVER, nx.path_graph(6), positions=LINE, highlight=["1"], ax=new_axes())
    assert marks(ax)["others"] == [[0, 0], [1, 1]]
    assert legend(ax)[:2] == ["1 (3)", "1 other cluster"]


def test_ids_match_by_spelling_in_any_order():
    vectors = {str(node): LINE[node] for node in reversed(LINE)}
    assert marks(plot.scatter(COVER, vectors, ax=new_axes()))["outliers"] == [[5, 1]]


def test_bare_rows_are_in_the_order_of_the_items():
    cover = make_cover([["b"], ["a"]], "bac")
    assert marks(plot.scatter(cover, np.array([[1, 2], [3, 4], [5, 6]]), ax=new_axes()))["cluster-1"] == [
        [3, 4]
    ]


@pytest.mark.parametrize("form", ["dense", "sparse", "kernel"])
def test_points_in_a_plane_keep_their_distances(form):
    random = np.random.default_rng(0)
    flat = random.normal(size=(12, 2)) @ random.normal(size=(2, 5)) + 3
    data = {
        "dense": flat,
        "sparse": sparse.csr_array(flat),
        "kernel": neotag.ClusteringProblem.from_kernel(flat @ flat.T, 1),
    }[form]
    ax = plot.scatter(make_cover([range(12)], range(12)), data, ax=new_axes())
    assert pdist(marks(ax)["cluster-0"]) == pytest.approx(pdist(flat), rel=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [np.ones((6, 4)), np.arange(6), 1e8 * np.eye(6), 1e-8 * np.eye(6)])
def test_odd_vectors(values):
    ax = plot.scatter(COVER, values, labels=True, ax=new_axes())
    assert np.isfinite(marks(ax)["cluster-0"]).all()
    assert "0 (3)" in drawn_texts(ax)


@pytest.mark.parametrize("nodes", [15, 300])
def test_the_layout_finds_planted_groups_and_repeats(nodes):
    graph = nx.planted_partition_graph(4, nodes, 9 / nodes, 0.1 / nodes, seed=1)
    adjacency = nx.to_scipy_sparse_array(graph, nodelist=range(4 * nodes))
    points, group = layout.graph_layout(adjacency, 0), np.arange(4 * nodes) // nodes
    nearest = KDTree(points).query(points, [2])[1].ravel()
    assert (group[nearest] == group).mean() > 0.9
    assert np.array_equal(points, layout.graph_layout(adjacency, 0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "graph",
    [
        nx.path_graph(2),
        nx.complete_graph(5),
        nx.star_graph(200),
        nx.Graph([(2 * at, 2 * at + 1) for at in range(5)]),
        nx.Graph([(2 * at, 2 * at + 1) for at in range(100)]),
    ],
)
def test_odd_graphs_get_distinct_places(graph):
    places = marks(plot.graph(make_cover([graph], graph), graph, ax=new_axes()))["cluster-0"]
    assert np.isfinite(places).all()
    assert pdist(places).min() > 1e-3 * pdist(places).max()


def test_a_giant_beside_31_tiny_clusters_stays_legible():
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    tiny = KDTree(points).query(points[:31], 8)[1].tolist()
    ax = plot.scatter(make_cover([range(19_990), *tiny], range(20_000)), points, ax=new_axes(8.4, 5.3))
    ax.figure.draw_without_rendering()
    assert len({(each.get_color(), each.get_marker()) for each in ax.get_legend().legend_handles[:32]}) == 32
    assert sum(map(len, marks(ax).values())) == 20_000
    assert {f"shared-{cluster}" for cluster in range(1, 32)} <= set(marks(ax))
    assert sorted(int(text.get_text()) for text in ax.texts) == list(range(32))
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    for box in [*boxes, ax.get_legend().get_window_extent()]:
        assert all(ax.figure.bbox.contains(*corner) for corner in box.corners())


@pytest.mark.filterwarnings("ignore:Glyph")
def test_ids_and_tags_stay_text():
    result = make_explanation(make_cover([[each] for each in AWKWARD], AWKWARD), {t: [t] for t in AWKWARD})
    ax = plot.graph(result, nx.cycle_graph(AWKWARD), ax=new_axes())
    assert {*AWKWARD, *(f"{at} (1): {tag}" for at, tag in enumerate(AWKWARD))} <= set(drawn_texts(ax))


def test_without_axes_a_figure_is_made():
    matplotlib.use("agg")
    from matplotlib import pyplot

    ax = plot.scatter(COVER, LINE)
    assert ax.figure is pyplot.gcf()
    pyplot.close(ax.figure)


def test_the_legend_fits_a_figure_without_a_layout_engine():
    ax = plot.scatter(COVER, LINE, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.bbox.x1 < ax.get_legend().get_window_extent().x0
    assert ax.get_legend().get_window_extent().x1 < ax.figure.bbox.x1


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.graph(COVER, nx.path_graph(4)), "2 items missing from the graph: '4', '5'"),
        (lambda: plot.graph(nx.path_graph(6), COVER), "result of cluster or explain"),
        (lambda: plot.graph(COVER, "edges.csv"), "read_graph"),
        (lambda: plot.graph(COVER, nx.path_graph(6), positions=[1, 2]), "two finite numbers"),
        (lambda: plot.graph(COVER, neotag.ClusteringProblem.from_vectors(LINE, 2)), "plot.scatter"),
        (lambda: plot.scatter(COVER, nx.path_graph(6)), "plot.graph"),
        (lambda: plot.scatter(COVER, LINE, highlight=[2]), "from 0 to 1"),
        (lambda: plot.scatter(COVER, LINE, ax=[new_axes()]), "one Matplotlib Axes"),
        (lambda: layout.graph_layout(sparse.csr_array((300_001, 300_001)), 0), "limit of 300,000"),
    ],
)
def test_refusals(draw, message):
    with pytest.raises(neotag.InputError, match=message):
        draw()


@pytest.mark.parametrize("seed", range(8))
def test_neighbours_share_a_colour_only_when_none_is_free(seed):
    k = (21, 25, 32, 60)[seed % 4]
    ties = nx.gnp_random_graph(k, 0.1 if seed < 4 else 0.5, seed=seed)
    ties.add_edge(0, 9)
    # Each cluster is a tight clump of eight nodes, so only the edges make neighbours.
    clumps = sparse.csr_array(sparse.kron(sparse.eye_array(k), np.ones((8, 1))))
    points = clumps @ np.random.default_rng(seed).random((k, 2))
    chosen = colours.of_clusters(clumps, points, clumps @ nx.to_scipy_sparse_array(ties) @ clumps.T)
    for cluster in ties:
        around = {chosen[other] for other in ties[cluster]}
        assert chosen[cluster] not in around or len(around) == 20


@pytest.mark.parametrize("k", [6, 7, 20])
def test_up_to_twenty_clusters_differ_in_colour(k):
    cover = make_cover([[at] for at in range(k)], range(k))
    ax = plot.scatter(cover, np.arange(k), ax=new_axes())
    assert len({each.get_color() for each in ax.get_legend().legend_handles}) == k


def corners_of_a_simplex(k, size):
    """Clusters that are all equally far apart, which no plane can show."""
    points = np.eye(k).repeat(size, axis=0) + np.random.default_rng(0).normal(0, 0.12, (k * size, k))
    return points, make_cover(np.arange(k * size).reshape(k, size).tolist(), range(k * size))


@pytest.mark.parametrize("landmarks", [10_000, 300])
def test_the_map_separates_clusters_that_the_components_mix(landmarks, monkeypatch):
    monkeypatch.setattr(projection, "_LANDMARKS", landmarks)
    points, cover = corners_of_a_simplex(15, 40)

    def silhouette(**options):
        drawn = marks(plot.scatter(cover, points, ax=new_axes(), **options))
        places = np.vstack([drawn[f"cluster-{at}"] for at in range(15)])
        return silhouette_score(places, np.arange(15).repeat(40))

    assert silhouette(projection="pca") < 0.2
    assert silhouette() > 0.6


def test_a_table_is_drawn_as_it_was_clustered():
    table = pd.DataFrame({"mass": [1e3, 2e3, 8e3, 9e3], "age": [1.5, 3, 2, 5], "kind": list("aabb")})
    problem = neotag.ClusteringProblem.from_vectors(table_vectors(table), 2)
    cover = neotag.cluster(problem, method="iterative", bound=False)
    expected = marks(plot.scatter(cover, problem, ax=new_axes()))["cluster-0"]
    assert np.allclose(marks(plot.scatter(cover, table, ax=new_axes()))["cluster-0"], expected)
    ax = plot.scatter(cover, table_vectors(table[["mass", "age"]]), ax=new_axes())
    assert (ax.get_xlabel(), marks(ax)["cluster-0"]) == ("mass", [[1e3, 1.5], [2e3, 3]])


def test_the_components_stay_where_they_show_the_clusters():
    points, cover = corners_of_a_simplex(3, 40)
    assert plot.scatter(cover, points, ax=new_axes()).get_xlabel().startswith("principal component 1")


@pytest.mark.parametrize("draw", ["graph", "scatter"])
def test_the_result_and_the_data_in_the_wrong_order(draw):
    points = [[0.0], [1.0], [5.0]]
    cover = neotag.cluster(neotag.ClusteringProblem.from_vectors(points, 2), method="iterative", bound=False)
    with pytest.raises(neotag.InputError, match="comes first"):
        getattr(neotag.plot, draw)(points, cover)
