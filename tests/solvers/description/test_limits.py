"""A solver's tolerance, the clock, memory and Ctrl-C never change what is true of an answer."""

import itertools
import signal
import time
import tracemalloc

import pyomo.environ as pyo
import pytest

import neotag
from neotag.policy import Policy
from tests.backends import VENDORS, hard_problem, on_each_backend
from tests.brute_force import Case, assert_agrees
from tests.generated import contested_problem

THREE = Case({"a": ["x"], "b": ["y"], "c": ["z"]}, {"A": ["a", "b", "c"]}, "budgeted")


@on_each_backend
@pytest.mark.parametrize(
    ("budget", "costs"),
    [(500_000, (500_000, 1, 1)), (2, (0.666667,) * 3), (2, (0.66666667,) * 3), (1, (0.5, 0.5000000001, 0.6))],
)
def test_an_answer_just_past_the_budget_is_ruled_out(backend, budget, costs):
    case = Case(
        THREE.tags,
        THREE.clusters,
        "budgeted",
        {"budget": budget, "costs": dict(zip("xyz", costs, strict=True))},
    )
    assert_agrees(case, neotag.describe(case.problem(), case.formulation(), solver=backend, presolve=False))


@on_each_backend
@pytest.mark.parametrize("through_a_continuous_variable", [False, True])
def test_so_is_one_just_past_a_row_of_the_users_own(backend, through_a_continuous_variable):
    def weight_limit(model):
        def weight(m):
            return 500_000 * m.chosen[0, 0] + m.chosen[0, 1] + 600_000 * m.chosen[0, 2]

        model.carried = pyo.Var(bounds=(0, 500_000))
        model.heavy = pyo.Constraint(
            rule=lambda m: weight(m) <= (m.carried if through_a_continuous_variable else 500_000)
        )

    class Light(neotag.MinForget):
        blocks = (*neotag.MinForget.blocks, weight_limit)

    result = neotag.describe(THREE.problem(), Light(), solver=backend)
    assert (result.status, result.objective) == ("optimal", 2)


@pytest.mark.parametrize("formulation", [neotag.MinForget(), neotag.Basic()])
def test_without_a_time_limit_the_clock_decides_nothing(formulation, monkeypatch):
    problem = contested_problem(items=60, tags=14, clusters=6)
    policy = Policy(first_try_work=1, patience_per_nonzero=500, conflict_work=5_000)

    def answer():
        return neotag.describe(problem, formulation, policy=policy).to_dict() | {"seconds": None}

    expected, hours = answer(), itertools.count(step=3600.0)
    monkeypatch.setattr(time, "perf_counter", hours.__next__)  # every glance at it takes an hour
    assert answer() == expected
    assert next(hours) > 0


@pytest.mark.parametrize("time_limit", [None, 600])
@pytest.mark.parametrize(
    ("options", "reason"), [({"mip_rel_gap": 0.9}, "gap_limit"), ({"mip_max_nodes": 0}, "node_limit")]
)
def test_the_limit_that_ended_the_solver_is_the_stop_reason(options, reason, time_limit):
    result = neotag.describe(
        hard_problem(90, 60), "basic", solver="highs", solver_options=options, time_limit=time_limit
    )
    assert (result.status, result.stop_reason) == ("feasible", reason)


@pytest.mark.long
def test_memory_does_not_grow_with_clusters_times_tags():
    clusters, tags = 300, 20_000
    held = {item: [item % 600] for item in range(600)} | {-1: list(range(600, tags))}
    problem = neotag.DescriptionProblem.from_tags(held, {c: [c, c + 300] for c in range(clusters)})
    neotag.describe(THREE.problem(), solver="search")  # what is imported on first use does not count
    tracemalloc.start()
    try:
        result = neotag.describe(problem, solver="search")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.status, len(problem.tags)) == ("optimal", tags)
    assert peak < 2 * clusters * tags  # the result's own shares take half of this


@pytest.mark.parametrize("backend", VENDORS)
def test_ctrl_c_before_a_vendor_has_an_answer_keeps_the_greedy_one(backend):
    pending = [signal.SIGINT]

    def progress(stage, detail):
        if stage == "solve" and detail and pending:
            signal.raise_signal(pending.pop())

    result = neotag.describe(hard_problem(300, 120), "basic", solver=backend, progress=progress)
    assert (result.status, result.stop_reason) == ("feasible", "interrupted")
