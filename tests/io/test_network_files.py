"""Corners of the graph and set formats, where a file could be misread without a sign."""

import networkx as nx
import pytest

import neotag
from neotag import read_clusters, read_graph
from tests.io.files import edges_of, noted, refusal, write

NETWORK = '*Network river\n*Vertices 3\n1 "moss"\n2 "mayfly"\n3 "trout"\n*Arcs\n1 2\n2 3\n'
LEVELS = "*Partition level\n*Vertices 3\n7\n8\n8\n"
MASSES = "*Vector mass\n*Vertices 3\n0.5\n1\n90\n"


@pytest.mark.parametrize(
    "parts", [(LEVELS, NETWORK, MASSES), (MASSES, LEVELS, NETWORK), (NETWORK, LEVELS, MASSES)]
)
def test_pajek_sections_may_come_in_any_order(tmp_path, parts):
    graph = read_graph(write(tmp_path, "a.paj", "\n".join(parts)))
    assert edges_of(graph) == {("mayfly", "moss"): 1, ("mayfly", "trout"): 1}
    assert graph.attributes == {"level": ("7", "8", "8"), "mass": ("0.5", "1", "90")}


def test_pajek_partitions_of_one_name_are_both_kept(tmp_path):
    graph = read_graph(write(tmp_path, "a.paj", LEVELS + NETWORK + LEVELS.replace("7", "9")))
    assert graph.attributes == {"level": ("7", "8", "8"), "level 2": ("9", "8", "8")}


def test_a_second_pajek_network_is_refused_also_after_a_partition(tmp_path):
    assert "second network" in refusal(read_graph, write(tmp_path, "a.paj", NETWORK + LEVELS + NETWORK))


def gexf(edges, default="undirected"):
    declared = '<attributes class="edge"><attribute id="weight" title="Strength"/></attributes>'
    return f'<gexf><graph defaultedgetype="{default}">{declared}<edges>{edges}</edges></graph></gexf>'


def graphml(default):
    edge = '<edge source="{}" target="{}"><data key="weight">{}</data></edge>'.format
    return f'<graphml><graph edgedefault="{default}">{edge(1, 2, 4)}{edge(2, 1, 5)}</graph></graphml>'


def gml(directed):
    edges = "edge [ source 1 target 2 weight 4 ] edge [ source 2 target 1 weight 5 ]"
    return f"graph [ directed {directed} node [ id 1 ] node [ id 2 ] {edges} ]"


BOTH_WAYS = '<edge source="1" target="2" weight="4"/><edge source="2" target="1" weight="5"/>'


@pytest.mark.parametrize(
    ("name", "text", "weight"),
    [
        ("a.net", "*Vertices 2\n*Edges\n1 2 4\n2 1 5\n", 9),
        ("a.net", "*Vertices 2\n*Arcs\n1 2 4\n2 1 5\n", 5),
        ("a.net", "*Vertices 2\n*Edges\n1 2 4\n*Arcs\n2 1 5\n", 9),
        ("a.net", "*Vertices 2\n*Edges\n1 2 4\n*Arcs\n1 2 5\n", 9),
        ("a.lgl", "# 1\n2 4\n# 2\n1 5\n", 9),
        ("a.gml", gml(0), 9),
        ("a.gml", gml(1), 5),
        ("a.graphml", graphml("undirected"), 9),
        ("a.graphml", graphml("directed"), 5),
        ("a.gexf", gexf(BOTH_WAYS), 9),
        ("a.gexf", gexf(BOTH_WAYS, "directed"), 5),
    ],
)
def test_parallel_edges_add_up_and_opposite_arcs_do_not(tmp_path, name, text, weight):
    assert edges_of(read_graph(write(tmp_path, name, text))) == {("1", "2"): weight}


def changing(*weights):
    values = "".join(
        f'<attvalue for="weight" value="{each}" start="{at}"/>' for at, each in enumerate(weights)
    )
    return gexf(f'<edge source="a" target="b" weight="1"><attvalues>{values}</attvalues></edge>')


def test_a_weight_that_changes_over_time_counts_as_its_mean(tmp_path):
    path = write(tmp_path, "a.gexf", changing(2, 3, 7))
    assert edges_of(read_graph(path)) == {("a", "b"): 4}
    assert noted(read_graph(path), "mean weight of 1 edge")
    assert edges_of(read_graph(path, weight=None)) == {("a", "b"): 1}


@pytest.mark.parametrize(("bad", "fault"), [("much", "'much', not a number"), ("inf", "infinite")])
def test_a_mean_hides_no_bad_weight(tmp_path, bad, fault):
    assert fault in refusal(read_graph, write(tmp_path, "a.gexf", changing(5, bad)))


@pytest.mark.parametrize(
    "text",
    [
        "coordinate pattern symmetric\n% 3 3 2\n2 1\n3 2\n",
        "coordinate real general\n2 1 1\n3 2 5\n3 1 5\n",
        "coordinate real general\n% 0 0 0\n",
        "array real general\n0\n1\n1\n0\n",
    ],
)
def test_a_missing_size_line_is_named(tmp_path, text):
    path = write(tmp_path, "a.mtx", f"%%MatrixMarket matrix {text}")
    assert "size line is missing" in refusal(read_graph, path)


def test_gene_sets_are_plain_tabs(tmp_path):
    text = '# a comment\nup\t"very" high\tA\tB\t\n3" end\t\tB\n% in\tna\tC\n#2\tna\tD\n"a, b"\t"na"\t"E"\n'
    sets = read_clusters(write(tmp_path, "a.gmt", text))
    assert sets == {"up": ("A", "B"), '3" end': ("B",), "% in": ("C",), "#2": ("D",), "a, b": ("E",)}


def test_a_tabbed_sif_file_is_plain_tabs_too(tmp_path):
    graph = read_graph(write(tmp_path, "a.sif", 'a\tpp\t"big" b\n%c\tpp\ta\n'))
    assert graph.ids == ("a", '"big" b', "%c")


@pytest.mark.parametrize("suffix", [".gexf", ".graphml"])
def test_a_saved_graph_can_be_clustered_and_saved_again(tmp_path, suffix):
    graph = nx.ring_of_cliques(3, 4)
    for k in (2, 3):
        cover = neotag.cluster(neotag.ClusteringProblem.from_graph(graph, k), method="iterative", bound=False)
        neotag.save(cover, tmp_path / f"{k}{suffix}", graph=graph)
        graph = read_graph(tmp_path / f"{k}{suffix}")
    assert set(graph.attributes["clusters"]) == {"0", "1", "2"}
    assert set(graph.attributes["memberships"]) == {"1"}
