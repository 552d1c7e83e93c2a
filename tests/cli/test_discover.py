"""`discover`, in Python and on the command line."""

import shlex

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import neotag
from neotag.discovery.amounts import overlap_marks_borders

QUICK = {"cluster_options": {"method": "iterative", "bound": False}}


def chosen(found):
    return {choice.name: choice.value for choice in found.choices}


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Eight cliques in a ring. Their tags join them in two halves, which the edges alone would not."""
    monkeypatch.chdir(tmp_path)
    graph = nx.ring_of_cliques(8, 6)
    nx.to_pandas_edgelist(graph).to_csv("my edges.csv", index=False)
    tags = [(node, tag) for node in graph for tag in ("west" if 6 <= node < 30 else "east", f"n{node % 2}")]
    pd.DataFrame(tags, columns=["item", "tag"]).to_csv("tags.csv", index=False)
    rng, kind = np.random.default_rng(0), np.arange(60) % 3
    birds = {"mass": 1000 * kind + rng.normal(0, 60, 60), "wing": (kind == 1) + rng.normal(0, 0.1, 60)}
    pd.DataFrame(birds | {"home": np.array(["sea", "sea", "wood"])[kind]}).to_csv("birds.csv", index=False)


@pytest.mark.parametrize(
    "flags",
    [
        "--graph 'my edges.csv' --tags tags.csv -k 2 --max-rules 1 --seed 3",
        "--graph 'my edges.csv' --tags tags.csv --no-use-tags --overlap 0.1 --unweighted",
        "--graph 'my edges.csv'",
        "--table birds.csv",
    ],
)
def test_the_printed_command_gives_the_same_result_and_it_verifies(cli, files, flags):
    flags = shlex.split(flags)
    found = cli("discover", *flags, "--method", "iterative", "--no-bound", "--json", "-o", "found.json").json
    again = cli(*shlex.split(found["command"])[1:], "--json").json
    if found["description"] is not None:
        assert found.keys() == again.keys()
        assert found["description"]["descriptors"] == again["description"]["descriptors"]
    for key in ("clusters", "objective", "parameters", "input_hash"):
        assert found["clustering"][key] == again.get("clustering", again)[key]
    assert cli("verify", "found.json", *flags[: 4 if "--tags" in flags else 2]).code == 0


@pytest.mark.parametrize("command", ["discover", "explain -k 3"])
@pytest.mark.parametrize("output", ["r.json", "r.csv", "r.xlsx", "r.md"])
def test_contradictory_constraints_are_named_and_exit_with_3(cli, files, command, output):
    links = "--must-link 1 2 --must-link 2 3 --cannot-link 1 3"
    done = cli(*shlex.split(f"{command} --table birds.csv {links} --outliers 0 -o {output}"))
    assert done.code == 3
    assert done.err.count("must be in the same") == 2
    assert "may not share" in done.err


def test_a_discovery_without_clusters_can_be_shown_saved_and_checked(tmp_path):
    graph, tags = nx.ring_of_cliques(3, 4), {node: [node // 4] for node in range(12)}
    links = [neotag.MustLink(0, 1), neotag.CannotLink(0, 1)]
    found = neotag.discover(graph, tags, outliers=0, constraints=links)
    assert found.status == "infeasible"
    assert "may not share" in str(found)
    assert "infeasible" in found._repr_html_()
    assert found.summary().empty
    assert found.to_frame().empty
    neotag.save(found, tmp_path / "found.json")
    assert neotag.load(tmp_path / "found.json") == found
    assert "may not share" in neotag.write_report(found, tmp_path / "found.html").read_text("utf-8")


def test_tags_shape_the_clusters_only_if_they_help(files):
    graph = neotag.read_graph("my edges.csv")
    by_edges = set(neotag.discover(graph, k=2, **QUICK).clustering.clusters[0])
    halves = [{node for node in graph.ids if start <= int(node) < start + 24} for start in (6, 12)]
    west = next(half for half in halves if half not in (by_edges, set(graph.ids) - by_edges))
    found = neotag.discover(graph, {node: [str(node in west)] for node in graph.ids}, k=2, **QUICK)
    assert west in map(set, found.clustering.clusters)
    assert any("not independent evidence" in note for note in found.notes)
    found = neotag.discover(graph, {node: [int(node) % 6] for node in graph.ids}, k=2, **QUICK)
    assert chosen(found)["tags"] == "only describe the clusters"
    assert not any("independent" in note for note in found.notes)


def test_a_table_is_scaled_clustered_and_described(files):
    found = neotag.discover(pd.read_csv("birds.csv"), **QUICK)
    assert sorted(map(sorted, found.clustering.clusters)) == [[*range(at, 60, 3)] for at in range(3)]
    assert all(found.description.descriptors.values())


def test_a_table_gets_overlap_only_if_items_lie_between_its_clusters():
    rng = np.random.default_rng(0)
    touching = rng.normal(size=(200, 2)) + np.outer(np.arange(200) % 2, [3.5, 0])
    bridges = neotag.discover(neotag.Vectors(tuple(range(200)), touching), k=2, **QUICK).clustering.bridges
    assert len(bridges) > 5
    assert np.abs(touching[list(bridges), 0] - 1.75).max() < 1
    # Here the cheapest overlap is a copy of the far cluster, with the two touching ones joined.
    points = np.vstack([touching[:80] * [0.6, 0.6], rng.normal(30, 0.1, (120, 2))])
    assert not overlap_marks_borders(points, 3, 0.3)


def test_without_tags_there_is_no_description_and_the_rest_works(files, tmp_path):
    edges = pd.read_csv("my edges.csv")
    found = neotag.discover(edges, truth=[range(6)], **QUICK)
    assert (found.description, chosen(found)["k"]) == (None, "8")
    assert found.clustering.metrics["f1_truth"] == 1
    for name in ("found.json", "found.csv", "found.xlsx"):
        neotag.save(found, name)
    assert neotag.load("found.json") == found
    neotag.write_report(found, "found.html")
    assert "What was chosen" in (tmp_path / "found.html").read_text()


def test_more_clusters_than_communities_in_a_small_dense_graph_are_circles():
    graph = nx.planted_partition_graph(2, 15, 0.7, 0.05, seed=0)
    assert chosen(neotag.discover(graph, k=4, **QUICK))["objective"] == "ncut"
    assert chosen(neotag.discover(graph, k=2, **QUICK))["objective"] != "ncut"


@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.star_graph(5), nx.complete_graph(6)])
def test_graphs_with_nothing_to_find(graph):
    found = neotag.discover(graph, dict.fromkeys(graph, ("same",)), **QUICK)
    assert len(found.clustering.clusters) == 1
    assert any("no community structure" in note for note in found.notes)


def test_a_printed_discovery_joins_rules_with_or_and_scores_them():
    from sklearn.datasets import load_wine

    found = neotag.discover(load_wine(as_frame=True).data)
    rules = [found.description.in_words(name) for name in found.descriptors]
    assert any(") or (" in phrase for phrase in rules)
    assert found.summary()["tags"].tolist() == rules
    printed = " ".join(str(found).split())
    assert all(text in printed for text in (*rules, "precision", found.description.verdict))
