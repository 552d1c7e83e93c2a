import shlex

import pytest


@pytest.fixture
def files(tmp_path):
    (tmp_path / "tags.csv").write_text("item,tag\nann,tea\nbob,tea\nbob,jam\ncy,tea\ndi,cats\ndi,dogs\n")
    (tmp_path / "clusters.csv").write_text("item,cluster\nann,old town\nbob,old town\ncy,port\ndi,docks\n")
    return ["--tags", tmp_path / "tags.csv", "--clusters", tmp_path / "clusters.csv"]


def test_an_infeasible_problem_prints_its_conflict_and_flags_that_work(cli, files):
    run = cli("describe", *files, "--formulation", "basic")
    assert run.code == 3
    for line in ("'old town' match 'ann'", "'port' match 'cy'", "'tea' may describe at most 1"):
        assert line in run.out
    suggestions = [shlex.split(line) for line in run.out.splitlines() if "--forget" in line]
    assert [cli("describe", *files, *flags).code for flags in suggestions] == [0, 0]


def test_the_conflict_is_in_the_json(cli, files):
    saved = cli("describe", *files, "--formulation", "basic", "--no-presolve", "--json").json
    assert saved["conflict"]["members"] == {"old town": ["ann"], "port": ["cy"]}
    assert sum(saved["forget_budgets"].values()) == 1
    assert saved["parameters"]["presolve"] is False


def test_tradeoff_prints_and_saves_the_curve(cli, files, tmp_path):
    run = cli("tradeoff", *files, "--budgets", "1,2", "-o", tmp_path / "curve.csv")
    assert (run.code, "75.0%" in run.out) == (0, True)
    assert (tmp_path / "curve.csv").read_text().splitlines()[1].endswith(",1,2,0.5,0.5,optimal")


@pytest.mark.parametrize("flags", [["--budgets", "1;2"], ["--budget", "3"]])
def test_tradeoff_names_its_own_flag(cli, files, flags):
    run = cli("tradeoff", *files, *flags)
    assert (run.code, "--budgets" in run.err) == (2, True)


def test_alternatives_print_differences(cli, files):
    points = cli("alternatives", *files, "--count", "2", "--json").json["points"]
    assert [point["objective"] for point in points] == [1, 1]
    assert points[0]["descriptors"] != points[1]["descriptors"]
    assert "without" in cli("alternatives", *files).out
    assert cli("alternatives", *files, "--formulation", "basic").code == 3
