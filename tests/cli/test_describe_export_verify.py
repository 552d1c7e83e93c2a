import json
import shutil
import subprocess
from pathlib import Path

import networkx as nx
import pytest

from neotag.policy import Policy
from neotag.solvers import registry
from tests.backends import on_each_backend

INPUT = ("--tags", "tags.csv", "--clusters", "clusters.csv")
TAGS = {"p": "cats tea", "q": "jam tea", "r": "dogs tea", "s": "dogs rum", "t": "rum"}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{item},{tag}\n" for item, tags in TAGS.items() for tag in tags.split())
    Path("tags.csv").write_text(f"item,tag\n{rows}")
    Path("clusters.csv").write_text("item,cluster\np,A\nq,A\nr,B\ns,B\nt,B\n")


def chosen(invocation):
    return {name: " ".join(sorted(tags)) for name, tags in invocation.json["descriptors"].items()}


@pytest.mark.parametrize(
    ("flags", "a", "b"),
    [
        ("--formulation basic", "tea", "dogs rum"),
        ("--formulation basic --apart dogs rum --apart cats rum", "cats jam", "rum tea"),
        ("--formulation basic --together tea jam --implies rum cats", "jam tea", "cats dogs rum"),
        ("--formulation basic --ban dogs --max-uses 2", "tea", "rum tea"),
        ("--formulation basic --ban dogs --max-uses tea=2", "tea", "rum tea"),
        ("--require tea B", "cats jam", "rum tea"),
        ("--formulation cover-or-forget --forget A=100% --forget 0 --ban dogs", "", "rum tea"),
        ("--formulation bounded --max-tags 2 --max-shared 1 --ban dogs --solver enumerate", "tea", "rum tea"),
        ("--formulation budgeted --budget 2 --min-coverage B=100% --ban dogs", "", "rum tea"),
        ("--formulation min-overlap --size-weight 2 --ban dogs", "tea", "rum tea"),
        ("--formulation basic --min-lift 1.67", None, None),
    ],
)
def test_flags_shape_the_description(cli, flags, a, b):
    described = cli("describe", *INPUT, *flags.split(), "--json", "-o", "r.json")
    assert (described.code, chosen(described)) == ((3, {}) if a is None else (0, {"A": a, "B": b}))
    assert cli("verify", "r.json", *INPUT).code == (4 if a is None else 0)


def test_constraints_costs_and_limits_come_from_files(cli):
    Path("rules.csv").write_text("rule,tag,other\nApart,dogs,rum\nban,cats\nrequire,jam,A\n")
    Path("limits.csv").write_text("tag,max_uses\ntea,2\n")
    Path("costs.csv").write_text("tea;0,25\n")
    flags = ("--constraints", "rules.csv", "--use-limits", "limits.csv", "--costs", "costs.csv")
    described = cli("describe", *INPUT, "--formulation", "basic", *flags, "--json")
    assert (chosen(described), described.json["objective"]) == ({"A": "jam tea", "B": "rum tea"}, 2.5)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--forget 5%", "--forget does not fit the formulation min-forget"),
        (
            "--formulation basic --size-weight 2",
            "--size-weight does not fit the formulation basic; it is for min-overlap",
        ),
        ("--formulation budgeted", "needs --budget"),
        ("--together tea jam --apart jam tea", "'jam' and 'tea' are Apart"),
        ("--apart tea coffee", "'coffee'"),
        ("--apart tea --json", "--apart takes two values"),
        ("--apart tea", "'--apart' requires 2"),
        ("--solver scs", "The solver scs takes the clustering SDP"),
        ("--solver hihgs", "Unknown solver 'hihgs'"),
        ("--constraints tags.csv", "tags.csv"),
    ],
)
def test_bad_flags_get_one_line(cli, flags, message):
    refused = cli("describe", *INPUT, *flags.split())
    assert (refused.code, refused.out, refused.err.count("\n") - refused.err.startswith("Read ")) == (
        2,
        "",
        1,
    )
    assert message in refused.err


def test_a_missing_solver_says_how_to_get_it_and_auto_does_without(cli, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: None)
    policy = Policy(milp_ranking=((float("inf"), ("glpk", "cbc", "highs")),))
    refused = cli("describe", *INPUT, "--solver", "cbc")
    assert (refused.code, "coinor-cbc" in refused.err) == (2, True)
    assert "glpk-utils" in cli("solvers").out
    solver, reason = registry.choose_milp(12, policy)
    assert (solver.name, reason) == ("highs", "12 non-zeros; glpk and cbc not installed")


def test_auto_follows_the_table(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    policy = Policy(milp_ranking=((10, ("glpk",)), (99, ("cbc",)), (float("inf"), ("highs",))))
    assert [registry.choose_milp(size, policy)[0].name for size in (0, 10, 11, 100)] == [
        "glpk",
        "glpk",
        "cbc",
        "highs",
    ]
    assert registry.choose_milp(11, policy)[1] == "11 non-zeros; the fastest above 10 and up to 99"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"descriptors": {"A": ["tea"], "B": ["rum", "tea"]}}, "'tea' describes 'A', 'B'"),
        ({"descriptors": {"A": ["cats"], "B": ["dogs", "rum"]}}, "leaves 1 member uncovered ('q')"),
        ({"descriptors": {"A": ["milk"], "B": []}}, "'milk'"),
        ({"objective": 2.0}, "its objective is 3, not 2"),
        ({"forgotten": {"A": ["p"], "B": []}}, "'forgotten' do not match"),
        ({"bound": 4.0}, "above its objective"),
        ({"bound": 2.0}, "called optimal"),
    ],
)
def test_an_edited_result_fails(cli, change, message):
    saved = cli("describe", *INPUT, "--formulation", "basic", "--json").json
    Path("r.json").write_text(json.dumps(saved | change))
    checked = cli("verify", "r.json", *INPUT)
    assert (checked.code, message in checked.err) == (1, True)


