import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

import highspy
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import neotag
from neotag import InputError, VerificationError
from neotag.problems.conditions import apply_conditions
from neotag.results.rules import Condition, Rule
from neotag.solvers.clustering.segments.wording import joined

AGE = 'the "age"; --'
KINDS = ["it's", "a, b", "'); DROP TABLE items; --", "x"]


def customers(rows, seed, gaps=0.0):
    rng = np.random.default_rng(seed)
    group = rng.integers(0, 3, rows)
    frame = pd.DataFrame(
        {
            AGE: np.round(rng.normal(30 + 15 * group, 4), 1),
            "spend": np.round(rng.normal(500 + 300 * (group == 1), 60), 2),
            "kind": np.array(KINDS)[np.where(rng.random(rows) < 0.8, group, 3)],
            "member": rng.random(rows) < 0.2 + 0.3 * group,
        }
    )
    return frame.astype({"member": object}).mask(rng.random(frame.shape) < gaps) if gaps else frame


def strangers():
    """Rows with gaps, a new category and numbers far outside."""
    new = customers(150, 9, gaps=0.3)
    new.loc[::5, "kind"] = "new"
    new.loc[::7, "spend"] = -1e9
    return new


def segment(data, *arguments, **keywords):
    return neotag.segment(data, *arguments, **{"bound": False, **keywords})


