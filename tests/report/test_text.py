from dataclasses import replace
from decimal import Decimal

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import neotag
from neotag.notes import Detail
from neotag.report.listing import Listing, lower_bound, number, share, upper_bound
from neotag.report.text import table_text
from neotag.results import Status
from neotag.results.choices import Choice
from tests.drawing import make_cover, make_explanation

NOTES = (Detail("Dropped a loop."), "Do not trust cluster 1.")
COVER = make_cover([[0, 1], [2, 3]], range(5), stability=(0.97, 0.41), notes=NOTES)


@given(st.floats(-1e15, 1e15).map(lambda value: float(f"{value:.12g}")))
def test_a_rounded_bound_is_still_a_bound(value):
    lower, nearest, upper = (Decimal(f(value).replace(",", "")) for f in (lower_bound, number, upper_bound))
    assert lower <= Decimal(repr(value)) <= upper or abs(value) < 1e-300
    assert float(nearest) == pytest.approx(value, rel=5e-4, abs=1e-300)


def test_only_a_perfect_score_looks_perfect():
    assert [share(0.9991), share(1.0), share(0.5)] == ["0.99", "1.00", "0.50"]


def test_the_answer_comes_first_and_the_warnings_last():
    cover = replace(COVER, parameters={"overlap": -0.2, "outliers": 0.2})
    found = replace(
        make_explanation(cover, {0: ["cats"], 1: ["cats"], 2: ["dogs"]}),
        choices=(Choice("k", "2", "the best silhouette"), Choice("overlap", "-0.2", "few are shared")),
        command="neotag explain --overlap -0.2",
        notes=NOTES,
    )
    text = str(found)
    parts = ["No item is shared, and 1 is left out", "0.41", "dogs", "Chosen: k 2.", "Warning: Do not trust"]
    assert sorted(parts, key=text.index) == parts
    hidden = ["-0.2", "silhouette", "Dropped a loop", "Solver"]
    assert [part for part in hidden if part in text] == []
    assert [part for part in hidden if part in found.to_text(verbose=True)] == hidden


def test_a_table_for_a_paper_has_the_stability(tmp_path):
    neotag.save(make_explanation(COVER, {0: ["cats"], 2: ["dogs"]}), tmp_path / "a.md")
    header, _, _, second, *_ = (
        line.replace(" ", "") for line in (tmp_path / "a.md").read_text().splitlines()
    )
    assert header.startswith("|Cluster|Size|Stability|Rules|")
    assert second.startswith("|1|2|0.41|dogs|")


def test_a_detail_stays_one_in_a_saved_result(cli, tmp_path):
    neotag.save(COVER, tmp_path / "a.json")
    assert neotag.load(tmp_path / "a.json").warnings == NOTES[1:]
    assert cli("name", tmp_path / "a.json").err == "Warning: Do not trust cluster 1.\n"
    assert "Note: Dropped a loop." in cli("name", tmp_path / "a.json", "--verbose").err
    assert cli("name", tmp_path / "a.json", "--json").json["notes"] == list(NOTES)


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"parameters": {}}, "feasible; objective -0.4198, lower bound -0.4313"),
        (
            {"parameters": {"objective": "modularity", "maximised": True}},
            "feasible; modularity 0.4198, upper bound 0.4313",
        ),
        (
            {
                "parameters": {"objective": "correlation", "maximised": True},
                "metrics": {"disagreements": 2.0},
            },
            "feasible; disagreements 2, lower bound 1.988",
        ),
    ],
)
def test_an_objective_is_shown_in_its_own_sense(fields, shown):
    assert shown in str(replace(COVER, status=Status.FEASIBLE, objective=-0.41979, bound=-0.43121, **fields))


def test_many_clusters_fit_one_screen():
    cover = make_cover([[at] for at in range(200)], range(200))
    assert len(str(cover).splitlines()) < 40
    assert "and 170 more" in str(cover)
    assert "199" in cover.to_text(verbose=True)


def test_a_long_rule_breaks_between_its_conditions(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    table = Listing.of(
        {"rules": ["(bill length > 45 and body mass <= 3400 and sex = f)\nor x > 1"]}, ["rules"]
    )
    lines = table_text(table).splitlines()[2:]
    assert lines == ["(bill length > 45", "   and body mass <= 3400 and sex = f)", "or x > 1"]


def test_conditions_are_not_called_tags():
    table = pd.DataFrame({"mass": [1.5, 2.5, 8.5, 9.5]}, index=list("abcd"))
    problem = neotag.DescriptionProblem.from_table(table, {"light": ["a", "b"], "heavy": ["c", "d"]})
    for result in (neotag.describe(problem), neotag.tradeoff(problem, budgets=[2])):
        assert "conditions" in str(result)
        assert "tag" not in str(result)


def test_labels_cannot_steer_the_terminal():
    text = str(make_cover([["\x1b[2J"], ["a\nb"]], ["\x1b[2J", "a\nb"]))
    assert "\\x1b[2J" in text
    assert "a\\nb" in text
