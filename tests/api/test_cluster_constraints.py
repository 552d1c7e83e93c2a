"""Constraints on a cover, against enumeration."""

import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import neotag
from neotag import CannotLink, ClusteringProblem, MaxMemberships, MustLink, Size
from neotag.inputs.datasets import read_dataset
from neotag.solvers.clustering.constrained.feasibility import solve_counting_model, with_valid_cover
from neotag.solvers.clustering.refinement import polish
from neotag.studies.sweeps.study import load_study
from neotag.studies.tasks import prepare
from tests.constrained import Share, constrained_problem
from tests.covers import objective_of, task_for

QUICK = {"method": "lowrank", "restarts": 1, "bound": False}
LINE = np.array([[0.0], [1], [2], [3], [10], [11]])


def on_line(*constraints, k=2, **amounts):
    return ClusteringProblem.from_vectors(LINE, k, constraints=constraints, **amounts)


def karate(*constraints, k=2):
    return ClusteringProblem.from_graph(nx.karate_club_graph(), k, constraints=constraints)


@pytest.mark.filterwarnings("ignore::neotag.NeotagWarning")
@pytest.mark.parametrize("seed", range(15))
def test_the_cover_is_the_optimum_and_infeasible_is_true(seed, workers):
    problem, covers = constrained_problem(seed)
    found = neotag.cluster(problem, allow_duplicates=True, **QUICK)
    status, any_cover = solve_counting_model(task_for(problem, workers), problem.constraints)
    assert (found.status == "infeasible") == (status == "infeasible") == (len(covers) == 0)
    if len(covers):
        assert (covers == any_cover).all(axis=(1, 2)).any()
        assert (covers == found.memberships()).all(axis=(1, 2)).any()
        assert found.objective == pytest.approx(objective_of(problem, covers).min())
    else:
        named = [each for each in problem.constraints if str(each) in found.conflict]
        assert neotag.cluster(problem.with_constraints(named), **QUICK).status == "infeasible"


@pytest.mark.parametrize("seed", range(6))
def test_the_sdp_bounds_every_cover_that_meets_the_constraints(seed):
    problem, covers = constrained_problem(seed)
    relaxation = neotag.relax(problem, method="sdp", tolerance=1e-4, max_iterations=2000)
    if len(covers):
        assert relaxation.bound <= objective_of(problem, covers).min() + 1e-9
    else:
        assert (relaxation.status, relaxation.objective) == ("infeasible", None)


def test_a_relaxation_meets_the_constraints_and_is_checked():
    problem = on_line(Size(max=3))
    for method, limits in (("sdp", {"max_iterations": 5000}), ("lowrank", {})):
        assert neotag.relax(problem, method=method, **limits).objective > 10  # 5.5 without them
        with pytest.raises(neotag.VerificationError, match="violation"):
            neotag.verify(problem, neotag.relax(on_line(), method=method, **limits))


@pytest.mark.parametrize(
    ("needed", "others"),
    [
        ([MustLink(0, 1), MustLink(1, 2), CannotLink(0, 2)], [MustLink(2, 3), Size(min=2)]),
        ([CannotLink(*pair) for pair in itertools.combinations(range(3), 2)], [CannotLink(4, 5)]),
        ([Size(max="40%")], [MustLink(0, 1)]),
        ([Size(min=17), Share([0, 1, 2], 0.1)], [CannotLink(0, 9)]),
    ],
)
def test_a_conflict_names_only_what_it_needs(needed, others):
    found = neotag.cluster(karate(*others, *needed), **QUICK)
    assert (found.status, found.objective, found.clusters) == ("infeasible", None, ())
    assert set(found.conflict) <= set(map(str, needed))
    assert found.conflict[0] in found.notes[-1]
    assert neotag.Cover.from_dict(found.to_dict()) == found


def test_a_contradiction_is_found_among_thousands_of_links():
    rng = np.random.default_rng(0)
    links = [CannotLink(a, b) for a, b in rng.integers(8000, size=(9000, 2)).tolist() if a % 3 != b % 3]
    clique = [CannotLink(*pair) for pair in itertools.combinations(range(4), 2)]
    problem = ClusteringProblem.from_vectors(rng.normal(size=(8000, 1)), 3, constraints=links + clique)
    assert set(neotag.cluster(problem, **QUICK).conflict) == set(map(str, clique))


def test_groups_that_do_not_fit_are_a_proof_at_any_size():
    chains = [MustLink(item, item + 3) for item in range(11_997)]  # three groups, of a third each
    problem = ClusteringProblem.from_vectors(np.eye(12_000, 1), 2, constraints=[*chains, Size(max="60%")])
    assert neotag.cluster(problem, **QUICK).status == "infeasible"


