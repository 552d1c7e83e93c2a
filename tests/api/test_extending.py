"""The examples of docs/extending.md, as a user's module, and formulations that go wrong."""

import importlib
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

import pyomo.environ as pyo
import pytest

import neotag
from neotag.models.description import blocks
from neotag.policy import Policy
from tests.api.test_export import solve_outside
from tests.backends import on_each_backend
from tests.brute_force import assert_agrees, random_case

PAGE = (Path(__file__).parents[2] / "docs/extending.md").read_text()
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE.partition("## A clustering method")[0], re.S)
TAGS = {"ann": ["cats", "tea"], "bob": ["jam", "tea"], "cy": ["dogs", "tea"], "di": ["dogs", "rum"]}
PROBLEM = neotag.DescriptionProblem.from_tags(TAGS, {"A": ["ann", "bob"], "B": ["cy", "di"]})
INPUT = ("--tags", "tags.csv", "--clusters", "clusters.csv")


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text("\n\n".join(EXAMPLES))
    rows = "".join(f"{item},{tag}\n" for item, tags in TAGS.items() for tag in tags)
    (tmp_path / "tags.csv").write_text(f"item,tag\n{rows}")
    (tmp_path / "clusters.csv").write_text("item,cluster\nann,A\nbob,A\ncy,B\ndi,B\n")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    sys.modules.pop("mine", None)


@pytest.fixture
def mine(workspace, monkeypatch):
    monkeypatch.syspath_prepend(workspace)
    return importlib.import_module("mine")


def test_each_example_is_under_25_lines():
    assert [len(example.splitlines()) < 25 for example in EXAMPLES] == [True] * 4


@on_each_backend
def test_own_formulations_run_on_every_backend(mine, backend):
    assert neotag.describe(PROBLEM, mine.Balanced(banned=["tea"]), solver=backend).objective == 2
    assert (
        neotag.describe(PROBLEM, mine.Balanced(banned=["tea", "jam"]), solver=backend).status == "infeasible"
    )
    headline = neotag.describe(PROBLEM, mine.Headline(), solver=backend)
    assert (headline.status, headline.objective, headline.descriptors["A"]) == ("optimal", -4, ("tea",))


@pytest.mark.parametrize(
    ("reader", "suffix"), [("highs", ".lp"), ("cbc", ".mps"), ("glpk", ".lp"), ("glpk", ".mps")]
)
def test_own_formulations_are_exported_and_verified(mine, reader, suffix, program):
    for formulation, optimum in ((mine.Balanced(banned=["tea"]), 2), (mine.Headline(), -4)):
        model, _ = neotag.export(PROBLEM, formulation, f"m{suffix}")
        assert solve_outside(reader, model, Path("m.sol"), program) == optimum
        assert neotag.verify(PROBLEM, "m.sol", formulation).objective == optimum


def test_a_constraint_of_ones_own_is_solved_checked_and_named_in_a_conflict(mine):
    assert [each.objective for each in neotag.alternatives(PROBLEM, mine.Wordy(), count=2)] == [4, 4]
    with pytest.raises(neotag.VerificationError, match="fewer than 2 tags"):
        neotag.verify(PROBLEM, neotag.describe(PROBLEM, "basic"), mine.Wordy())
    conflict = neotag.describe(PROBLEM, mine.Wordy(min_tags=2, max_tags=1)).conflict
    assert sorted(map(str, conflict.constraints)) == [
        "a descriptor may have at most 1 of the tags",
        "a descriptor needs at least 2 of the tags",
    ]


def test_own_rows_get_the_series(mine):
    class Forgetful(neotag.MinForget):
        def model(self):
            return super().model()

    curve = neotag.tradeoff(PROBLEM, Forgetful(), budgets=[1, 2])
    assert [point.objective for point in curve] == [2, 0]
    assert len({str(each.descriptors) for each in neotag.alternatives(PROBLEM, mine.Balanced())}) == 3


def test_the_example_solver_agrees_with_brute_force(mine):
    for seed in range(6):
        case = random_case(seed, "min-overlap")
        assert_agrees(
            case, neotag.describe(case.problem(), case.formulation(), solver=mine.SciPy(), presolve=False)
        )


def test_module_and_class_on_the_command_line(workspace, cli):
    chosen = ("--formulation", "mine:Balanced")
    saved = cli(
        "describe", *INPUT, *chosen, "--ban", "tea", "--solver", "mine:SciPy", "--json", "-o", "r.json"
    ).json
    assert (saved["status"], saved["objective"], saved["solver"]["name"]) == ("optimal", 2, "mine:SciPy")
    assert cli("verify", "r.json", *INPUT, *chosen).code == 0
    unnamed = cli("verify", "r.json", *INPUT)
    assert (unnamed.code, "name it with --formulation" in unnamed.err) == (2, True)


