"""``neotag apply``, and a description as a table for a paper."""

from dataclasses import replace
from pathlib import Path

import pytest

import neotag
from neotag.results import Rule


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tags.csv").write_text("item,tag\nann,cats\nbob,cats\ncy,dogs\ndi,dogs\n")
    Path("clusters.csv").write_text("item,cluster\nann,A\nbob,A\ncy,B\ndi,B\n")
    Path("new.csv").write_text("item,tag\neve,cats\neve,dogs\nfay,dogs\ngus,tea\n")
    Path("truth.csv").write_text("item,cluster\neve,A\nfay,B\ngus,B\n")
    Path("birds.csv").write_text("island,mass,kind\nN,3.7,a\nN,5.5,a\nS,3.8,b\nS,5.4,b\n")


def test_new_items_are_matched_scored_and_saved(cli):
    shown = cli(
        "describe", "--tags", "tags.csv", "--clusters", "clusters.csv", "--folds", "2", "-o", "r.json"
    )
    assert "Mean F1 on held-out items: 1.00" in shown.out
    plain = cli("apply", "r.json", "--tags", "new.csv", "-o", "m.csv")
    assert "1 match one cluster, 1 several and 1 none" in plain.out
    assert neotag.read_clusters("m.csv") == {"A": ("eve",), "B": ("eve", "fay")}
    scored = cli("apply", "r.json", "--tags", "new.csv", "--clusters", "truth.csv", "--json").json
    assert (scored["unmatched"], scored["scores"]["A"]["f1"], scored["scores"]["B"]["f1"]) == (
        ["gus"],
        1,
        0.5,
    )
    refused = cli("apply", "r.json", "--table", "birds.csv")
    assert (refused.code, "give the new items with --tags" in refused.err) == (2, True)


@pytest.mark.parametrize("rows", ["S,9\n", "S,9\nN,1\n"])
def test_rules_on_a_table_apply_to_a_few_rows_without_ids(cli, rows):
    cli(
        "describe",
        "--table",
        "birds.csv",
        "--cluster-column",
        "kind",
        "--min-lift",
        "2",
        "--max-tags",
        "1",
        "-o",
        "r.json",
    )
    Path("few.csv").write_text(f"island,mass\n{rows}")
    matched = cli("apply", "r.json", "--table", "few.csv", "--json").json["clusters"]
    assert (len(matched["a"]), len(matched["b"])) == (rows.count("N"), 1)


def test_tables_for_a_paper_keep_users_text_as_text(cli):
    cli("describe", "--tags", "tags.csv", "--clusters", "clusters.csv", "-o", "r.md")
    row = Path("r.md").read_text().splitlines()[2]
    assert [cell.strip() for cell in row.split("|")[1:-1]] == [
        "A",
        "2",
        "cats",
        "1.00",
        "1.00",
        "1.00",
        "0.67",
    ]
    found = neotag.describe(neotag.DescriptionProblem.from_tags({1: ["a"], 2: ["b"]}, {"A": [1], "B": [2]}))
    rules = {"A": (Rule(("50%",), (r"\input{x}",)), Rule(("a|b",))), "B": ()}
    neotag.save(replace(found, rules=rules), "r.tex")
    text = Path("r.tex").read_text()
    assert r"(50\% and not \textbackslash{}input\{x\})" in text
    assert (r"or a\textbar{}b" in text, "(nothing)" in text, r"\caption{" in text) == (True, True, True)
