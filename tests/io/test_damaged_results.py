import copy
import json
from dataclasses import dataclass
from pathlib import Path

import pytest

import neotag
from neotag.results import Cover, result_from_dict
from neotag.results.saved import Item

FOLDER = Path(__file__).with_name("version-1")
ABSENT = object()


def saved(kind):
    return json.loads((FOLDER / f"{kind}.json").read_text())


def changed(document, path, value):
    document = place = copy.deepcopy(document)
    for key in path[:-1]:
        place = place[key]
    if value is ABSENT:
        del place[path[-1]]
    else:
        place[path[-1]] = value
    return document


@pytest.mark.parametrize(
    ("kind", "path", "value", "sentence"),
    [
        ("cover", ["objective"], {}, "objective should be a valid number"),
        ("cover", ["objective"], float("nan"), "objective should be a finite number"),
        ("cover", ["items", 0], -1, "items.0 should be a valid string"),
        ("cover", ["clusters", 0, 0], "stranger", "items lacks 'stranger'"),
        ("cover", ["metrics", "conductance"], "0.5", "metrics.conductance should be a valid number"),
        ("cover", ["unassigned"], ABSENT, "unassigned is missing"),
        ("cover", ["parameters", "overlap"], [], "parameters.overlap should be a valid number"),
        ("cover", ["kind"], [], "kind should be one of"),
        ("relaxation", ["factor", 0], [1.0], "factor is wrong"),
        ("relaxation", ["items", 0], "x", "items.0 is wrong"),
        ("description", ["descriptors", "0"], "x", "descriptors.0 should be a valid array"),
        ("description", ["status"], "best", "status should be 'optimal'"),
        ("explanation", ["clustering", "clusters"], {}, "clustering.clusters should be a valid array"),
        ("explanation", ["description", "sizes", "0"], ABSENT, "should name the same clusters"),
        ("infeasible", ["conflict", "constraints", 0, "kind"], 3, "kind should be"),
        ("tradeoff", ["points", 0, "parameters", "formulation_options"], ABSENT, "its budget"),
    ],
)
def test_a_damaged_field_is_named(kind, path, value, sentence):
    with pytest.raises(neotag.InputError, match=r"^This result is damaged: [^\n]*$") as caught:
        result_from_dict(changed(saved(kind), path, value))
    assert sentence in str(caught.value)


def test_a_new_field_needs_only_its_annotation_and_default():
    @dataclass(frozen=True, kw_only=True, eq=False, repr=False)
    class Later(Cover):
        hubs: tuple[Item, ...] = ()

    assert Later.from_dict(saved("cover")).hubs == ()
    document = saved("cover") | {"hubs": ["000"]}
    assert Later.from_dict(document).to_dict()["hubs"] == ["000"]
    with pytest.raises(ValueError, match="hubs should be a valid array"):
        Later.from_dict(document | {"hubs": 3})
