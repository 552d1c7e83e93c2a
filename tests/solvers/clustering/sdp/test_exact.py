import itertools
import os
import signal

import networkx as nx
import numpy as np
import pytest

import neotag
from neotag.control import Run
from neotag.solvers.clustering.constrained.feasibility import with_valid_cover
from neotag.solvers.clustering.sdp import cuts
from neotag.solvers.clustering.sdp.admm_solver import program_of
from neotag.solvers.clustering.sdp.branching import Decisions
from neotag.solvers.clustering.sdp.incumbent import Incumbent
from neotag.solvers.clustering.sdp.tree import Tree
from tests.covers import les_miserables, objective_of, random_problem, task_for
from tests.solvers.clustering.sdp.cases import (
    OneOfThese,
    allowed_covers,
    allowed_optimum,
    constrained_problem,
)


@pytest.fixture(autouse=True)
def branching_at_any_size(monkeypatch):
    monkeypatch.setattr("neotag.solvers.clustering.sdp.tree._QUICKER_TO_LIST", 0)


def any_problem(seed):
    return constrained_problem(seed // 2) if seed % 2 else random_problem(seed // 2)


def points_of(task, covers):
    return np.array([factor @ factor.T for factor in map(task.model.factor, covers)])


def is_inside(program, covers, points):
    counts, (fewest, most) = covers.sum(axis=2), program.count_range
    levels = points.reshape(len(points), -1) @ program.inequalities.matrix.T - program.inequalities.limits
    return ((fewest <= counts) & (counts <= most)).all(axis=1) & (levels <= 1e-12).all(axis=1)


@pytest.mark.parametrize("seed", range(14))
def test_no_cut_or_branch_removes_a_cover(seed, workers):
    problem, rng = any_problem(seed), np.random.default_rng(seed)
    task, covers = task_for(problem, workers), allowed_covers(problem)
    triangles = np.array(list(itertools.permutations(range(problem.n), 3)))
    program, points = program_of(task), points_of(task, covers)
    program = program.with_inequalities(cuts.triangle_inequalities(triangles, program.roots))
    assert is_inside(program, covers, points).all()
    values = np.einsum("cij,ij->c", points, program.cost) * program.scale
    assert values == pytest.approx(objective_of(problem, covers), abs=1e-9)

    node = Decisions(program.fewest, program.most)
    for _ in range(6):
        i, j = map(int, rng.choice(problem.n, 2, replace=False))
        children = node.split_pair(i, j) if rng.random() < 0.6 else node.split_count(i, rng.integers(2))
        inside = np.array([is_inside(child.applied_to(program), covers, points) for child in children])
        assert (inside.sum(axis=0) == 1).all()
        chosen = inside[:, rng.integers(len(covers))].argmax()
        node, covers, points = children[chosen], covers[inside[chosen]], points[inside[chosen]]
    listed = {frozenset(map(bytes, cover.T)) for cover in node.covers(task.model)}
    assert {frozenset(map(bytes, cover.T)) for cover in covers} <= listed


class Blind(Incumbent):
    """It never improves, so a bound that is too high cannot hide behind an optimal cover."""

    def round(self, root):
        pass

    def choose_among(self, covers):
        allowed = self.task.model.constraints
        covers = [cover for cover in covers if allowed is None or allowed.holds(cover)]
        self.listed = min([self.listed, *map(self.task.cost, covers)])


@pytest.mark.parametrize("seed", range(14))
def test_the_bound_holds_at_any_moment_from_the_worst_cover(seed, workers):
    problem = any_problem(seed)
    task, covers = with_valid_cover(task_for(problem, workers)), allowed_covers(problem)
    values = objective_of(problem, covers)
    for steps in (1, 45, 300):
        incumbent = Blind(task, covers[values.argmax()], False, 1e-4)
        incumbent.listed = np.inf
        tree = Tree(program_of(task), incumbent, Run(), steps, -np.inf)
        tree.search()
        assert min(tree.bound, incumbent.listed) <= values.min() + 1e-9


@pytest.mark.parametrize("seed", range(14))
def test_it_finds_and_proves_the_optimum(seed):
    problem, distinct = any_problem(seed), seed % 3 == 0
    best = allowed_optimum(problem, distinct)
    if np.isinf(best):
        distinct, best = False, allowed_optimum(problem)
    cover = neotag.cluster(problem, method="exact", allow_duplicates=not distinct)
    assert cover.bound <= best + 1e-9 <= cover.objective + 2e-9
    assert cover.gap <= 1e-4 * abs(best) + 1e-9
    assert cover.stop_reason in ("finished", "gap_limit")
    assert (cover.status == "optimal") == (cover.gap <= 1e-7 * abs(cover.objective))


def test_a_tiny_problem_is_listed_instead_of_split(monkeypatch):
    monkeypatch.undo()
    problem = neotag.ClusteringProblem.from_graph(nx.star_graph(6), 2, 0.2)
    cover = neotag.cluster(problem, method="exact")
    assert (cover.status, cover.objective) == ("optimal", pytest.approx(allowed_optimum(problem)))
    assert "nodes: 1;" in cover.notes[-1]


def test_it_closes_a_gap_that_the_sdp_leaves_open_and_shows_it():
    problem, shown = neotag.ClusteringProblem.from_graph(nx.karate_club_graph(), 2, 0.1, weight=None), []
    cover = neotag.cluster(problem, method="exact", progress=lambda stage, detail: shown.append(detail))
    assert cover.gap <= 1e-4 * cover.normalized_cut < 0.01 * neotag.cluster(problem, solver="admm").gap
    gaps = [float(detail.split("gap ")[1].split(";")[0]) for detail in shown if "; node" in detail]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[0] > 1e-2
    loose = neotag.cluster(problem, method="exact", tolerance=0.2)
    assert (loose.status, loose.stop_reason) == ("feasible", "gap_limit")
    assert cover.gap < loose.gap <= 0.2 * loose.normalized_cut


def test_ctrl_c_and_the_step_limit_keep_the_cover_and_a_bound():
    def interrupt(stage, detail):
        if "; node" in detail:
            os.kill(os.getpid(), signal.SIGINT)

    stopped = neotag.cluster(les_miserables(), method="exact", progress=interrupt)
    limited = neotag.cluster(les_miserables(), method="exact", max_iterations=30)
    assert (stopped.stop_reason, limited.stop_reason) == ("interrupted", "iteration_limit")
    assert -3 < stopped.bound == limited.bound < limited.objective


def test_it_says_so_when_only_duplicates_could_close_the_gap():
    graph = nx.barbell_graph(12, 0)
    cover = neotag.cluster(neotag.ClusteringProblem.from_graph(graph, 3, 0.5), method="exact")
    assert (cover.status, cover.stop_reason) == ("feasible", "stalled")
    assert any("near-duplicate" in note for note in cover.notes)


def test_matrix_rows_that_exclude_an_allowed_cover_are_refused():
    class Wrong(OneOfThese):
        def matrix_rows(self, matrix):
            yield matrix.counts <= 0.5

    with pytest.raises(neotag.InputError, match="matrix_rows exclude"):
        neotag.cluster(random_problem(1).with_constraints([Wrong()]), method="exact")


def test_the_published_model_is_refused():
    with pytest.raises(neotag.InputError, match="tight model"):
        neotag.cluster(random_problem(0), method="exact", model="published")
