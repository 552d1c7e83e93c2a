"""Exported files, read by the real programs, and their solutions, read back by `verify`."""

import json
import math
import re
import runpy
import subprocess
import sys
from pathlib import Path

import highspy
import networkx as nx
import pyomo.environ as pyo
import pytest

import neotag
from tests.brute_force import FORMULATIONS, Case, random_case

AWKWARD = dict(zip("abcdef", ["#a", "@a", "日本", "x" * 300, "two words, one\nline", "inf"], strict=True))


def awkward(case):
    """The same case with tags that could not be names in a model file."""

    def renamed(value):
        if isinstance(value, dict):
            return {renamed(key): renamed(each) for key, each in value.items()}
        return (
            [renamed(each) for each in value]
            if isinstance(value, list | tuple)
            else AWKWARD.get(value, value)
        )

    return Case(renamed(case.tags), case.clusters, case.name, renamed(case.options))


def run(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, timeout=120)


def solve_outside(reader, model, solution, program):
    """Write the solution file, and return the objective that the program reports."""
    if reader.startswith("highs"):
        highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("mip_rel_gap", 0)
        assert highs.readModel(str(model)) == highspy.HighsStatus.kOk
        highs.run()
        highs.writeSolution(
            str(solution), {"highs": 0, "highs pretty": 1, "highs glpsol": 3, "highs sparse": 4}[reader]
        )
        return highs.getObjectiveValue()
    if reader == "cbc":
        run(program("cbc"), model, "solve", "solution", solution)
        return float(solution.read_text().split("objective value")[1].split()[0])
    form = "--lp" if model.suffix == ".lp" else "--freemps"
    run(program("glpsol"), form, model, "-w" if reader == "glpk" else "-o", solution)
    return float(re.search(r"Objective:.* = (\S+)", solution.read_text())[1])


def check_round_trip(case, reader, model, program, **keywords):
    problem, best, solution = case.problem(), case.optimum(), model.with_suffix(".sol")
    neotag.export(problem, case.formulation(), model, **keywords)
    objective = solve_outside(reader, model, solution, program)
    result = neotag.verify(problem, solution)
    if best is None:
        assert (result.status, result.descriptors) == ("unknown", {})
        return
    weights = json.loads(Path(f"{model}.names.json").read_bytes())["objective"].values()
    assert objective == pytest.approx(
        sum(w * value for w, value in zip(weights, best, strict=True)), abs=1e-7
    )
    assert len(best) < 2 or math.floor(objective + 1e-9) == best[0]
    assert (result.status, result.bound) == ("feasible", None)
    assert case.value(result.descriptors) == pytest.approx(best)


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("reader", ["highs", "cbc", "glpk"])
@pytest.mark.parametrize("name", FORMULATIONS)
@pytest.mark.long
def test_the_real_programs_find_our_optimum(name, reader, suffix, tmp_path, program):
    for seed in range(4):
        case = awkward(random_case(seed, name))
        check_round_trip(case, reader, tmp_path / f"model{suffix}", program, presolve=seed == 3)


@pytest.mark.parametrize("reader", ["highs pretty", "highs sparse", "highs glpsol", "glpk report"])
def test_the_other_styles_of_solution_file_are_read(reader, tmp_path, program):
    for seed, name in enumerate(FORMULATIONS):
        check_round_trip(random_case(seed, name), reader, tmp_path / "model.lp", program)


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("reader", ["highs", "cbc", "glpk"])
@pytest.mark.parametrize("presolve", [False, True])
def test_trivial_models_are_still_valid_files(reader, suffix, presolve, tmp_path, program):
    for tags, name in (([], "basic"), ([], "min-forget"), (["b"], "feasibility"), (["b"], "basic")):
        case = Case({"p": ["a"], "q": tags}, {"A": ["p"], "B": ["q"]}, name)
        check_round_trip(case, reader, tmp_path / f"model{suffix}", program, presolve=presolve)


def test_one_model_in_two_formats_needs_naming_only_where_order_matters(tmp_path, program):
    case = random_case(0, "min-forget")
    lp, mps = (
        neotag.export(case.problem(), case.formulation(), tmp_path / name)[0] for name in ("m.lp", "m.mps")
    )
    solve_outside("cbc", lp, tmp_path / "m.sol", program)
    assert neotag.verify(case.problem(), tmp_path / "m.sol").objective == case.optimum()[0]
    solve_outside("glpk", mps, tmp_path / "m.sol", program)
    with pytest.raises(neotag.InputError, match="model="):
        neotag.verify(case.problem(), tmp_path / "m.sol")
    assert neotag.verify(case.problem(), tmp_path / "m.sol", model=mps).objective == case.optimum()[0]


