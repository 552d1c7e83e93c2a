"""How each backend's ways of ending are read, and that none leaves anything behind."""

import itertools
import os
import signal
import sys
import tempfile

import numpy as np
import psutil
import pyomo.environ as pyo
import pytest

import neotag
from neotag.control import Run
from neotag.evaluation.solver_output import SolverOutput, parse_cbc
from neotag.models.description import instances
from neotag.results import Status
from neotag.solvers.base import Settings
from neotag.solvers.milp import cbc, glpk, highs, library, process
from tests.backends import full_solve, hard_problem, needs, on_every_solver, vendor
from tests.brute_force import assert_agrees, random_case

NO_INTEGER = "(no integer solution - continuous used)"
POINT = "\n      0 x1      0.5      1\n"
ROOT = "Continuous objective value is 16.85 - 0.1 seconds\nLower bound:      17.400\n"


@pytest.mark.parametrize(
    ("heading", "cut_short", "status", "bound"),
    [
        ("Optimal - objective value 18.00000000", False, "optimal", 18),
        ("Optimal - objective value 18.00000000", True, "feasible", None),
        ("Optimal (within gap tolerance) - objective value 19.0", False, "feasible", 17.399),
        ("Stopped on time - objective value 19.00000000", True, "feasible", 16.849),
        (f"Stopped on time {NO_INTEGER} - objective value 16.85", True, "unknown", 16.849),
        (f"Stopped on iterations - objective value {1e50:f}", True, "unknown", 16.849),
        ("Infeasible - objective value 3.0", False, "infeasible", None),
        ("Integer infeasible - objective value 3.0", False, "infeasible", None),
        ("Integer infeasible - objective value 3.0", True, "unknown", None),
    ],
)  # fmt: skip
def test_cbc_outcomes(heading, cut_short, status, bound):
    claim = parse_cbc(heading + POINT)
    outcome = cbc.interpret(claim, "" if status == "infeasible" else ROOT, cut_short)
    assert (outcome.status, outcome.bound) == (status, bound and pytest.approx(bound))
    if status in ("unknown", "infeasible"):
        assert claim.values == {}


@pytest.mark.parametrize(
    ("claimed", "log", "status", "bound"),
    [
        ("feasible", "+  912: mip =   1.900000000e+01 >=   1.700000000e+01  10.5% (9; 0)\n", "feasible", 17),
        ("unknown", "+  830: mip =     not found yet >=              -inf        (1; 0)\n", "unknown", None),
        ("unknown", "LP HAS NO PRIMAL FEASIBLE SOLUTION\n", "infeasible", None),
        ("infeasible", "PROBLEM HAS NO INTEGER FEASIBLE SOLUTION\n", "infeasible", None),
        ("unknown", "TIME LIMIT EXCEEDED; SEARCH TERMINATED\n", "unknown", None),
    ],
)
def test_glpk_outcomes(claimed, log, status, bound):
    outcome = glpk.interpret(SolverOutput("glpk", Status(claimed)), log)
    assert (outcome.status, outcome.bound) == (status, bound)


@pytest.mark.parametrize(
    ("said", "has_answer", "status"),
    [
        ("kOptimal", True, "optimal"),
        ("kTimeLimit", True, "feasible"),
        ("kTimeLimit", False, "unknown"),
        ("kInterrupt", True, "feasible"),
        ("kInfeasible", False, "infeasible"),
        ("kUnboundedOrInfeasible", False, "infeasible"),
    ],
)
def test_highs_outcomes(said, has_answer, status):
    found = {"ending": highs.ENDINGS[said]} | ({"values": np.ones(1)} if has_answer else {})
    assert highs.Highs().interpret(found, bounded=True).status == status


@pytest.fixture
def leaves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = set(psutil.Process().children())
    yield
    assert list(tmp_path.iterdir()) == []
    assert set(psutil.Process().children()) <= before


@on_every_solver
@pytest.mark.parametrize("seconds", [1e-4, 0.6])
@pytest.mark.usefixtures("leaves_nothing")
def test_a_time_limit_is_never_a_proof(backend, seconds):
    result = full_solve(hard_problem(), neotag.Basic(), backend, Run(seconds))
    assert result.status in ("feasible", "unknown")
    assert (result.status == "feasible") == bool(result.descriptors)


@on_every_solver
@pytest.mark.usefixtures("leaves_nothing")
def test_ctrl_c_ends_the_solver(backend):
    def press(stage, detail):
        if stage == "solve" and detail and not run.interrupted:
            os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with Run(60, press) as run:
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                pytest.skip("signals reach only the main thread")
            result = full_solve(hard_problem(), neotag.Basic(), backend, run)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert result.stop_reason == "interrupted"
    assert result.status in ("feasible", "unknown")