@pytest.mark.parametrize("command", ["tradeoff", "alternatives"])
def test_each_description_of_a_series_is_verified(cli, command):
    saved = cli(command, *INPUT, "--json", "-o", "r.json").json
    assert cli("verify", "r.json", *INPUT).code == 0
    saved["points"][-1]["descriptors"]["A"] = ["dogs"]
    Path("r.json").write_text(json.dumps(saved))
    assert cli("verify", "r.json", *INPUT).code == 1


def test_other_flags_add_to_the_check_of_a_saved_result(cli):
    saved = cli("describe", *INPUT, "--json", "-o", "r.json").json
    assert cli("verify", "r.json", *INPUT, "--formulation", "basic").code == 0
    assert cli("verify", "r.json", *INPUT, "--ban", "tea").code == 1
    Path("r.json").write_text(json.dumps(saved | {"objective": 1.0}))
    assert cli("verify", "r.json", *INPUT, "--formulation", "basic").code == 1


def test_other_data_is_noticed(cli):
    cli("describe", *INPUT, "-o", "r.json")
    Path("clusters.csv").write_text("item,cluster\np,A\nr,B\n")
    checked = cli("verify", "r.json", *INPUT)
    assert (checked.code, "other data" in checked.err) == (2, True)


def test_an_outside_solution_is_mapped_back_and_a_relaxed_one_refused(cli, program):
    exported = cli("export", *INPUT, "-o", "m.mps")
    assert "forgotten + 0.1 x tags" in exported.err
    subprocess.run(
        [program("glpsol"), "--freemps", "m.mps", "-w", "answer.txt"], check=True, capture_output=True
    )
    assert chosen(cli("verify", "answer.txt", *INPUT, "--json")) == {"A": "tea", "B": "dogs rum"}
    assert cli("verify", "answer.txt", *INPUT, "--ban", "tea").code == 1
    Path("half.sol").write_text("Optimal - objective value 1\n      0 chosen(0_4)   0.5   1\n")
    assert "0.5 times" in cli("verify", "half.sol", *INPUT).err
    Path("cheap.sol").write_text("Optimal - objective value 0\n      0 chosen(0_4)   1   1\n")
    assert "the file claims 0" in cli("verify", "cheap.sol", *INPUT).err
    Path("answer.txt").write_text(Path("answer.txt").read_text()[:-20])
    assert "cut short" in cli("verify", "answer.txt", *INPUT).err
    assert "neither a neotag result nor" in cli("verify", "m.mps", *INPUT).err


@pytest.mark.parametrize(
    "command", ["cluster --method iterative", "relax --method sdp", "explain --method iterative"]
)
def test_clustering_results_are_verified(cli, command):
    nx.write_edgelist(nx.Graph(["pq", "qr", "rs", "st", "rt"]), "edges.txt", data=False)
    given = ("--graph", "edges.txt", *(INPUT[:2] if "explain" in command else ()))
    saved = cli(*command.split(), *given, "-k", 2, "--overlap", 0.2, "--json", "-o", "r.json").json
    assert cli("verify", "r.json", *given).code == 0
    saved.get("clustering", saved)["objective"] -= 0.1
    Path("r.json").write_text(json.dumps(saved))
    assert cli("verify", "r.json", *given).code == 1


def test_the_clustering_sdp_is_exported(cli):
    Path("edges.txt").write_text("1 2\n2 3\n3 4\n")
    assert cli("export", "--graph", "edges.txt", "-k", 2, "-o", "m.dat-s", "--json").json["files"] == [
        "m.dat-s"
    ]
    assert cli("export", "--graph", "edges.txt", "-k", 2, "-o", "m.lp").code == 2
    assert cli("export", *INPUT, "-k", 2, "-o", "m.lp").code == 2


@on_each_backend
@pytest.mark.parametrize(
    ("name", "flags", "code", "objective"),
    [
        ("flickr", "basic", 3, None),
        ("flickr", "min-forget", 0, 94),
        ("flickr", "cover-or-forget --forget 5%", 0, 18),
    ],
)
@pytest.mark.long
def test_the_reference_values(cli, data, backend, name, flags, code, objective):
    given = ("--tags", data / name / f"{name}.csv", "--id-column", "E", "--cluster-column", "C")
    described = cli("describe", *given, "--formulation", *flags.split(), "--solver", backend, "--json")
    assert (described.code, described.json["objective"], described.json["bound"]) == (
        code,
        objective,
        objective,
    )


@pytest.mark.parametrize(("flags", "objective"), [("basic", 25), ("cover-or-forget --forget 5%", 17)])
def test_philosophers(cli, data, flags, objective):
    given = ("--tags", data / "philosophers/philosophers.csv", "--id-column", "E", "--cluster-column", "C")
    described = cli("describe", *given, "--formulation", *flags.split(), "--json").json
    assert (described["status"], described["objective"]) == ("optimal", objective)
