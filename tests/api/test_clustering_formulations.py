"""A user's own clustering formulation: the manual's k-medoids against brute force, and all that takes one."""

import re
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pyomo.environ as pyo
import pytest
from scipy.spatial.distance import cdist

import neotag
from neotag import (
    CannotLink,
    ClusteringProblem,
    InputError,
    MaxMemberships,
    MustLink,
    Size,
    VerificationError,
)
from tests.api.test_export import solve_outside
from tests.backends import on_each_backend, on_every_solver

PAGE = Path(__file__).parents[2] / "docs" / "clustering-formulations.md"
manual = {"__name__": __name__}
exec(re.search(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)[1], manual)
Medoids = manual["Medoids"]
POINTS = np.random.default_rng(3).normal(size=(6, 2))


@dataclass(frozen=True)
class Sorted(neotag.ClusteringFormulation):
    """On the inherited model: the most of the first column in cluster 0."""

    factor: float = 1.0

    def model(self):
        m = super().model()
        m.x = pyo.Param(m.positions)
        m.gain = pyo.Objective(
            rule=lambda m: sum(m.x[i] * m.member[i, 0] for i in m.positions), sense=pyo.maximize
        )
        return m

    def data(self, problem):
        return {"x": self.factor * problem.data[:, 0]}


class FirstIsSmall(neotag.ClusterConstraint):
    def rows(self, model):
        yield model.size[0] <= 2
        yield model.member[1, 0] == 1


def medoids(overlap=0.0, outliers=0.0, constraints=(), objective=None):
    objective = objective or Medoids()
    return ClusteringProblem.from_vectors(
        POINTS, 2, overlap, outliers, objective=objective, constraints=constraints
    )


def least_cost(problem):
    """Over every pair of clusters, and every two different medoids in them."""
    distances = cdist(POINTS, POINTS)
    costs = []
    for cells in product([False, True], repeat=2 * problem.n):
        if sum(cells) != problem.assignments:
            continue
        member = np.reshape(cells, (problem.n, 2))
        if member.any(axis=1).sum() >= problem.min_covered and all(
            each.holds(problem, member) for each in problem.constraints
        ):
            totals = distances @ member
            first, second = map(np.flatnonzero, member.T)
            costs += [totals[a, 0] + totals[b, 1] for a in first for b in second if a != b]
    return min(costs)


@pytest.mark.parametrize(
    ("overlap", "outliers", "constraints"),
    [
        (0, 0, []),
        (0.34, 0.17, []),
        (-0.17, 0.34, []),
        (0, 0, [MustLink(0, 1), CannotLink(1, 2)]),
        (0.17, 0.17, [Size(min=3)]),
        (0, 0.34, [Size(max=3), MaxMemberships(1)]),
        (0, 0, [FirstIsSmall()]),
    ],
)
def test_medoids_agree_with_brute_force(overlap, outliers, constraints):
    problem = medoids(overlap, outliers, constraints)
    cover = neotag.cluster(problem)
    assert cover.status == "optimal"
    assert cover.objective == cover.bound == pytest.approx(least_cost(problem))
    neotag.verify(problem, cover)


@pytest.mark.long
@on_every_solver
def test_every_solver_takes_a_formulation(backend):
    problem = medoids(0.34, 0.17)
    cover = neotag.cluster(problem, solver=backend)
    assert (cover.status, cover.objective) == ("optimal", pytest.approx(least_cost(problem)))
    assert backend in cover.solver.reason


def test_a_maximum_on_the_inherited_model_is_stored_with_its_sign_reversed():
    column = POINTS[:, 0]
    cover = neotag.cluster(medoids(objective=Sorted(2.0)))
    assert cover.objective == pytest.approx(-2 * column[column > 0].sum())
    assert cover.parameters["objective_options"] == {"factor": 2.0}
    limited = neotag.cluster(medoids(objective=Sorted(), constraints=[FirstIsSmall()]))
    assert limited.objective == pytest.approx(-column[1] - np.delete(column, 1).max())


def test_a_saved_result_is_checked_against_the_model(tmp_path):
    problem = medoids(0.17, constraints=[CannotLink(0, 2)])
    cover = neotag.cluster(problem)
    neotag.save(cover, tmp_path / "cover.json")
    assert neotag.verify(medoids(0.17), tmp_path / "cover.json") == cover
    lower = cover.objective - 0.1
    with pytest.raises(VerificationError, match="objective is given as"):
        neotag.verify(problem, replace(cover, objective=lower, bound=lower))
    with pytest.raises(VerificationError, match="breaks the model"):
        neotag.verify(problem, replace(cover, solution={}))
    other = neotag.cluster(medoids(0.17, constraints=[CannotLink(0, 2), Size(min=1, max=6), FirstIsSmall()]))
    with pytest.raises(VerificationError, match="not those that the saved solution"):
        neotag.verify(problem, replace(cover, solution=other.solution))


@on_each_backend
@pytest.mark.parametrize("suffix", [".lp", ".mps"])
def test_an_outside_solver_reaches_the_same_optimum_and_is_checked(backend, suffix, tmp_path, program):
    problem = medoids(0.34, 0.17, [Size(min=3), CannotLink(0, 1)])
    model, _ = neotag.export(problem, None, tmp_path / f"m{suffix}")
    solution = tmp_path / "m.sol"
    assert solve_outside(backend, model, solution, program) == pytest.approx(least_cost(problem), rel=1e-5)
    cover = neotag.verify(medoids(0.34, 0.17), solution)
    assert (cover.status, cover.objective) == ("feasible", pytest.approx(least_cost(problem)))
    neotag.verify(problem, cover)
    with pytest.raises(InputError, match="differ in their overlap"):
        neotag.verify(medoids(0.17, 0.17), solution)


