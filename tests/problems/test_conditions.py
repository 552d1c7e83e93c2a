import pickle

import numpy as np
import pandas as pd
import pytest

from neotag import DescriptionProblem, InputError
from neotag.problems.conditions import apply_conditions, table_tags, thresholds
from neotag.results.rules import Condition


@pytest.fixture
def birds():
    return pd.DataFrame(
        {
            "id": ["a", "b", "c", "d", "e"],
            "mass": [3.75, 3.8, np.nan, 5.45, 5.7],
            "island": ["Dream", "Biscoe", "Torgersen", None, "Biscoe"],
            "ringed": [True, False, True, True, False],
            "species": ["small", "small", "small", "large", "large"],
        }
    )


def holders(table, condition):
    return "".join(str(item) for item, tags in table.to_dict().items() if condition in tags)


@pytest.mark.parametrize(
    ("condition", "items"),
    [
        ("mass > 5", "de"),
        ("mass <= 5", "ab"),
        ("mass is missing", "c"),
        ("island = Biscoe", "be"),
        ("island != Biscoe", "ac"),
        ("island is known", "abce"),
        ("ringed = False", "be"),
    ],
)
def test_a_missing_value_meets_neither_a_condition_nor_its_opposite(birds, condition, items):
    assert holders(table_tags(birds), condition) == items


@pytest.mark.parametrize("dtype", ["float64", "float32", "Float64", "str"])
def test_conditions_mean_what_they_say(dtype):
    generator = np.random.default_rng(0)
    numbers = pd.DataFrame({"x": generator.normal(size=300).round(1), "y": generator.lognormal(5, 3, 300)})
    table = table_tags(numbers.astype(dtype))
    for condition, held in zip(table.tags, table.incidence.T.toarray(), strict=True):
        assert (numbers.eval(condition) == held).all(), condition
    assert len(np.unique(table.incidence[:, -60:].toarray(), axis=1).T) == 60


def test_thresholds_are_round_and_find_a_small_distant_group():
    numbers = np.r_[np.random.default_rng(0).uniform(100, 200, 2000), 950.1, 951.7, np.inf]
    found = thresholds(numbers)
    assert all(each == round(each) for each in found)
    assert any(200 <= each < 950 for each in found)
    assert thresholds(np.array([np.nan, 2.0])) == []


def test_every_way_to_give_the_clusters_makes_the_same_problem(birds):
    rest = birds.drop(columns="species")
    problems = [
        DescriptionProblem.from_table(birds, "species"),
        DescriptionProblem.from_table(birds, birds["species"]),
        DescriptionProblem.from_table(birds.rename(columns={"species": "Cluster"})),
        DescriptionProblem.from_table(rest, birds["species"].to_numpy()),
        DescriptionProblem.from_table(rest, birds.set_index("id")["species"]),
        DescriptionProblem.from_table(rest.set_index("id"), {"large": ["d", "e"], "small": ["a", "b", "c"]}),
    ]
    assert len({problem.input_hash for problem in problems}) == 1
    assert not any("species" in tag or "id" in tag.split() for tag in problems[0].tags)


def test_notes_name_the_columns_that_mislead(birds):
    birds = birds.assign(seen=pd.date_range("2020-01-01", periods=5), site="here")
    notes = " ".join(DescriptionProblem.from_table(birds, birds["species"].to_numpy()).notes)
    assert "'species' repeats the clusters" in notes
    assert "'seen'" in notes
    assert "'site'" in notes
    stray = pd.DataFrame({"y": [0, 1] * 10, "x": [*map(str, range(0, 57, 3)), "n.d."]})
    assert "has 'n.d.' among its numbers" in " ".join(table_tags(stray).notes)


def test_conditions_apply_to_another_table(birds):
    saved = pickle.loads(pickle.dumps(table_tags(birds, "species").tags))
    conditions = [Condition(**each.to_dict()) for each in saved]
    new = pd.DataFrame({"ringed": [False, None], "island": ["Ross", " Biscoe"], "mass": ["6", ""]})
    table = apply_conditions(new, conditions)
    assert [holders(table, each) for each in ("mass > 5", "mass <= 5", "ringed = False")] == ["0", "", "0"]
    assert [holders(table, each) for each in ("island = Biscoe", "island != Biscoe")] == ["1", "0"]
    with pytest.raises(InputError, match="lacks 1 column that the result uses: 'mass'"):
        apply_conditions(new.drop(columns="mass"), conditions)
    with pytest.raises(InputError, match="numbers in the column 'mass', which holds 'heavy'"):
        apply_conditions(new.assign(mass="heavy"), conditions)


@pytest.mark.parametrize(
    ("table", "clusters", "message"),
    [
        (pd.DataFrame(), None, "empty"),
        ("birds.csv", None, "not a str"),
        (pd.DataFrame({"x": [1, 1]}), [0, 1], "no column of numbers or categories"),
        (pd.DataFrame({"x": [1, 2]}), "kind", "no column 'kind'"),
        (pd.DataFrame({"x": [1, 2]}), None, "no clusters"),
        (pd.DataFrame([[1, 2], [2, 1]], columns=["x", "x"]), [0, 1], "'x' appears more than once"),
    ],
)
def test_bad_tables_are_refused(table, clusters, message):
    with pytest.raises(InputError, match=message):
        DescriptionProblem.from_table(table, clusters)


def test_measurements_given_as_tags_get_a_note():
    sizes = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (20, 3)), columns=["length", "width", "mass"])
    assert "from_table" in " ".join(DescriptionProblem.from_tags(sizes, [0, 1] * 10).notes)
    assert "--table" not in " ".join(DescriptionProblem.from_tags(sizes > 5, [0, 1] * 10).notes)
