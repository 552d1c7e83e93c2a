"""Files that version 1 wrote must load for ever. Never rewrite the ones in version-1/."""

import json
from pathlib import Path

import pytest

import neotag

FOLDER = Path(__file__).with_name("version-1")
KINDS = ("cover", "relaxation", "description", "infeasible", "explanation", "tradeoff", "alternatives")


def keeps(new, old):
    """Whether `new` has all of `old`; a later release may add keys."""
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == old


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_is_lost_in_loading_and_saving(tmp_path, kind):
    result = neotag.load(FOLDER / f"{kind}.json")
    assert keeps(result.to_dict(), json.loads((FOLDER / f"{kind}.json").read_text()))
    assert len(result.input_hash) == 64
    for suffix in (".json", ".csv", ".xlsx"):
        neotag.save(result, tmp_path / f"again{suffix}")
    assert neotag.load(tmp_path / "again.json") == result


def test_the_values():
    explanation = neotag.load(FOLDER / "explanation.json")
    assert explanation.clustering.clusters[0] == ("000", "001", "002", "003", "004")
    assert explanation.clustering.isolated == ("NA",)
    assert explanation.clustering.objective == pytest.approx(-28 / 15)
    assert explanation.description.descriptors == {"0": ("=1+1",), "1": ("日本",)}
    assert neotag.load(FOLDER / "relaxation.json").items == tuple(range(6))
    assert neotag.load(FOLDER / "infeasible.json").conflict.members == {"a": (1,), "b": (2,)}


def test_the_same_input_still_has_the_saved_hash():
    problem = neotag.DescriptionProblem.from_tags({1: [7], 2: [7]}, {"a": [1], "b": [2]})
    assert problem.input_hash == neotag.load(FOLDER / "infeasible.json").input_hash
