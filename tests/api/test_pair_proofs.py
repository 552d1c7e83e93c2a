"""Modularity and correlation as Pyomo models: proofs against brute force, files, and signed graphs."""

import functools
from pathlib import Path

import networkx as nx
import numpy as np
import pyomo.environ as pyo
import pytest

import neotag
from neotag import CannotLink, ClusteringProblem, InputError, MustLink, Size
from neotag.solvers.clustering.formulations import pair_cuts, pair_proof
from tests.api.test_export import solve_outside
from tests.backends import on_each_backend, on_every_solver

NODES = 7
KARATE = nx.karate_club_graph()


@functools.cache
def divisions(n):
    """Every division, as a row of labels."""
    if n == 1:
        return np.zeros((1, 1), dtype=int)
    return np.array([[*labels, last] for labels in divisions(n - 1) for last in range(max(labels) + 2)])


def random_graph(seed, signed):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(-1 if signed else 0.1, 1, (NODES, NODES))
    if seed % 2:
        weights = np.ceil(3 * np.abs(weights)) * np.sign(weights)
    upper = np.triu(weights * ((rng.random((NODES, NODES)) < 0.6) | np.eye(NODES, k=1, dtype=bool)), 1)
    return upper + upper.T


def best_value(problem, adjacency):
    """From the definitions, over every division that meets the constraints."""
    labels = divisions(len(adjacency))
    if not problem.free_k:
        labels = labels[labels.max(axis=1) == problem.k - 1]
    if problem.objective.name == "correlation":
        gains = adjacency / 2
    else:
        degrees = adjacency.sum(axis=1)
        expected = problem.objective.resolution * np.outer(degrees, degrees) / degrees.sum()
        gains = (adjacency - expected) / degrees.sum()
    values = ((labels[:, :, None] == labels[:, None, :]) * gains).sum(axis=(1, 2))
    for at in np.argsort(-values):
        member = labels[at][:, None] == np.unique(labels[at])
        if all(each.holds(problem, member) for each in problem.constraints):
            return values[at]
    return None


def posed(seed, objective, k, constraints=()):
    adjacency = random_graph(seed, signed=objective == "correlation")
    problem = ClusteringProblem.from_graph(adjacency, k, objective=objective, constraints=constraints)
    return problem, best_value(problem, adjacency)


@pytest.fixture
def no_search(monkeypatch):
    """On graphs this small the search finds the optimum, which would leave the proof untested."""
    prove = pair_proof.prove

    def from_a_poor_start(problem, solver, settings, start, is_short):
        return prove(problem, solver, settings, np.arange(problem.n) % problem.k, is_short)

    monkeypatch.setattr(pair_proof, "prove", from_a_poor_start)


CONSTRAINTS = [[], [MustLink(0, 6), CannotLink(1, 2)], [Size(min=2, max=3)]]


@pytest.mark.parametrize("objective", [neotag.Modularity(1.3), "correlation"])
@pytest.mark.parametrize("k", ["auto", 3])
@pytest.mark.parametrize("constraints", CONSTRAINTS)
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(1, 6))])
def test_proofs_agree_with_brute_force(objective, k, constraints, seed, no_search):
    problem, best = posed(seed, objective, k, constraints)
    cover = neotag.cluster(problem, method="exact", bound=False)
    assert cover.status == "optimal"
    assert -cover.objective == -cover.bound == pytest.approx(best)
    neotag.verify(problem, cover)


@pytest.mark.long
@on_every_solver
@pytest.mark.parametrize("k", ["auto", 5])
def test_every_solver_proves(backend, k, no_search):
    problem, best = posed(2, "correlation", k)
    cover = neotag.cluster(problem, solver=backend)
    assert (cover.status, -cover.objective) == ("optimal", pytest.approx(best))


def test_karate_is_proven_by_default_and_has_the_modularity_of_networkx():
    cover = neotag.cluster(ClusteringProblem.from_graph(KARATE, "auto", weight=None, objective="modularity"))
    assert (cover.status, cover.parameters["k"]) == ("optimal", 4)
    assert -cover.objective == pytest.approx(0.41979, abs=1e-5)
    assert -cover.objective == pytest.approx(nx.community.modularity(KARATE, cover.clusters, weight=None))


def test_a_value_of_zero_is_proven_and_a_huge_weight_hides_no_small_one(no_search):
    clique = ClusteringProblem.from_graph(nx.complete_graph(5), "auto", objective="modularity")
    assert neotag.cluster(clique, method="exact").status == "optimal"
    adjacency = random_graph(4, signed=True)
    adjacency[0, 1] = adjacency[1, 0] = -1e9
    problem = ClusteringProblem.from_graph(adjacency, "auto", objective="correlation")
    assert -neotag.cluster(problem, method="exact").objective == pytest.approx(best_value(problem, adjacency))


def test_no_cut_excludes_a_division():
    rng = np.random.default_rng(0)
    x = np.triu(rng.choice([0, 0, 0, 0.5, 1], (NODES, NODES)), 1)
    x[0, 1:] = 0.5
    x += x.T
    stars = pair_cuts.broken_stars(x, rng)
    triangles = pair_cuts.broken_triangles(x, 5, rng)
    crowds = pair_cuts.broken_crowds(x, 2, rng)
    assert min(map(len, (stars, triangles, crowds))) > 0
    assert all(cut.excess(x) > 0 for cut in stars + triangles + crowds)
    for labels in divisions(NODES):
        together = (labels[:, None] == labels).astype(float)
        cuts = stars + triangles + (crowds if labels.max() < 2 else [])
        assert all(cut.excess(together) <= 0 for cut in cuts)


