"""Node limits, stop reasons, the options under which a proof is believed, and the vendors' libraries."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pyomo.environ as pyo
import pytest

import neotag
from neotag.control import Run
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.milp import checked, library
from neotag.solvers.milp.base import objective_value
from tests.backends import VENDORS, full_solve, hard_problem, needs, on_every_solver, vendor
from tests.brute_force import FORMULATIONS, assert_agrees, random_case


@pytest.fixture
def in_process(monkeypatch):
    """Spare each solve the start of a child process."""

    def run(solver, arrays, options, run):
        solver.run_here(arrays, options, run.remaining, report := library.Report(bool))
        return report.found

    monkeypatch.setattr(library.LibrarySolver, "_run_in_child", run)


def market_split(rows=4, columns=30):
    """Tiny, with an answer at once, a bound of 0 at the root, and a proof only after very many nodes."""
    weights = np.random.default_rng(0).integers(0, 100, (rows, columns)).tolist()
    model = pyo.ConcreteModel()
    model.take = pyo.Var(range(columns), domain=pyo.Binary)
    model.short = pyo.Var(range(rows), bounds=(0, 10_000))
    model.halves = pyo.ConstraintList()
    for row, each in enumerate(weights):
        model.halves.add(pyo.sum_product(each, model.take) + model.short[row] == sum(each) // 2)
    model.base = pyo.Var(bounds=(100, 200))
    model.total = pyo.Objective(expr=model.base + pyo.sum_product(model.short))
    return model


@on_every_solver
@pytest.mark.usefixtures("in_process")
def test_a_node_limit_ends_the_search_at_the_same_point_each_time(backend):
    def solve():
        outcome = registry.find(backend).solve(model := market_split(), Settings(node_limit=30))
        return outcome, [variable.value for variable in model.take.values()]

    outcome, answer = solve()
    assert (outcome.status, outcome.stop_reason) == ("feasible", "node_limit")
    assert outcome.bound == pytest.approx(100, abs=0.01)
    assert solve() == (outcome, answer)


@pytest.mark.parametrize(
    ("backend", "option"),
    [
        ("highs", "mip_rel_gap"),
        pytest.param("cbc", "ratio", marks=needs("cbc")),
        pytest.param("glpk", "mipgap", marks=needs("glpsol")),
        vendor("gurobi", "MIPGap"),
        vendor("cplex", "mip_tolerances_mipgap"),
        vendor("scip", "limits/gap"),
    ],
)
@pytest.mark.usefixtures("in_process")
def test_a_gap_is_named_as_the_reason(backend, option):
    outcome = checked.solve(registry.find(backend), model := market_split(), Settings(options={option: 0.5}))
    assert (outcome.status, outcome.stop_reason) == ("feasible", "gap_limit")
    assert 99.9 < outcome.bound < objective_value(model)


@on_every_solver
def test_the_time_limit_reaches_the_solver(backend):
    outcome = registry.find(backend).solve(market_split(7, 60), Settings(Run(0.5)))
    assert outcome.status in ("feasible", "unknown")
    assert outcome.stop_reason == "time_limit"


@pytest.mark.parametrize("backend", VENDORS)
def test_ctrl_c_keeps_a_vendors_answer(backend, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    run = Run(60, lambda *_: setattr(run, "interrupted", any(tmp_path.glob("*/values.found"))))
    outcome = registry.find(backend).solve(market_split(7, 60), Settings(run))
    assert (outcome.status, outcome.stop_reason) == ("feasible", "interrupted")


@pytest.mark.parametrize("backend", VENDORS)
@pytest.mark.usefixtures("in_process")
def test_a_vendor_agrees_with_brute_force(backend):
    for name in FORMULATIONS:
        for seed in range(4):
            case = random_case(seed, name)
            assert_agrees(case, full_solve(case.problem(), case.formulation(), backend))


@pytest.mark.parametrize("backend", [vendor("gurobi_direct"), vendor("cplex_direct"), vendor("scip_direct")])
def test_pyomos_names_lead_to_the_library_and_nothing_is_printed(backend, capfd):
    case = random_case(1, "cover-or-forget")
    result = neotag.describe(case.problem(), case.formulation(), solver=backend)
    assert_agrees(case, result)
    assert isinstance(registry.find(backend), library.LibrarySolver)
    assert (result.solver.name, *capfd.readouterr()) == (backend, "", "")


@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("highs", {"mip_feasibility_tolerance": 0.49}),
        pytest.param("cbc", {"increment": 3}, marks=needs("cbc")),
        pytest.param("cbc", {"integerTolerance": 0.49}, marks=needs("cbc")),
        vendor("gurobi", {"Cutoff": 2}),
        vendor("cplex", {"mip_tolerances_uppercutoff": 2}),
        vendor("cplex", {"mip_tolerances_objdifference": 3}),
        vendor("scip", {"numerics/feastol": 1e-3}),
        ("appsi_highs", {"objective_bound": 2}),
    ],
)
@pytest.mark.usefixtures("in_process")
def test_no_proof_is_believed_under_an_option_that_is_not_known_to_be_harmless(backend, options):
    result = full_solve(hard_problem(50, 40), neotag.Basic(), backend, **options)
    assert result.status in ("feasible", "unknown")
    assert result.bound is None
    assert any(repr(*options) in note for note in result.notes)


@pytest.mark.parametrize("backend", [vendor("gurobi")])
def test_a_cutoff_in_a_settings_file_is_not_read(backend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gurobi.env").write_text("Cutoff 1\n")
    assert full_solve(hard_problem(20, 40), neotag.Basic(), backend, LogFile="run.log").status == "optimal"
    assert (tmp_path / "run.log").exists()


@pytest.mark.parametrize(("number", "send"), [(signal.SIGKILL, os.kill), (signal.SIGHUP, os.killpg)])
def test_a_killed_parent_leaves_no_solver_and_no_folder(number, send, tmp_path):
    script = """if True:
        from neotag.control import Run
        from neotag.solvers.milp.process import scratch
        with scratch() as place:
            deaf = "trap '' HUP; touch ready; exec sleep 600"
            ready = lambda *_: (place.folder / "ready").exists() and print(flush=True)
            place.run(["sh", "-c", deaf], Run(progress=ready), "")
    """
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | {"TMPDIR": str(tmp_path)},
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as parent:
        parent.stdout.readline()
        children = psutil.Process(parent.pid).children()
        assert len(children) == 2
        assert list(tmp_path.iterdir())
        send(parent.pid, number)
    for _ in range(600):
        if not any(map(alive, children)):
            break
        time.sleep(0.05)
    assert not any(map(alive, children))
    assert not list(tmp_path.iterdir())


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
