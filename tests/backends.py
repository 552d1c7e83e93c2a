"""Helpers for tests that run on each MILP backend."""

import importlib.util
import os
import shutil

import numpy as np
import pytest

import neotag
from neotag.api.description import checked_description
from neotag.control import Run
from neotag.results import SolverChoice
from neotag.solvers import registry
from neotag.solvers.base import Settings
from neotag.solvers.description.driver import solve_model


def needs(program):
    """Skip without the program, except in CI, where the test then fails."""
    missing = shutil.which(program) is None and not os.environ.get("NEOTAG_REQUIRE_PROGRAMS")
    return pytest.mark.skipif(missing, reason=f"{program} is not on PATH")


def vendor(name, *parameters):
    """A test case that needs the vendor's Python package, which the `vendors` extra installs."""
    package = {"gurobi": "gurobipy", "cplex": "cplex", "scip": "pyscipopt"}[name.partition("_")[0]]
    missing = importlib.util.find_spec(package) is None and not os.environ.get("NEOTAG_REQUIRE_PROGRAMS")
    return pytest.param(name, *parameters, marks=pytest.mark.skipif(missing, reason=f"needs {package}"))


BACKENDS = ["highs", pytest.param("cbc", marks=needs("cbc")), pytest.param("glpk", marks=needs("glpsol"))]
VENDORS = [vendor("gurobi"), vendor("cplex"), vendor("scip")]
on_each_backend = pytest.mark.parametrize("backend", BACKENDS)
on_every_solver = pytest.mark.parametrize("backend", BACKENDS + VENDORS)


def full_solve(problem, formulation, backend, run=None, **options):
    """The whole model on one backend, with no presolve or search before it."""
    settings, spec = Settings(run or Run(), options=options), formulation.specify(problem)
    solver = registry.find(backend)
    solver.check_options(options)
    answer = solve_model(spec, solver, settings)
    return checked_description(formulation, spec, answer, SolverChoice(solver.name, ""), settings, {})


def hard_problem(items=600, tags=150, seed=0):
    """Random set cover: any solver finds a description at once, and none proves the best one."""
    rng = np.random.default_rng(seed)
    held = {item: rng.choice(tags, 8, replace=False).tolist() for item in range(items)}
    return neotag.DescriptionProblem.from_tags(held, {"A": range(0, items, 2), "B": range(1, items, 2)})