@pytest.mark.parametrize("k", ["auto", 2])
def test_contradictory_links_are_named(k):
    links = [MustLink(0, 1), CannotLink(3, 4), MustLink(1, 2), CannotLink(0, 2)]
    cover = neotag.cluster(posed(0, "modularity", k, links)[0], method="exact")
    assert cover.status == "infeasible"
    assert set(cover.conflict) == {str(links[at]) for at in (0, 2, 3)}


def test_a_subclass_that_adds_to_the_model_is_solved_as_it_is_written():
    class Parted(neotag.Modularity):
        def model(self):
            m = super().model()
            m.one_with_last = pyo.Constraint(rule=lambda m: m.together[0, 6] == 1)
            return m

    problem = ClusteringProblem.from_graph(random_graph(0, False), "auto", objective=Parted())
    cover = neotag.cluster(problem)
    assert -cover.objective == pytest.approx(posed(0, "modularity", "auto", [MustLink(0, 6)])[1])
    with pytest.raises(InputError, match="one of auto, exact;"):
        neotag.cluster(problem, method="multilevel")


def test_overlap_points_to_communities_and_a_resolution_is_checked():
    with pytest.raises(InputError, match="communities"):
        ClusteringProblem.from_graph(KARATE, 3, overlap=0.1, objective="modularity")
    for resolution in (-1, float("nan"), "1"):
        with pytest.raises(InputError, match="resolution"):
            neotag.Modularity(resolution)


@on_each_backend
@pytest.mark.parametrize(
    ("objective", "k", "constraints", "suffix"),
    [
        ("modularity", "auto", [], ".lp"),
        ("modularity", 2, [], ".mps"),
        ("correlation", "auto", CONSTRAINTS[1], ".mps"),
    ],
)
def test_an_exported_model_has_the_same_optimum(
    backend, objective, k, constraints, suffix, tmp_path, program
):
    problem, best = posed(1, objective, k, constraints)
    model, _ = neotag.export(problem, None, tmp_path / f"m{suffix}")
    assert -solve_outside(backend, model, tmp_path / "m.sol", program) == pytest.approx(best, rel=1e-5)
    assert -neotag.verify(problem, tmp_path / "m.sol").objective == pytest.approx(best)


@pytest.mark.long
def test_the_sdp_that_is_built_bounds_the_optimum_and_a_proof_takes_a_start(tmp_path):
    problem, best = posed(2, "correlation", "auto")
    assert best - 1e-4 <= neotag.build(problem, "tight").solve("SCS") <= 1.2 * best
    cover = neotag.cluster(problem, method="exact", warm_start=[list(range(NODES))])
    assert -cover.objective == pytest.approx(best)
    assert "isagreements" in neotag.write_report(cover, tmp_path / "r.html", data=problem).read_text("utf-8")


def test_an_export_is_counted_before_it_is_built(tmp_path):
    problem = posed(1, "modularity", "auto")[0]
    instance = neotag.build(problem)
    assert problem.objective.size(problem) == len(instance.together) + len(instance.transitive)
    ring = ClusteringProblem.from_graph(nx.cycle_graph(20_000), "auto", objective="modularity")
    with pytest.raises(neotag.TooLargeError, match="999,890,000 variables"):
        neotag.export(ring, None, tmp_path / "m.lp")
    with pytest.raises(InputError, match="no linear model"):
        neotag.export(ClusteringProblem.from_graph(KARATE, 2), None, tmp_path / "m.lp")


def test_a_signed_file_goes_from_the_command_line_to_a_checked_answer(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    edges = "a,b,2\nb,c,2\na,c,-1\nd,e,1\nc,d,-3\nd,c,-1\nf,a,-1\n"
    Path("signed.csv").write_text(f"source,target,weight\n{edges}")
    data = ["--graph", "signed.csv"]
    assert cli("cluster", *data, "--objective", "correlation", "-o", "cover.json").code == 0
    cover = neotag.load("cover.json")
    assert cover.clusters == (("a", "b", "c"), ("d", "e"), ("f",))
    assert (cover.status, cover.objective, cover.metrics["disagreements"]) == ("optimal", -4, 1)
    assert cli("verify", "cover.json", *data).code == 0
    assert cli("export", *data, "--objective", "correlation", "-o", "m.lp").code == 0
    solve_outside("highs", Path("m.lp"), Path("m.sol"), None)
    assert cli("verify", "m.sol", *data, "--json").json["objective"] == -4
    refused = cli("cluster", *data, "-k", 2)
    assert refused.code == 2
    assert "from 'a' to 'c' is -1" in refused.err
    assert "--objective correlation" in refused.err


def test_the_resolution_has_a_flag(cli, tmp_path):
    nx.write_edgelist(KARATE, tmp_path / "karate.txt", data=False)
    data = ["--graph", tmp_path / "karate.txt"]
    saved = tmp_path / "cover.json"
    shown = cli("cluster", *data, "--objective", "modularity", "--resolution", 2, "-o", saved).out
    clusters = [set(map(int, members)) for members in neotag.load(saved).clusters]
    value = nx.community.modularity(KARATE, clusters, weight=None, resolution=2)
    assert f"{value:.4f}" in shown
    assert f"-{value:.3f}"[:-1] not in shown
    assert cli("verify", saved, *data).code == 0
    assert "modularity" in cli("cluster", *data, "-k", 2, "--resolution", 2).err