def test_a_solution_that_breaks_the_model_is_refused(tmp_path):
    neotag.export(medoids(), None, tmp_path / "m.lp")
    (tmp_path / "m.sol").write_text("member(0_0) 1\nmember(1_2) 1\n")
    with pytest.raises(VerificationError, match="breaks the model"):
        neotag.verify(medoids(), tmp_path / "m.sol")


@pytest.mark.parametrize(
    ("decoded", "error", "cause"),
    [
        ([[0, 1, 2], [3, 4]], VerificationError, "5 assignments instead of 6"),
        ([[0, 1, 2, 3, 4, 5]], VerificationError, "1 clusters instead of 2"),
        ([[0, 0, 2], [3, 4, 5]], VerificationError, "twice"),
        ([[0, 1, 2], [3, 4, -1]], InputError, "from 0 to 5, not -1"),
        ([0, 0, 0, 1, 1, 1], InputError, "a list of clusters"),
        (None, InputError, "a list of clusters"),
    ],
)
def test_what_decode_gives_is_checked(decoded, error, cause):
    class Wrong(Medoids):
        def decode(self, instance):
            return decoded

    with pytest.raises(error, match=cause):
        neotag.cluster(medoids(objective=Wrong()))


def test_a_model_without_members_refuses_constraints_and_a_broken_one_names_its_fault():
    class Bare(neotag.ClusteringFormulation):
        def model(self):
            m = pyo.AbstractModel()
            m.y = pyo.Var(within=pyo.Binary)
            m.cost = pyo.Objective(expr=m.y)
            return m

    class Misspelt(Medoids):
        def data(self, problem):
            return {"pionts": [0]}

    with pytest.raises(InputError, match="cannot take constraints"):
        neotag.cluster(medoids(objective=Bare(), constraints=[MustLink(0, 1)]))
    with pytest.raises(InputError, match="0 active objectives"):
        neotag.cluster(medoids(objective=neotag.ClusteringFormulation()))
    with pytest.raises(InputError, match="'pionts', which its model does not declare"):
        neotag.cluster(medoids(objective=Misspelt()))
    with pytest.raises(InputError, match="one of auto, exact; not 'lowrank'"):
        neotag.cluster(medoids(), method="lowrank")
    with pytest.raises(InputError, match="relaxation"):
        neotag.relax(medoids())


def test_duplicates_get_a_warning_and_a_solver_is_no_method():
    with pytest.warns(neotag.NeotagWarning, match="near-duplicates"):
        neotag.cluster(medoids(overlap=1))
    with pytest.raises(InputError, match="solver='highs'"):
        neotag.cluster(medoids(), method="highs")


def test_contradictory_constraints_are_named():
    links = [MustLink(0, 1), MustLink(4, 5), MustLink(1, 2), Size(min=2), CannotLink(0, 2)]
    cover = neotag.cluster(medoids(constraints=links))
    assert cover.status == "infeasible"
    assert cover.conflict == tuple(str(links[at]) for at in (0, 2, 4))


def test_a_model_that_is_too_large_is_refused_with_its_size(tmp_path):
    problem = ClusteringProblem.from_vectors(np.arange(1500.0)[:, None], 3, objective=Medoids())
    with pytest.raises(neotag.TooLargeError, match="at least 4,503,003 variables"):
        neotag.export(problem, None, tmp_path / "m.lp")
    assert not list(tmp_path.iterdir())


def test_compare_and_explain_take_a_formulation():
    table = neotag.compare(medoids(), solvers=["highs"], clusters={"halves": [[0, 1, 2], [3, 4, 5]]})
    assert table["status"].tolist() == ["optimal", "given"]
    assert table["refined"][0] == table["bound"][0] == pytest.approx(least_cost(medoids()))
    tags = {at: ["right" if x > 0 else "left"] for at, x in enumerate(POINTS[:, 0])}
    found = neotag.explain(medoids(objective=Sorted()), tags)
    assert sorted(found.description.descriptors.values()) == [("left",), ("right",)]
    neotag.verify(medoids(objective=Sorted()), found, tags=tags)


def test_the_command_line_takes_a_formulation(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("points.csv", POINTS, delimiter=",", header="x,y", comments="")
    data = ["--vectors", "points.csv", "--objective", f"{__name__}:Medoids"]
    amounts = ["-k", 2, "--overlap", 0.34, "--outliers", 0.17]
    best = pytest.approx(least_cost(medoids(0.34, 0.17)))
    assert cli("cluster", *data, *amounts, "--solver", "highs", "-o", "cover.json").code == 0
    assert cli("verify", "cover.json", *data, "--json").json["objective"] == best
    assert cli("export", *data, *amounts, "-o", "m.mps").code == 0
    solve_outside("highs", Path("m.mps"), Path("m.sol"), None)
    assert cli("verify", "m.sol", *data, "--json").json["objective"] == best
    assert "may not name code" in cli("verify", "m.sol", *data[:2]).err
    assert cli("compare", *data, *amounts, "--solver", "highs").code == 0


@pytest.mark.long
def test_sweep_takes_a_formulation(tmp_path):
    (tmp_path / "plane.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in POINTS))
    settings = {"objective": f"{__name__}:Medoids", "k": 2, "overlap": [0, 0.34]}
    study = {"data": {"plane": {"vectors": tmp_path / "plane.csv"}}, "cluster": settings}
    table = neotag.sweep(study, folder=tmp_path / "runs", workers=1)
    assert table["status"].tolist() == ["optimal", "optimal"]
    assert table["objective"].tolist() == pytest.approx([least_cost(medoids(each)) for each in (0, 0.34)])
