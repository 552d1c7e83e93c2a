from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_hex

import neotag
from tests.drawing import make_cover, new_axes

TIES = nx.path_graph(7)
TIES.add_edges_from([(0, 2), (4, 6)])
TIES.add_node("alone")
COVER = replace(
    make_cover([[0, 1, 2, 3], [3, 4, 5]], range(7)), strengths=((1.0, 1.0, 0.9, 0.4), (0.6, 0.7, 0.5))
)


def saved(cover, graph, path):
    """The nodes' attributes, with the colour and the position of either format under the same keys."""
    neotag.save(cover, path, graph=graph)
    if path.suffix == ".graphml":
        return dict(nx.read_graphml(path).nodes(data=True))
    nodes = dict(nx.read_gexf(path).nodes(data=True))
    return {
        name: node | node["viz"]["color"] | node["viz"].get("position", {}) for name, node in nodes.items()
    }


@pytest.mark.parametrize("suffix", [".gexf", ".graphml"])
def test_the_file_holds_the_picture_that_the_plot_draws(suffix, tmp_path):
    nodes = saved(COVER.with_names(["west", "east"]), TIES, tmp_path / f"a{suffix}")
    assert [node["main_cluster"] for node in nodes.values()] == [*3 * ["west"], *3 * ["east"], "", ""]
    assert [node["strength"] for node in nodes.values()] == [1, 1, 0.9, 0.6, 0.7, 0.5, 0, 0]
    drawn = {each.get_gid(): each for each in neotag.plot.graph(COVER, TIES, ax=new_axes()).collections}
    for cluster, member in enumerate("04"):
        colour = to_hex([nodes[member][channel] / 255 for channel in "rgb"])
        assert colour == to_hex(drawn[f"cluster-{cluster}"].get_facecolor()[0])
    places = np.array([[node["x"], node["y"]] for node in nodes.values()])
    plotted = np.vstack([drawn[f"cluster-{cluster}"].get_offsets() for cluster in (0, 1)])
    assert np.corrcoef(places[[0, 1, 2, 4, 5]].ravel(), plotted.ravel())[0, 1] > 0.9999
    assert places[-1, 1] < places[:-1, 1].min()
    assert neotag.read_clusters(tmp_path / f"a{suffix}") == {"west": tuple("0123"), "east": tuple("345")}


@pytest.mark.parametrize("suffix", [".gexf", ".graphml"])
def test_the_users_own_positions_and_attributes_are_kept(suffix, tmp_path):
    ties = nx.barbell_graph(3, 1)
    for node, attributes in ties.nodes(data=True):
        attributes.update(x=node + 0.5, y=-2.0, strength="high")
    node = saved(COVER, ties, tmp_path / f"a{suffix}")["2"]
    assert (node["x"], node["y"], node["strength_"], node["strength"]) == (2.5, -2, "high", 0.9)
    again = saved(COVER, neotag.read_graph(tmp_path / f"a{suffix}"), tmp_path / f"b{suffix}")["2"]
    assert (again["strength_"], again["strength"]) == ("high", 0.9)


def test_without_a_graph_the_items_have_colours_only(tmp_path):
    node = saved(COVER, None, tmp_path / "a.graphml")["0"]
    assert node["color"] == "#56B4E9"
    assert "x" not in node
