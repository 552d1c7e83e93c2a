import signal
import subprocess
import sys
from dataclasses import replace

import psutil
import pytest

import neotag
from neotag.policy import Policy
from neotag.solvers.milp.highs import Highs
from tests.backends import full_solve, on_each_backend
from tests.brute_force import FORMULATIONS, assert_agrees, random_case
from tests.generated import SEEDS, TREATED_AS_HARD, contested_problem, medium_case


class Counting(Highs):
    """Records how many demands each model had."""

    def __init__(self):
        self.rows = []

    def solve(self, instance, settings):
        self.rows.append(len(instance.cover))
        return super().solve(instance, settings)


FEW_ROWS_AT_ONCE = Policy(rows_at_once=1, first_rows=2)


@pytest.mark.parametrize("name", FORMULATIONS)
def test_search_then_milp_agrees_with_brute_force(name):
    for seed in SEEDS[:8]:
        case = random_case(seed, name)
        assert_agrees(
            case,
            neotag.describe(case.problem(), case.formulation(), presolve=seed % 2, policy=TREATED_AS_HARD),
        )


@pytest.mark.parametrize("name", FORMULATIONS)
def test_lazy_demands_agree_with_brute_force(name):
    for seed in SEEDS[:6]:
        case = random_case(seed, name)
        result = neotag.describe(
            case.problem(), case.formulation(), solver="highs", presolve=seed % 2, policy=FEW_ROWS_AT_ONCE
        )
        assert_agrees(case, result)


def test_lazy_demands_prove_the_optimum_with_only_some_of_the_rows():
    problem, solver = medium_case(0, "basic", items=150).problem(), Counting()
    formulation = neotag.Basic(max_uses=3)
    result = neotag.describe(problem, formulation, solver=solver, presolve=False, policy=FEW_ROWS_AT_ONCE)
    assert (result.status, result.objective) == (
        "optimal",
        full_solve(problem, formulation, "highs").objective,
    )
    assert solver.rows[0] == 2 < solver.rows[-1] < len(problem.items)


def test_a_model_past_the_size_limit_is_given_up_with_a_note():
    result = neotag.describe(
        contested_problem(), solver="highs", policy=replace(FEW_ROWS_AT_ONCE, milp_nonzeros=5)
    )
    assert result.status == "feasible"
    assert any("given up" in note for note in result.notes)


@pytest.mark.parametrize("tags", [{1: ["a"], 2: ["b"]}, {1: ["a"], 2: ["a"]}])
def test_a_named_solver_runs_even_if_presolve_knows_the_answer(tags):
    solver = Counting()
    problem = neotag.DescriptionProblem.from_tags(tags, {"A": [1], "B": [2]})
    result = neotag.describe(problem, neotag.Basic(), solver=solver)
    assert result.status == ("optimal" if tags[2] == ["b"] else "infeasible")
    assert solver.rows


def test_without_a_limit_auto_ends_by_itself_and_says_what_it_left_out():
    result = neotag.describe(contested_problem(), policy=TREATED_AS_HARD)
    assert (result.status, result.solver.name, result.stop_reason) == ("feasible", "search", "stalled")
    assert any("out of reach" in note for note in result.notes)


@pytest.mark.long
def test_a_small_problem_without_a_quick_proof_gets_the_search():
    policy = Policy(first_try_work=1, patience_per_nonzero=500, short_descriptor=0)
    result = neotag.describe(contested_problem(), policy=policy)
    assert (result.solver.name, result.stop_reason) == ("search", "stalled")


@on_each_backend
def test_at_the_limit_every_backend_has_an_answer_and_a_bound(backend):
    result = neotag.describe(contested_problem(), solver=backend, time_limit=0.5)
    assert (result.status, result.stop_reason) == ("feasible", "time_limit")
    assert 0 < result.bound < result.objective


def test_no_time_at_all_is_unknown_and_never_infeasible():
    result = neotag.describe(contested_problem(), neotag.CoverOrForget("50%"), time_limit=1e-9)
    assert (result.status, result.stop_reason, result.descriptors) == ("unknown", "time_limit", {})


@pytest.mark.parametrize("stage", ["search", "bound", "build", "solve"])
def test_ctrl_c_at_any_stage_keeps_the_best_answer(stage, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    pending, children = [signal.SIGINT], psutil.Process().children()

    def progress(reached, detail):
        if reached == stage and (detail or stage == "build") and pending:
            signal.raise_signal(pending.pop())

    result = neotag.describe(
        contested_problem(items=1500), time_limit=600, progress=progress, policy=TREATED_AS_HARD
    )
    assert (result.status, result.stop_reason) == ("feasible", "interrupted")
    assert result.bound <= result.objective < 1500
    assert (psutil.Process().children(), list(tmp_path.iterdir())) == (children, [])


def test_an_easy_problem_is_proven_without_importing_numba():
    code = (
        "import sys, neotag\n"
        "problem = neotag.DescriptionProblem.from_tags({1: ['a', 'b'], 2: ['a']}, {'A': [1], 'B': [2]})\n"
        "print(neotag.describe(problem).status, 'numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["optimal", "False"]
