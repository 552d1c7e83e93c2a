"""Profiles, against SciPy's Mann-Whitney test and pandas' means and medians."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import sparse, stats

import neotag
from neotag import ClusteringProblem, InputError, NeotagWarning

pytestmark = pytest.mark.filterwarnings("ignore:The p-values hold only")

BIRDS = pd.DataFrame(
    {
        "id": list("abcdef"),
        "mass": [3.1, 3.4, 3.3, 5.9, 6.2, np.nan],
        "island": ["Dream", "Dream", None, "Biscoe", "Biscoe", "Dream"],
        "ringed": ["yes", "no", "yes", "no", "yes", "no"],
        "kind": ["small"] * 3 + ["large"] * 3,
    }
)
TAGS = {"a": ["x", "y"], "b": ["x"], "c": ["y"], "d": ["z"]}


def awkward_numbers(seed):
    """Ties, zeros, negative numbers and gaps; and clusters that overlap and leave items out."""
    generator = np.random.default_rng(seed)
    values = (generator.normal(size=(50, 4)) * [1, 3, 10, 1e6]).round(1) * (generator.random((50, 4)) < 0.7)
    values[:, 0] = np.abs(values[:, 0].round())
    return values, generator.random((50, 3)) < 0.3, generator.random((50, 4)) < 0.1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("form", ["table", "array", "sparse", "sparse frame"])
def test_every_figure_agrees_with_scipy(seed, form):
    values, members, gaps = awkward_numbers(seed)
    if "sparse" not in form:
        values[gaps] = np.nan
    frame = pd.DataFrame(values, columns=list("pqrs"))
    data = {
        "table": frame,
        "array": values,
        "sparse": sparse.csr_matrix(values),
        "sparse frame": frame.astype(pd.SparseDtype(float, 0)),
    }[form]
    names = {"features": list(frame)} if form in ("array", "sparse") else {}
    found = neotag.profile(members, data, p_values=True, **names)
    medians = neotag.profile(members, data, median=True, **names)
    assert len(found) == 12
    for row, middle in zip(found.itertuples(), medians.itertuples(), strict=True):
        holds = members[:, int(row.cluster)]
        inside, outside = frame[row.feature][holds].dropna(), frame[row.feature][~holds].dropna()
        test = stats.mannwhitneyu(inside, outside, method="asymptotic")
        assert row.auc == pytest.approx(test.statistic / len(inside) / len(outside))
        assert row.p_value == pytest.approx(test.pvalue)
        assert (row.inside, row.outside) == pytest.approx((inside.mean(), outside.mean()))
        assert (middle.inside, middle.outside) == pytest.approx((inside.median(), outside.median()))
    assert found["adjusted_p"].to_numpy() == pytest.approx(stats.false_discovery_control(found["p_value"]))
    for _, rows in found.groupby("cluster"):
        assert (rows["auc"] - 0.5).abs().round(9).is_monotonic_decreasing


def test_categories_and_flags_are_shares_of_the_items_with_a_value():
    found = neotag.profile("kind", BIRDS)
    assert list(found.columns) == ["cluster", "feature", "inside", "outside", "auc"]
    large = found[found["cluster"] == "large"].set_index("feature")
    assert list(large.index) == ["mass", "island = Biscoe", "island = Dream", "ringed"]
    assert large.loc["island = Dream", ["inside", "outside"]].tolist() == pytest.approx([1 / 3, 1])
    assert large.loc["ringed", ["inside", "outside", "auc"]].tolist() == pytest.approx([1 / 3, 2 / 3, 1 / 3])


@pytest.mark.parametrize(
    "clusters",
    [
        BIRDS["kind"].tolist(),
        BIRDS["kind"].rename("other"),
        BIRDS.set_index("id")["kind"][::-1],
        {"large": list("def"), "small": list("abc")},
    ],
)
def test_clusters_in_any_form_give_the_same_profile(clusters):
    assert neotag.profile(clusters, BIRDS.drop(columns="kind")).equals(neotag.profile("kind", BIRDS))


def test_tags_in_any_form_give_the_same_profile():
    clusters = {"A": ["a", "b"], "B": ["c", "d"]}
    found = neotag.profile(clusters, TAGS, top=1)
    assert found.to_numpy().tolist() == [["A", "x", 1, 0, 1], ["B", "x", 0, 1, 0]]
    long = pd.DataFrame([(item, tag) for item in TAGS for tag in TAGS[item]], columns=["item", "tag"])
    described = neotag.describe(neotag.DescriptionProblem.from_tags(TAGS, clusters))
    for given, tags in ((clusters, long), (described, TAGS), (list("AABB"), list(TAGS.values()))):
        assert neotag.profile(given, tags, top=1).equals(found)
    with pytest.warns(NeotagWarning, match="1 item missing from the tags as having none: 'e'"):
        assert neotag.profile({"A": ["a", "b", "e"]}, TAGS)["inside"][0] == pytest.approx(2 / 3)


def test_no_p_value_for_the_columns_that_made_the_clusters():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["x", "y", "other"])
    cover = neotag.cluster(ClusteringProblem.from_vectors(noise[["x", "y"]], 2), method="iterative")
    with pytest.warns(NeotagWarning, match="No p-values for 'x', 'y'.*even in pure noise"):
        found = neotag.profile(cover, noise, p_values=True)
    assert set(found.dropna()["feature"]) == {"other"}
    unnamed = neotag.cluster(ClusteringProblem.from_vectors(noise.to_numpy(), 2), method="iterative")
    with pytest.warns(NeotagWarning, match="No p-values: these features made the clusters"):
        assert "p_value" not in neotag.profile(unnamed, noise, p_values=True)
    assert "even in pure noise" in neotag.profile(cover, noise).attrs["notes"][-1]


@pytest.mark.parametrize("shaping", [False, True])
def test_tags_are_tested_unless_they_shaped_a_graphs_clusters(shaping, recwarn):
    graph = nx.barbell_graph(5, 0)
    tags = {node: {"left" if node < 5 else "right"} for node in graph}
    problem = ClusteringProblem.from_graph(graph, 2, objective="communities", tags=tags if shaping else None)
    cover = neotag.cluster(problem, method="iterative")
    assert ("p_value" in neotag.profile(cover, tags, p_values=True)) != shaping


def test_rows_that_a_cover_never_had_are_no_outsiders():
    cover = neotag.cluster(ClusteringProblem.from_vectors([0, 1, 9, 10], 2), method="iterative")
    with pytest.warns(NeotagWarning, match="1 item that the result never had: '4'"):
        found = neotag.profile(cover.with_names({"0": "low"}), {"x": [0, 1, 9, 10, 1000]})
    assert found.iloc[0].tolist() == ["low", "x", 0.5, 9.5, 0]


@pytest.mark.parametrize(
    ("clusters", "options", "message"),
    [
        ({"A": ["nobody"]}, {}, "No id is in both"),
        ({"A": list("abcdef")}, {}, "both inside and outside"),
        ([0, 1], {}, "2 rows for 6 items"),
        ("kind", {"top": 0}, "from 1 up"),
        (None, {}, "no clusters"),
    ],
)
def test_refusals(clusters, options, message):
    with pytest.raises(InputError, match=message):
        neotag.profile(clusters, BIRDS, **options)


def test_the_dots_show_shares_and_means():
    ax = neotag.plot.profile({"A": ["a", "b"], "B": ["c", "d"]}, TAGS, top=1, ax=Figure().subplots())
    dots = ax.collections[0]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["x", "z"]
    assert (dots.get_sizes() / dots.get_sizes().max()).tolist() == [1, 0, 0, 0.5]
    assert dots.get_array().tolist() == [1, 0, 0, 1]


def test_the_table_alone_can_be_drawn():
    ax = neotag.plot.profile(neotag.profile("kind", BIRDS), top=1, ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()] == ["mass", "island = Dream"]
    areas = ax.collections[0].get_sizes()
    assert areas / areas.max() == pytest.approx([1, 1 / 6, 0, 5 / 6])


def test_the_command_prints_and_saves(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    BIRDS.rename(columns={"mass": "=mass_%"}).to_csv("birds.csv", index=False)
    data = ("--table", "birds.csv", "--cluster-column", "kind")
    shown = cli("profile", *data, "-o", "p.csv", "--plot", "dots.svg")
    assert "large =mass_% 6.05 3.267 1.000 island = Biscoe 66.7% 0.0% 0.833" in " ".join(shown.out.split())
    assert "No p-values" in shown.out
    assert Path("p.csv").read_text().splitlines()[1].startswith("large,'=mass_%,6.05")
    assert "<svg" in Path("dots.svg").read_text()
    assert len(cli("profile", *data, "--json").json["rows"]) == 8
    cli("describe", *data, "-o", "paper.tex")
    assert Path("paper.tex").read_text().count(r"\begin{table}") == 2
    assert r"=mass\_\% & 6.05" in " ".join(Path("paper.tex").read_text().split())
    cli("cluster", *data, "-k", 2, "--method", "iterative", "-o", "r.json")
    assert cli("report", "r.json", *data).code == 0
    assert "island = Biscoe" in Path("r.html").read_text().partition("What sets each cluster apart")[2]
    tested = cli("profile", *data, "--clusters", "r.json", "--p-values")
    assert "these features made the clusters" in tested.err
