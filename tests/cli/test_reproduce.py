import json

import pytest


@pytest.fixture(autouse=True)
def _no_data(monkeypatch):
    monkeypatch.delenv("NEOTAG_DATA", raising=False)


def test_an_experiment_is_printed_with_its_differences_and_saved(cli, tmp_path):
    done = cli("reproduce", "figure-1", "-o", tmp_path / "out.json")
    assert done.code == 0
    assert "Where this differs from the paper" in done.out
    (saved,) = json.loads((tmp_path / "out.json").read_text())["experiments"]
    assert saved["tables"]["Descriptions"][1]["ours"] == "infeasible"


def test_latex_has_its_prose_in_comments(cli):
    lines = cli("reproduce", "figure-1", "--format", "latex").out.splitlines()
    assert all(line.startswith(("%", "\\")) or line.endswith("\\\\") for line in lines if line)


def test_absent_data_is_named(cli, tmp_path, monkeypatch):
    done = cli("reproduce", "scaling")
    assert (done.code, done.out) == (2, "")
    assert "twitch/edges.csv" in done.err
    assert "--data" in done.err
    monkeypatch.setenv("NEOTAG_DATA", str(tmp_path))
    partly = cli("reproduce", "sdp-table", "--quick", "--json")
    assert partly.code == 0
    assert f"{tmp_path} lacks" in partly.err
    assert partly.json["experiments"][0]["missing"] == ["dolphins/dolphins.gml"]


def test_the_names_are_listed(cli):
    names = [row["name"] for row in cli("reproduce", "--list", "--json").json["rows"]]
    done = cli("reproduce", "table-9")
    assert done.code == 2
    assert ", ".join(names) in done.err
    assert len(names) == 7