def test_entry_points(mine, workspace, cli):
    (workspace / "mine-1.0.dist-info").mkdir()
    (workspace / "mine-1.0.dist-info/METADATA").write_text(
        "Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n"
    )
    (workspace / "mine-1.0.dist-info/entry_points.txt").write_text(
        "[neotag.formulations]\nbalanced = mine:Balanced\n"
        "[neotag.solvers]\nscipy = mine:SciPy\nbroken = gone:Solver\n"
    )
    importlib.invalidate_caches()
    saved = cli("describe", *INPUT, "--formulation", "balanced", "--solver", "scipy", "--json").json
    Path("r.json").write_text(json.dumps(saved))
    assert cli("verify", "r.json", *INPUT).code == 0
    assert (saved["objective"], saved["solver"]["name"]) == (1, "scipy")
    listed = cli("solvers", "--json").json
    available = {row["name"]: row["available"] for row in listed["solvers"]}
    assert (available["scipy"], available["broken"], "balanced" in listed["formulations"]) == (
        True,
        False,
        True,
    )


@dataclass(frozen=True)
class ShortAndForgetful(neotag.Formulation):
    blocks = (blocks.cover_or_forget, blocks.tag_limit, blocks.use_limit)
    goals = ("forgotten", "tags")
    max_tags: int = 1


def test_blocks_compose_with_goals_and_parameters(cli, workspace):
    result = neotag.describe(PROBLEM, ShortAndForgetful(banned=["tea"]))
    assert result.objectives == {"forgotten": 1, "tags": 2}
    assert neotag.verify(PROBLEM, result, ShortAndForgetful(banned=["tea"])) is result
    name = f"{__name__}:ShortAndForgetful"
    saved = cli(
        "describe", *INPUT, "--formulation", name, "--parameter", "max_tags=2", "--ban", "tea", "--json"
    ).json
    assert saved["objectives"] == {"forgotten": 0, "tags": 3}


def test_a_subclass_may_switch_an_inherited_block_off():
    class Sharing(neotag.Basic):
        def model(self):
            model = super().model()
            model.del_component("use_limit")
            return model

    result = neotag.describe(PROBLEM, Sharing(banned=["dogs", "jam"]))
    assert result.descriptors == {"A": ("tea",), "B": ("rum", "tea")}


def test_own_rows_and_own_check_are_applied_without_a_solver(mine):
    class NoTea(neotag.Basic):
        def model(self):
            model = super().model()
            tea = PROBLEM.tags.index("tea")
            model.no_tea = pyo.Constraint(rule=lambda m: sum(blocks.uses(m, tea)) == 0)
            return model

    class Fussy(neotag.Basic):
        def check(self, problem, descriptors):
            return [f"{name} has tea" for name, tags in descriptors.items() if "tea" in tags]

    with pytest.raises(neotag.VerificationError, match="no_tea does not hold"):
        neotag.verify(PROBLEM, neotag.describe(PROBLEM, "basic"), NoTea())
    with pytest.raises(neotag.VerificationError, match="A has tea"):
        neotag.describe(PROBLEM, Fussy())
    with pytest.raises(neotag.VerificationError, match="banned"):
        neotag.describe(PROBLEM, mine.Headline(banned=["tea"]))


def _with(block):
    return type("Odd", (neotag.Formulation,), {"blocks": (blocks.cover, block)})()


def _square(model):
    model.square = pyo.Constraint(rule=lambda m: m.chosen[0, 0] * m.chosen[0, 1] <= 0)


def _runaway(model):
    model.free = pyo.Var()
    model.objective = pyo.Objective(rule=lambda m: m.free)


def _typo(model):
    model.typo = pyo.Constraint(rule=lambda m: m.chosn[0, 0] <= 0)


@on_each_backend
@pytest.mark.parametrize(
    ("block", "message"), [(_square, "linear"), (_runaway, "unbounded"), (_typo, "chosn")]
)
def test_a_broken_model_gets_one_sentence(backend, block, message, capsys):
    with pytest.raises(neotag.InputError, match=message):
        neotag.describe(PROBLEM, _with(block), solver=backend)
    assert capsys.readouterr().out == ""


def test_own_algorithms_refuse_a_model_that_they_cannot_read(mine):
    with pytest.raises(neotag.InputError, match="cannot read the model of mine:Balanced"):
        neotag.describe(PROBLEM, mine.Balanced(), solver="search")


def test_the_policy_of_the_run_picks_the_solver_for_own_rows(mine):
    policy = Policy(milp_ranking=((float("inf"), ("highs",)),))
    assert neotag.describe(PROBLEM, mine.Wordy(), policy=policy).solver.name == "highs"
