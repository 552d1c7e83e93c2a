import networkx as nx
import numpy as np
import pytest

import neotag
from neotag.studies.sweeps.study import load_study
from tests.sweeping import EDGES, TAGS

GRAPH = '[data.g]\ngraph = "edges.csv"\n'
TAGGED = '[data.t]\ntags = { path = "tags.csv", cluster_column = "cluster" }\n'


@pytest.fixture
def plan(tmp_path):
    (tmp_path / "edges.csv").write_text(EDGES)
    (tmp_path / "tags.csv").write_text(TAGS)

    def dry_run(text, **settings):
        (tmp_path / "study.toml").write_text(text, encoding="utf-8", newline="")
        return neotag.sweep(tmp_path / "study.toml", dry_run=True, **settings)

    return dry_run


def test_lists_multiply_and_each_task_gets_the_data_that_fits(plan, tmp_path):
    table = plan(
        f"seed = [0, 1]\n{GRAPH}{TAGGED}[[cluster]]\nk = [2, 3]\noverlap = [0, 'auto']\n[[describe]]"
    )
    assert table.value_counts(["task", "data"]).to_dict() == {("cluster", "g"): 8, ("describe", "t"): 2}
    assert set(table["status"]) == {"pending"}
    assert not (tmp_path / "study-runs").exists()


def test_an_option_varies_only_the_formulations_that_take_it(plan):
    table = plan(f"""{TAGGED}[describe]
        formulation = ["basic", "cover-or-forget", {{ name = "bounded", max_tags = [2, 3] }}]
        forget = [1, "5%"]
        apart = [["x", "y"]]""")
    assert table["formulation"].tolist() == ["basic", *["cover-or-forget"] * 2, *["bounded"] * 2]
    assert table["forget"].dropna().tolist() == [1, "5%"]
    assert set(table["apart"]) == {'[["x", "y"]]'}


def test_one_run_spelt_in_two_ways_is_one_run(plan):
    assert len(plan(f"{GRAPH}[[cluster]]\nk = [2, 2]\n[[cluster]]\nk = 2\noverlap = 0\nmodel = 'Tight'")) == 1


def test_a_seed_argument_replaces_only_the_top_level_seed(plan):
    table = plan(f"seed = [1, 2]\n{GRAPH}[[cluster]]\nk = 2\n[[cluster]]\nk = 3\nseed = 4", seed=9)
    assert table["seed"].tolist() == [9, 4]


def test_a_study_saved_on_windows_is_read(plan):
    assert len(plan("\ufeff" + f"{GRAPH}[[cluster]]\nk = 2\n".replace("\n", "\r\n"))) == 1


def test_a_dict_takes_ranges_and_arrays():
    study = {"data": {"g": {"graph": nx.path_graph(5)}}, "cluster": {"k": np.arange(2, 4), "seed": range(3)}}
    assert len(load_study(study, {}).jobs) == 6


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k = ", "not valid TOML"),
        ('[data.g]\ngraph = "C:\\Users\\x.csv"', "single quotes"),
        ("[[cluster]]\nk = 2", "needs data"),
        ('[data]\ngraph = "edges.csv"', "name of its own"),
        ('[data.g]\ngraph = ["a.csv", "b.csv"]', "one file"),
        ('[data.g]\ngraph = { path = "a.csv", delimeter = ";" }', "did you mean delimiter"),
        ('[data.t]\ntags = "tags.csv"\nid_column = "E"', "goes with its file"),
        (GRAPH, "no runs"),
        (f"seeds = [1]\n{GRAPH}", "did you mean seed"),
        (f"{GRAPH}[[cluster]]\nk = 2\noverlaps = 1", "did you mean overlap"),
        (f"{GRAPH}[[cluster]]\noverlap = 1", "needs k"),
        (f"{GRAPH}[[cluster]]\nk = []", "empty list"),
        (f"{GRAPH}[[cluster]]\nk = 2.5", "whole number"),
        (f"{GRAPH}[[cluster]]\nk = 2\noverlap = nan", "a number"),
        (f"{GRAPH}[[cluster]]\nk = 2\nallow_duplicates = 'false'", "true or false"),
        (f"{GRAPH}[[cluster]]\nk = 2\ndata = 'h'", "the study has g"),
        (f"{GRAPH}[[describe]]", "tags and clusters"),
        (f"{TAGGED}[[describe]]\nformulation = 'cover-or-forget'", "needs forget"),
        (f"{TAGGED}[[describe]]\nformulation = 'basic'\nforget = 1", "forget does not fit"),
        (f"{GRAPH}[[cluster]]\nk = {list(range(400))}\nseed = {list(range(400))}", "100,000"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_slip_is_named(plan, text, message):
    with pytest.raises(neotag.InputError, match=f"study.toml: .*{message}"):
        plan(text)
