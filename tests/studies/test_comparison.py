import signal

import networkx as nx
import numpy as np
import pytest

import neotag
from neotag.studies import contest

TAGS = {"a": ["x"], "b": ["y"], "c": ["x", "z"], "d": ["x"], "e": ["w"], "f": ["w"]}
CLUSTERS = {"one": ["a", "b", "c"], "two": ["d", "e", "f"]}


@pytest.fixture
def barbell():
    return neotag.ClusteringProblem.from_graph(nx.barbell_graph(4, 1), 2, overlap=1 / 9)


@pytest.fixture
def tagged():
    return neotag.DescriptionProblem.from_tags(TAGS, CLUSTERS)


def test_the_relaxed_values_are_those_of_the_published_table():
    problem = neotag.ClusteringProblem.from_graph(nx.les_miserables_graph(), 2, 0.2, weight=None)
    table = neotag.compare(problem, ["sdp", "lowrank", "iterative"]).set_index("method")
    assert table.loc["sdp", "relaxed"] == pytest.approx(-1.937268, abs=2e-5)
    assert table.loc["lowrank", "relaxed"] == pytest.approx(-1.937169, abs=5e-5)
    assert table.loc["lowrank", "gap_to_sdp"] == table.loc["lowrank", "relaxed"] - table.loc["sdp", "relaxed"]
    assert table.loc["lowrank", "certified_gap"] == pytest.approx(9.9e-5 / 1.937, abs=3e-5)
    assert table.loc["iterative", ["relaxed", "violation", "gap_to_sdp"]].isna().all()
    alone = neotag.cluster(problem, method="iterative", refine=True, bound=False)
    assert table.loc["iterative", ["rounded", "refined"]].tolist() == [
        alone.stages["rounded"],
        alone.objective,
    ]
    assert table.loc[table["refined"].idxmin(), "agreement"] == 1


def test_the_default_methods_find_the_two_bells(barbell):
    truth = [range(5), [*range(4, 9), "elsewhere"]]
    table = neotag.compare(barbell, truth=truth)
    assert table["method"].tolist() == ["sdp", "alm", "lowrank", "iterative"]
    assert table["refined"].tolist() == pytest.approx([-2 * 14 / 15] * 4)
    assert table[["agreement", "f1"]].to_numpy() == pytest.approx(1)
    assert (table["seconds"][:3] > table["relax_seconds"][:3]).all()


def test_a_gap_is_to_the_sdp_of_the_same_model(barbell):
    table = neotag.compare(barbell, ["sdp", "lowrank", "louvain"], model=["published", "tight"])
    assert table["model"].tolist() == ["published", "published", "tight", "tight", ""]
    assert table["gap_to_sdp"][3] == table["relaxed"][3] - table["relaxed"][2]


def test_slow_methods_run_only_when_named(barbell, monkeypatch):
    monkeypatch.setattr(contest, "SLOW_ABOVE", {"sdp": 5, "alm": 5})
    table = neotag.compare(barbell)
    assert table["status"].tolist()[:2] == ["skipped", "skipped"]
    assert table["gap_to_sdp"].isna().all()
    assert neotag.compare(barbell, "sdp")["status"].tolist() == ["optimal"]


def test_a_method_that_cannot_run_is_a_row_that_says_why():
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    table = neotag.compare(neotag.ClusteringProblem.from_vectors(points, 1), ["sdp", "louvain", "iterative"])
    assert table["status"].tolist()[:2] == ["skipped", "error"]
    assert "lowrank" in table["note"][0]
    assert "graphs" in table["note"][1]
    assert table["refined"][2] == pytest.approx(((points - points.mean(axis=0)) ** 2).sum())


def test_ctrl_c_keeps_the_finished_rows_and_starts_no_more(barbell):
    sent = []

    def interrupt(stage, _):
        if stage.startswith("lowrank") and not sent:
            sent.append(signal.raise_signal(signal.SIGINT))

    table = neotag.compare(barbell, ["iterative", "lowrank", "alm"], progress=interrupt)
    assert table.attrs["interrupted"]
    assert table["note"].tolist() == ["", "Stopped: interrupted.", "Not started before Ctrl-C."]
    assert table["refined"].notna().tolist() == [True, False, False]


def test_formulations_side_by_side(tagged):
    table = neotag.compare(tagged).set_index("formulation")
    assert table["status"].tolist() == ["infeasible", "optimal", "infeasible", "optimal"]
    assert table.loc["min-overlap", ["objective", "tags", "forgotten"]].tolist() == [1, 4, 0]
    assert table.loc["min-forget", ["tags", "forgotten", "agreement"]].tolist() == [3, 1, 3 / 4]


def test_solvers_side_by_side(tagged):
    formulations = {"loose": neotag.CoverOrForget(1), "short": neotag.Bounded(2, 1)}
    table = neotag.compare(tagged, formulations=formulations, solvers=["highs", "enumerate"])
    assert table["formulation"].tolist() == ["loose", "loose", "short", "short"]
    assert table["objective"].dropna().tolist() == [2, 4, 4]
    assert table["status"][1] == "error"
    assert "enumerate" in table["note"][1]


def test_formulations_that_read_alike_stay_apart(tagged):
    table = neotag.compare(
        tagged, formulations=[neotag.MinForget(banned=["x"]), neotag.MinForget(banned=["w"])]
    )
    assert table["formulation"].is_unique
    assert table["forgotten"].tolist() == [2, 3]


def test_a_slip_is_refused_before_anything_is_solved(barbell, tagged):
    def progress(*_):
        pytest.fail("solving started")

    for problem, arguments, message in [
        (barbell, {"methods": ["sdp", "kmeans"]}, "kmeans"),
        (barbell, {"methods": []}, "at least one"),
        (barbell, {"model": "loose"}, "loose"),
        (barbell, {"solvers": ["highs"]}, "description problem"),
        (barbell, {"truth": [["nobody"]]}, "no id in common"),
        (tagged, {"methods": ["sdp"]}, "clustering problem"),
        (tagged, {"solvers": ["highs", "hihgs"]}, "hihgs"),
        (tagged, {"formulations": ["basic", neotag.Basic(banned=["q"])]}, "'q'"),
        (nx.path_graph(3), {}, "Graph"),
    ]:
        with pytest.raises(neotag.InputError, match=message):
            neotag.compare(problem, **arguments, progress=progress)
