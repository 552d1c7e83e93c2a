"""What a description prints is what its user gets."""

import json
from dataclasses import replace

import pandas as pd
import pytest

import neotag
from neotag import DescriptionProblem, Distinctive
from neotag.results.rules import Rule

TAGS = {item: ["jazz" if item % 2 else "chess"] for item in range(24)} | {f"x{n}": ["jazz"] for n in range(4)}
CLUSTERS = {"band": range(1, 24, 2), "club": range(0, 24, 2)}


@pytest.mark.parametrize("formulation", ["min-forget", "distinctive"])
def test_precision_counts_the_items_in_no_cluster(formulation):
    problem = DescriptionProblem.from_tags(TAGS, CLUSTERS)
    found = neotag.describe(problem, formulation, folds=2)
    assert found.predict(TAGS)["band"].sum() == 16
    assert found.descriptor_scores["band"].precision == 12 / 16
    assert found.cross_validation.scores["band"].precision == 12 / 16
    assert found.unclustered == 4
    neotag.verify(problem, found)
    with pytest.warns(neotag.NeotagWarning) as caught:
        found.score(TAGS, CLUSTERS)
    assert "precision is 0.75 for 'band'" in str(caught[-1].message)


def test_a_result_that_scored_only_clustered_items_still_verifies(tmp_path):
    problem = DescriptionProblem.from_tags(TAGS, CLUSTERS)
    assert neotag.describe(problem).scores[0].precision == 12 / 16
    saved = neotag.describe(replace(problem, unclustered=None)).to_dict()
    del saved["unclustered"]
    (tmp_path / "old.json").write_text(json.dumps(saved))
    neotag.verify(problem, neotag.load(tmp_path / "old.json"))


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (Rule(none=("rock and roll",)), 'not "rock and roll"'),
        (Rule(("not sure", "this or that")), '"not sure" and "this or that"'),
        (Rule(("sand", "nothing", "order")), "sand and nothing and order"),
        (Rule(('"a', "or")), r'"\"a" and "or"'),
    ],
)
def test_a_tag_that_reads_like_a_rule_is_quoted(rule, text):
    assert str(rule) == text


def test_columns_and_values_are_quoted_and_still_apply(tmp_path):
    table = pd.DataFrame({"R and D": ["yes or no", "never"] * 5})
    problem = DescriptionProblem.from_table(table, ["a", "b"] * 5)
    neotag.save(neotag.describe(problem, Distinctive()), tmp_path / "rules.json")
    found = neotag.load(tmp_path / "rules.json")
    assert found.in_words("a") == '"R and D" = "yes or no"'
    assert found.predict(table)["a"].tolist() == [True, False] * 5
    neotag.verify(problem, found)


def test_running_out_of_time_is_no_verdict_on_the_data():
    problem = DescriptionProblem.from_tags(TAGS, CLUSTERS)
    found = neotag.describe(problem, Distinctive(confirm=True), time_limit=1e-9)
    assert not any(found.rules.values())
    about_rules = [note for note in found.notes if "rule" in note or "descriptor" in note]
    assert len(about_rules) == 2
    assert all("the time ran out" in note for note in about_rules)
