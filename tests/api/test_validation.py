"""Cross-validation and the test against shuffled clusters."""

import random
import signal

import numpy as np
import pytest

import neotag
from neotag.api.validation import folds_of
from tests.api.test_new_items import reloaded


def tagged(planted):
    """Three clusters whose items each have a tag of their own, some noise and, if `planted`, a marker."""
    draw = random.Random(0)
    tags = {i: [f"own{i}", *draw.sample(range(8), 2), *[f"marker{i % 3}"] * planted] for i in range(36)}
    return tags, {c: list(range(c, 36, 3)) for c in range(3)}


def problem(planted):
    return neotag.DescriptionProblem.from_tags(*tagged(planted))


def test_held_out_scores_are_those_of_fitting_without_each_fold():
    (tags, clusters), whole = tagged(planted=False), problem(planted=False)
    # Unequal costs leave one best answer, so that both ways must find the same.
    costs = {tag: 1 + random.Random(str(tag)).random() for tag in whole.tags}
    found = neotag.describe(whole, neotag.MinForget(max_tags=1, costs=costs), folds=3, solver="highs")
    fold, matched = (
        dict(zip(whole.items, folds_of(whole, 3, seed=0), strict=True)),
        {c: set() for c in clusters},
    )
    for held_out in range(3):
        rest = {c: [item for item in items if fold[item] != held_out] for c, items in clusters.items()}
        part = neotag.describe(
            neotag.DescriptionProblem.from_tags(tags, rest),
            neotag.MinForget(max_tags=1, costs=costs),
            solver="highs",
        )
        for c, chosen in part.descriptors.items():
            matched[c] |= {item for item in tags if fold[item] == held_out and set(chosen) & set(tags[item])}
    for c, score in found.cross_validation.scores.items():
        assert score.f1 == 2 * len(matched[c] & set(clusters[c])) / (len(matched[c]) + len(clusters[c]))
    assert reloaded(found) == found


def test_tags_that_learn_items_by_heart_fail_on_held_out_items():
    found = neotag.describe(problem(planted=False), neotag.Basic(banned=range(8)), folds=2)
    assert found.summary()[["f1", "held_out_f1"]].mean().tolist() == [1, 0]
    assert any(note.startswith("On held-out items") for note in found.notes)


def test_each_fold_has_its_share_of_each_cluster():
    whole = problem(planted=True)
    assert all(np.bincount(folds_of(whole, 4, 1)[rows]).tolist() == [3] * 4 for rows in whole.members)


@pytest.mark.parametrize("planted", [True, False])
def test_only_real_structure_beats_the_shuffles(planted):
    found = neotag.describe(problem(planted), neotag.MinForget(max_tags=1), shuffles=19)
    assert len(found.shuffle_test.shuffled_f1) == 19
    assert (found.shuffle_test.p_value == 1 / 20) == planted
    assert any("may be chance" in note for note in found.notes) != planted
    assert found.descriptors == neotag.describe(problem(planted), neotag.MinForget(max_tags=1)).descriptors


def test_ctrl_c_keeps_the_answer_and_the_finished_shuffles():
    pending = [signal.SIGINT]

    def progress(stage, detail):
        if detail == "3 of 50" and pending:
            signal.raise_signal(pending.pop())

    found = neotag.describe(problem(planted=True), shuffles=50, progress=progress)
    assert (found.status, found.stop_reason, len(found.shuffle_test.shuffled_f1)) == (
        "optimal",
        "interrupted",
        2,
    )
    assert "Stopped after 2 of 50 shuffles." in found.notes


def test_a_fold_that_cannot_be_fitted_costs_only_the_held_out_scores():
    found = neotag.describe(problem(planted=True), neotag.Budgeted(3, min_coverage=12), folds=2)
    assert (found.status, found.cross_validation) == ("optimal", None)
    assert "without fold 1, min_coverage asks for 12" in found.notes[-1]


@pytest.mark.parametrize(("folds", "message"), [(1, "at least 2"), (37, "more than there are items")])
def test_an_impossible_number_of_folds_is_refused(folds, message):
    with pytest.raises(neotag.InputError, match=message):
        neotag.describe(problem(planted=True), folds=folds)