def by_sqlite(result, path, rows, table="items"):
    """The (item, cluster) pairs that the saved query gives."""
    neotag.save(result, path / "rules.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql(table, database, index=False)
        found = pd.read_sql((path / "rules.sql").read_text(encoding="utf-8"), database)
    return sorted(zip(found["item"], found["segment"], strict=True))


def pairs(matched):
    return sorted(matched.stack().loc[lambda is_matched: is_matched].index)


@pytest.fixture(scope="module")
def frame():
    return customers(60, 0)


@pytest.fixture(scope="module")
def tree(frame):
    return segment(frame, k=4)


@pytest.fixture(scope="module")
def with_gaps():
    return customers(40, 1, gaps=0.15)


@pytest.fixture(scope="module")
def boxes(with_gaps, tmp_path_factory):
    model = tmp_path_factory.mktemp("boxes") / "model.lp"
    return segment(with_gaps, k=3, overlap=0.1, outliers=0.1, max_conditions=2, export=model), model


@pytest.mark.filterwarnings("ignore::neotag.NeotagWarning")
@pytest.mark.parametrize("gaps", [0, 0.15])
def test_a_tree_puts_every_row_in_one_segment_in_python_and_in_sql(gaps, tmp_path):
    known = customers(50, 2, gaps)
    neotag.save(segment(known, k=4), tmp_path / "tree.json")
    found = neotag.load(tmp_path / "tree.json")
    assert (found.description.predict(known).to_numpy() == found.clustering.memberships()).all()
    for rows in (known, strangers()):
        matched = found.predict(rows)
        assert (matched.sum(axis=1) == 1).all()
        assert by_sqlite(found, tmp_path, rows.assign(item=rows.index)) == pairs(matched)


def test_thresholds_are_the_roundest_that_give_the_same_clusters():
    found = segment(
        {"pay": [1_210.5, 1_377, 1_841, 2_630, 2_700, 2_911.25, 87_000, 91_000]}, k=3, standardize=False
    )
    assert {found.description.in_words(name) for name in "012"} == {
        "pay <= 50000",
        "pay > 50000 and pay <= 90000",
        "pay > 90000",
    }


def test_two_segments_are_the_best_of_all_cuts(frame):
    numbers = frame[[AGE, "spend"]]
    found = segment(numbers, k=2, standardize=False)
    points = numbers.to_numpy()
    cuts = [column <= value for column in points.T for value in np.unique(column)[:-1]]
    best = min(sum(points[side].var(axis=0).sum() * side.sum() for side in (low, ~low)) for low in cuts)
    assert found.status == "optimal"
    assert found.objective == pytest.approx(best)


def test_a_larger_tree_is_not_called_optimal_and_has_its_price(tree):
    metrics = tree.clustering.metrics
    assert (tree.status, tree.bound) == ("feasible", None)
    assert metrics["price"] == pytest.approx(tree.objective / metrics["objective_without_rules"])
    assert 1 <= metrics["price"] < 1.3


@pytest.mark.long
def test_the_sdp_bounds_segments_with_more_assignments_than_were_asked(frame):
    found = neotag.segment(frame.loc[:29, [AGE, "spend"]], k=5, max_conditions=1)
    assert sum(map(len, found.clustering.clusters)) > 30
    assert 0 < found.clustering.metrics["bound_without_rules"] <= found.bound <= found.objective
    assert "SDP" in str(found)


@pytest.mark.filterwarnings("ignore::neotag.NeotagWarning")
@pytest.mark.long
def test_boxes_meet_their_limits_and_sql_gives_their_rows(boxes, with_gaps, tmp_path):
    found, _ = boxes
    counts = found.clustering.memberships().sum(axis=1)
    assert counts.sum() >= 44
    assert np.count_nonzero(counts) >= 36
    assert all(len(rule.tags) <= 2 for (rule,) in found.description.rules.values())
    neotag.verify(with_gaps, found)
    rows = strangers()
    matched = found.description.predict(rows)
    assert by_sqlite(found, tmp_path, rows.assign(item=rows.index)) == pairs(matched)


@pytest.mark.long
def test_no_rounder_threshold_gives_a_box_the_same_members(boxes, with_gaps):
    def matched(conditions):
        return apply_conditions(with_gaps, conditions).incidence.toarray().all(axis=1)

    tried = 0
    for (rule,) in boxes[0].description.rules.values():
        for condition in (each for each in rule.all if isinstance(each.value, float)):
            step = 10.0 ** (Decimal(str(condition.value)).normalize().as_tuple().exponent + 1)
            others = [each for each in rule.all if each != condition]
            for rounder in (np.floor(condition.value / step) * step, np.ceil(condition.value / step) * step):
                moved = Condition(condition.column, condition.operator, float(rounder), condition.gaps)
                assert (matched([*others, moved]) != matched(rule.all)).any()
                tried += 1
    assert tried


@pytest.mark.long
def test_another_solver_finds_the_same_optimum_in_the_exported_model(boxes):
    found, model = boxes
    highs = highspy.Highs()
    highs.silent()
    highs.readModel(str(model))
    highs.run()
    assert highs.getObjectiveValue() == pytest.approx(found.objective)
    rules = json.loads(model.with_name("model.lp.names.json").read_text(encoding="utf-8"))["variables"]
    assert {found.description.in_words(name) for name in "012"} <= {
        each.get("rule") for each in rules.values()
    }


@pytest.mark.long
def test_boxes_are_no_worse_than_a_tree_within_their_limits(frame, tree):
    longest = max(len(rule.tags) for (rule,) in tree.description.rules.values())
    assert segment(frame, k=4, max_conditions=longest).objective <= tree.objective * (1 + 1e-12)


@pytest.mark.long
def test_boxes_over_tags_agree_with_brute_force(tmp_path):
    rng = np.random.default_rng(3)
    has = rng.random((12, 3)) < 0.5
    points = has @ rng.normal(size=(3, 2)) + rng.normal(size=(12, 2)) / 3
    tags = {item: [KINDS[at] for at in np.flatnonzero(row)] for item, row in enumerate(has)}
    found = segment(points, tags, k=3, overlap=0.25, max_conditions=2, standardize=False)
    sides = [np.ones(12, dtype=bool), *has.T, *~has.T]
    sets = {tuple(np.flatnonzero(first & second)) for first in sides for second in sides} - {()}
    costs = [
        sum(points[list(box)].var(axis=0).sum() * len(box) for box in chosen)
        for chosen in combinations(map(set, sets), 3)
        if sum(map(len, chosen)) >= 15
        and len(set.union(*chosen)) == 12
        and all(len(one & other) <= 0.9 * len(one | other) for one, other in combinations(chosen, 2))
    ]
    assert found.status == "optimal"
    assert found.objective == pytest.approx(min(costs))
    long = pd.DataFrame({"item": list(tags), "tag": list(tags.values())}).explode("tag")
    assert by_sqlite(found, tmp_path, long, "tags") == pairs(found.description.predict(tags))


def test_a_table_defines_the_segments_of_other_points_by_id(frame):
    points = pd.DataFrame({"x": np.where(frame["kind"] == "x", 5.0, 0.0) + frame["spend"] / 1e4})
    found = segment(points, table=frame[::-1], k=2)
    assert found.description.in_words("1") == "kind = x"
    neotag.verify(points, found, tags=frame)
    with pytest.raises(InputError, match="no row for 10 items"):
        segment(points, table=frame[10:], k=2)


def test_sizes_and_bans_hold(frame):
    found = segment(frame, k=3, min_size="30%", ban=[AGE, "kind = a, b"])
    assert min(map(len, found.clustering.clusters)) >= 18
    tested = {(each["column"], each["value"]) for each in found.description.conditions.values()}
    assert not any(column == AGE or value == "a, b" for column, value in tested)


def test_limits_that_no_cut_meets_give_no_segments():
    found = segment({"x": [1.5, 1.5, 1.5, 1.5, 1.5, 9.5]}, k=2, min_size=2)
    assert (found.status, found.clustering.clusters) == ("infeasible", ())
    assert "infeasible" in str(found)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"k": 1}, "at least 2"),
        ({"ban": ["spent"]}, "Cannot ban 'spent'"),
        ({"ban": [AGE, "spend", "kind", "member"]}, "No column or tag is left"),
        ({"max_conditions": 0}, "at least 1"),
        ({"solver": "highs"}, "A tree has no MILP model"),
        ({"max_conditions": 2, "export": "model.txt"}, "must end in .lp or .mps"),
        ({"tags": {0: ["a"]}, "table": {"x": [1, 2]}}, "give one of them"),
    ],
)
def test_bad_arguments_are_named(frame, keywords, message):
    with pytest.raises(InputError, match=message):
        segment(frame, **{"k": 3, **keywords})