def test_any_cover_is_repaired_and_whole_communities_move(workers):
    graph = nx.ring_of_cliques(12, 10)
    problem = ClusteringProblem.from_graph(graph, 3, constraints=[Size(max=40)])
    giant = (np.minimum(np.arange(120) // 10, 2))[:, None] == np.arange(3)
    found = polish(with_valid_cover(task_for(problem, workers)), giant, distinct=True)
    assert sorted(found.membership.reshape(12, 10, 3).all(axis=1).sum(axis=0)) == [4, 4, 4]  # whole cliques


@pytest.mark.parametrize(
    "constraint", [MustLink(0, 5), CannotLink(0, 1), Size(min=3), MaxMemberships(1), Share([5], 0.1)], ids=str
)
def test_the_verifier_checks_each_constraint(constraint):
    amounts = {"overlap": 0.2} if isinstance(constraint, MaxMemberships) else {}
    free = neotag.cluster(on_line(**amounts), **QUICK)
    with pytest.raises(neotag.VerificationError, match="breaks a constraint"):
        neotag.verify(on_line(constraint, **amounts), free)
    claiming = replace(free, parameters={**free.parameters, "constraints": [constraint.record()]})
    refusal = pytest.warns(neotag.NeotagWarning, match="Not checked")
    with refusal if isinstance(constraint, Share) else pytest.raises(neotag.VerificationError):
        neotag.verify(on_line(**amounts), claiming)


@pytest.mark.parametrize("method", ["alm", "sampled", "two-level", "iterative", "louvain", "spectral"])
def test_a_method_honours_the_constraints_or_refuses(method):
    problem = ClusteringProblem.from_graph(nx.path_graph(6), 2, constraints=[MustLink(0, 5), Size(min=3)])
    if method in ("iterative", "louvain", "spectral"):
        with pytest.raises(neotag.InputError, match="cannot honour"):
            neotag.cluster(problem, method=method)
    limits = {"max_iterations": 20, "refine": False} if method in ("alm", "sampled", "two-level") else {}
    found = neotag.cluster(problem, method=method, bound=False, **{"refine": True} | limits).memberships()
    assert (found[0] == found[5]).all()
    assert found.sum(axis=0).min() >= 3


def test_a_low_rank_point_that_is_no_cover_is_refused():
    with pytest.raises(neotag.InputError, match="only in the tight model"):
        neotag.relax(karate(Size(min=16)), method="lowrank", model="published")


def test_an_estimated_overlap_leaves_room_for_the_constraints():
    problem = on_line(Size(min=4), overlap="auto")
    assert [len(each) for each in neotag.cluster(problem, **QUICK).clusters] == [4, 4]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MustLink(1, "1"), "two different items"),
        (lambda: Size(max=0.4), "such as '40%'"),
        (lambda: MaxMemberships(0), "whole number from 1"),
        (lambda: on_line(MustLink(0, 9)), "'9' is not in the data"),
        (lambda: on_line((0, 1)), "no constraint on a cover"),
    ],
)
def test_bad_constraints_are_named(make, message):
    with pytest.raises(neotag.InputError, match=message):
        make()


def test_flags_a_file_and_a_study_give_the_same_cover(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_edgelist(nx.karate_club_graph(), "edges.txt", data=False)
    (tmp_path / "rules.csv").write_text("Must link,0,33\ncannot_link,1,2\nmax-size,50%\n")

    def run(flags):
        quick = "--method lowrank --restarts 1 --no-bound --no-refine"
        return cli(*f"cluster --graph edges.txt -k 2 {quick} {flags}".split())

    by_flags = run("--must-link 0 33 --cannot-link 1 2 --max-size 50% --json").json
    assert run("--constraints rules.csv -o r.json --json").json["clusters"] == by_flags["clusters"]
    assert [len(each) for each in by_flags["clusters"]] == [17, 17]
    assert cli("verify", "r.json", "--graph", "edges.txt").code == 0
    assert cli("verify", "r.json", "--graph", "edges.txt", "--min-size", "18").code == 1
    assert run("--constraints rules.csv --cannot-link 33 0").code == 3
    runs = {
        "k": 2,
        **QUICK,
        "refine": False,
        "must_link": [[0, 33]],
        "cannot_link": [[1, 2]],
        "max_size": [17, "40%"],
    }
    study = load_study({"data": {"club": {"graph": "edges.txt"}}, "cluster": runs}, {})
    club = read_dataset(study.sources["club"])
    fitting, too_small = (prepare(job.task, club, job.settings, None)() for job in study.jobs)
    assert (fitting.objective, too_small.status) == (by_flags["objective"], "infeasible")


def test_explain_reports_a_contradiction():
    problem, tags = karate(Size(max=3)), {node: ["a"] for node in range(34)}
    found = neotag.explain(problem, tags)
    assert (found.status, found.description.descriptors) == ("infeasible", {})
    assert neotag.verify(problem, found, tags=tags) is found


@pytest.mark.parametrize("seed", range(3))
def test_refinement_finds_the_proven_optimum_of_dolphins(seed, data):
    problem = ClusteringProblem.from_graph(neotag.read_graph(data / "dolphins" / "dolphins.gml"), 3)
    assert neotag.cluster(problem, seed=seed, **QUICK).objective == pytest.approx(-2.5490, abs=1e-4)
