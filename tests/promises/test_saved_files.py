"""What users saved with each release opens whole. tests/io/test_version_1.py holds the JSON format."""

import csv
import json
import shutil

import networkx as nx
import openpyxl
import pandas as pd
import pytest

import neotag
from tests.promises.frozen import RELEASES, differences, each_entry, wrongly_claimed

RESULTS = [path for release in RELEASES for path in sorted(release.glob("files/*.json"))]


def saved_as(*suffixes):
    """The results that a release saved with these suffixes."""
    copies = [path.with_suffix(suffix) for path in RESULTS for suffix in suffixes]
    return [path for path in copies if path.exists()]


def short_name(path):
    return f"{path.parents[1].name}-{path.name}"


def saved_json(path):
    return json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("path", RESULTS, ids=short_name)
def test_results_load_whole(path):
    saved = saved_json(path)
    assert list(differences(neotag.load(path).to_dict(), saved, free=wrongly_claimed(saved))) == []


@pytest.mark.parametrize("suffix", [".json", ".csv", ".xlsx"])
@pytest.mark.parametrize(("release", "stem", "expected"), each_entry("clusters.json"))
def test_clusters_are_read_back(release, stem, expected, suffix):
    clusters = neotag.read_clusters(release / "files" / f"{stem}{suffix}")
    assert {name: sorted(ids) for name, ids in clusters.items()} == expected


def columns(path):
    """Each sheet's columns by their headings."""
    if path.suffix == ".csv":
        sheets = {"result": csv.reader(path.read_text(encoding="utf-8").splitlines())}
    else:
        sheets = {sheet.title: sheet.values for sheet in openpyxl.load_workbook(path)}
    found = {title: {c[0]: list(c[1:]) for c in zip(*rows, strict=True)} for title, rows in sheets.items()}
    if "run" in found:
        found["run"] = dict(zip(*found["run"].values(), strict=True))
    return found


@pytest.mark.parametrize("path", saved_as(".csv", ".xlsx"), ids=short_name)
def test_tables_keep_their_columns(path, tmp_path):
    again = tmp_path / path.name
    neotag.save(neotag.load(path.with_suffix(".json")), again)
    # The column "members" is a few examples for the eye. The sheet "result" lists them all.
    free = {"members"} | wrongly_claimed(saved_json(path))
    assert list(differences(columns(again), columns(path), free=free)) == []


def nodes_and_edges(path):
    graph = nx.read_gexf(path) if path.suffix == ".gexf" else nx.read_graphml(path)
    edges = {" ".join(sorted(ends)): weight for *ends, weight in graph.edges(data="weight")}
    return {"nodes": dict(graph.nodes(data=True)), "edges": edges}


@pytest.mark.parametrize("path", saved_as(".gexf", ".graphml"), ids=short_name)
def test_graphs_keep_their_attributes(path, tmp_path):
    again = tmp_path / path.name
    graph = neotag.read_graph(path.with_name("edges.csv"))
    neotag.save(neotag.load(path.with_suffix(".json")), again, graph=graph)
    assert list(differences(nodes_and_edges(again), nodes_and_edges(path), free=())) == []


@pytest.mark.parametrize(
    "runs", [folder for release in RELEASES for folder in release.glob("files/*-runs")], ids=short_name
)
def test_the_runs_of_a_sweep_still_give_its_summary(runs, monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(runs, tmp_path / "runs"))
    summary = neotag.stability(pd.read_csv("runs.csv")).to_dict("list")
    assert list(differences(summary, pd.read_csv("stability.csv").to_dict("list"))) == []