def test_segments_verify_after_saving_and_naming(frame, tree, tmp_path):
    named = tree.with_names({"0": "most"})
    neotag.save(named, tmp_path / "named.json")
    assert neotag.verify(frame, tmp_path / "named.json") == named
    assert ": cluster most" in str(named)


def test_verify_rejects_a_rule_a_tree_or_a_price_that_was_changed(frame, tree):
    description, cover = tree.description, tree.clustering
    swapped = {**description.rules, "0": description.rules["1"]}
    branches = (replace(description.tree[0], size=1), *description.tree[1:])
    changed = {
        "and its rule differ": replace(tree, description=replace(description, rules=swapped)),
        "than the tree says": replace(tree, description=replace(description, tree=branches)),
        "price": replace(tree, clustering=replace(cover, metrics={**cover.metrics, "price": 0.5})),
    }
    for fault, result in changed.items():
        with pytest.raises(VerificationError, match=fault):
            neotag.verify(frame, result)


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ([(">", 1.0), ("<=", 9.0), (">", 3.0)], "x > 3 and x <= 9"),
        ([(">", 1.0, "fail"), (">", 3.0, "pass")], "x > 3"),
        ([(">", 1.0, "pass"), ("is missing",)], "x is missing"),
        ([("is known",), ("<=", 2.0, "pass")], "x <= 2"),
        ([("!=", "a", "pass"), ("=", "b")], "x = b"),
        ([("!=", "a", "pass"), ("!=", "b", "pass")], "x != a (or missing) and x != b (or missing)"),
    ],
)
def test_a_path_loses_the_conditions_that_others_imply(conditions, words):
    assert str(joined([Rule((Condition("x", *parts),)) for parts in conditions])) == words


@pytest.mark.filterwarnings("ignore::neotag.NeotagWarning")
@pytest.mark.long
def test_sql_gives_the_rows_that_the_rules_of_describe_match(with_gaps, tmp_path):
    labels = np.where(with_gaps["spend"].isna() | (with_gaps["kind"] == KINDS[2]), "o'clock", "rest")
    problem = neotag.DescriptionProblem.from_table(with_gaps, labels)
    found = neotag.describe(problem, "distinctive")
    rows = strangers()
    assert by_sqlite(found, tmp_path, rows.assign(item=rows.index)) == pairs(found.predict(rows))


def test_the_paper_table_and_the_picture_show_the_segments(tree, tmp_path):
    neotag.save(tree, tmp_path / "rules.md")
    assert "exactly the items" in (tmp_path / "rules.md").read_text(encoding="utf-8")
    axes = neotag.plot.tree(tree, Figure().subplots())
    assert sorted(bar.get_width() for bar in axes.patches) == pytest.approx(
        [80 * size / max(tree.description.sizes.values()) for size in sorted(tree.description.sizes.values())]
    )
