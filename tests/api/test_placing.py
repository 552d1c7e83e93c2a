"""New items get the clusters of a cover of vectors or of a table, by their distances."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import pairwise_distances_argmin

import neotag
from neotag import ClusteringProblem, InputError, NeotagWarning
from neotag.evaluation import centres
from neotag.results import result_from_dict

POINTS = make_blobs(150, 4, centers=3, cluster_std=3, random_state=0)[0] * [1, 1, 1, 50]
SHOPS = pd.DataFrame(
    {
        "shop": [f"s{at}" for at in range(60)],
        "revenue": [f"${value:,.2f}" for value in 9000 + 10 * POINTS[:60, 3]],
        "staff": POINTS[:60, 1],
        "release": ["2.1", "2.10", "beta"] * 20,
        "online": [0, 1] * 30,
    }
)


def saved_cover(problem):
    cover = neotag.cluster(problem, method="iterative", bound=False)
    return result_from_dict(json.loads(json.dumps(cover.to_dict())))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("amounts", [(0, 0), (0.2, 0), (-0.1, 0.1), (0.1, 0.05)])
def test_the_clustered_rows_get_their_own_clusters(form, standardize, amounts):
    cover = saved_cover(ClusteringProblem.from_vectors(form(POINTS), 3, *amounts, standardize=standardize))
    assert (cover.predict(POINTS).to_numpy() == cover.memberships()).all()
    assert (cover.predict(form(POINTS[7:8])).to_numpy() == cover.memberships()[7]).all()
    assert cover.predict(form(POINTS[:1] + 1e4)).to_numpy().any() == (not cover.unassigned)


def test_new_points_go_to_the_nearest_mean_under_the_clusters_names():
    cover = saved_cover(ClusteringProblem.from_vectors(POINTS[:100], 3)).with_names({"0": "big"})
    means = [POINTS[list(members)].mean(axis=0) for members in cover.clusters]
    found = cover.predict(POINTS[100:])
    assert list(found.columns) == ["big", "1", "2"]
    assert (found.to_numpy() == np.eye(3)[pairwise_distances_argmin(POINTS[100:], means)]).all()


def test_a_feature_that_no_clustered_item_had_still_counts():
    padded = sparse.csr_array(np.column_stack([POINTS, np.zeros(150)]))
    cover = saved_cover(ClusteringProblem.from_vectors(padded, 3, -0.1, 0.1))
    member = POINTS[cover.typical[0][0]]
    assert cover.predict([[*member, 0], [*member, 1e4]]).any(axis=1).tolist() == [True, False]


def test_named_features_are_found_in_any_order():
    frame = pd.DataFrame(POINTS, columns=list("abcd"))
    cover = saved_cover(ClusteringProblem.from_vectors(frame, 3))
    assert cover.predict(frame[list("dcba")].assign(remark="new")).equals(cover.predict(POINTS))
    with pytest.raises(InputError, match="lacks 1 column that the result uses: 'c'"):
        cover.predict(frame.drop(columns="c"))
    with pytest.raises(InputError, match="among 4 features, but the new items have 3"):
        cover.predict(POINTS[:, :3])


def test_new_rows_of_a_table_are_encoded_as_the_first_were():
    found = neotag.discover(
        SHOPS,
        k=3,
        overlap=0.1,
        outliers=0.05,
        resamples=0,
        cluster_options={"method": "iterative"},
    )
    cover = result_from_dict(found.to_dict()).clustering
    own = cover.memberships()
    assert (found.predict(SHOPS).to_numpy() == own).all()
    assert (cover.predict(SHOPS.iloc[[4], ::-1]).loc["s4"] == own[4]).all()
    with pytest.warns(NeotagWarning, match="'3.0' in 1 row, never seen"):
        cover.predict(SHOPS.head(1).assign(release="3.0"))


@pytest.mark.parametrize("model", [{"kernel": "rbf", "gamma": 20}, {"objective": "neighbours"}])
def test_without_means_the_nearest_clustered_item_decides(model):
    rings, _ = make_circles(200, factor=0.3, noise=0.03, random_state=0)
    cover = saved_cover(ClusteringProblem.from_vectors(rings[:150], 2, **model))
    with pytest.raises(InputError, match=r"do not lie around their means.*fitted="):
        cover.predict(rings)
    nearest = pairwise_distances_argmin(rings, rings[:150])
    assert (cover.predict(rings, fitted=rings[:150]).to_numpy() == cover.memberships()[nearest]).all()
    with pytest.raises(InputError, match="lacks 50 items"):
        cover.predict(rings, fitted=rings[:100])


def test_means_too_large_to_save_are_made_again(monkeypatch):
    monkeypatch.setattr(centres, "MAX_SAVED_NUMBERS", 5)
    cover = saved_cover(ClusteringProblem.from_vectors(POINTS, 3, 0.1))
    with pytest.raises(InputError, match="too many coordinates"):
        cover.predict(POINTS)
    assert (cover.predict(POINTS, fitted=POINTS).to_numpy() == cover.memberships()).all()


def test_a_cover_that_distances_do_not_give_back_says_so():
    problem = ClusteringProblem.from_vectors([0, 1, 2, 9, 10], 2, constraints=[neotag.MustLink(0, 4)])
    with pytest.warns(NeotagWarning, match="80% of the cover's own items.*constraints"):
        neotag.cluster(problem, method="exact").predict([5])


def test_covers_that_cannot_place_items_say_why():
    with pytest.raises(InputError, match="clusters of a graph"):
        saved_cover(ClusteringProblem.from_graph(nx.barbell_graph(3, 0), 2)).predict(POINTS)
    with pytest.raises(InputError, match="kernel matrix"):
        saved_cover(ClusteringProblem.from_kernel(POINTS @ POINTS.T, 2)).predict(POINTS)
    saved = saved_cover(ClusteringProblem.from_vectors(POINTS, 2)).to_dict()
    with pytest.raises(InputError, match="earlier release"):
        result_from_dict({key: saved[key] for key in saved.keys() - {"space", "centres"}}).predict(POINTS)
    with pytest.raises(InputError, match="damaged: centres"):
        result_from_dict(saved | {"centres": saved["centres"] | {"means": [[0.0]]}})


@pytest.mark.parametrize("kind", ["table", "vectors"])
def test_apply_gives_back_the_cover(kind, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SHOPS.drop(columns=[] if kind == "table" else "release").to_csv("shops.csv", index=False)
    data = (f"--{kind}", "shops.csv")
    cli(
        "cluster",
        *data,
        "-k",
        3,
        "--overlap",
        0.1,
        "--outliers",
        0.05,
        "--method",
        "iterative",
        "-o",
        "r.json",
    )
    cover = json.loads(Path("r.json").read_text())
    found = cli("apply", "r.json", *data, "--clusters", "r.json", "--json").json
    assert list(found["clusters"].values()) == cover["clusters"]
    assert found["unmatched"] == cover["unassigned"]
    assert {score["f1"] for score in found["scores"].values()} == {1}
    assert "no rules to apply" in cli("apply", "r.json", *data, "--by", "rules").err
