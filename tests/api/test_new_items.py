"""Whole descriptors: their scores, and applying them to new items. scikit-learn is the second opinion."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_fscore_support

import neotag
from neotag.results import Rule, result_from_dict
from tests.brute_force import random_case

TAGS = {"ann": ["cats", "tea"], "bob": ["cats"], "cy": ["dogs", "tea"], "di": ["cats", "dogs"]}
CLUSTERS = {"A": ["ann", "bob"], "B": ["cy", "di"]}
PROBLEM = neotag.DescriptionProblem.from_tags(TAGS, CLUSTERS)
BIRDS = pd.DataFrame({"mass": [3.7, 3.8, 5.4, 5.6], "cluster": ["small", "small", "large", "large"]})


def reloaded(result):
    return result_from_dict(json.loads(json.dumps(result.to_dict())))


def meets(rules, held):
    return any(set(rule.all) <= set(held) and not set(rule.none) & set(held) for rule in rules)


@pytest.mark.parametrize("formulation", [neotag.MinForget(max_tags=2), neotag.Distinctive(2, 2)])
def test_scores_and_predictions_agree_with_plain_sets_and_scikit_learn(formulation):
    for seed in range(6):
        case = random_case(seed, "min-forget")
        found = neotag.describe(case.problem(), formulation)
        predicted, scores = reloaded(found).predict(case.tags), found.score(case.tags, case.clusters)
        for name, rules in found.rules.items():
            truth = [item in case.clusters[name] for item in case.tags]
            matched = [meets(rules, held) for held in case.tags.values()]
            assert predicted[name].tolist() == matched
            expected, everything = (
                precision_recall_fscore_support(truth, each, average="binary", zero_division=0)
                for each in (matched, [True] * len(truth))
            )
            score = found.descriptor_scores[name]
            assert (score.precision, score.recall, score.f1) == pytest.approx(expected[:3])
            assert (score.baseline_precision, 1, score.baseline_f1) == pytest.approx(everything[:3])
            assert scores.loc[name].to_dict() == vars(score)
        assert neotag.verify(case.problem(), reloaded(found)) == found


def test_rules_are_saved_and_listed_as_text():
    found = neotag.describe(PROBLEM, neotag.Distinctive(1, 2, banned={"A": "tea"}))
    assert found.to_dict()["rules"]["A"] == [{"all": [], "none": ["dogs"]}]
    assert found.descriptors == {"A": ("not dogs",), "B": ("dogs",)}
    longer = replace(found, rules={"A": (Rule(("a",), ("b",)), Rule(("c",))), "B": ()})
    assert (longer.in_words("A"), longer.in_words("B")) == ("(a and not b) or c", "(nothing)")
    with pytest.raises(neotag.VerificationError, match="descriptors"):
        neotag.verify(PROBLEM, replace(found, descriptors={"A": ("cats",), "B": ("dogs",)}))


def test_a_result_saved_without_rules_gets_them_and_still_verifies():
    saved = neotag.describe(PROBLEM).to_dict()
    old = result_from_dict({key: saved[key] for key in saved.keys() - {"rules", "descriptor_scores"}})
    assert neotag.verify(PROBLEM, old).predict({"eve": ["dogs"]}).to_numpy().tolist() == [[False, True]]


def test_a_wrong_score_fails_verification():
    saved = neotag.describe(PROBLEM).to_dict()
    saved["descriptor_scores"]["A"]["f1"] = 1.0
    with pytest.raises(neotag.VerificationError, match="descriptor_scores"):
        neotag.verify(PROBLEM, result_from_dict(saved))


def test_a_descriptor_no_better_than_matching_everything_gets_a_note():
    tags = {item: ["all", *held] for item, held in TAGS.items()}
    problem = neotag.DescriptionProblem.from_tags(tags, CLUSTERS)
    notes = neotag.describe(problem, neotag.Basic(required={"A": ["all"]})).notes
    assert notes == ("By F1, the descriptor of cluster 'A' is no better than matching every item.",)
    assert neotag.describe(PROBLEM).notes == ()


def test_conditions_survive_saving_and_apply_to_other_values():
    found = reloaded(neotag.describe(neotag.DescriptionProblem.from_table(BIRDS), neotag.Distinctive()))
    new = pd.DataFrame({"mass": [1.0, 99.0, np.nan], "kind": ["small", "small", "large"]}, index=list("xyz"))
    assert found.predict(new)[["small", "large"]].to_numpy().tolist() == [[1, 0], [0, 1], [0, 0]]
    for clusters in ("kind", new["kind"], new["kind"].tolist()):
        assert found.score(new, clusters)["recall"].to_dict() == {"small": 0.5, "large": 0}
    with pytest.raises(neotag.InputError, match="lacks 1 column"):
        found.predict(new[["kind"]])
    saved = found.to_dict() | {"conditions": {}}
    with pytest.raises(neotag.InputError, match="damaged: conditions"):
        result_from_dict(saved)


def test_only_the_new_items_are_scored_when_the_clusters_hold_more():
    found = neotag.describe(PROBLEM)
    with pytest.warns(neotag.NeotagWarning, match="Not scored: 2 cluster members"):
        scores = found.score({item: TAGS[item] for item in ("ann", "cy")}, CLUSTERS)
    assert scores["f1"].tolist() == [1, 1]


def test_slips_are_named():
    found = neotag.describe(PROBLEM)
    with pytest.warns(neotag.NeotagWarning, match="None of the new items has any tag"):
        assert not found.predict({"eve": ["Cats"]}).any(axis=None)
    with pytest.raises(neotag.InputError, match="these are called 'X'"):
        found.score(TAGS, {"X": list(TAGS)})
    with pytest.raises(neotag.InputError, match="need their clusters"):
        found.score(TAGS)
    with pytest.raises(neotag.InputError, match="status is infeasible"):
        neotag.describe(PROBLEM, neotag.Basic(banned=["cats"])).predict(TAGS)