def test_the_name_map_says_what_each_variable_is(tmp_path):
    problem = neotag.DescriptionProblem.from_tags({"007": ["#a"], "q": ["日本"]}, {"A": ["007"], "B": ["q"]})
    files = neotag.export(problem, neotag.MinForget(), tmp_path / "m.lp")
    assert files == (tmp_path / "m.lp", tmp_path / "m.lp.names.json")
    variables = json.loads(files[1].read_bytes())["variables"]
    assert variables["chosen(1_1)"] == {"cluster": "B", "tag": "日本"}
    assert variables["forgotten(0)"] == {"cluster": "A", "item": "007", "members": 1}


def test_cadical_agrees_with_brute_force(tmp_path, program):
    verdicts = set()
    for seed in range(30):
        case = awkward(random_case(seed, "feasibility"))
        neotag.export(case.problem(), case.formulation(), tmp_path / "m.cnf")
        finished = run(program("cadical"), tmp_path / "m.cnf")
        verdicts.add(finished.returncode)
        assert finished.returncode == (20 if case.optimum() is None else 10)
        (tmp_path / "m.out").write_text(finished.stdout)
        result = neotag.verify(case.problem(), tmp_path / "m.out")
        assert result.status == "unknown" if case.optimum() is None else case.value(result.descriptors) == ()
    assert verdicts == {10, 20}


@pytest.mark.parametrize("max_uses", [1, 2, 4])
@pytest.mark.parametrize(("extra", "code"), [(0, 10), (1, 20)])
def test_the_counter_in_a_cnf_allows_exactly_the_use_limit(max_uses, extra, code, tmp_path, program):
    k = 8 + extra
    tags = dict.fromkeys(range(k), range(8 // max_uses))
    problem = neotag.DescriptionProblem.from_tags(tags, {c: [c] for c in range(k)})
    neotag.export(problem, neotag.Feasibility(max_uses=max_uses), tmp_path / "m.cnf")
    assert run(program("cadical"), tmp_path / "m.cnf").returncode == code


@pytest.mark.parametrize("name", FORMULATIONS)
def test_the_abstract_model_reads_its_data_file(name, tmp_path):
    for seed in range(2):
        case = awkward(random_case(seed, name))
        data, _, script = neotag.export(case.problem(), case.formulation(), tmp_path / "m.dat")
        runpy.run_path(str(script))["model"].create_instance(str(data)).write(str(tmp_path / "read.lp"))
        neotag.build(case.problem(), case.formulation()).write(str(tmp_path / "built.lp"))
        assert (tmp_path / "read.lp").read_text() == (tmp_path / "built.lp").read_text()


@pytest.mark.long
def test_the_pyomo_command_finds_our_optimum(tmp_path, program):
    program("glpsol")
    case = awkward(next(c for seed in range(9) if (c := random_case(seed, "cover-or-forget")).optimum()))
    data, _, script = neotag.export(case.problem(), case.formulation(), tmp_path / "m.dat")
    results = tmp_path / "results.json"
    run(
        Path(sys.executable).with_name("pyomo"),
        "solve",
        "--solver=glpk",
        "--save-results",
        results,
        script,
        data,
    )
    objective = json.loads(results.read_text())["Solution"][1]["Objective"]["goal"]["Value"]
    assert objective == pytest.approx(case.optimum()[0])


@pytest.mark.parametrize("model", ["published", "tight"])
@pytest.mark.parametrize("kind", ["graph", "vectors"])
def test_csdp_finds_the_value_of_our_sdp(kind, model, tmp_path, program):
    if kind == "graph":
        problem = neotag.ClusteringProblem.from_graph(nx.krackhardt_kite_graph(), 2, 0.2, 0.1)
    else:
        points = [[0, 0], [0, 1], [1, 0], [5, 5], [5, 7], [6, 5], [3, 3]]
        problem = neotag.ClusteringProblem.from_vectors(points, 2, 0.15)
    neotag.export(problem, model, tmp_path / "m.dat-s")
    log = run(program("csdp"), tmp_path / "m.dat-s").stdout
    ours = neotag.relax(problem, method="sdp", model=model).objective
    assert float(re.search(r"Primal objective value: (\S+)", log)[1]) == pytest.approx(ours, rel=1e-4)
    assert neotag.build(problem, model).is_dcp()


def test_build_gives_an_instance_that_pyomo_solves():
    case = next(c for seed in range(9) if (c := random_case(seed, "basic")).optimum())
    instance = neotag.build(case.problem(), case.formulation())
    pyo.SolverFactory("appsi_highs").solve(instance)
    assert pyo.value(instance.goal) == pytest.approx(case.optimum()[0])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("m.cnf", "for the formulation feasibility"),
        ("m.txt", "must end in .lp"),
        ("no/m.lp", "does not exist"),
    ],
)
def test_a_refused_export_writes_nothing(name, message, tmp_path):
    with pytest.raises(neotag.InputError, match=message):
        neotag.export(random_case(0, "basic").problem(), neotag.Basic(), tmp_path / name)
    assert list(tmp_path.iterdir()) == []
