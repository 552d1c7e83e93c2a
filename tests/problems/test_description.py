import copy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from neotag import DescriptionProblem, InputError
from tests.io.files import noted

from_tags = DescriptionProblem.from_tags
TAGS = {"a": ["t10", "t2"], "b": ["t2"], "c": ["t10"]}
CLUSTERS = {"0": ["a", "b"], "1": ["c"]}
PAIRS = [("a", "t10"), ("a", "t2"), ("b", "t2"), ("c", "t10")]
WIDE = pd.DataFrame({"t10": [3, 0, 1], "t2": [1, 1, 0]}, index=list("abc"))


def contents(problem):
    """``{cluster: {member: tags}}``."""
    held = [{problem.tags[at] for at in np.flatnonzero(row)} for row in problem.incidence.toarray()]
    rows = zip(problem.cluster_names, problem.members, strict=True)
    return {name: {problem.items[at]: held[at] for at in members} for name, members in rows}


@pytest.mark.parametrize(
    "tags",
    [
        {"a": {"t10", "t2"}, "b": "t2", "c": ("t10", "t10", None)},
        {"a": {"t10": 2, "t2": 1}, "b": {"t2": True, "t10": 0}, "c": {"t10": 0.5}},
        pd.Series(TAGS),
        pd.DataFrame(PAIRS),
        pd.DataFrame(PAIRS, columns=["Item", "Tag"]).iloc[:, ::-1],
        pd.DataFrame(PAIRS, columns=["person", "hobby"]).set_index("person"),
        pd.DataFrame({"id": list(TAGS), "title": "x", "tags": list(TAGS.values())}),
        WIDE,
        WIDE > 0,
        WIDE.reset_index(names="who"),
        WIDE.astype(pd.SparseDtype(int, 0)),
    ],
)
def test_forms_of_tags(tags):
    before = copy.deepcopy(tags)
    problem = from_tags(tags, CLUSTERS)
    assert contents(problem) == {"0": {"a": {"t10", "t2"}, "b": {"t2"}}, "1": {"c": {"t10"}}}
    assert (problem.tags, problem.notes) == (("t2", "t10"), ())
    assert problem.input_hash == from_tags(TAGS, CLUSTERS).input_hash
    assert tags.equals(before) if hasattr(tags, "equals") else tags == before


@pytest.mark.parametrize("form", [np.array, list, sparse.csr_array, sparse.coo_matrix, pd.DataFrame])
def test_a_matrix_of_tags(form):
    problem = from_tags(form([[1, 0, 1], [0, 1, 0]]), [0, 1])
    assert contents(problem) == {0: {0: {0, 2}}, 1: {1: {1}}}


@pytest.mark.parametrize(
    "clusters",
    [
        [{"a", "b"}, {"c"}],
        {"a": "0", "b": "0", "c": "1"},
        pd.Series({"c": "1", "a": "0", "b": "0"}),
        np.array([0, 0, 1]),
        np.array([[1, 0], [1, 0], [0, 1]]),
        pd.DataFrame({"cluster": [0, 0, 1], "item": list("abc")}),
        pd.DataFrame({"who": list("abc"), "side": [0, 0, 1]}),
        pd.DataFrame({"0": [True, True, False], "1": [False, False, True]}, index=list("abc")),
    ],
)
def test_forms_of_clusters(clusters):
    assert from_tags(TAGS, clusters).input_hash == from_tags(TAGS, CLUSTERS).input_hash


def test_a_cluster_column():
    assert from_tags(WIDE.assign(cluster=[0, 0, 1])).input_hash == from_tags(TAGS, CLUSTERS).input_hash


def test_ids_match_by_spelling_and_come_back_as_given():
    problem = from_tags({7: [1], "007": [2], 9007199254740993: [1]}, {5: ["7", "9007199254740993"]})
    assert contents(problem) == {5: {7: {1}, 9007199254740993: {1}}}


def test_items_in_only_one_input_or_without_tags():
    problem = from_tags({"a": ["x"], "bare": [], "out": ["y"]}, {"A": ["a", "bare", "new", "a"], "B": []})
    assert contents(problem) == {"A": {"a": {"x"}, "bare": set(), "new": set()}}
    for words in (
        "precision and F1: 'out'",
        "missing from the tags: 'new'",
        "without tags: 'bare'",
        "empty cluster",
    ):
        assert noted(problem, words)


def test_top_tags():
    tags = {"a": ["z", "y", "x"], "b": ["z", "y", "w"], "c": ["z"]}
    assert from_tags(tags, CLUSTERS, top_tags=2).tags == ("y", "z")
    problem = from_tags(tags, CLUSTERS, top_tags=3)
    assert contents(problem)["0"] == {"a": {"y", "z"}, "b": {"w", "y", "z"}}
    assert noted(problem, "3 most frequent of 4")
    assert from_tags(tags, CLUSTERS, top_tags=9).notes == ()


def test_one_community_over_time():
    rows = [("a", 10, "y"), ("a", 9, "x"), ("b", 9, "x"), ("c", 9, "z"), ("c", 11, "z")]
    tags = pd.DataFrame(rows, columns=["item", "period", "tag"])
    assert from_tags(tags).cluster_names == (9, 10, 11)
    problem = from_tags(tags, CLUSTERS, community=0)
    assert contents(problem) == {9: {"a": {"x"}, "b": {"x"}}, 10: {"a": {"y"}}}
    assert noted(problem, "1 period with no member")
    with pytest.raises(InputError, match="community="):
        from_tags(tags, CLUSTERS)
    with pytest.raises(InputError, match="no cluster '7'"):
        from_tags(tags, CLUSTERS, community=7)


@pytest.mark.parametrize(
    ("tags", "clusters", "options", "cause"),
    [
        (TAGS, {"A": ["x", "y"]}, {}, r"No id is in both the tags \('a'.*the clusters \('x'"),
        (TAGS, None, {}, "no clusters"),
        (TAGS, {}, {}, "no clusters"),
        (TAGS, {"A": ["a"], "B": "bc"}, {}, "must be a list"),
        (TAGS, [0, 1], {}, "2 rows for 3 items"),
        (TAGS, CLUSTERS, {"top_tags": 0}, "from 1 up"),
        (TAGS, CLUSTERS, {"community": "0"}, "period column"),
        ({1: ["x"], "1": ["y"]}, CLUSTERS, {}, "more than once"),
        ({"a": []}, CLUSTERS, {}, "No item has a tag"),
        (WIDE.replace(3, np.nan), CLUSTERS, {}, "Row 'a', column 't10'"),
        ("tags.csv", CLUSTERS, {}, "read_tags"),
    ],
)
def test_faults(tags, clusters, options, cause):
    with pytest.raises(InputError, match=cause):
        from_tags(tags, clusters, **options)