@pytest.mark.parametrize(
    ("backend", "saved"),
    [("highs", "values.found"), pytest.param("glpk", "incumbent-002.sol", marks=needs("glpsol"))],
)
def test_an_incumbent_survives_a_killed_solver(backend, saved, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(highs, "MAX_NONZEROS_IN_PROCESS", 0)
    monkeypatch.setattr(process, "GRACE_SECONDS", 0)

    def stop_once_saved(stage, detail):
        run.interrupted |= any(tmp_path.glob(f"*/{saved}"))

    run = Run(60, stop_once_saved)
    result = full_solve(hard_problem(300, 80), neotag.Basic(max_uses=2), backend, run)
    assert result.status == "feasible"
    assert not any(result.forgotten.values())


@pytest.mark.usefixtures("leaves_nothing")
def test_a_child_that_ignores_the_interrupt_is_killed():
    deaf = "import signal, time; signal.signal(2, signal.SIG_IGN); open('ready', 'w'); time.sleep(600)"
    with process.scratch() as place:
        run = Run(60, lambda *_: setattr(run, "interrupted", (place.folder / "ready").exists()))
        ended = place.run([sys.executable, "-c", deaf], run, "deaf")
    assert (ended.stopped, ended.code) == (True, -signal.SIGKILL)


def test_highs_gives_the_same_answers_in_a_child_process(monkeypatch):
    monkeypatch.setattr(highs, "MAX_NONZEROS_IN_PROCESS", 0)
    for seed, name in enumerate(("min-forget", "basic", "bounded")):
        case = random_case(seed, name)
        assert_agrees(case, full_solve(case.problem(), case.formulation(), "highs"))


@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("highs", {"mip_rel_gap": 0.9}),
        pytest.param("cbc", {"ratioGap": 0.9}, marks=needs("cbc")),
        pytest.param("glpk", {"mipgap": 0.9}, marks=needs("glpsol")),
        ("appsi_highs", {"mip_rel_gap": 0.9}),
    ],
)
def test_an_answer_within_an_allowed_gap_is_not_called_optimal(backend, options):
    result = full_solve(hard_problem(300, 80), neotag.Basic(max_uses=2), backend, Run(60), **options)
    assert result.status == "feasible"
    assert 0 < result.bound < result.objective


@pytest.mark.parametrize(
    ("backend", "options", "message"),
    [
        ("highs", {"mip_rel_gapp": 0}, "no option 'mip_rel_gapp'"),
        ("highs", {"presolve": "perhaps"}, "'perhaps' for 'presolve'"),
        ("highs", {"objective_bound": 1}, "would change the problem"),
        pytest.param("cbc", {"ratoi": 1}, "no option 'ratoi'", marks=needs("cbc")),
        pytest.param("cbc", {"cuts": "perhaps"}, "'perhaps' for 'cuts'", marks=needs("cbc")),
        pytest.param("cbc", {"cutoff": 1}, "would change the problem", marks=needs("cbc")),
        pytest.param("glpk", {"cutz": True}, "--cutz", marks=needs("glpsol")),
        vendor("gurobi", {"Treads": 1}, "no option 'Treads'"),
        vendor("gurobi", {"Threads": "many"}, "'many' for 'Threads'"),
        vendor("cplex", {"mip_limits": 1}, "no option 'mip_limits'"),
        vendor("cplex", {"threads": -3}, "-3 for 'threads'"),
        vendor("scip", {"limits/gapp": 1}, "no option 'limits/gapp'"),
        vendor("scip", {"limits/gap": "wide"}, "'wide' for 'limits/gap'"),
        ("twosat", {"depth": 1}, "no option 'depth'"),
    ],
)
def test_a_bad_option_is_named(backend, options, message):
    with pytest.raises(neotag.InputError, match=message):
        neotag.describe(hard_problem(4, 9), "feasibility", solver=backend, solver_options=options)


@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("highs", {"threads": 1, "presolve": False}),
        pytest.param("cbc", {"cuts": "off", "maxNodes": 1000}, marks=needs("cbc")),
        pytest.param("glpk", {"cuts": True, "dfs": False}, marks=needs("glpsol")),
    ],
)
def test_good_options_are_passed_on(backend, options):
    case = random_case(1, "cover-or-forget")
    assert_agrees(case, full_solve(case.problem(), case.formulation(), backend, **options))


def test_the_seed_reaches_highs_and_cbc(monkeypatch, program):
    program("cbc")
    seen = []
    monkeypatch.setattr(
        process.Scratch, "run", lambda _, command, *__: seen.append(command) or process.Finished(1, "", True)
    )
    monkeypatch.setattr(library.LibrarySolver, "run_here", lambda _, __, options, *___: seen.append(options))
    instance = neotag.build(hard_problem(4, 9), "basic")
    for solver in (cbc.Cbc(), highs.Highs()):
        solver.solve(instance, Settings(seed=41))
    assert seen[0][seen[0].index("-randomCbcSeed") + 1] == "42"
    assert seen[1]["random_seed"] == 41


def test_any_solver_that_pyomo_knows_can_be_named():
    for seed in range(6):
        case = random_case(seed, ("basic", "min-forget")[seed % 2])
        assert_agrees(case, full_solve(case.problem(), case.formulation(), "appsi_highs"))


@pytest.mark.parametrize(("value", "message"), [(0.5, "fractional"), (0, "breaks the constraint")])
def test_a_wrong_answer_from_a_solver_is_withheld(value, message):
    class Careless(neotag.MilpSolver):
        def solve(self, instance, settings):
            for variable in instance.component_data_objects(pyo.Var):
                variable.set_value(value, skip_validation=True)
            return neotag.Outcome("optimal")

    with pytest.raises(neotag.VerificationError, match=message):
        full_solve(hard_problem(4, 9), neotag.Basic(), Careless)


def test_building_stops_when_told_to():
    problem, formulation, calls = hard_problem(), neotag.Basic(), itertools.count()
    with pytest.raises(instances.BuildStopped):
        instances.build(formulation.specify(problem), None, lambda: next(calls) >= 50)
    assert next(calls) == 51
